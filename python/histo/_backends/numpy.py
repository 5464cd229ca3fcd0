"""NumPy arrays, and whatever NumPy can make one of."""

from collections.abc import Sequence

import numpy as np

from histo._backends.eager import EagerBackend
from histo._job import Array, Job, Shape
from histo._subclasses import apply_mask, is_masked, join_masks, overrides_numpy


def _to_array(value: object) -> Array:
    """Keeps a subclass only if it changes the result."""
    if isinstance(value, np.ndarray):
        return (
            value if overrides_numpy([value]) or is_masked(value) else np.asarray(value)
        )
    if isinstance(value, list | tuple) and is_masked(value):
        return np.ma.stack(list(map(_to_array, value)))
    return np.asarray(value)


class NumPyBackend(EagerBackend):
    xp = np
    holds_numpy = True

    def convert(self, value: object) -> Array:
        array: Array = value if type(value) is np.ndarray else _to_array(value)
        dtype = array.dtype
        # DLPack cannot describe these.
        if dtype.kind == "V" and dtype.name == "bfloat16":
            return array.astype(np.float32)
        if dtype.kind in "iuf" and not (dtype.isnative and array.flags.aligned):
            return array.astype(dtype.newbyteorder("="))
        return array

    def empty(self, shape: Shape, dtype: str) -> Array:
        return np.empty(shape, dtype)

    def export(self, array: Array) -> object:
        return array

    def is_on_host(self, array: Array) -> bool:
        return True

    def share_masks(self, arrays: Sequence[Array]) -> Sequence[Array]:
        return [apply_mask(a, arrays) for a in arrays] if len(arrays) > 1 else arrays

    def run(
        self,
        job: Job,
        arrays: Sequence[Array],
        tables: Sequence[Array] = (),
        bounds: Sequence[float] = (),
    ) -> Array:
        if (mask := join_masks(arrays)) is not None:
            job, arrays = job._replace(masked=True), [*arrays, np.asarray(mask)]
        return super().run(job, arrays, tables, bounds)


NUMPY = NumPyBackend()
