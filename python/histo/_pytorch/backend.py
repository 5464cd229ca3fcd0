"""PyTorch tensors."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.utils.dlpack import to_dlpack

from histo import _native
from histo._core.backend import Backend, Plan
from histo._core.dtypes import DTYPES, Array, Shape
from histo._core.eager import EagerBackend
from histo._core.host import NUMPY
from histo._core.requests import Call, Reduction, Request
from histo._core.subclasses import check_unmasked
from histo._pytorch import private
from histo._pytorch.private import is_jit_tracing, is_transformed

TORCH_DTYPES = {name: getattr(torch, name) for name in DTYPES}
_KNOWN = frozenset(TORCH_DTYPES.values())
_PLAIN = (torch.Tensor, torch.nn.Parameter)


class Tensors(Backend):
    """What all of PyTorch's backends do alike."""

    name, namespace = "torch", "array_api_compat.torch"
    makes_edges = True

    def __init__(self, device: torch.device) -> None:
        self.device, self.marks_faults = device, device.type == "cuda"

    def convert(self, value: Any) -> Array:
        if not isinstance(value, torch.Tensor):
            # Through NumPy, so that Python's floats keep their 64 bits.
            array = np.array(NUMPY.convert(check_unmasked(value)))
            return torch.tensor(array, device=self.device)
        if value.device != self.device:
            raise ValueError(f"it is on {value.device}, not {self.device}")
        if value.layout is not torch.strided:
            raise TypeError(f"its layout is {value.layout}; make it dense")
        if value.dtype not in _KNOWN and "float8" in str(value.dtype):
            return value.bfloat16()
        return value.resolve_neg() if value.is_neg() else value

    def fetch_scalar(self, value: Any) -> Any:
        # Dynamo turns a scalar of NumPy's into such a tensor.
        if isinstance(value, torch.Tensor) and value.is_cpu and not value.ndim:
            return value.to(self.device)
        return value

    def to_numpy(self, array: Array) -> NDArray[Any]:
        array = array.float() if array.dtype == torch.bfloat16 else array
        return np.asarray(array.numpy(force=True))

    def is_on_host(self, array: Array) -> bool:
        return not (self.marks_faults or self.is_traced(array))

    def is_traced(self, array: Array) -> bool:
        if not (local := for_device(self.device)).runner.may_bypass([array], ()):
            if private.is_fake(array) or is_transformed() or is_jit_tracing():
                return True
        return self.device.type == "meta" or not local.can_wait()

    def needs_derivative(self, *arrays: Array) -> bool:
        for array in arrays:
            if getattr(array, "requires_grad", False) and torch.is_grad_enabled():
                return True
        return private.has_tangents() and any(
            isinstance(a, torch.Tensor) and a.is_floating_point() for a in arrays
        )

    def derive(self, value: Array, rough: Callable[..., Any], *inputs: Array) -> Array:
        if not self.needs_derivative(*inputs):
            return value
        from histo._pytorch.autograd import Substitute

        return Substitute.apply(rough(*inputs).to(value.dtype), value.detach())

    def refuse_derivative(self, value: Array, what: str, *inputs: Array) -> Array:
        inputs = tuple(a for a in inputs if isinstance(a, torch.Tensor))
        if not (value.is_floating_point() and self.needs_derivative(*inputs)):
            return value
        from histo._pytorch.autograd import Refusal

        return Refusal.apply(value, what, *inputs)

    def astype(self, array: Array, dtype: str) -> Array:
        wanted = TORCH_DTYPES[dtype]
        return array if array.dtype is wanted else array.to(wanted)

    def get_strides(self, array: Array) -> Shape:
        return tuple(array.stride())

    def split(self, array: Array, sizes: Sequence[int]) -> Sequence[Array]:
        return array.split_with_sizes(sizes)  # type: ignore[no-any-return]

    def unstack(self, array: Array) -> list[Array]:
        return list(array.unbind(-1))

    def take_along(self, array: Array, positions: Array, axis: int) -> Array:
        return array.gather(axis, positions)


