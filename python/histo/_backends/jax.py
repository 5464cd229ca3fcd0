"""JAX arrays. Every call goes through XLA, which owns their memory and stream."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray

from histo import _core
from histo._backends import jax_shards, xla
from histo._backends.base import Backend, Compiler
from histo._backends.jax_rules import substitute, trace
from histo._backends.numpy import NUMPY
from histo._job import Array, Job, Shape, is_float
from histo._launch import Launch, launches


class JaxBackend(Backend):
    xp = jnp
    is_mutable = False

    def __init__(self, device: Any) -> None:
        """The device is None where XLA chooses it."""
        self.device = device
        platform = jax.default_backend() if device is None else device.platform
        self.marks_faults = platform != "cpu"

    def convert(self, value: object) -> Array:
        """An array of the host stays there if JAX would narrow it."""
        if isinstance(value, jax.Array):
            is_tiny = self.get_dtype(value).startswith("float8")
            return value.astype(jnp.bfloat16) if is_tiny else value
        array = np.asarray(value)
        if array.dtype.kind in "iuf" and xla.is_wide(array.dtype.name):
            return NUMPY.convert(array)
        return jax.device_put(array, self.device)

    def narrow(self, dtype: str) -> str:
        return xla.narrow(dtype)

    def astype(self, array: Array, dtype: str) -> Array:
        if isinstance(array, xla.Wide):
            zeros = xla.Wide(jnp.zeros_like(array.halves), array.dtype)
            return xla.subtract(array, zeros)
        return super().astype(array, self.narrow(dtype))

    def zeros(self, shape: Shape, dtype: str) -> Array:
        return jax.device_put(np.zeros(shape, dtype), self.device)

    def place_edges(self, edges: NDArray[Any]) -> Array:
        return jax.device_put(edges, self.device)

    def needs_derivative(self, *arrays: Array) -> bool:
        return any(self.is_traced(a) and is_float(self.get_dtype(a)) for a in arrays)

    def derive(
        self, value: Array, function: Callable[..., Array], *inputs: Array
    ) -> Array:
        if not self.needs_derivative(*inputs):
            return value
        return substitute(value, function, inputs)

    def with_float64(self) -> AbstractContextManager[object]:
        scope: AbstractContextManager[object] = jax.enable_x64(True)
        return scope

    def clip_ids(self, ids: Array, least: int, greatest: int) -> Array:
        if isinstance(ids, np.ndarray):
            return jnp.asarray(NUMPY.clip_ids(ids, least, greatest))
        return super().clip_ids(ids, least, greatest)

    def get_widths(self, edges: Array, placed: Array) -> Array:
        dtype = self.get_dtype(edges)
        if not xla.is_wide("float64") or (is_float(dtype) and dtype != "float64"):
            return super().get_widths(edges, placed)
        if isinstance(edges, np.ndarray):
            return self.astype(NUMPY.get_widths(edges, edges), "float64")
        if isinstance(edges, xla.Wide):
            widths = xla.subtract(edges[..., 1:], edges[..., :-1])
            return self.derive(widths, jnp.diff, placed)
        # Integers wrap to their exact difference.
        return jnp.diff(edges.astype(jnp.uint32)).astype(jnp.float32)

    def concatenate(self, arrays: Sequence[Array]) -> Array:
        return xla.restore(arrays[0], jnp.concatenate(list(map(xla.get_bits, arrays))))

    def is_traced(self, array: Array) -> bool:
        bits = array.halves if isinstance(array, xla.Wide) else array
        return isinstance(bits, jax.core.Tracer)

    def is_on_host(self, array: Array) -> bool:
        return not self.is_traced(array) and all(
            device.platform == "cpu" for device in array.devices()
        )

    def to_numpy(self, array: Array) -> NDArray[Any]:
        if isinstance(array, xla.Wide):
            return np.asarray(array.halves).view(array.dtype)[..., 0]
        return np.asarray(array)

    def _note(self, launch: Launch) -> None:
        if (noted := launches.get()) is not None and (device := self.device):
            ordinal = (
                _core.CPU if device.platform == "cpu" else device.local_hardware_id
            )
            noted.append((launch.code, launch.words, ordinal))

    def call(
        self, launch: Launch, inputs: Sequence[Array], compiler: Compiler
    ) -> list[Array]:
        for _, dtype in launch.results:
            if xla.is_wide(dtype):
                raise TypeError(f"a result of {dtype} needs `jax_enable_x64`")
        self._note(launch)
        return list(xla.call(launch, *map(xla.get_bits, inputs)))

    def run(
        self,
        job: Job,
        arrays: Sequence[Array],
        tables: Sequence[Array] = (),
        bounds: Sequence[float] = (),
    ) -> Array:
        if job.operation not in ("extremes", "edges") and "wide" not in job.options:
            job = job._replace(dtype=self.narrow(job.dtype))
        if bounds and job.operation == "quantiles":
            tables = [np.array(bounds, np.float64)]
        elif bounds:
            job, arrays = xla.pass_as_arrays(job, arrays, bounds)
        operands = [*arrays, *tables]
        if any(map(self.is_traced, operands)):
            bits = trace(self, job, operands, len(arrays))
        else:
            bits = self.start(job, operands, len(arrays))
        return xla.Wide(bits, np.dtype(job.dtype)) if xla.is_wide(job.dtype) else bits

    def start(self, job: Job, operands: Sequence[Array], count: int) -> Array:
        """Gives the bits of the result."""
        forms, bits = xla.get_forms(operands), list(map(xla.get_bits, operands))
        if (result := jax_shards.start(job, forms, count, bits)) is not None:
            return result
        launch, order = xla.prepare(job, forms, count)
        self._note(launch)
        return xla.call(launch, *(bits[i] for i in order))[0]


def get_backend(array: Array) -> JaxBackend:
    devices = () if isinstance(array, jax.core.Tracer) else array.devices()
    return JaxBackend(next(iter(devices)) if len(devices) == 1 else None)
