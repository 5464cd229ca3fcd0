"""PyTorch tensors."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.utils.dlpack import to_dlpack

from histo import _core
from histo._backends.eager import EagerBackend
from histo._backends.numpy import NUMPY
from histo._job import DTYPES, Array, Job, Shape
from histo._launch import launches
from histo._pytorch.private import (
    count_dispatch_modes,
    get_stream_getter,
    has_tangents,
    is_fake,
    is_jit_tracing,
    is_transformed,
)

TORCH_DTYPES = {name: getattr(torch, name) for name in DTYPES}
_NAMES = {dtype: name for name, dtype in TORCH_DTYPES.items()}
_PLAIN = (torch.Tensor, torch.nn.Parameter)


def are_watched(arrays: Sequence[Array]) -> bool:
    """Whether anything would see an op that goes through the dispatcher."""
    for array in arrays:
        if type(array) not in _PLAIN:
            return True
    return bool(count_dispatch_modes() or is_transformed() or is_jit_tracing())


def _allocate(device: torch.device, shape: Shape, dtype: str) -> Array:
    element = TORCH_DTYPES[dtype]
    if not (shape and torch.are_deterministic_algorithms_enabled()):
        # PyTorch parses a size with a keyword a microsecond sooner.
        return torch.empty(size=shape, dtype=element, device=device)
    # In this mode `empty` would fill it, which can take as long as the kernels do.
    storage = torch.UntypedStorage(math.prod(shape) * element.itemsize, device=device)
    return torch.empty(0, dtype=element, device=device).set_(storage, 0, shape)


class TorchBackend(EagerBackend):
    xp = torch

    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.is_cuda = device.type == "cuda"
        self.has_memory = device.type != "meta"
        get_stream = get_stream_getter() if self.is_cuda else None
        super().__init__(
            functools.partial(_allocate, device),
            device.index if self.is_cuda else _core.CPU,
            to_dlpack,
            get_stream,
        )

    def are_plain(self, arrays: Sequence[Array]) -> bool:
        if are_watched(arrays) or not self.has_memory:
            return False
        for array in arrays:
            if array.device != self.device or array.layout is not torch.strided:
                return False
            if array.is_neg():
                return False
        return True

    def are_direct(self, arrays: Sequence[Array]) -> bool:
        if launches.get() is not None or not self.are_plain(arrays):
            return False
        # Only weights, which come after samples, have derivatives and an order.
        return len(arrays) == 1 or not (
            has_tangents()
            or torch.are_deterministic_algorithms_enabled()
            or (torch.is_grad_enabled() and any([a.requires_grad for a in arrays]))
        )

    def convert(self, value: Any) -> Array:
        if not isinstance(value, torch.Tensor):
            # Through NumPy, so that Python's floats keep their 64 bits.
            return torch.tensor(np.array(NUMPY.convert(value)), device=self.device)
        if value.device != self.device:
            raise ValueError(f"it is on {value.device}, not {self.device}")
        if value.layout is not torch.strided:
            raise TypeError(f"its layout is {value.layout}; make it dense")
        if value.dtype not in _NAMES and "float8" in str(value.dtype):
            return value.bfloat16()
        return value.resolve_neg() if value.is_neg() else value

    def copy_to_device(self, array: NDArray[Any]) -> Array:
        if are_watched(()):
            return self.convert(array)
        return torch.from_numpy(np.array(array)).to(self.device, non_blocking=True)

    def needs_derivative(self, *arrays: Array) -> bool:
        for array in arrays:
            if isinstance(array, torch.Tensor) and array.is_floating_point():
                if array.requires_grad and torch.is_grad_enabled() or has_tangents():
                    return True
        return False

    def derive(
        self, value: Array, function: Callable[..., Array], *inputs: Array
    ) -> Array:
        if not self.needs_derivative(*inputs):
            return value
        from histo._pytorch.autograd import Substitute

        return Substitute.apply(function(*inputs).to(value.dtype), value.detach())

    def refuse_derivative(self, value: Array, what: str, *inputs: Array) -> Array:
        if not (value.is_floating_point() and self.needs_derivative(*inputs)):
            return value
        from histo._pytorch.autograd import Refusal

        return Refusal.apply(value, what, *inputs)

    def fill_where(self, array: Array, condition: Array, value: float | None) -> None:
        array.masked_fill_(condition, value)

    def permute(self, array: Array, axes: Sequence[int]) -> Array:
        return array.permute(axes)

    def get_dtype(self, array: Array) -> str:
        return _NAMES.get(array.dtype) or str(array.dtype).removeprefix("torch.")

    def astype(self, array: Array, dtype: str) -> Array:
        wanted = TORCH_DTYPES[dtype]
        return array if array.dtype is wanted else array.to(wanted)

    def make_scalar(self, value: float, dtype: str) -> Array:
        # A copy from the host would wait for the stream, and break a capture.
        return self.empty((), dtype).fill_(value)

    def fetch_scalar(self, value: Any) -> Any:
        # Dynamo turns a scalar of NumPy's into such a tensor.
        if isinstance(value, torch.Tensor) and value.is_cpu and not value.ndim:
            return value.to(self.device)
        return value

    def get_strides(self, array: Array) -> Shape:
        return tuple(array.stride())

    def arange(self, size: int) -> Array:
        return torch.arange(size, device=self.device)

    def split(self, array: Array, sizes: Sequence[int]) -> Sequence[Array]:
        return tuple(array.split_with_sizes(sizes))

    def take_along(self, array: Array, positions: Array, axis: int) -> Array:
        return array.gather(axis, positions)

    def is_capturing(self) -> bool:
        if not self.is_cuda:
            return False
        with torch.cuda.device(self.ordinal):
            return bool(torch.cuda.is_current_stream_capturing())

    def is_on_host(self, array: Array) -> bool:
        return not (self.is_cuda or self.is_traced(array))

    def is_traced(self, array: Array) -> bool:
        return bool(
            is_fake(array)
            or not self.has_memory
            or is_transformed()
            or is_jit_tracing()
            or self.is_capturing()
        )

    def to_numpy(self, array: Array) -> NDArray[Any]:
        if array.dtype == torch.bfloat16:
            array = array.float()
        host: NDArray[Any] = array.numpy(force=True)
        return host

    def run(
        self,
        job: Job,
        arrays: Sequence[Array],
        tables: Sequence[Array] = (),
        bounds: Sequence[float] = (),
    ) -> Array:
        # The dispatcher takes longer than a small histogram, so skip it if possible.
        is_watched = are_watched(arrays) or not self.has_memory
        operands = [*arrays, *tables]
        inputs = [operands[i] for i in job.find_differentiable(arrays, tables)]
        if not (is_watched or self.needs_derivative(*inputs)):
            return self.start(job, arrays, tables, bounds)
        from histo import torch_ops

        if not arrays:
            job = job._replace(rules=(f"each-{job.rules[0]}",))
            arrays, bounds = [self.make_scalar(b, "float64") for b in bounds], ()
        tables = list(map(self.convert_table, tables))
        return torch_ops.dispatch(job, arrays, tables, bounds, is_watched)

    def start(self, job: Job, arrays: Sequence[Array], *rest: Any) -> Array:
        if len(arrays) > 1 and torch.are_deterministic_algorithms_enabled():
            job = job._replace(deterministic=bool(job.find_differentiable(arrays)))
        return EagerBackend.start(self, job, arrays, *rest)

    def add_into(
        self, out: Array, job: Job, arrays: Sequence[Array], *rest: Any
    ) -> bool:
        if out.is_inference():
            return False
        if is_done := super().add_into(out, job, arrays, *rest):
            torch.autograd.graph.increment_version(out)
        return is_done


_get_for_device = functools.cache(TorchBackend)


def get_backend(array: Array) -> TorchBackend:
    if type(array) not in _PLAIN and hasattr(array, "device_mesh"):
        from histo._backends.dtensor import DTensorBackend

        return DTensorBackend(array)
    return _get_for_device(array.device)
