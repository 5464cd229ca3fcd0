"""The derivatives of jobs, in any framework's arrays. Each is a gather and a scale."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from histo import _ranks
from histo._backends.base import Backend
from histo._job import Array, Job, Selected


def locate(
    backend: Backend,
    job: Job,
    arrays: Sequence[Array],
    tables: Sequence[Array],
    bounds: Sequence[float],
) -> tuple[Array, Array]:
    """For each sample of a count: its flat place, and whether it has one."""
    shape, weights = arrays[0].shape, job.find_differentiable(arrays)
    axes, bins = tuple(range(len(shape))), job.bins[: len(job.rules)]
    options = tuple(o for o in job.options if o not in ("stacked", "min", "max"))
    numbering = Job("locate", job.rules, bins, axes, "int64", job.flow, options=options)
    others = [array for i, array in enumerate(arrays) if i not in weights]
    numbers = backend.run(numbering, others, tables, bounds)
    places = numbers.clip(1) - 1
    if job.batch:
        batch = [shape[axis] if axis in job.batch else 1 for axis in axes]
        entries = backend.arange(math.prod(batch)).reshape(batch)
        places = places + entries * math.prod(bins)
    return places, numbers > 0


def scale(backend: Backend, values: Array, shares: Array) -> Array:
    """Where a share is 0, so is the result, even of NaN."""
    if backend.get_dtype(shares) == "bool":
        return backend.xp.where(shares, values, 0)
    return backend.xp.where(shares != 0, values * shares, 0)


def share_weights(
    backend: Backend,
    job: Job,
    arrays: Sequence[Array],
    tables: Sequence[Array],
    bounds: Sequence[float],
    totals: Array,
) -> tuple[Array, Array]:
    """Each sample's flat place, and its weight's share in the total there.

    Weights that tie for a minimum or a maximum share it equally.
    """
    places, is_kept = locate(backend, job, arrays, tables, bounds)
    if job.get_combiner() == "sum":
        return places, is_kept
    (position,) = job.find_differentiable(arrays)
    wins = is_kept & (arrays[position] == totals.reshape(-1)[places])
    operands = [wins if i == position else array for i, array in enumerate(arrays)]
    ties = backend.run(job.as_sum()._replace(dtype="int32"), operands, tables, bounds)
    ties = backend.astype(ties, job.dtype).reshape(-1)
    return places, backend.xp.where(wins, 1 / ties[places], 0)


def confine_ids(backend: Backend, ids: Array, length: int) -> tuple[Array, Array]:
    """Ids that are all from 0 to under `length`, and which of them were so before."""
    ids = backend.clip_ids(ids, -1, length)
    is_kept = (ids >= 0) & (ids < length)
    return backend.xp.where(is_kept, ids, 0), is_kept


def make_messages(
    backend: Backend, job: Job, arrays: Sequence[Array]
) -> tuple[Array, Array]:
    """The rows and ids that a job with "gather" or "scale" stands for."""
    xp, rows, ids = backend.xp, arrays[0], backend.clip_ids(arrays[1], -1, job.bins[0])
    if "gather" in job.options:
        sources, is_kept = confine_ids(backend, arrays[2], len(rows))
        rows = xp.where(is_kept[:, None], rows[sources], 0)
        ids = xp.where(is_kept, ids, -1)
    if "scale" in job.options:
        rows = (
            backend.astype(rows, job.dtype)
            * backend.astype(arrays[-1], job.dtype)[:, None]
        )
    return rows, ids


def share_rows(
    backend: Backend, job: Job, rows: Array, ids: Array, totals: Array
) -> tuple[Array, Array]:
    """The same for rows: the bin of each, and the share of each element."""
    bins, is_kept = confine_ids(backend, ids, job.bins[0])
    shares = is_kept[:, None]
    if job.get_combiner() == "sum":
        return bins, shares
    wins = shares & (rows == totals[bins])
    ties = backend.run(job.as_sum()._replace(dtype="int32"), [wins, ids])
    return bins, backend.xp.where(wins, 1 / backend.astype(ties, job.dtype)[bins], 0)


class QuantileShares(NamedTuple):
    """Each array has the batch's axes, and then one for an entry's quantiles."""

    places: tuple[Array, Array]
    """Those of the two samples that make a quantile, in the rows of `to_rows`."""
    shares: tuple[Array, Array]
    slopes: Array
    """The derivative by the fraction."""


def get_row_axes(job: Job, rank: int) -> list[int]:
    return [*job.batch, *(axis for axis in range(rank) if axis not in job.batch)]


def to_rows(backend: Backend, job: Job, samples: Array) -> Array:
    """With the batch's axes, and then one for the samples of an entry."""
    moved = backend.permute(samples, get_row_axes(job, samples.ndim))
    kept = len(job.batch)
    return moved.reshape((*moved.shape[:kept], math.prod(moved.shape[kept:])))


