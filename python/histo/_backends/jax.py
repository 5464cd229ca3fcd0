"""JAX arrays. Every call goes through XLA, which owns their memory and stream."""

import functools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from histo import _core
from histo._backends.base import Backend
from histo._job import Array, Job, Shape, is_float
from histo._launch import Launch, launches, prepare
from histo._layout import Layout

_TARGET = "histo"
jax.ffi.register_ffi_target(_TARGET, _core.get_xla_cpu_handler(), platform="cpu")
jax.ffi.register_ffi_target(_TARGET, _core.get_xla_cuda_handler(), platform="CUDA")


def _narrow(dtype: str) -> str:
    """JAX has no 64-bit types unless they are turned on."""
    return str(jax.dtypes.canonicalize_dtype(dtype).name)


@functools.partial(jax.jit, static_argnums=0)
def _call(launch: Launch, *inputs: Array) -> Any:
    results = [jax.ShapeDtypeStruct(*result) for result in launch.results]
    return jax.ffi.ffi_call(_TARGET, results, vmap_method="sequential")(
        *inputs, words=np.frombuffer(launch.words, np.int64), **launch.code._asdict()
    )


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
        if isinstance(value, jax.Array):
            return value
        return jax.device_put(np.asarray(value), self.device)

    def astype(self, array: Array, dtype: str) -> Array:
        return super().astype(array, _narrow(dtype))

    def is_traced(self, array: Array) -> bool:
        return isinstance(array, jax.core.Tracer)

    def call(self, launch: Launch, inputs: Sequence[Array]) -> list[Array]:
        for _, dtype in launch.results:
            if _narrow(dtype) != dtype:
                raise TypeError(f"a result of {dtype} needs `jax_enable_x64`")
        if (noted := launches.get()) is not None and (device := self.device):
            is_cpu = device.platform == "cpu"
            noted.append((launch, _core.CPU if is_cpu else device.local_hardware_id))
        return list(_call(launch, *inputs))

    def run(
        self,
        job: Job,
        arrays: Sequence[Array],
        tables: Sequence[Array] = (),
        bounds: Sequence[float] = (),
    ) -> Array:
        job = job._replace(dtype=_narrow(job.dtype))
        # As an attribute, new bounds would make XLA compile again.
        tables = [*tables, np.array(bounds)] if bounds else tables
        forms = tuple((self.get_dtype(a), a.shape) for a in (*arrays, *tables))
        launch = _prepare(job, forms, len(arrays))
        # As bytes, a table of the host keeps all its 64 bits.
        inputs = [
            np.ascontiguousarray(a).view(np.uint8) if isinstance(a, np.ndarray) else a
            for a in (*arrays, *tables)
        ]
        if not any(map(self.is_traced, inputs)):
            return self.call(launch, inputs)[0]

        count = len(job.rules)
        constants = list(map(jax.lax.stop_gradient, inputs))
        if not (job.is_weighted(arrays) and is_float(forms[count][0])):
            return self.call(launch, constants)[0]

        def add_up(weights: Array, others: list[Array]) -> Array:
            return self.call(launch, [*others[:count], weights, *others[count + 1 :]])[
                0
            ]

        def go_back(others: list[Array], gradient: Array) -> tuple[Array, None]:
            kept = [
                table if isinstance(table, np.ndarray) else traced
                for table, traced in zip(tables, others[count + 1 :])
            ]
            spread = self.get_gradient(job, others[:count], kept, (), gradient)
            return spread.astype(forms[count][0]), None

        weighted = jax.custom_vjp(add_up)
        weighted.defvjp(lambda w, others: (add_up(w, others), others), go_back)
        return weighted(inputs[count], constants)


def get_backend(array: Array) -> JaxBackend:
    devices = () if isinstance(array, jax.core.Tracer) else array.devices()
    return JaxBackend(next(iter(devices)) if len(devices) == 1 else None)
