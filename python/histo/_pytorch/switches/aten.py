"""PyTorch's ops, computed by histo. Both switches end in these.

Each `check_` function raises `Declined` unless its op has PyTorch's results.
It reads only dtypes and ranks, so it takes fake tensors too.
"""

import builtins
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

import histo
from histo._core.dtypes import Array
from histo._core.requests import MOST_BINS, Call, Extremes, Rows
from histo._functions.segments import combine_rows
from histo._pytorch.backend import get_backend
from histo._pytorch.private import (
    are_surely_equal,
    assert_on_device,
    get_hint,
    outside_tracing,
)
from histo._pytorch.switches.costs import Costs, require

REALS = (torch.float32, torch.float64)
FLOATS = (*REALS, torch.float16, torch.bfloat16)
INTEGERS = (torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64)
INDICES = (torch.int32, torch.int64)
REFUSALS = (TypeError, ValueError, IndexError, RuntimeError)
"""Whatever histo raises for bad input, PyTorch is then asked for its own error."""

_EXTREMES = Extremes(dtype="int64")
_LONGEST_QUANTILE = 2**24
_OUT_OF_RANGE = "an index is out of bounds"
_ROUNDINGS = {
    "linear": ("floor", "ceil"),
    "midpoint": ("floor", "ceil"),
    "lower": ("floor",),
    "higher": ("ceil",),
    "nearest": ("round",),
}


