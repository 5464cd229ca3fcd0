"""JAX arrays. Every call goes through XLA, which owns their memory and stream."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray

from histo import _core
from histo._backends.base import Backend
from histo._backends.numpy import NUMPY
from histo._job import Array, Job, Shape, is_float
from histo._launch import Launch, launches, prepare
from histo._layout import Layout

_TARGET = "histo"
jax.ffi.register_ffi_target(_TARGET, _core.get_xla_cpu_handler(), platform="cpu")
jax.ffi.register_ffi_target(_TARGET, _core.get_xla_cuda_handler(), platform="CUDA")


@dataclass(frozen=True)
class _Wide:
    """An array of 64-bit numbers that JAX would narrow, such as traced edges.

    It goes from one job to the next, and never to the caller.
    """

    halves: Array
    dtype: np.dtype[Any]

    @property
    def shape(self) -> Shape:
        return tuple(self.halves.shape[:-1])

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: int | slice) -> "_Wide":
        return _Wide(self.halves[index], self.dtype)


def _get_bits(array: Array) -> Array:
    """What XLA passes on unchanged."""
    if isinstance(array, np.ndarray):
        return np.ascontiguousarray(array).view(np.uint8)
    return array.halves if isinstance(array, _Wide) else array


def _vary_alike(arrays: Sequence[Array], like: Sequence[Array]) -> list[Array]:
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
def _call(launch: Launch, *inputs: Array) -> list[Array]:
    forms = [jax.ShapeDtypeStruct(*result) for result in launch.results]
    results = jax.ffi.ffi_call(_TARGET, forms, vmap_method="sequential")(
        *_vary_alike(inputs, inputs),
        words=np.frombuffer(launch.words, np.int64),
        **launch.code._asdict(),
        **({} if launch.marks_faults else {"is_checked": True}),
    )
    return _vary_alike(results, inputs)


@functools.lru_cache(maxsize=4096)
def _prepare(job: Job, forms: tuple[tuple[str, Shape], ...], arrays: int) -> Launch:
    layouts = [Layout.dense(*form) for form in forms]
    return prepare(job, layouts[:arrays], layouts[arrays:])


class JaxBackend(Backend):
    xp = jnp
    is_mutable = False

    def __init__(self, device: Any) -> None:
        """The device is None where XLA chooses it."""
        self.device = device

    def convert(self, value: object) -> Array:
        """An array of the host stays there if JAX would narrow it."""
        if isinstance(value, jax.Array):
            return value
        array = np.asarray(value)
        if array.dtype.kind in "iuf" and self._is_wide(array.dtype.name):
            return NUMPY.convert(array)
        return jax.device_put(array, self.device)

    def narrow(self, dtype: str) -> str:
        """JAX has no 64-bit types unless they are turned on."""
        return str(jax.dtypes.canonicalize_dtype(dtype).name)

    def _is_wide(self, dtype: str) -> bool:
        return self.narrow(dtype) != dtype

    def astype(self, array: Array, dtype: str) -> Array:
        if isinstance(array, _Wide):
            return self.run(Job("convert", (), (), (0,), dtype), [array])
        return super().astype(array, self.narrow(dtype))

    def zeros(self, shape: Shape, dtype: str) -> Array:
        return jax.device_put(np.zeros(shape, dtype), self.device)

    def place_edges(self, edges: NDArray[Any], bounds: Sequence[float]) -> Array:
        return jax.device_put(edges, self.device)

    def get_widths(self, edges: Array, placed: Array) -> Array:
        dtype = self.get_dtype(edges)
        if not self._is_wide("float64") or (is_float(dtype) and dtype != "float64"):
            return super().get_widths(edges, placed)
        if isinstance(edges, np.ndarray):
            return self.astype(NUMPY.get_widths(edges, edges), "float64")
        job = Job("convert", (), (), (0,), "float64")
        return self.run(job, [edges[1:], edges[:-1]])

    def is_traced(self, array: Array) -> bool:
        bits = array.halves if isinstance(array, _Wide) else array
        return isinstance(bits, jax.core.Tracer)

    def to_numpy(self, array: Array) -> NDArray[Any]:
        if isinstance(array, _Wide):
            return np.asarray(array.halves).view(array.dtype)[..., 0]
        return np.asarray(array)

    def call(self, launch: Launch, inputs: Sequence[Array]) -> list[Array]:
        for _, dtype in launch.results:
            if self._is_wide(dtype):
                raise TypeError(f"a result of {dtype} needs `jax_enable_x64`")
        if (noted := launches.get()) is not None and (device := self.device):
            is_cpu = device.platform == "cpu"
            noted.append((launch, _core.CPU if is_cpu else device.local_hardware_id))
        return list(_call(launch, *map(_get_bits, inputs)))

    def run(
        self,
        job: Job,
        arrays: Sequence[Array],
        tables: Sequence[Array] = (),
        bounds: Sequence[float] = (),
    ) -> Array:
        if job.operation not in ("extremes", "edges"):
            job = job._replace(dtype=self.narrow(job.dtype))
        # As an attribute, new bounds would make XLA compile again.
        tables = [*tables, np.array(bounds)] if bounds else tables
        forms = tuple((self.get_dtype(a), a.shape) for a in (*arrays, *tables))
        launch = _prepare(job, forms, len(arrays))
        # The host has checked those that are NumPy's.
        if not all(isinstance(table, np.ndarray) for table in tables):
            launch = launch._replace(marks_faults=True)
        operands = [*arrays, *tables]
        if job.is_weighted(arrays) and self.is_traced(arrays[-1]):
            if is_float(self.get_dtype(arrays[-1])):
                return self._add_up(job, launch, operands)

        if any(map(self.is_traced, operands)):
            operands = [jax.lax.stop_gradient(_get_bits(a)) for a in operands]
        if not self._is_wide(job.dtype):
            return self.call(launch, operands)[0]
        launch = launch._replace(results=(((*job.bins, 2), "uint32"),))
        return _Wide(self.call(launch, operands)[0], np.dtype(job.dtype))

    def _add_up(self, job: Job, launch: Launch, operands: Sequence[Array]) -> Array:
        """Runs a job whose weights may need a gradient."""
        count = len(job.rules)
        bits = list(map(_get_bits, operands))
        # Weights that all shards share then get the sum of their gradients.
        (weights,) = _vary_alike([bits[count]], bits)

        def add_up(weights: Array, others: list[Array]) -> Array:
            inputs = [*others[:count], weights, *others[count + 1 :]]
            return self.call(launch, inputs)[0]

        def restore(operand: Array, saved: Array) -> Array:
            if isinstance(operand, _Wide):
                return _Wide(saved, operand.dtype)
            return operand if isinstance(operand, np.ndarray) else saved

        def go_back(others: list[Array], gradient: Array) -> tuple[Array, None]:
            kept = list(map(restore, operands, others))
            spread = self.get_gradient(
                job, kept[:count], kept[count + 1 :], (), gradient
            )
            return spread.astype(weights.dtype), None

        weighted = jax.custom_vjp(add_up)
        weighted.defvjp(lambda w, others: (add_up(w, others), others), go_back)
        return weighted(weights, list(map(jax.lax.stop_gradient, bits)))


def get_backend(array: Array) -> JaxBackend:
    devices = () if isinstance(array, jax.core.Tracer) else array.devices()
    return JaxBackend(next(iter(devices)) if len(devices) == 1 else None)
