"""jax.ops.segment_sum, segment_min and segment_max."""

import functools
import math

from histo import _derivatives, _marks, _prepared
from histo._arguments import check_same_shape, choose_backend, convert_plain, public
from histo._backends.base import Backend
from histo._backends.eager import EagerBackend
from histo._ids import check_ids, convert_ids, find_length
from histo._job import Array, Job, Shape, get_precision, is_float
from histo._out import add_checked, add_in_place, add_to, can_check, check_out
from histo._types import ArrayLike

_DROPPING_MODES = ("none", "drop", "fill", "fill_or_drop", "promise_in_bounds")


def _flatten(data: Array, ids: Array) -> list[Array]:
    """As rows, and an id for each."""
    shape = math.prod(ids.shape), math.prod(data.shape[ids.ndim :])
    return [data.reshape(shape), ids.reshape(-1)[:]]


def _restore(totals: Array, data: Array, ids: Array) -> Array:
    return totals.reshape((totals.shape[0], *data.shape[ids.ndim :]))


def combine_rows(backend: Backend, job: Job, data: Array, ids: Array) -> Array:
    """The totals, with one row for each bin."""
    if data.ndim == ids.ndim and job.get_combiner() == "sum":
        return _prepared.run(
            backend, job._replace(operation="count", rules=("ids",)), [ids, data]
        )
    is_flat = (data.ndim, ids.ndim) == (2, 1)
    rows, row_ids = (data, ids) if is_flat else _prepared.apply(_flatten, data, ids)
    if backend.is_sharded:
        # Each column is a histogram, whose parts add up.
        job = job._replace(operation="count", rules=("ids",), batch=(1,))
        totals = backend.run(
            job, [backend.xp.broadcast_to(row_ids[:, None], rows.shape), rows]
        ).T
    else:
        totals = _prepared.run(backend, job, [rows, row_ids])
    return totals if is_flat else _prepared.apply(_restore, totals, data, ids)


def _merge(backend: Backend, combiner: str, out: Array, totals: Array) -> list[Array]:
    if out.shape != totals.shape or out.dtype != totals.dtype:
        raise ValueError(
            f"`out` must have the shape {tuple(totals.shape)} and the dtype of `data`"
        )
    with backend.on_device():
        # A gradient needs the old values, which are about to change.
        old = out * 1 if backend.needs_derivative(out, totals) else out
        out[...] = getattr(backend.xp, f"{combiner}imum")(old, totals)
    return []


def _get_dtypes(
    backend: Backend, combiner: str, dtype: str, out: Array
) -> tuple[str, str]:
    """That in which rows are combined, and that of the result."""
    if dtype == "bool":
        return ("int64", "int64") if combiner == "sum" else ("uint8", dtype)
    if is_float(dtype):
        is_wide = out is not None and backend.get_dtype(out) == "float64"
        if is_wide and combiner == "sum":
            return "float64", dtype
        return get_precision(dtype), dtype
    if combiner == "sum" and dtype != "uint64" and backend.narrow("int64") == "int64":
        return "int64", dtype
    return dtype, dtype


def _round_in_kernel(backend: Backend, job: Job, dtype: str, *arrays: Array) -> Job:
    """Has the kernels round each total to a half-precision dtype, if they can."""
    is_direct = isinstance(backend, EagerBackend) and backend.are_direct(arrays)
    is_half = job.dtype == "float32" and dtype.endswith("float16")
    return (
        job._replace(dtype=dtype)
        if is_direct and is_half and not job.deterministic
        else job
    )


def _view_as_rows(
    backend: Backend, out: Array, data: Array, ids: Array
) -> list[Array] | None:
    """All three as a job of rows takes them, unless that would copy `out`."""
    shape, strides = tuple(out.shape), backend.get_strides(out)
    dense = tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
    if not shape or shape[1:] != tuple(data.shape[ids.ndim :]) or strides != dense:
        return None
    return [out.reshape(shape[0], dense[0]), *_flatten(data, ids)]


