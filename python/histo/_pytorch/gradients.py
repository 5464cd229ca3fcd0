"""The derivatives of a call on tensors, in reverse and in forward mode."""

import math
from typing import Any

import numpy as np
import torch

from histo._core import derivatives
from histo._core.backend import Backend
from histo._core.derivatives import scale
from histo._core.dtypes import Array
from histo._core.requests import Call, Reduction, Rows, Select
from histo._pytorch.backend import for_device
from histo._pytorch.private import is_transformed


def _has_messages(call: Call) -> bool:
    request = call.request
    return isinstance(request, Rows) and (request.gathers or request.scales)


def save(ctx: Any, call: Call, output: Array) -> list[Array]:
    """Keeps what the functions below need, and returns the tensors among that."""
    operands, request = call.get_operands(), call.request
    ctx.call = call.with_operands([None] * len(operands))
    # Their gradient stores a row for each id, which nothing else does.
    ctx.needs_factors = call.arrays[-1].requires_grad or is_transformed()
    combiner = request.combiner if isinstance(request, Reduction) else None
    if combiner == "sum" and not _has_messages(call):
        # A sum is linear in its weights, so they need not be kept.
        weights = dict.fromkeys(call.find_differentiable())
        operands = call.replacing(weights).get_operands()
    saved = [*operands, output if combiner in ("min", "max") else None]
    ctx.save_for_backward(*saved)
    return saved


def _restore(ctx: Any) -> tuple[Call, Array]:
    *operands, totals = ctx.saved_tensors
    return ctx.call.with_operands(operands), totals


def _share_quantiles(backend: Backend, call: Call) -> derivatives.QuantileShares:
    fractions = call.tables[0] if call.tables else backend.place(np.array(call.numbers))
    return derivatives.share_quantiles(backend, call, fractions)


def _pull_quantiles(backend: Backend, call: Call, gradient: Array) -> list[Array]:
    """For the samples, and any table of fractions."""
    samples, batch = call.arrays[0], call.request.batch
    if 0 in samples.shape:
        return [torch.zeros_like(operand) for operand in (samples, *call.tables)]
    found = _share_quantiles(backend, call)
    shape = gradient.shape if call.sizes else (*gradient.shape, 1)
    gradient, kept = gradient.reshape(found.slopes.shape), tuple(range(len(batch)))
    rows = derivatives.to_rows(backend, batch, samples)
    rows = torch.zeros_like(rows, dtype=gradient.dtype)
    for places, shares in zip(found.places, found.shares):
        rows = rows.scatter_add(-1, places, scale(backend, gradient, shares))
    moved = rows.reshape(samples.movedim(batch, kept).shape).movedim(kept, batch)
    by_fraction = scale(backend, found.slopes, gradient).reshape(shape)
    return [moved, *(by_fraction.sum_to_size(table.shape) for table in call.tables)]


def _pull_rows(ctx: Any, backend: Backend, call: Call, gradient: Array) -> list[Array]:
    """For rows that are gathered or scaled, and for their factors."""
    rows, ids, *others = call.arrays
    # The gradient goes the other way along each edge.
    sources = others[0] if call.request.gathers else backend.arange(len(rows))
    scales, call = others[-1:] * call.request.scales, call.asking(gathers=True)
    back = Call(call.request, [gradient, sources, ids, *scales], (len(rows),))
    gradients = [backend.run(back)]
    if scales and ctx.needs_factors:
        take = call._replace(arrays=[rows, ids, sources]).asking(scales=False)
        sent, _ = derivatives.make_messages(backend, take)
        bins, is_kept = derivatives.confine_ids(backend, ids, call.sizes[0])
        gradients.append(torch.where(is_kept, (sent * gradient[bins]).sum(-1), 0))
    return gradients


def pull(ctx: Any, gradient: Array) -> list[Array]:
    """A gradient for each operand. That of a weight is that of its sample's bin."""
    backend, (call, totals) = for_device(gradient.device), _restore(ctx)
    if not (positions := call.find_differentiable()):
        found = []
    elif isinstance(call.request, Select):
        found = _pull_quantiles(backend, call, gradient)
    elif _has_messages(call):
        found = _pull_rows(ctx, backend, call, gradient)
    else:
        places, shares = derivatives.share(backend, call, totals)
        is_rows = isinstance(call.request, Rows)
        lanes = [gradient] if is_rows else gradient.reshape(-1, len(positions)).T
        found = [scale(backend, lane[places], shares) for lane in lanes]
    return ctx.call.replacing(dict(zip(positions, found))).get_operands()  # type: ignore[no-any-return]


def push(ctx: Any, tangents: tuple[Array, ...]) -> Array:
    """The tangent of the result, given one for each operand."""
    call, totals = _restore(ctx)
    moved = {position: tangents[position] for position in call.find_differentiable()}
    backend = for_device(next(iter(moved.values())).device)
    if isinstance(call.request, Select):
        if 0 in call.arrays[0].shape:
            return backend.full(call.get_shape(), 0, call.request.dtype)
        found, fractions = _share_quantiles(backend, call), moved.get(len(call.arrays))
        if fractions is not None:
            # Zeros stand for no tangent, and must not meet an infinite slope.
            moves = (fractions != 0).repeat(math.prod(call.sizes[:-1]))
            found = found._replace(slopes=scale(backend, found.slopes, moves))
        return derivatives.push_quantiles(backend, call, found, moved[0], fractions)
    if _has_messages(call):
        # The totals are linear in the rows, and in the factors.
        return sum(backend.run(call.replacing({i: own})) for i, own in moved.items())
    # The totals are sums of the weights, each times its share.
    if call.request.combiner != "sum":
        _, shares = derivatives.share(backend, call, totals)
        moved = {i: scale(backend, own, shares) for i, own in moved.items()}
    return backend.run(call.replacing(moved).asking(combiner="sum"))
