"""numpy.histogram, histogram2d and histogramdd."""

import functools
import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from histo import _prepared
from histo._arguments import (
    check_bins,
    check_same_shape,
    choose_backend,
    convert,
    is_sequence,
    public,
)
from histo._backends.base import Backend
from histo._counting import Counting
from histo._dimension import Dimension
from histo._edges import get_host_dtype
from histo._job import FLOW_BINS, Array, get_precision, is_float
from histo._lists import take_samples
from histo._types import ArrayLike, Axis, Bins, Outliers, Range, Total


def _check_limit(bins: Sequence[Any], flow: bool) -> None:
    """Refuses too many bins before any edges are made."""

    def count(given: Any) -> int:
        if isinstance(given, numbers.Integral):
            return int(given)
        return (
            len(given) - 1 if is_sequence(given) and not isinstance(given, str) else 1
        )

    check_bins(
        "bins", [max(count(given), 0) + FLOW_BINS * bool(flow) for given in bins]
    )


def _check_density(density: bool | None, counting: Counting) -> None:
    if density and (counting.flow or counting.out is not None):
        raise ValueError("`density` goes with neither `out` nor `flow`")
    if density and "int" in counting.dtype:
        raise TypeError("`density` needs a `dtype` of floats")


def _to_density(
    backend: Backend, dtype: str, counts: Array, edges: list[Array], placed: list[Array]
) -> Array:
    """`placed` are the caller's copies of the edges."""
    rank = len(edges)
    with backend.on_device():
        total = counts.sum(axis=tuple(range(-rank, 0)), keepdims=True)
        for dim, widths in enumerate(map(backend.get_widths, edges, placed)):
            axes = (slice(None) if i == dim else None for i in range(rank))
            lacking = counts.ndim - widths.ndim - rank + 1
            counts = counts / widths[(*[None] * lacking, ..., *axes)]
        return backend.astype(counts / total, dtype)


def _count(
    requests: Sequence[tuple[Dimension, Any, Any]],
    per_entry: bool,
    density: bool | None,
    total: str,
    result: str,
) -> tuple[Array, list[Array]]:
    """The result in the form that the caller asked for, and the edges.

    Each request is a dimension, its `bins` and its `range`.
    """
    counting = requests[0][0].counting
    backend = counting.backend
    sources = [dimension.get_sources(*given) for dimension, *given in requests]
    are_tied = [own and _prepared.needs_derivative(backend, *own) for own in sources]
    binnings = [d.find_binning(bins, range, per_entry) for d, bins, range in requests]
    bins = tuple(max(binning.edges.shape[-1] - 1, 0) for binning in binnings)
    if 0 in bins and counting.flow:
        raise ValueError("`flow` needs `bins` to have at least two edges")
    if 0 not in bins:
        pairs = zip(binnings, counting.samples)
        counting.samples = [b.get_countable(backend, s) for b, s in pairs]
    counts = counting.count(
        tuple(binning.rule for binning in binnings),
        bins,
        total,
        "float64" if density else result,
        tables=[b.edges for b in binnings if not (b.bounds or b.bound_arrays)],
        bounds=[bound for b in binnings for bound in b.bounds],
        bound_arrays=[array for b in binnings for array in b.bound_arrays],
        is_checked=all(binning.is_checked for binning in binnings),
    )
    edges = [binning.place(backend) for binning in binnings]
    for dim, (dimension, *given) in enumerate(requests):
        if are_tied[dim]:
            edges[dim] = dimension.tie_edges(edges[dim], *given)
    if not density:
        return counts, edges
    finish = functools.partial(_to_density, backend, counting.dtype or "float64")
    return _prepared.apply(finish, counts, [b.edges for b in binnings], edges), edges


@public
def histogram(
    a: ArrayLike,
    bins: Bins = 10,
    range: Range = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
    *,
    axis: Axis = None,
    per_entry: bool = False,
    each: bool = False,
    out: Array = None,
    where: ArrayLike | None = None,
    dtype: Total = None,
    flow: bool = False,
    outliers: Outliers = "drop",
    deterministic: bool = False,
    group: object = None,
) -> tuple[Array, Array]:
    """Returns the counts and the edges, as `numpy.histogram` does.

    Integer weights are summed in 64 bits. `help(histo)` explains the keywords.

    >>> counts, edges = histogram([0.1, 0.2, 0.9], 2, (0, 1))
    >>> counts.tolist(), edges.tolist()
    ([2, 1], [0.0, 0.5, 1.0])
    """
    backend, a, axis = take_samples("a", a, each, axis, group, weights, where)
    host_dtype = get_host_dtype(backend, "a", a)
    counting = Counting(
        backend,
        "a",
        [a],
        axis,
        weights=weights,
        where=where,
        out=out,
        dtype=dtype,
        flow=flow,
        outliers=outliers,
        deterministic=deterministic,
    )
    _check_density(density, counting)
    total = result = "int64"
    if (counting.weights or each) and isinstance(bins, str):
        other = "each" if each else "weights"
        raise TypeError(f"automated estimation of `bins` does not support `{other}`")
    per_entry = per_entry or (each and range is None and not is_sequence(bins))
    if is_float(counting.weight_dtype):
        total, result = "float64", get_precision(counting.weight_dtype)
    elif counting.weights and backend.narrow("int64") != "int64":
        # 32 bits would soon wrap, so these are floats, as in `jax.numpy.histogram`.
        total = result = "float64"
    elif counting.weight_dtype == "uint64":
        total = result = "uint64"

    _check_limit([bins], counting.flow)
    (a,) = counting.samples
    dimension = Dimension(counting, np.histogram_bin_edges, "a", a, host_dtype)
    counts, (edges,) = _count(
        [(dimension, bins, range)], per_entry, density, total, result
    )
    return counts, edges


