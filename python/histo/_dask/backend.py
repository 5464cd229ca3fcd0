"""Dask arrays, whose chunks are counted apart and then added up."""

import functools
import itertools
from collections.abc import Callable
from typing import Any, cast

import dask.array as da
import numpy as np
from dask.array.utils import meta_from_array
from numpy.typing import NDArray

from histo._core import fixed_point, frameworks, marks
from histo._core.backend import Backend
from histo._core.dtypes import Array
from histo._core.host import NUMPY
from histo._core.requests import Call, Count, Extremes, Reduction
from histo._core.subclasses import apply_mask, is_masked


def _run_on_chunk(call: Call, *chunks: Array) -> Array:
    """The chunks take the place of the call's operands."""
    backend, batch = frameworks.get_backend(*chunks), call.request.batch
    call = call.with_operands(chunks)
    result = backend.run(call._replace(arrays=list(map(backend.convert, call.arrays))))
    shape = [n if axis in batch else 1 for axis, n in enumerate(chunks[0].shape)]
    return result.reshape((*shape, *result.shape[len(batch) :]))


def _refuse_masks(error: Exception, chunk: Array) -> Array:
    if is_masked(chunk):
        raise error
    return chunk.data if isinstance(chunk, np.ma.MaskedArray) else chunk


def _share_masks(chunk: Array, *chunks: Array) -> Array:
    return apply_mask(chunk, chunks)


class DaskBackend(Backend):
    name, namespace = "dask", "array_api_compat.dask.array"
    is_mutable = False
    holds_all_samples = False
    holds_numpy = is_sharded = True

    def __init__(self, marks_faults: bool) -> None:
        self.marks_faults = marks_faults

    def convert(self, value: object) -> Array:
        # Dask would drop the mask of a list or an array that it converts itself.
        return da.asarray(NUMPY.convert(value) if is_masked(value) else value)

    def map(self, function: Callable[..., Array], arrays: Any, dtype: Any) -> Array:
        axes = tuple(range(arrays[0].ndim))
        operands = (item for array in arrays for item in (array, axes))
        meta = np.empty((0,) * len(axes), dtype)
        return da.blockwise(function, axes, *operands, meta=meta)

    def refuse_masks(self, array: Array, error: Exception) -> Array:
        refuse = functools.partial(_refuse_masks, error)
        return array.map_blocks(refuse, meta=refuse(meta_from_array(array)))

    def share_masks(self, arrays: list[Array]) -> list[Array]:
        metas = map(meta_from_array, arrays)
        if not any(isinstance(meta, np.ma.MaskedArray) for meta in metas):
            return arrays
        return [self.map(_share_masks, [a, *arrays], a.dtype) for a in arrays]

    def take(self, table: Array, positions: Array) -> Array:
        axes = tuple(range(positions.ndim))
        operands, dtype = (table, (-1,), positions, axes), table.dtype
        return da.blockwise(np.take, axes, *operands, concatenate=True, dtype=dtype)

    def take_along(self, array: Array, positions: Array, axis: int) -> Array:
        axes = tuple(range(array.ndim))
        take = functools.partial(np.take_along_axis, axis=axis)
        along = tuple(-1 if a == axis else a for a in axes)
        operands, meta = (array, along, positions, axes), meta_from_array(array)
        return da.blockwise(take, axes, *operands, concatenate=True, meta=meta)

    def to_numpy(self, array: Array) -> NDArray[Any]:
        computed = array.compute()
        if is_masked(computed):
            return cast(NDArray[Any], computed)
        return frameworks.get_backend(computed).to_numpy(computed)

    def run(self, call: Call) -> Array:
        request, arrays = call.request, call.arrays
        if isinstance(request, Count) and request.deterministic:
            return fixed_point.sum_in_parts(self, call)
        axes = tuple(range(arrays[0].ndim))
        counted = tuple(axis for axis in axes if axis not in request.batch)
        bins = dict(enumerate(call.get_shape()[len(request.batch) :], len(axes)))
        like = meta_from_array(arrays[0])
        like = like.data if isinstance(like, np.ma.MaskedArray) else like
        if not request.adds_up():
            whole = arrays[0].rechunk({a: -1 if a in counted else "auto" for a in axes})
            others = (da.broadcast_to(array, whole.shape) for array in arrays[1:])
            arrays = [whole, *(array.rechunk(whole.chunks) for array in others)]
        indexed = [(array, axes[: array.ndim]) for array in arrays] + [
            (table, (-1 - number,) if isinstance(table, da.Array) else None)
            for number, table in enumerate(call.tables)
        ]
        blank = call.with_operands([None] * len(indexed))
        partial = da.blockwise(
            functools.partial(_run_on_chunk, blank),
            (*axes, *bins),
            *itertools.chain(*indexed),
            concatenate=True,
            token=f"histo-{type(request).__name__.lower()}",
            new_axes=bins,
            adjust_chunks=dict.fromkeys(counted, 1),
            meta=meta_from_array(like, len(axes) + len(bins), np.dtype(request.dtype)),
        )
        if isinstance(request, Extremes):
            pairs = partial[..., 0].min(counted), partial[..., 1].max(counted)
            return da.stack(pairs, -1)
        if isinstance(request, Reduction) and request.combiner != "sum":
            return getattr(partial, request.combiner)(axis=counted)
        total = partial.sum(axis=counted, dtype=request.dtype)
        if self.marks_faults and isinstance(request, Count):
            return marks.keep(self, total, partial.min(axis=counted))
        return total


def get_backend(array: Array) -> DaskBackend:
    chunk = meta_from_array(array)
    return DaskBackend(frameworks.get_backend(chunk).marks_faults)
