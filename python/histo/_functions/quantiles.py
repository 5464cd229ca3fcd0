"""numpy.quantile and its kin, and torch.kthvalue."""

from typing import Generic, NamedTuple, cast

import numpy as np

from histo._core import arguments, stages
from histo._core.backend import Backend, Plan
from histo._core.dtypes import Array
from histo._core.frameworks import get_backend
from histo._core.requests import Nans, Select, Selected
from histo._functions.ids import check_ids, convert_ids, find_length
from histo._functions.out import write_to
from histo._functions.public import lacks, public
from histo._functions.selection import check_method, find_quantiles, select
from histo._functions.types import A, ArrayLike, Axis, Method, Samples


class Kth(NamedTuple, Generic[A]):
    """What `kthvalue` gives."""

    values: A
    indices: A


@public(np.quantile, shares=["weights"])
def quantile(
    a: Samples[A],
    q: ArrayLike,
    axis: Axis = None,
    out: Array = None,
    overwrite_input: bool = False,
    method: Method = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
    where: ArrayLike | None = None,
    group: object = None,
) -> A:
    """Exact quantiles, as `numpy.quantile` gives them. Many cost little more than one.

    `out` is overwritten. The input never is. Masked elements are left out, as are those
    that `where` does not keep; if none is left, the quantile is NaN.

    Where NumPy would overflow, wrap, or make NaN of an infinity beside the quantile,
    this gives the true value. Ranks are found in float64 whatever the dtype of `q`.
    Only NumPy's arrays get the warnings for empty input and NaN.

    `weights` need the method "inverted_cdf", and the call waits to check them. Each is
    rounded up by at most 2^-60 of their sum, and they are then summed exactly.

    With Dask, a DTensor or `group`, quantiles come from counts of digits. That takes
    two passes for 32 bits, more for a large batch, and one for NaN. Each is computed at
    once, and cannot be traced. A sharded JAX array is gathered.

    >>> quantile([1, 2, 3, 10], [0.5, 1.0]).tolist()
    [2.5, 10.0]
    >>> int(quantile([1, 2, 3], 0.5, method="inverted_cdf", weights=[1, 1, 5]))
    3
    """
    rest = axis, out, keepdims, weights, where, group
    return cast(A, select(a, q, 1, check_method(method, weights), "propagate", *rest))


@public(np.nanquantile, shares=["weights"])
def nanquantile(
    a: Samples[A],
    q: ArrayLike,
    axis: Axis = None,
    out: Array = None,
    overwrite_input: bool = False,
    method: Method = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
    where: ArrayLike | None = None,
    group: object = None,
) -> A:
    """The same as `quantile`, without the samples that are NaN.

    >>> float(nanquantile([1, float("nan"), 3], 0.5))
    2.0
    """
    rest = axis, out, keepdims, weights, where, group
    return cast(A, select(a, q, 1, check_method(method, weights), "omit", *rest))


@public(np.percentile, shares=["weights"])
def percentile(
    a: Samples[A],
    q: ArrayLike,
    axis: Axis = None,
    out: Array = None,
    overwrite_input: bool = False,
    method: Method = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
    where: ArrayLike | None = None,
    group: object = None,
) -> A:
    """The same as `quantile`, for `q` from 0 to 100.

    >>> percentile([[1, 2, 3], [0, 10, 20]], 75, axis=1).tolist()
    [2.5, 15.0]
    """
    rest = axis, out, keepdims, weights, where, group
    return cast(A, select(a, q, 100, check_method(method, weights), "propagate", *rest))


@public(np.nanpercentile, shares=["weights"])
def nanpercentile(
    a: Samples[A],
    q: ArrayLike,
    axis: Axis = None,
    out: Array = None,
    overwrite_input: bool = False,
    method: Method = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
    where: ArrayLike | None = None,
    group: object = None,
) -> A:
    """The same as `percentile`, without the samples that are NaN.

    >>> float(nanpercentile([1, float("nan"), 3], 100))
    3.0
    """
    rest = axis, out, keepdims, weights, where, group
    return cast(A, select(a, q, 100, check_method(method, weights), "omit", *rest))