def _find_dd_edges(samples: NDArray[Any], bins: Any, range: Any) -> NDArray[Any]:
    return np.histogramdd(samples[:, np.newaxis], [bins], [range])[1][0]


def _for_each_dimension(name: str, values: Any, dimensions: int) -> Sequence[Any]:
    try:
        count = len(values)
    except TypeError:
        raise TypeError(f"`{name}` must be a sequence, not {values!r}") from None
    if count != dimensions:
        raise ValueError(
            f"`{name}` must have an entry for each of the {dimensions} dimensions"
        )
    return [values[dim] for dim in range(dimensions)]


def _split(count: int, sample: Array) -> list[Array] | None:
    """Its coordinates, if it has so many."""
    if sample.shape[-1] != count:
        return None
    return [sample[..., dim] for dim in range(count)]


def _histogramdd(
    backend: Backend,
    columns: dict[str, Array],
    bins: Any,
    range: Any,
    density: bool | None,
    axis: Axis,
    per_entry: bool,
    **keywords: Any,
) -> tuple[Array, list[Array]]:
    name, first = next(iter(columns.items()))
    for other, column in columns.items():
        check_same_shape(other, column, name, first)
    if axis is None and first.ndim != 1:
        raise ValueError(f"`{name}` must have one dimension, unless `axis` is given")
    dtypes = [get_host_dtype(backend, *item) for item in columns.items()]
    # NumPy sees all coordinates that are numbers in one dtype.
    numeric = [dtype for dtype in dtypes if dtype.kind in "biuf"]
    dtypes = [np.result_type(*numeric) if d in numeric else d for d in dtypes]
    counting = Counting(backend, name, list(columns.values()), axis, **keywords)
    _check_density(density, counting)
    total = counting.get_sum_dtype()

    count = len(columns)
    if isinstance(bins, str):
        raise ValueError("`bins` cannot be estimated in several dimensions")
    bins = _for_each_dimension(
        "bins", bins if is_sequence(bins) else [bins] * count, count
    )
    range = _for_each_dimension(
        "range", [None] * count if range is None else range, count
    )
    _check_limit(bins, counting.flow)
    dimensions = (
        Dimension(counting, _find_dd_edges, *fields)
        for fields in zip(columns, counting.samples, dtypes)
    )
    requests = list(zip(dimensions, bins, range))
    return _count(requests, per_entry, density, total, "float64")


@public
def histogramdd(
    sample: ArrayLike,
    bins: Bins = 10,
    range: Range = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
    *,
    axis: Axis = None,
    per_entry: bool = False,
    out: Array = None,
    where: ArrayLike | None = None,
    dtype: Total = None,
    flow: bool = False,
    outliers: Outliers = "drop",
    deterministic: bool = False,
    group: object = None,
) -> tuple[Array, list[Array]]:
    """Returns the counts and a list of edges, as `numpy.histogramdd` does.

    `sample` is an array whose last axis holds the coordinates, or a sequence with
    an array for each. `axis` numbers the axes of one coordinate. `help(histo)`
    explains the keywords.

    >>> histogramdd([[0, 0, 1], [0, 1, 1]], 2)[0].tolist()
    [[1.0, 1.0], [0.0, 1.0]]
    """
    if isinstance(sample, tuple | list) and sample and is_sequence(sample[0]):
        backend = choose_backend(group, *sample, weights)
        columns = {
            f"sample[{dim}]": convert(backend, "sample", column)
            for dim, column in enumerate(sample)
        }
    else:
        backend = choose_backend(group, sample, weights)
        sample = convert(backend, "sample", sample)
        if sample.ndim < 2:
            sample = sample.reshape(-1, 1)
        split = _prepared.apply(functools.partial(_split, sample.shape[-1]), sample)
        columns = {f"sample[..., {dim}]": c for dim, c in enumerate(split or ())}
    if not columns:
        raise ValueError("`sample` must have at least one coordinate")
    return _histogramdd(
        backend,
        columns,
        bins,
        range,
        density,
        axis,
        per_entry,
        weights=weights,
        where=where,
        out=out,
        dtype=dtype,
        flow=flow,
        outliers=outliers,
        deterministic=deterministic,
    )


@public
def histogram2d(
    x: ArrayLike,
    y: ArrayLike,
    bins: Bins = 10,
    range: Range = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
    *,
    axis: Axis = None,
    per_entry: bool = False,
    out: Array = None,
    where: ArrayLike | None = None,
    dtype: Total = None,
    flow: bool = False,
    outliers: Outliers = "drop",
    deterministic: bool = False,
    group: object = None,
) -> tuple[Array, Array, Array]:
    """Returns the counts and the edges of x and y, as `numpy.histogram2d` does.

    `help(histo)` explains the keywords.

    >>> histogram2d([0, 0, 1], [0, 1, 1], 2)[0].tolist()
    [[1.0, 1.0], [0.0, 1.0]]
    """
    backend = choose_backend(group, x, y, weights)
    columns = {"x": convert(backend, "x", x), "y": convert(backend, "y", y)}
    for name, column in columns.items():
        if column.ndim == 0:
            raise TypeError(f"`{name}` must be a sequence, not a number")
    if is_sequence(bins) and not isinstance(bins, str) and len(bins) not in (1, 2):
        bins = [bins, bins]
    counts, (x_edges, y_edges) = _histogramdd(
        backend,
        columns,
        bins,
        range,
        density,
        axis,
        per_entry,
        weights=weights,
        where=where,
        out=out,
        dtype=dtype,
        flow=flow,
        outliers=outliers,
        deterministic=deterministic,
    )
    return counts, x_edges, y_edges
