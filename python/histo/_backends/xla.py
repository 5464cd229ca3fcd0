"""Jobs and programs as XLA's custom calls."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import numpy as np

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


class Form(NamedTuple):
    """An operand, apart from its elements."""

    dtype: str
    shape: Shape
    is_on_host: bool = False


def get_forms(operands: Sequence[Array]) -> tuple[Form, ...]:
    return tuple(
        Form(get_name(o.dtype), o.shape, isinstance(o, np.ndarray)) for o in operands
    )


def prepare(job: Job, forms: Sequence[Form], count: int) -> tuple[Launch, list[int]]:
    """`count` of the operands are arrays. The launch takes them in a new order."""
    kind, words, order = _core.prepare(job, [f[:2] for f in forms], len(forms) - count)
    shape = job.get_result_shape(forms[0].shape)
    form = ((*shape, 2), "uint32") if is_wide(job.dtype) else (shape, job.dtype)
    is_checked = all(f.is_on_host for f in forms[job.find_bounds(forms[:count]) :])
    return Launch(Code(kind), words, (form,), not is_checked), order
