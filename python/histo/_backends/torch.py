"""PyTorch tensors."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch._subclasses.fake_tensor import is_fake
from torch.autograd import forward_ad
from torch.utils.dlpack import to_dlpack

from histo._backends.base import REPEATERS
from histo._backends.eager import EagerBackend
from histo._backends.numpy import NUMPY
from histo._job import TYPES, Array, Job, Shape
from histo._launch import Launch, get_program, launches

DTYPES = {name: getattr(torch, name) for name in TYPES}
_NAMES = {dtype: name for name, dtype in DTYPES.items()}
_MOST_PREPARED = 4096
_PLAIN = (torch.Tensor, torch.nn.Parameter)

_is_transformed = torch._C._are_functorch_transforms_active
_count_dispatch_modes = torch._C._len_torch_dispatch_stack
_is_jit_tracing = torch._C._is_tracing

_repeats: dict[object, tuple[Any, ...]] = {}


def has_tangents() -> bool:
    return bool(forward_ad._current_level >= 0)


def _is_watched() -> bool:
    return bool(_count_dispatch_modes() or _is_transformed() or _is_jit_tracing())


def _repeat(call: object, x: Array) -> Array:
    if not x.is_cuda or x.layout is not torch.strided or _is_watched():
        return None
    device = x.get_device()
    found = _repeats.get((call, x.dtype, x.shape, x.stride(), device))
    if found is None or launches.get() is not None:
        return None
    run, words, allocate, allocate_scratch = found
    result = allocate()
    stream = torch._C._cuda_getCurrentRawStream(device)
    run([x.data_ptr(), result.data_ptr()], words, stream, allocate_scratch, 0, False)
    return result


class TorchBackend(EagerBackend):
    xp = torch
    export = staticmethod(to_dlpack)

    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.is_cuda = device.type == "cuda"
        self.has_memory = device.type != "meta"
        if self.is_cuda:
            self.ordinal = device.index
        self._prepared: dict[object, tuple[Launch, Callable[[], Array]]] = {}

    def convert(self, value: Any) -> Array:
        if not isinstance(value, torch.Tensor):
            # Through NumPy, so that Python's floats keep their 64 bits.
            return torch.tensor(np.array(NUMPY.convert(value)), device=self.device)
        if value.device != self.device:
            raise ValueError(f"it is on {value.device}, not {self.device}")
        if value.layout is not torch.strided:
            raise TypeError(f"its layout is {value.layout}; make it dense")
        return value.resolve_neg() if value.is_neg() else value

    def get_dtype(self, array: Array) -> str:
        return _NAMES.get(array.dtype) or str(array.dtype).removeprefix("torch.")

    def astype(self, array: Array, dtype: str) -> Array:
        return array.to(DTYPES[dtype])

    def empty(self, shape: Shape, dtype: str) -> Array:
        return torch.empty(shape, dtype=DTYPES[dtype], device=self.device)

    def arange(self, size: int) -> Array:
        return torch.arange(size, device=self.device)

    def get_stream(self) -> int:
        return torch._C._cuda_getCurrentRawStream(self.ordinal) if self.is_cuda else 0

    def _is_capturing(self) -> bool:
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
            or _is_transformed()
            or _is_jit_tracing()
            or self._is_capturing()
        )

    def to_numpy(self, array: Array) -> NDArray[Any]:
        if array.dtype == torch.bfloat16:
            array = array.float()
        host: NDArray[Any] = array.numpy(force=True)
        return host

    def place_edges(self, edges: NDArray[Any], bounds: Sequence[float]) -> Array:
        if not (bounds and self.is_cuda):
            return self.convert(edges)
        # A copy from the host would wait for the stream, and break a capture.
        ends = [self.empty((), "float64").fill_(bound) for bound in bounds]
        job = Job("edges", (), edges.shape, (), edges.dtype.name)
        return TorchBackend.run(self, job, ends)

    def run(
        self,
        job: Job,
        arrays: Sequence[Array],
        tables: Sequence[Array] = (),
        bounds: Sequence[float] = (),
    ) -> Array:
        # The dispatcher takes longer than a small histogram, so skip it unless
        # something is watching.
        is_watched = _is_watched() or has_tangents()
        for array in arrays:
            if type(array) not in _PLAIN or array.requires_grad:
                is_watched = True
        # The host has checked those that are NumPy's.
        marks_faults = False
        if tables:
            marks_faults = any(map(torch.is_tensor, tables))
            tables = list(map(self.convert, tables))
        if self.has_memory and not is_watched:
            return self.run_now(job, arrays, tables, bounds, marks_faults)
        from histo import torch_ops

        return torch_ops.dispatch(job, arrays, tables, bounds)

    def _get_allocator(self, launch: Launch) -> Callable[[], Array]:
        ((shape, dtype),) = launch.results
        return functools.partial(self.empty((0,), dtype).new_empty, *shape or [()])

    def remember(self, call: object, job: Job, x: Array) -> None:
        if not (self.is_cuda and type(x) is torch.Tensor) or _is_watched():
            return
        if len(_repeats) >= _MOST_PREPARED:
            _repeats.clear()
        launch = self.prepare(job, [x], [])
        _repeats[call, x.dtype, x.shape, x.stride(), self.ordinal] = (
            get_program(launch.code, self.ordinal).run,
            launch.words,
            self._get_allocator(launch),
            self.allocate_scratch,
        )
        REPEATERS[torch.Tensor] = _repeat

    def run_now(
        self,
        job: Job,
        arrays: Sequence[Array],
        tables: Sequence[Array],
        bounds: Sequence[float],
        marks_faults: bool,
    ) -> Array:
        if job.is_weighted(arrays) and torch.are_deterministic_algorithms_enabled():
            job = job._replace(deterministic=True)
        # Microseconds count here, so a call like an earlier one skips DLPack.
        key: tuple[object, ...] = (job,)
        addresses = []
        for tensor in (*arrays, *tables):
            key += (tensor.dtype, tensor.shape, tensor.stride())
            addresses.append(tensor.data_ptr())
        if (prepared := self._prepared.get(key)) is None:
            if len(self._prepared) >= _MOST_PREPARED:
                self._prepared.clear()
            launch = self.prepare(job, arrays, tables)
            prepared = self._prepared[key] = launch, self._get_allocator(launch)
        launch, allocate = prepared
        if marks_faults:
            launch = launch._replace(marks_faults=True)
        result = allocate()
        addresses.append(result.data_ptr())
        self.start(launch.with_bounds(bounds) if bounds else launch, addresses)
        return result


_get_for_device = functools.cache(TorchBackend)


def get_backend(array: Array) -> TorchBackend:
    return _get_for_device(array.device)
