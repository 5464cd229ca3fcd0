"""A job among tracers: what `vmap` and derivatives do with it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import jax
import jax.numpy as jnp
import numpy as np

from histo._backends import xla
from histo._job import Array, Job, is_float

if TYPE_CHECKING:
    from histo._backends.jax import JaxBackend


def trace(
    backend: "JaxBackend", job: Job, operands: Sequence[Array], count: int
) -> Array:
    """The same as `backend.start`, with rules."""
    summed = [
        i
        for i in job.find_summed(operands[:count])
        if backend.is_traced(operands[i]) and is_float(backend.get_dtype(operands[i]))
    ]

    def restore(bits: Sequence[Array]) -> list[Array]:
        return list(map(xla.restore, operands, bits))

    def start_one(bits: list[Array]) -> Array:
        return backend.start(job, restore(bits), count)

    def start_many(
        size: int, flags: list[bool], bits: list[Array]
    ) -> tuple[Array, bool]:
        if any(flags[count:]) or not job.takes_batch():
            # Each entry is a job of its own.
            return jax.lax.map(
                lambda i: start_one(
                    [jnp.asarray(b)[i] if f else b for b, f in zip(bits, flags)]
                ),
                jnp.arange(size),
            ), True
        batched, rank = restore(bits), len(operands[0].shape)
        for i, array in enumerate(batched[:count]):
            lacking = [None] * (rank - len(operands[i].shape))
            batched[i] = array[(slice(None) if flags[i] else None, ..., *lacking)]
        if not flags[0]:
            xp = np if isinstance(batched[0], np.ndarray) else jnp
            batched[0] = xp.broadcast_to(batched[0], (size, *operands[0].shape))
        return trace(backend, job.add_batch_axis(), batched, count), True

    start = jax.custom_batching.custom_vmap(start_one)
    start.def_vmap(lambda size, flags, bits: start_many(size, flags[0], bits))
    bits = [None if isinstance(o, np.ndarray) else xla.get_bits(o) for o in operands]
    others = jax.lax.stop_gradient(bits)
    if not summed:
        return start(others)

    def add_up_now(weights: list[Array], others: list[Array]) -> Array:
        given = dict(zip(summed, weights))
        return start([given.get(i, other) for i, other in enumerate(others)])

    add_up = jax.custom_jvp(add_up_now)

    def go_forward(primals: Any, tangents: Any) -> tuple[Array, Array]:
        # XLA's own scatter, since JAX can transpose that into the gradient.
        totals, known = add_up(*primals), restore(primals[1])
        if job.operation == "rows":
            bins, shares = backend.share_rows(
                job, known[0], known[1], jax.lax.stop_gradient(totals)
            )
            updates = jnp.where(shares != 0, tangents[0][0] * shares, 0)
            return totals, jnp.zeros_like(totals).at[bins].add(
                updates.astype(totals.dtype)
            )
        places, is_kept = backend.locate(job, known[:count], known[count:], ())
        lanes = job.find_summed(known[:count])
        change = jnp.zeros(totals.size, totals.dtype).reshape(-1, len(lanes))
        places = jnp.where(is_kept, places, len(change))
        for position, tangent in zip(summed, tangents[0]):
            update = tangent.astype(totals.dtype)
            change = change.at[places, lanes.index(position)].add(update, mode="drop")
        return totals, change.reshape(totals.shape)

    add_up.defjvp(go_forward)
    # Weights that all shards share then get the sum of their gradients.
    weights = xla.vary_alike([bits[i] for i in summed], jax.tree.leaves(bits))
    return add_up(weights, others)
