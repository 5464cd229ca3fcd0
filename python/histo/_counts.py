"""numpy.bincount and numpy.count_nonzero."""

import numpy as np

from histo._arguments import (
    Axis,
    check_bins,
    choose_backend,
    convert,
    convert_weights,
    get_batch,
    get_dtype,
    public,
    to_integer,
)
from histo._backends.base import REPEATERS, Backend
from histo._edges import find_extremes, get_extremes_dtype, read_extremes
from histo._job import FLOW_BINS, TYPES, Array, Job, is_float
from histo._out import add_to, check_out, get_sum_dtype
from histo._subclasses import apply_mask, is_nonzero


def _to_size(name: str, value: object) -> int:
    size = to_integer(name, value)
    if size < 0:
        raise ValueError(f"`{name}` must not be negative")
    return size


def _find_length(backend: Backend, x: Array, dtype: str) -> int:
    extremes = find_extremes(backend, x, get_extremes_dtype(dtype))
    if backend.is_traced(extremes):
        raise ValueError("a traced call needs `length`, as `x` cannot be read")
    least, greatest = map(int, read_extremes(backend, extremes).tolist() or (0, -1))
    if least < 0:
        raise ValueError("`x` must have no negative elements, unless `length` is given")
    check_bins("x", (greatest + 1,))
    return greatest + 1


def _find_nonzero(array: Array) -> Array:
    return apply_mask(np.asarray(is_nonzero(np.asarray(array))), [array])


@public
def bincount(
    x: Array,
    /,
    weights: Array = None,
    minlength: int = 0,
    *,
    length: int | None = None,
    axis: Axis = None,
    out: Array = None,
    flow: bool = False,
    deterministic: bool = False,
    group: object = None,
) -> Array:
    """Counts how often each id occurs, as `numpy.bincount` does.

    With `length`, the result has that many bins and ids outside them are dropped,
    so the call does not wait for the GPU. `help(histo)` explains the other keywords.
    """
    is_plain = weights is axis is out is group is None and not (flow or deterministic)
    is_plain = is_plain and length.__class__ is minlength.__class__ is int
    if is_plain and (repeat := REPEATERS.get(x.__class__)):
        if (counts := repeat((length, minlength), x)) is not None:
            return counts

    backend = choose_backend(group, x, weights)
    if x.__class__ in (list, tuple, range) and not x:
        x = np.empty(0, np.int64)
    x = convert(backend, "x", x)
    dtype = get_dtype(backend, "x", x)
    if axis is None and x.ndim != 1:
        depth = "too deep" if x.ndim else "of too small depth"
        raise ValueError(f"`x` is an object {depth}: without `axis` it must be 1-D")
    if is_float(dtype):
        raise TypeError(f"cannot cast `x` from {dtype} to integers safely")
    batch = get_batch(axis, x.ndim)
    arrays, total = [x], "int64"
    if weights is not None:
        weights = convert_weights(backend, weights, "x", x)
        x, weights = backend.share_masks([x, weights])
        arrays, total = [x, weights], get_sum_dtype(backend, weights, out)

    minlength = _to_size("minlength", minlength)
    check_bins("minlength", (minlength,))
    if length is None:
        if flow:
            raise ValueError("`flow` needs `length`")
        if out is not None:
            check_out(backend, out)
            minlength = max(minlength, *out.shape[-1:], 0)
        length = max(minlength, _find_length(backend, x, dtype))
    else:
        length = _to_size("length", length)
        check_bins("length", (length + FLOW_BINS * bool(flow),))
        if minlength > length or (flow and length == 0):
            raise ValueError("`length` must be at least `minlength`, and 1 with `flow`")

    bins = (length + FLOW_BINS if flow else length,)
    job = Job("count", ("ids",), bins, batch, total, bool(flow), bool(deterministic))
    if length:
        counts = backend.run(job, arrays)
        if is_plain:
            backend.remember((length, minlength), job, x)
    else:
        counts = backend.zeros(job.get_result_shape(x.shape), total)
    return counts if out is None else add_to(backend, out, counts)


@public
def count_nonzero(
    a: Array,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    dim: Axis = None,
    out: Array = None,
    group: object = None,
) -> Array:
    """Counts the elements that are not zero, as `numpy.count_nonzero` does.

    `dim` is PyTorch's name for `axis`. `help(histo)` explains the other keywords.
    """
    if dim is not None:
        if axis is not None:
            raise TypeError("`dim` is another name for `axis`; pass one of them")
        # To PyTorch, no dimensions are all of them.
        axis = None if isinstance(dim, tuple | list) and not dim else dim
    is_plain = axis is out is group is None and not keepdims
    if is_plain and (repeat := REPEATERS.get(a.__class__)):
        if (counts := repeat("count_nonzero", a)) is not None:
            return counts

    backend = choose_backend(group, a)
    a = convert(backend, "a", a)
    if backend.get_dtype(a) not in TYPES:
        a = (
            backend.map(_find_nonzero, [a], "bool")
            if backend.holds_numpy
            else backend.astype(a, "bool")
        )
    # Both NumPy and PyTorch give a scalar the axes 0 and -1.
    batch = get_batch(axis, a.ndim or 1)[: a.ndim]
    job = Job("count", ("nonzero",), (), batch, "int64")
    counts = backend.run(job, [a])
    if is_plain:
        backend.remember("count_nonzero", job, a)
    if keepdims:
        counts = counts[
            tuple(slice(None) if i in batch else None for i in range(a.ndim))
        ]
    if out is not None:
        return add_to(backend, out, counts)
    return counts[()] if isinstance(counts, np.ndarray) else counts
