"""Exact quantiles of samples that are in parts, whose counts of digits add up.

This is a radix select. Each part counts one digit of its keys with `histo.generic`, the
counts are summed over the group, and the host picks the digit that holds the wanted
rank. The keys are those of `HistoDigits`. `histo.quantile` then interpolates between
the two samples that were found.
"""

import math
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from histo import _ranks, _weighing
from histo._backends.base import Backend
from histo._backends.numpy import NUMPY
from histo._job import Array, Job, Selected, is_float

_Numbers: TypeAlias = NDArray[Any]


_MAX_COUNTERS = 2**20


def _decode(keys: _Numbers, dtype: str, bits: int) -> _Numbers:
    stored, sign = keys.astype(f"uint{bits}"), 1 << (bits - 1)
    if is_float(dtype):
        stored = np.where(stored >= sign, stored ^ sign, ~stored)
    elif dtype.startswith("int"):
        stored = stored ^ sign
    if dtype == "bfloat16":
        return np.asarray(stored.astype(np.uint32) << 16).view(np.float32)
    return np.asarray(stored).view(dtype)


def _spread_batch(samples: Array, batch: tuple[int, ...]) -> list[int]:
    """The shape in which an array of the batch's goes with the samples."""
    return [n if axis in batch else 1 for axis, n in enumerate(samples.shape)]


