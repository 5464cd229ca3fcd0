"""All that histo uses of PyTorch's private APIs. Any release may change them."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch._subclasses import fake_impls, fake_tensor
from torch.autograd import forward_ad
from torch.utils import _python_dispatch

is_fake = fake_tensor.is_fake
is_transformed = torch._C._are_functorch_transforms_active
is_jit_tracing = torch._C._is_tracing
WATCHERS = torch._C._len_torch_dispatch_stack, is_transformed, is_jit_tracing
outside_tracing = _python_dispatch._disable_current_modes
assert_on_device = torch._assert_async
# A build without CUDA lacks these two.
get_gpu: Any = getattr(torch._C, "_cuda_getDevice", None)
get_stream = getattr(torch._C, "_cuda_getCurrentRawStream", None)


def has_tangents() -> bool:
    return bool(forward_ad._current_level >= 0)


def get_allocator(is_cuda: bool) -> Any:
    """Inductor's, which takes a shape, strides and a dtype, and uses the current GPU.

    It takes half the time of `torch.empty`, and deterministic mode does not fill it.
    """
    guards = torch._C._dynamo.guards
    return guards._empty_strided_cuda if is_cuda else guards._empty_strided_cpu


def remove(library: Any) -> None:
    """Takes back the kernels of a `torch.library.Library`."""
    library._destroy()


def is_transform(node: Any) -> bool:
    """Whether a node belongs to a transform of `torch.func`, or to forward mode."""
    module = getattr(node.target, "__module__", None) or ""
    return "_functorch" in module or "dual" in getattr(node.target, "__name__", "")


def teach_tracer(op: Any, fake: Callable[..., Any]) -> None:
    """Tells fake tensors what an op gives on CUDA, without touching the dispatcher."""

    def run(mode: Any, op: Any, input: Any, *args: Any, **kwargs: Any) -> Any:
        return fake(input, *args, **kwargs) if input.is_cuda else NotImplemented

    fake_impls.register_op_impl(lambda given: given is op)(run)


def get_example(node: Any) -> Any:
    """The fake value that Dynamo gave a node. Anything else stands for itself."""
    return node.meta.get("example_value") if isinstance(node, torch.fx.Node) else node


def set_example(node: Any, value: Any) -> None:
    node.meta["example_value"] = value


def get_hint(size: Any) -> int:
    """What a symbolic size was when it was traced, or 0 if the data decide it."""
    return int(size.node.hint or 0) if isinstance(size, torch.SymInt) else int(size)


def are_surely_equal(first: Sequence[Any], second: Sequence[Any]) -> bool:
    """Compares shapes without making the graph depend on the answer."""
    from torch.fx.experimental.symbolic_shapes import statically_known_true

    pairs = zip(first, second)
    return len(first) == len(second) and all(
        statically_known_true(a == b) for a, b in pairs
    )


def compile_with_inductor(
    graph: Any, inputs: Sequence[Any], mode: str | None, options: dict[str, Any]
) -> Any:
    """As `torch.compile` does with its own backend."""
    return torch._TorchCompileInductorWrapper(mode, options, None)(graph, inputs)