def _add_directly(
    backend: Backend, out: Array, job: Job, data: Array, ids: Array, *others: Array
) -> bool:
    """Lets the job's own kernels update `out`, if they can."""
    if not (isinstance(backend, EagerBackend) and backend.are_direct([out, data])):
        return False
    if (data.ndim, ids.ndim) != (2, 1):
        views = _prepared.apply(
            functools.partial(_view_as_rows, backend), out, data, ids
        )
        if views is None:
            return False
        out, data, ids = views
    operands: list[list[Array]] = [[data, ids, *others], [], []]
    if job.get_combiner() != "sum" or is_float(job.dtype):
        job = _round_in_kernel(backend, job, backend.get_dtype(out), out, *operands[0])
        return add_in_place(backend, out, job, ids.shape[0] * data.shape[1], *operands)
    is_exact = not backend.get_dtype(data).endswith("64")
    return is_exact and add_checked(backend, out, job, *operands)


def _can_check(backend: Backend, length: int, data: Array, ids: Array) -> bool:
    """Whether the kernels that sum can also mark overflows, in far fewer launches."""

    def ask(data: Array, ids: Array) -> list[Array] | None:
        totals = length * math.prod(data.shape[ids.ndim :])
        return [] if can_check(backend, totals, data, ids) else None

    # A step that gives None keeps a call from being prepared, so a CPU must not ask.
    is_int32 = backend.get_dtype(data) == "int32"
    return is_int32 and backend.marks_faults and _prepared.apply(ask, data, ids) == []


def _find_segments(
    backend: Backend, ids: Array, length: int | None, mode: object, out: Array
) -> tuple[int, Array]:
    """Their number, and the ids as `mode` has them."""
    if out is not None:
        check_out(backend, out)
        if length is None and out.ndim:
            length = out.shape[0]
    length = find_length(backend, ids, "num_segments", length)
    name = str(getattr(mode, "name", mode)).lower()
    if name == "clip":
        return length, backend.clip_ids(ids, 0, length - 1)
    if name not in _DROPPING_MODES:
        raise ValueError(f"`mode` must be drop, fill, clip or None, not {mode!r}")
    return length, ids


def _combine(
    combiner: str,
    data: Array,
    ids: Array,
    length: int | None,
    mode: object,
    out: Array,
    deterministic: bool = False,
) -> Array:
    backend = choose_backend(None, data, ids)
    data, dtype = convert_plain(backend, "data", data)
    ids = convert_ids(backend, "segment_ids", ids)
    _prepared.apply(check_ids, data, ids)
    length, ids = _find_segments(backend, ids, length, mode, out)
    if out is not None and out.shape == data.shape:
        # The kind of the call then lacks the sizes of `out`.
        _prepared.forget()

    total, result = _get_dtypes(backend, combiner, dtype, out)
    sums_floats = combiner == "sum" and is_float(dtype)
    options = () if combiner == "sum" else (combiner,)
    job = Job(
        "rows",
        (),
        (length,),
        (),
        total,
        False,
        bool(deterministic) and sums_floats,
        options,
    )
    if length == 0:
        _prepared.forget()
        shape: Shape = (0, *data.shape[ids.ndim :])
        totals = backend.zeros(shape, total)
    elif out is not None and _add_directly(backend, out, job, data, ids):
        return out
    elif out is None and combiner == "sum" and _can_check(backend, length, data, ids):
        checked = job._replace(dtype=dtype, options=("checked",))
        return combine_rows(backend, checked, data, ids)
    else:
        if out is None and combiner == "sum" and data.ndim > ids.ndim:
            job = _round_in_kernel(backend, job, result, data, ids)
        totals = combine_rows(backend, job, data, ids)
    sums_integers = combiner == "sum" and "int" in dtype
    if sums_integers and length and total == dtype:
        # No wider type holds these sums.
        rough = combine_rows(backend, job._replace(dtype="float64"), data, ids)
        check = functools.partial(_marks.check_sums, backend)
        totals = _prepared.apply(check, totals, rough)
    if out is not None and combiner == "sum":
        return add_to(backend, out, totals)
    if sums_integers and total != result:
        return _prepared.apply(functools.partial(_marks.fit, backend, result), totals)
    totals = _prepared.astype(backend, totals, result)
    if out is None:
        return totals
    _prepared.apply(functools.partial(_merge, backend, combiner), out, totals)
    return out


