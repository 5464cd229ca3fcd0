"""A list of arrays of any shapes, each of which gets a histogram of its own.

It stands for one array with a row for each. Where it can, a job cuts them all into
pieces of one length, counts them in one launch, and combines those of each array.
"""

import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from histo import _core, _marks
from histo._arguments import choose_backend, convert, get_dtype
from histo._backends.base import Backend
from histo._backends.eager import EagerBackend
from histo._job import Array, Job, get_precision
from histo._launch import launches
from histo._types import Axis

_PIECES_PER_ARRAY = 8
"""On average. An array's last piece is padded, which wastes at most an eighth."""
_SHORTEST_PIECE = 64
_LONGEST_PIECE = 2**24
_SMALL_ON_CPU = 4096
"""A CPU reads longer arrays faster apart than in pieces."""


class _Pieces(NamedTuple):
    """Those of the arrays that have one dtype."""

    positions: Array
    tables: tuple[_core.Span, Array, Array]
    owners: Array
    """For each piece, its array's number."""


def _cut(backend: EagerBackend, span: _core.Span, numbers: Sequence[int]) -> _Pieces:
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
    return _Pieces(positions, (span, starts, ends), owners)


def _are_plain(backend: Backend, arrays: Sequence[Any]) -> bool:
    return isinstance(backend, EagerBackend) and backend.are_plain(arrays)


def _group(arrays: Sequence[Array]) -> dict[Any, list[int]]:
    """The numbers of those that have each dtype."""
    by_dtype: dict[Any, list[int]] = {}
    for number, array in enumerate(arrays):
        by_dtype.setdefault(array.dtype, []).append(number)
    return by_dtype


class StandIn(ABC):
    """It takes the place of an array of samples, which is never made."""

    backend: Backend

    @abstractmethod
    def run(
        self,
        job: Job,
        bound_arrays: Sequence[Array] = (),
        tables: Sequence[Array] = (),
        bounds: Sequence[float] = (),
    ) -> Array: ...


class ArrayList(StandIn):
    ndim = 2

    def __init__(self, backend: Backend, name: str, values: Sequence[Any]) -> None:
        self.backend = backend
        self.arrays, self.are_plain = list(values), _are_plain(backend, values)
        self.by_dtype = _group(values) if self.are_plain else {}
        # Of plain arrays, only the dtype can call for a conversion.
        firsts = [values[numbers[0]] for numbers in self.by_dtype.values()]
        if not firsts or any(convert(backend, name, a) is not a for a in firsts):
            self.arrays = [convert(backend, name, value) for value in values]
            self.are_plain = _are_plain(backend, self.arrays)
            self.by_dtype = _group(self.arrays)
        sizes = [math.prod(array.shape) for array in self.arrays]
        self.shape = len(sizes), max(sizes)
        self.are_small = sum(sizes) < _SMALL_ON_CPU * len(sizes)
        examples = [self.arrays[numbers[0]] for numbers in self.by_dtype.values()]
        dtypes = sorted(get_dtype(backend, name, array) for array in examples)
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

    def run(
        self,
        job: Job,
        bound_arrays: Sequence[Array] = (),
        tables: Sequence[Array] = (),
        bounds: Sequence[float] = (),
    ) -> Array:
        """The result has a row for each array."""
        backend, job = self.backend, job._replace(batch=(0,))
        with backend.on_device():
            if not (isinstance(backend, EagerBackend) and self._pieces):
                rows = []
                for number, array in enumerate(self.arrays):
                    own = [b[number, 0] if b.shape else b for b in bound_arrays]
                    rows.append(backend.run(job, [array[None], *own], tables, bounds))
                return backend.concatenate(rows)

            job, rows = job._replace(options=(*job.options, "pieces")), []
            tables = list(map(backend.convert, tables))
            for positions, places, owners in self._pieces:
                own = [b[owners, 0] if b.shape else b for b in bound_arrays]
                operands = [positions, *own], [*tables, *places], bounds
                rows.append(
                    backend.runner.run(
                        job, *operands, bool(tables), None, launches.get()
                    )
                )
            return self._combine(
                job, backend.concatenate(rows), bool(bound_arrays or tables)
            )

    def _combine(self, job: Job, rows: Array, has_bounds: bool) -> Array:
        """From a row for each piece to one for each array."""
        backend, xp, count = self.backend, self.backend.xp, len(self.arrays)
        owners = backend.concatenate([pieces.owners for pieces in self._pieces])
        by_owner = Job("count", ("ids",), (count,), (), job.dtype)
        if job.operation == "extremes":
            lanes = [
                backend.run(by_owner._replace(options=(name,)), [owners[:, 0], lane])
                for name, lane in (("min", rows[:, 0]), ("max", rows[:, 1]))
            ]
            return xp.stack(lanes, -1)
        rows = rows.reshape(len(rows), -1)
        by_bin = by_owner._replace(rules=("ids", "ids"), bins=(count, rows.shape[1]))
        ids = xp.broadcast_to(owners, rows.shape), backend.arange(rows.shape[1])[None]
        totals = backend.run(by_bin, [*ids, rows])
        if has_bounds and backend.marks_faults:
            # All of an array's pieces have its bounds, and so the same marks.
            least = backend.run(
                by_owner._replace(options=("min",)), [owners[:, 0], rows[:, 0]]
            )
            totals = _marks.keep(backend, totals, least[:, None])
        return totals.reshape(count, *job.bins)


def take_samples(
    name: str, value: Any, each: bool, axis: Axis, group: object, *others: Array
) -> tuple[Backend, Array, Axis]:
    """The backend, the samples and their axis. `others` are the weights and mask."""
    if isinstance(value, StandIn):
        return value.backend, value, axis
    if not each:
        backend = choose_backend(group, value, *others)
        return backend, convert(backend, name, value), axis
    if any(given is not None for given in (axis, group, *others)):
        raise ValueError("`each` goes with none of `axis`, `weights`, `where`, `group`")
    if hasattr(value, "shape") or not np.iterable(value) or not (values := list(value)):
        raise TypeError(f"with `each`, `{name}` must be a list of one array or more")
    backend = choose_backend(None, *values)
    return backend, ArrayList(backend, name, values), 1
