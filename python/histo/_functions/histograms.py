"""numpy.histogram, histogram2d and histogramdd."""

import functools
from collections.abc import Sequence
from itertools import chain
from typing import Any, TypeAlias, Unpack

import numpy as np
from numpy.typing import NDArray

from histo._core import stages
from histo._core.arguments import check_bins, check_dtype, convert, is_sequence
from histo._core.backend import Backend
from histo._core.dtypes import Array, get_precision, is_float
from histo._core.frameworks import get_backend
from histo._core.requests import FLOW_BINS, Binning
from histo._functions.binning import TABLE, Binner, Dimension, is_plain
from histo._functions.counting import IGNORED, RAISED, Counting, Spec
from histo._functions.host_edges import find_positions, is_foreign
from histo._functions.public import public
from histo._functions.types import A, ArrayLike, Bins, Keywords, Range, Samples

_Asked: TypeAlias = tuple[Sequence[Binner], Sequence[Any], Sequence[Any]]
"""Each dimension's binner, `bins` and `range`."""
_Dtypes: TypeAlias = tuple[str, str]
"""Those in which the totals are summed, and returned."""


def _get_host_dtype(backend: Backend, name: str, dtype: Any) -> Any:
    """That in which NumPy sees the samples. Edges in half precision would collapse."""
    if backend.holds_numpy and is_foreign(dtype):
        return dtype
    dtype = check_dtype(backend, name, dtype)
    return np.dtype(get_precision(dtype) if is_float(dtype) else dtype)


def plan_histogram(backend: Backend, spec: Spec, name: str) -> tuple[Binner, _Dtypes]:
    dtype = _get_host_dtype(backend, name, spec.dtypes[0])
    binner = Binner(spec, 0, name, dtype, np.histogram_bin_edges)
    if is_float(spec.weight_dtype):
        return binner, ("float64", get_precision(spec.weight_dtype))
    if spec.weights and backend.narrow("int64") != "int64":
        # 32 bits would soon wrap, so these are floats, as in `jax.numpy.histogram`.
        return binner, ("float64", "float64")
    total = "uint64" if spec.weight_dtype == "uint64" else "int64"
    return binner, (total, total)


def _find_dd_edges(samples: NDArray[Any], bins: Any, range: Any) -> NDArray[Any]:
    return np.histogramdd(samples[:, np.newaxis], [bins], [range])[1][0]


def _plan_dimensions(backend: Backend, spec: Spec, names: Any) -> list[Binner]:
    dtypes = [_get_host_dtype(backend, *pair) for pair in zip(names, spec.dtypes)]
    # NumPy sees all coordinates that are numbers in one dtype.
    numeric = [dtype for dtype in dtypes if dtype.kind in "biuf"]
    dtypes = [np.result_type(*numeric) if d in numeric else d for d in dtypes]
    return [
        Binner(spec, dim, name, dtype, _find_dd_edges)
        for dim, (name, dtype) in enumerate(zip(names, dtypes))
    ]


def _check_limit(spec: Spec, all_bins: Sequence[Any]) -> None:
    """Refuses too many bins before any edges are made."""
    counts = []
    for bins in all_bins:
        is_count = isinstance(bins, int | np.integer)
        is_list = is_sequence(bins) and not isinstance(bins, str)
        count = int(bins) if is_count else len(bins) - 1 if is_list else 1
        counts.append(max(count, 0) + FLOW_BINS * (spec.outliers == "flow"))
    check_bins("bins", counts)


def _count_at_once(
    counting: Counting, asked: _Asked, dtypes: _Dtypes, density: bool
) -> Any:
    """The usual eager call, all of whose results come from one compiled function.

    Edges that are arrays, and ranges that the samples give, are checked afterwards. It
    returns None if such a check fails, or if the call is not so plain.
    """
    (binners, all_bins, ranges), (total, result) = asked, dtypes
    binnings: tuple[Binning, ...] = ()
    limits: list[float] = []
    sizes, tables = [], []
    for binner in binners:
        bins, range = all_bins[binner.dim], ranges[binner.dim]
        if binner.takes_numbers(bins, range):
            binnings += (binner.by_numbers,)
            limits += range
        elif range is None and type(bins) is int and bins > 0 and binner.is_quiet:
            binnings += (binner.by_samples,)
        elif binner.takes_table(bins):
            binnings += (TABLE,)
            tables.append(bins)
            bins = bins.shape[0] - 1
        else:
            return None
        sizes.append(bins)
    if len(limits) == 2 * len(sizes):
        return counting.count(
            binnings, sizes, total, result, limits, (), (), IGNORED, density
        )
    backend, arrays = counting.backend, [*counting.arrays, *tables]
    if not (counting.out is None and backend.are_plain(arrays) and backend.can_wait()):
        return None
    if backend.needs_derivative(*arrays) or 0 in arrays[0].shape:
        return None
    try:
        operands = limits, tables, (), RAISED if tables else IGNORED
        made = counting.count(binnings, sizes, total, result, *operands, density)
    except ValueError:
        return None
    # After the totals come the even edges, and then the ranges that were found.
    counts, *made = made if type(made) is tuple else [made]
    edges = [(tables if binning is TABLE else made).pop(0) for binning in binnings]
    for binning, bins in zip(binnings, sizes):
        if binning.bounds == "found":
            if not is_plain(binning, bins, *backend.read(made.pop(0))):
                return None
    return counts, *edges


