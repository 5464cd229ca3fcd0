"""NumPy arrays, and whatever NumPy can make one of."""

import numpy as np

from histo._backends.eager import EagerBackend
from histo._job import Array, Shape


class NumPyBackend(EagerBackend):
    xp = np

    def convert(self, value: object) -> Array:
        array = np.asarray(value)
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


NUMPY = NumPyBackend()
