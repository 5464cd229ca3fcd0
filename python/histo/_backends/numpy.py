"""NumPy arrays, and whatever NumPy can make one of."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from histo._backends.eager import EagerBackend
from histo._job import Array, Job
from histo._subclasses import apply_mask, is_masked, join_masks, overrides_numpy

_USER_DEFINED = 2
"""The `isbuiltin` of a dtype such as bfloat16."""


def _to_array(value: object) -> Array:
    """Keeps a subclass only if it changes the result."""
    if isinstance(value, np.ndarray):
        return (
            value if overrides_numpy([value]) or is_masked(value) else np.asarray(value)
        )
    if isinstance(value, list | tuple) and is_masked(value):
        return np.ma.stack(list(map(_to_array, value)))
    return np.asarray(value)


def _take_masks(job: Job, arrays: Sequence[Array]) -> tuple[Job, Sequence[Array]]:
    end = job.find_bounds(arrays)
    if (mask := join_masks(arrays[:end])) is None:
        return job, arrays
    job = job._replace(options=(*job.options, "masked"))
    return job, [*arrays[:end], np.asarray(mask), *arrays[end:]]


class NumPyBackend(EagerBackend):
    xp = np
    holds_numpy = has_free_zeros = True

    def convert(self, value: object) -> Array:
        array: Array = value if type(value) is np.ndarray else _to_array(value)
        dtype = array.dtype
        # DLPack cannot describe these.
        if dtype.isbuiltin == _USER_DEFINED and "float" in dtype.name:
            return array.astype(np.float32)
        if dtype.kind in "iuf" and not (dtype.isnative and array.flags.aligned):
            return array.astype(dtype.newbyteorder("="))
        return array

    def are_plain(self, arrays: Sequence[Array]) -> bool:
        for array in arrays:
            if type(array) is not np.ndarray or not array.flags.aligned:
                return False
        return True

    def is_on_host(self, array: Array) -> bool:
        return True

    def share_masks(self, arrays: Sequence[Array]) -> Sequence[Array]:
        return [apply_mask(a, arrays) for a in arrays] if len(arrays) > 1 else arrays

    def add_into(self, out: Array, job: Job, *operands: Any) -> bool:
        is_ready = out.flags.writeable and out.dtype.isnative
        return is_ready and super().add_into(out, job, *operands)

    def start(
        self,
        job: Job,
        arrays: Sequence[Array],
        tables: Sequence[Array],
        bounds: Sequence[float],
        out: Array = None,
    ) -> Array:
        for array in arrays:
            if type(array) is not np.ndarray:
                job, arrays = _take_masks(job, arrays)
                break
        return super().start(job, arrays, tables, bounds, out)


NUMPY = NumPyBackend(np.empty)
