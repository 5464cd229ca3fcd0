"""Finds the edges that NumPy would use, by asking it."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from histo import _prepared
from histo._arguments import (
    ARGUMENT_ERRORS,
    UnsupportedType,
    blame,
    get_dtype,
)
from histo._backends import get_backend
from histo._backends.base import Backend, get_name
from histo._backends.numpy import NUMPY
from histo._counting import Counting
from histo._foreign import find_positions, is_foreign
from histo._job import DTYPES, Array, get_precision, is_float
from histo._subclasses import get_mask, is_masked

Finder: TypeAlias = Callable[[NDArray[Any], Any, Any], NDArray[Any]]
"""NumPy's edges for some samples, `bins` and `range`."""


class Binning(NamedTuple):
    """One dimension of a histogram."""

    rule: str
    edges: Array
    """They are NumPy's, unless the backend made them. They may have batch axes."""
    bounds: tuple[float, ...] = ()
    bound_arrays: Sequence[Array] = ()
    takes_positions: bool = False
    """Whether the rule bins each sample's position, which only NumPy can find."""
    is_checked: bool = True
    """Whether the host has seen that the bounds or the edges are valid."""

    def place(self, backend: Backend) -> Array:
        if isinstance(self.edges, np.ndarray):
            return backend.place_edges(self.edges)
        return backend.astype(self.edges, backend.get_dtype(self.edges))

    def get_countable(self, backend: Backend, samples: Array) -> Array:
        """What the rule takes in place of the samples."""
        if not self.takes_positions:
            return samples
        function = functools.partial(find_positions, self.edges)
        return backend.map(function, [samples], "float64")


def read_extremes(backend: Backend, extremes: Array) -> list[Any]:
    """Two numbers that span all samples, or none if there are none."""
    pairs = backend.to_numpy(extremes)
    if pairs.shape != (2,):
        pairs = pairs.reshape(-1, 2)
        pairs = np.array([pairs[:, 0].min(), pairs[:, 1].max()])
    pair: list[Any] = pairs.tolist()
    return [] if pair[0] > pair[1] else pair


def get_extremes_dtype(dtype: str) -> str:
    if is_float(dtype):
        return get_precision(dtype)
    return dtype if dtype.endswith(("32", "64")) else "int32"


def get_host_dtype(backend: Backend, name: str, samples: Array) -> np.dtype[Any]:
    """That in which NumPy sees them. Edges in half precision would collapse."""
    if backend.holds_numpy and is_foreign(samples.dtype):
        return cast(np.dtype[Any], samples.dtype)
    dtype = get_dtype(backend, name, samples)
    return np.dtype(get_precision(dtype) if is_float(dtype) else dtype)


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


def read_all(counting: Counting, samples: Array, what: str) -> NDArray[Any]:
    backend = counting.backend
    _prepared.forget()
    if not backend.holds_all_samples or backend.is_traced(samples):
        raise TypeError(f"{what} needs to read all samples at once")
    values, mask = backend.to_numpy(samples), get_mask(samples)
    for where in counting.where:
        left_out = ~np.broadcast_to(backend.to_numpy(where), values.shape)
        mask = left_out if mask is None else mask | left_out
    return values if mask is None else values[~mask]


def get_table_rule(dtype: str) -> str:
    """For edges that were computed from a range.

    They are rounded, so the samples must be too, or the outermost could be lost.
    """
    return "rounded" if dtype in ("int64", "uint64") else "explicit"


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


def choose_rule(edges: NDArray[Any], dtype: str, range: Any) -> Binning:
    """The even rule if it has these very edges, since it needs no table.

    NumPy works them out in float32 from bounds of that type, and the rule does not.
    """
    explicit = Binning(get_table_rule(dtype), edges)
    is_given = range is not None and range[0] != range[1]
    if edges.dtype != np.float64 and (
        range is None or edges.dtype != get_precision(dtype)
    ):
        return explicit
    lo, hi = map(float, range if is_given else (edges[0], edges[-1]))
    if not (math.isfinite(hi - lo) and -math.inf < edges[0] < edges[-1] < math.inf):
        return explicit
    even = np.arange(len(edges)) * ((hi - lo) / (len(edges) - 1)) + lo
    even[-1] = hi
    if not np.array_equal(even.astype(edges.dtype), edges):
        return explicit
    return Binning(f"edges{8 * edges.itemsize}", edges, (lo, hi))


def keep_integer_bounds(binning: Binning, dtype: str, range: Any) -> Binning:
    """`numpy.histogram` compares integers with the range before it rounds them."""
    if binning.rule != "edges64" or range is None or dtype not in ("int64", "uint64"):
        return binning
    if range[0] == range[1] or max(map(abs, binning.bounds)) < 2**53:
        return binning
    limits = np.iinfo(dtype)
    halves: list[int] = []
    for bound, limit in zip(range, (limits.min, limits.max)):
        is_exact = (
            np.asarray(bound).dtype.kind in "iu" and limits.min <= bound <= limits.max
        )
        halves += divmod(int(bound) if is_exact else limit, 2**32)
    return binning._replace(rule="within64", bounds=(*binning.bounds, *halves))


def check_edges(backend: Backend, edges: NDArray[Any]) -> NDArray[Any]:
    edges = np.asarray(NUMPY.convert(edges))
    if get_name(edges.dtype) not in DTYPES and not (
        backend.holds_numpy and is_foreign(edges.dtype)
    ):
        raise UnsupportedType("bins", edges.dtype.name, backend)
    if (edges != edges).any():
        raise ValueError("`bins` must increase monotonically, and has a NaN")
    return edges
