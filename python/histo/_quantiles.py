"""numpy.quantile and its kin, and torch.kthvalue."""

import functools
import math
import warnings
from typing import Any, NamedTuple

import numpy as np

from histo import _marks, _prepared, _ranks, _shards
from histo._arguments import (
    choose_backend,
    convert,
    convert_plain,
    get_batch,
    public,
    to_integer,
)
from histo._backends import get_backend
from histo._backends.base import Backend
from histo._job import Array, Job, Shape, is_float
from histo._out import write_to
from histo._types import ArrayLike, Axis, Method

_MOST_SCALARS = 16
"""More fractions go to the device as an array."""


class Kth(NamedTuple):
    """What `kthvalue` gives."""

    values: Array
    indices: Array


def _check(method: str, weights: object) -> None:
    if weights is not None:
        raise TypeError("histo's quantiles take no `weights`")
    if not isinstance(method, str) or method not in _ranks.METHODS:
        raise ValueError(
            f"{method!r} is not a valid `method`; "
            f"use one of {', '.join(_ranks.METHODS)}"
        )


def _to_fractions(scale: int, *numbers: float) -> list[float]:
    if not all(0 <= number <= scale for number in numbers):
        kind = "Quantiles" if scale == 1 else "Percentiles"
        raise ValueError(f"{kind} must be in the range [0, {scale}]")
    return [number / scale for number in numbers]


def _check_not_empty(name: str, samples: Array) -> list[Any]:
    if 0 in samples.shape:
        raise IndexError(f"`{name}` is empty, so there is nothing to select")
    return []


