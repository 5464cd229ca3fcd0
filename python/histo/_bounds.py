"""Bounds that are arrays: those on a device, and those of each batch entry."""

import numbers
from collections.abc import Sequence
from typing import Any

from histo._arguments import convert, get_dtype
from histo._backends import get_backend
from histo._counting import Counting
from histo._job import Array
from histo._subclasses import is_masked


def split_pairs(pairs: Array) -> Sequence[Array]:
    return pairs[..., 0], pairs[..., 1]


def check_no_bounds(has_none: bool) -> None:
    if not has_none:
        raise ValueError("`per_entry` finds each range itself, so it takes no bounds")


def _stays_array(counting: Counting, bound: Any) -> bool:
    if not hasattr(bound, "ndim"):
        return isinstance(bound, list | tuple) and bool(counting.batch)
    if bound.ndim != 0:
        return bool(counting.batch)
    owner = get_backend(bound)
    return owner.xp is counting.backend.xp and not owner.is_on_host(bound)


def find_bound_arrays(
    counting: Counting, name: str, lo: Any, hi: Any, dtype: str
) -> Sequence[Array]:
    """Two arrays, of no axes or of the batch's shape; or none, if the host has both."""
    if not (_stays_array(counting, lo) or _stays_array(counting, hi)):
        return ()
    backend, arrays = counting.backend, []
    for bound in (lo, hi):
        if isinstance(bound, numbers.Real):
            arrays.append(backend.make_scalar(float(bound), dtype))
            continue
        if is_masked(bound):
            raise ValueError(f"{name}: a bound is masked")
        array = convert(backend, name.strip("`"), backend.fetch_scalar(bound))
        get_dtype(backend, name.strip("`"), array)
        arrays.append(backend.astype(array, dtype))
    if not (arrays[0].shape or arrays[1].shape):
        return arrays
    shape = tuple(counting.shape[axis] for axis in counting.batch)
    for array in arrays:
        if tuple(array.shape) not in ((), shape):
            raise ValueError(
                f"{name}: a bound has the shape {tuple(array.shape)}, but should "
                f"have none, or that of the batch, {shape}"
            )
    with backend.on_device():
        return [backend.xp.broadcast_to(array, shape) for array in arrays]
