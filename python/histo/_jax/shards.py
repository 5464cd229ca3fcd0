"""JAX arrays on several devices, whose shards are counted where they lie."""

import functools
import math
from collections.abc import Sequence
from itertools import chain, repeat
from typing import Any

import jax
import jax.numpy as jnp
from jax.experimental.custom_partitioning import custom_partitioning
from jax.sharding import NamedSharding, PartitionSpec

from histo._core.dtypes import Array, Shape
from histo._core.requests import Call, Count, Extremes
from histo._jax import xla

# Each `work` below is a call on whole arrays, as `xla.describe` gives it.


def _follow_samples(work: Call, names: Sequence[Any]) -> list[list[Any]]:
    """Gives the names of the samples' axes to each operand's that are the same."""
    whole = work.arrays[0].shape
    return [
        [
            name if position < len(work.arrays) and size == full else None
            for name, size, full in zip(names, form.shape, whole)
        ]
        for position, form in enumerate(work.get_operands())
    ]


class _Division:
    """How the devices share the work, if its samples are sharded so."""

    def __init__(self, work: Call, mesh: Any, spec: PartitionSpec) -> None:
        def count_shards(name: Any) -> int:
            return math.prod(mesh.shape[axis] for axis in jax.tree.leaves(name))

        # XLA would pad uneven shards, and the padding would be counted.
        names = [
            None if size % count_shards(name) else name
            for size, name in zip(work.arrays[0].shape, chain(spec, repeat(None)))
        ]
        self.specs = tuple(PartitionSpec(*own) for own in _follow_samples(work, names))
        self.result_spec = PartitionSpec(*(names[axis] for axis in work.request.batch))
        counted = [n for axis, n in enumerate(names) if axis not in work.request.batch]
        self.counted = tuple(jax.tree.leaves(counted))
        forms = (
            form._replace(shape=NamedSharding(mesh, own).shard_shape(form.shape))
            for form, own in zip(work.get_operands(), self.specs)
        )
        self.part = work.with_operands(tuple(forms))

    def run(self, *shards: Array) -> Array:
        request, local = self.part.request, xla.run(self.part, *shards)
        if not self.counted:
            return local
        if isinstance(request, Count) and request.combiner == "sum":
            total = jax.lax.psum(local, self.counted)
            if not request.dtype.startswith("int"):
                return total
            # Every shard marks the same faults, and a sum of marks would wrap.
            return jnp.where(local == jnp.iinfo(request.dtype).min, local, total)
        # XLA's own minimum over devices may lose a NaN.
        parts = jax.lax.all_gather(local, self.counted)
        if isinstance(request, Count):
            return getattr(parts, request.combiner)(0)
        shape = (len(parts), *self.part.get_shape())
        return _join_extremes(parts, shape, request.dtype)


def _join_extremes(parts: Array, shape: Shape, dtype: str) -> Array:
    """The least of the least, and the greatest of the greatest, of any width."""
    request = Extremes(dtype=dtype, batch=tuple(range(1, len(shape))))
    both = xla.run(Call(request, (xla.Form(dtype, shape),)), parts)
    batch = (slice(None),) * (len(shape) - 2)
    return jnp.stack([both[(*batch, end, end)] for end in (0, 1)], len(batch))


@functools.partial(jax.jit, static_argnums=(0, 1, 2))
def _run_on_known_shards(work: Call, mesh: Any, spec: Any, *bits: Array) -> Array:
    division = _Division(work, mesh, spec)
    if mesh.explicit_axes:
        shardings = [NamedSharding(mesh, own) for own in division.specs]
        bits = tuple(map(jax.sharding.reshard, bits, shardings))
    return jax.shard_map(
        division.run,
        mesh=mesh,
        in_specs=division.specs,
        out_specs=division.result_spec,
        check_vma=False,
    )(*bits)


def _run_on_chosen_shards(work: Call, *bits: Array) -> Array:
    """For a traced call, whose shards XLA chooses later."""

    def divide(mesh: Any, operands: Sequence[Any], result: Any) -> tuple[Any, ...]:
        division = _Division(work, mesh, getattr(operands[0].sharding, "spec", ()))
        shardings = tuple(NamedSharding(mesh, own) for own in division.specs)
        return mesh, division.run, NamedSharding(mesh, division.result_spec), shardings

    # As in einsum, axes with one name are sharded alike.
    names = [f"a{axis}" for axis in range(len(work.arrays[0].shape))]
    given = [*_follow_samples(work, names), [names[a] for a in work.request.batch]]
    arrays = [*bits, jax.eval_shape(functools.partial(xla.run, work), *bits)]
    *inputs, output = (
        " ".join(
            own[axis] if own[axis:] and own[axis] else f"b{number}_{axis}"
            for axis in range(array.ndim)
        )
        for number, (own, array) in enumerate(zip(given, arrays))
    )
    run: Any = custom_partitioning(lambda *bits: xla.run(work, *bits))
    run.def_partition(divide, sharding_rule=f"{', '.join(inputs)} -> {output}")
    return run(*bits)


def start(work: Call, bits: Sequence[Array]) -> Array:
    """Gives the bits of the result, or None if the samples are to be run whole."""
    first, form = bits[0], work.arrays[0]
    if form.is_on_host or 0 in form.shape or not work.request.adds_up():
        return None
    is_traced = isinstance(first, jax.core.Tracer)
    sharding = jax.typeof(first).sharding if is_traced else first.sharding
    if isinstance(sharding, NamedSharding) and sharding.mesh.manual_axes:
        return None
    if isinstance(sharding, NamedSharding) and any(sharding.spec):
        return _run_on_known_shards(work, sharding.mesh, sharding.spec, *bits)
    # The count is only that of the default platform.
    may_be_sharded = is_traced and max(jax.device_count(), sharding.mesh.size) > 1
    return _run_on_chosen_shards(work, *bits) if may_be_sharded else None
