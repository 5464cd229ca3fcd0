"""scipy.stats.binned_statistic, and those for two and for many dimensions."""

import math
import warnings
from collections.abc import Callable, Sequence
from typing import Any, Generic, Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from histo._core import arguments, requests
from histo._core.arguments import check_bins, check_dtype, convert, is_sequence
from histo._core.backend import Backend
from histo._core.dtypes import Array, get_name, get_precision, is_float
from histo._core.frameworks import get_backend
from histo._core.requests import FLOW_BINS, Binning, Call, Count, Locate, Select
from histo._functions.histograms import for_each, take_columns
from histo._functions.host_edges import read_range
from histo._functions.order import sort_by_bin
from histo._functions.public import public
from histo._functions.types import A, ArrayLike, Bins, Range, Samples

_Named: TypeAlias = Literal["count", "sum", "mean", "std", "min", "max", "median"]
Statistic: TypeAlias = _Named | Callable[[Any], Any]
_STATISTICS = get_args(_Named)
_FUNCTIONS = {getattr(np, name): name for name in _STATISTICS if name != "count"}


class BinnedStatisticResult(NamedTuple, Generic[A]):
    statistic: A
    bin_edges: Any
    """An array, or a list of one for each dimension."""
    binnumber: A


class BinnedStatistic2dResult(NamedTuple, Generic[A]):
    statistic: A
    x_edge: A
    y_edge: A
    binnumber: A


def _find_edges(
    backend: Backend, dtype: str, name: str, samples: Array, bins: Any, range: Any
) -> np.ndarray[Any, Any]:
    """SciPy's, in that dtype."""
    if np.ndim(bins) != 0:
        edges = get_backend(bins).to_numpy(bins).astype(dtype)
    else:
        bins = arguments.to_integer("bins", bins)
        check_bins("bins", (bins,))
        if range is None:
            extremes = backend.run(Call(requests.Extremes(dtype=dtype), [samples]))
            if backend.is_traced(extremes):
                raise ValueError("a traced call needs `range`, or edges as `bins`")
            range = read_range(backend, extremes) or (0, 1)
        lo, hi = map(float, range)
        if not (math.isfinite(hi - lo) and lo <= hi):
            raise ValueError(
                f"the range of `{name}`, [{lo}, {hi}], must be finite and in order"
            )
        margin = 0.5 * (lo == hi)
        edges = np.linspace(lo - margin, hi + margin, max(bins, 0) + 1, dtype=dtype)
    if edges.ndim != 1 or len(edges) < 2 or not (edges[:-1] < edges[1:]).all():
        raise ValueError("`bins` must give at least two edges, and they must increase")
    return edges


def _find_last_counted(edges: np.ndarray[Any, Any]) -> Any:
    """The greatest number that SciPy rounds to the last edge, and so counts."""
    last = edges[-1]
    with np.errstate(all="ignore"):
        if not np.isfinite(digits := -np.log10(np.diff(edges).min())):
            return last
        decimals = int(digits) + 6
        if not np.isfinite(rounded := np.around(last, decimals)):
            return last
        tie = edges.dtype.type(float(rounded) + 0.5 * 10.0**-decimals)
        near = tie + np.spacing(tie) * np.arange(-16, 17, dtype=edges.dtype)
        return near[np.around(near, decimals) == rounded].max(initial=last)


def _number_bins(backend: Backend, samples: Array, edges: Array) -> Array:
    """0 is below the edges, and the last number is above them, or NaN."""
    rounds = get_name(samples.dtype) in ("int64", "uint64")
    binnings = (Binning("table", rounds_samples=rounds),)
    request = Locate(dtype="int64", batch=(0,), binnings=binnings, outliers="flow")
    table = np.append(edges[:-1], _find_last_counted(edges))
    call = Call(request, [samples], (len(edges) - 1 + FLOW_BINS,), (), [table])
    return (backend.run(call) - 1).clip(0, len(edges))


def _find_medians(backend: Backend, ids: Array, values: Array, size: int) -> Array:
    """SciPy ranks NaN above all numbers."""
    dtype = get_name(values.dtype)
    dtype = dtype if is_float(dtype) else "float64"
    request = Select(dtype=dtype, method="mean", nans="last", has_ids=True)
    medians = backend.run(Call(request, [values, ids], (size, 1), [0.5]))
    return backend.astype(medians[:, 0], "float64")


def _is_complex(array: Array) -> bool:
    return "complex" in get_name(array.dtype)


