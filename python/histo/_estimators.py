"""How many bins one of NumPy's estimators, such as "fd", asks for."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from histo import _shards
from histo._backends.base import Backend
from histo._counting import Counting
from histo._edges import get_extremes_dtype, read_extremes
from histo._job import Array, Job

BY_RANKS = ("auto", "fd", "rice", "sqrt", "sturges")
"""These need only the samples' number, extremes and quartiles."""


class _Estimate(Exception):
    """Its argument is the number of bins."""


class _Bound(np.ndarray[Any, Any]):
    """NumPy has no function for the estimate, and one outlier can make it 10^12.

    A bound like this stops NumPy as it is about to allocate the edges.
    """

    def __array_function__(
        self, function: Any, types: Any, args: Any, kwargs: Any
    ) -> Any:
        if function is np.linspace:
            raise _Estimate(args[2] - 1)
        return super().__array_function__(function, types, args, kwargs)


def estimate_bins(samples: NDArray[Any], name: str, range: Any) -> float:
    """It is 0 for arguments that NumPy refuses, and may be infinite."""
    try:
        bounds = (samples.min(), samples.max()) if range is None else range
        watched: Any = [np.asarray(bound).view(_Bound) for bound in bounds]
        with np.errstate(all="ignore"):
            np.histogram_bin_edges(samples, name, watched)
    except _Estimate as estimate:
        return int(estimate.args[0])
    except OverflowError:
        return np.inf
    except (TypeError, ValueError):
        pass
    return 0


def _subtract(high: Any, low: Any) -> Any:
    """In the arguments' type, unless that would wrap."""
    return (
        int(high) - int(low) if np.result_type(high, low).kind in "iu" else high - low
    )


def _keep(counting: Counting, samples: Array, range: Any) -> Array:
    masks = list(counting.where)
    with counting.backend.on_device():
        if range is not None:
            masks += [samples >= range[0], samples <= range[1]]
        for mask in masks[1:]:
            masks[0] = masks[0] & mask
        if not masks:
            return samples
        return samples[counting.backend.xp.broadcast_to(masks[0], samples.shape)]


def _count(backend: Backend, samples: Array) -> int:
    if backend.is_sharded:
        return int(_shards.Digits(backend, samples, ()).count_all())
    return int(math.prod(samples.shape))


def _find_quartiles(backend: Backend, samples: Array) -> NDArray[Any]:
    job = Job("quantiles", (), (2,), (), "float64", options=("method-linear", "wide"))
    if backend.is_sharded:
        return backend.to_numpy(
            _shards.select(backend, job, samples, [0.25, 0.75], "linear")
        )
    return backend.to_numpy(backend.run(job, [samples], (), [0.25, 0.75]))


def estimate_by_ranks(
    counting: Counting, samples: Array, host_dtype: np.dtype[Any], name: str, range: Any
) -> float:
    """NumPy's formulas, with the samples left where they are.

    It is 1 for arguments that NumPy refuses with any number of bins.
    """
    backend = counting.backend
    try:
        if range is not None:
            first, last = range
            if not (first <= last and math.isfinite(first) and math.isfinite(last)):
                return 1
            range = (first - 0.5, last + 0.5) if first == last else (first, last)
    except (TypeError, ValueError):
        return 1
    samples = _keep(counting, backend.astype(samples, host_dtype.name), range)
    job = Job("extremes", (), (2,), (), get_extremes_dtype(host_dtype.name))
    ends = np.array(read_extremes(backend, backend.run(job, [samples])), host_dtype)
    if not len(ends) or not np.isfinite(ends).all() or ends[0] == ends[1]:
        return 1

    size = _count(backend, samples)
    lower, upper = (
        _find_quartiles(backend, samples) if name in ("auto", "fd") else (0, 0)
    )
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
        if host_dtype.kind in "iu":
            width = max(width, 1)
        count = np.ceil(
            (span if range is None else _subtract(range[1], range[0])) / width
        )
    return int(count) if np.isfinite(count) else math.inf
