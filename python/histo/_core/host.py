"""NumPy arrays, and whatever NumPy can make one of."""

from typing import Any

import numpy as np

from histo._core.dtypes import Array
from histo._core.eager import EagerBackend
from histo._core.requests import Call
from histo._core.subclasses import apply_mask, is_masked, join_masks, overrides_numpy
from histo._native import CPU, Faults

_NATIVE, _USER_DEFINED = 1, 2
"""The `isbuiltin` of a dtype such as float32, and of one such as bfloat16."""


def _to_array(value: object) -> Array:
    """Keeps a subclass only if it changes the result."""
    if isinstance(value, np.ndarray):
        is_special = overrides_numpy([value]) or is_masked(value)
        return value if is_special else np.asarray(value)
    if isinstance(value, list | tuple) and is_masked(value):
        return np.ma.stack(list(map(_to_array, value)))
    return np.asarray(value)


class NumPyBackend(EagerBackend):
    name = namespace = "numpy"
    holds_numpy = True

    def is_ready(self, value: object) -> bool:
        return type(value) is np.ndarray and value.dtype.isbuiltin == _NATIVE

    def convert(self, value: object) -> Array:
        array = _to_array(value)
        dtype = array.dtype
        if dtype.isbuiltin == _USER_DEFINED and "float" in dtype.name:
            return array.astype(np.float32)
        if dtype.kind in "iuf" and not dtype.isnative:
            return array.astype(dtype.newbyteorder("="))
        return array

    def is_traced(self, array: Array) -> bool:
        return False

    def is_on_host(self, array: Array) -> bool:
        return True

    def share_masks(self, arrays: list[Array]) -> list[Array]:
        return [apply_mask(array, arrays) for array in arrays]

    def add_into(self, out: Array, call: Call, faults: Faults) -> Any:
        return super().add_into(out, call, faults) if out.flags.behaved else None

    def run(self, call: Call) -> Array:
        arrays, end = call.arrays, call.find_bounds()
        if (mask := join_masks(arrays[:end])) is not None:
            arrays = [*arrays[:end], np.asarray(mask), *arrays[end:]]
            call = call._replace(arrays=arrays).asking(skips=True)
        return super().run(call)


NUMPY = NumPyBackend(CPU, [np.ndarray], (), (), None, None, None, None)
