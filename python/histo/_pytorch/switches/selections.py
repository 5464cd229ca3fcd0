"""The rules for `median`, `kthvalue` and `quantile`."""

import functools
from typing import Any

import numpy as np
import torch

from histo._core import stages
from histo._core.costs import (
    NO_OVERHEAD,
    Costs,
    Overhead,
    Work,
    require,
    round_fractions,
)
from histo._core.dtypes import Array, get_name
from histo._core.requests import Nans, Select
from histo._native import Faults
from histo._pytorch.backend import for_device
from histo._pytorch.private import assert_on_device, get_hint, outside_tracing
from histo._pytorch.switches.library import define
from histo._pytorch.switches.rules import (
    FLOATS,
    INTEGERS,
    REALS,
    Taken,
    require_any_order,
    require_axis,
)

_LONGEST_QUANTILE = 2**24
"""Past this, float32 does not hold every rank."""
_SORTED_BY_INDUCTOR = 512
"""Inductor sorts an axis of up to this length in a kernel of its own."""
_ROUNDINGS = {
    "linear": ("floor", "ceil"),
    "midpoint": ("floor", "ceil"),
    "lower": ("floor",),
    "higher": ("ceil",),
    "nearest": ("round",),
}


def _check_samples(input: Array) -> None:
    require(input.dtype in FLOATS + INTEGERS, "histo does not select from the dtype")
    require(input.ndim and get_hint(input.numel()), "there are no samples, or no axes")


def _describe(kind: str, input: Array, dim: int | None) -> Work:
    elements = get_hint(input.numel())
    length = elements if dim is None else get_hint(input.shape[dim])
    is_row = length == elements or get_hint(input.stride(dim)) == 1
    return Work(f"{kind} {'rows' if is_row else 'columns'}", elements, length)


def _get_others(input: Array, dim: int | None) -> tuple[int, ...]:
    return () if dim is None else tuple(a for a in range(input.ndim) if a != dim)


def median(nans: Nans, costs: Costs, input: Array) -> Taken:
    _check_samples(input)
    reason = costs.weigh(Work("median", get_hint(input.numel())))
    request = Select(dtype=get_name(input.dtype), method="lower", nans=nans)

    def run(input: Array) -> Array:
        plan = for_device(input.device).prepare(request)
        return plan.launch([input], (), (0.5,), (), Faults.IGNORED, None)

    return Taken(reason, run)


def _select_along(
    input: Array, q: float, dim: int, keepdim: bool, method: str
) -> tuple[Array, Array]:
    """The values and their places. PyTorch's kernels take no scratch memory for it."""
    batch = _get_others(input, dim)
    request = Select(
        dtype="int64", batch=batch, method=method, saves_memory=True, locates=True
    )
    plan = for_device(input.device).prepare(request)
    places = plan.launch([input], (), (q,), (), Faults.IGNORED, None)
    kept = places.unsqueeze(dim)
    values = input.gather(dim, kept)
    return (values, kept) if keepdim else (values.squeeze(dim), places)


def kthvalue(
    costs: Costs, input: Array, k: int, dim: int = -1, keepdim: bool = False
) -> Taken:
    _check_samples(input)
    axis = require_axis(dim, input.ndim)
    require(1 <= get_hint(k) <= get_hint(input.shape[axis]), "`k` is out of range")
    require_any_order()

    def run(input: Array, k: int, *rest: Any) -> tuple[Array, ...]:
        return _select_along(input, k - 1, axis, keepdim, "rank")

    return Taken(costs.weigh(_describe("kthvalue:", input, axis)), run)


def median_along(costs: Costs, input: Array, dim: int, keepdim: bool = False) -> Taken:
    _check_samples(input)
    axis = require_axis(dim, input.ndim)
    require_any_order()

    def run(input: Array, *rest: Any) -> tuple[Array, ...]:
        return _select_along(input, 0.5, axis, keepdim, "lower")

    return Taken(costs.weigh(_describe("median:", input, axis)), run)


@functools.cache
def _ranks_in_own_dtype() -> bool:
    """Whether PyTorch finds ranks in the samples' dtype. Later releases use float64,
    and so have no limit on the number of samples."""
    # 10 times this q is 7 only in float32. histo never replaces `nanquantile`.
    with outside_tracing():
        samples = torch.arange(11, dtype=torch.float32, device="cpu")
        q = samples.new_tensor(0.7)
        return bool(torch.ops.aten.nanquantile(samples, q, interpolation="lower") == 7)


def _find_place(rows: Array, value: Array, rank: Array) -> Array:
    """The place in each row that a stable sort takes to that rank, given its value.

    PyTorch's gradient goes there, and not to any other equal sample.
    """
    # The quantile of a row that has a NaN is its last NaN.
    is_nan = value.isnan()
    is_equal = (rows == value) | (rows.isnan() & is_nan)
    seen = is_equal.cumsum(-1, dtype=torch.int32 if rows.shape[-1] < 2**31 else None)
    wanted = rank + 1 - (rows < value).count_nonzero(-1).unsqueeze(-1)
    wanted = seen[..., -1:].where(is_nan, wanted.to(seen.dtype))
    return torch.searchsorted(seen.contiguous(), wanted.contiguous())