def _count_dimensions(
    counting: Counting, dimensions: list[Dimension], dtypes: _Dtypes, density: bool
) -> list[Array]:
    """The totals and the edges."""
    binnings, bins, numbers, bounds, tables, faults, given = zip(*dimensions)
    if 0 in bins and counting.spec.outliers == "flow":
        raise ValueError("`flow` needs `bins` to have at least two edges")
    for dim, dimension in enumerate(dimensions):
        if dimension.takes_positions() and 0 not in bins:
            find = functools.partial(find_positions, dimension.edges)
            samples = counting.arrays[dim]
            counting.arrays[dim] = counting.backend.map(find, [samples], "float64")
    operands = [*chain(*numbers)], [*chain(*tables)], [*chain(*bounds)]
    results = counting.count(binnings, bins, *dtypes, *operands, max(faults), density)
    made = iter(results if isinstance(results, tuple) else [results])
    return [next(made), *(next(made) if own is None else own for own in given)]


def _count(
    counting: Counting, asked: _Asked, dtypes: _Dtypes, per_entry: bool, density: bool
) -> Any:
    """The result in the form that the caller asked for, and each dimension's edges."""
    backend, spec = counting.backend, counting.spec
    if density:
        if spec.outliers == "flow" or counting.out is not None:
            raise ValueError("`density` goes with neither `out` nor `flow`")
        if "int" in spec.dtype:
            raise TypeError("`density` needs a `dtype` of floats")
        dtypes = dtypes[0], "float64"
    if backend.is_eager and not per_entry:
        if found := _count_at_once(counting, asked, dtypes, density):
            return found

    _check_limit(spec, asked[1])
    requests = list(zip(*asked))
    dimensions = [b.bin(counting, n, own, per_entry) for b, n, own in requests]
    sources = [b.get_sources(counting, n, own) for b, n, own in requests]
    tied = [backend.needs_derivative(*own) for own in sources]
    # Edges with a derivative, or of a dtype that only NumPy has, stay outside.
    divides = density and any([*tied, *map(Dimension.takes_positions, dimensions)])
    is_fused = density and not divides
    counts, *edges = _count_dimensions(counting, dimensions, dtypes, is_fused)
    placed = list(map(backend.place, edges))
    for dim, (binner, *own) in enumerate(requests):
        if tied[dim]:
            placed[dim] = binner.tie_edges(counting, placed[dim], *own)
    if divides:
        counts = stages.to_density(backend, counts, edges, placed)
        counts = backend.astype(counts, spec.dtype or "float64")
    return counts, *placed


def _has_estimator(given: dict[str, Any]) -> bool:
    return isinstance(given.get("bins"), str)


@public(np.histogram, waits=_has_estimator, passes_to=Counting.take_keywords)
def histogram(
    a: Samples[A],
    bins: Bins = 10,
    range: Range = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
    *,
    per_entry: bool = False,
    each: bool = False,
    **keywords: Unpack[Keywords],
) -> tuple[A, A]:
    """Returns the counts and the edges, as `numpy.histogram` does.

    With no `range`, or with edges that are on a GPU, the call waits to check
    them, unless it is traced. NaN among the edges is a `ValueError`, and integer edges
    are compared exactly. Samples in half precision get edges in float32.

    Integer weights are summed exactly, in 64 bits. Float weights are summed in float64,
    and returned in at least float32. One that is NaN spoils only its own bin.

    For "auto", "fd", "rice", "sqrt" and "sturges", the host reads a few numbers, and
    uses the formulas of NumPy 2.3. For other estimators NumPy gets all the samples,
    which Dask and a `group` do not allow. None can be traced, or give over 2^31 - 1
    bins. `help(histo)` explains the keywords.

    >>> counts, edges = histogram([0.1, 0.2, 0.9], 2, (0, 1))
    >>> counts.tolist(), edges.tolist()
    ([2, 1], [0.0, 0.5, 1.0])
    """
    counting = Counting(("a",), (a,), weights, each, keywords)
    binner, dtypes = counting.backend.plan(plan_histogram, counting.spec, "a")
    if (weights is not None or each) and isinstance(bins, str):
        other = "each" if each else "weights"
        raise TypeError(f"automated estimation of `bins` does not support `{other}`")
    per_entry = per_entry or (each and range is None and not is_sequence(bins))
    found = _count(
        counting, ([binner], [bins], [range]), dtypes, per_entry, bool(density)
    )
    return found[0], found[1]


