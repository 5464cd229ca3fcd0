"""torch.histc."""

import contextlib
import math
import numbers
from typing import Any, Unpack, cast

import numpy as np

from histo._core.arguments import check_dtype, to_integer
from histo._core.backend import Backend
from histo._core.dtypes import Array, get_precision, is_float
from histo._core.requests import Binning
from histo._core.stages import spread
from histo._core.subclasses import is_masked
from histo._functions.bounds import check_no_bounds, find_bound_arrays
from histo._functions.counting import IGNORED, MARKED, Counting, Spec
from histo._functions.host_edges import read_range
from histo._functions.out import write_to
from histo._functions.public import public
from histo._functions.types import A, ArrayLike, Keywords, Samples
from histo._native import read_ranges

_ROUNDING = (2.0**-21,)  # Bounds that are 4 ulps of float32 apart stay distinct.
_EXACT_BITS = {"bool": 0, "bfloat16": 8, "float16": 11, "float32": 24, "float64": 53}


def _plan_histc(backend: Backend, spec: Spec) -> tuple[Binning, str, float]:
    """The binning for given bounds, the samples' dtype, and the most that it counts."""
    dtype = check_dtype(backend, "input", spec.dtypes[0])
    most = 2 ** _EXACT_BITS[dtype] if dtype in _EXACT_BITS else np.iinfo(dtype).max
    binning = Binning("histc", get_precision(dtype))
    return binning, dtype, most if backend.holds_all_samples else -1


def _to_float(name: str, value: Any) -> float:
    if is_masked(value):
        raise ValueError(f"`{name}` is masked")
    is_number = isinstance(value, numbers.Real) or getattr(value, "ndim", 1) == 0
    if not (is_number or type(value).__name__ in ("SymInt", "SymFloat")):
        raise TypeError(f"`{name}` must be a number, not {value!r}")
    return float(value)


def check_range(culprit: str, lo: float, hi: float, precision: str) -> None:
    # NumPy takes microseconds to say so of a range that is plainly wide enough.
    if read_ranges(1, [(lo, hi)], _ROUNDING):
        return
    with np.errstate(all="ignore"):
        first, last = np.array([lo, hi]).astype(precision)
        width = last - first
    if not math.isfinite(width):
        raise RuntimeError(f"{culprit}: range of [{lo}, {hi}] is not finite")
    # The compiler moves equal bounds apart.
    if not (width > 0 or lo == hi):
        raise RuntimeError(f"{culprit}: max must be larger than min, in {precision}")


def _count_in_any_range(
    counting: Counting, bins: int, result: str, lo: Any, hi: Any, per_entry: bool
) -> Array:
    """For bounds that are arrays, and for those that the samples have to give."""
    backend = counting.backend
    given, dtype, _ = backend.plan(_plan_histc, counting.spec)
    precision = given.precision

    def count(binning: Binning, **operands: Any) -> Any:
        return counting.count((binning,), (bins,), ("int64", result), **operands)

    found = Binning("histc", precision, "found", per_entry)
    # The extremes of integers are always a valid range.
    faults = MARKED if is_float(dtype) else IGNORED
    if per_entry:
        return count(found, faults=faults)[0]
    narrowed = backend.narrow(precision)
    if bounds := find_bound_arrays(counting, "`min` and `max`", lo, hi, narrowed):
        if not bounds[0].shape:
            # Only the device knows whether they are equal.
            own, pick = counting.find_extremes(0, narrowed), backend.xp.where
            with backend.on_device():
                are_equal = bounds[0] == bounds[1]
                ends = [pick(are_equal, own[..., i], bounds[i]) for i in (0, 1)]
            bounds = [spread(end, counting.spec.batch, 2) for end in ends]
        return count(given._replace(bounds="arrays"), bounds=bounds, faults=MARKED)

    lo, hi = _to_float("min", lo), _to_float("max", hi)
    if lo != hi:
        check_range("`min` and `max`", lo, hi, precision)
        return count(given, numbers=(lo, hi))
    if backend.is_eager and faults is IGNORED or counting.is_traced():
        return count(found, faults=faults)[0]
    counts = None
    if backend.is_eager:
        # A CPU fails for a range that is not valid, which the check below explains.
        with contextlib.suppress(ValueError):
            counts, extremes = count(found)
    if counts is None:
        extremes = counting.find_extremes(0, precision)
    lo, hi = read_range(backend, extremes) or (0, 1)
    check_range("`input`", lo, hi, precision)
    return count(given, numbers=(lo, hi)) if counts is None else counts


@public(passes_to=Counting.take_keywords)
def histc(
    input: Samples[A],
    bins: int = 100,
    min: float | ArrayLike = 0,
    max: float | ArrayLike = 0,
    *,
    per_entry: bool = False,
    each: bool = False,
    **keywords: Unpack[Keywords],
) -> A:
    """Counts in even bins from `min` to `max`, as `torch.histc` does.

    If they are equal, the range is that of the input, and a call on floats waits for
    the GPU to check it. Bounds on the device are never read, so the range of the input
    is then found too, in case they are equal.

    The result has the input's dtype if that holds the number of samples, and otherwise
    64 bits; PyTorch's counts stop at 2^24 in float32. `out` is overwritten.
    `help(histo)` explains the other keywords.

    >>> histc([1.0, 2.0, 1.0], 4, 0, 3).tolist()
    [0.0, 2.0, 1.0, 0.0]
    """
    counting = Counting(("input",), (input,), None, each, keywords)
    backend, counted = counting.backend, counting.arrays[0].shape
    binning, result, most = backend.plan(_plan_histc, counting.spec)
    if (bins := to_integer("bins", bins)) <= 0:
        raise RuntimeError(f"`bins` must be > 0, but got {bins}")
    if batch := counting.spec.batch:
        counted = [size for axis, size in enumerate(counted) if axis not in batch]
    out, counting.out = counting.out, None
    if out is not None:
        result = "int64"
    elif not math.prod(counted) <= most:
        result = "float64" if is_float(result) else "int64"

    counts: A
    ends: Any = min, max
    if not per_entry and read_ranges(1, [ends], _ROUNDING):
        counts = counting.count((binning,), (bins,), ("int64", result), ends)
    else:
        are_equal = all(isinstance(b, numbers.Real) for b in ends) and min == max
        if per_entry:
            check_no_bounds(are_equal and (each or min == 0))
        per_entry = bool(per_entry or each and are_equal)
        counts = _count_in_any_range(counting, bins, result, min, max, per_entry)
    if out is None:
        return counts
    write_to(backend, [out], [counts], resizes=True)
    return cast(A, out)
