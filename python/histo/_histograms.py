"""numpy.histogram, histogram2d and histogramdd."""

import builtins
import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from histo._arguments import (
    Axis,
    check_bins,
    check_same_shape,
    choose_backend,
    convert,
    convert_weights,
    get_batch,
    public,
)
from histo._backends.base import Backend
from histo._edges import Binning, find_binning, get_host_dtype
from histo._job import FLOW_BINS, Array, Job, get_precision, is_float
from histo._out import add_to, get_sum_dtype


def _count(
    backend: Backend,
    samples: Sequence[Array],
    weights: Array,
    binnings: Sequence[Binning],
    batch: tuple[int, ...],
    dtype: str,
    flow: bool,
    deterministic: bool,
) -> Array:
    bins = tuple(max(len(binning.edges) - 1, 0) for binning in binnings)
    if 0 in bins and flow:
        raise ValueError("`flow` needs `bins` to have at least two edges")
    bins = tuple(size + FLOW_BINS * bool(flow) for size in bins)
    check_bins("bins", bins)
    rules = tuple(binning.rule for binning in binnings)
    job = Job("count", rules, bins, batch, dtype, bool(flow), bool(deterministic))
    if 0 in bins:
        return backend.zeros(job.get_result_shape(samples[0].shape), dtype)
    samples = [b.get_countable(backend, s) for b, s in zip(binnings, samples)]
    return backend.run(
        job,
        samples if weights is None else [*samples, weights],
        [binning.edges for binning in binnings if not binning.bounds],
        [bound for binning in binnings for bound in binning.bounds],
    )


def _check_limit(bins: Sequence[Any], flow: bool) -> None:
    """Refuses too many bins before any edges are made."""

    def count(given: Any) -> int:
        if isinstance(given, numbers.Integral):
            return int(given)
        return (
            len(given) - 1 if _is_sequence(given) and not isinstance(given, str) else 1
        )

    check_bins(
        "bins", [max(count(given), 0) + FLOW_BINS * bool(flow) for given in bins]
    )


def _check_density(density: bool | None, out: Array, flow: bool) -> None:
    if density and (flow or out is not None):
        raise ValueError("`density` goes with neither `out` nor `flow`")


def _to_density(backend: Backend, counts: Array, widths: Sequence[Array]) -> Array:
    counts = backend.astype(counts, "float64")
    axes = range(counts.ndim - len(widths), counts.ndim)
    total = counts.sum(axis=tuple(axes), keepdims=True)
    for axis, along in zip(axes, widths):
        shape = [len(along) if i == axis else 1 for i in range(counts.ndim)]
        counts = counts / along.reshape(shape)
    return counts / total


def _finish(
    backend: Backend,
    counts: Array,
    binnings: Sequence[Binning],
    density: bool | None,
    out: Array,
    dtype: str,
) -> tuple[Array, list[Array]]:
    """The result in the form that the caller asked for, and the edges."""
    edges = [binning.place(backend) for binning in binnings]
    if density:
        with backend.on_device():
            widths = [backend.get_widths(b.edges, e) for b, e in zip(binnings, edges)]
            return _to_density(backend, counts, widths), edges
    if out is not None:
        return add_to(backend, out, counts), edges
    return backend.astype(counts, dtype), edges


@public
def histogram(
    a: Array,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: Array = None,
    *,
    axis: Axis = None,
    out: Array = None,
    flow: bool = False,
    deterministic: bool = False,
    group: object = None,
) -> tuple[Array, Array]:
    """Returns the counts and the edges, as `numpy.histogram` does.

    Integer weights are summed in 64 bits. `help(histo)` explains the keywords.
    """
    backend = choose_backend(group, a, weights)
    a = convert(backend, "a", a)
    dtype = get_host_dtype(backend, "a", a)
    batch = get_batch(axis, a.ndim)
    _check_density(density, out, flow)
    total = result_dtype = "int64"
    if weights is not None:
        weights = convert_weights(backend, weights, "a", a)
        a, weights = backend.share_masks([a, weights])
        if isinstance(bins, str):
            raise TypeError("automated estimation of `bins` does not support `weights`")
        kind = backend.get_dtype(weights)
        if is_float(kind):
            total, result_dtype = "float64", get_precision(kind)
        elif kind in ("uint64", backend.narrow("uint64")):
            total = result_dtype = "uint64"

    _check_limit([bins], flow)
    binning = find_binning(backend, np.histogram_bin_edges, "a", a, dtype, bins, range)
    counts = _count(backend, [a], weights, [binning], batch, total, flow, deterministic)
    result, (edges,) = _finish(backend, counts, [binning], density, out, result_dtype)
    return result, edges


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


