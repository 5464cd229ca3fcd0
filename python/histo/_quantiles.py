"""numpy.quantile and its kin, and torch.kthvalue."""

import functools
from typing import Any, NamedTuple

from histo import _prepared
from histo._arguments import (
    choose_backend,
    convert_plain,
    get_batch,
    public,
    to_integer,
)
from histo._backends.base import Backend
from histo._job import Array, Job
from histo._out import write_to
from histo._selection import SegmentSelection, Selection, check_method, check_not_empty
from histo._types import ArrayLike, Axis, Method


class Kth(NamedTuple):
    """What `kthvalue` gives."""

    values: Array
    indices: Array


@public
def quantile(
    a: ArrayLike,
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
) -> Array:
    """Exact quantiles, as `numpy.quantile` gives them. Many cost little more than one.

    `out` is overwritten. The input never is. Masked elements are left out, as are those
    that `where` does not keep; if none is left, the quantile is NaN.

    `weights` need the method "inverted_cdf". Integers are exact, and floats give the
    same result in every run.

    >>> quantile([1, 2, 3, 10], [0.5, 1.0]).tolist()
    [2.5, 10.0]
    >>> int(quantile([1, 2, 3], 0.5, method="inverted_cdf", weights=[1, 1, 5]))
    3
    """
    check_method(method, weights)
    selection = Selection(a, axis, keepdims, group, "propagate", where, weights)
    return selection.find(q, 1, method, out)


@public
def nanquantile(
    a: ArrayLike,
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
) -> Array:
    """The same as `quantile`, without the samples that are NaN.

    >>> float(nanquantile([1, float("nan"), 3], 0.5))
    2.0
    """
    check_method(method, weights)
    selection = Selection(a, axis, keepdims, group, "omit", where, weights)
    return selection.find(q, 1, method, out)


@public
def percentile(
    a: ArrayLike,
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
) -> Array:
    """The same as `quantile`, for `q` from 0 to 100.

    >>> percentile([[1, 2, 3], [0, 10, 20]], 75, axis=1).tolist()
    [2.5, 15.0]
    """
    check_method(method, weights)
    selection = Selection(a, axis, keepdims, group, "propagate", where, weights)
    return selection.find(q, 100, method, out)


@public
def nanpercentile(
    a: ArrayLike,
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
) -> Array:
    """The same as `percentile`, without the samples that are NaN.

    >>> float(nanpercentile([1, float("nan"), 3], 100))
    3.0
    """
    check_method(method, weights)
    selection = Selection(a, axis, keepdims, group, "omit", where, weights)
    return selection.find(q, 100, method, out)


@public
def median(
    a: ArrayLike,
    axis: Axis = None,
    out: Array = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
    *,
    where: ArrayLike | None = None,
    group: object = None,
) -> Array:
    """The exact median, as `numpy.median` gives it: the mean of the middle two.

    `torch.median` is `quantile(a, 0.5, method="lower")`.

    >>> float(median([4, 1, 2, 9]))
    3.0
    """
    return Selection(a, axis, keepdims, group, "propagate", where).find(
        0.5, 1, "mean", out
    )


@public
def nanmedian(
    a: ArrayLike,
    axis: Axis = None,
    out: Array = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
    *,
    where: ArrayLike | None = None,
    group: object = None,
) -> Array:
    """The same as `median`, without the samples that are NaN.

    >>> float(nanmedian([4, float("nan"), 2]))
    3.0
    """
    return Selection(a, axis, keepdims, group, "omit", where).find(0.5, 1, "mean", out)


@public
def segment_quantile(
    data: ArrayLike,
    segment_ids: ArrayLike,
    q: ArrayLike,
    num_segments: int | None = None,
    *,
    method: Method = "linear",
    where: ArrayLike | None = None,
    omit_nan: bool = False,
    out: Array = None,
) -> Array:
    """The quantiles of the samples that have the same id, as `quantile` gives them.

    As in `segment_sum`, there is an id for each row of `data`, and ids outside the
    segments are dropped. The result has the axes of `q`, the segments, and then the
    axes of a row. An empty segment has NaN, or the least value if the method picks
    integers.

    >>> segment_quantile([1, 5, 2, 8], [0, 1, 0, 1], 0.5, 3).tolist()
    [1.5, 6.5, nan]
    """
    check_method(method, None)
    nans = "omit" if omit_nan else "propagate"
    selection = SegmentSelection(data, segment_ids, num_segments, nans, where)
    return selection.find(q, 1, method, out)


def _take_kth(
    backend: Backend, dim: int, keepdim: bool, samples: Array, places: Array
) -> Kth:
    before = (slice(None),) * dim
    kept = places[(*before, None)]
    values = backend.take_along(samples, kept, dim)
    return Kth(values, kept) if keepdim else Kth(values[(*before, 0)], places)


def _check_rank(k: int, dim: int, samples: Array) -> list[Any]:
    if samples.shape[dim] == 0:
        check_not_empty("input", samples)
    if not 1 <= k <= samples.shape[dim]:
        raise RuntimeError(
            f"kthvalue(): selected number k out of range for dimension {dim}"
        )
    return []


@public
def kthvalue(
    input: ArrayLike,
    k: int,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    out: tuple[Array, Array] | None = None,
) -> Kth:
    """The `k`th smallest along `dim`, and its place, as `torch.kthvalue` gives them.

    `k` starts at 1, and NaN ranks last. Among ties, the place is the first.

    >>> values, indices = kthvalue([[5, 1, 3], [2, 2, 9]], 2)
    >>> values.tolist(), indices.tolist()
    ([3, 2], [2, 0])
    """
    backend = choose_backend(None, input)
    samples, _ = convert_plain(backend, "input", input)
    if not samples.ndim:
        samples, keepdim = samples[None], False
    k, dim = to_integer("k", k), -1 if dim is None else to_integer("dim", dim)
    batch = get_batch(dim, samples.ndim)
    dim %= samples.ndim
    _prepared.apply(functools.partial(_check_rank, k, dim), samples)
    job = Job("quantiles", (), (), batch, "int64", options=("method-rank",))
    places = _prepared.run(backend, job, [samples], (), [float(k - 1)])
    take = functools.partial(_take_kth, backend, dim, bool(keepdim))
    found = _prepared.apply(take, samples, places)
    if out is None:
        return found
    _prepared.forget()
    write_to(backend, out, found, resizes=True)
    return Kth(*out)
