"""Puts histo behind PyTorch's eager ops, as kernels of its dispatcher."""

import functools
import threading
import warnings
from collections.abc import Callable
from typing import Any, Self, TypeAlias

import torch

from histo._core.code import notes
from histo._core.dtypes import Array
from histo._pytorch import private
from histo._pytorch.backend import for_device
from histo._pytorch.switches import aten
from histo._pytorch.switches.costs import Costs, Declined, name_scatter, require

_Taken: TypeAlias = tuple[str, Callable[[], Any]]
"""Why an op is taken, and what computes it."""


def _histc(
    costs: Costs,
    input: Array,
    bins: int = 100,
    min: Any = 0,
    max: Any = 0,
    *,
    out: Array = None,
) -> _Taken:
    reason = costs.weigh(
        "histc" if min != max else "histc with no range", input.numel()
    )
    aten.check_histc(input, bins, min, max)
    if out is None:
        return reason, lambda: aten.histc(input, bins, min, max)
    require(
        (out.shape, out.dtype, out.device) == ((bins,), input.dtype, input.device),
        "`out` must change",
    )
    return reason, lambda: out.copy_(aten.histc(input, bins, min, max))


def _bincount(
    costs: Costs, input: Array, weights: Array = None, minlength: int = 0
) -> _Taken:
    aten.check_bincount(input, weights)
    return costs.weigh("bincount", input.numel()), lambda: aten.bincount(
        input, weights, minlength
    )


def _check_apart(input: Array, *others: Array) -> None:
    storage = input.untyped_storage()
    require(
        not any(t.untyped_storage() is storage for t in others),
        "the arrays may overlap",
    )


def _add_rows(
    costs: Costs,
    in_place: bool,
    input: Array,
    ids: Array,
    rows: Array,
    alpha: Any = 1,
    wraps: bool = False,
) -> _Taken:
    """`rows` has one for each id."""
    costs.weigh("counts", rows.numel())
    aten.check_target(input, ids)
    reason = costs.weigh(name_scatter(len(input), rows.ndim > 1), rows.numel())
    aten.check_addition(input, rows, alpha, in_place)
    require(
        ids.ndim == 1 and rows.shape == (len(ids), *input.shape[1:]),
        "these are not whole rows",
    )
    costs.weigh_table(len(input), len(ids))
    _check_apart(input, ids, rows)

    def compute() -> Array:
        places = aten.wrap(ids, len(input)) if wraps else ids
        totals = aten.sum_rows(rows.detach(), places, len(input))
        return aten.add(input, totals, 1, in_place)

    return reason, compute


def _scatter_add(
    in_place: bool, costs: Costs, input: Array, dim: int, index: Array, src: Array
) -> _Taken:
    costs.weigh("counts", index.numel())
    if aten.scatters_rows(input, dim, index, src):
        return _add_rows(
            costs, in_place, input, index[(slice(None), *[0] * (index.ndim - 1))], src
        )
    reason = costs.weigh(name_scatter(input.shape[dim]), index.numel())
    costs.weigh_table(input.shape[dim], index.shape[dim])
    aten.check_addition(input, src, 1, in_place)
    _check_apart(input, index, src)
    return reason, lambda: aten.add(
        input, aten.sum_along(src.detach(), index, dim, input.shape[dim]), 1, in_place
    )


def _index_add(
    in_place: bool,
    costs: Costs,
    input: Array,
    dim: int,
    index: Array,
    source: Array,
    *,
    alpha: Any = 1,
) -> _Taken:
    require(dim in (0, -input.ndim), "it is not along the first axis")
    return _add_rows(costs, in_place, input, index, source, alpha)


def _index_put(
    costs: Costs,
    input: Array,
    indices: list[Array],
    values: Array,
    accumulate: bool = False,
    unsafe: bool = False,
) -> _Taken:
    require(accumulate, "it does not accumulate")
    aten.check_unordered(input)
    require(
        len(indices) == 1 and indices[0] is not None and indices[0].ndim == 1,
        "it has other indices than one for each row",
    )
    if not values.ndim:
        values = values.expand(len(indices[0]), *input.shape[1:])
    return _add_rows(costs, True, input, indices[0], values, wraps=True)


def _median(select: Any, costs: Costs, input: Array, *along: Any) -> _Taken:
    reason = costs.weigh("median along an axis" if along else "median", input.numel())
    aten.check_selection(input, along[0] if along else None)
    return reason, lambda: select(input.detach(), *along)