@public(np.median)
def median(
    a: Samples[A],
    axis: Axis = None,
    out: Array = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
    *,
    where: ArrayLike | None = None,
    group: object = None,
) -> A:
    """The exact median, as `numpy.median` gives it: the mean of the middle two.

    `torch.median` is `quantile(a, 0.5, method="lower")`.

    >>> float(median([4, 1, 2, 9]))
    3.0
    """
    rest = axis, out, keepdims, None, where, group
    return cast(A, select(a, 0.5, 1, "mean", "propagate", *rest))


@public(np.nanmedian)
def nanmedian(
    a: Samples[A],
    axis: Axis = None,
    out: Array = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
    *,
    where: ArrayLike | None = None,
    group: object = None,
) -> A:
    """The same as `median`, without the samples that are NaN.

    >>> float(nanmedian([4, float("nan"), 2]))
    3.0
    """
    rest = axis, out, keepdims, None, where, group
    return cast(A, select(a, 0.5, 1, "mean", "omit", *rest))


@public(waits=lacks("num_segments"))
def segment_quantile(
    data: Samples[A],
    segment_ids: ArrayLike,
    q: ArrayLike,
    num_segments: int | None = None,
    *,
    method: Method = "linear",
    where: ArrayLike | None = None,
    omit_nan: bool = False,
    out: Array = None,
) -> A:
    """The quantiles of the samples that have the same id, as `quantile` gives them.

    As in `segment_sum`, there is an id for each row of `data`, and ids outside the
    segments are dropped. The result has the axes of `q`, the segments, and then the
    axes of a row. An empty segment has NaN, or the least value if the method picks
    integers.

    >>> segment_quantile([1, 5, 2, 8], [0, 1, 0, 1], 0.5, 3).tolist()
    [1.5, 6.5, nan]
    """
    backend = get_backend(data, segment_ids, where)
    samples = arguments.convert(backend, "data", data)
    check_ids(samples, ids := convert_ids(backend, "segment_ids", segment_ids))
    if where is not None:
        where = arguments.convert_where(backend, where, "data", tuple(samples.shape))
    segments = (find_length(backend, ids, "num_segments", num_segments),)
    batch = tuple(range(ids.ndim, samples.ndim))
    arrays = Selected(samples, ids[(..., *[None] * len(batch))], None, where)
    nans: Nans = "omit" if omit_nan else "propagate"
    found, q_shape = find_quantiles(
        backend, arrays, batch, q, 1, check_method(method), nans, segments
    )
    found = backend.xp.moveaxis(found, (-1, -2), (0, 1))
    found = found.reshape((*q_shape, *found.shape[1:]))
    if out is not None:
        write_to(backend, [out], [found], resizes=False)
    return cast(A, found if out is None else out)


def _plan_kth(backend: Backend, dtype: object, batch: tuple[int, ...]) -> Plan:
    arguments.check_dtype(backend, "input", dtype)
    return stages.plan(backend, Select(dtype="int64", batch=batch, method="rank"))


@public()
def kthvalue(
    input: Samples[A],
    k: int,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    out: tuple[Array, Array] | None = None,
) -> Kth[A]:
    """The `k`th smallest along `dim`, and its place, as `torch.kthvalue` gives them.

    `k` starts at 1, and NaN ranks last. Among ties, the place is the first.

    >>> values, indices = kthvalue([[5, 1, 3], [2, 2, 9]], 2)
    >>> values.tolist(), indices.tolist()
    ([3, 2], [2, 0])
    """
    backend = get_backend(input)
    samples = arguments.convert_plain(backend, "input", input)
    if not samples.ndim:
        samples, keepdim = samples[None], False
    k = arguments.to_integer("k", k)
    dim = -1 if dim is None else arguments.to_integer("dim", dim)
    batch = arguments.get_batch(dim, samples.ndim)
    plan = backend.plan(_plan_kth, samples.dtype, batch)
    dim %= samples.ndim
    if samples.shape[dim] == 0:
        raise IndexError("`input` is empty, so there is nothing to select")
    if not 1 <= k <= samples.shape[dim]:
        raise RuntimeError(
            f"kthvalue(): selected number k out of range for dimension {dim}"
        )
    places, before = plan([samples], (), (float(k - 1),), ()), (slice(None),) * dim
    kept = places[(*before, None)]
    values = backend.take_along(samples, kept, dim)
    found = Kth(values, kept) if keepdim else Kth(values[(*before, 0)], places)
    if out is None:
        return found
    write_to(backend, out, found, resizes=True)
    return Kth(*out)
