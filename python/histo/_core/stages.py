"""Plans a request: as one compiled function if it can be, and otherwise in stages.

One function finds a range, makes the edges, counts, and converts the totals. A
framework that traces, differentiates or shards a call has to see those stages apart.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from histo._core import marks, requests
from histo._core.backend import Backend, Plan
from histo._core.dtypes import Array
from histo._core.requests import Binning, Call, Count, Reduction, Request
from histo._native import Faults

MOST_CONVERTED = 2**23
"""In scratch memory, so many totals of 64 bits take a quarter of its limit."""


class StandIn:
    """It takes the place of an array of samples, which is never made."""

    backend: Backend
    dtype: Any
    ndim: int
    shape: tuple[int, ...]

    def run(self, call: Call) -> Array:
        raise NotImplementedError


def _is_one_function(backend: Backend, request: Request, faults: Faults) -> bool:
    if not isinstance(request, Reduction):
        return True
    # The sum of all the bins, for a density, has no fixed order in a kernel.
    if isinstance(request, Count):
        if request.is_stacked or request.density and request.deterministic:
            return False
    # A fault would mark all that a later op of the function writes, not one entry.
    if request.counter and request.batch and faults is Faults.MARKED:
        return False
    if marks.get_mark(request.dtype) is None:
        return not (request.counter or request.may_overflow or faults is Faults.MARKED)
    # A kernel can mark a total that does not fit, but a CPU has to raise an error.
    can_mark = backend.marks_faults and request.counter and "int" in request.dtype
    return bool(can_mark or not request.may_overflow)


def plan(backend: Backend, request: Request, faults: Faults = Faults.IGNORED) -> Plan:
    """`faults` says what is to become of bounds or edges that are not valid."""

    def in_stages(*operands: Any) -> Any:
        return run(backend, Call(request, *operands), faults)

    if not _is_one_function(backend, request, faults):
        return in_stages
    whole = backend.compile(request, faults, in_stages)
    if not (isinstance(request, Count) and request.counter):
        return whole

    def choose(arrays: Sequence[Array], sizes: Sequence[int], *rest: Any) -> Any:
        shape = request.get_shape(arrays[0].shape, sizes) if request.batch else sizes
        totals = math.prod(shape)
        fits = isinstance(totals, int) and totals <= MOST_CONVERTED
        return (whole if fits else in_stages)(arrays, sizes, *rest)

    return choose


def _run_one(backend: Backend, call: Call) -> Array:
    first = call.arrays[0]
    return first.run(call) if isinstance(first, StandIn) else backend.run(call)


def get_spreader(batch: Sequence[int], rank: int) -> tuple[slice | None, ...]:
    """An index that gives an array of the batch's shape the axes counted over too."""
    return tuple(slice(None) if axis in batch else None for axis in range(rank))


def spread(bound: Array, batch: Sequence[int], rank: int) -> Array:
    return bound[get_spreader(batch, rank)] if bound.shape else bound


def _find_ranges(backend: Backend, call: Call) -> tuple[Call, list[Array]]:
    """The call with arrays for the bounds that are to be found; and those ranges."""
    request, end, rank = call.request, call.find_bounds(), len(call.arrays[0].shape)
    arrays, given = list(call.arrays[:end]), iter(call.arrays[end:])
    masks, binnings, ranges = arrays[end - request.where :], [], []
    for binning, samples in zip(request.binnings, call.arrays):
        if binning.bounds == "found":
            dtype = "float32" if binning.rule == "narrow_edges" else binning.precision
            batch = request.batch * binning.per_entry
            extremes = requests.Extremes(dtype=dtype, batch=batch, where=request.where)
            ranges.append(_run_one(backend, Call(extremes, [samples, *masks])))
            arrays += [spread(ranges[-1][..., end], batch, rank) for end in (0, 1)]
            binning = binning._replace(bounds="arrays")
        elif binning.bounds == "arrays":
            arrays += [next(given), next(given)]
        binnings.append(binning)
    return call._replace(arrays=arrays).asking(binnings=tuple(binnings)), ranges


def space_evenly(binning: Binning, bins: int, *bounds: float) -> NDArray[Any]:
    lo, hi = np.array(bounds, binning.get_arithmetic())
    return np.linspace(lo, hi, bins + 1).astype(binning.edges)


