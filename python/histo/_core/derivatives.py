"""The derivatives of calls, in any framework's arrays. Each is a gather and a scale."""

import math
from typing import NamedTuple

from histo._core import ranks
from histo._core.backend import Backend
from histo._core.dtypes import Array, get_name
from histo._core.requests import Call, Count, Locate, Rows, Select


def locate(backend: Backend, call: Call) -> tuple[Array, Array]:
    """For each sample of a count: its flat place, and whether it has one."""
    count, shape = call.request, call.arrays[0].shape
    axes, weights = tuple(range(len(shape))), call.find_differentiable()
    request = Locate(
        dtype="int64",
        batch=axes,
        where=count.where,
        binnings=count.binnings,
        outliers=count.outliers,
    )
    others = [array for i, array in enumerate(call.arrays) if i not in weights]
    numbers = backend.run(call._replace(request=request, arrays=others))
    places = numbers.clip(1) - 1
    if count.batch:
        batch = [shape[axis] if axis in count.batch else 1 for axis in axes]
        entries = backend.arange(math.prod(batch)).reshape(batch)
        places = places + entries * math.prod(call.sizes)
    return places, numbers > 0


def scale(backend: Backend, values: Array, shares: Array) -> Array:
    """Where a share is 0, so is the result, even of NaN."""
    if get_name(shares.dtype) == "bool":
        return backend.xp.where(shares, values, 0)
    return backend.xp.where(shares != 0, values * shares, 0)


def confine_ids(backend: Backend, ids: Array, length: int) -> tuple[Array, Array]:
    """Ids that are all from 0 to under `length`, and which of them were so before."""
    ids = backend.clip_ids(ids, -1, length)
    is_kept = (ids >= 0) & (ids < length)
    return backend.xp.where(is_kept, ids, 0), is_kept


def make_messages(backend: Backend, call: Call) -> tuple[Array, Array]:
    """The rows and ids that a request which gathers or scales stands for."""
    xp, request, arrays = backend.xp, call.request, call.arrays
    rows, ids = arrays[0], backend.clip_ids(arrays[1], -1, call.sizes[0])
    if request.gathers:
        sources, is_kept = confine_ids(backend, arrays[2], len(rows))
        rows = xp.where(is_kept[:, None], rows[sources], 0)
        ids = xp.where(is_kept, ids, -1)
    if request.scales:
        factors = backend.astype(arrays[-1], request.dtype)
        rows = backend.astype(rows, request.dtype) * factors[:, None]
    return rows, ids


def share(backend: Backend, call: Call, totals: Array) -> tuple[Array, Array]:
    """Each row's bin, or each weight's flat place; and its share in the total there."""
    if is_rows := isinstance(call.request, Rows):
        places, is_kept = confine_ids(backend, call.arrays[1], call.sizes[0])
        is_kept = is_kept[:, None]
    else:
        places, is_kept = locate(backend, call)
    if call.request.combiner == "sum":
        return places, is_kept
    # Values that tie for a minimum or a maximum share it equally.
    position, shape = call.find_differentiable()[0], totals.shape if is_rows else -1
    wins = is_kept & (call.arrays[position] == totals.reshape(shape)[places])
    tally = call.replacing({position: wins}).asking(combiner="sum", dtype="int32")
    ties = backend.astype(backend.run(tally), call.request.dtype).reshape(shape)
    return places, backend.xp.where(wins, 1 / ties[places], 0)


class QuantileShares(NamedTuple):
    """Each array has the batch's axes, and then one for an entry's quantiles."""

    places: tuple[Array, Array]
    """Those of the two samples that make a quantile, in the rows of `to_rows`."""
    shares: tuple[Array, Array]
    slopes: Array
    """The derivative by the fraction."""


def to_rows(backend: Backend, batch: tuple[int, ...], samples: Array) -> Array:
    """With the batch's axes, and then one for the samples of an entry."""
    kept = len(batch)
    moved = backend.xp.moveaxis(samples, batch, tuple(range(kept)))
    return moved.reshape((*moved.shape[:kept], math.prod(moved.shape[kept:])))


