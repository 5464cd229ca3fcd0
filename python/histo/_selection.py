"""The steps that the quantile functions share."""

import functools
import math
import warnings
from typing import Any

import numpy as np

from histo import _marks, _prepared, _ranks, _shards, _weighing
from histo._arguments import (
    choose_backend,
    convert,
    convert_where,
    get_batch,
    get_dtype,
)
from histo._backends import get_backend
from histo._backends.base import Backend
from histo._ids import check_ids, convert_ids, find_length
from histo._job import Array, Job, Selected, Shape, is_float
from histo._out import write_to
from histo._types import ArrayLike, Axis

_MOST_SCALARS = 16
"""More fractions go to the device as an array."""


def check_method(method: str, weights: object) -> None:
    if weights is not None and method != "inverted_cdf":
        raise ValueError(f"Only method 'inverted_cdf' supports weights. Got: {method}.")
    if not isinstance(method, str) or method not in _ranks.METHODS:
        raise ValueError(
            f"{method!r} is not a valid `method`; "
            f"use one of {', '.join(_ranks.METHODS)}"
        )


def _check_range(scale: int, is_inside: object) -> None:
    if not is_inside:
        kind = "Quantiles" if scale == 1 else "Percentiles"
        raise ValueError(f"{kind} must be in the range [0, {scale}]")


def _to_fractions(scale: int, *numbers: float) -> list[float]:
    _check_range(scale, all(0 <= number <= scale for number in numbers))
    return [number / scale for number in numbers]


def check_not_empty(name: str, samples: Array) -> list[Any]:
    if 0 in samples.shape:
        raise IndexError(f"`{name}` is empty, so there is nothing to select")
    return []


def _check_kept(backend: Backend, job: Job, arrays: Selected) -> None:
    """A GPU cannot mark the quantile of no samples, if its dtype has no mark."""
    if backend.marks_faults and _marks.get_mark(job.dtype) is None:
        _prepared.forget()
        with backend.on_device():
            kept = backend.xp.broadcast_to(arrays.where, arrays.samples.shape)
            counts = backend.run(
                Job("count", ("nonzero",), (), job.batch, "int64"), [kept]
            )
            error = ValueError("there are no samples to pick from")
            _marks.mark(backend, backend.astype(counts, job.dtype), counts == 0, error)


