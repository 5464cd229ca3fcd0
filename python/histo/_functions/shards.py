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

from histo._core import ranks
from histo._core.backend import Backend
from histo._core.dtypes import Array, Shape, get_name, is_float
from histo._core.host import NUMPY
from histo._core.requests import Binning, Call, Count, Select, Selected
from histo._functions import weighing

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

    def __init__(self, backend: Backend, arrays: Selected, batch: Shape) -> None:
        samples = arrays.samples
        self.backend, self.arrays, self.batch = backend, arrays, batch
        self.dtype = get_name(samples.dtype)
        self.bits: int = 8 * samples.dtype.itemsize
        self.shape = tuple(samples.shape[axis] for axis in batch)
        affordable = (_MAX_COUNTERS // max(math.prod(self.shape), 1)).bit_length()
        self.step = next((n for n in (16, 8) if n <= min(affordable, self.bits)), 4)
        self._passes: dict[tuple[bytes, int], _Numbers] = {}

    def _count(self, first: _Numbers, shift: int, digits: int) -> _Numbers:
        backend, arrays = self.backend, self.arrays
        shape = _spread_batch(arrays.samples, self.batch)
        bounds = first.view(np.int64).reshape(shape), np.full(shape, shift)
        request = Count(
            dtype="int64",
            batch=self.batch,
            where=arrays.where is not None,
            binnings=(Binning("digits", bounds="arrays"),),
            weights=int(arrays.weights is not None),
        )
        operands = [*arrays.get_arrays(), *map(backend.convert, bounds)]
        return backend.to_numpy(backend.run(Call(request, operands, (digits,))))

    def count_nans(self) -> _Numbers:
        if not is_float(self.dtype):
            return np.zeros(self.shape, np.int64)
        last = np.full(self.shape, 2**self.bits - 1, np.uint64)
        return self._count(last, 0, 1)[..., 0]

    def _get_sums(self, first: _Numbers, shift: int) -> _Numbers:
        """Nearby ranks share their passes."""
        if (key := (first.tobytes(), shift)) not in self._passes:
            self._passes[key] = self._count(first, shift, 2**self.step).cumsum(-1)
        return self._passes[key]

    def count_all(self) -> _Numbers:
        first = np.zeros(self.shape, np.uint64)
        return self._get_sums(first, self.bits - self.step)[..., -1]

    def select(self, rank: _Numbers) -> _Numbers:
        first = np.zeros(self.shape, np.uint64)
        for shift in range(self.bits - self.step, -1, -self.step):
            sums = self._get_sums(first, shift)
            are_below = sums <= rank[..., None]
            rank = np.asarray(rank - np.where(are_below, sums, 0).max(-1))
            digit = np.minimum(are_below.sum(-1), 2**self.step - 1).astype(np.uint64)
            first = np.asarray(first + (digit << np.uint64(shift)))
        return _decode(first, self.dtype, self.bits)


def _interpolate(method: str, dtype: str, pairs: _Numbers, weights: _Numbers) -> Any:
    """What lies between each pair of samples is a quantile of those two alone."""
    method = "mean" if method == "mean" else "linear"
    between = Select(dtype=dtype, batch=(0,), method=method)
    found = np.empty(weights.shape, dtype)
    for weight in np.unique(weights):
        chosen = weights == weight
        found[chosen] = NUMPY.run(Call(between, [pairs[chosen]], (), [float(weight)]))
    return found


def _select_one(digits: Digits, count: Any, q: float, method: str, dtype: str) -> Any:
    found = ranks.find_neighbours(np, method, np.asarray(count, np.float64), q)
    lower = digits.select(np.asarray(found.lower, np.int64))
    if method in ranks.PICKING_METHODS:
        return lower
    pairs = np.stack([lower, digits.select(np.asarray(found.upper, np.int64))], -1)
    return _interpolate(method, dtype, pairs, np.asarray(found.weight))


def _find_masses(backend: Backend, call: Call, arrays: Selected) -> Array:
    """The integers that `histo.quantile` makes of the weights."""
    xp, samples = backend.xp, arrays.samples
    _, exponents = np.frexp(weighing.sum_weights(backend, call))
    scales = np.ldexp(1.0, (62 - np.maximum(exponents, -1022)) // 2)
    shape = _spread_batch(samples, call.request.batch)
    scale = backend.convert(np.reshape(scales, shape))
    with backend.on_device():
        weights = backend.astype(arrays.weights, "float64")
        counts = (samples == samples) & (weights > 0)
        if arrays.where is not None:
            counts = counts & arrays.where
        masses = xp.ceil(xp.where(counts, weights, 0.0) * scale * scale).clip(1)
        return backend.astype(xp.where(counts, masses, 0.0), "int64")


def _select_weighted(digits: Digits, q: np.floating[Any]) -> _Numbers:
    """A share of the mass rounds to `q` from halfway to the float below."""
    halfway = (Fraction(float(q)) + Fraction(float(np.nextafter(q, q * 0)))) / 2
    masses = np.asarray(digits.count_all(), object)
    rank = masses * halfway.numerator // halfway.denominator
    return digits.select(np.asarray(rank, np.int64))


def select(backend: Backend, call: Call) -> Array:
    """Does what a `Select` would, and waits for each pass."""
    request, arrays = call.request, call.request.name_arrays(call.arrays)
    fractions = call.tables[0] if call.tables else np.array(call.numbers)
    samples = arrays.samples
    if backend.is_traced(samples):
        raise ValueError("quantiles of samples that are in parts cannot be traced")
    digits = Digits(backend, arrays._replace(weights=None), request.batch)
    nans, count = digits.count_nans(), digits.count_all()
    if arrays.weights is not None:
        masses = _find_masses(backend, call, arrays)
        digits = Digits(backend, arrays._replace(weights=masses), request.batch)
    if request.nans == "omit":
        count, nans = count - nans, nans * 0
    is_void = (count == 0) | (nans != 0)
    if is_void.any() and not is_float(request.dtype):
        raise ValueError("there are no samples to pick from")
    on_host = "float32" if request.dtype == "bfloat16" else request.dtype
    results = np.empty((*digits.shape, len(fractions)), on_host)
    with np.errstate(all="ignore"):
        for number, q in enumerate(fractions):
            if arrays.weights is None:
                found = _select_one(digits, count, float(q), request.method, on_host)
            else:
                found = _select_weighted(digits, q)
            results[..., number] = found
    if is_void.any():
        results[is_void] = np.nan
    result = backend.convert(results.reshape((*digits.shape, *call.sizes)))
    return backend.astype(result, request.dtype)
