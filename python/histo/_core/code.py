"""Functions as IR, and a record of their calls for `explain`."""

import math
import struct
from collections.abc import Callable, KeysView, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeAlias

from histo import _native
from histo._core.dtypes import Shape


class Code(NamedTuple):
    source: str
    function: str = ""
    plan: str = ""
    scratch_limit: int = 0

    def compile(self, device: int, explain: bool = False) -> _native.Program:
        return _native.Program(*self, device, explain)


class Launch(NamedTuple):
    code: Code
    words: bytes
    """See `_native.Program`."""
    results: tuple[tuple[Shape, str], ...]
    """The shape and the dtype of each."""
    faults: _native.Faults = _native.Faults.MARKED_WITH_ASSERTIONS


Note: TypeAlias = tuple[tuple[Any, ...], bytes, int] | KeysView[str] | str
"""A launch's code, words and device; or what became of a framework's own ops."""

notes: ContextVar[list[Note] | None] = ContextVar("notes", default=None)
"""Those so far, while `explain` runs."""
before_explaining: dict[str, Callable[[], None]] = {}
"""For some frameworks, what makes them give their notes anew."""


def pack_layout(shape: Sequence[int], strides: Sequence[int] | None = None) -> bytes:
    """The words of an array, which is dense by default."""
    if strides is None:
        strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    return struct.pack(f"{2 * len(shape)}q", *shape, *strides)
