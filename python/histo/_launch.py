"""A call of a compiled function, and a record of those that are made."""

import math
import struct
from collections.abc import Sequence
from contextvars import ContextVar
from typing import NamedTuple, TypeAlias

from histo import _core
from histo._job import Shape


class Code(NamedTuple):
    source: str | bytes
    """IR, or the descriptors that `_core.prepare` gives."""
    function: str = ""
    plan: str = ""

    def compile(self, device: int, explain: bool = False) -> _core.Program:
        return _core.Program(self.source, device, self.function, self.plan, explain)


class Launch(NamedTuple):
    code: Code
    words: bytes
    """See `_core.Program`."""
    results: tuple[tuple[Shape, str], ...]
    """The shape and the dtype of each."""
    marks_faults: bool = True
    """Whether only a GPU can see a fault, which must then show in the results."""


Note: TypeAlias = tuple[Code | bytes, bytes, int] | str
"""A launch's code, words and device; or what became of an op of PyTorch."""

launches: ContextVar[list[Note] | None] = ContextVar("launches", default=None)
"""The notes so far, while `explain` runs."""


def pack_layout(shape: Sequence[int], strides: Sequence[int] | None = None) -> bytes:
    """The words of an array, which is dense by default."""
    if strides is None:
        strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    return struct.pack(f"{2 * len(shape)}q", *shape, *strides)
