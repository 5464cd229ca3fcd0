"""CuPy arrays."""

import functools
from collections.abc import Sequence
from typing import Any

import cupy

from histo._core.dtypes import Array, Shape
from histo._core.eager import EagerBackend
from histo._core.subclasses import check_unmasked

_NO_SYNCHRONISATION = -1


class CuPyBackend(EagerBackend):
    name, namespace = "cupy", "array_api_compat.cupy"

    def __init__(self, ordinal: int) -> None:
        def allocate(shape: Shape, strides: Shape, dtype: str) -> tuple[Array, int]:
            with cupy.cuda.Device(ordinal):
                return (array := cupy.empty(shape, dtype)), array.data.ptr

        super().__init__(
            ordinal,
            lambda array: array.__dlpack__(stream=_NO_SYNCHRONISATION),
            allocate,
            lambda ordinal: int(cupy.cuda.get_current_stream(ordinal).ptr),
        )

    def are_plain(self, arrays: Sequence[Array]) -> bool:
        return all([type(array) is cupy.ndarray for array in arrays])

    def on_device(self) -> Any:
        return cupy.cuda.Device(self.ordinal)

    def convert(self, value: Any) -> Array:
        if isinstance(value, cupy.ndarray):
            if value.device.id != self.ordinal:
                raise ValueError(f"it is on GPU {value.device.id}, not {self.ordinal}")
            return value
        with self.on_device():
            return cupy.asarray(check_unmasked(value))

    def astype(self, array: Array, dtype: str) -> Array:
        with self.on_device():
            return super().astype(array, dtype)

    def to_numpy(self, array: Array) -> Any:
        return array.get()


_get_for_device = functools.cache(CuPyBackend)


def get_backend(array: Array) -> CuPyBackend:
    return _get_for_device(array.device.id)
