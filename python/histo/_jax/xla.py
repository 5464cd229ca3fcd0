"""Requests and programs as XLA's custom calls."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import numpy as np

from histo import _native
from histo._core.code import Code, Launch, pack_layout
from histo._core.dtypes import Array, Shape, get_name
from histo._core.requests import Call, Select
from histo._native import Faults

TARGET = "histo"
jax.ffi.register_ffi_target(TARGET, _native.XLA_ON_CPU, platform="cpu")
jax.ffi.register_ffi_target(TARGET, _native.XLA_ON_CUDA, platform="CUDA")

_NARROW_DIFFERENCE = Code("""
func.func @f(%a: tensor<?xf64>, %b: tensor<?xf64>) -> tensor<?xf32> {
  %wide = arith.subf %a, %b : tensor<?xf64>
  %narrow = arith.truncf %wide : tensor<?xf64> to tensor<?xf32>
  return %narrow : tensor<?xf32>
}""")


@dataclass(frozen=True)
class Wide:
    """An array of 64-bit numbers that JAX would narrow, such as traced edges.

    It goes from one call to the next, and never to the caller.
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


def pass_as_arrays(call: Call) -> Call:
    """As attributes, new numbers would make XLA compile again."""
    numbers, start = iter(call.numbers), call.find_bounds()
    if isinstance(call.request, Select):
        return call._replace(numbers=(), tables=[np.array(call.numbers, np.float64)])
    given, passed, binnings = iter(call.arrays[start:]), list(call.arrays[:start]), []
    for binning in call.request.binnings:
        if binning.bounds == "arrays":
            passed += [next(given), next(given)]
        elif binning.is_even():
            passed += [np.array(next(numbers), np.float64) for _ in range(2)]
            binning = binning._replace(bounds="arrays")
        binnings.append(binning)
    return call._replace(arrays=passed, numbers=()).asking(binnings=tuple(binnings))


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
    results = jax.ffi.ffi_call(TARGET, forms, vmap_method="sequential")(
        *vary_alike(inputs, inputs),
        words=np.frombuffer(launch.words, np.int64),
        faults=int(launch.faults),
        **launch.code._asdict(),
    )
    return vary_alike(results, inputs)


def narrow(dtype: str) -> str:
    """JAX has no 64-bit types unless they are turned on."""
    return get_name(jax.dtypes.canonicalize_dtype(dtype))


def is_wide(dtype: str) -> bool:
    return narrow(dtype) != dtype


def subtract(a: Wide, b: Wide) -> Array:
    """In float64, and then rounded."""
    words = pack_layout([math.prod(a.shape)]) * 3
    launch = Launch(_NARROW_DIFFERENCE, words, ((a.shape, "float32"),))
    return call(launch, a.halves, b.halves)[0]


class Form(NamedTuple):
    """An operand, apart from its elements."""

    dtype: str
    shape: Shape
    is_on_host: bool = False


def describe(call: Call) -> Call:
    """A hashable call, whose operands are their forms."""
    forms = tuple(
        Form(get_name(o.dtype), o.shape, isinstance(o, np.ndarray))
        for o in call.get_operands()
    )
    return call.with_operands(forms)._replace(sizes=tuple(call.sizes), numbers=())


@functools.lru_cache(maxsize=1024)
def prepare(described: Call, is_wide: bool) -> Launch:
    """A result that `is_wide` has two halves for each of its numbers."""
    request, arrays, sizes, _, tables = described
    arrays, tables = ([form[:2] for form in own] for own in (arrays, tables))
    source, limit, words = _native.describe(request, arrays, sizes, tables)
    shape = described.get_shape()
    form = ((*shape, 2), "uint32") if is_wide else (shape, request.dtype)
    is_checked = all(form.is_on_host for form in described.get_limits())
    faults = Faults.IGNORED if is_checked else Faults.MARKED
    return Launch(Code(source, scratch_limit=limit), words, (form,), faults)


def run(described: Call, *bits: Array) -> Array:
    return call(prepare(described, is_wide(described.request.dtype)), *bits)[0]
