"""The steps that the quantile functions share."""

import math
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from histo._core import marks, ranks, stages
from histo._core.arguments import check_dtype, convert, convert_where, get_batch
from histo._core.backend import Backend, Plan
from histo._core.dtypes import Array, Shape, get_name, is_float
from histo._core.frameworks import get_backend
from histo._core.requests import NONZERO, Call, Count, Nans, Select, Selected
from histo._functions import shards, weighing
from histo._functions.counting import MARKED
from histo._functions.out import write_to
from histo._functions.public import join_group

_MOST_NUMBERS = 16
"""More fractions go to the device as an array."""


def check_method(method: str, weights: object = None) -> str:
    if weights is not None and method != "inverted_cdf":
        raise ValueError(f"Only method 'inverted_cdf' supports weights. Got: {method}.")
    if not isinstance(method, str) or method not in ranks.METHODS:
        raise ValueError(
            f"{method!r} is not a valid `method`; use one of {', '.join(ranks.METHODS)}"
        )
    return method


class _Fractions(NamedTuple):
    numbers: Sequence[float]
    tables: Sequence[Array] = ()
    shape: Shape = ()
    dtype: str = ""
    """That of `q`. It is empty for Python's floats, which give way to the samples'."""
    in_percent: bool = False


def _refuse_range(whole: int) -> ValueError:
    kind = "Quantiles" if whole == 1 else "Percentiles"
    return ValueError(f"{kind} must be in the range [0, {whole}]")


def _stays_array(backend: Backend, dtype: str, q: Any, method: str) -> bool:
    """Whether `q` is an array that the host must not read, or need not."""
    if get_backend(q).name == "numpy" or backend.holds_numpy:
        return False
    if backend.is_on_host(convert(backend, "q", q)):
        return backend.needs_derivative(q)
    has_mark = marks.get_mark(dtype) is not None
    if has_mark or not backend.marks_faults or method not in ranks.PICKING_METHODS:
        return True
    if backend.is_traced(q):
        raise TypeError(
            f"a traced call cannot pick {dtype} by an array of `q`, as it "
            "could not show that one is out of range; pass numbers"
        )
    return False


def _take_fractions(
    backend: Backend, q: Any, whole: int, stays: bool, has_weights: bool
) -> _Fractions:
    """`whole` is what stands for 1."""
    given = convert(backend, "q", q) if stays else get_backend(q).to_numpy(q)
    shape, dtype = tuple(given.shape), get_name(given.dtype)
    # NumPy rounds the shares of the weights to the dtype of `q`.
    real = dtype if has_weights and dtype == "float32" else "float64"
    if stays:
        with backend.on_device():
            flat = backend.astype(given, "float64").reshape(-1)
            flat = flat if real == "float64" else backend.astype(flat / whole, real)
        return _Fractions((), [flat], shape, dtype, whole == 100 and real == "float64")
    if given.dtype.kind not in "biuf":
        raise TypeError(f"`q` must hold real numbers, not {given.dtype}")
    flat = given.astype(real).ravel()
    if flat.size and not 0 <= flat.min() <= flat.max() <= whole:
        raise _refuse_range(whole)
    if real == "float64" and 0 < flat.size <= _MOST_NUMBERS:
        return _Fractions((flat / whole).tolist(), (), shape, dtype)
    return _Fractions((), [flat / whole], shape, dtype)


def _plan_select(
    backend: Backend,
    dtype: str,
    q_dtype: str,
    batch: tuple[int, ...],
    method: str,
    nans: Nans,
    is_empty: bool,
    *flags: bool,
) -> tuple[Select, Plan]:
    if is_empty and method != "mean" and nans != "omit":
        raise IndexError("`a` is empty, so there is nothing to select")
    if not is_float(dtype):
        dtype = dtype if method in ranks.PICKING_METHODS and not is_empty else "float64"
    elif q_dtype and method not in ranks.PICKING_METHODS:
        dtype = "float32" if q_dtype == "float32" and dtype != "float64" else "float64"
    fields: Any = dict(zip(("has_ids", "has_weights", "where", "in_percent"), flags))
    request = Select(dtype=dtype, batch=batch, method=method, nans=nans, **fields)
    return request, stages.plan(backend, request, MARKED)


def _check_kept(backend: Backend, request: Select, arrays: Selected) -> None:
    """A GPU cannot mark the quantile of no samples, if its dtype has no mark."""
    if backend.marks_faults and marks.get_mark(request.dtype) is None:
        count = Count(dtype="int64", batch=request.batch, binnings=NONZERO)
        with backend.on_device():
            kept = backend.xp.broadcast_to(arrays.where, arrays.samples.shape)
            counts = backend.run(Call(count, [kept]))
            error = ValueError("there are no samples to pick from")
            results = backend.astype(counts, request.dtype)
            marks.mark(backend, results, counts == 0, error)