class TorchBackend(Tensors, EagerBackend):
    def __init__(self, device: torch.device) -> None:
        Tensors.__init__(self, device)
        ordinal = device.index if (is_cuda := self.marks_faults) else _native.CPU
        empty_here = private.get_allocator(is_cuda)

        def empty_there(*form: Any) -> Array:
            if private.get_gpu() == ordinal:
                return empty_here(*form)
            with torch.cuda.device(ordinal):
                return empty_here(*form)

        empty = empty_there if is_cuda and torch.cuda.device_count() > 1 else empty_here
        # Meta tensors have no memory, so PyTorch must see every call on that device.
        bypassed = _PLAIN, [lambda: True] if device.type == "meta" else private.WATCHERS
        memory = [*TORCH_DTYPES.values()], to_dlpack, empty, torch.Tensor.data_ptr
        EagerBackend.__init__(self, ordinal, *bypassed, *memory, private.get_stream)

    def is_ready(self, value: Any) -> bool:
        if type(value) not in _PLAIN or value.device != self.device or value.is_neg():
            return False
        return value.layout is torch.strided and value.dtype in _KNOWN

    def compile(self, request: Request, faults: _native.Faults, fallback: Plan) -> Plan:
        has_order = isinstance(request, Reduction)

        def needs_stages(arrays: Sequence[Array], tables: Sequence[Array]) -> bool:
            is_ordered = has_order and torch.are_deterministic_algorithms_enabled()
            return is_ordered or self.needs_derivative(*arrays, *tables)

        test = needs_stages if request.find_differentiable(2, tables=0) else None
        return _native.Plan(self.runner, request, faults, test, fallback).run

    def copy_to_device(self, array: NDArray[Any]) -> Array:
        if not self.runner.may_bypass((), ()):
            return self.convert(array)
        return torch.from_numpy(np.array(array)).to(self.device, non_blocking=True)

    def run(self, call: Call) -> Array:
        # The dispatcher takes longer than a small histogram, so skip it if possible.
        is_watched = not self.runner.may_bypass(call.arrays, ())
        operands = call.get_operands()
        inputs = [operands[i] for i in call.find_differentiable()]
        if not (is_watched or self.needs_derivative(*inputs)):
            return self.run_unseen(call)
        from histo._pytorch import ops

        if not call.arrays:
            # The op needs a tensor, to know its device.
            bounds = [self.full((), number, "float64") for number in call.numbers]
            binning = call.request.binning._replace(bounds="arrays")
            call = call._replace(arrays=bounds, numbers=()).asking(binning=binning)
        tables = list(map(self.place, call.tables))
        return ops.dispatch(call._replace(tables=tables), is_watched)

    def record(self, function: Any, inputs: Any, arguments: Any) -> list[Array] | None:
        if self.runner.may_bypass(inputs, ()):
            return None
        from histo._pytorch import programs

        return programs.record(function, inputs, arguments)

    def run_unseen(self, call: Call) -> Array:
        if torch.are_deterministic_algorithms_enabled():
            if isinstance(call.request, Reduction) and call.find_differentiable():
                call = call.asking(deterministic=True)
        return EagerBackend.run(self, call)

    def add_into(self, out: Array, call: Call, faults: _native.Faults) -> Any:
        is_ordered = torch.are_deterministic_algorithms_enabled()
        if is_ordered or self.needs_derivative(out, *call.arrays) or out.is_inference():
            return None
        if (results := super().add_into(out, call, faults)) is not None:
            torch.autograd.graph.increment_version(out)
        return results


for_device = functools.cache(TorchBackend)


def get_backend(array: Array) -> Tensors:
    if type(array) not in _PLAIN and hasattr(array, "device_mesh"):
        from histo._pytorch.dtensor import DTensorBackend

        return DTensorBackend(array)
    return for_device(array.device)
