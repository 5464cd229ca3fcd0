"""Checks of the arguments that the public functions share."""

import functools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, TypeGuard, TypeVar, cast

import numpy as np

from histo import _core, _prepared
from histo._backends import get_backend
from histo._backends.base import Backend
from histo._backends.numpy import NUMPY
from histo._imported import is_dynamo_compiling
from histo._job import DTYPES, MOST_BINS, Array, Shape
from histo._subclasses import is_masked, overrides_numpy
from histo._types import Axis

_P = ParamSpec("_P")
_R = TypeVar("_R")

ARGUMENT_ERRORS = (TypeError, ValueError, IndexError, OverflowError)

_NUMPY_KEYWORDS = {"a", "x", "y", "sample", "bins", "range", "density", "weights"}
_NUMPY_KEYWORDS |= {"minlength", "keepdims"}
_QUANTILE_KEYWORDS = {"a", "q", "axis", "out", "overwrite_input", "method", "keepdims"}
_QUANTILE_KEYWORDS |= {"weights"}


class UnsupportedType(TypeError):
    """For a dtype that the compiler lacks, such as object or complex."""

    def __init__(self, name: str, dtype: str, backend: Backend) -> None:
        super().__init__(
            f"`{name}` has the dtype {dtype}, but must hold bools, integers, "
            "or floats of up to 64 bits"
        )
        # NumPy hands a Dask array to Dask, which checks ids only once it computes.
        self.is_numpy = backend is NUMPY or (backend.holds_numpy and name == "weights")


def public(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Lets `torch.compile` trace a function, and NumPy do what only it can."""
    name = function.__name__
    selects = name.endswith(("quantile", "percentile", "median"))
    known = _QUANTILE_KEYWORDS if selects else _NUMPY_KEYWORDS

    def numpy_takes(values: tuple[Any, ...], keywords: dict[str, Any]) -> bool:
        """NumPy lacks histo's keywords, and would ignore a mask."""
        is_known = hasattr(np, name) and keywords.keys() <= known
        return is_known and not is_masked(values)

    def check_and_run(*args: Any, **kwargs: Any) -> Any:
        values = (*args, *kwargs.values())
        if overrides_numpy(values) and numpy_takes(values, kwargs):
            return getattr(np, name)(*args, **kwargs)
        try:
            return function(*args, **kwargs)
        except UnsupportedType as error:
            if not (error.is_numpy and numpy_takes(values, kwargs)):
                raise TypeError(str(error)) from None
            try:
                return getattr(np, name)(*args, **kwargs)
            except (TypeError, ValueError) as refusal:
                raise blame(str(error), refusal) from None

    @functools.wraps(function)
    def wrapper(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        if is_dynamo_compiling():
            from histo import _dynamo

            return cast(_R, _dynamo.trace(name, args, kwargs))
        result: _R = _core.repeat(_prepared.calls, check_and_run, args, kwargs)
        if result is None:
            result = _prepared.call_and_prepare(check_and_run, args, kwargs)
        return result

    return wrapper


def blame(culprit: str, error: Exception) -> Exception:
    """The same kind of error, with a message that starts with `culprit`."""
    kind = next(kind for kind in ARGUMENT_ERRORS if isinstance(error, kind))
    return kind(f"{culprit}: {error}")


def choose_backend(group: object, *arrays: Array) -> Backend:
    backend = get_backend(*arrays)
    if group is None:
        return backend
    if backend.xp.__name__ != "torch":
        raise TypeError("`group` needs the samples to be PyTorch tensors")
    from histo._backends.distributed import GroupBackend

    return GroupBackend(cast(Any, backend).device, group)


def convert(backend: Backend, name: str, value: object) -> Array:
    if not backend.holds_numpy and is_masked(value):
        raise TypeError(f"`{name}` is masked, so the other arrays must be NumPy's too")
    try:
        return backend.convert(value)
    except (TypeError, ValueError) as error:
        raise blame(f"`{name}`", error) from None


def get_dtype(backend: Backend, name: str, array: Array) -> str:
    dtype = backend.get_dtype(array)
    if dtype not in DTYPES:
        raise UnsupportedType(name, dtype, backend)
    return dtype


def convert_plain(backend: Backend, name: str, value: object) -> tuple[Array, str]:
    """An array and its dtype, for a function that has no use for a mask."""
    error = TypeError(f"`{name}` has masked elements; fill them or take them out")
    if is_masked(value):
        raise error
    array = backend.refuse_masks(convert(backend, name, value), error)
    if isinstance(array, np.ma.MaskedArray):
        array = array.data
    return array, get_dtype(backend, name, array)


def convert_where(backend: Backend, where: object, name: str, shape: Shape) -> Array:
    """A mask with the rank of the samples, which have that name and shape."""
    mask = convert(backend, "where", where)
    if (dtype := backend.get_dtype(mask)) != "bool":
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


def to_size(name: str, value: object) -> int:
    size = to_integer(name, value)
    if size < 0:
        raise ValueError(f"`{name}` must not be negative")
    return size


def check_bins(name: str, bins: Sequence[float]) -> None:
    if math.prod(bins) > MOST_BINS:
        sizes = " x ".join(map(str, bins))
        raise ValueError(f"`{name}` asks for {sizes} bins; the limit is {MOST_BINS}")


def get_batch(axis: Axis, rank: int) -> tuple[int, ...]:
    """The axes that are not counted over."""
    if axis is None:
        return ()
    counted = set()
    for given in axis if isinstance(axis, tuple | list) else [axis]:
        number = to_integer("axis", given)
        if not -rank <= number < rank:
            raise np.exceptions.AxisError(number, rank)
        if number % rank in counted:
            raise ValueError(f"duplicate value in `axis`: {axis}")
        counted.add(number % rank)
    return tuple(number for number in range(rank) if number not in counted)
