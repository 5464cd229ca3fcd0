"""The derivatives of jobs, in any framework's arrays. Each is a gather and a scale."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from histo import _ranks
from histo._backends.base import Backend
from histo._job import Array, Job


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


def share_rows(
    backend: Backend, job: Job, rows: Array, ids: Array, totals: Array
) -> tuple[Array, Array]:
    """The same for rows: the bin of each, and the share of each element."""
    ids = backend.clip_ids(ids, -1, job.bins[0])
    is_kept = (ids >= 0) & (ids < job.bins[0])
    bins, shares = backend.xp.where(is_kept, ids, 0), is_kept[:, None]
    if job.get_combiner() == "sum":
        return bins, shares
    wins = shares & (rows == totals[bins])
    ties = backend.run(job.as_sum()._replace(dtype="int32"), [wins, ids])
    return bins, backend.xp.where(wins, 1 / backend.astype(ties, job.dtype)[bins], 0)


class QuantileShares(NamedTuple):
    """Each array has the batch's axes, and then one for the fractions."""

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


def share_quantiles(
    backend: Backend, job: Job, samples: Array, fractions: Array
) -> QuantileShares:
    """It sorts the samples, which must not be empty. Ties rank in their own order."""
    xp, rows = backend.xp, to_rows(backend, job, samples)
    order, size = xp.argsort(rows, stable=True), rows.shape[-1]
    nans = (rows != rows).sum(-1)[..., None]
    with backend.with_float64():
        q = backend.astype(backend.convert(fractions), "float64")
        whole = 100 if "percent" in job.options else 1
        # Compilers would multiply by the reciprocal of a constant, and round twice.
        q = q / xp.where(q == q, whole, q)
        count = size - backend.astype(nans, "float64")
        found = _ranks.find_neighbours(xp, job.get_method(), count, q)
        ranks = [backend.astype(rank, backend.get_dtype(order)) for rank in found[:2]]
        weight, slope = (backend.astype(a, job.dtype) for a in found[2:])
    if "omit" not in job.options:
        # The quantile is then a NaN among the samples, and those are sorted last.
        ranks = [xp.where(nans > 0, size - 1, rank) for rank in ranks]
    lower, upper = (backend.take_along(order, rank, -1) for rank in ranks)
    span = backend.take_along(rows, upper, -1) - backend.take_along(rows, lower, -1)
    has_numbers = nans < size
    return QuantileShares(
        (lower, upper),
        (xp.where(has_numbers, 1 - weight, 0), xp.where(has_numbers, weight, 0)),
        scale(backend, span, slope / whole),
    )


def push_quantiles(
    backend: Backend, job: Job, found: QuantileShares, samples: Array, fractions: Array
) -> Array:
    """The result's tangent, from those of the samples and fractions, or None."""
    parts = [] if fractions is None else [scale(backend, fractions, found.slopes)]
    if samples is not None:
        rows = to_rows(backend, job, samples)
        parts += [
            scale(backend, backend.take_along(rows, places, -1), shares)
            for places, shares in zip(found.places, found.shares)
        ]
    total = backend.astype(sum(parts[1:], parts[0]), job.dtype)
    return total if job.bins else total[..., 0]
