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
from histo._functions.binning import TABLE, Binner, Binners, Dimension, is_plain
from histo._functions.counting import IGNORED, RAISED, Counting, Dtypes, Spec
from histo._functions.host_edges import find_positions, is_foreign
from histo._functions.public import public
from histo._functions.types import A, ArrayLike, Bins, Keywords, Range, Samples

_Asked: TypeAlias = list[tuple[Binner, Any, Any]]
"""Each dimension's binner, its `bins` and its `range`."""


def _get_host_dtype(backend: Backend, name: str, dtype: Any) -> Any:
    """That in which NumPy sees the samples. Edges in half precision would collapse."""
    if backend.holds_numpy and is_foreign(dtype):
        return dtype
    dtype = check_dtype(backend, name, dtype)
    return np.dtype(get_precision(dtype) if is_float(dtype) else dtype)


def plan_histogram(backend: Backend, spec: Spec, name: str) -> tuple[Binners, Dtypes]:
    dtype = _get_host_dtype(backend, name, spec.dtypes[0])
    binners = Binners(Binner(spec, 0, name, dtype, np.histogram_bin_edges))
    if is_float(spec.weight_dtype):
        return binners, ("float64", get_precision(spec.weight_dtype))
    if spec.weights and backend.narrow("int64") != "int64":
        # 32 bits would soon wrap, so these are floats, as in `jax.numpy.histogram`.
        return binners, ("float64", "float64")
    total = "uint64" if spec.weight_dtype == "uint64" else "int64"
    return binners, (total, total)


def _find_dd_edges(samples: NDArray[Any], bins: Any, range: Any) -> NDArray[Any]:
    return np.histogramdd(samples[:, np.newaxis], [bins], [range])[1][0]


def _plan_dimensions(backend: Backend, spec: Spec, names: Any) -> Binners:
    dtypes = [_get_host_dtype(backend, *pair) for pair in zip(names, spec.dtypes)]
    # NumPy sees all coordinates that are numbers in one dtype.
    numeric = [dtype for dtype in dtypes if dtype.kind in "biuf"]
    dtypes = [np.result_type(*numeric) if d in numeric else d for d in dtypes]
    pairs = enumerate(zip(names, dtypes))
    return Binners(*(Binner(spec, dim, *pair, _find_dd_edges) for dim, pair in pairs))


def _check_density(counting: Counting, total: str) -> Dtypes:
    if counting.spec.outliers == "flow" or counting.out is not None:
        raise ValueError("`density` goes with neither `out` nor `flow`")
    if "int" in counting.spec.dtype:
        raise TypeError("`density` needs a `dtype` of floats")
    return total, "float64"


def _check_limit(spec: Spec, asked: _Asked) -> None:
    """Refuses too many bins before any edges are made."""
    counts = []
    for _, bins, _ in asked:
        is_count = isinstance(bins, int | np.integer)
        is_list = is_sequence(bins) and not isinstance(bins, str)
        count = int(bins) if is_count else len(bins) - 1 if is_list else 1
        counts.append(max(count, 0) + FLOW_BINS * (spec.outliers == "flow"))
    check_bins("bins", counts)


def _count_at_once(
    counting: Counting, asked: _Asked, dtypes: Dtypes, density: bool
) -> Any:
    """An eager call, all of whose results come from one compiled function.

    Edges that are arrays, and ranges that the samples give, are checked afterwards. It
    returns None if such a check fails, or if the call is not so plain.
    """
    binnings: tuple[Binning, ...] = ()
    limits: list[float] = []
    sizes, tables = [], []
    for binner, bins, range in asked:
        if type(bins) is not int and binner.takes_table(bins):
            binnings += (TABLE,)
            tables.append(bins)
            bins = bins.shape[0] - 1
        elif type(bins) is not int or bins < 1 or not binner.is_quiet:
            return None
        elif range is None:
            binnings += (binner.by_samples,)
        elif is_plain(binner.by_numbers, bins, range):
            binnings += (binner.by_numbers,)
            limits += range
        else:
            return None
        sizes.append(bins)
    backend, arrays = counting.backend, [*counting.arrays, *tables]
    if not (counting.out is None and backend.are_plain(arrays) and backend.can_wait()):
        return None
    if backend.needs_derivative(*arrays) or 0 in arrays[0].shape:
        return None
    faults = RAISED if tables else IGNORED
    try:
        made = counting.count(binnings, sizes, dtypes, limits, density, tables, faults)
    except ValueError:
        return None
    # After the totals come the even edges, and then the ranges that were found.
    counts, *made = made if type(made) is tuple else [made]
    edges = [(tables if binning is TABLE else made).pop(0) for binning in binnings]
    for binning, bins in zip(binnings, sizes):
        if binning.bounds == "found":
            if not is_plain(binning, bins, backend.read(made.pop(0))):
                return None
    return counts, *edges


