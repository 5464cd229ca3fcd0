"""numpy.bincount and numpy.count_nonzero."""

from typing import Any, Unpack, cast

import numpy as np

from histo._core import arguments
from histo._core.backend import Backend, Plan
from histo._core.dtypes import DTYPES, Array, get_name, is_float
from histo._core.requests import FLOW_BINS, IDS, MOST_BINS, NONZERO
from histo._core.stages import get_spreader
from histo._core.subclasses import apply_mask, is_nonzero
from histo._functions.counting import Counting, Spec, plan_extremes
from histo._functions.out import add_to, check_out
from histo._functions.public import lacks, public
from histo._functions.types import A, ArrayLike, Axis, Keywords, Samples, Total


def _plan_ids(backend: Backend, spec: Spec) -> Plan:
    """Checks the dtype of the ids, and plans the search for their extremes."""
    dtype = arguments.check_dtype(backend, "x", spec.dtypes[0])
    if is_float(dtype):
        raise TypeError(f"cannot cast `x` from {dtype} to integers safely")
    return plan_extremes(backend, dtype, spec.where)


def _to_flags(array: Array) -> Array:
    return apply_mask(np.asarray(is_nonzero(np.asarray(array))), [array])


@public(np.bincount, waits=lacks("length"), passes_to=Counting.take_keywords)
def bincount(
    x: Samples[A],
    /,
    weights: ArrayLike | None = None,
    minlength: int = 0,
    *,
    length: int | None = None,
    each: bool = False,
    **keywords: Unpack[Keywords],
) -> A:
    """Counts how often each id occurs, as `numpy.bincount` does.

    With `length`, the result has that many bins and ids outside them are dropped.
    Without it, the call waits for the GPU to find the greatest id, and cannot be
    traced. A list of floats is a `TypeError`. `help(histo)` explains the keywords.

    >>> bincount([0, 1, 1, 7], length=3).tolist()
    [1, 2, 0]
    """
    given = np.empty(0, np.int64) if type(x) in (list, tuple, range) and not x else x
    counting = Counting(("x",), (given,), weights, each, keywords)
    backend, spec, arrays = counting.backend, counting.spec, counting.arrays
    find_extremes = backend.plan(_plan_ids, spec)
    if counting.axis is None and arrays[0].ndim != 1:
        depth = "too deep" if arrays[0].ndim else "of too small depth"
        raise ValueError(f"`x` is an object {depth}: without `axis` it must be 1-D")
    if minlength.__class__ is not int or minlength:
        minlength = arguments.to_size("minlength", minlength)

    if length is not None:
        spare = FLOW_BINS * (spec.outliers == "flow")
        length = arguments.to_size("length", length, spare)
        if minlength > length or (length == 0 and spec.outliers != "drop"):
            raise ValueError(
                "`length` must be at least `minlength`, and 1 with `flow` or `outliers`"
            )
    elif spec.outliers != "drop":
        raise ValueError("`flow` and `outliers` need `length`")
    else:
        if counting.out is not None:
            check_out(backend, counting.out)
            minlength = max(minlength, *counting.out.shape[-1:], 0)
        ids = arrays if weights is None else [arrays[0], *counting.get_masks()]
        if backend.is_traced(extremes := find_extremes(ids, (), (), ())):
            raise ValueError("a traced call needs `length`, as `x` cannot be read")
        pairs = backend.read(extremes)
        least, greatest = (min(pairs)[0], max(p[1] for p in pairs)) if each else pairs
        if least < 0:
            raise ValueError(
                "`x` must have no negative elements, unless `length` is given"
            )
        length = greatest + 1 if minlength <= greatest >= least else minlength
        if length > MOST_BINS:
            arguments.check_bins("x", (length,))
    total = "int64" if weights is None else counting.get_sum_dtype()
    counts: A = counting.count(IDS, (length,), (total, total))
    return counts


@public(np.count_nonzero, shares=["keepdims"])
def count_nonzero(
    a: Samples[A],
    axis: Axis = None,
    *,
    keepdims: bool = False,
    dim: Axis = None,
    each: bool = False,
    out: Array = None,
    where: ArrayLike | None = None,
    dtype: Total = None,
    group: object = None,
) -> A:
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
    if axis is not None and not (each or arguments.is_sequence(a)):
        # Both NumPy and PyTorch give a scalar the axes 0 and -1.
        arguments.get_batch(axis, 1)
        axis = None
    is_usual = axis is where is dtype is group is None
    given = {} if is_usual else dict(axis=axis, where=where, dtype=dtype, group=group)
    counting = Counting(("a",), (a,), None, each, given)
    backend, x = counting.backend, counting.arrays[0]
    if get_name(x.dtype) not in DTYPES:
        flags = backend.map(_to_flags, [x], "bool") if backend.holds_numpy else x != 0
        counting.arrays[0] = flags
    counts: Any = counting.count(NONZERO, (), ("int64", "int64"))
    if keepdims and x.ndim:
        counts = counts[get_spreader(counting.spec.batch, x.ndim)]
    if out is not None:
        counts = add_to(backend, out, counts, are_counts=True)
    elif type(counts) is np.ndarray and counts.ndim == 0:
        counts = counts[()]
    return cast(A, counts)