def _get_edges(backend: Backend, call: Call) -> list[Array]:
    """For each dimension: its table, or the edges that it asks for, or None."""
    request, found = call.request, list[Array]()
    limits: Any = {"arrays": iter(call.get_limits()), "numbers": iter(call.numbers)}
    tables, rank = iter(call.tables), len(call.arrays[0].shape)
    entries = tuple(slice(None) if a in request.batch else 0 for a in range(rank))
    for binning, bins in zip(request.binnings, call.sizes):
        own = [next(limits[binning.bounds]) for _ in range(2 * binning.is_even())]
        found.append(next(tables) if binning.rule == "table" else None)
        for _ in range(2 * binning.has_exact_bounds):
            next(tables)
        if not binning.edges:
            continue
        bins -= requests.FLOW_BINS * (request.outliers == "flow")
        batch = tuple(range(len(request.batch) * binning.per_entry))
        edges = requests.Edges(dtype=binning.edges, batch=batch, binning=binning)
        if binning.bounds == "arrays":
            own = [bound[entries] if bound.shape else bound for bound in own]
            found[-1] = backend.run(Call(edges, own, (bins,)))
        elif backend.makes_edges:
            found[-1] = backend.run(Call(edges, (), (bins,), own))
        else:
            found[-1] = space_evenly(binning, bins, *own)
    return found


def to_density(
    backend: Backend, counts: Array, edges: Sequence[Array], placed: Sequence[Array]
) -> Array:
    """`placed` are the caller's copies of the edges."""
    rank = len(edges)
    with backend.on_device():
        total = counts.sum(axis=tuple(range(-rank, 0)), keepdims=True)
        for dim, widths in enumerate(map(backend.get_widths, edges, placed)):
            axes = get_spreader([dim], rank)
            lacking = counts.ndim - widths.ndim - rank + 1
            counts = counts / widths[(*[None] * lacking, ..., *axes)]
        return counts / total


def _add_up(backend: Backend, call: Call, faults: Faults, dtype: str) -> Array:
    """The totals of a count or of rows, converted to `dtype`."""
    request = call.request
    total = request.counter or request.dtype
    call = call.asking(dtype=total, counter="", may_overflow=False)
    if 0 in call.sizes:
        return backend.full(call.get_shape(), 0, dtype)
    totals = _run_one(backend, call)
    has_weights = not isinstance(request, Count) or request.weights
    if request.may_overflow and has_weights and "int" in dtype and dtype != total:
        return marks.fit(backend, dtype, totals)
    entry = (n for a, n in enumerate(call.arrays[0].shape) if a not in request.batch)
    if request.may_overflow and (has_weights or math.prod(entry) >= 2**31):
        rough = _run_one(backend, call.asking(dtype="float64"))
        totals = marks.check_sums(backend, totals, rough)
    if faults is Faults.IGNORED or not backend.marks_faults:
        return backend.astype(totals, dtype)
    if faults is Faults.RAISED and marks.find(backend, totals).any():
        raise ValueError(marks.BAD_OPERANDS)
    return marks.convert(backend, totals, dtype)


def run(backend: Backend, call: Call, faults: Faults = Faults.IGNORED) -> Any:
    """Gives what one compiled function would: an array, or a tuple of several."""
    request, ranges = call.request, list[Array]()
    if isinstance(request, requests.Binned) and any(
        b.is_even() for b in request.binnings
    ):
        call, ranges = _find_ranges(backend, call)
    if not isinstance(request, Reduction):
        return _run_one(backend, call)
    if not isinstance(request, Count):
        return _add_up(backend, call, faults, request.dtype)

    edges = _get_edges(backend, call)
    binnings = tuple(b._replace(edges="") for b in call.request.binnings)
    call = call.asking(binnings=binnings, density=False)
    dtype = "float64" if request.density else request.dtype
    totals = _add_up(backend, call, faults, dtype)
    if request.is_stacked:
        totals = backend.xp.moveaxis(totals, -1, 0)
    if request.density:
        totals = to_density(backend, totals, edges, list(map(backend.place, edges)))
        totals = backend.astype(totals, request.dtype)
    others = [own for b, own in zip(request.binnings, edges) if b.edges] + ranges
    return (totals, *others) if others else totals
