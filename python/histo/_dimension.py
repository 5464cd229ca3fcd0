"""Chooses how one dimension of a histogram is binned, and who makes its edges."""

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from histo import _prepared
from histo._arguments import (
    check_bins,
    is_sequence,
    to_integer,
)
from histo._backends import get_backend
from histo._backends.base import Backend, get_name
from histo._backends.numpy import NUMPY
from histo._bounds import check_no_bounds, find_bound_arrays, split_pairs
from histo._counting import Counting
from histo._edges import (
    Binning,
    Finder,
    ask,
    check_edges,
    choose_rule,
    get_extremes_dtype,
    get_table_rule,
    keep_integer_bounds,
    read_all,
    read_extremes,
    to_host,
)
from histo._estimators import BY_RANKS, bound_bins, estimate_by_ranks
from histo._foreign import is_foreign
from histo._job import DTYPES, Array, Job, get_precision
from histo._lists import ArrayList, StandIn
from histo._subclasses import overrides_numpy

_PLAIN_BOUNDS = (int, float, np.int32, np.int64, np.float32, np.float64)


def _make_host_edges(bins: int, real: str, dtype: str, *bounds: float) -> NDArray[Any]:
    lo, hi = np.array(bounds, real)
    return np.linspace(lo, hi, bins + 1).astype(dtype)


def _make_edges(
    backend: Backend, bins: int, real: str, dtype: str, bounds: Sequence[Any]
) -> Array:
    """Those of numpy.linspace in the arithmetic of `real`, from numbers or arrays."""
    rule = f"edges{real[-2:]}"
    if not isinstance(bounds[0], float):
        batch = tuple(range(len(bounds[0].shape)))
        job = Job("edges", (f"each-{rule}",), (bins + 1,), batch, dtype)
        _prepared.forget()
        return backend.run(job, bounds)
    if not backend.makes_edges:
        return _make_host_edges(bins, real, dtype, *bounds)
    job = Job("edges", (rule,), (bins + 1,), (), dtype)
    return _prepared.run(backend, job, [], (), bounds)


@functools.lru_cache(maxsize=64)
def _try_edges(bins: int, dtypes: tuple[str, str], lo: float, hi: float) -> bool:
    """Whether they increase. Millions take far longer to make than a GPU to count."""
    edges = _make_host_edges(bins, *dtypes, lo, hi)
    return bool((edges[:-1] < edges[1:]).all())


def _check_plain(
    bins: int, dtypes: tuple[str, str], lo: float, hi: float
) -> list[Any] | None:
    """Gives None unless the edges increase, and are neither huge nor denormal."""
    size, step = max(abs(lo), abs(hi)), (hi - lo) / bins
    if not (size < 2**53 and step > 1e-30):
        return None
    rounding = size * (2.0**-21 if "float32" in dtypes else 2.0**-50)
    return [] if step > rounding or _try_edges(bins, dtypes, lo, hi) else None


def _check_table(edges: NDArray[Any]) -> list[Any] | None:
    return [] if np.count_nonzero(edges[:-1] <= edges[1:]) == len(edges) - 1 else None


