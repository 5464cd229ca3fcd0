"""Dask arrays, whose chunks are counted apart and then added up."""

import functools
from collections.abc import Sequence
from typing import Any

import dask.array as da
import numpy as np
from numpy.typing import NDArray

from histo import _backends
from histo._backends.base import Backend
from histo._job import Array, Job


def _run_on_chunk(
    job: Job, tables: Sequence[Array], bounds: Sequence[float], *chunks: Array
) -> Array:
    backend = _backends.get_backend(*chunks)
    result = backend.run(job, list(map(backend.convert, chunks)), tables, bounds)
    shape = [n if axis in job.batch else 1 for axis, n in enumerate(chunks[0].shape)]
    return result.reshape((*shape, *job.bins))


class DaskBackend(Backend):
    xp = da
    is_mutable = False
    holds_all_samples = False

    def convert(self, value: object) -> Array:
        return da.asarray(value)

    def to_numpy(self, array: Array) -> NDArray[Any]:
        computed = array.compute()
        return _backends.get_backend(computed).to_numpy(computed)

    def place_edges(self, edges: NDArray[Any], bounds: Sequence[float]) -> Array:
        return edges

    def run(
        self,
        job: Job,
        arrays: Sequence[Array],
        tables: Sequence[Array] = (),
        bounds: Sequence[float] = (),
    ) -> Array:
        axes = tuple(range(arrays[0].ndim))
        counted = tuple(axis for axis in axes if axis not in job.batch)
        bins = dict(enumerate(job.bins, start=len(axes)))
        partial = da.blockwise(
            functools.partial(_run_on_chunk, job, tuple(tables), tuple(bounds)),
            (*axes, *bins),
            *(item for array in arrays for item in (array, axes)),
            token=f"histo-{job.operation}",
            new_axes=bins,
            adjust_chunks=dict.fromkeys(counted, 1),
            meta=da.utils.meta_from_array(
                arrays[0], len(axes) + len(bins), np.dtype(job.dtype)
            ),
        )
        if job.operation == "extremes":
            return partial
        return partial.sum(axis=counted, dtype=job.dtype)


def get_backend(array: Array) -> DaskBackend:
    return DaskBackend()
