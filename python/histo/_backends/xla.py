"""Jobs and programs as XLA's custom calls."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
from jax.sharding import NamedSharding, PartitionSpec

from histo import _core
from histo._backends.base import get_name
from histo._job import Array, Job, Shape, count_bound_arrays
from histo._launch import Code, Launch, pack_layout

_TARGET = "histo"
jax.ffi.register_ffi_target(_TARGET, _core.get_xla_cpu_handler(), platform="cpu")
jax.ffi.register_ffi_target(_TARGET, _core.get_xla_cuda_handler(), platform="CUDA")

_NARROW_DIFFERENCE = Code("""
func.func @f(%a: tensor<?xf64>, %b: tensor<?xf64>) -> tensor<?xf32> {
  %wide = arith.subf %a, %b : tensor<?xf64>
  %narrow = arith.truncf %wide : tensor<?xf64> to tensor<?xf32>
  return %narrow : tensor<?xf32>
}""")


@dataclass(frozen=True)
class Wide:
    """An array of 64-bit numbers that JAX would narrow, such as traced edges.

    It goes from one job to the next, and never to the caller.
    """

    halves: Array
    dtype: np.dtype[Any]

    @property
    def shape(self) -> Shape:
        return tuple(self.halves.shape[:-1])

    def __getitem__(self, index: tuple[Any, ...]) -> "Wide":
        return Wide(self.halves[(*index, slice(None))], self.dtype)


def get_bits(array: Array) -> Array:
    """What XLA passes on unchanged."""
    if isinstance(array, np.ndarray):
        return np.ascontiguousarray(array).view(np.uint8)
    return array.halves if isinstance(array, Wide) else array


def restore(operand: Array, bits: Array) -> Array:
    """The reverse of `get_bits`."""
    if isinstance(operand, Wide):
        return Wide(bits, operand.dtype)
    return operand if isinstance(operand, np.ndarray) else bits


def pass_as_arrays(
    job: Job, arrays: Sequence[Array], bounds: Sequence[float]
) -> tuple[Job, list[Array]]:
    """As attributes, new bounds would make XLA compile again."""
    start, numbers = job.find_bounds(arrays), iter(bounds)
    given, passed, rules = iter(arrays[start:]), list(arrays[:start]), []
    for rule, samples in zip(job.rules, arrays):
        passed += [next(given) for _ in range(count_bound_arrays(rule))]
        has_numbers = rule.startswith(("edges", "histc", "within"))
        if has_numbers:
            passed += [np.array(next(numbers), np.float64) for _ in range(2)]
        for _ in range(2 * rule.startswith("within")):
            exact = int(next(numbers)) * 2**32 + int(next(numbers))
            passed.append(np.array(exact, samples.dtype))
        rules.append("each-" * has_numbers + rule)
    return job._replace(rules=tuple(rules)), passed


def vary_alike(arrays: Sequence[Array], like: Sequence[Array]) -> list[Array]:
    """Under `shard_map`, types `arrays` as differing wherever one of `like` does."""

    def get_axes(array: Array) -> frozenset[Any]:
        return frozenset(jax.typeof(array).manual_axis_type.varying)

    axes = frozenset().union(*map(get_axes, like))
    return [
        jax.lax.pcast(array, tuple(lacking), to="varying")
        if (lacking := axes - get_axes(array))
        else array
        for array in arrays
    ]


@functools.partial(jax.jit, static_argnums=0)
def call(launch: Launch, *inputs: Array) -> list[Array]:
    forms = [jax.ShapeDtypeStruct(*result) for result in launch.results]
    source = launch.code.source
    results = jax.ffi.ffi_call(_TARGET, forms, vmap_method="sequential")(
        *vary_alike(inputs, inputs),
        words=np.frombuffer(launch.words, np.int64),
        **(
            launch.code._asdict()
            if isinstance(source, str)
            else {"kind": np.frombuffer(source, np.uint8)}
        ),
        **({} if launch.marks_faults else {"is_checked": True}),
    )
    return vary_alike(results, inputs)


@functools.partial(jax.jit, static_argnums=(0, 1, 2, 3, 4))
def _call_on_shards(
    launch: Launch,
    mesh: Any,
    specs: tuple[Any, ...],
    result_spec: Any,
    summed_over: tuple[Any, ...],
    *inputs: Array,
) -> Array:
    def count(*shards: Array) -> Array:
        return jax.lax.psum(call(launch, *shards)[0], summed_over)

    return jax.shard_map(count, mesh=mesh, in_specs=specs, out_specs=result_spec)(
        *inputs
    )


def narrow(dtype: str) -> str:
    """JAX has no 64-bit types unless they are turned on."""
    return get_name(jax.dtypes.canonicalize_dtype(dtype))


def is_wide(dtype: str) -> bool:
    return narrow(dtype) != dtype


def subtract(a: Wide, b: Wide) -> Array:
    """In float64, and then rounded."""
    size = math.prod(a.shape)
    launch = Launch(
        _NARROW_DIFFERENCE, pack_layout([size]) * 3, ((a.shape, "float32"),)
    )
    return call(launch, a.halves, b.halves)[0]


def prepare(
    job: Job, operands: Sequence[Array], count: int, shapes: Sequence[Shape]
) -> tuple[Launch, list[int]]:
    """`count` of the operands are arrays. The launch takes them in a new order."""
    forms = [(get_name(o.dtype), shape) for o, shape in zip(operands, shapes)]
    kind, words, order = _core.prepare(job, forms, len(operands) - count)
    shape = job.get_result_shape(shapes[0])
    form = ((*shape, 2), "uint32") if is_wide(job.dtype) else (shape, job.dtype)
    # The host has checked those that are NumPy's.
    limits = operands[job.find_bounds(operands[:count]) :]
    is_checked = all(isinstance(limit, np.ndarray) for limit in limits)
    return Launch(Code(kind), words, (form,), not is_checked), order


def start_on_shards(job: Job, operands: Sequence[Array], count: int) -> Array:
    whole, mesh = operands[0].shape, operands[0].sharding.mesh
    names = [*operands[0].sharding.spec, *[None] * len(whole)][: len(whole)]
    shardings = [
        NamedSharding(
            mesh,
            PartitionSpec(
                *(
                    name if position < count and size == full else None
                    for name, size, full in zip(names, operand.shape, whole)
                )
            ),
        )
        for position, operand in enumerate(operands)
    ]
    shapes = [s.shard_shape(o.shape) for s, o in zip(shardings, operands)]
    launch, order = prepare(job, operands, count, shapes)
    counted = [name for axis, name in enumerate(names) if axis not in job.batch]
    over = tuple(jax.tree.leaves(counted))
    spec = PartitionSpec(*(names[axis] for axis in job.batch))
    if job.operation == "extremes":
        # The host takes the pair of each shard.
        spec, over = PartitionSpec(over), ()
    inputs = [jax.device_put(get_bits(operands[i]), shardings[i]) for i in order]
    specs = tuple(shardings[i].spec for i in order)
    return _call_on_shards(launch, mesh, specs, spec, over, *inputs)
