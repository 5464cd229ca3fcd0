"""Results that a fault has touched, where the host cannot raise without a wait.

Such a total is NaN, or the least value of its signed type. The kernels mark what bad
bounds, edges or fractions touch. These functions mark totals that do not fit their
type, and carry marks through later steps.
"""

import math

import numpy as np

from histo._core.backend import Backend
from histo._core.dtypes import Array, get_name, is_float

BAD_OPERANDS = "bounds must be finite and in order, and edges must not decrease"


def get_mark(dtype: str) -> float | None:
    """None for a dtype that has no value to spare."""
    if is_float(dtype):
        return math.nan
    return int(np.iinfo(dtype).min) if dtype.startswith("int") else None


def find(backend: Backend, totals: Array) -> Array:
    dtype = get_name(totals.dtype)
    if is_float(dtype):
        return totals != totals
    signed = dtype.removeprefix("u")
    return backend.astype(totals, signed) == get_mark(signed)


def mark(backend: Backend, totals: Array, is_faulty: Array, error: Exception) -> Array:
    """Raises the error instead if that takes no wait, or if there is no mark."""
    dtype = get_name(totals.dtype)
    if (value := get_mark(dtype)) is not None and not backend.is_on_host(totals):
        return backend.xp.where(is_faulty, value, totals)
    if backend.is_traced(is_faulty):
        raise TypeError(
            f"a traced call cannot give {dtype} here, as it could not show that "
            f"{error}; use a signed or a float dtype"
        )
    if is_faulty.any():
        raise error
    return totals


def convert(backend: Backend, totals: Array, dtype: str) -> Array:
    """Like `astype`, for totals that the kernels may have marked."""
    if get_name(totals.dtype) == backend.narrow(dtype) and dtype[0] != "u":
        return totals
    with backend.on_device():
        converted, error = backend.astype(totals, dtype), ValueError(BAD_OPERANDS)
        return mark(backend, converted, find(backend, totals), error)


def keep(backend: Backend, total: Array, part: Array) -> Array:
    """Gives a sum the marks of its least part, which would otherwise wrap to 0."""
    dtype = get_name(total.dtype)
    if is_float(dtype):
        return total
    least = backend.astype(part, dtype)
    return backend.xp.where(find(backend, least), least, total)


def _make_overflow(dtype: str) -> OverflowError:
    return OverflowError(f"a total overflows {dtype}")


def check_sums(backend: Backend, sums: Array, rough: Array) -> Array:
    """Finds the integer sums that have wrapped, given the same sums as floats."""
    dtype = get_name(sums.dtype)
    with backend.on_device():
        # What floats round away is far less than what a wrap takes.
        error = abs(backend.astype(sums, "float64") - rough)
        has_wrapped = error > float(np.iinfo(dtype).max // 2)
        return mark(backend, sums, has_wrapped, _make_overflow(dtype))


def fit(backend: Backend, dtype: str, sums: Array) -> Array:
    """Converts exact sums to a narrower integer dtype."""
    with backend.on_device():
        narrow = backend.astype(sums, dtype)
        has_wrapped = backend.astype(narrow, get_name(sums.dtype)) != sums
        return mark(backend, narrow, has_wrapped, _make_overflow(dtype))
