"""CuPy arrays."""

import functools
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

import cupy
from numpy.typing import NDArray

from histo._backends.eager import EagerBackend
from histo._job import Array, Shape

_NO_SYNCHRONISATION = -1


class CuPyBackend(EagerBackend):
    xp = cupy

    def __init__(self, ordinal: int) -> None:
        def empty(shape: Shape, dtype: str) -> Array:
            with cupy.cuda.Device(ordinal):
                return cupy.empty(shape, dtype)

        super().__init__(
            empty,
            ordinal,
            lambda array: array.__dlpack__(stream=_NO_SYNCHRONISATION),
            lambda ordinal: int(cupy.cuda.get_current_stream(ordinal).ptr),
        )

    def are_plain(self, arrays: Sequence[Array]) -> bool:
        return all(
            type(a) is cupy.ndarray and a.device.id == self.ordinal for a in arrays
        )

    def is_capturing(self) -> bool:
        # The default stream cannot capture, and refuses the question while others do.
        stream = cupy.cuda.get_current_stream(self.ordinal)
        return bool(stream.ptr and stream.is_capturing())

    def on_device(self) -> AbstractContextManager[object]:
        scope: AbstractContextManager[object] = cupy.cuda.Device(self.ordinal)
        return scope

    def convert(self, value: object) -> Array:
        if isinstance(value, cupy.ndarray) and value.device.id != self.ordinal:
            raise ValueError(f"it is on GPU {value.device.id}, not {self.ordinal}")
        with self.on_device():
            return cupy.asarray(value)

    def astype(self, array: Array, dtype: str) -> Array:
        with self.on_device():
            return super().astype(array, dtype)

    def arange(self, size: int) -> Array:
        with self.on_device():
            return cupy.arange(size)

    def to_numpy(self, array: Array) -> NDArray[Any]:
        host: NDArray[Any] = array.get()
        return host


_get_for_device = functools.cache(CuPyBackend)


def get_backend(array: Array) -> CuPyBackend:
    return _get_for_device(array.device.id)
