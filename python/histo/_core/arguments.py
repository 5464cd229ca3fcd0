"""Checks of the arguments that the public functions share."""

import math
import operator
from collections.abc import Sequence
from typing import Any, TypeGuard

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from histo._core.backend import Backend
from histo._core.dtypes import DTYPES, Array, Shape, get_name
from histo._core.host import NUMPY
from histo._core.requests import MOST_BINS
from histo._core.subclasses import is_masked

ARGUMENT_ERRORS = (TypeError, ValueError, IndexError, OverflowError)


class UnsupportedType(TypeError):
    """For a dtype that the compiler lacks, such as object or complex."""

    def __init__(self, name: str, dtype: str, backend: Backend) -> None:
        super().__init__(
            f"`{name}` has the dtype {dtype}, but must hold bools, integers, "
            "or floats of up to 64 bits"
        )
        # NumPy hands a Dask array to Dask, which checks ids only once it computes.
        self.is_numpy = backend is NUMPY or (backend.holds_numpy and name == "weights")


def blame(culprit: str, error: Exception) -> Exception:
    """The same kind of error, with a message that starts with `culprit`."""
    kind = next(kind for kind in ARGUMENT_ERRORS if isinstance(error, kind))
    return kind(f"{culprit}: {error}")


def convert(backend: Backend, name: str, value: object) -> Array:
    try:
        return value if backend.is_ready(value) else backend.convert(value)
    except (TypeError, ValueError) as error:
        raise blame(f"`{name}`", error) from None


def check_dtype(backend: Backend, name: str, dtype: object) -> str:
    """Returns its name."""
    if (known := get_name(dtype)) not in DTYPES:
        raise UnsupportedType(name, known, backend)
    return known


def convert_plain(backend: Backend, name: str, value: object) -> Array:
    """For a function that has no use for a mask."""
    array = convert(backend, name, value)
    if type(array) is np.ndarray or not backend.holds_numpy:
        return array
    error = TypeError(f"`{name}` has masked elements; fill them or take them out")
    if is_masked(value):
        raise error
    return backend.refuse_masks(array, error)


def convert_where(backend: Backend, where: object, name: str, shape: Shape) -> Array:
    """A mask with the rank of the samples, which have that name and shape."""
    mask = convert(backend, "where", where)
    if (dtype := get_name(mask.dtype)) != "bool":
        raise TypeError(f"`where` has the dtype {dtype}, but must hold bools")
    lacking = len(shape) - mask.ndim
    sizes = zip(mask.shape, shape[max(lacking, 0) :])
    if lacking < 0 or any(a not in (1, b) and a == a for a, b in sizes):
        raise ValueError(
            f"`where` has the shape {tuple(mask.shape)}, which does not "
            f"broadcast to that of `{name}`, {shape}"
        )
    return mask[(None,) * lacking] if lacking else mask


def check_same_shape(name: str, array: Array, other_name: str, other: Array) -> None:
    if array.shape == other.shape:
        return
    # Dask has NaN for a size that it does not know yet.
    if array.ndim != other.ndim or any(
        a != b and (a == a or b == b) for a, b in zip(array.shape, other.shape)
    ):
        raise ValueError(
            f"`{name}` has the shape {tuple(array.shape)}, but should have the same "
            f"shape as `{other_name}`, {tuple(other.shape)}"
        )


def is_sequence(value: object) -> TypeGuard[Sequence[Any]]:
    """An array with an axis counts as one."""
    return hasattr(value, "__len__") and getattr(value, "ndim", 1) != 0


def to_integer(name: str, value: Any) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(f"`{name}` must be an integer, not {value!r}") from None


def to_size(name: str, value: object, spare: int = 0) -> int:
    """It has to leave room for `spare` more bins."""
    size = value if type(value) is int else to_integer(name, value)
    if size < 0:
        raise ValueError(f"`{name}` must not be negative")
    if size + spare > MOST_BINS:
        check_bins(name, (size + spare,))
    return size


def check_bins(name: str, bins: Sequence[float]) -> None:
    if math.prod(bins) > MOST_BINS:
        sizes = " x ".join(map(str, bins))
        raise ValueError(f"`{name}` asks for {sizes} bins; the limit is {MOST_BINS}")


def get_batch(axis: Any, rank: int) -> tuple[int, ...]:
    """The axes that are not counted over."""
    if axis is None:
        return ()
    counted = set()
    for given in axis if isinstance(axis, tuple | list) else [axis]:
        if (number := normalize_axis_index(to_integer("axis", given), rank)) in counted:
            raise ValueError(f"duplicate value in `axis`: {axis}")
        counted.add(number)
    return tuple(number for number in range(rank) if number not in counted)
