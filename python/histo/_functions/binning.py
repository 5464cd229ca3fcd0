"""Chooses how one dimension of a histogram is binned, and who makes its edges."""

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from histo._core import stages
from histo._core.arguments import check_bins, is_sequence, to_integer
from histo._core.dtypes import DTYPES, Array, get_name, get_precision
from histo._core.frameworks import get_backend
from histo._core.host import NUMPY
from histo._core.requests import Binning
from histo._core.subclasses import overrides_numpy
from histo._functions import host_edges
from histo._functions.bounds import check_no_bounds, find_bound_arrays
from histo._functions.counting import IGNORED, MARKED, Counting, Dtypes, Spec
from histo._functions.estimators import BY_RANKS, bound_bins, estimate_by_ranks
from histo._functions.host_edges import Finder, is_foreign, to_host
from histo._functions.lists import ArrayList
from histo._native import Faults, read_ranges

_NUMBERS = (int, float)
_SCALARS = (*_NUMBERS, np.int32, np.int64, np.float32, np.float64)
TABLE, _POSITIONS = Binning("table"), Binning("edges", "float64")


@functools.lru_cache(maxsize=64)
def _try_edges(binning: Binning, bins: int, lo: float, hi: float) -> bool:
    """Whether they increase. Millions take far longer to make than a GPU to count."""
    edges = stages.space_evenly(binning, bins, lo, hi)
    return bool((edges[:-1] < edges[1:]).all())


def _get_rounding(binning: Binning) -> float:
    """Edges that are so much of the larger bound apart cannot round together."""
    is_narrow = binning.edges == "float32" or binning.rule == "narrow_edges"
    return 2.0**-21 if is_narrow else 2.0**-50


def is_plain(binning: Binning, bins: Any, range: Any) -> bool:
    """Whether they are Python's numbers, for edges that are moderate and increase."""
    is_sure = read_ranges([bins], [range], (_get_rounding(binning),))
    is_moderate = is_sure or read_ranges([bins], [range], (0,))
    return bool(is_sure or is_moderate and _try_edges(binning, bins, *range))


class Dimension(NamedTuple):
    """A binning, and its operands."""

    binning: Binning
    bins: int
    numbers: Sequence[float] = ()
    bounds: Sequence[Array] = ()
    tables: Sequence[Array] = ()
    faults: Faults = IGNORED
    edges: Array = None
    """Those for the caller, unless the count makes them."""

    def takes_positions(self) -> bool:
        """Whether it bins each sample's position, which only NumPy can find."""
        return self.edges is not None and not self.tables


