"""The custom ops that the pass puts in a graph. Their requests are JSON."""

import functools
from collections.abc import Callable
from typing import Any

import torch

from histo._core.costs import Costs, Declined
from histo._core.dtypes import Array
from histo._core.eager import MOST_PLANS
from histo._core.requests import Call
from histo._native import Faults
from histo._pytorch import ops
from histo._pytorch.backend import TORCH_DTYPES, for_device
from histo._pytorch.private import get_schema
from histo._pytorch.switches import counts, histograms
from histo._pytorch.switches.kernels import get_aten_op, make_kernel
from histo._pytorch.switches.library import define
from histo._pytorch.switches.scatters import Combination


def _with_pytorchs_error(run: Callable[..., Any]) -> Callable[..., Any]:
    """A compiled graph raises a RuntimeError for a bad index."""

    def attempt(*args: Any) -> Any:
        try:
            return run(*args)
        except (ValueError, Declined) as error:
            raise RuntimeError(str(error)) from None

    return attempt


@functools.lru_cache(MOST_PLANS)
def _prepare(device: torch.device, request: str) -> Any:
    return for_device(device).prepare(ops.decode(request))


@_with_pytorchs_error
def _launch(arrays: list[Array], sizes: list[int], request: str) -> Array:
    plan = _prepare(arrays[0].device, request)
    return plan.launch(arrays, sizes, (), (), Faults.IGNORED, None)


def _make_result(arrays: list[Array], sizes: list[int], request: str) -> Array:
    call = Call(ops.decode(request), arrays, sizes)
    return arrays[0].new_empty(call.get_shape(), dtype=TORCH_DTYPES[call.request.dtype])


launch = define(
    "launch",
    "(Tensor[] arrays, SymInt[] sizes, str request) -> Tensor",
    _launch,
    _make_result,
)


@functools.lru_cache(MOST_PLANS)
def _plan_combination(device: torch.device, request: str, *rest: Any) -> Combination:
    return Combination(device, ops.decode(request), *rest)


@_with_pytorchs_error
def _combine(target: Array, arrays: list[Array], *static: Any) -> None:
    _plan_combination(target.device, *static)(target, arrays)


combine = define(
    "combine",
    "(Tensor(a!) target, Tensor[] arrays, str request, int dim, bool is_mean,"
    " bool include_self) -> ()",
    _combine,
    lambda *args: None,
)


@_with_pytorchs_error
def _count_evenly(inputs: list[Array], request: str, *rest: Any) -> Array:
    return counts.run_histc(inputs, ops.decode(request).producer, *rest)


def _make_bins(inputs: list[Array], request: str, bins: int, *rest: Any) -> Array:
    dtype = ops.decode(request).producer[-1].dtype
    return inputs[0].new_empty(bins, dtype=TORCH_DTYPES[dtype])


FUSED_HISTC = {
    waits: define(
        name,
        "(Tensor[] inputs, str request, int bins, Scalar min, Scalar max) -> Tensor",
        _count_evenly,
        _make_bins,
        waits,
    )
    for name, waits in (("fused_histc", False), ("fused_histc_with_no_range", True))
}
"""By whether it has to find the range."""


@_with_pytorchs_error
def _count_ids(inputs: list[Array], request: str, minlength: int) -> Array:
    return counts.run_bincount(inputs, ops.decode(request).producer, None, minlength)


def _make_any_bins(input: Array, weights: Array = None, minlength: int = 0) -> Array:
    """PyTorch 2.11 gives the fake counts the dtype of the ids."""
    size = torch.library.get_ctx().new_dynamic_size()
    return input.new_empty(
        size, dtype=torch.int64 if weights is None else weights.dtype
    )


fused_bincount = define(
    "fused_bincount",
    "(Tensor[] inputs, str request, SymInt minlength) -> Tensor",
    _count_ids,
    lambda inputs, *rest: _make_any_bins(inputs[0]),
    waits=True,
)


run = define("run_unseen", get_schema(ops.OP), ops.run_unseen, ops.OP)
"""What `histo::run` does, without the Python of its derivatives."""


def _define_twin(name: str, waits: bool = False, twin: str = "") -> Any:
    """An op with the schema and the results of PyTorch's, which histo computes."""
    original = get_aten_op(name)
    if (run := histograms.KERNELS.get(name)) is None:
        always = Costs("", takes_all=True, is_compiled=True)
        kernel = make_kernel(name, always, lambda _, *a, **k: original(*a, **k))
        run = functools.partial(kernel, None)
    twin = twin or name.strip("_").replace(".", "_")
    fake = _make_any_bins if name == "bincount" else original
    return define(twin, get_schema(original), run, fake, waits)


TWINS = {
    **{
        name: _define_twin(name)
        for name in "histc kthvalue median median.dim nanmedian".split()
        + ["embedding_dense_backward", "_embedding_bag_backward"]
    },
    **{
        name: _define_twin(name, waits=True)
        for name in "bincount _unique2 histogram.bin_ct histogram.bins_tensor".split()
    },
}
histc_with_no_range = _define_twin("histc", waits=True, twin="histc_with_no_range")