def _quantile(
    costs: Costs,
    input: Array,
    q: Any,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    interpolation: str = "linear",
) -> _Taken:
    reason = costs.weigh("quantile", input.numel())
    # This kernel stands above autograd, and so sees what traces or transforms.
    is_unseen = for_device(input.device).runner.may_bypass([input], ())
    require(is_unseen and not private.has_tangents(), "it is being traced")
    aten.check_quantile(input, q, dim, interpolation)
    aten.weigh_quantile(costs, input, q, dim)
    return reason, lambda: aten.quantile(input, q, dim, keepdim, interpolation)


_REPLACED: dict[str, Callable[..., _Taken]] = {
    "histc": _histc,
    "histc.out": _histc,
    "bincount": _bincount,
    "scatter_add": functools.partial(_scatter_add, False),
    "scatter_add_": functools.partial(_scatter_add, True),
    "index_add": functools.partial(_index_add, False),
    "index_add_": functools.partial(_index_add, True),
    "_index_put_impl_": _index_put,
    "median": functools.partial(_median, aten.median),
    "median.dim": functools.partial(_median, aten.median_along),
    "nanmedian": functools.partial(_median, aten.nanmedian),
    "quantile": _quantile,
    "quantile.scalar": _quantile,
}
_COMPOSITE = ("quantile", "quantile.scalar")
"""PyTorch makes these of other ops before autograd, so a kernel stands there too."""


def _write_histogram(
    *args: Any, hist: Array, bin_edges: Array, **kwargs: Any
) -> tuple[Array, ...]:
    results = zip((hist, bin_edges), aten.histogram(*args, **kwargs))
    return tuple(out.resize_(result.shape).copy_(result) for out, result in results)


_ADDED: dict[str, Callable[..., Any]] = {
    "histogram.bin_ct": aten.histogram,
    "histogram.bins_tensor": aten.histogram,
    "histogram.bin_ct_out": _write_histogram,
    "histogram.bins_tensor_out": _write_histogram,
    "_histogramdd_bin_edges": aten.find_edges,
    "_histogramdd_from_bin_cts": aten.count_evenly,
    "_histogramdd_from_bin_tensors": aten.count_between,
}
"""PyTorch has these only on the CPU."""

_lock = threading.Lock()
_active: list["Acceleration"] = []
_libraries: list[Any] = []


def _make_kernel(name: str, key: str, costs: Costs) -> Callable[..., Any]:
    original, replace = torch.library.get_kernel(f"aten::{name}", key), _REPLACED[name]

    def kernel(keys: Any, *args: Any, **kwargs: Any) -> Any:
        noted = notes.get()
        try:
            reason, compute = replace(costs, *args, **kwargs)
            result = compute()
        except (Declined, *aten.REFUSALS) as refusal:
            if noted is not None:
                noted.append(f"Left {name} to PyTorch: {refusal}.")
        else:
            if noted is not None:
                noted.append(f"Took {name}: {reason}.")
            return result
        return original.call_boxed(keys, *args, **kwargs)

    return kernel


def _install() -> None:
    """Replaces all of histo's kernels with those that are wanted now."""
    while _libraries:
        private.remove(_libraries.pop())
    wanted = {(name, a.key): a.costs for a in _active for name in _REPLACED | _ADDED}
    if not wanted:
        return
    library = torch.library.Library("aten", "IMPL")
    _libraries.append(library)
    kernels = []
    for (name, key), costs in wanted.items():
        if name not in _ADDED:
            keys = (key, f"Autograd{key}") if name in _COMPOSITE else (key,)
            kernels += [(name, _make_kernel(name, own, costs), own) for own in keys]
        elif key == "CUDA":
            library.impl(name, _ADDED[name], key)
    with warnings.catch_warnings(action="ignore"):
        for kernel in kernels:
            library.impl(*kernel, with_keyset=True, allow_override=True)


class Acceleration:
    """What `histo.accelerate` returns. It lasts until `undo`, or its `with` ends."""

    def __init__(self, device: str, always: bool) -> None:
        if device not in ("cuda", "cpu"):
            raise ValueError(f"`device` must be 'cuda' or 'cpu', not {device!r}")
        self.key, self.costs = device.upper(), Costs(bool(always))
        with _lock:
            _active.append(self)
            _install()

    def undo(self) -> None:
        """Gives PyTorch its own kernels back, unless another one is in force."""
        with _lock:
            if self in _active:
                _active.remove(self)
                _install()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.undo()