def find_quantiles(
    backend: Backend,
    arrays: Selected,
    batch: tuple[int, ...],
    q: Any,
    whole: int,
    method: str,
    nans: Nans,
    segments: Shape = (),
) -> tuple[Array, Shape]:
    """The quantiles, with a last axis for `q` unless it is a scalar; and its shape."""
    samples, ids, weights, where = arrays
    dtype = check_dtype(backend, "data" if segments else "a", samples.dtype)
    # Segments do not add up. A DTensor is gathered for a derivative too, which counts
    # of digits do not have.
    is_sharded = backend.is_sharded and not segments
    if is_sharded and backend.holds_all_samples:
        is_sharded = not backend.needs_derivative(samples, q)
    if type(q) is float:
        if not 0 <= q <= whole:
            raise _refuse_range(whole)
        fractions = _Fractions((q / whole,))
    else:
        q_dtype = get_name(q.dtype if hasattr(q, "dtype") else np.asarray(q).dtype)
        if method == "linear" and whole == 1 and not is_float(q_dtype):
            method = "lower"
        stays = not is_sharded and _stays_array(backend, dtype, q, method)
        fractions = _take_fractions(backend, q, whole, stays, weights is not None)
    numbers, tables, shape, q_dtype, in_percent = fractions

    is_empty = 0 in samples.shape and backend.holds_all_samples and not segments
    if is_empty:
        is_empty = 0 in (n for a, n in enumerate(samples.shape) if a not in batch)
    has_others = ids is not None, weights is not None, where is not None
    static = dtype, "" if type(q) is int else q_dtype, batch, method, nans, is_empty
    request, plan = backend.plan(_plan_select, *static, *has_others, in_percent)
    sizes = (*segments, math.prod(shape)) if shape or segments else ()
    given = arrays.get_arrays() if any(has_others) else [samples]
    operands = given, sizes, numbers, tables
    if is_sharded:
        result = shards.select(backend, Call(request, *operands))
        what = "a quantile over a group"
        return backend.refuse_derivative(result, what, samples, q), shape
    if weights is not None:
        return weighing.run_checked(backend, Call(request, *operands)), shape
    if where is not None and not segments:
        _check_kept(backend, request, arrays)
    return plan(*operands), shape


def _warn_if_void(result: Array, samples: Array, batch: Shape, nans: Nans) -> None:
    """As NumPy does. On a GPU, that would be a wait."""
    if samples.size == 0 and result.size:
        warnings.warn("Mean of empty slice", RuntimeWarning, stacklevel=2)
    elif nans == "omit" and np.isnan(result).any():
        counted = tuple(axis for axis in range(samples.ndim) if axis not in batch)
        if np.isnan(np.fmax.reduce(np.asarray(samples), counted)).any():
            warnings.warn("All-NaN slice encountered", RuntimeWarning, stacklevel=2)


def select(
    a: Any,
    q: Any,
    whole: int,
    method: str,
    nans: Nans,
    axis: Any,
    out: Array,
    keepdims: bool,
    weights: Any,
    where: Any,
    group: object,
) -> Any:
    """Does what NumPy's quantile functions do. `whole` is what stands for 1 in `q`."""
    backend = get_backend(a, weights, where)
    backend = backend if group is None else join_group(backend, group)
    samples = convert(backend, "a", a)
    batch = () if axis is None else get_batch(axis, samples.ndim)
    if where is not None:
        where = convert_where(backend, where, "a", tuple(samples.shape))
    if weights is not None:
        weights = weighing.convert_weights(backend, weights, samples, axis)
    arrays = Selected(samples, None, weights, where)
    result, q_shape = find_quantiles(backend, arrays, batch, q, whole, method, nans)
    if q_shape or keepdims:
        # The axes of `q` come first.
        sizes = dict(zip(batch, result.shape))
        axes = range(samples.ndim) if keepdims else batch
        result = backend.xp.moveaxis(result, -1, 0) if q_shape and batch else result
        shape = (*q_shape, *(sizes.get(axis, 1) for axis in axes))
        result = result if result.shape == shape else result.reshape(shape)
    if isinstance(result, np.ndarray):
        _warn_if_void(result, samples, batch, nans)
        result = result[()]
    if out is None:
        return result
    if isinstance(out, np.ndarray) and out.size == 1 and not result.ndim:
        # NumPy broadcasts a lone result.
        result = np.reshape(result, out.shape)
    write_to(backend, [out], [result], resizes=False)
    return out
