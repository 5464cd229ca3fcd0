"""scipy.stats.binned_statistic, and those for two and for many dimensions."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, get_args

import numpy as np

from histo import _prepared
from histo._arguments import (
    check_bins,
    check_same_shape,
    convert,
    get_dtype,
    is_sequence,
    public,
    to_integer,
)
from histo._backends import get_backend
from histo._backends.base import Backend
from histo._counting import Counting
from histo._edges import read_extremes
from histo._job import FLOW_BINS, Array, Job, get_precision
from histo._types import ArrayLike, Bins, Range, Statistic

_STATISTICS = get_args(Statistic)
_FUNCTIONS = {
    np.sum: "sum",
    np.mean: "mean",
    np.std: "std",
    np.min: "min",
    np.max: "max",
}


class BinnedStatisticResult(NamedTuple):
    statistic: Array
    bin_edges: Array
    binnumber: Array


class BinnedStatistic2dResult(NamedTuple):
    statistic: Array
    x_edge: Array
    y_edge: Array
    binnumber: Array


def _find_edges(
    backend: Backend, name: str, samples: Array, bins: Any, range: Any
) -> np.ndarray[Any, Any]:
    """SciPy's, which have the precision of the samples."""
    dtype = get_precision(get_dtype(backend, name, samples))
    if np.ndim(bins) != 0:
        edges = get_backend(bins).to_numpy(bins).astype(dtype)
    else:
        bins = to_integer("bins", bins)
        check_bins("bins", (bins,))
        if range is None:
            extremes = Counting(backend, name, [samples], None).find_extremes(
                samples, dtype
            )
            if backend.is_traced(extremes):
                raise ValueError("a traced call needs `range`, or edges as `bins`")
            range = read_extremes(backend, extremes) or (0, 1)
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


def _number_bins(backend: Backend, samples: Array, edges: Array) -> Array:
    """0 is below the edges, and the last number is above them, or NaN."""
    job = Job(
        "locate", ("explicit",), (len(edges) - 1 + FLOW_BINS,), (0,), "int64", True
    )
    return (backend.run(job, [samples], [edges]) - 1).clip(0, len(edges))


def _reduce(
    backend: Backend, statistic: str, ids: Array, values: Array, size: int
) -> Array:
    def total(*weights: Array, options: tuple[str, ...] = ()) -> Array:
        dtype = "float64" if weights else "int64"
        job = Job("count", ("ids",), (size,), (), dtype, options=options)
        return backend.astype(backend.run(job, [ids, *weights]), "float64")

    if statistic == "sum":
        return total(values)
    counts = total()
    if statistic == "count":
        return counts
    # An empty bin gives NaN, with no warning from NumPy.
    counts = backend.xp.where(counts > 0, counts, math.nan)
    if statistic in ("min", "max"):
        if statistic == "min":
            # SciPy's minimum passes over NaN, unless there is nothing else.
            is_known = values == values
            counts = backend.xp.where(total(is_known) > 0, counts, math.nan)
            values = backend.xp.where(is_known, values, math.inf)
        return total(values, options=(statistic,)) + 0 * counts
    means = total(values) / counts
    if statistic == "mean":
        return means
    # Sums of squares would cancel if the mean is far larger than the deviation.
    deviations = backend.astype(values, "float64") - backend.take(means, ids)
    error = total(deviations) / counts
    return (total(deviations * deviations) / counts - error * error).clip(0) ** 0.5


def _check_arrays(
    backend: Backend, columns: dict[str, Array], rows: list[Array]
) -> dict[str, Array]:
    """Returns the columns, masked wherever any of the arrays is."""
    name, first = next(iter(columns.items()))
    if first.ndim != 1:
        raise ValueError(f"`{name}` must have one dimension")
    for other, array in [*columns.items(), *(("values", row) for row in rows)]:
        get_dtype(backend, other, array)
        check_same_shape(other, array, name, first)
    return dict(zip(columns, backend.share_masks([*columns.values(), *rows])))