def _call_on_bins(
    backend: Backend, statistic: Any, ids: Array, values: Array, size: int
) -> Array:
    """An empty bin has what the function makes of no values, or NaN if it raises."""
    if backend.is_traced(ids):
        raise ValueError("a function as `statistic` cannot be traced")
    _, offsets, order, _ = sort_by_bin(ids, length=size, only=("offsets", "order"))
    ends = backend.to_numpy(offsets)
    ordered, filled = backend.take(values, order[: ends[-1]]), np.diff(ends) != 0
    with warnings.catch_warnings(action="ignore"), np.errstate(invalid="ignore"):
        try:
            results = [statistic(ordered[:0])]
        except Exception:
            results = [math.nan]
    for bin in np.flatnonzero(filled):
        results.append(statistic(ordered[ends[bin] : ends[bin + 1]]))
    numbers = [backend.convert(result).reshape(()) for result in results]
    is_complex = any(map(_is_complex, numbers))

    def widen(number: Array) -> Array:
        if not is_complex:
            return backend.astype(number, "float64")
        number = number + 0j
        real, imag = (backend.astype(n, "float64") for n in (number.real, number.imag))
        return real + 1j * imag

    table = backend.xp.stack([widen(number) for number in numbers])
    return backend.take(table, backend.convert(filled.cumsum() * filled))


def _reduce(
    backend: Backend, statistic: Any, ids: Array, values: Array, size: int
) -> Array:
    def total(*weights: Array, combiner: Any = "sum") -> Array:
        dtype = "float64" if weights else "int64"
        request = Count(dtype=dtype, weights=len(weights), combiner=combiner)
        totals = backend.run(Call(request, [ids, *weights], (size,)))
        return backend.astype(totals, "float64")

    if callable(statistic):
        return _call_on_bins(backend, statistic, ids, values, size)
    if _is_complex(values) and statistic != "count":
        if statistic not in ("sum", "mean", "std"):
            raise TypeError(f"complex `values` have no order, and so no {statistic}")
        real = _reduce(backend, statistic, ids, values.real, size)
        imag = _reduce(backend, statistic, ids, values.imag, size)
        return backend.xp.hypot(real, imag) if statistic == "std" else real + 1j * imag
    if statistic == "median":
        return _find_medians(backend, ids, values, size)
    if statistic == "sum":
        return total(values)
    counts = total()
    if statistic == "count":
        return counts
    xp, is_filled = backend.xp, counts > 0
    if statistic == "min":
        # SciPy's minimum passes over NaN, unless there is nothing else.
        is_known = values == values
        is_filled = total(is_known) > 0
        values = xp.where(is_known, values, math.inf)
    if statistic in ("min", "max"):
        return xp.where(is_filled, total(values, combiner=statistic), math.nan)
    # No step makes a NaN or an infinity of its own, which a derivative would spread.
    counts = counts.clip(1)
    result = total(values) / counts
    if statistic == "std":
        # Sums of squares would cancel if the mean is far larger than the deviation.
        deviations = backend.astype(values, "float64") - backend.take(result, ids)
        error = total(deviations) / counts
        variances = total(deviations * deviations) / counts - error * error
        is_flat = variances <= 0
        result = xp.where(is_flat, 0.0, xp.where(is_flat, 1.0, variances) ** 0.5)
    return xp.where(is_filled, result, math.nan)


def _check_arrays(
    backend: Backend, columns: dict[str, Array], rows: list[Array]
) -> dict[str, Array]:
    """Returns the columns, masked wherever any of the arrays is."""
    name, first = next(iter(columns.items()))
    if first.ndim != 1:
        raise ValueError(f"`{name}` must have one dimension")
    reals = [row.real if _is_complex(row) else row for row in rows]
    for other, array in [*columns.items(), *(("values", row) for row in reals)]:
        check_dtype(backend, other, array.dtype)
        arguments.check_same_shape(other, array, name, first)
    return dict(zip(columns, backend.share_masks([*columns.values(), *rows])))