def _sum_messages(
    data: Array,
    ids: Array,
    length: int | None,
    mode: object,
    out: Array,
    deterministic: bool,
    sources: Array,
    scales: Array,
) -> Array:
    """`segment_sum` of rows that are gathered, or scaled, or both."""
    _prepared.forget()
    backend = choose_backend(None, data, ids, sources, scales)
    data, dtype = convert_plain(backend, "data", data)
    ids, others = convert_ids(backend, "segment_ids", ids), {}
    if sources is None:
        check_ids(data, ids)
    elif not data.ndim:
        raise ValueError("`gather` needs `data` to have rows")
    else:
        others["gather"] = convert_ids(backend, "gather", sources)
    if scales is not None:
        others["scale"], _ = convert_plain(backend, "scale", scales)
        if not is_float(dtype):
            raise TypeError(f"`scale` needs `data` of floats, not of {dtype}")
    for name, array in others.items():
        check_same_shape(name, array, "segment_ids", ids)
    length, ids = _find_segments(backend, ids, length, mode, out)

    leading = ids.ndim if sources is None else 1
    row_shape = tuple(data.shape[leading:])
    rows = data.reshape(math.prod(data.shape[:leading]), math.prod(row_shape))
    arrays = [rows, *(array.reshape(-1) for array in (ids, *others.values()))]
    total, _ = _get_dtypes(backend, "sum", dtype, out)
    job = Job(
        "rows", (), (length,), (), total, False, bool(deterministic), tuple(others)
    )
    if not len(rows) or not length:
        nothing = data.reshape((len(rows), *row_shape))[:0]
        return _combine("sum", nothing, arrays[1][:0], length, None, out)
    if backend.is_sharded or not is_float(dtype):
        messages, kept = _derivatives.make_messages(backend, job, arrays)
        messages = backend.astype(messages, dtype).reshape((len(kept), *row_shape))
        return _combine("sum", messages, kept, length, None, out, deterministic)
    if out is not None and out.ndim == 2 and _add_directly(backend, out, job, *arrays):
        return out
    if out is None:
        job = _round_in_kernel(backend, job, dtype, *arrays)
    totals = backend.run(job, arrays).reshape((length, *row_shape))
    return (
        backend.astype(totals, dtype) if out is None else add_to(backend, out, totals)
    )


@public
def segment_sum(
    data: ArrayLike,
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
) -> Array:
    """Adds up the rows that have the same id, as `jax.ops.segment_sum` does.

    Ids outside the segments are dropped, unless `mode` is "clip". Narrow floats are
    summed in float32. A sum of integers that their dtype cannot hold is an overflow;
    a wider `out` takes it. The hints are ignored: a GPU finds out that ids are
    sorted. `help(histo)` explains `out` and `deterministic`.

    `gather` and `scale` have the shape of the ids. With them, this is a graph layer,
    `out[segment_ids] += scale * data[gather]`, that stores no messages. An index in
    `gather` that is outside `data` is dropped too.

    >>> segment_sum([[1, 2], [3, 4], [5, 0]], [1, 0, 1], 2).tolist()
    [[3, 4], [6, 2]]
    >>> segment_sum([[1.0], [3.0]], [0, 0], 1, gather=[1, 1], scale=[2, 5]).tolist()
    [[21.0]]
    """
    if gather is not None or scale is not None:
        return _sum_messages(
            data, segment_ids, num_segments, mode, out, deterministic, gather, scale
        )
    return _combine("sum", data, segment_ids, num_segments, mode, out, deterministic)


@public
def segment_min(
    data: ArrayLike,
    segment_ids: ArrayLike,
    num_segments: int | None = None,
    indices_are_sorted: bool = False,
    unique_indices: bool = False,
    bucket_size: int | None = None,
    mode: object = None,
    *,
    out: Array = None,
) -> Array:
    """The same as `segment_sum`, for minima. An empty segment has the greatest value.

    NaN propagates. `out` keeps what is lower.

    >>> segment_min([[1, 2], [3, 4], [5, 0]], [1, 0, 1], 2).tolist()
    [[3, 4], [1, 0]]
    """
    return _combine("min", data, segment_ids, num_segments, mode, out)


@public
def segment_max(
    data: ArrayLike,
    segment_ids: ArrayLike,
    num_segments: int | None = None,
    indices_are_sorted: bool = False,
    unique_indices: bool = False,
    bucket_size: int | None = None,
    mode: object = None,
    *,
    out: Array = None,
) -> Array:
    """The same as `segment_sum`, for maxima. An empty segment has the least value.

    NaN propagates. `out` keeps what is higher.

    >>> segment_max([[1, 2], [3, 4], [5, 0]], [1, 0, 1], 2).tolist()
    [[3, 4], [5, 2]]
    """
    return _combine("max", data, segment_ids, num_segments, mode, out)
