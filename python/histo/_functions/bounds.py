"""Bounds that are arrays: those on a device, and those of each batch entry."""

import numbers
from collections.abc import Sequence
from typing import Any

from histo._core.arguments import check_dtype, convert
from histo._core.dtypes import Array
from histo._core.frameworks import get_backend
from histo._core.stages import spread
from histo._core.subclasses import is_masked
from histo._functions.counting import Counting


def check_no_bounds(has_none: bool) -> None:
    if not has_none:
        raise ValueError("`per_entry` finds each range itself, so it takes no bounds")


def _stays_array(counting: Counting, bound: Any) -> bool:
    if not hasattr(bound, "ndim"):
        return isinstance(bound, list | tuple) and bool(counting.spec.batch)
    if bound.ndim != 0:
        return bool(counting.spec.batch)
    owner = get_backend(bound)
    return owner.name == counting.backend.name and not owner.is_on_host(bound)


def find_bound_arrays(
    counting: Counting, name: str, lo: Any, hi: Any, dtype: str
) -> Sequence[Array]:
    """Two arrays that broadcast to the samples; or none, if the host has both."""
    if not (_stays_array(counting, lo) or _stays_array(counting, hi)):
        return ()
    backend, samples, arrays = counting.backend, counting.arrays[0], []
    for bound in (lo, hi):
        if isinstance(bound, numbers.Real):
            arrays.append(backend.full((), float(bound), dtype))
            continue
        if is_masked(bound):
            raise ValueError(f"{name}: a bound is masked")
        array = convert(backend, name.strip("`"), backend.fetch_scalar(bound))
        check_dtype(backend, name.strip("`"), array.dtype)
        arrays.append(backend.astype(array, dtype))
    if not (arrays[0].shape or arrays[1].shape):
        return arrays
    shape = tuple(samples.shape[axis] for axis in counting.spec.batch)
    for array in arrays:
        if tuple(array.shape) not in ((), shape):
            raise ValueError(
                f"{name}: a bound has the shape {tuple(array.shape)}, but should "
                f"have none, or that of the batch, {shape}"
            )
    with backend.on_device():
        whole = [backend.xp.broadcast_to(array, shape) for array in arrays]
    return [spread(array, counting.spec.batch, samples.ndim) for array in whole]