def _compute(
    columns: dict[str, Array],
    values: Array,
    statistic: Any,
    bins: Sequence[Any],
    range: Any,
) -> tuple[Array, list[Array], Array, list[Array]]:
    """The statistic, the edges, and the samples' bins, flat and by dimension."""
    _prepared.forget()
    statistic = _FUNCTIONS.get(statistic, statistic)
    if statistic not in _STATISTICS:
        raise ValueError(
            f"`statistic` must be one of {', '.join(_STATISTICS)}, not {statistic!r}"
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
    range = [None] * len(columns) if range is None else range
    if len(bins) != len(columns) or len(range) != len(columns):
        raise ValueError(
            f"`bins` and `range` need an entry for each of {len(columns)} dimensions"
        )

    edges = [
        _find_edges(backend, *item, *given)
        for item, given in zip(columns.items(), zip(bins, range))
    ]
    sizes = [len(along) + 1 for along in edges]
    check_bins("bins", sizes)
    with backend.on_device():
        numbers = [
            _number_bins(backend, *pair) for pair in zip(columns.values(), edges)
        ]
        ids = numbers[0]
        for number, size in zip(numbers[1:], sizes[1:]):
            ids = ids * size + number
        inside = (slice(1, -1),) * len(sizes)
        results = [_reduce(backend, statistic, ids, r, math.prod(sizes)) for r in rows]
        results = [result.reshape(sizes)[inside] for result in results]
        result = backend.xp.stack(results) if is_list else results[0]
        return result, list(map(backend.place_edges, edges)), ids, numbers


@public
def binned_statistic(
    x: ArrayLike,
    values: ArrayLike | None,
    statistic: Statistic = "mean",
    bins: Bins = 10,
    range: Range = None,
) -> BinnedStatisticResult:
    """A statistic of the values in each bin of `x`, as in `scipy.stats`.

    >>> binned_statistic([0, 0, 1], [1.0, 2.0, 5.0], bins=2).statistic.tolist()
    [1.5, 5.0]
    """
    if is_sequence(range) and len(range) == 2:
        range = [range]
    nested = bins if isinstance(bins, tuple | list) and len(bins) == 1 else [bins]
    result, edges, ids, _ = _compute({"x": x}, values, statistic, nested, range)
    return BinnedStatisticResult(result, edges[0], ids)


@public
def binned_statistic_2d(
    x: ArrayLike,
    y: ArrayLike,
    values: ArrayLike | None,
    statistic: Statistic = "mean",
    bins: Bins = 10,
    range: Range = None,
    expand_binnumbers: bool = False,
) -> BinnedStatistic2dResult:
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


@public
def binned_statistic_dd(
    sample: ArrayLike,
    values: ArrayLike | None,
    statistic: Statistic = "mean",
    bins: Bins = 10,
    range: Range = None,
    expand_binnumbers: bool = False,
    binned_statistic_result: BinnedStatisticResult | None = None,
) -> BinnedStatisticResult:
    """The same in any number of dimensions, as in `scipy.stats`.

    `sample` has a row for each point, or is a sequence with an array for each
    coordinate. `binned_statistic_result` gives the edges of an earlier call.

    >>> binned_statistic_dd([[0, 1, 1]], [3.0, 4.0, 9.0], "max", 2).statistic.tolist()
    [3.0, 9.0]
    """
    if isinstance(sample, tuple | list):
        coordinates = sample if sample and is_sequence(sample[0]) else [sample]
    else:
        points = convert(get_backend(sample), "sample", sample)
        coordinates = [points] if points.ndim == 1 else list(points.T)
    columns = {f"sample[{dim}]": column for dim, column in enumerate(coordinates)}
    if binned_statistic_result is not None:
        bins = binned_statistic_result.bin_edges
    each = bins if is_sequence(bins) else [bins] * len(columns)
    result, edges, ids, numbers = _compute(columns, values, statistic, each, range)
    if expand_binnumbers and len(numbers) > 1:
        ids = get_backend(ids).xp.stack(numbers)
    return BinnedStatisticResult(result, edges, ids)
