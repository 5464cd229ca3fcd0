"""Finds the edges that NumPy would use, by asking it."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from histo._arguments import (
    ARGUMENT_ERRORS,
    UnsupportedType,
    blame,
    check_bins,
    to_integer,
)
from histo._backends import get_backend
from histo._backends.base import Backend
from histo._backends.numpy import NUMPY
from histo._job import TYPES, Array, Job, get_precision, is_float

Finder: TypeAlias = Callable[[NDArray[Any], Any, Any], NDArray[Any]]
"""NumPy's edges for some samples, `bins` and `range`."""


class Binning(NamedTuple):
    """One dimension of a histogram."""

    rule: str
    edges: Array
    """They are NumPy's, unless they are traced."""
    bounds: tuple[float, ...] = ()

    def place(self, backend: Backend) -> Array:
        if isinstance(self.edges, np.ndarray):
            return backend.place_edges(self.edges, self.bounds)
        return self.edges


def find_extremes(backend: Backend, samples: Array, dtype: str) -> Array:
    return backend.run(Job("extremes", (), (2,), (), dtype), [samples])


def read_extremes(backend: Backend, extremes: Array) -> NDArray[Any]:
    """Two samples that span all, or none if there are none."""
    pairs = backend.to_numpy(extremes).reshape(-1, 2)
    pair = np.array([pairs[:, 0].min(), pairs[:, 1].max()])
    return pair[:0] if pair[0] > pair[1] else pair


def get_extremes_dtype(dtype: str) -> str:
    if is_float(dtype):
        return get_precision(dtype)
    return dtype if dtype.endswith(("32", "64")) else "int32"


def get_host_dtype(dtype: str) -> str:
    """Edges in half precision would collapse."""
    return get_precision(dtype) if is_float(dtype) else dtype


def _to_host(name: str, value: Any) -> Any:
    """Replaces a framework's arrays with NumPy's."""
    if isinstance(value, tuple | list):
        return [_to_host(name, item) for item in value]
    backend = get_backend(value)
    if backend is NUMPY:
        return value
    if backend.is_traced(value):
        raise TypeError(f"`{name}` cannot be traced; pass numbers, or edges as `bins`")
    return backend.to_numpy(value)[()]


def _ask(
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


def _choose_rule(edges: NDArray[Any], dtype: str, range: Any) -> Binning:
    """The even rule if it has these very edges, since it needs no table.

    NumPy works them out in float32 from bounds of that type, and the rule does not.
    """
    explicit = Binning("explicit", edges)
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


def _check_edges(backend: Backend, edges: NDArray[Any]) -> NDArray[Any]:
    edges = np.asarray(NUMPY.convert(edges))
    if edges.dtype.name not in TYPES:
        raise UnsupportedType("bins", edges.dtype.name, backend)
    if np.isnan(edges).any():
        raise ValueError("`bins` must increase monotonically, and has a NaN")
    return edges


def find_binning(
    backend: Backend,
    finder: Finder,
    name: str,
    samples: Array,
    host_dtype: str,
    bins: Any,
    range: Any,
) -> Binning:
    """NumPy sees two samples that stand for all, unless it estimates the bins."""
    if get_backend(bins).is_traced(bins) and bins.ndim == 1:
        return Binning("explicit", backend.convert(bins))
    bins, range = _to_host("bins", bins), _to_host("range", range)
    dtype = backend.get_dtype(samples)
    seen = np.empty(0)
    is_count = not isinstance(bins, list | str) and np.ndim(bins) == 0
    if is_count:
        bins = to_integer("bins", bins)
        check_bins("bins", (bins,))

    if isinstance(bins, str):
        if not backend.holds_all_samples or backend.is_traced(samples):
            raise TypeError(f"`bins` of {bins!r} needs to read all samples at once")
        seen = backend.to_numpy(samples)
    elif is_count and range is None and bins > 0:
        extremes = find_extremes(backend, samples, get_extremes_dtype(dtype))
        if not backend.is_traced(extremes):
            seen = read_extremes(backend, extremes)
        elif 0 not in samples.shape:
            precision = get_precision(host_dtype)
            ends = backend.astype(extremes, precision)
            job = Job("edges", (), (bins + 1,), (), precision)
            return Binning("explicit", backend.run(job, [ends[0], ends[1]]))

    seen = seen.astype(host_dtype, copy=False)
    edges = _check_edges(backend, _ask(finder, name, seen, bins, range))
    if is_count or isinstance(bins, str):
        return _choose_rule(edges, dtype, range)
    return Binning("explicit", edges)
