"""jax.ops.segment_sum, segment_min and segment_max."""

import functools
import math

from histo import _marks, _prepared
from histo._arguments import choose_backend, convert_plain, public
from histo._backends.base import Backend
from histo._ids import convert_ids, find_length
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


def _check_ids(data: Array, ids: Array) -> list[Array]:
    if tuple(data.shape[: ids.ndim]) != tuple(ids.shape):
        raise ValueError(
            f"`segment_ids` has the shape {tuple(ids.shape)}, but should have an id "
            f"for each row of `data`, whose shape is {tuple(data.shape)}"
        )
    return []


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


def _add_directly(
    backend: Backend, out: Array, job: Job, data: Array, ids: Array
) -> bool:
    """Lets the job's own kernels update `out`, if they can."""
    if (data.ndim, ids.ndim) != (2, 1):
        return False
    operands: list[list[Array]] = [[data, ids], [], []]
    if job.get_combiner() != "sum" or is_float(job.dtype):
        return add_in_place(backend, out, job, math.prod(data.shape), *operands)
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
    _prepared.apply(_check_ids, data, ids)
    if out is not None:
        check_out(backend, out)
        if length is None and out.ndim:
            length = out.shape[0]
        if out.shape == data.shape:
            # The kind of the call then lacks the sizes of `out`.
            _prepared.forget()
    length = find_length(backend, ids, "num_segments", length)
    name = str(getattr(mode, "name", mode)).lower()
    if name == "clip":
        ids = backend.clip_ids(ids, 0, length - 1)
    elif name not in _DROPPING_MODES:
        raise ValueError(f"`mode` must be drop, fill, clip or None, not {mode!r}")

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
) -> Array:
    """Adds up the rows that have the same id, as `jax.ops.segment_sum` does.

    Ids outside the segments are dropped, unless `mode` is "clip". Narrow floats are
    summed in float32. A sum of integers that their dtype cannot hold is an overflow;
    a wider `out` takes it. The hints are ignored. `help(histo)` explains the keywords.

    >>> segment_sum([[1, 2], [3, 4], [5, 0]], [1, 0, 1], 2).tolist()
    [[3, 4], [6, 2]]
    """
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