_locate = define(
    "locate_rank",
    "(Tensor rows, Tensor value, Tensor rank) -> Tensor",
    _find_place,
    lambda rows, value, rank: value.new_empty(value.shape, dtype=torch.int64),
)
"""It is an op because Inductor 2.11 fails to compile its scan for a GPU."""


def _run_quantile(
    precision: str,
    input: Array,
    q: Any,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    interpolation: str = "linear",
) -> Array:
    """It follows PyTorch's own steps, but selects the ranks where that sorts."""
    backend, roundings = for_device(input.device), _ROUNDINGS[interpolation]
    dim = None if dim is None else dim % input.ndim
    last = (input.numel() if dim is None else input.shape[dim]) - 1
    fractions: tuple[Any, Any]
    if is_tensor := isinstance(q, torch.Tensor):
        is_valid = ((q >= 0) & (q <= 1)).all()
        assert_on_device(is_valid, "quantile() q values must be in the range [0, 1]")
        ranks = backend.astype(q.reshape(-1), precision) * last
        wanted = torch.cat([getattr(ranks.detach(), name)() for name in roundings])
        fractions = (), [wanted.double() / max(last, 1)]
        weights = backend.astype(ranks - ranks.detach().floor(), precision)
    else:
        # PyTorch first makes a tensor of `q`, in the samples' dtype.
        q = np.float32(q) if input.dtype is torch.float32 else q
        ranks = np.array(q, precision) * np.array(last, precision)
        wanted = [int(getattr(np, name)(ranks)) for name in roundings]
        fractions = [rank / max(last, 1) for rank in wanted], ()
        weights = float(ranks - np.floor(ranks))

    batch = _get_others(input, dim)
    request = Select(dtype=get_name(input.dtype), batch=batch, method="nearest")
    plan = backend.plan(stages.plan, request)
    found = plan([input.detach()], (len(wanted),), *fractions)
    if backend.needs_derivative(input):
        rows = input.flatten() if dim is None else input.movedim(dim, -1)
        if not is_tensor:
            wanted = [found.new_full((), rank, dtype=torch.int64) for rank in wanted]
        pairs = zip(found.split(1, -1), [rank.long() for rank in wanted])
        places = [_locate(rows.detach(), value, rank) for value, rank in pairs]
        found = rows.gather(-1, torch.cat(places, -1))
    if len(roundings) == 2:
        # Narrow floats are rounded only once.
        below, above = found.to(torch.promote_types(found.dtype, torch.float32)).chunk(
            2, -1
        )
        if is_tensor:
            # A row that has a NaN adds nothing to the gradient of `q`.
            weights = weights.to(below.dtype).masked_fill(below.isnan(), 0)
        found = below.lerp(above, 0.5 if interpolation == "midpoint" else weights)
    if keepdim:
        shape = [size if axis in batch else 1 for axis, size in enumerate(input.shape)]
        found = found.view(*shape, -1)
    found = found.to(input.dtype).contiguous()
    return found.movedim(-1, 0) if is_tensor and q.ndim else found.squeeze(-1)


def quantile(
    costs: Costs,
    input: Array,
    q: Any,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    interpolation: str = "linear",
) -> Taken:
    _check_samples(input)
    require(input.dtype in FLOATS, "PyTorch refuses the dtype")
    require(interpolation in _ROUNDINGS, "there is no such interpolation")
    axis = None if dim is None else require_axis(dim, input.ndim)
    length = input.numel() if axis is None else input.shape[axis]
    require(type(length) is int, "the number of samples is dynamic")
    count = 1
    if isinstance(q, torch.Tensor):
        is_alike = (q.dtype, q.device) == (input.dtype, input.device)
        require(q.ndim <= 1 and is_alike, "PyTorch refuses `q`")
        require(count := get_hint(q.numel()), "there are no quantiles")
    else:
        require(type(q) in (int, float) and 0 <= q <= 1, "`q` is not a plain fraction")

    work = _describe(f"quantile: {round_fractions(count)} of", input, axis)
    is_narrow = _ranks_in_own_dtype() and input.dtype is not torch.float64
    if input.dtype not in REALS or is_narrow and work.span > _LONGEST_QUANTILE:
        run = functools.partial(_run_quantile, "float64")
        return Taken("PyTorch has no kernel for it", run)

    is_short = (
        costs.is_compiled and not costs.takes_all and work.span <= _SORTED_BY_INDUCTOR
    )
    require(not is_short, "Inductor fuses the sort of so short an axis")
    extra = NO_OVERHEAD
    if for_device(input.device).needs_derivative(input):
        ranks = count * len(_ROUNDINGS[interpolation])
        # An estimate of the ops of `_find_place`, and of the bytes that they move.
        extra = Overhead(12 * ranks, 48 * ranks * work.elements)
    work = work._replace(extra=extra)
    require(
        costs.takes_all or count <= round_fractions(count),
        f"no gain is known for {count:,} values of `q`",
    )
    run = functools.partial(_run_quantile, "float32" if is_narrow else "float64")
    return Taken(costs.weigh(work), run)
