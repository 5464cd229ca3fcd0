"""Dask arrays, whose chunks are counted apart and then added up."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, cast

import dask.array as da
import numpy as np
from numpy.typing import NDArray

from histo import _backends, _fixed_point, _marks
from histo._backends.base import Backend
from histo._backends.numpy import NUMPY
from histo._job import Array, Job
from histo._subclasses import apply_mask, is_masked


def _run_on_chunk(
    job: Job, count: int, bounds: Sequence[float], *chunks: Array
) -> Array:
    """`count` of the chunks are the job's arrays, and the rest are its tables."""
    backend = _backends.get_backend(*chunks)
    arrays = list(map(backend.convert, chunks[:count]))
    result = backend.run(job, arrays, chunks[count:], bounds)
    shape = [n if axis in job.batch else 1 for axis, n in enumerate(chunks[0].shape)]
    return result.reshape((*shape, *result.shape[len(job.batch) :]))


def _refuse_masks(error: Exception, chunk: Array) -> Array:
    if is_masked(chunk):
        raise error
    return chunk.data if isinstance(chunk, np.ma.MaskedArray) else chunk


def _share_masks(chunk: Array, *chunks: Array) -> Array:
    return apply_mask(chunk, chunks)


class DaskBackend(Backend):
    xp = da
    is_mutable = False
    holds_all_samples = False
    holds_numpy = is_sharded = True

    def __init__(self, marks_faults: bool) -> None:
        self.marks_faults = marks_faults

    def convert(self, value: object) -> Array:
        # Dask would drop the mask of a list or an array that it converts itself.
        return da.asarray(NUMPY.convert(value) if is_masked(value) else value)

    def map(
        self, function: Callable[..., Array], arrays: Sequence[Array], dtype: Any
    ) -> Array:
        axes = tuple(range(arrays[0].ndim))
        operands = (item for array in arrays for item in (array, axes))
        meta = np.empty((0,) * len(axes), dtype)
        return da.blockwise(function, axes, *operands, meta=meta)

    def refuse_masks(self, array: Array, error: Exception) -> Array:
        refuse = functools.partial(_refuse_masks, error)
        return array.map_blocks(refuse, meta=refuse(da.utils.meta_from_array(array)))

    def share_masks(self, arrays: Sequence[Array]) -> Sequence[Array]:
        metas = map(da.utils.meta_from_array, arrays)
        if not any(isinstance(meta, np.ma.MaskedArray) for meta in metas):
            return arrays
        return [self.map(_share_masks, [a, *arrays], a.dtype) for a in arrays]

    def take(self, table: Array, positions: Array) -> Array:
        axes = tuple(range(positions.ndim))
        operands = table, (-1,), positions, axes
        return da.blockwise(
            np.take, axes, *operands, concatenate=True, dtype=table.dtype
        )

    def take_along(self, array: Array, positions: Array, axis: int) -> Array:
        axes, take = (
            tuple(range(array.ndim)),
            functools.partial(np.take_along_axis, axis=axis),
        )
        along = tuple(-1 if a == axis else a for a in axes)
        meta = da.utils.meta_from_array(array)
        return da.blockwise(
            take, axes, array, along, positions, axes, concatenate=True, meta=meta
        )

    def to_numpy(self, array: Array) -> NDArray[Any]:
        computed = array.compute()
        if is_masked(computed):
            return cast(NDArray[Any], computed)
        return _backends.get_backend(computed).to_numpy(computed)

    def place_edges(self, edges: NDArray[Any]) -> Array:
        return edges

    def run(
        self,
        job: Job,
        arrays: Sequence[Array],
        tables: Sequence[Array] = (),
        bounds: Sequence[float] = (),
    ) -> Array:
        if job.deterministic:
            return _fixed_point.sum_in_parts(self, job, arrays, tables, bounds)
        axes = tuple(range(arrays[0].ndim))
        counted = tuple(axis for axis in axes if axis not in job.batch)
        bins = dict(enumerate(job.bins * (job.operation != "locate"), start=len(axes)))
        like = da.utils.meta_from_array(arrays[0])
        like = like.data if isinstance(like, np.ma.MaskedArray) else like
        if not job.adds_up():
            whole = arrays[0].rechunk(
                {a: "auto" if a in job.batch else -1 for a in axes}
            )
            others = (da.broadcast_to(array, whole.shape) for array in arrays[1:])
            arrays = [whole, *(array.rechunk(whole.chunks) for array in others)]
            bins = dict(
                enumerate(
                    job.get_result_shape(whole.shape)[len(job.batch) :], len(axes)
                )
            )
        partial = da.blockwise(
            functools.partial(_run_on_chunk, job, len(arrays), tuple(bounds)),
            (*axes, *bins),
            *(item for array in arrays for item in (array, axes[: array.ndim])),
            *(
                item
                for number, table in enumerate(tables)
                for item in (
                    table,
                    (-1 - number,) if isinstance(table, da.Array) else None,
                )
            ),
            concatenate=True,
            token=f"histo-{job.operation}",
            new_axes=bins,
            adjust_chunks=dict.fromkeys(counted, 1),
            meta=da.utils.meta_from_array(
                like, len(axes) + len(bins), np.dtype(job.dtype)
            ),
        )
        if job.operation == "extremes":
            pairs = partial[..., 0].min(counted), partial[..., 1].max(counted)
            return da.stack(pairs, -1)
        if job.get_combiner() != "sum":
            return getattr(partial, job.get_combiner())(axis=counted)
        total = partial.sum(axis=counted, dtype=job.dtype)
        if self.marks_faults and job.operation == "count":
            return _marks.keep(self, total, partial.min(axis=counted))
        return total


def get_backend(array: Array) -> DaskBackend:
    chunk = da.utils.meta_from_array(array)
    return DaskBackend(_backends.get_backend(chunk).marks_faults)