def _expand(
    backend: Backend, given: Array, sizes: Sequence[int], column: Array
) -> list[Array]:
    """The `binnumber` of an earlier call, as a number for each dimension."""
    name = "binned_statistic_result"
    ids = convert(backend, name, given)
    arguments.check_same_shape(name, ids[0] if ids.ndim == 2 else ids, "sample", column)
    if ids.ndim == 2:
        return list(ids)
    return [ids // math.prod(sizes[dim + 1 :]) % size for dim, size in enumerate(sizes)]


def _compute(
    columns: dict[str, Array],
    values: Array,
    statistic: Any,
    bins: Any,
    range: Any,
    known_ids: Array = None,
) -> tuple[Array, list[Array], Array, list[Array]]:
    """The statistic, the edges, and the samples' bins, flat and by dimension."""
    statistic = _FUNCTIONS.get(statistic, statistic)
    if statistic not in _STATISTICS and not callable(statistic):
        raise ValueError(
            f"`statistic` must be a function or one of {', '.join(_STATISTICS)}, "
            f"not {statistic!r}"
        )
    is_list = isinstance(values, tuple | list) and bool(values)
    is_list = is_list and bool(getattr(values[0], "shape", ()))
    backend = get_backend(*columns.values(), *(values if is_list else [values]))
    columns = {name: convert(backend, name, column) for name, column in columns.items()}
    if values is None and statistic == "count":
        values = next(iter(columns.values()))
    if not is_list:
        values = convert(backend, "values", values)
        is_list = values.ndim == 2
    rows = [convert(backend, "values", r) for r in values] if is_list else [values]
    columns = _check_arrays(backend, columns, rows * (statistic != "count"))
    count = len(columns)
    bins = for_each("bins", bins, count) if is_sequence(bins) else [bins] * count
    range = [None] * count if range is None else for_each("range", range, count)

    # Half precision would collapse the bins.
    samples = list(columns.values())
    dtypes = [get_name(column.dtype) for column in samples]
    common = np.result_type(*(get_precision(d) if is_float(d) else d for d in dtypes))
    edges = [
        _find_edges(backend, get_precision(common.name), *item, *given)
        for item, given in zip(columns.items(), zip(bins, range))
    ]
    sizes = [len(along) + 1 for along in edges]
    check_bins("bins", sizes)
    with backend.on_device():
        if known_ids is None:
            numbers = [_number_bins(backend, *own) for own in zip(samples, edges)]
        else:
            numbers = _expand(backend, known_ids, sizes, samples[0])
        ids, is_inside = numbers[0], True
        for number, size in zip(numbers[1:], sizes[1:]):
            ids = ids * size + number
        if backend.needs_derivative(*rows):
            # The value of an outlier must not reach a derivative, even if it is NaN.
            for number, size in zip(numbers, sizes):
                is_inside = is_inside & (number > 0) & (number < size - 1)
            rows = [backend.xp.where(is_inside, row, 0.0) for row in rows]
        inside = (slice(1, -1),) * len(sizes)
        results = [_reduce(backend, statistic, ids, r, math.prod(sizes)) for r in rows]
        results = [result.reshape(sizes)[inside] for result in results]
        result = backend.xp.stack(results) if is_list else results[0]
        placed, what = list(map(backend.place, edges)), "an edge of a binned statistic"
        for dim, column in enumerate(samples):
            if range[dim] is None and np.ndim(bins[dim]) == 0:
                placed[dim] = backend.refuse_derivative(placed[dim], what, column)
        return result, placed, ids, numbers


@public(waits=lambda _: True)
def binned_statistic(
    x: Samples[A],
    values: ArrayLike | None,
    statistic: Statistic = "mean",
    bins: Bins = 10,
    range: Range = None,
) -> BinnedStatisticResult[A]:
    """A statistic of the values in each bin of `x`, as in `scipy.stats`.

    A function gets the values of each bin, as an array of their own kind, and cannot be
    traced. Complex values have no min, max or median. The edges have no derivative.

    >>> binned_statistic([0, 0, 1], [1.0, 2.0, 5.0], bins=2).statistic.tolist()
    [1.5, 5.0]
    """
    if is_sequence(range) and len(range) == 2:
        range = [range]
    nested = bins if isinstance(bins, tuple | list) and len(bins) == 1 else [bins]
    result, edges, ids, _ = _compute({"x": x}, values, statistic, nested, range)
    return BinnedStatisticResult(result, edges[0], ids)


@public(waits=lambda _: True)
def binned_statistic_2d(
    x: Samples[A],
    y: ArrayLike,
    values: ArrayLike | None,
    statistic: Statistic = "mean",
    bins: Bins = 10,
    range: Range = None,
    expand_binnumbers: bool = False,
) -> BinnedStatistic2dResult[A]:
    """The same in two dimensions, as in `scipy.stats`.

    >>> binned_statistic_2d([0, 1], [0, 1], [3.0, 4.0], "sum", 2).statistic.tolist()
    [[3.0, 0.0], [0.0, 4.0]]
    """
    if not (is_sequence(bins) and len(bins) == 2):
        bins = [bins, bins]
    sample: Any = [x, y]
    result, edges, ids = binned_statistic_dd(
        sample, values, statistic, bins, range, expand_binnumbers
    )
    return BinnedStatistic2dResult(result, edges[0], edges[1], ids)


@public(waits=lambda _: True)
def binned_statistic_dd(
    sample: Samples[A],
    values: ArrayLike | None,
    statistic: Statistic = "mean",
    bins: Bins = 10,
    range: Range = None,
    expand_binnumbers: bool = False,
    binned_statistic_result: BinnedStatisticResult[Any] | None = None,
) -> BinnedStatisticResult[A]:
    """The same in any number of dimensions, as in `scipy.stats`.

    `sample` has a row for each point, or is a sequence with an array for each
    coordinate. `binned_statistic_result` gives the edges and each sample's bin, from
    an earlier call.

    >>> binned_statistic_dd([[0, 1, 1]], [3.0, 4.0, 9.0], "max", 2).statistic.tolist()
    [3.0, 9.0]
    """
    columns, known_ids = dict(zip(*take_columns(sample, values))), None
    if binned_statistic_result is not None:
        _, bins, known_ids = binned_statistic_result
    found = _compute(columns, values, statistic, bins, range, known_ids)
    result, edges, ids, numbers = found
    if expand_binnumbers and len(numbers) > 1:
        ids = get_backend(ids).xp.stack(numbers)
    return BinnedStatisticResult(result, edges, ids)
