"""Edges that the host finds, by asking NumPy for them."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from histo._core.arguments import ARGUMENT_ERRORS, UnsupportedType, blame
from histo._core.backend import Backend
from histo._core.dtypes import DTYPES, Array, get_name
from histo._core.frameworks import get_backend
from histo._core.host import NUMPY
from histo._core.subclasses import apply_mask, get_mask, is_masked

Finder: TypeAlias = Callable[[NDArray[Any], Any, Any], NDArray[Any]]
"""NumPy's edges for some samples, `bins` and `range`."""


def is_foreign(dtype: object) -> bool:
    """Whether only NumPy can compare it, as with dates, objects and longdouble."""
    return isinstance(dtype, np.dtype) and dtype.char in "gmMOSTU"


def find_positions(edges: NDArray[Any], samples: NDArray[Any]) -> NDArray[Any]:
    """For each such sample, 0.5 more than its bin; or NaN for NaN and NaT."""
    values, mask = np.asarray(samples), get_mask(samples)
    is_known = np.asarray((values == values) & (mask is None or ~mask))
    known = values[is_known]
    positions = np.full(values.shape, np.nan)
    above = edges.searchsorted(known, "right")
    positions[is_known] = above - (known == edges[-1]) - 0.5
    return apply_mask(positions, [samples])


def read_range(backend: Backend, extremes: Array) -> list[Any]:
    """Two numbers that span all samples, or none if there are none."""
    pair: list[Any] = backend.read(extremes)
    return [] if pair[0] > pair[1] else pair


def to_host(name: str, value: Any) -> Any:
    """Replaces a framework's arrays with NumPy's."""
    if value is None or value.__class__ in (int, float):
        return value
    if isinstance(value, tuple | list):
        return [to_host(name, item) for item in value]
    if type(value).__name__ in ("SymInt", "SymFloat"):
        return int(value) if type(value).__name__ == "SymInt" else float(value)
    backend = get_backend(value)
    if backend.is_traced(value):
        raise TypeError(f"`{name}` cannot be traced; pass numbers, or edges as `bins`")
    if backend is not NUMPY:
        value = backend.to_numpy(value)[()]
    if is_masked(value):
        raise ValueError(f"`{name}` has a masked element")
    return value


def read_all(
    backend: Backend, samples: Array, masks: Sequence[Array], what: str
) -> NDArray[Any]:
    if not backend.holds_all_samples or backend.is_traced(samples):
        raise TypeError(f"{what} needs to read all samples at once")
    values, mask = backend.to_numpy(samples), get_mask(samples)
    for where in masks:
        left_out = ~np.broadcast_to(backend.to_numpy(where), values.shape)
        mask = left_out if mask is None else mask | left_out
    return values if mask is None else values[~mask]


def ask(
    finder: Finder, name: str, samples: NDArray[Any], bins: Any, range: Any
) -> NDArray[Any]:
    try:
        return finder(samples, bins, range)
    except ARGUMENT_ERRORS as error:
        culprit = "bins"
        try:
            finder(samples, 1, range)
        except ARGUMENT_ERRORS:
            culprit = name if range is None else "range"
        raise blame(f"`{culprit}`", error) from None


def find_exact_bounds(dtype: str, range: Any) -> list[NDArray[Any]]:
    """`numpy.histogram` compares integers with the range before it rounds them."""
    if range is None or dtype not in ("int64", "uint64") or range[0] == range[1]:
        return []
    limits, bounds = np.iinfo(dtype), []
    for bound, limit in zip(range, (limits.min, limits.max)):
        is_whole = np.asarray(bound).dtype.kind in "iu"
        is_exact = is_whole and limits.min <= bound <= limits.max
        bounds.append(np.array(bound if is_exact else limit, dtype))
    return bounds


def check_edges(backend: Backend, edges: NDArray[Any]) -> NDArray[Any]:
    edges = np.asarray(NUMPY.convert(edges))
    is_for_numpy = backend.holds_numpy and is_foreign(edges.dtype)
    if not (is_for_numpy or get_name(edges.dtype) in DTYPES):
        raise UnsupportedType("bins", edges.dtype.name, backend)
    if (edges != edges).any():
        raise ValueError("`bins` must increase monotonically, and has a NaN")
    return edges
