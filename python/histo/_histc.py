"""torch.histc."""

import math
import numbers
from typing import Any

import numpy as np

from histo._arguments import (
    Axis,
    check_bins,
    choose_backend,
    convert,
    get_batch,
    get_dtype,
    public,
    to_integer,
)
from histo._backends.base import Backend
from histo._edges import find_extremes, read_extremes
from histo._job import FLOW_BINS, Array, Job, get_precision, is_float
from histo._out import add_to
from histo._subclasses import is_masked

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
    with np.errstate(all="ignore"):
        first, last = np.array([lo, hi]).astype(precision)
        width = last - first
    if not math.isfinite(width):
        raise RuntimeError(f"{culprit}: range of [{lo}, {hi}] is not finite")
    # The compiler moves equal bounds apart.
    if not (width > 0 or lo == hi):
        raise RuntimeError(f"{culprit}: max must be larger than min, in {precision}")


@public
def histc(
    input: Array,
    bins: int = 100,
    min: float = 0,
    max: float = 0,
    *,
    axis: Axis = None,
    out: Array = None,
    flow: bool = False,
    group: object = None,
) -> Array:
    """Counts in even bins from `min` to `max`, as `torch.histc` does.

    If they are equal, the range is that of the input. The result has the input's
    dtype if that can hold every count, and otherwise 64 bits. `help(histo)`
    explains the keywords.
    """
    backend = choose_backend(group, input)
    input = convert(backend, "input", input)
    dtype = get_dtype(backend, "input", input)
    precision = get_precision(dtype)
    batch = get_batch(axis, input.ndim)
    bins = to_integer("bins", bins)
    if bins <= 0:
        raise RuntimeError(f"`bins` must be > 0, but got {bins}")
    bins += FLOW_BINS * bool(flow)
    check_bins("bins", (bins,))

    culprit, tables = "`min` and `max`", []
    bounds = [_to_float("min", min), _to_float("max", max)]
    if bounds[0] == bounds[1]:
        culprit, extremes = "`input`", find_extremes(backend, input, precision)
        if backend.is_traced(extremes):
            tables, bounds = [extremes], []
        else:
            bounds = read_extremes(backend, extremes).tolist() or bounds
    if bounds:
        _check_range(culprit, bounds[0], bounds[1], precision)

    rule = f"histc{precision[-2:]}"
    job = Job("count", (rule,), (bins,), batch, "int64", bool(flow))
    counts = backend.run(job, [input], tables, bounds)
    if out is not None:
        return add_to(backend, out, counts)
    samples = math.prod(n for i, n in enumerate(input.shape) if i not in batch)
    return backend.astype(counts, _get_result_dtype(backend, dtype, samples))
