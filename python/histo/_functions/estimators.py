"""How many bins one of NumPy's estimators, such as "fd", asks for."""

import functools
import math
import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from histo._core.backend import Backend
from histo._core.dtypes import Array, get_extremes_dtype
from histo._core.host import NUMPY
from histo._core.requests import MOST_BINS, Call, Extremes, Select, Selected
from histo._functions import shards
from histo._functions.host_edges import read_range

BY_RANKS = ("auto", "fd", "rice", "sqrt", "sturges")
"""These need only the samples' number, extremes and quartiles."""


def _subtract(high: Any, low: Any) -> Any:
    """In the arguments' type, unless that would wrap."""
    are_integers = np.result_type(high, low).kind in "iu"
    return int(high) - int(low) if are_integers else high - low


def _keep(backend: Backend, samples: Array, masks: list[Array], range: Any) -> Array:
    with backend.on_device():
        if range is not None:
            masks = [*masks, samples >= range[0], samples <= range[1]]
        if not masks:
            return samples
        kept = functools.reduce(operator.and_, masks)
        return samples[backend.xp.broadcast_to(kept, samples.shape)]


def _find_quartiles(backend: Backend, samples: Array) -> NDArray[Any]:
    call = Call(Select(dtype="float64"), [samples], (2,), (0.25, 0.75))
    if backend.is_sharded:
        return backend.to_numpy(shards.select(backend, call))
    return backend.run_for_host(call)


def _fit(range: Any) -> tuple[Any, Any] | None:
    """As NumPy takes it. It raises an error where NumPy would."""
    if range is None:
        return None
    first, last = range
    if not (first <= last and math.isfinite(first) and math.isfinite(last)):
        raise ValueError(range)
    return (first - 0.5, last + 0.5) if first == last else (first, last)


def _find_width(samples: NDArray[Any], name: str) -> Any:
    """That of a bin, to within a few percent. The samples are not all equal."""
    size, span = samples.size, np.ptp(samples)
    if name == "fd" or name == "auto" and np.lib.NumpyVersion(np.__version__) < "2.3.0":
        lower, upper = _find_quartiles(NUMPY, samples)
        return 2 * (upper - lower) / np.cbrt(size)
    if name == "stone":
        # It could ask for too many only if all samples share a bin, and then takes
        # the most that it tries.
        return span / max(100, math.isqrt(size))
    # The others ask for at most a bin for each sample, over the samples' own range.
    return span / (len(np.histogram_bin_edges(samples, name)) - 1)


def bound_bins(samples: NDArray[Any], name: str, range: Any) -> float:
    """Roughly the bins that NumPy would make, if they could be too many; else 0.

    NumPy cannot be asked, as it would allocate them, and one outlier can make 10^12.
    """
    if range is None and name not in ("auto", "fd"):
        return 0
    try:
        range, values = _fit(range), samples.astype(np.float64, copy=False).ravel()
        if range is not None:
            values = values[(values >= range[0]) & (values <= range[1])]
        with np.errstate(all="ignore"):
            if not 0 < (span := np.ptp(values)) < math.inf:
                return 0
            whole = span if range is None else float(range[1]) - float(range[0])
            is_modest = whole / span * max(values.size, 100) < MOST_BINS
            if is_modest and name not in ("auto", "fd"):
                return 0
            if not (width := _find_width(values, name)):
                return 0
            count = whole / (max(width, 1) if samples.dtype.kind in "biu" else width)
    except (TypeError, ValueError):
        # NumPy refuses these too, in its own words.
        return 0
    return int(count) if np.isfinite(count) else math.inf


def estimate_by_ranks(
    backend: Backend, samples: Array, masks: Any, dtype: Any, name: str, range: Any
) -> float:
    """NumPy's formulas, with the samples left where they are.

    It is 1 for arguments that NumPy refuses with any number of bins.
    """
    try:
        range = _fit(range)
    except (TypeError, ValueError):
        return 1
    samples = _keep(backend, backend.astype(samples, dtype.name), masks, range)
    call = Call(Extremes(dtype=get_extremes_dtype(dtype.name)), [samples])
    ends = np.array(read_range(backend, backend.run(call)), dtype)
    if not len(ends) or not np.isfinite(ends).all() or ends[0] == ends[1]:
        return 1

    size, needs_quartiles = math.prod(samples.shape), name in ("auto", "fd")
    if backend.is_sharded:
        size = int(shards.Digits(backend, Selected(samples), ()).count_all())
    lower, upper = _find_quartiles(backend, samples) if needs_quartiles else (0, 0)
    with np.errstate(all="ignore"):
        span = _subtract(ends[1], ends[0])
        widths = {
            "fd": 2.0 * (upper - lower) * size ** (-1.0 / 3.0),
            "rice": span / (2.0 * size ** (1.0 / 3)),
            "sqrt": span / np.sqrt(size),
            "sturges": span / (np.log2(size) + 1.0),
        }
        widths["auto"] = min(max(widths["fd"], widths["sqrt"] / 2), widths["sturges"])
        if not (width := widths[name]):
            return 1
        if dtype.kind in "iu":
            width = max(width, 1)
        whole = span if range is None else _subtract(range[1], range[0])
        count = np.ceil(whole / width)
    return int(count) if np.isfinite(count) else math.inf