def check_histc(input: Array, bins: Any, min: Any, max: Any) -> None:
    require(
        input.dtype in REALS or input.is_cuda and input.dtype in INTEGERS,
        "PyTorch refuses the dtype",
    )
    require(
        type(bins) is int and 0 < bins <= MOST_BINS, "the bins are not a plain number"
    )
    require({type(min), type(max)} <= {int, float}, "the bounds are not plain numbers")
    if input.dtype not in REALS:
        # PyTorch divides integers, which a double does exactly only for small ones.
        limit = builtins.min(torch.iinfo(input.dtype).max, 2**50 // bins)
        are_whole = min % 1 == max % 1 == 0
        require(
            are_whole and 0 <= min < max <= limit, "integers need small, whole bounds"
        )
    require(
        not torch.are_deterministic_algorithms_enabled(),
        "PyTorch's deterministic mode may refuse it",
    )


def histc(input: Array, bins: int, min: float, max: float) -> Array:
    counts = histo.histc(input, bins, min, max)
    return counts if counts.dtype is input.dtype else counts.to(input.dtype)


def check_bincount(input: Array, weights: Array) -> None:
    require(input.dtype in INTEGERS and input.ndim == 1, "PyTorch refuses the ids")
    if weights is not None:
        require(
            weights.dtype in REALS and not weights.requires_grad,
            "the weights are not plain floats",
        )
        require(
            not torch.are_deterministic_algorithms_enabled(),
            "PyTorch's deterministic mode may refuse it",
        )


def bincount(input: Array, weights: Array, minlength: int) -> Array:
    if weights is None:
        return histo.bincount(input, minlength=minlength)
    if not len(input):
        raise ValueError("PyTorch then gives integers")
    return histo.bincount(input, weights, minlength, dtype=weights.dtype)


def check_target(input: Array, ids: Array) -> None:
    """For an array whose rows are added to."""
    require(input.dtype in FLOATS + INTEGERS, "histo does not sum the dtype")
    require(
        ids.dtype in INDICES and ids.device == input.device,
        "PyTorch refuses the indices, or copies them",
    )
    require(
        input.ndim and 0 < get_hint(input.shape[0]) <= MOST_BINS,
        "there are no rows, or too many",
    )


def assert_all_counted(total: Array, samples: int) -> None:
    """As in PyTorch, a bad index is an error on a CPU, and an assertion on a GPU."""
    assert_on_device(total == samples, _OUT_OF_RANGE)


def count_ids(ids: Array, bins: int, checks: bool) -> Array:
    counts = histo.bincount(ids, length=bins)
    if checks:
        assert_all_counted(counts.sum(), ids.shape[0])
    return counts


def _assert_in_range(ids: Array, bins: int) -> None:
    """Has PyTorch's own kernel check the least and the greatest."""
    if ids.numel():
        extremes = get_backend(ids).run(Call(_EXTREMES, [ids]))
        extremes[0].expand(bins).gather(0, extremes)


def get_sum_dtype(dtype: torch.dtype) -> torch.dtype:
    """Narrow floats are rounded only once their sums have met the target."""
    return torch.promote_types(dtype, torch.float32) if dtype in FLOATS else dtype


def wrap(ids: Array, bins: int) -> Array:
    return torch.where(ids < 0, ids + bins, ids)


def sum_rows(rows: Array, ids: Array, bins: int) -> Array:
    """The ids have one axis."""
    _assert_in_range(ids, bins)
    dtype = str(get_sum_dtype(rows.dtype)).removeprefix("torch.")
    return combine_rows(get_backend(rows), Rows(dtype=dtype), bins, rows, ids)


def add(input: Array, totals: Array, factor: Any, in_place: bool) -> Array:
    """Only counts come with a factor."""
    if totals.dtype is torch.int64 and input.is_floating_point():
        totals = totals.double()
    totals = totals if factor == 1 else totals * factor
    if in_place:
        return input.add_(totals)
    return (input + totals).to(input.dtype).contiguous()


def check_addition(input: Array, values: Array, alpha: Any, in_place: bool) -> None:
    require(
        (values.dtype, values.device) == (input.dtype, input.device),
        "PyTorch refuses the values, or converts them",
    )
    require(type(alpha) in (int, float) and alpha == 1, "PyTorch scales each value")
    require(in_place or input.is_contiguous(), "PyTorch chooses the result's strides")


def check_unordered(input: Array) -> None:
    """For the ops that PyTorch makes repeatable on a GPU, by sorting."""
    require(
        not (input.is_cuda and input.is_floating_point()),
        "PyTorch gives the same bits in every run",
    )


def scatters_rows(input: Array, dim: Any, index: Array, src: Array) -> bool:
    """Checks a `scatter_add`. False if each element has an index of its own."""
    check_target(input, index)
    require(
        type(dim) is int and -input.ndim <= dim < input.ndim, "there is no such axis"
    )
    require(
        (src.dtype, src.device) == (input.dtype, input.device), "PyTorch refuses `src`"
    )
    shape = list(input.shape)
    if index.ndim == input.ndim:
        shape[dim] = index.shape[dim]
    is_whole = are_surely_equal(index.shape, shape) and are_surely_equal(
        src.shape, shape
    )
    require(is_whole and get_hint(index.numel()), "it leaves out some of its arrays")
    return dim % input.ndim == 0 and are_surely_equal(
        index.stride()[1:], [0] * (index.ndim - 1)
    )


def sum_along(src: Array, index: Array, dim: int, bins: int) -> Array:
    """What a `scatter_add` adds."""
    _assert_in_range(index, bins)
    dtype = torch.promote_types(
        src.dtype, torch.float32 if src.is_floating_point() else torch.int64
    )
    sums = histo.bincount(index, src, length=bins, axis=dim, dtype=dtype)
    return sums.to(get_sum_dtype(src.dtype)).movedim(-1, dim)


def check_selection(input: Array, dim: Any) -> None:
    require(input.dtype in FLOATS + INTEGERS, "histo does not select from the dtype")
    require(input.ndim and get_hint(input.numel()), "there are no samples, or no axes")
    require(
        dim is None or type(dim) is int and -input.ndim <= dim < input.ndim,
        "there is no such axis",
    )


def median(input: Array) -> Array:
    return histo.quantile(input, 0.5, method="lower")


def nanmedian(input: Array) -> Array:
    return histo.nanquantile(input, 0.5, method="lower")


def median_along(input: Array, dim: int, keepdim: bool = False) -> tuple[Array, Array]:
    values, indices = histo.kthvalue(input, (input.shape[dim] + 1) // 2, dim, keepdim)
    if not input.is_floating_point():
        return values.contiguous(), indices.contiguous()
    # A NaN is the maximum, and then the median too.
    top = input.max(dim, keepdim)
    is_nan = top.values.isnan()
    values = top.values.where(is_nan, values)
    indices = top.indices.where(is_nan, indices)
    return values.contiguous(), indices.contiguous()


@functools.cache
def _ranks_in_own_dtype() -> bool:
    """Whether PyTorch does as `quantile` below. Later releases use float64."""
    # 10 times this q is 7 only in float32. histo never replaces `nanquantile`.
    with outside_tracing():
        samples = torch.arange(11, dtype=torch.float32, device="cpu")
        q = samples.new_tensor(0.7)
        found = torch.ops.aten.nanquantile(samples, q, interpolation="lower")
        return bool(found == 7)


def check_quantile(input: Array, q: Any, dim: Any, interpolation: Any) -> None:
    check_selection(input, dim)
    require(input.dtype in REALS, "PyTorch refuses the dtype")
    require(_ranks_in_own_dtype(), "this PyTorch finds ranks in another way")
    require(
        interpolation in _ROUNDINGS,
        "there is no such interpolation",
    )
    length = input.numel() if dim is None else input.shape[dim]
    # A comparison with a symbolic size holds for all that the graph is used for.
    require(
        get_hint(length) <= _LONGEST_QUANTILE and length <= _LONGEST_QUANTILE,
        "PyTorch refuses so many samples",
    )
    if isinstance(q, torch.Tensor):
        require(
            q.ndim <= 1 and (q.dtype, q.device) == (input.dtype, input.device),
            "PyTorch refuses `q`",
        )
    else:
        require(type(q) in (int, float) and 0 <= q <= 1, "`q` is not a plain fraction")
    tensors = [t for t in (input, q) if isinstance(t, torch.Tensor)]
    require(
        not any(t.requires_grad for t in tensors),
        "PyTorch picks among ties for the gradient",
    )


def weigh_quantile(costs: Costs, input: Array, q: Any, dim: Any) -> None:
    length = input.numel() if dim is None else input.shape[dim]
    fractions = q.numel() if isinstance(q, torch.Tensor) else 1
    costs.weigh_quantiles(get_hint(fractions), get_hint(length))


def quantile(
    input: Array, q: Any, dim: int | None, keepdim: bool, interpolation: str
) -> Array:
    """PyTorch finds the ranks in the samples' dtype, so it does that here too."""
    last = (input.numel() if dim is None else input.shape[dim]) - 1
    is_tensor = isinstance(q, torch.Tensor)
    if is_tensor and q.is_cpu:
        is_valid = ((q >= 0) & (q <= 1)).all()
        assert_on_device(is_valid, "quantile() q values must be in the range [0, 1]")
    xp: Any = torch if is_tensor else np
    ranks = (q.reshape(-1) if is_tensor else np.array([q], f"f{input.itemsize}")) * last
    roundings = _ROUNDINGS[interpolation]
    wanted = xp.concatenate([getattr(xp, name)(ranks) for name in roundings])
    step = max(last, 1)
    fractions = (
        wanted.double() / step if is_tensor else [r / step for r in wanted.tolist()]
    )
    found = histo.quantile(input, fractions, dim, method="nearest", keepdims=keepdim)
    if len(roundings) == 2:
        weights = ranks - xp.floor(ranks)
        weights = (
            weights.view(-1, *[1] * (found.ndim - 1)) if is_tensor else weights.item()
        )
        below, above = found.split(len(ranks)) if len(ranks) else (found, found)
        found = below.lerp(above, 0.5 if interpolation == "midpoint" else weights)
    return (found if is_tensor and q.ndim else found[0]).contiguous()


def _find_stand_in(points: Array, range: Sequence[float] | None) -> Array:
    """A few points on the CPU, for which PyTorch makes the same edges and errors."""
    if points.ndim < 2 or not points.numel():
        return torch.zeros_like(points, device="cpu")
    points = points.reshape(-1, points.shape[-1])
    if range is not None:
        return points.new_zeros((2, points.shape[1]), device="cpu")
    return torch.stack(points.aminmax(dim=0)).cpu()


def find_edges(
    input: Array,
    bins: Sequence[int],
    *,
    range: Sequence[float] | None = None,
    weight: Array = None,
    density: bool = False,
) -> list[Array]:
    edges = torch.ops.aten._histogramdd_bin_edges(
        _find_stand_in(input, range), bins, range=range
    )
    return [own.to(input.device) for own in edges]


def _are_increasing(edges: Array) -> bool:
    return len(edges) > 1 and bool((edges.diff() > 0).all() and edges.isfinite().all())


def _are_well_apart(edges: Array) -> bool:
    """Whether PyTorch's first guess at an even bin is never off by more than one."""
    limits, size = torch.finfo(edges.dtype), float(edges.abs().max())
    narrowest = max(16 * size * limits.eps, limits.tiny / limits.eps)
    is_finite = 2 * size * len(edges) < limits.max
    return is_finite and len(edges) > 1 and bool((edges.diff() > narrowest).all())


def _count_on_cpu(
    op: Any, input: Array, bins: Any, weight: Array, density: bool, **rest: Any
) -> Array:
    """Where edges collapse, a sample's bin depends on how PyTorch searches them."""
    weight = None if weight is None else weight.detach().cpu()
    weight = None if weight is None else weight.reshape(input.shape[:-1])
    counts = op(input.detach().cpu(), bins, weight=weight, density=density, **rest)
    return counts.to(input.device)


def count_between(
    input: Array, bins: Sequence[Array], *, weight: Array = None, density: bool = False
) -> Array:
    if any(t is not None and t.device != input.device for t in (*bins, weight)):
        raise RuntimeError("Expected all tensors to be on the same device")
    edges = [own.detach().cpu() for own in bins]
    stand_in = _find_stand_in(input, ())
    # Two edges of each dimension draw the same errors, with no large result.
    torch.ops.aten._histogramdd_from_bin_tensors(
        stand_in, [e[:2] if e.ndim else e for e in edges]
    )
    if weight is not None:
        if weight.dtype != input.dtype or weight.numel() * len(bins) != input.numel():
            raise RuntimeError(
                "torch.histogramdd: `weight` must have the dtype of the input, "
                "and an element for each point"
            )
        weight = weight.detach().reshape(-1)
    points = input.detach().reshape(-1, len(bins))
    if not all(map(_are_increasing, edges)):
        return _count_on_cpu(
            torch.ops.aten._histogramdd_from_bin_tensors, input, edges, weight, density
        )
    counts, _ = histo.histogramdd(
        points, [own.double().numpy() for own in edges], weights=weight, density=density
    )
    return counts.to(input.dtype)


def count_evenly(
    input: Array,
    bins: Sequence[int],
    *,
    range: Sequence[float] | None = None,
    weight: Array = None,
    density: bool = False,
) -> Array:
    edges = find_edges(input, bins, range=range)
    return _count_evenly(input, edges, range, weight, density)


def _count_evenly(
    input: Array, edges: list[Array], range: Any, weight: Array, density: bool
) -> Array:
    if all(_are_well_apart(own.cpu()) for own in edges):
        return count_between(input, edges, weight=weight, density=density)
    op, bins = torch.ops.aten._histogramdd_from_bin_cts, [len(e) - 1 for e in edges]
    return _count_on_cpu(op, input, bins, weight, density, range=range)


def histogram(
    input: Array,
    bins: Any = 100,
    *,
    range: Sequence[float] | None = None,
    weight: Array = None,
    density: bool = False,
) -> tuple[Array, Array]:
    points = input.reshape(-1, 1)
    if isinstance(bins, torch.Tensor):
        counts = count_between(points, [bins], weight=weight, density=density)
        return counts, bins.clone()
    edges = find_edges(points, [bins], range=range)
    return _count_evenly(points, edges, range, weight, density), edges[0]
