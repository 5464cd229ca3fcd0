"""jax.ops.segment_sum, segment_min and segment_max."""

import math
from dataclasses import fields
from typing import Any, cast

from histo._core import derivatives, stages
from histo._core.arguments import check_dtype, check_same_shape, convert_plain
from histo._core.backend import Backend, Plan
from histo._core.dtypes import Array, get_name, get_precision, is_float
from histo._core.frameworks import get_backend
from histo._core.requests import Call, Combiner, Count, Reduction, Rows
from histo._functions import out as outs
from histo._functions.counting import IGNORED
from histo._functions.ids import check_ids, convert_ids, find_length
from histo._functions.public import lacks, public
from histo._functions.types import A, ArrayLike, Samples

_DROPPING_MODES = ("none", "drop", "fill", "fill_or_drop", "promise_in_bounds")


def _choose_request(
    backend: Backend,
    combiner: Combiner,
    element: Any,
    out_dtype: Any,
    deterministic: bool,
    gathers: bool,
    scales: bool,
) -> Rows:
    """Sums that are for `out` stay in the dtype that they are taken in."""
    total = result = dtype = check_dtype(backend, "data", element)
    is_sum = combiner == "sum"
    if scales and not is_float(dtype):
        raise TypeError(f"`scale` needs `data` of floats, not of {dtype}")
    if dtype == "bool":
        total, result = ("int64", "int64") if is_sum else ("uint8", dtype)
    elif is_float(dtype):
        is_wide = is_sum and get_name(out_dtype) == "float64"
        total = "float64" if is_wide else get_precision(dtype)
    elif is_sum and dtype != "uint64" and backend.narrow("int64") == "int64":
        total = "int64"
    result = total if is_sum and out_dtype is not None else result
    return Rows(
        dtype=result,
        combiner=combiner,
        deterministic=deterministic and is_float(dtype),
        counter=total if total != result else "",
        may_overflow=is_sum and "int" in dtype and result == dtype,
        gathers=gathers,
        scales=scales,
    )


def _plan(backend: Backend, request: Rows, batch: tuple[int, ...] | None) -> Plan:
    """With a `batch`, the rows are the weights of a histogram."""
    if batch is None:
        return stages.plan(backend, request)
    shared: Any = {own.name: getattr(request, own.name) for own in fields(Reduction)}
    return stages.plan(backend, Count(**shared | {"batch": batch, "weights": 1}))


def _flatten(data: Array, leading: int, *others: Array) -> list[Array]:
    """As a request of rows takes them. `leading` axes of `data` number its rows."""
    if data.ndim == 2 and leading == others[0].ndim == 1:
        return [data, *others]
    shape = math.prod(data.shape[:leading]), math.prod(data.shape[leading:])
    return [data.reshape(shape), *(array.reshape(-1) for array in others)]


def combine_rows(
    backend: Backend, request: Rows, length: int, data: Array, ids: Array, *rest: Array
) -> Array:
    """The totals, with one row for each bin. The `rest` gather and scale."""
    leading = 1 if request.gathers else ids.ndim
    if length == 0:
        return backend.full((0, *data.shape[leading:]), 0, request.dtype)
    if data.ndim == leading and request.combiner == "sum" and not rest:
        return backend.plan(_plan, request, ())([ids, data], (length,), (), ())
    arrays = _flatten(data, leading, ids, *rest)
    if backend.is_sharded:
        # Each column is a histogram, whose parts add up.
        rows, ids = arrays
        arrays = [backend.xp.broadcast_to(ids[:, None], rows.shape), rows]
        totals = backend.plan(_plan, request, (1,))(arrays, (length,), (), ()).T
    else:
        totals = backend.plan(_plan, request, None)(arrays, (length,), (), ())
    is_flat = data.ndim == leading + 1
    return totals if is_flat else totals.reshape((length, *data.shape[leading:]))


def _add_directly(
    backend: Backend, out: Array, request: Rows, data: Array, *others: Array
) -> bool:
    """Lets the request's own kernels update `out`, if they can."""
    leading, shape = 1 if request.gathers else others[0].ndim, tuple(out.shape)
    if not backend.is_eager or not shape or shape[1:] != tuple(data.shape[leading:]):
        return False
    dense = tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
    if backend.get_strides(out) != dense or request.may_overflow:
        return False
    rows = out if out.ndim == 2 else out.reshape(shape[0], dense[0])
    call = Call(request, _flatten(data, leading, *others), shape[:1])
    if request.combiner == "sum" and not is_float(request.dtype):
        return outs.add_checked(backend, rows, call) is not None
    dtype = get_name(out.dtype)
    if request.dtype == "float32" and dtype.endswith("float16"):
        call = call if request.deterministic else call.asking(dtype=dtype)
    elif request.counter and not is_float(request.dtype):
        return False
    updates = call.arrays[1].shape[0] * dense[0]
    return outs.add_in_place(backend, rows, call, updates, IGNORED) is not None


def _merge(backend: Backend, combiner: Combiner, out: Array, totals: Array) -> Array:
    if out.shape != totals.shape or out.dtype != totals.dtype:
        raise ValueError(
            f"`out` must have the shape {tuple(totals.shape)} and the dtype of `data`"
        )
    with backend.on_device():
        # A gradient needs the old values, which are about to change.
        old = out * 1 if backend.needs_derivative(out, totals) else out
        pick = backend.xp.minimum if combiner == "min" else backend.xp.maximum
        out[...] = pick(old, totals)
    return out