class _SortedRows:
    """The samples of each entry in the order of their bins, and then of their values.

    Those that are left out come last. Without ids, there is one bin.
    """

    def __init__(self, backend: Backend, job: Job, arrays: Selected) -> None:
        xp, self.backend, self.job = backend.xp, backend, job
        self.shape, self.has_ids = arrays.samples.shape, arrays.ids is not None
        self.rows = self.spread(arrays.samples)
        self.order = xp.argsort(self.rows, stable=True)
        self.count = job.bins[0] if self.has_ids else 1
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
        return to_rows(self.backend, self.job, whole)

    def sort(self, rows: Array) -> Array:
        return self.backend.take_along(rows, self.order, -1)

    def get_batch(self) -> tuple[int, ...]:
        return tuple(range(len(self.job.batch)))

    def count_in_bins(self, flags: Array) -> Array:
        """With the batch's axes, one for the bins, and one of size 1."""
        bins = self.backend.xp.where(flags, self.bins, self.count)
        if not self.has_ids:
            return (bins == 0).sum(-1)[..., None, None]
        job = Job("count", ("ids",), (self.count,), self.get_batch(), "int64")
        return self.backend.run(job, [bins])[..., None]

    def find_weighted_ranks(self, weights: Array, fractions: Array) -> Array:
        """They are the same quantiles of the ranks themselves."""
        backend, xp = self.backend, self.backend.xp
        counts = (self.bins == 0) & (self.rows == self.rows)
        weights = xp.where(counts, backend.astype(self.spread(weights), "float64"), 0)
        # A row with no weight has no derivative, but must not fail the job.
        weights = xp.where((weights > 0).any(-1)[..., None], weights, 1)
        ranks = xp.broadcast_to(backend.arange(self.rows.shape[-1]), self.rows.shape)
        percent = ("percent",) * ("percent" in self.job.options)
        options = ("method-inverted_cdf", "weighted", *percent)
        dtype, bins = backend.get_dtype(ranks), (len(fractions),)
        job = Job("quantiles", (), bins, self.get_batch(), dtype, options=options)
        return backend.run(job, [ranks, self.sort(weights)], [fractions])[..., None, :]


def share_quantiles(
    backend: Backend, job: Job, given: Sequence[Array], fractions: Array
) -> QuantileShares:
    """It sorts the samples, which must not be empty. Ties rank in their own order."""
    xp, arrays = backend.xp, Selected.of_job(job, given)
    ordered = _SortedRows(backend, job, arrays)
    rows, order = ordered.rows, ordered.order
    kept = ordered.count_in_bins(ordered.bins < ordered.count)
    nans = ordered.count_in_bins(rows != rows) * ("last" not in job.options)
    with backend.with_float64():
        q = backend.astype(backend.convert(fractions), "float64")
        whole = 100 if "percent" in job.options else 1
        # Compilers would multiply by the reciprocal of a constant, and round twice.
        q = q / xp.where(q == q, whole, q)
        count = backend.astype(kept - nans, "float64")
        found = _ranks.find_neighbours(xp, job.get_method(), count, q)
        ranks = [backend.astype(rank, backend.get_dtype(order)) for rank in found[:2]]
        weight, slope = (backend.astype(a, job.dtype) for a in found[2:])
    if arrays.weighted is not None:
        ranks = [ordered.find_weighted_ranks(arrays.weighted, fractions)] * 2
    if "omit" not in job.options:
        # The quantile is then a NaN among the samples, and those are sorted last.
        ranks = [xp.where(nans > 0, kept - 1, rank) for rank in ranks]

    def flatten(array: Array) -> Array:
        return array.reshape((*array.shape[:-2], array.shape[-2] * array.shape[-1]))

    starts, has_numbers = kept.cumsum(-2) - kept, nans < kept
    lower, upper = (
        backend.take_along(
            order, flatten(starts + rank).clip(0, rows.shape[-1] - 1), -1
        )
        for rank in ranks
    )
    span = backend.take_along(rows, upper, -1) - backend.take_along(rows, lower, -1)
    of_lower, of_upper, by_fraction = (
        flatten(xp.where(has_numbers, share, 0))
        for share in (1 - weight, weight, xp.broadcast_to(slope / whole, weight.shape))
    )
    return QuantileShares(
        (lower, upper), (of_lower, of_upper), scale(backend, span, by_fraction)
    )


def push_quantiles(
    backend: Backend, job: Job, found: QuantileShares, samples: Array, fractions: Array
) -> Array:
    """The result's tangent, from those of the samples and fractions, or None."""
    shape, parts = (*found.slopes.shape[:-1], *(job.bins or [1])), []
    if fractions is not None:
        parts.append(scale(backend, fractions, found.slopes.reshape(shape)))
    if samples is not None:
        rows = to_rows(backend, job, samples)
        parts += [
            scale(backend, backend.take_along(rows, places, -1), shares).reshape(shape)
            for places, shares in zip(found.places, found.shares)
        ]
    total = backend.astype(sum(parts[1:], parts[0]), job.dtype)
    return total if job.bins else total[..., 0]