class _SortedRows:
    """The samples of each entry in the order of their bins, and then of their values.

    Those that are left out come last. Without ids, there is one bin.
    """

    def __init__(self, backend: Backend, call: Call) -> None:
        xp, self.backend, self.request = backend.xp, backend, call.request
        arrays = self.request.name_arrays(call.arrays)
        self.batch = tuple(range(len(self.request.batch)))
        self.shape, self.has_ids = arrays.samples.shape, arrays.ids is not None
        self.rows = self.spread(arrays.samples)
        self.order = xp.argsort(self.rows, stable=True)
        self.count = call.sizes[0] if self.has_ids else 1
        self.bins = xp.zeros_like(self.order)
        if self.has_ids:
            ids, is_kept = confine_ids(backend, self.spread(arrays.ids), self.count)
            self.bins = xp.where(is_kept, ids, self.count)
        if arrays.where is not None:
            self.bins = xp.where(self.spread(arrays.where), self.bins, self.count)
        if self.has_ids or arrays.where is not None:
            by_bin = xp.argsort(self.sort(self.bins), stable=True)
            self.order = backend.take_along(self.order, by_bin, -1)

    def spread(self, array: Array) -> Array:
        whole = self.backend.xp.broadcast_to(self.backend.convert(array), self.shape)
        return to_rows(self.backend, self.request.batch, whole)

    def sort(self, rows: Array) -> Array:
        return self.backend.take_along(rows, self.order, -1)

    def count_in_bins(self, flags: Array) -> Array:
        """With the batch's axes, one for the bins, and one of size 1."""
        bins = self.backend.xp.where(flags, self.bins, self.count)
        if not self.has_ids:
            return (bins == 0).sum(-1)[..., None, None]
        request = Count(dtype="int64", batch=self.batch)
        return self.backend.run(Call(request, [bins], (self.count,)))[..., None]

    def find_weighted_ranks(self, weights: Array, fractions: Array) -> Array:
        """They are the same quantiles of the ranks themselves."""
        backend, xp = self.backend, self.backend.xp
        counts = (self.bins == 0) & (self.rows == self.rows)
        weights = xp.where(counts, backend.astype(self.spread(weights), "float64"), 0)
        # A row with no weight has no derivative, but must not fail the call.
        weights = xp.where((weights > 0).any(-1)[..., None], weights, 1)
        places = xp.broadcast_to(backend.arange(self.rows.shape[-1]), self.rows.shape)
        request = Select(
            dtype=get_name(places.dtype),
            batch=self.batch,
            method="inverted_cdf",
            has_weights=True,
            in_percent=self.request.in_percent,
        )
        call = Call(request, [places, self.sort(weights)], (len(fractions),))
        return backend.run(call._replace(tables=[fractions]))[..., None, :]


def share_quantiles(backend: Backend, call: Call, fractions: Array) -> QuantileShares:
    """It sorts the samples, which must not be empty. Ties rank in their own order."""
    xp, request, ordered = backend.xp, call.request, _SortedRows(backend, call)
    rows, order = ordered.rows, ordered.order
    kept = ordered.count_in_bins(ordered.bins < ordered.count)
    nans = ordered.count_in_bins(rows != rows) * (request.nans != "last")
    with backend.with_float64():
        q = backend.astype(backend.convert(fractions), "float64")
        whole = 100 if request.in_percent else 1
        # Compilers would multiply by the reciprocal of a constant, and round twice.
        q = q / xp.where(q == q, whole, q)
        count = backend.astype(kept - nans, "float64")
        found = ranks.find_neighbours(xp, request.method, count, q)
        places = [backend.astype(rank, get_name(order.dtype)) for rank in found[:2]]
        weight, slope = (backend.astype(a, request.dtype) for a in found[2:])
    if (weights := request.name_arrays(call.arrays).weights) is not None:
        places = [ordered.find_weighted_ranks(weights, fractions)] * 2
    if request.nans != "omit":
        # The quantile is then a NaN among the samples, and those are sorted last.
        places = [xp.where(nans > 0, kept - 1, rank) for rank in places]

    def flatten(array: Array) -> Array:
        return array.reshape((*array.shape[:-2], array.shape[-2] * array.shape[-1]))

    starts, has_numbers = kept.cumsum(-2) - kept, nans < kept
    places = [flatten(starts + rank).clip(0, rows.shape[-1] - 1) for rank in places]
    lower, upper = (backend.take_along(order, rank, -1) for rank in places)
    span = backend.take_along(rows, upper, -1) - backend.take_along(rows, lower, -1)
    of_lower, of_upper, by_fraction = (
        flatten(xp.where(has_numbers, part, 0))
        for part in (1 - weight, weight, xp.broadcast_to(slope / whole, weight.shape))
    )
    slopes = scale(backend, span, by_fraction)
    return QuantileShares((lower, upper), (of_lower, of_upper), slopes)


def push_quantiles(
    backend: Backend, call: Call, found: QuantileShares, samples: Array, q: Array
) -> Array:
    """The result's tangent, from those of the samples and of `q`, or None."""
    shape, parts = (*found.slopes.shape[:-1], *(call.sizes or [1])), []
    if q is not None:
        parts.append(scale(backend, q, found.slopes.reshape(shape)))
    if samples is not None:
        rows = to_rows(backend, call.request.batch, samples)
        parts += [
            scale(backend, backend.take_along(rows, places, -1), shares).reshape(shape)
            for places, shares in zip(found.places, found.shares)
        ]
    total = backend.astype(sum(parts[1:], parts[0]), call.request.dtype)
    return total if call.sizes else total[..., 0]
