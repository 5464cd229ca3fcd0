"""CuPy arrays."""

import functools
from typing import Any

import cupy

from histo._core.dtypes import DTYPES, Array, Shape
from histo._core.eager import EagerBackend
from histo._core.subclasses import check_unmasked

_NO_SYNCHRONISATION = -1


class CuPyBackend(EagerBackend):
    name, namespace = "cupy", "array_api_compat.cupy"

    def __init__(self, ordinal: int) -> None:
        def empty(shape: Shape, strides: Shape, dtype: str) -> Array:
            with cupy.cuda.Device(ordinal):
                return cupy.empty(shape, dtype)

        super().__init__(
            ordinal,
            *([cupy.ndarray], (), tuple(DTYPES)),
            lambda array: array.__dlpack__(stream=_NO_SYNCHRONISATION),
            empty,
            lambda array: array.data.ptr,
            lambda ordinal: int(cupy.cuda.get_current_stream(ordinal).ptr),
        )

    def is_ready(self, value: Any) -> bool:
        return type(value) is cupy.ndarray and value.device.id == self.ordinal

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