class _Selection:
    """The samples of a quantile function, and what it is to do with them."""

    def __init__(
        self, a: ArrayLike, axis: Axis, keepdims: bool, group: object, omits: bool
    ) -> None:
        self.backend = choose_backend(group, a)
        self.samples, self.dtype = convert_plain(self.backend, "a", a)
        self.is_sharded = self.backend.is_sharded
        self.rank: int = self.samples.ndim
        self.batch = get_batch(axis, self.rank)
        self.keepdims, self.omits = bool(keepdims), omits

    def _stays_array(self, q: Any, method: str) -> bool:
        """Whether `q` is an array that the host must not read, or need not."""
        backend = self.backend
        if get_backend(q).xp is np or backend.holds_numpy or self.is_sharded:
            return False
        if backend.is_on_host(convert(backend, "q", q)):
            return backend.needs_derivative(q)
        has_mark = _marks.get_mark(self.dtype) is not None
        if has_mark or not backend.marks_faults or method not in _ranks.PICKING_METHODS:
            return True
        if backend.is_traced(q):
            raise TypeError(
                f"a traced call cannot pick {self.dtype} by an array of `q`, as it "
                "could not show that one is out of range; pass numbers"
            )
        return False

    def _take_fractions(
        self, q: Any, scale: int, method: str
    ) -> tuple[list[float] | Array, Shape, str]:
        """Numbers from 0 to 1, or an array that stays on its device, unscaled; their
        shape; and q's dtype."""
        backend = self.backend
        if self._stays_array(q, method):
            _prepared.forget()
            table = convert(backend, "q", q)
            with backend.on_device():
                flat = backend.astype(table, "float64").reshape(-1)
                return flat, tuple(table.shape), backend.get_dtype(table)
        given = get_backend(q).to_numpy(q)
        if given.dtype.kind not in "biuf":
            raise TypeError(f"`q` must hold real numbers, not {given.dtype}")
        numbers = [q] if type(q) is float else q
        if not (
            type(numbers) in (list, tuple) and all(type(n) is float for n in numbers)
        ):
            # An integer is a part of the call's kind, and an array is left over.
            numbers = given.astype(np.float64).ravel().tolist()
        fractions = _prepared.apply(functools.partial(_to_fractions, scale), *numbers)
        return fractions, given.shape, given.dtype.name

    def _get_result_dtype(self, method: str, is_weak: bool, q_dtype: str) -> str:
        if method in _ranks.PICKING_METHODS:
            return self.dtype
        if not is_float(self.dtype):
            return "float64"
        if is_weak:
            return self.dtype
        return (
            "float32" if q_dtype == "float32" and self.dtype != "float64" else "float64"
        )

    def _arrange(self, q_shape: Shape, result: Array) -> Array:
        """The axes of `q` come first."""
        shape = tuple(result.shape[: len(self.batch)])
        if q_shape:
            result = self.backend.put_last_first(result)
        if self.keepdims:
            sizes = dict(zip(self.batch, shape))
            shape = tuple(sizes.get(axis, 1) for axis in range(self.rank))
        result = result.reshape(q_shape + shape)
        return result[()] if isinstance(result, np.ndarray) else result

    def _warn_if_void(self, result: Array, samples: Array) -> list[Any]:
        """As NumPy does. On a GPU, that would be a wait."""
        if samples.size == 0 and result.size:
            warnings.warn("Mean of empty slice", RuntimeWarning, stacklevel=2)
        elif self.omits and np.isnan(result).any():
            counted = tuple(a for a in range(samples.ndim) if a not in self.batch)
            if np.isnan(np.fmax.reduce(samples, counted)).any():
                warnings.warn("All-NaN slice encountered", RuntimeWarning, stacklevel=2)
        return []

    def find(self, q: Any, scale: int, method: str, out: Array) -> Array:
        # The steps of a prepared call must not keep these samples alive.
        backend, samples, self.samples = self.backend, self.samples, None
        # A DTensor is gathered for a derivative, which counts of digits do not have.
        if _prepared.needs_derivative(backend, samples) or backend.needs_derivative(q):
            self.is_sharded = not backend.holds_all_samples
        is_whole = not is_float(
            get_backend(q).get_dtype(q)
            if hasattr(q, "dtype")
            else np.asarray(q).dtype.name
        )
        if method == "linear" and scale == 1 and is_whole:
            method = "lower"
        fractions, q_shape, q_dtype = self._take_fractions(q, scale, method)
        dtype = self._get_result_dtype(method, type(q) in (int, float), q_dtype)
        if backend.holds_all_samples and 0 in samples.shape:
            _prepared.forget()
            is_void = any(
                n == 0 for a, n in enumerate(samples.shape) if a not in self.batch
            )
            if is_void and method != "mean" and not self.omits:
                _check_not_empty("a", samples)
            dtype = dtype if is_float(dtype) or not is_void else "float64"

        bins = (math.prod(q_shape),) if q_shape else ()
        options = (f"method-{method}", *["omit"] * self.omits)
        if scale == 100 and not isinstance(fractions, list):
            options += ("percent",)
        job = Job("quantiles", (), bins, self.batch, dtype, options=options)
        if self.is_sharded:
            result = _shards.select(backend, job, samples, fractions)
            if get_backend(q).xp is backend.xp:
                result = backend.refuse_derivative(result, "a quantile over a group", q)
        elif isinstance(fractions, list) and 0 < len(fractions) <= _MOST_SCALARS:
            result = _prepared.run(backend, job, [samples], (), fractions)
        else:
            table = (
                np.array(fractions, np.float64)
                if isinstance(fractions, list)
                else fractions
            )
            result = backend.run(job, [samples], [table])
            _prepared.forget()
        if isinstance(result, np.ndarray):
            _prepared.apply(self._warn_if_void, result, samples)
        if (
            q_shape
            or self.keepdims
            or (isinstance(result, np.ndarray) and not result.ndim)
        ):
            result = _prepared.apply(functools.partial(self._arrange, q_shape), result)
        if out is None:
            return result
        if isinstance(out, np.ndarray) and out.size == 1 and not result.ndim:
            # NumPy broadcasts a lone result.
            result = np.reshape(result, out.shape)
        write_to(backend, [out], [result], resizes=False)
        return out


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
    weights: None = None,
    group: object = None,
) -> Array:
    """Exact quantiles, as `numpy.quantile` gives them, with no sort and no copy.

    `out` is overwritten. The input never is. Weights are refused.

    >>> quantile([1, 2, 3, 10], [0.5, 1.0]).tolist()
    [2.5, 10.0]
    """
    _check(method, weights)
    return _Selection(a, axis, keepdims, group, omits=False).find(q, 1, method, out)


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
    weights: None = None,
    group: object = None,
) -> Array:
    """The same as `quantile`, without the samples that are NaN.

    >>> float(nanquantile([1, np.nan, 3], 0.5))
    2.0
    """
    _check(method, weights)
    return _Selection(a, axis, keepdims, group, omits=True).find(q, 1, method, out)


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
    weights: None = None,
    group: object = None,
) -> Array:
    """The same as `quantile`, for `q` from 0 to 100.

    >>> percentile([[1, 2, 3], [0, 10, 20]], 75, axis=1).tolist()
    [2.5, 15.0]
    """
    _check(method, weights)
    return _Selection(a, axis, keepdims, group, omits=False).find(q, 100, method, out)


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
    weights: None = None,
    group: object = None,
) -> Array:
    """The same as `percentile`, without the samples that are NaN.

    >>> float(nanpercentile([1, np.nan, 3], 100))
    3.0
    """
    _check(method, weights)
    return _Selection(a, axis, keepdims, group, omits=True).find(q, 100, method, out)


@public
def median(
    a: ArrayLike,
    axis: Axis = None,
    out: Array = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
    *,
    group: object = None,
) -> Array:
    """The exact median, as `numpy.median` gives it: the mean of the middle two.

    `torch.median` is `quantile(a, 0.5, method="lower")`.

    >>> float(median([4, 1, 2, 9]))
    3.0
    """
    return _Selection(a, axis, keepdims, group, omits=False).find(0.5, 1, "mean", out)


@public
def nanmedian(
    a: ArrayLike,
    axis: Axis = None,
    out: Array = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
    *,
    group: object = None,
) -> Array:
    """The same as `median`, without the samples that are NaN.

    >>> float(nanmedian([4, np.nan, 2]))
    3.0
    """
    return _Selection(a, axis, keepdims, group, omits=True).find(0.5, 1, "mean", out)


def _take_kth(
    backend: Backend, dim: int, keepdim: bool, samples: Array, places: Array
) -> Kth:
    before = (slice(None),) * dim
    kept = places[(*before, None)]
    values = backend.take_along(samples, kept, dim)
    return Kth(values, kept) if keepdim else Kth(values[(*before, 0)], places)


def _check_rank(k: int, dim: int, samples: Array) -> list[Any]:
    if samples.shape[dim] == 0:
        _check_not_empty("input", samples)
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