class Binner:
    """The static part of that choice, for dimension `dim` of a `Spec`."""

    def __init__(
        self, spec: Spec, dim: int, name: str, dtype: Any, finder: Finder
    ) -> None:
        """NumPy's `finder` would see the samples in that dtype."""
        self.dim, self.name, self.finder = dim, name, finder
        self.dtype, self.host_dtype = get_name(spec.dtypes[dim]), dtype
        self.is_even = not is_foreign(dtype)
        self.is_1d = finder is np.histogram_bin_edges
        # NumPy has a warning for bools, and so must be asked.
        self.is_quiet = self.is_even and not (dtype.kind == "b" and self.is_1d)
        if self.is_even:
            self.by_numbers = self._choose_rule(0.0, 1.0)
            found = self._choose_rule(dtype.type(0), dtype.type(0))
            self.by_samples = found._replace(bounds="found")

    def _choose_rule(self, lo: Any, hi: Any) -> Binning:
        """NumPy's arithmetic for its edges follows the types of the bounds."""
        real = edges = get_name(np.result_type(lo, hi, 1.0))
        if self.is_1d:
            edges = get_name(np.result_type(lo, hi, self.host_dtype, 1.0))
        if real == "float32":
            return Binning("narrow_edges", get_precision(self.dtype), edges=edges)
        return Binning("edges", edges, edges=edges)

    def takes_table(self, bins: Any) -> bool:
        """Whether it is an array of edges that the kernels can read."""
        if getattr(bins, "ndim", 0) != 1 or not self.is_even:
            return False
        return bool(bins.shape[0] > 1) and get_name(bins.dtype) in DTYPES

    def bin(
        self, counting: Counting, bins: Any, range: Any, per_entry: bool
    ) -> Dimension:
        is_table = getattr(bins, "ndim", 0) == 1 and not per_entry
        if is_table and get_backend(bins).is_traced(bins):
            edges, count = counting.backend.convert(bins), max(bins.shape[0] - 1, 0)
            return Dimension(TABLE, count, (), (), [edges], MARKED, edges)
        if counting.backend is NUMPY and overrides_numpy([bins, range]):
            # They may be in other units than the samples.
            edges = np.histogram_bin_edges(counting.arrays[self.dim], bins, range)
            bins, range = np.asarray(edges), None
        if not isinstance(range, list | tuple | None) and np.iterable(range):
            range = list(range)
        bins = to_host("bins", bins)
        if isinstance(bins, int) or not (isinstance(bins, list | str) or np.ndim(bins)):
            if not self.is_1d and bins is not None and bins < 1:
                raise ValueError("`bins` must be positive, when an integer")
            check_bins("bins", (bins := to_integer("bins", bins),))
        is_even = isinstance(bins, int) and bins > 0 and self.is_even
        if per_entry:
            check_no_bounds(range is None)
            if not is_even:
                raise ValueError("`per_entry` needs a number of `bins`, above 0")
            binning = self.by_numbers._replace(bounds="found", per_entry=True)
            return Dimension(binning, bins, faults=MARKED)
        if is_even and range is None and counting.is_traced():
            return Dimension(self.by_samples, bins, faults=MARKED)
        if is_even and isinstance(range, list | tuple) and len(range) == 2:
            if between := self._bin_between_arrays(counting, bins, *range):
                return between
        return self._bin_on_host(counting, bins, to_host("range", range))

    def _bin_between_arrays(
        self, counting: Counting, bins: int, lo: Any, hi: Any
    ) -> Dimension | None:
        """For bounds that are on a device, or that differ for each entry."""
        per_entry = any(
            isinstance(b, list | tuple) or getattr(b, "ndim", 0) for b in (lo, hi)
        )
        kinds = (
            np.dtype(get_precision(get_name(b.dtype))) if hasattr(b, "dtype") else 0.0
            for b in (lo, hi)
        )
        binning = self.by_numbers if per_entry else self._choose_rule(*kinds)
        dtype = counting.backend.narrow(binning.get_arithmetic())
        bounds = find_bound_arrays(counting, "`range`", lo, hi, dtype)
        binning = binning._replace(bounds="arrays", per_entry=per_entry)
        return Dimension(binning, bins, (), bounds, (), MARKED) if bounds else None

    def _bin_on_host(self, counting: Counting, bins: Any, range: Any) -> Dimension:
        """NumPy sees two samples that stand for all, unless it estimates the bins."""
        backend, samples = counting.backend, counting.arrays[self.dim]
        masks, dtype = counting.get_masks(), self.host_dtype
        # NumPy is quickest at its own arrays.
        if isinstance(bins, str) and bins in BY_RANKS and backend is not NUMPY:
            if dtype.kind in "iuf" and self.is_even and not counting.is_traced():
                bins = estimate_by_ranks(backend, samples, masks, dtype, bins, range)
                check_bins("bins", (bins,))
        is_count, ends, seen = isinstance(bins, int), range, np.empty(0)
        if isinstance(bins, str):
            seen = host_edges.read_all(backend, samples, masks, f"`bins` of {bins!r}")
            seen = seen.astype(dtype, copy=False)
            check_bins("bins", (bound_bins(seen, bins, range),))
        elif is_count and range is None and not self.is_even:
            what = f"with no `range`, `{self.name}` of {self.dtype}"
            seen = host_edges.read_all(backend, samples, masks, what)
        elif is_count and range is None and bins > 0:
            extremes = counting.find_extremes(self.dim, self.dtype)
            seen = np.array(host_edges.read_range(backend, extremes), dtype)
            ends = list(seen)
        if is_count and bins > 0 and self.is_quiet and isinstance(ends, list):
            if len(ends) == 2 and all(type(end) in _SCALARS for end in ends):
                binning = self._choose_rule(*ends)
                ends = [end if type(end) in _NUMBERS else end.item() for end in ends]
                if is_plain(binning, bins, ends):
                    return Dimension(binning, bins, ends)

        seen = seen.astype(dtype, copy=False)
        edges = host_edges.ask(self.finder, self.name, seen, bins, range)
        edges = host_edges.check_edges(backend, edges)
        count = max(len(edges) - 1, 0)
        if is_foreign(edges.dtype) or not self.is_even:
            return Dimension(_POSITIONS, count, (0, count), edges=edges)
        if not (is_count or isinstance(bins, str)):
            return Dimension(TABLE, count, tables=[edges], edges=edges)
        # Such edges are rounded, so the samples must be too, or some could be lost.
        rounds = self.dtype in ("int64", "uint64")
        exact = host_edges.find_exact_bounds(self.dtype, range) * self.is_1d
        binning = TABLE._replace(rounds_samples=rounds, has_exact_bounds=bool(exact))
        return Dimension(binning, count, tables=[edges, *exact], edges=edges)

    def get_sources(self, counting: Counting, bins: Any, range: Any) -> list[Array]:
        """What the edges are made from."""
        samples = counting.arrays[self.dim]
        if is_sequence(bins) and not isinstance(bins, str):
            return [bins]
        if range is None:
            return samples.arrays if isinstance(samples, ArrayList) else [samples]
        return list(range) if isinstance(range, list | tuple) else [range]

    def tie_edges(self, counting: Counting, edges: Array, bins: Any, range: Any) -> Any:
        """Gives the caller's edges their derivatives, by what they were made from."""
        backend, samples = counting.backend, counting.arrays[self.dim]
        if is_sequence(bins) and not isinstance(bins, str):
            return backend.derive(edges, lambda given: given, bins)
        xp, last = backend.xp, edges.shape[-1] - 1

        def space(lo: Array, hi: Array) -> Array:
            steps = backend.astype(backend.arange(last + 1), "float64") / last
            return lo[..., None] * (1 - steps) + hi[..., None] * steps

        def space_extremes(samples: Array) -> Array:
            batch = counting.spec.batch if edges.ndim > 1 else ()
            axes = tuple(a for a, _ in enumerate(samples.shape) if a not in batch)
            kept, *_ = *counting.get_masks(), samples == samples
            lo = xp.amin(xp.where(kept, samples, math.inf), axes)
            return space(lo, xp.amax(xp.where(kept, samples, -math.inf), axes))

        if backend.is_sharded or isinstance(samples, stages.StandIn):
            given = self.get_sources(counting, bins, range)
            return backend.refuse_derivative(edges, "an edge of these samples", *given)
        if range is None:
            is_empty = 0 in samples.shape
            return edges if is_empty else backend.derive(edges, space_extremes, samples)
        pair = [backend.convert(backend.fetch_scalar(bound)) for bound in range]
        lo, hi = (backend.astype(bound, "float64") for bound in pair)
        return backend.derive(edges, space, lo, hi)


class Binners:
    """Those of all dimensions."""

    def __init__(self, *each: Binner) -> None:
        self.each, self.are_quiet = each, all(binner.is_quiet for binner in each)
        self.by_numbers = tuple(b.by_numbers for b in each if self.are_quiet)
        self.roundings = tuple(map(_get_rounding, self.by_numbers))

    def count_evenly(
        self, counting: Counting, bins: Any, ranges: Any, dtypes: Dtypes, density: bool
    ) -> Any:
        """The totals and the edges, if every dimension `is_plain`; or else None."""
        is_direct = self.are_quiet and counting.backend.is_eager
        if is_direct and (even := read_ranges(bins, ranges, self.roundings)):
            return counting.count(self.by_numbers, even[0], dtypes, even[1], density)
        return None
