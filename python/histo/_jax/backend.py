"""JAX arrays. Every call goes through XLA, which owns their memory and stream."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray

from histo import _native
from histo._core.backend import Backend, Compiler
from histo._core.code import Launch, notes
from histo._core.dtypes import Array, get_name, is_float
from histo._core.host import NUMPY
from histo._core.requests import Call, Edges, Extremes
from histo._core.subclasses import check_unmasked
from histo._jax import rules, shards, xla


class JaxBackend(Backend):
    name, namespace = "jax", "jax.numpy"
    is_mutable = False

    def __init__(self, device: Any) -> None:
        """The device is None where XLA chooses it."""
        self.device = device
        platform = jax.default_backend() if device is None else device.platform
        self.marks_faults = platform != "cpu"

    def convert(self, value: object) -> Array:
        """An array of the host stays there if JAX would narrow it."""
        if isinstance(value, jax.Array):
            is_tiny = get_name(value.dtype).startswith("float8")
            return value.astype(jnp.bfloat16) if is_tiny else value
        array = np.asarray(check_unmasked(value))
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

    def place(self, edges: Array) -> Array:
        if isinstance(edges, np.ndarray):
            return jax.device_put(edges, self.device)
        return self.astype(edges, get_name(edges.dtype))

    def needs_derivative(self, *arrays: Array) -> bool:
        return any(self.is_traced(a) and is_float(get_name(a.dtype)) for a in arrays)

    def derive(self, value: Array, rough: Callable[..., Any], *inputs: Array) -> Array:
        is_needed = self.needs_derivative(*inputs)
        return rules.substitute(value, rough, inputs) if is_needed else value

    def with_float64(self) -> Any:
        return jax.enable_x64(True)

    def clip_ids(self, ids: Array, least: int, greatest: int) -> Array:
        if isinstance(ids, np.ndarray):
            return jnp.asarray(NUMPY.clip_ids(ids, least, greatest))
        return super().clip_ids(ids, least, greatest)

    def get_widths(self, edges: Array, placed: Array) -> Array:
        dtype = get_name(edges.dtype)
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
        if (noted := notes.get()) is not None and (device := self.device):
            ordinal = device.local_hardware_id if self.marks_faults else _native.CPU
            noted.append((launch.code, launch.words, ordinal))

    def call(self, launch: Launch, inputs: Any, compiler: Compiler) -> list[Array]:
        for _, dtype in launch.results:
            if xla.is_wide(dtype):
                raise TypeError(f"a result of {dtype} needs `jax_enable_x64`")
        self._note(launch)
        return list(xla.call(launch, *map(xla.get_bits, inputs)))

    def run(self, call: Call) -> Array:
        # Ranges and edges go on to other calls, and so keep all their bits.
        if not isinstance(call.request, Extremes | Edges):
            call = call.asking(dtype=self.narrow(call.request.dtype))
        return self._run_wide(call)

    def run_for_host(self, call: Call) -> NDArray[Any]:
        return self.to_numpy(self._run_wide(call))

    def _run_wide(self, call: Call) -> Array:
        dtype = call.request.dtype
        call = xla.pass_as_arrays(call) if call.numbers else call
        is_traced = any(map(self.is_traced, call.get_operands()))
        bits = rules.trace(self, self.start, call) if is_traced else self.start(call)
        return xla.Wide(bits, np.dtype(dtype)) if xla.is_wide(dtype) else bits

    def start(self, call: Call) -> Array:
        """Gives the bits of the result."""
        described = xla.describe(call)
        bits = list(map(xla.get_bits, call.get_operands()))
        if (result := shards.start(described, bits)) is not None:
            return result
        self._note(xla.prepare(described, xla.is_wide(call.request.dtype)))
        return xla.run(described, *bits)


def get_backend(array: Array) -> JaxBackend:
    devices = () if isinstance(array, jax.core.Tracer) else array.devices()
    return JaxBackend(next(iter(devices)) if len(devices) == 1 else None)
