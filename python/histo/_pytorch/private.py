"""All that histo uses of PyTorch's private APIs. Any release may change them."""

import contextlib
import functools
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch._subclasses import fake_impls, fake_tensor
from torch.autograd import forward_ad
from torch.utils import _python_dispatch

from histo import _native

_NEWEST_GATED = 2, 16
"""Up to this release, the dispatcher is known to be as python/src/Torch.h has it."""

is_fake = fake_tensor.is_fake
is_transformed = torch._C._are_functorch_transforms_active
is_deterministic = torch._C._get_deterministic_algorithms
is_jit_tracing = torch._C._is_tracing
WATCHERS = torch._C._len_torch_dispatch_stack, is_transformed, is_jit_tracing
outside_tracing = _python_dispatch._disable_current_modes
assert_on_device = torch._assert_async
# A build without CUDA lacks these two.
get_gpu: Any = getattr(torch._C, "_cuda_getDevice", None)
get_stream = getattr(torch._C, "_cuda_getCurrentRawStream", None)


def has_tangents() -> bool:
    return bool(forward_ad._current_level >= 0)


def is_making_fx() -> bool:
    return torch._C._get_dispatch_mode(torch._C._TorchDispatchModeKey.PROXY) is not None


def get_allocator(is_cuda: bool) -> Any:
    """Inductor's, which takes a shape, strides and a dtype, and uses the current GPU.

    It takes half the time of `torch.empty`, and deterministic mode does not fill it.
    """
    guards = torch._C._dynamo.guards
    return guards._empty_strided_cuda if is_cuda else guards._empty_strided_cpu


def remove(library: Any) -> None:
    """Takes back the kernels of a `torch.library.Library`."""
    library._destroy()


@functools.cache
def _get_plain_keys() -> int:
    """Those of dense tensors that nothing traces or transforms."""
    keys = torch._C.DispatchKeySet(torch.DispatchKey.ADInplaceOrView)
    for name in "BackendSelect", "CPU", "CUDA", "AutogradCPU", "AutogradCUDA":
        keys = keys.add(getattr(torch.DispatchKey, name))
    return int(keys.raw_repr())


def add_gate(
    number: int,
    library: Any,
    op: Any,
    kernels: tuple[Any, Any],
    samples: int,
    fewest: Sequence[float],
) -> None:
    """See `_native.add_gate`. With no gate, the Python kernel does the same, slowly."""
    if tuple(map(int, torch.__version__.split(".")[:2])) > _NEWEST_GATED:
        return
    are_lists = [isinstance(own.type, torch.ListType) for own in op._schema.arguments]
    place, keys = (number, library.m, op.name()), _get_plain_keys()
    with contextlib.suppress(ImportError):
        _native.add_gate(*place, *kernels, keys, are_lists, samples, fewest)


def get_schema(op: Any) -> str:
    """Without the op's name."""
    return "".join(str(op._schema).partition("(")[1:])


def teach_tracer(op: Any, fake: Callable[..., Any]) -> None:
    """Tells fake tensors what an op gives on CUDA, without touching the dispatcher."""

    def run(mode: Any, op: Any, input: Any, *args: Any, **kwargs: Any) -> Any:
        return fake(input, *args, **kwargs) if input.is_cuda else NotImplemented

    fake_impls.register_op_impl(lambda given: given is op)(run)


def get_hint(size: Any) -> int:
    """What a symbolic size was when it was traced, or 0 if the data decide it."""
    return int(size.node.hint or 0) if isinstance(size, torch.SymInt) else int(size)


def are_equal(first: Sequence[Any], second: Sequence[Any]) -> bool:
    """Compares shapes. The graph is then only for sizes that compare the same way."""
    if not any(isinstance(size, torch.SymInt) for size in (*first, *second)):
        return tuple(first) == tuple(second)
    from torch.fx.experimental.symbolic_shapes import guard_or_false

    pairs = zip(first, second)
    return len(first) == len(second) and all(guard_or_false(a == b) for a, b in pairs)