def _take_messages(
    backend: Backend, data: Array, ids: Array, sources: Any, scales: Any
) -> list[Array]:
    """Those of the two arrays that are given."""
    others = {}
    if sources is not None:
        if not data.ndim:
            raise ValueError("`gather` needs `data` to have rows")
        others["gather"] = convert_ids(backend, "gather", sources)
    if scales is not None:
        others["scale"] = convert_plain(backend, "scale", scales)
    for name, array in others.items():
        check_dtype(backend, name, array.dtype)
        check_same_shape(name, array, "segment_ids", ids)
    return list(others.values())


def _combine(
    combiner: Combiner,
    data: Array,
    ids: Array,
    length: int | None,
    mode: object,
    out: Array,
    deterministic: bool = False,
    sources: Array = None,
    scales: Array = None,
) -> Any:
    backend = get_backend(data, ids, sources, scales)
    data = convert_plain(backend, "data", data)
    ids, others = convert_ids(backend, "segment_ids", ids), []
    gathers, scaled, out_dtype = sources is not None, scales is not None, None
    if out is not None:
        outs.check_out(backend, out)
        out_dtype = out.dtype
        length = out.shape[0] if length is None and out.ndim else length
    request = backend.plan(
        _choose_request, combiner, data.dtype, out_dtype, deterministic, gathers, scaled
    )
    if not gathers:
        check_ids(data, ids)
    if gathers or scaled:
        others = _take_messages(backend, data, ids, sources, scales)
    length = find_length(backend, ids, "num_segments", length)
    if mode is not None:
        if (name := str(getattr(mode, "name", mode)).lower()) == "clip":
            ids = backend.clip_ids(ids, 0, length - 1)
        elif name not in _DROPPING_MODES:
            raise ValueError(f"`mode` must be drop, fill, clip or None, not {mode!r}")

    if others and (backend.is_sharded or "int" in request.dtype or 0 in data.shape):
        # The kernels make only messages of floats, from rows that they can read.
        leading = 1 if gathers else ids.ndim
        rows, ids, *_ = arrays = _flatten(data, leading, ids, *others)
        if len(rows):
            call = Call(request, arrays, (length,))
            rows, ids = derivatives.make_messages(backend, call)
        rows = backend.astype(rows, get_name(data.dtype))
        rows = rows.reshape((len(rows), *data.shape[leading:]))
        return _combine("sum", rows, ids[: len(rows)], length, None, out, deterministic)
    if out is None:
        return combine_rows(backend, request, length, data, ids, *others)
    if length and out.shape[:1] == (length,):
        if _add_directly(backend, out, request, data, ids, *others):
            return out
    totals = combine_rows(backend, request, length, data, ids, *others)
    if combiner == "sum":
        return outs.add_to(backend, out, totals, are_counts=False)
    return _merge(backend, combiner, out, totals)


@public(waits=lacks("num_segments", "out"))
def segment_sum(
    data: Samples[A],
    segment_ids: ArrayLike,
    num_segments: int | None = None,
    indices_are_sorted: bool = False,
    unique_indices: bool = False,
    bucket_size: int | None = None,
    mode: object = None,
    *,
    out: Array = None,
    deterministic: bool = False,
    gather: ArrayLike | None = None,
    scale: ArrayLike | None = None,
) -> A:
    """Adds up the rows that have the same id, as `jax.ops.segment_sum` does.

    Ids outside the segments are dropped, unless `mode` is "clip". Narrow floats are
    summed in float32. A sum of integers that their dtype cannot hold is an overflow,
    and does not wrap; a wider `out` takes it. The hints are ignored: a GPU finds out
    that ids are sorted. Without `num_segments` or `out`, the call waits for the GPU.
    Masked arrays are refused. `help(histo)` explains `out` and `deterministic`.

    `gather` and `scale` have the shape of the ids. With them, this is a graph layer,
    `out[segment_ids] += scale * data[gather]`, that stores no messages. An index in
    `gather` that is outside `data` is dropped too.

    >>> segment_sum([[1, 2], [3, 4], [5, 0]], [1, 0, 1], 2).tolist()
    [[3, 4], [6, 2]]
    >>> segment_sum([[1.0], [3.0]], [0, 0], 1, gather=[1, 1], scale=[2, 5]).tolist()
    [[21.0]]
    """
    given = data, segment_ids, num_segments, mode, out, deterministic, gather, scale
    return cast(A, _combine("sum", *given))


@public(waits=lacks("num_segments", "out"))
def segment_min(
    data: Samples[A],
    segment_ids: ArrayLike,
    num_segments: int | None = None,
    indices_are_sorted: bool = False,
    unique_indices: bool = False,
    bucket_size: int | None = None,
    mode: object = None,
    *,
    out: Array = None,
) -> A:
    """The same as `segment_sum`, for minima. An empty segment has the greatest value.

    NaN propagates. `out` keeps what is lower.

    >>> segment_min([[1, 2], [3, 4], [5, 0]], [1, 0, 1], 2).tolist()
    [[3, 4], [1, 0]]
    """
    return cast(A, _combine("min", data, segment_ids, num_segments, mode, out))


@public(waits=lacks("num_segments", "out"))
def segment_max(
    data: Samples[A],
    segment_ids: ArrayLike,
    num_segments: int | None = None,
    indices_are_sorted: bool = False,
    unique_indices: bool = False,
    bucket_size: int | None = None,
    mode: object = None,
    *,
    out: Array = None,
) -> A:
    """The same as `segment_sum`, for maxima. An empty segment has the least value.

    NaN propagates. `out` keeps what is higher.

    >>> segment_max([[1, 2], [3, 4], [5, 0]], [1, 0, 1], 2).tolist()
    [[3, 4], [5, 2]]
    """
    return cast(A, _combine("max", data, segment_ids, num_segments, mode, out))
