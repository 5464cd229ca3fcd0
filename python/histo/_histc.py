"""torch.histc."""

import math
import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np

from histo import _prepared
from histo._arguments import (
    check_bins,
    get_dtype,
    public,
    to_integer,
)
from histo._backends.base import Backend
from histo._bounds import check_no_bounds, find_bound_arrays, split_pairs
from histo._counting import Counting
from histo._edges import read_extremes
from histo._job import FLOW_BINS, Array, get_precision, is_float
from histo._lists import take_samples
from histo._subclasses import is_masked
from histo._types import ArrayLike, Axis, Outliers, Total

_LARGEST_FLOAT32 = 3e38
_EXACT_BITS = {"bool": 0, "bfloat16": 8, "float16": 11, "float32": 24, "float64": 53}


def _get_result_dtype(backend: Backend, dtype: str, samples: float) -> str:
    """That of the input as in PyTorch, unless a count could be too large for it."""
    most = 2 ** _EXACT_BITS[dtype] if dtype in _EXACT_BITS else np.iinfo(dtype).max
    if backend.holds_all_samples and samples <= most:
        return dtype
    return "float64" if is_float(dtype) else "int64"


def _to_float(name: str, value: Any) -> float:
    if is_masked(value):
        raise ValueError(f"`{name}` is masked")
    is_number = isinstance(value, numbers.Real) or getattr(value, "ndim", 1) == 0
    if not (is_number or type(value).__name__ in ("SymInt", "SymFloat")):
        raise TypeError(f"`{name}` must be a number, not {value!r}")
    return float(value)


def _check_range(culprit: str, lo: float, hi: float, precision: str) -> None:
    # Most ranges are plainly wide enough, and NumPy takes microseconds to say so.
    size = abs(lo) + abs(hi)
    if size < _LARGEST_FLOAT32 and hi - lo > 1e-6 * size + 1e-30:
        return
    with np.errstate(all="ignore"):
        first, last = np.array([lo, hi]).astype(precision)
        width = last - first
    if not math.isfinite(width):
        raise RuntimeError(f"{culprit}: range of [{lo}, {hi}] is not finite")
    # The compiler moves equal bounds apart.
    if not (width > 0 or lo == hi):
        raise RuntimeError(f"{culprit}: max must be larger than min, in {precision}")


def _are_equal_numbers(lo: Any, hi: Any) -> bool:
    return all(isinstance(bound, numbers.Real) for bound in (lo, hi)) and lo == hi


def _find_bounds(
    counting: Counting, lo: Any, hi: Any, precision: str
) -> tuple[list[float], Sequence[Array]]:
    """They are numbers, or else arrays."""
    backend, (samples,) = counting.backend, counting.samples
    narrowed = backend.narrow(precision)
    if arrays := find_bound_arrays(counting, "`min` and `max`", lo, hi, narrowed):
        if arrays[0].shape:
            return [], arrays
        # Only the device knows whether they are equal.
        found = split_pairs(counting.find_extremes(samples, narrowed))
        with backend.on_device():
            are_equal = arrays[0] == arrays[1]
            return [], [
                backend.xp.where(are_equal, *pair) for pair in zip(found, arrays)
            ]

    def check_given(lo: float, hi: float) -> list[Any] | None:
        if lo == hi:
            return None
        _check_range("`min` and `max`", lo, hi, precision)
        return []

    def read_found(extremes: Array) -> list[float]:
        found = read_extremes(backend, extremes) or given
        _check_range("`input`", found[0], found[1], precision)
        return found

    given = [_to_float("min", lo), _to_float("max", hi)]
    if any(given) and _prepared.apply(check_given, *given) is not None:
        return given, []
    extremes = counting.find_extremes(samples, precision)
    if backend.is_traced(extremes):
        return [], split_pairs(extremes)
    return _prepared.apply(read_found, extremes, waits=True), []


@public
def histc(
    input: ArrayLike,
    bins: int = 100,
    min: float | ArrayLike = 0,
    max: float | ArrayLike = 0,
    *,
    axis: Axis = None,
    per_entry: bool = False,
    each: bool = False,
    out: Array = None,
    where: ArrayLike | None = None,
    dtype: Total = None,
    flow: bool = False,
    outliers: Outliers = "drop",
    group: object = None,
) -> Array:
    """Counts in even bins from `min` to `max`, as `torch.histc` does.

    If they are equal, the range is that of the input. The result has the input's
    dtype if that can hold every count, and otherwise 64 bits. `out` is overwritten.
    `help(histo)` explains the other keywords.

    >>> histc([1.0, 2.0, 1.0], 4, 0, 3).tolist()
    [0.0, 2.0, 1.0, 0.0]
    """
    backend, input, axis = take_samples("input", input, each, axis, group, where)
    sample_dtype = get_dtype(backend, "input", input)
    precision = get_precision(sample_dtype)
    counting = Counting(
        backend,
        "input",
        [input],
        axis,
        where=where,
        out=out,
        dtype=dtype,
        flow=flow,
        outliers=outliers,
    )
    bins = to_integer("bins", bins)
    if bins <= 0:
        raise RuntimeError(f"`bins` must be > 0, but got {bins}")
    check_bins("bins", (bins + FLOW_BINS * counting.flow,))

    if per_entry or each and _are_equal_numbers(min, max):
        check_no_bounds(_are_equal_numbers(min, max) and (each or min == 0))
        extremes = counting.find_extremes(input, precision, per_entry=True)
        bounds, arrays = list[float](), split_pairs(extremes)
    else:
        bounds, arrays = _find_bounds(counting, min, max, precision)
    if counting.batch:
        # The dtype depends on the size of an entry.
        _prepared.forget()
    # The extremes of integers are always a valid range.
    is_valid = _are_equal_numbers(min, max) and not is_float(sample_dtype)
    samples = math.prod(n for i, n in enumerate(input.shape) if i not in counting.batch)
    return counting.count(
        (f"{'each-' * bool(arrays)}histc{precision[-2:]}",),
        (bins,),
        "int64",
        _get_result_dtype(backend, sample_dtype, samples),
        bounds=bounds,
        bound_arrays=list(map(counting.spread, arrays)),
        is_checked=is_valid or not arrays,
        overwrites=True,
    )
