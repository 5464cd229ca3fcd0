"""Puts histo behind PyTorch's eager ops, as kernels of its dispatcher.

Each has a gate in C++ before it, so that an op that histo leaves need not reach Python.
"""

import warnings
from collections.abc import Callable, Iterable
from typing import Any

import torch

from histo._core.costs import Costs
from histo._pytorch import private
from histo._pytorch.backend import for_device
from histo._pytorch.switches import histograms
from histo._pytorch.switches.kernels import OPS, get_aten_op, make_kernel

_QUANTILES = ("quantile", "quantile.scalar")
"""PyTorch makes these of other ops before autograd, so a kernel stands there too."""
_PUT = "_index_put_impl_"
"""Its kernel stands only beside autograd. The backward of `w[ids]` comes by there.
An assignment by index does not, as it has passed autograd as `index_put_`."""

_libraries: list[Any] = []
_gated: list[tuple[Any, Any]] = []
"""For each gate, PyTorch's kernel and histo's, which it does not keep alive itself."""


def _are_plain(*values: Any) -> bool:
    """Beside autograd, a kernel also gets calls that are traced or transformed."""
    tensors = [value for value in values if isinstance(value, torch.Tensor)]
    backend = for_device(tensors[0].device)
    return backend.are_plain(tensors) and not private.has_tangents()


def _make_kernel(
    name: str, costs: Costs, original: Callable[..., Any]
) -> Callable[..., Any]:
    kernel = make_kernel(name, costs, original)

    def select(keys: Any, *args: Any, **kwargs: Any) -> Any:
        return (kernel if _are_plain(*args) else original)(keys, *args, **kwargs)

    def put(keys: Any, target: Any, indices: Any, values: Any, *flags: bool) -> Any:
        is_free = not for_device(target.device).needs_derivative(target, values)
        if not (is_free and _are_plain(target, values, *indices)):
            return original(keys, target, indices, values, *flags)
        torch.autograd.graph.increment_version(target)
        return kernel(keys, target, indices, values, *flags)

    return select if name in _QUANTILES else put if name == _PUT else kernel


def _find_kernels(key: str, names: Iterable[str]) -> dict[str, Any]:
    return {name: torch.library.get_kernel(get_aten_op(name), key) for name in names}


def _replace(key: str, stock: dict[str, Any], costs: Costs) -> Any:
    """Gives the library that has histo's kernels for one dispatch key."""
    library = torch.library.Library("aten", "IMPL", key)
    _libraries.append(library)
    # PyTorch warns of the first kernel that is replaced. Only here can that be hushed.
    with warnings.catch_warnings(action="ignore"):
        for name, original in stock.items():
            kernel = _make_kernel(name, costs, original.call_boxed)
            library.impl(name, kernel, with_keyset=True, allow_override=True)
    for name, ours in _find_kernels(key, stock).items():
        kernels, op = (stock[name], ours), OPS[name]
        threshold = op.samples, op.list_fewest(costs)
        private.add_gate(len(_gated), library, get_aten_op(name), kernels, *threshold)
        _gated.append(kernels)
    return library


def install(wanted: dict[str, Costs]) -> None:
    """Replaces all of histo's kernels with those that are wanted now."""
    while _libraries:
        private.remove(_libraries.pop())
    _gated.clear()
    for device, costs in wanted.items():
        backend, autograd = device.upper(), f"Autograd{device.upper()}"
        # Find these first: a kernel for the backend hides a composite op's own.
        beside_autograd = _find_kernels(autograd, [_PUT, *_QUANTILES])
        library = _replace(backend, _find_kernels(backend, OPS.keys() - {_PUT}), costs)
        _replace(autograd, beside_autograd, costs)
        for name, added in histograms.KERNELS.items() if device == "cuda" else ():
            library.impl(name, added)