def _is_sequence(value: Any) -> bool:
    return hasattr(value, "__len__") and getattr(value, "ndim", 1) != 0


def _histogramdd(
    backend: Backend,
    columns: dict[str, Array],
    bins: Any,
    range: Any,
    density: bool | None,
    weights: Array,
    axis: Axis,
    out: Array,
    flow: bool,
    deterministic: bool,
) -> tuple[Array, list[Array]]:
    (name, first), samples = next(iter(columns.items())), list(columns.values())
    for other, column in columns.items():
        check_same_shape(other, column, name, first)
    if axis is None and first.ndim != 1:
        raise ValueError(f"`{name}` must have one dimension, unless `axis` is given")
    dtypes = [get_host_dtype(backend, *item) for item in columns.items()]
    # NumPy sees all coordinates that are numbers in one dtype.
    numeric = [dtype for dtype in dtypes if dtype.kind in "biuf"]
    dtypes = [np.result_type(*numeric) if d in numeric else d for d in dtypes]
    batch = get_batch(axis, first.ndim)
    _check_density(density, out, flow)
    if weights is None:
        samples, total = list(backend.share_masks(samples)), "int64"
    else:
        weights = convert_weights(backend, weights, name, first)
        *samples, weights = backend.share_masks([*samples, weights])
        total = get_sum_dtype(backend, weights, out)

    count = len(columns)
    if isinstance(bins, str):
        raise ValueError("`bins` cannot be estimated in several dimensions")
    bins = _for_each_dimension(
        "bins", bins if _is_sequence(bins) else [bins] * count, count
    )
    range = _for_each_dimension(
        "range", [None] * count if range is None else range, count
    )
    _check_limit(bins, flow)
    binnings = [
        find_binning(backend, _find_dd_edges, *arguments)
        for arguments in zip(columns, samples, dtypes, bins, range)
    ]
    counts = _count(
        backend, samples, weights, binnings, batch, total, flow, deterministic
    )
    return _finish(backend, counts, binnings, density, out, "float64")


@public
def histogramdd(
    sample: Array,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: Array = None,
    *,
    axis: Axis = None,
    out: Array = None,
    flow: bool = False,
    deterministic: bool = False,
    group: object = None,
) -> tuple[Array, list[Array]]:
    """Returns the counts and a list of edges, as `numpy.histogramdd` does.

    `sample` is an array whose last axis holds the coordinates, or a sequence with
    an array for each. `axis` numbers the axes of one coordinate. `help(histo)`
    explains the keywords.
    """
    if isinstance(sample, tuple | list) and sample and _is_sequence(sample[0]):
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
        columns = {
            f"sample[..., {dim}]": sample[..., dim]
            for dim in builtins.range(sample.shape[-1])
        }
    if not columns:
        raise ValueError("`sample` must have at least one coordinate")
    return _histogramdd(
        backend, columns, bins, range, density, weights, axis, out, flow, deterministic
    )


@public
def histogram2d(
    x: Array,
    y: Array,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: Array = None,
    *,
    axis: Axis = None,
    out: Array = None,
    flow: bool = False,
    deterministic: bool = False,
    group: object = None,
) -> tuple[Array, Array, Array]:
    """Returns the counts and the edges of x and y, as `numpy.histogram2d` does.

    `help(histo)` explains the keywords.
    """
    backend = choose_backend(group, x, y, weights)
    columns = {"x": convert(backend, "x", x), "y": convert(backend, "y", y)}
    for name, column in columns.items():
        if column.ndim == 0:
            raise TypeError(f"`{name}` must be a sequence, not a number")
    if _is_sequence(bins) and not isinstance(bins, str) and len(bins) not in (1, 2):
        bins = [bins, bins]
    counts, (x_edges, y_edges) = _histogramdd(
        backend, columns, bins, range, density, weights, axis, out, flow, deterministic
    )
    return counts, x_edges, y_edges
