"""Puts histo between JAX and XLA's compiler.

By then `grad`, `vmap` and `scan` have done their work, and shapes are static. What JAX
traces, lowers and exports stays as it is, and so never depends on histo.
"""

import functools
import os
import re
from typing import Any

import jax

from histo import _native
from histo._core import code
from histo._core.costs import Costs
from histo._jax import private
from histo._jax.switch.cuts import Target
from histo._jax.switch.rewrite import rewrite

_DETERMINISTIC = "xla_gpu_(deterministic_ops|exclude_nondeterministic_ops)"


def _is_deterministic(options: Any) -> bool:
    flags = os.environ.get("XLA_FLAGS", "").split()
    flags += [f"--{name}={value}" for name, value in options.env_option_overrides]
    pattern = re.compile(f"--{_DETERMINISTIC}(=true|=1)?", re.IGNORECASE)
    return any(map(pattern.fullmatch, flags))


def _rewrite(wanted: dict[str, Costs], module: Any, devices: Any, options: Any) -> Any:
    process = jax.process_index()
    device = next((own for own in devices.flat if own.process_index == process), None)
    if device is None:
        return module
    is_cuda = "cuda" in device.client.platform_version.lower()
    if not (costs := wanted.get("cuda" if is_cuda else device.platform)):
        return module
    ordinal = device.local_hardware_id if is_cuda else _native.CPU
    is_ordered = is_cuda and _is_deterministic(options)
    return rewrite(module, Target(costs, ordinal, options.num_partitions, is_ordered))


def install(wanted: dict[str, Costs]) -> None:
    hook = functools.partial(_rewrite, wanted) if wanted else None
    private.rewrite_before_compiling(hook)
    # histo decides while XLA compiles, so `explain` has to make it compile again.
    code.before_explaining.pop("jax", None)
    if wanted:
        code.before_explaining["jax"] = jax.clear_caches
    jax.clear_caches()
