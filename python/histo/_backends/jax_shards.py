"""JAX arrays on several devices, whose shards are counted where they lie."""

import functools
import math
from collections.abc import Sequence
from itertools import chain, repeat
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax.experimental.custom_partitioning import custom_partitioning
from jax.sharding import NamedSharding, PartitionSpec

from histo._backends import xla
from histo._job import Array, Job, Shape


class _Work(NamedTuple):
    """A job on whole arrays. See `xla.prepare`."""

    job: Job
    forms: tuple[xla.Form, ...]
    arrays: int

    def run(self, *bits: Array) -> Array:
        launch, order = xla.prepare(*self)
        return xla.call(launch, *(bits[i] for i in order))[0]

    def follow_samples(self, names: Sequence[Any]) -> list[list[Any]]:
        """Gives the names of the samples' axes to each operand's that are the same."""
        whole = self.forms[0].shape
        return [
            [
                name if position < self.arrays and size == full else None
                for name, size, full in zip(names, form.shape, whole)
            ]
            for position, form in enumerate(self.forms)
        ]


class _Division:
    """How the devices share the work, if its samples are sharded so."""

    def __init__(self, work: _Work, mesh: Any, spec: PartitionSpec) -> None:
        def count_shards(name: Any) -> int:
            return math.prod(mesh.shape[axis] for axis in jax.tree.leaves(name))

        # XLA would pad uneven shards, and the padding would be counted.
        names = [
            None if size % count_shards(name) else name
            for size, name in zip(work.forms[0].shape, chain(spec, repeat(None)))
        ]
        self.specs = tuple(PartitionSpec(*own) for own in work.follow_samples(names))
        self.result_spec = PartitionSpec(*(names[axis] for axis in work.job.batch))
        counted = [n for axis, n in enumerate(names) if axis not in work.job.batch]
        self.counted = tuple(jax.tree.leaves(counted))
        forms = (
            form._replace(shape=NamedSharding(mesh, own).shard_shape(form.shape))
            for form, own in zip(work.forms, self.specs)
        )
        self.part = work._replace(forms=tuple(forms))

    def run(self, *shards: Array) -> Array:
        job, local = self.part.job, self.part.run(*shards)
        if not self.counted:
            return local
        if job.operation == "count" and job.get_combiner() == "sum":
            total = jax.lax.psum(local, self.counted)
            if not job.dtype.startswith("int"):
                return total
            # Every shard marks the same faults, and a sum of marks would wrap.
            return jnp.where(local == jnp.iinfo(job.dtype).min, local, total)
        # XLA's own minimum over devices may lose a NaN.
        parts = jax.lax.all_gather(local, self.counted)
        if job.operation == "count":
            return getattr(parts, job.get_combiner())(0)
        shape = (len(parts), *job.get_result_shape(self.part.forms[0].shape))
        return _join_extremes(parts, shape, job.dtype)


def _join_extremes(parts: Array, shape: Shape, dtype: str) -> Array:
    """The least of the least, and the greatest of the greatest, of any width."""
    job = Job("extremes", (), (2,), tuple(range(1, len(shape))), dtype)
    both = _Work(job, (xla.Form(dtype, shape),), 1).run(parts)
    batch = (slice(None),) * (len(shape) - 2)
    return jnp.stack([both[(*batch, end, end)] for end in (0, 1)], len(batch))


@functools.partial(jax.jit, static_argnums=(0, 1, 2))
def _run_on_known_shards(
    work: _Work, mesh: Any, spec: PartitionSpec, *bits: Array
) -> Array:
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


def _run_on_chosen_shards(work: _Work, *bits: Array) -> Array:
    """For a traced call, whose shards XLA chooses later."""

    def divide(mesh: Any, operands: Sequence[Any], result: Any) -> tuple[Any, ...]:
        division = _Division(work, mesh, getattr(operands[0].sharding, "spec", ()))
        shardings = tuple(NamedSharding(mesh, own) for own in division.specs)
        return mesh, division.run, NamedSharding(mesh, division.result_spec), shardings

    # As in einsum, axes with one name are sharded alike.
    names = [f"a{axis}" for axis in range(len(work.forms[0].shape))]
    given = [*work.follow_samples(names), [names[axis] for axis in work.job.batch]]
    arrays = [*bits, jax.eval_shape(work.run, *bits)]
    *inputs, output = (
        " ".join(
            own[axis] if own[axis:] and own[axis] else f"b{number}_{axis}"
            for axis in range(array.ndim)
        )
        for number, (own, array) in enumerate(zip(given, arrays))
    )
    run: Any = custom_partitioning(lambda *bits: work.run(*bits))
    run.def_partition(divide, sharding_rule=f"{', '.join(inputs)} -> {output}")
    return run(*bits)


def start(
    job: Job, forms: tuple[xla.Form, ...], count: int, bits: Sequence[Array]
) -> Array:
    """Gives the bits of the result, or None if the samples are to be run whole."""
    first, work = bits[0], _Work(job, forms, count)
    if forms[0].is_on_host or 0 in forms[0].shape or not job.adds_up():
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
