"""A call among tracers: what `vmap` and derivatives do with it."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from histo._core import derivatives
from histo._core.backend import Backend
from histo._core.dtypes import Array
from histo._core.requests import Call, Rows, Select
from histo._jax import xla


def substitute(value: Array, rough: Callable[..., Any], inputs: Any) -> Array:
    """See `Backend.derive`. The function runs only for a derivative."""

    def go_forward(primals: Any, tangents: Any) -> tuple[Array, Array]:
        _, change = jax.jvp(rough, primals[1:], tangents[1:])
        return take(*primals), change.astype(value.dtype)

    take = jax.custom_jvp(lambda value, *inputs: value)
    take.defjvp(go_forward)
    return take(value, *inputs)


def _push(backend: Backend, call: Call, totals: Array, tangents: dict[int, Any]) -> Any:
    """The tangent of the totals, from those of the operands at some positions.

    It uses XLA's own gathers and scatters, which JAX can transpose into the gradient.
    """
    change, totals = jnp.zeros_like(totals), jax.lax.stop_gradient(totals)
    if 0 in call.arrays[0].shape:
        return change
    if isinstance(call.request, Select):
        found = derivatives.share_quantiles(backend, call, call.tables[0])
        moved = tangents.get(0), tangents.get(len(call.arrays))
        return derivatives.push_quantiles(backend, call, found, *moved)
    if isinstance(call.request, Rows):
        # The rows are linear in each of their operands.
        for position, tangent in tangents.items():
            linear = call.replacing({position: tangent})
            rows, ids = derivatives.make_messages(backend, linear)
            sent = call.replacing({1: ids})
            bins, shares = derivatives.share(backend, sent, totals)
            updates = derivatives.scale(backend, rows, shares)
            change = change.at[bins].add(updates.astype(totals.dtype))
        return change
    places, shares = derivatives.share(backend, call, totals)
    lanes = call.find_differentiable()
    change = change.reshape(-1, len(lanes))
    for position, tangent in tangents.items():
        updates = derivatives.scale(backend, tangent, shares).astype(totals.dtype)
        change = change.at[places, lanes.index(position)].add(updates)
    return change.reshape(totals.shape)


def trace(backend: Backend, launch: Callable[[Call], Array], call: Call) -> Array:
    """The same as `launch(call)`, with rules."""
    operands, count = call.get_operands(), len(call.arrays)
    differentiable = call.find_differentiable()
    summed = [i for i in differentiable if backend.needs_derivative(operands[i])]

    def restore(bits: Sequence[Array]) -> Call:
        return call.with_operands(list(map(xla.restore, operands, bits)))

    def start_one(bits: list[Array]) -> Array:
        return launch(restore(bits))

    def start_many(size: int, flags: list[bool], bits: list[Array]) -> Array:
        def take(i: Array) -> list[Array]:
            return [jnp.asarray(b)[i] if f else b for b, f in zip(bits, flags)]

        if any(flags[count:]) or not call.request.takes_batch:
            # Each entry is a call of its own.
            return jax.lax.map(lambda i: start_one(take(i)), jnp.arange(size))
        whole, rank = restore(bits), len(operands[0].shape)
        batched = list(whole.arrays)
        for i, array in enumerate(batched):
            lacking = [None] * (rank - len(operands[i].shape))
            batched[i] = array[(slice(None) if flags[i] else None, ..., *lacking)]
        if not flags[0]:
            xp = np if isinstance(batched[0], np.ndarray) else jnp
            batched[0] = xp.broadcast_to(batched[0], (size, *operands[0].shape))
        return trace(backend, launch, whole.batched(batched))

    start = jax.custom_batching.custom_vmap(start_one)
    start.def_vmap(lambda size, flags, bits: (start_many(size, flags[0], bits), True))
    bits = [None if isinstance(o, np.ndarray) else xla.get_bits(o) for o in operands]
    others = jax.lax.stop_gradient(bits)
    if not summed:
        return start(others)

    def add_up_now(weights: list[Array], others: list[Array]) -> Array:
        given = dict(zip(summed, weights))
        return start([given.get(i, other) for i, other in enumerate(others)])

    add_up = jax.custom_jvp(add_up_now)

    def go_forward(primals: Any, tangents: Any) -> tuple[Array, Array]:
        totals, given = add_up(*primals), dict(zip(summed, primals[0]))
        known = restore([given.get(i, other) for i, other in enumerate(primals[1])])
        moved = dict(zip(summed, tangents[0]))
        return totals, _push(backend, known, totals, moved)

    add_up.defjvp(go_forward)
    # Weights that all shards share then get the sum of their gradients.
    weights = xla.vary_alike([bits[i] for i in summed], jax.tree.leaves(bits))
    return add_up(weights, others)
