"""`torch.histogram` and `torch.histogramdd`, which PyTorch has only on the CPU."""

from collections.abc import Sequence
from typing import Any

import torch

import histo
from histo._core.dtypes import Array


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


def make_fake_histogram(
    input: Array, bins: Any = 100, **rest: Any
) -> tuple[Array, ...]:
    bins = bins.shape[0] - 1 if isinstance(bins, torch.Tensor) else bins
    return input.new_empty(bins), input.new_empty(bins + 1)


def _write_histogram(
    *args: Any, hist: Array, bin_edges: Array, **kwargs: Any
) -> tuple[Array, ...]:
    results = zip((hist, bin_edges), histogram(*args, **kwargs))
    return tuple(out.resize_(result.shape).copy_(result) for out, result in results)


KERNELS: dict[str, Any] = {
    "histogram.bin_ct": histogram,
    "histogram.bins_tensor": histogram,
    "histogram.bin_ct_out": _write_histogram,
    "histogram.bins_tensor_out": _write_histogram,
    "_histogramdd_bin_edges": find_edges,
    "_histogramdd_from_bin_cts": count_evenly,
    "_histogramdd_from_bin_tensors": count_between,
}
