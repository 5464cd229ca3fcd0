"""Deterministic sums of samples that are in parts, which no device ever sees together.

These are the steps of the pass `histo-to-fixed-point`, and give its bits. Each bin's
largest weight sets its scale. The weights are then cut into integer digits, whose sums
do not depend on how the samples are divided.
"""

import struct

from histo._core.backend import Backend
from histo._core.derivatives import locate
from histo._core.dtypes import Array, get_name
from histo._core.requests import Call

_DIGIT_BITS = 28
_DIGIT = 2**_DIGIT_BITS
_LEAST_EXPONENTS = {"float32": -126, "float64": -1022}
_NAN: float = struct.unpack("d", struct.pack("q", 2**63 - 1))[0]


def _scale(backend: Backend, x: Array, exponent: Array) -> Array:
    """In two steps, as that power of 2 may not be a float."""
    half = exponent >> 1
    for part in (half, exponent - half):
        x = x * ((part + 1023) << 52).view(backend.xp.float64)
    return x


def _to_digits(backend: Backend, scaled: Array, dtype: str) -> tuple[Array, Array]:
    xp = backend.xp
    whole = xp.trunc(scaled)
    rest = (scaled - whole) * _DIGIT
    low = backend.astype(rest, "int64")
    if dtype == "float64":
        # The last bit is set if any were cut off, so that no false tie arises.
        is_cut = (xp.floor(rest) != rest) & (abs(scaled) >= 1 / _DIGIT)
        low = xp.where(is_cut, backend.astype(xp.floor(rest), "int64") | 1, low)
    return backend.astype(whole, "int64"), low


def _from_digits(backend: Backend, high: Array, low: Array) -> Array:
    """By way of two parts that float64 holds exactly, so that only their sum rounds."""
    moved = 2**20 - 1
    high = high + (low >> _DIGIT_BITS)
    low = low & (_DIGIT - 1) | (high & moved) << _DIGIT_BITS
    upper = backend.astype(high & ~moved, "float64") * _DIGIT
    return upper + backend.astype(low, "float64")


def sum_in_parts(backend: Backend, call: Call) -> Array:
    """Runs a deterministic count as several whose parts add up."""
    xp, arrays, dtype = backend.xp, call.arrays, call.request.dtype
    positions, (places, is_kept) = call.find_differentiable(), locate(backend, call)
    single = call.asking(deterministic=False, weights=1, is_stacked=False)

    def run(weights: Array, combiner: str = "sum") -> Array:
        own = [*arrays[: positions[0]], weights, *arrays[positions[-1] + 1 :]]
        part = single.asking(dtype=get_name(weights.dtype), combiner=combiner)
        return backend.run(part._replace(arrays=own))

    def add_up(weights: Array) -> Array:
        weights = backend.astype(backend.astype(weights, dtype), "float64")
        is_finite = xp.isfinite(weights)
        special = run(xp.where(is_finite, 0.0, weights))
        weights = xp.where(is_finite & is_kept, weights, 0.0)
        exponents = (abs(weights).view(xp.int64) >> 52) - 1023
        least = _LEAST_EXPONENTS[dtype] - 1
        tops = run(exponents, "max").clip(least)
        own = backend.take(tops.reshape(-1), places)
        scaled = _scale(backend, weights, _DIGIT_BITS - 1 - own)
        total = _from_digits(backend, *map(run, _to_digits(backend, scaled, dtype)))
        total = _scale(backend, total, tops + 1 - 2 * _DIGIT_BITS)
        total = xp.where(special == 0, total, special)
        return backend.astype(xp.where(total == total, total, _NAN), dtype)

    sums = [add_up(arrays[position]) for position in positions]
    return xp.stack(sums, -1) if call.request.is_stacked else sums[0]
