"""numpy.bincount and numpy.count_nonzero."""

import operator

import numpy as np

from histo import _prepared
from histo._arguments import (
    check_bins,
    get_batch,
    get_dtype,
    public,
    to_size,
)
from histo._counting import Counting
from histo._edges import get_extremes_dtype, read_extremes
from histo._job import DTYPES, FLOW_BINS, Array, Shape, is_float
from histo._lists import take_samples
from histo._out import add_to, check_out
from histo._subclasses import apply_mask, is_nonzero
from histo._types import ArrayLike, Axis, Outliers, Total


def _find_bins(counting: Counting, dtype: str, minlength: int) -> Shape:
    backend, most = counting.backend, counting.get_usual_bins()
    extremes = counting.find_extremes(counting.samples[0], get_extremes_dtype(dtype))
    if backend.is_traced(extremes):
        raise ValueError("a traced call needs `length`, as `x` cannot be read")

    def read_length(extremes: Array) -> int:
        least, greatest = read_extremes(backend, extremes) or (0, -1)
        if least < 0:
            raise ValueError(
                "`x` must have no negative elements, unless `length` is given"
            )
        return int(greatest + 1 if greatest >= minlength else minlength)

    def read_usual_bins(extremes: Array) -> Shape | None:
        length = read_length(extremes)
        return (length,) if 0 < length <= most else None

    bins = _prepared.apply(read_usual_bins, extremes, waits=True)
    bins = bins or (read_length(extremes),)
    check_bins("x", bins)
    return bins


def _find_nonzero(array: Array) -> Array:
    return apply_mask(np.asarray(is_nonzero(np.asarray(array))), [array])


@public
def bincount(
    x: ArrayLike,
    /,
    weights: ArrayLike | None = None,
    minlength: int = 0,
    *,
    length: int | None = None,
    axis: Axis = None,
    each: bool = False,
    out: Array = None,
    where: ArrayLike | None = None,
    dtype: Total = None,
    flow: bool = False,
    outliers: Outliers = "drop",
    deterministic: bool = False,
    group: object = None,
) -> Array:
    """Counts how often each id occurs, as `numpy.bincount` does.

    With `length`, the result has that many bins and ids outside them are dropped,
    so the call does not wait for the GPU. `help(histo)` explains the other keywords.

    >>> bincount([0, 1, 1, 7], length=3).tolist()
    [1, 2, 0]
    """
    if x.__class__ in (list, tuple, range) and not x:
        x = np.empty(0, np.int64)
    backend, x, axis = take_samples("x", x, each, axis, group, weights, where)
    id_dtype = get_dtype(backend, "x", x)
    if axis is None and x.ndim != 1:
        depth = "too deep" if x.ndim else "of too small depth"
        raise ValueError(f"`x` is an object {depth}: without `axis` it must be 1-D")
    if is_float(id_dtype):
        raise TypeError(f"cannot cast `x` from {id_dtype} to integers safely")
    counting = Counting(
        backend,
        "x",
        [x],
        axis,
        weights=weights,
        where=where,
        out=out,
        dtype=dtype,
        flow=flow,
        outliers=outliers,
        deterministic=deterministic,
    )
    keeps_outliers = counting.flow or counting.clamp

    minlength = to_size("minlength", minlength)
    check_bins("minlength", (minlength,))
    if length is None:
        if keeps_outliers:
            raise ValueError("`flow` and `outliers` need `length`")
        if out is not None:
            check_out(backend, out)
            minlength = max(minlength, *out.shape[-1:], 0)
        bins = _find_bins(counting, id_dtype, minlength)
    else:
        length = to_size("length", length)
        check_bins("length", (length + FLOW_BINS * counting.flow,))
        if minlength > length or (keeps_outliers and length == 0):
            raise ValueError(
                "`length` must be at least `minlength`, and 1 with `flow` or `outliers`"
            )
        bins = (length,)
    return counting.count(("ids",), bins, counting.get_sum_dtype())


@public
def count_nonzero(
    a: ArrayLike,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    dim: Axis = None,
    each: bool = False,
    out: Array = None,
    where: ArrayLike | None = None,
    dtype: Total = None,
    group: object = None,
) -> Array:
    """Counts the elements that are not zero, as `numpy.count_nonzero` does.

    `dim` is PyTorch's name for `axis`. `help(histo)` explains the other keywords.

    >>> count_nonzero([[0, 3], [5, 7]], axis=1).tolist()
    [1, 2]
    """
    if dim is not None:
        if axis is not None:
            raise TypeError("`dim` is another name for `axis`; pass one of them")
        # To PyTorch, no dimensions are all of them.
        axis = None if isinstance(dim, tuple | list) and not dim else dim
    backend, a, axis = take_samples("a", a, each, axis, group, where)
    if backend.get_dtype(a) not in DTYPES:
        a = (
            backend.map(_find_nonzero, [a], "bool")
            if backend.holds_numpy
            else backend.astype(a, "bool")
        )
    # Both NumPy and PyTorch give a scalar the axes 0 and -1.
    batch = get_batch(axis, a.ndim or 1)[: a.ndim]
    counting = Counting(
        backend, "a", [a], axis if a.ndim else None, where=where, dtype=dtype
    )
    counts = counting.count(("nonzero",), (), "int64")
    if keepdims and a.ndim:
        index = tuple(slice(None) if i in batch else None for i in range(a.ndim))
        counts = _prepared.apply(operator.itemgetter(index), counts)
    if out is not None:
        counts = add_to(backend, out, counts, are_counts=True)
    elif isinstance(counts, np.ndarray) and counts.ndim == 0:
        counts = _prepared.apply(operator.itemgetter(()), counts)
    return counts