class Selection:
    """The samples of a quantile function, and what it is to do with them."""

    arrays: Selected

    def __init__(
        self,
        a: ArrayLike,
        axis: Axis,
        keepdims: bool,
        group: object,
        nans: str,
        where: ArrayLike | None,
        weights: ArrayLike | None = None,
    ) -> None:
        """`nans` is "propagate", or the option of a job."""
        self._take_samples(
            choose_backend(group, a, weights, where), "a", a, nans, where
        )
        self.batch, self.keepdims = get_batch(axis, self.rank), bool(keepdims)
        if weights is not None:
            _prepared.forget()
            weights = _weighing.convert_weights(
                self.backend, weights, self.arrays.samples, axis
            )
            self.arrays = self.arrays._replace(weighted=weights)

    def _take_samples(
        self, backend: Backend, name: str, given: ArrayLike, nans: str, where: object
    ) -> None:
        samples = convert(backend, name, given)
        self.backend, self.dtype = backend, get_dtype(backend, name, samples)
        self.is_sharded, self.nans = backend.is_sharded, nans
        self.rank: int = samples.ndim
        self.bins: Shape = ()
        if where is not None:
            where = convert_where(backend, where, name, tuple(samples.shape))
        self.arrays = Selected(samples, where=where)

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
    ) -> tuple[list[float] | Array, int, Shape, str]:
        """A few numbers or a flat array; what stands for 1; and q's shape and dtype."""
        backend = self.backend
        stays = self._stays_array(q, method)
        given = convert(backend, "q", q) if stays else get_backend(q).to_numpy(q)
        dtype = get_backend(given).get_dtype(given)
        form = tuple(given.shape), dtype
        # NumPy rounds the shares of the weights to the dtype of `q`.
        is_narrow = self.arrays.weighted is not None and dtype == "float32"
        if stays:
            _prepared.forget()
            with backend.on_device():
                flat = backend.astype(given, "float64").reshape(-1)
                if is_narrow:
                    return backend.astype(flat / scale, dtype), 1, *form
                return flat, scale, *form
        if given.dtype.kind not in "biuf":
            raise TypeError(f"`q` must hold real numbers, not {given.dtype}")
        if is_narrow or not 0 < given.size <= _MOST_SCALARS:
            _prepared.forget()
            flat = given.astype(dtype if is_narrow else np.float64).ravel()
            _check_range(scale, ((flat >= 0) & (flat <= scale)).all())
            return flat / scale, 1, *form
        numbers = [q] if type(q) is float else q
        if not (
            type(numbers) in (list, tuple) and all(type(n) is float for n in numbers)
        ):
            # An integer is a part of the call's kind, and an array is left over.
            numbers = given.astype(np.float64).ravel().tolist()
        return (
            _prepared.apply(functools.partial(_to_fractions, scale), *numbers),
            1,
            *form,
        )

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
        elif self.nans == "omit" and np.isnan(result).any():
            counted = tuple(a for a in range(samples.ndim) if a not in self.batch)
            if np.isnan(np.fmax.reduce(np.asarray(samples), counted)).any():
                warnings.warn("All-NaN slice encountered", RuntimeWarning, stacklevel=2)
        return []

    def _allow_for_no_samples(self, samples: Array, method: str, dtype: str) -> str:
        """Returns the dtype of the result."""
        _prepared.forget()
        sizes = (n for axis, n in enumerate(samples.shape) if axis not in self.batch)
        if self.bins or 0 not in sizes:
            return dtype
        if method != "mean" and self.nans != "omit":
            check_not_empty("a", samples)
        return dtype if is_float(dtype) else "float64"

    def _run(self, job: Job, arrays: Selected, fractions: list[float] | Array) -> Array:
        backend = self.backend
        if self.is_sharded:
            return _shards.select(backend, job, arrays, np.asarray(fractions))
        tables, bounds = (
            ([], fractions) if isinstance(fractions, list) else ([fractions], [])
        )
        run = functools.partial(
            _prepared.run, backend, job, arrays.get_arrays(), tables, bounds
        )
        if arrays.weighted is not None:
            return _weighing.run_checked(backend, job, arrays, run)
        if arrays.where is not None and not self.bins:
            _check_kept(backend, job, arrays)
        return run()

    def find(self, q: Any, scale: int, method: str, out: Array) -> Array:
        backend, arrays, samples = self.backend, self.arrays, self.arrays.samples
        # A DTensor is gathered for a derivative, which counts of digits do not have.
        if _prepared.needs_derivative(backend, samples) or backend.needs_derivative(q):
            self.is_sharded &= not backend.holds_all_samples
        is_whole = not is_float(
            get_backend(q).get_dtype(q)
            if hasattr(q, "dtype")
            else np.asarray(q).dtype.name
        )
        if method == "linear" and scale == 1 and is_whole:
            method = "lower"
        fractions, scale, q_shape, q_dtype = self._take_fractions(q, scale, method)
        # The steps of a prepared call must not keep these arrays alive.
        del self.arrays
        dtype = self._get_result_dtype(method, type(q) in (int, float), q_dtype)
        if backend.holds_all_samples and 0 in samples.shape:
            dtype = self._allow_for_no_samples(samples, method, dtype)

        bins = (*self.bins, math.prod(q_shape)) if q_shape or self.bins else ()
        options = (f"method-{method}", *arrays.get_options())
        options += (self.nans,) * (self.nans != "propagate") + ("percent",) * (
            scale == 100
        )
        job = Job("quantiles", (), bins, self.batch, dtype, options=options)
        result = self._run(job, arrays, fractions)
        if self.is_sharded and get_backend(q).xp is backend.xp:
            result = backend.refuse_derivative(result, "a quantile over a group", q)
        if isinstance(result, np.ndarray) and not self.bins:
            _prepared.apply(self._warn_if_void, result, samples)
        if (
            bins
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


class SegmentSelection(Selection):
    """The same for each segment of the rows. The axes of a row are the batch."""

    def __init__(
        self,
        data: ArrayLike,
        segment_ids: ArrayLike,
        length: int | None,
        nans: str,
        where: ArrayLike | None,
    ) -> None:
        backend = choose_backend(None, data, segment_ids, where)
        self._take_samples(backend, "data", data, nans, where)
        ids = convert_ids(backend, "segment_ids", segment_ids)
        _prepared.apply(check_ids, self.arrays.samples, ids)
        self.bins = (find_length(backend, ids, "num_segments", length),)
        self.batch, self.keepdims = tuple(range(ids.ndim, self.rank)), False
        # Segments do not add up, so the parts are gathered.
        self.is_sharded = False
        if self.batch:
            ids = ids[(..., *[None] * len(self.batch))]
        self.arrays = self.arrays._replace(ids=ids)

    def _arrange(self, q_shape: Shape, result: Array) -> Array:
        kept = len(self.batch)
        moved = self.backend.permute(result, (kept + 1, kept, *range(kept)))
        return moved.reshape(q_shape + tuple(moved.shape[1:]))
