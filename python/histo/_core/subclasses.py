"""What subclasses of NumPy's array add to it: masks, and functions of their own."""

import functools
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
from numpy import ndarray
from numpy.typing import NDArray

_MOST_NESTED = 32
"""A longer list holds samples or edges, and not arrays or bounds."""


def is_nonzero(array: NDArray[Any]) -> NDArray[Any]:
    """A record is, if any of its fields is."""
    if not array.dtype.names:
        return array.astype(bool, copy=False)
    found = np.zeros(array.shape, bool)
    for name in array.dtype.names:
        field = is_nonzero(array[name])
        found |= field.any(tuple(range(array.ndim, field.ndim)))
    return found


def get_mask(value: object) -> NDArray[Any] | None:
    """True for the elements to leave out; or None, if there are none."""
    if type(value) is np.ndarray or not isinstance(value, np.ndarray):
        return None
    mask = is_nonzero(np.asarray(np.ma.getmask(value)))
    return mask if mask.any() else None


def join_masks(arrays: Iterable[object]) -> NDArray[Any] | None:
    masks = [mask for mask in map(get_mask, arrays) if mask is not None]
    return functools.reduce(np.logical_or, masks) if masks else None


def apply_mask(array: NDArray[Any], sources: Sequence[object]) -> NDArray[Any]:
    """Masks `array` wherever one of `sources` is masked."""
    mask = join_masks(sources)
    return array if mask is None else np.ma.MaskedArray(array, mask)


def is_masked(value: object) -> bool:
    """Whether an array, or one in a list, has a masked element."""
    if not isinstance(value, list | tuple):
        return get_mask(value) is not None
    kinds = set(map(type, value))
    is_nested = any(issubclass(kind, ndarray | list | tuple) for kind in kinds)
    return is_nested and any(map(is_masked, value))


def check_unmasked(value: Any) -> Any:
    """For a framework that has no masks."""
    if is_masked(value):
        raise TypeError("it is masked, so the other arrays must be NumPy's too")
    return value


def overrides_numpy(values: Collection[Any]) -> bool:
    """Whether an array among these, or in a list, has its own `numpy.histogram`.

    One with units does.
    """
    for value in values:
        kind = type(value)
        if kind is tuple or kind is list:
            if len(value) <= _MOST_NESTED and overrides_numpy(value):
                return True
        elif kind is not ndarray and issubclass(kind, ndarray):
            # astropy's masked arrays override it only to refuse, so histo counts those.
            has_own = kind.__array_function__ is not ndarray.__array_function__
            if has_own and not hasattr(kind, "mask"):
                return True
    return False
