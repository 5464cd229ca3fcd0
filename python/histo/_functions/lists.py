"""A list of arrays of any shapes, each of which gets a histogram of its own.

It stands for one array with a row for each. Where it can, a call cuts them all into
pieces of one length, counts them in one launch, and combines those of each array.
"""

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from histo import _native
from histo._core import marks
from histo._core.arguments import check_dtype, convert
from histo._core.backend import Backend
from histo._core.dtypes import Array, get_precision
from histo._core.eager import EagerBackend
from histo._core.frameworks import get_backend
from histo._core.requests import IDS, Call, Count, Extremes
from histo._core.stages import StandIn

_PIECES_PER_ARRAY = 8
"""On average. An array's last piece is padded, which wastes at most an eighth."""
_SHORTEST_PIECE = 64
_LONGEST_PIECE = 2**24
_SMALL_ON_CPU = 4096
"""A CPU reads longer arrays faster apart than in pieces."""


class _Pieces(NamedTuple):
    """Those of the arrays that have one dtype."""

    positions: Array
    starts: Array
    ends: Array
    span: _native.Span
    owners: Array
    """For each piece, its array's number."""


def _cut(backend: EagerBackend, span: _native.Span, numbers: Sequence[int]) -> _Pieces:
    starts, ends = np.array([span.starts, span.ends])
    length = int((ends - starts).mean()) // _PIECES_PER_ARRAY
    length = min(length + _SHORTEST_PIECE - length % _SHORTEST_PIECE, _LONGEST_PIECE)
    counts = -((starts - ends) // length)
    table = np.repeat([starts, ends, numbers], counts, axis=1)
    earlier = np.repeat(counts.cumsum() - counts, counts)
    table[0] += (np.arange(len(earlier)) - earlier) * length
    starts, ends, owners = backend.send(table)[..., None]
    positions = backend.astype(backend.arange(length), "int32")
    positions = backend.xp.broadcast_to(positions, (len(earlier), length))
    return _Pieces(positions, starts, ends, span, owners)


class ArrayList(StandIn):
    ndim = 2

    def __init__(self, backend: Backend, name: str, values: Sequence[Any]) -> None:
        self.backend = backend
        self.arrays, self.are_plain = list(values), backend.are_plain(values)
        if not self.are_plain:
            self.arrays = [convert(backend, name, value) for value in values]
            self.are_plain = backend.are_plain(self.arrays)
        self.by_dtype: dict[Any, list[int]] = {}
        for number, array in enumerate(self.arrays):
            self.by_dtype.setdefault(array.dtype, []).append(number)
        sizes = [math.prod(array.shape) for array in self.arrays]
        self.shape = len(sizes), max(sizes)
        self.are_small = sum(sizes) < _SMALL_ON_CPU * len(sizes)
        examples = [self.arrays[numbers[0]] for numbers in self.by_dtype.values()]
        dtypes = sorted(check_dtype(backend, name, array.dtype) for array in examples)
        self.dtype = examples[0].dtype
        if len(dtypes) > 1:
            if set(map(get_precision, dtypes)) != {"float32"}:
                raise TypeError(
                    f"`{name}` has the dtypes {', '.join(dtypes)}, but only floats "
                    "of up to 32 bits may be mixed"
                )
            self.dtype = backend.astype(examples[0][None][:0], "float32").dtype

    @functools.cached_property
    def _pieces(self) -> list[_Pieces]:
        """Empty if the arrays are to be counted one at a time."""
        backend, first = self.backend, self.arrays[0]
        if not (isinstance(backend, EagerBackend) and self.are_plain):
            return []
        if backend.is_traced(first) or backend.is_on_host(first) and not self.are_small:
            return []
        pieces = []
        for numbers in self.by_dtype.values():
            span = backend.runner.cover([self.arrays[number] for number in numbers])
            if span is None:
                return []
            pieces.append(_cut(backend, span, numbers))
        return pieces

    def run(self, call: Call) -> Array:
        """The result has a row for each array."""
        backend, call = self.backend, call.asking(batch=(0,))
        bounds, rows = call.arrays[1:], []
        with backend.on_device():
            if not self._pieces:
                for number, array in enumerate(self.arrays):
                    own = [b[number, 0] if b.shape else b for b in bounds]
                    rows.append(backend.run(call._replace(arrays=[array[None], *own])))
                return backend.concatenate(rows)
            for *places, span, owners in self._pieces:
                own = [b[owners, 0] if b.shape else b for b in bounds]
                part = call._replace(arrays=places + own, tables=[span, *call.tables])
                rows.append(EagerBackend.run(backend, part.asking(in_pieces=True)))  # type: ignore[arg-type]
            return self._combine(call, backend.concatenate(rows))

    def _combine(self, call: Call, rows: Array) -> Array:
        """From a row for each piece to one for each array."""
        backend, xp, count = self.backend, self.backend.xp, len(self.arrays)
        owners = backend.concatenate([pieces.owners for pieces in self._pieces])
        request = Count(dtype=call.request.dtype, weights=1)
        rows = rows.reshape(len(rows), -1)

        def by_owner(combiner: str, column: int) -> Array:
            own = Call(request, [owners[:, 0], rows[:, column]], (count,))
            return backend.run(own.asking(combiner=combiner))

        if isinstance(call.request, Extremes):
            return xp.stack([by_owner("min", 0), by_owner("max", 1)], -1)
        ids = xp.broadcast_to(owners, rows.shape), backend.arange(rows.shape[1])[None]
        by_bin = Call(request, [*ids, rows], (count, rows.shape[1]))
        totals = backend.run(by_bin.asking(binnings=IDS * 2))
        if call.get_limits() and backend.marks_faults:
            # All of an array's pieces have its bounds, and so the same marks.
            totals = marks.keep(backend, totals, by_owner("min", 0)[:, None])
        return totals.reshape(count, *call.sizes)


def take_list(name: str, value: Any, weights: Any, keywords: Any) -> ArrayList:
    others = weights, *map(keywords.get, ("axis", "where", "group"))
    if any(given is not None for given in others):
        raise ValueError("`each` goes with none of `axis`, `weights`, `where`, `group`")
    if hasattr(value, "shape") or not np.iterable(value) or not (values := list(value)):
        raise TypeError(f"with `each`, `{name}` must be a list of one array or more")
    return ArrayList(get_backend(*values), name, values)