def _count_dimensions(
    counting: Counting, dimensions: list[Dimension], dtypes: Dtypes, density: bool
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
    operands = density, [*chain(*tables)], max(faults), [*chain(*bounds)]
    results = counting.count(binnings, bins, dtypes, [*chain(*numbers)], *operands)
    made = iter(results if isinstance(results, tuple) else [results])
    return [next(made), *(next(made) if own is None else own for own in given)]


def _count(
    counting: Counting, asked: _Asked, dtypes: Dtypes, per_entry: bool, density: bool
) -> Any:
    """The result in the form that the caller asked for, and each dimension's edges."""
    backend, spec = counting.backend, counting.spec
    if backend.is_eager and not per_entry:
        if found := _count_at_once(counting, asked, dtypes, density):
            return found

    _check_limit(spec, asked)
    dimensions = [b.bin(counting, n, own, per_entry) for b, n, own in asked]
    sources = [b.get_sources(counting, n, own) for b, n, own in asked]
    tied = [backend.needs_derivative(*own) for own in sources]
    # Edges with a derivative, or of a dtype that only NumPy has, stay outside.
    divides = density and any([*tied, *map(Dimension.takes_positions, dimensions)])
    is_fused = density and not divides
    counts, *edges = _count_dimensions(counting, dimensions, dtypes, is_fused)
    placed = list(map(backend.place, edges))
    for dim, (binner, *own) in enumerate(asked):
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
    binners, dtypes = counting.backend.plan(plan_histogram, counting.spec, "a")
    density = bool(density)
    dtypes = _check_density(counting, dtypes[0]) if density else dtypes
    if not (per_entry or each):
        if found := binners.count_evenly(counting, [bins], [range], dtypes, density):
            return found[0], found[1]
    if (weights is not None or each) and isinstance(bins, str):
        other = "each" if each else "weights"
        raise TypeError(f"automated estimation of `bins` does not support `{other}`")
    per_entry = per_entry or (each and range is None and not is_sequence(bins))
    asked = [(binners.each[0], bins, range)]
    found = _count(counting, asked, dtypes, per_entry, density)
    return found[0], found[1]


def for_each(name: str, values: Any, dimensions: int) -> Sequence[Any]:
    if not is_sequence(values):
        raise TypeError(f"`{name}` must be a sequence, not {values!r}")
    if len(values) != dimensions:
        raise ValueError(f"`{name}` needs an entry for each of {dimensions} dimensions")
    return [values[dim] for dim in range(dimensions)]


def _count_dd(
    counting: Counting, names: Any, bins: Any, range: Any, per_entry: bool, density: Any
) -> Any:
    if counting.axis is None and counting.arrays[0].ndim != 1:
        raise ValueError(f"without `axis`, `{names[0]}` must have one dimension")
    binners = counting.backend.plan(_plan_dimensions, counting.spec, names)
    total, count = counting.get_sum_dtype(), len(names)
    density = bool(density)
    dtypes = _check_density(counting, total) if density else (total, "float64")
    if not per_entry:
        if found := binners.count_evenly(counting, bins, range, dtypes, density):
            return found
    if isinstance(bins, str):
        raise ValueError("`bins` cannot be estimated in several dimensions")
    bins = for_each("bins", bins, count) if is_sequence(bins) else [bins] * count
    range = [None] * count if range is None else for_each("range", range, count)
    asked = list(zip(binners.each, bins, range))
    return _count(counting, asked, dtypes, per_entry, density)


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
    counts, *edges = _count_dd(counting, names, bins, range, per_entry, density)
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
    if type(bins) not in (int, str) and is_sequence(bins) and len(bins) not in (1, 2):
        bins = [bins, bins]
    try:
        counting = Counting(("x", "y"), (x, y), weights, False, keywords)
        found = _count_dd(counting, ("x", "y"), bins, range, per_entry, density)
    except ValueError:
        if is_sequence(x) and is_sequence(y):
            raise
        name = "y" if is_sequence(x) else "x"
        raise TypeError(f"`{name}` must be a sequence, not a number") from None
    return found[0], found[1], found[2]