def are_surely_equal(first: Sequence[Any], second: Sequence[Any]) -> bool:
    """Compares shapes without making the graph depend on the answer."""
    from torch.fx.experimental.symbolic_shapes import statically_known_true

    pairs = zip(first, second)
    return len(first) == len(second) and all(
        statically_known_true(a == b) for a, b in pairs
    )


# Inductor. Its modules take seconds to import, so only the backend may.


def get_pass_base() -> Any:
    from torch._inductor.custom_graph_pass import CustomGraphPass

    return CustomGraphPass


def get_counters() -> Counter[str]:
    """What a pass adds to these is cached with its graph, and added again on a hit."""
    from torch._dynamo.utils import counters

    return counters["inductor"]  # type: ignore[no-any-return]


def trace(function: Callable[..., Any], examples: Sequence[Any]) -> Any:
    """A graph of the ops that Inductor expects, for fake values of the current one."""
    from torch._inductor.pattern_matcher import fwd_only
    from torch._inductor.virtualized import V

    with V.fake_mode:
        return fwd_only(function, examples, run_functional_passes=False).graph


def call_on_copy(op: Any, **kwargs: Any) -> Any:
    """The new value of the one argument that an op changes.

    Inductor leaves out the copy if nothing needs the old value.
    """
    from torch._higher_order_ops.auto_functionalize import auto_functionalized

    return auto_functionalized(op, **kwargs)[1]


def call_directly(op: Any, kernel: Callable[..., Any]) -> None:
    """Has Inductor's Python code call the kernel of a custom op in place of the op."""
    from torch._inductor.codegen import custom_extern_kernel_codegen as hooks
    from torch._inductor.virtualized import V

    def write_call(node: Any, write_line: Any) -> None:
        node.python_kernel_name += ".histo_kernel"
        V.graph.wrapper_code.generate_fallback_kernel(node)

    # The generated code does not import histo, so it finds the kernel on the op.
    op.histo_kernel = kernel
    hooks.CUSTOM_EXTERN_KERNEL_CODEGEN[f"torch.ops.{op}"] = hooks.CustomCodegen(
        write_call
    )


def fix_size(size: Any, value: int) -> None:
    """Tells the current graph what a size is that the data seemed to decide."""
    torch._check(size == value)


def decompose(op: Any, function: Callable[..., Any]) -> None:
    """Has tracing make a composite op of `function`, which gets PyTorch's own first."""
    key = torch.DispatchKey.CompositeImplicitAutograd
    op.py_impl(key)(functools.partial(function, functools.partial(op._op_dk, key)))


def find_options(backend: Callable[..., Any]) -> dict[str, Any] | None:
    """Those of `torch.compile`, if this thread is compiling for that backend."""
    from torch._dynamo.symbolic_convert import tls

    if (translator := getattr(tls, "current_tx", None)) is None:
        return None
    wrapper = getattr(translator.output.compiler_fn, "_torchdynamo_orig_backend", None)
    if getattr(wrapper, "compiler_fn", None) is not backend:
        return None
    return dict(wrapper.kwargs.get("options", {}))  # type: ignore[union-attr]


def get_inductor_options(mode: str | None, options: dict[str, Any]) -> dict[str, Any]:
    """Those of the mode too, checked as `torch.compile` checks them."""
    return dict(torch._TorchCompileInductorWrapper(mode, options, None).config)


def get_inductor_default(option: str) -> Any:
    from torch._inductor import config

    return getattr(config, option)


def compile_with_inductor(
    graph: Any, inputs: Sequence[Any], options: dict[str, Any], around: Any
) -> Any:
    """`around` decorates the compilation of each graph, such as a later backward."""
    from torch._inductor.compile_fx import compile_fx, compile_fx_inner

    return compile_fx(graph, inputs, around(compile_fx_inner), options)