class Dimension(NamedTuple):
    """The samples of one dimension of a histogram."""

    counting: Counting
    finder: Finder
    name: str
    samples: Array
    host_dtype: np.dtype[Any]

    def find_binning(self, bins: Any, range: Any, per_entry: bool) -> Binning:
        backend = self.counting.backend
        if get_backend(bins).is_traced(bins) and bins.ndim == 1:
            return Binning("explicit", backend.convert(bins), is_checked=False)
        if not per_entry and self._is_plain_table(bins):
            return Binning("explicit", bins)
        if backend is NUMPY and overrides_numpy([bins, range]):
            # They may be in other units than the samples.
            edges = np.histogram_bin_edges(self.samples, bins, range)
            bins, range = np.asarray(edges), None
        if not isinstance(range, list | tuple | None) and np.iterable(range):
            range = list(range)
        bins = to_host("bins", bins)
        if isinstance(bins, int) or not (isinstance(bins, list | str) or np.ndim(bins)):
            if (
                self.finder is not np.histogram_bin_edges
                and bins is not None
                and bins < 1
            ):
                raise ValueError("`bins` must be positive, when an integer")
            bins = to_integer("bins", bins)
            check_bins("bins", (bins,))
        is_even = isinstance(bins, int) and bins > 0
        is_even = is_even and not is_foreign(self.samples.dtype)
        if per_entry:
            check_no_bounds(range is None)
            if not is_even:
                raise ValueError("`per_entry` needs a number of `bins`, above 0")
            dtype = get_precision(self.host_dtype.name)
            extremes = self.counting.find_extremes(self.samples, dtype, per_entry=True)
            return self._bin_each_entry(bins, split_pairs(extremes))
        if is_even and (binning := self._bin_without_host(bins, range)):
            return binning
        return self._bin_on_host(bins, to_host("range", range))

    def tie_edges(self, edges: Array, bins: Any, range: Any) -> Array:
        """Gives the caller's edges their derivatives, by what they were made from."""
        backend, xp = self.counting.backend, self.counting.backend.xp
        if is_sequence(bins) and not isinstance(bins, str):
            return backend.derive(edges, lambda given: given, bins)
        last = edges.shape[-1] - 1

        def space(lo: Array, hi: Array) -> Array:
            steps = backend.astype(backend.arange(last + 1), "float64") / last
            return lo[..., None] * (1 - steps) + hi[..., None] * steps

        def space_extremes(samples: Array) -> Array:
            batch = self.counting.batch if edges.ndim > 1 else ()
            axes = tuple(a for a, _ in enumerate(samples.shape) if a not in batch)
            kept = self.counting.where[0] if self.counting.where else samples == samples
            lo = xp.amin(xp.where(kept, samples, math.inf), axes)
            return space(lo, xp.amax(xp.where(kept, samples, -math.inf), axes))

        sources = self.get_sources(bins, range)
        if backend.is_sharded or isinstance(self.samples, StandIn):
            return backend.refuse_derivative(
                edges, "an edge of these samples", *sources
            )
        if range is None:
            is_empty = 0 in self.samples.shape
            return (
                edges if is_empty else backend.derive(edges, space_extremes, *sources)
            )
        pair = [backend.convert(backend.fetch_scalar(bound)) for bound in range]
        pair = [backend.astype(bound, "float64") for bound in pair]
        return backend.derive(edges, space, *pair)

    def get_sources(self, bins: Any, range: Any) -> list[Array]:
        """The framework's arrays that the edges are made from."""
        if is_sequence(bins) and not isinstance(bins, str):
            given = [bins]
        elif range is None:
            is_list = isinstance(self.samples, ArrayList)
            given = self.samples.arrays if is_list else [self.samples]
        else:
            given = list(range) if isinstance(range, list | tuple) else [range]
        xp = self.counting.backend.xp
        return [a for a in given if xp is not np and get_backend(a).xp is xp]

    def _is_plain_table(self, bins: Any) -> bool:
        """Whether they are edges that NumPy would return as they are."""
        samples = self.samples
        if not (type(bins) is type(samples) is np.ndarray and bins.ndim == 1):
            return False
        if len(bins) < 2 or is_foreign(samples.dtype):
            return False
        if get_name(bins.dtype) not in DTYPES or NUMPY.convert(bins) is not bins:
            return False
        if bins.shape == samples.shape:
            # The kind of the call then lacks their number.
            _prepared.forget()
        return _prepared.apply(_check_table, bins) is not None

    def _get_dtypes(self, lo: Any, hi: Any) -> tuple[str, str]:
        """That of NumPy's arithmetic with such bounds, and that of its edges."""
        real = get_name(np.result_type(lo, hi, 1.0))
        if self.finder is not np.histogram_bin_edges:
            return real, real
        return real, get_name(np.result_type(lo, hi, self.host_dtype, 1.0))

    def _bin_each_entry(self, bins: int, bounds: Sequence[Array]) -> Binning:
        _, dtype = self._get_dtypes(0.0, 1.0)
        edges = _make_edges(self.counting.backend, bins, "float64", dtype, bounds)
        arrays = list(map(self.counting.spread, bounds))
        return Binning(f"each-edges{dtype[-2:]}", edges, (), arrays, is_checked=False)

    def _bin_by_table(self, edges: Array, is_checked: bool = False) -> Binning:
        dtype = self.counting.backend.get_dtype(self.samples)
        return Binning(get_table_rule(dtype), edges, is_checked=is_checked)

    def _bin_without_host(self, bins: int, range: Any) -> Binning | None:
        """For a plain range, and for bounds that are arrays."""
        if not isinstance(range, list | tuple) or len(range) != 2:
            return None
        if all(bound.__class__ in (int, float) for bound in range):
            return self._bin_plain_range(bins, *range)
        backend = self.counting.backend
        kinds = [
            get_backend(b).get_dtype(b) if hasattr(b, "dtype") else "" for b in range
        ]
        real, dtype = self._get_dtypes(
            *(np.dtype(get_precision(kind)) if kind else 0.0 for kind in kinds)
        )
        is_each = any(
            np.ndim(bound) if isinstance(bound, list) else getattr(bound, "ndim", 0)
            for bound in range
        )
        narrowed = backend.narrow("float64" if is_each else real)
        bounds = find_bound_arrays(
            self.counting, "`range`", range[0], range[1], narrowed
        )
        if not bounds:
            return None
        if is_each:
            return self._bin_each_entry(bins, bounds)
        return self._bin_by_table(_make_edges(backend, bins, real, dtype, bounds))

    def _draws_warning(self) -> bool:
        """Whether NumPy has one for these samples, and so must be asked."""
        return self.host_dtype.kind == "b" and self.finder is np.histogram_bin_edges

    def _bin_plain_range(self, bins: int, lo: Any, hi: Any) -> Binning | None:
        """If the edges are sure to increase, the host need not make them."""
        if self._draws_warning():
            return None
        if not all(type(b) in _PLAIN_BOUNDS and abs(b) < 2**53 for b in (lo, hi)):
            return None
        dtypes, bounds = self._get_dtypes(lo, hi), (float(lo), float(hi))
        check = functools.partial(_check_plain, bins, dtypes)
        if _prepared.apply(check, *bounds) is None:
            return None
        return self._bin_evenly(bins, *dtypes, bounds)

    def _bin_plain_extremes(self, bins: int, extremes: Array) -> Binning | None:
        """The same, for the samples' own range."""
        if self._draws_warning():
            return None
        backend, sample = self.counting.backend, self.host_dtype.type(0)
        dtypes = self._get_dtypes(sample, sample)

        def read_bounds(extremes: Array) -> list[float] | None:
            lo, hi = map(float, read_extremes(backend, extremes) or (0, 0))
            return None if _check_plain(bins, dtypes, lo, hi) is None else [lo, hi]

        bounds = _prepared.apply(read_bounds, extremes, waits=True)
        return self._bin_evenly(bins, *dtypes, tuple(bounds)) if bounds else None

    def _bin_evenly(
        self, bins: int, real: str, dtype: str, bounds: tuple[float, ...]
    ) -> Binning:
        edges = _make_edges(self.counting.backend, bins, real, dtype, bounds)
        if real == "float32":
            return self._bin_by_table(edges, is_checked=True)
        return Binning(f"edges{dtype[-2:]}", edges, bounds)

    def _can_rank(self) -> bool:
        """Whether an estimator can do without NumPy, which is best for its own."""
        backend = self.counting.backend
        is_real = self.host_dtype.kind in "iuf" and not is_foreign(self.samples.dtype)
        return is_real and backend is not NUMPY and not backend.is_traced(self.samples)

    def _bin_on_host(self, bins: Any, range: Any) -> Binning:
        """NumPy sees two samples that stand for all, unless it estimates the bins."""
        counting, finder, name, samples, host_dtype = self
        backend = counting.backend
        dtype = backend.get_dtype(samples)
        seen = np.empty(0)
        if isinstance(bins, str) and bins in BY_RANKS and self._can_rank():
            _prepared.forget()
            bins = estimate_by_ranks(counting, samples, host_dtype, bins, range)
            check_bins("bins", (bins,))
        is_count = isinstance(bins, int)
        if isinstance(bins, str):
            seen = read_all(counting, samples, f"`bins` of {bins!r}")
            seen = seen.astype(host_dtype, copy=False)
            check_bins("bins", (bound_bins(seen, bins, range),))
        elif is_count and is_foreign(samples.dtype):
            if range is None:
                seen = read_all(
                    counting, samples, f"with no `range`, `{name}` of {dtype}"
                )
        elif is_count and bins > 0:
            if range is None:
                extremes = counting.find_extremes(samples, get_extremes_dtype(dtype))
                if not backend.is_traced(extremes):
                    if binning := self._bin_plain_extremes(bins, extremes):
                        return binning
                    seen = np.array(read_extremes(backend, extremes), host_dtype)
                else:
                    real, pair = get_precision(host_dtype.name), split_pairs(extremes)
                    if 0 not in samples.shape:
                        return self._bin_by_table(
                            _make_edges(backend, bins, real, real, pair)
                        )
            elif isinstance(range, list) and len(range) == 2:
                if binning := self._bin_plain_range(bins, *range):
                    return binning

        _prepared.forget()
        seen = seen.astype(host_dtype, copy=False)
        edges = check_edges(backend, ask(finder, name, seen, bins, range))
        if is_foreign(edges.dtype) or is_foreign(samples.dtype):
            return Binning("edges64", edges, (0, len(edges) - 1), takes_positions=True)
        if not (is_count or isinstance(bins, str)):
            return Binning("explicit", edges)
        binning = choose_rule(edges, dtype, range)
        if binning.bounds and backend.makes_edges:
            # A copy from the host would wait for the stream, and break a capture.
            made = _make_edges(
                backend, len(edges) - 1, "float64", edges.dtype.name, binning.bounds
            )
            binning = binning._replace(edges=made)
        if finder is np.histogram_bin_edges:
            return keep_integer_bounds(binning, dtype, range)
        return binning