def for_each(name: str, values: Any, dimensions: int) -> Sequence[Any]:
    try:
        count = len(values)
    except TypeError:
        raise TypeError(f"`{name}` must be a sequence, not {values!r}") from None
    if count != dimensions:
        raise ValueError(f"`{name}` needs an entry for each of {dimensions} dimensions")
    return values if type(values) is list else [values[dim] for dim in range(count)]


def _count_dd(
    counting: Counting, names: tuple[str, ...], bins: Any, ranges: Any, *options: Any
) -> Any:
    """The `options` are `per_entry` and `density`."""
    if counting.axis is None and counting.arrays[0].ndim != 1:
        raise ValueError(f"without `axis`, `{names[0]}` must have one dimension")
    binners = counting.backend.plan(_plan_dimensions, counting.spec, names)
    if isinstance(bins, str):
        raise ValueError("`bins` cannot be estimated in several dimensions")
    count, is_each = len(names), type(bins) is not int and is_sequence(bins)
    bins = for_each("bins", bins, count) if is_each else [bins] * count
    ranges = [None] * count if ranges is None else for_each("range", ranges, count)
    dtypes = counting.get_sum_dtype(), "float64"
    return _count(counting, (binners, bins, ranges), dtypes, *options)


@functools.lru_cache
def _name_columns(pattern: str, count: int) -> tuple[str, ...]:
    return tuple(map(pattern.format, range(count)))


def take_columns(sample: Any, *others: Any) -> tuple[tuple[str, ...], Sequence[Array]]:
    """A name and an array for each coordinate."""
    if isinstance(sample, tuple | list) and sample and is_sequence(sample[0]):
        columns, pattern = sample, "sample[{}]"
    else:
        backend, pattern = get_backend(sample, *others), "sample[..., {}]"
        points = convert(backend, "sample", sample)
        columns = backend.unstack(points.reshape(-1, 1) if points.ndim < 2 else points)
    if not columns:
        raise ValueError("`sample` must have at least one coordinate")
    return _name_columns(pattern, len(columns)), columns


@public(np.histogramdd, passes_to=Counting.take_keywords)
def histogramdd(
    sample: Samples[A],
    bins: Bins = 10,
    range: Range = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
    *,
    per_entry: bool = False,
    **keywords: Unpack[Keywords],
) -> tuple[A, list[A]]:
    """Returns the counts and a list of edges, as `numpy.histogramdd` does.

    `sample` is an array whose last axis holds the coordinates, or a sequence with
    an array for each. `axis` numbers the axes of one coordinate. `help(histo)`
    explains the keywords.

    >>> histogramdd([[0, 0, 1], [0, 1, 1]], 2)[0].tolist()
    [[1.0, 1.0], [0.0, 1.0]]
    """
    names, columns = take_columns(sample, weights)
    counting = Counting(names, columns, weights, False, keywords)
    counts, *edges = _count_dd(counting, names, bins, range, per_entry, bool(density))
    return counts, edges


@public(np.histogram2d, passes_to=Counting.take_keywords)
def histogram2d(
    x: Samples[A],
    y: ArrayLike,
    bins: Bins = 10,
    range: Range = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
    *,
    per_entry: bool = False,
    **keywords: Unpack[Keywords],
) -> tuple[A, A, A]:
    """Returns the counts and the edges of x and y, as `numpy.histogram2d` does.

    `help(histo)` explains the keywords.

    >>> histogram2d([0, 0, 1], [0, 1, 1], 2)[0].tolist()
    [[1.0, 1.0], [0.0, 1.0]]
    """
    if not (is_sequence(x) and is_sequence(y)):
        name = "y" if is_sequence(x) else "x"
        raise TypeError(f"`{name}` must be a sequence, not a number")
    if type(bins) not in (int, str) and is_sequence(bins) and len(bins) not in (1, 2):
        bins = [bins, bins]
    counting = Counting(("x", "y"), (x, y), weights, False, keywords)
    found = _count_dd(counting, ("x", "y"), bins, range, per_entry, bool(density))
    return found[0], found[1], found[2]