class Digits:
    """Its arrays have the batch's shape. Any weights are whole numbers of ranks."""

    def __init__(
        self, backend: Backend, arrays: Selected, batch: tuple[int, ...]
    ) -> None:
        samples = arrays.samples
        self.backend, self.arrays, self.batch = backend, arrays, batch
        self.dtype = backend.get_dtype(samples)
        self.bits: int = 8 * samples.dtype.itemsize
        self.shape = tuple(samples.shape[axis] for axis in batch)
        affordable = (_MAX_COUNTERS // max(math.prod(self.shape), 1)).bit_length()
        self.step = next(
            n for n in (16, 8, 4) if n == 4 or n <= min(affordable, self.bits)
        )
        self._passes: dict[tuple[bytes, int], _Numbers] = {}

    def _count(self, first: _Numbers, shift: int, digits: int) -> _Numbers:
        backend, arrays = self.backend, self.arrays
        shape = _spread_batch(arrays.samples, self.batch)
        bounds = first.view(np.int64).reshape(shape), np.full(shape, shift)
        job = Job("count", ("each-digits",), (digits,), self.batch, "int64")
        job = job._replace(options=("where",) * (arrays.where is not None))
        return backend.to_numpy(
            backend.run(job, [*arrays.get_arrays(), *map(backend.convert, bounds)])
        )

    def count_nans(self) -> _Numbers:
        if not is_float(self.dtype):
            return np.zeros(self.shape, np.int64)
        return self._count(np.full(self.shape, 2**self.bits - 1, np.uint64), 0, 1)[
            ..., 0
        ]

    def _get_sums(self, first: _Numbers, shift: int) -> _Numbers:
        """Nearby ranks share their passes."""
        if (key := (first.tobytes(), shift)) not in self._passes:
            self._passes[key] = self._count(first, shift, 2**self.step).cumsum(-1)
        return self._passes[key]

    def count_all(self) -> _Numbers:
        return self._get_sums(np.zeros(self.shape, np.uint64), self.bits - self.step)[
            ..., -1
        ]

    def select(self, rank: _Numbers) -> _Numbers:
        first = np.zeros(self.shape, np.uint64)
        for shift in range(self.bits - self.step, -1, -self.step):
            sums = self._get_sums(first, shift)
            are_below = sums <= rank[..., None]
            rank = np.asarray(rank - np.where(are_below, sums, 0).max(-1))
            digit = np.minimum(are_below.sum(-1), 2**self.step - 1).astype(np.uint64)
            first = np.asarray(first + (digit << np.uint64(shift)))
        return _decode(first, self.dtype, self.bits)


def _interpolate(job: Job, pairs: _Numbers, weights: _Numbers) -> _Numbers:
    """What lies between each pair of samples is a quantile of those two alone."""
    method = "mean" if job.get_method() == "mean" else "linear"
    options = (f"method-{method}", *["wide"] * ("wide" in job.options))
    between = Job("quantiles", (), (), (0,), job.dtype, options=options)
    found = np.empty(weights.shape, job.dtype)
    for weight in np.unique(weights):
        chosen = weights == weight
        found[chosen] = NUMPY.run(between, [pairs[chosen]], (), [float(weight)])
    return found


def _select_one(digits: Digits, count: _Numbers, q: float, job: Job) -> _Numbers:
    method = job.get_method()
    ranks = _ranks.find_neighbours(np, method, np.asarray(count, np.float64), q)
    lower = digits.select(np.asarray(ranks.lower, np.int64))
    if method in _ranks.PICKING_METHODS:
        return lower
    upper = digits.select(np.asarray(ranks.upper, np.int64))
    return _interpolate(job, np.stack([lower, upper], -1), np.asarray(ranks.weight))


def _find_masses(backend: Backend, job: Job, arrays: Selected) -> Array:
    """The integers that `histo.quantile` makes of the weights."""
    xp, samples = backend.xp, arrays.samples
    _, exponents = np.frexp(_weighing.sum_weights(backend, job, arrays))
    scales = np.ldexp(1.0, (62 - np.maximum(exponents, -1022)) // 2)
    scale = backend.convert(np.reshape(scales, _spread_batch(samples, job.batch)))
    with backend.on_device():
        weights = backend.astype(arrays.weighted, "float64")
        counts = (samples == samples) & (weights > 0)
        if arrays.where is not None:
            counts = counts & arrays.where
        masses = xp.ceil(xp.where(counts, weights, 0.0) * scale * scale).clip(1)
        return backend.astype(xp.where(counts, masses, 0.0), "int64")


def _select_weighted(digits: Digits, q: np.floating[Any]) -> _Numbers:
    """A share of the mass rounds to `q` from halfway to the float below."""
    halfway = (Fraction(float(q)) + Fraction(float(np.nextafter(q, q * 0)))) / 2
    masses = np.asarray(digits.count_all(), object)
    return digits.select(
        np.asarray(masses * halfway.numerator // halfway.denominator, np.int64)
    )


def select(backend: Backend, job: Job, arrays: Selected, fractions: _Numbers) -> Array:
    """Does what a job of quantiles would, and waits for each pass."""
    samples = arrays.samples
    if backend.is_traced(samples):
        raise ValueError("quantiles of samples that are in parts cannot be traced")
    digits = Digits(backend, arrays._replace(weighted=None), job.batch)
    nans, count = digits.count_nans(), digits.count_all()
    if arrays.weighted is not None:
        masses = _find_masses(backend, job, arrays)
        digits = Digits(backend, arrays._replace(weighted=masses), job.batch)
    if "omit" in job.options:
        count, nans = count - nans, nans * 0
    is_void = (count == 0) | (nans != 0)
    if is_void.any() and not is_float(job.dtype):
        raise ValueError("there are no samples to pick from")
    on_host = job._replace(dtype="float32") if job.dtype == "bfloat16" else job
    results = np.empty((*digits.shape, len(fractions)), on_host.dtype)
    with np.errstate(all="ignore"):
        for number, q in enumerate(fractions):
            found = (
                _select_one(digits, count, float(q), on_host)
                if arrays.weighted is None
                else _select_weighted(digits, q)
            )
            results[..., number] = (
                np.where(is_void, np.nan, found) if is_void.any() else found
            )
    result = backend.convert(results.reshape(digits.shape + job.bins))
    return backend.refuse_derivative(
        backend.astype(result, job.dtype), "a quantile over a group", samples
    )
