"""Where NumPy's quantile methods look among the sorted samples.

These take any framework's functions and arrays, and follow `histo.quantile`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from histo._core.dtypes import Array

_Formula: TypeAlias = Callable[[Any, Array, Array], Array]


def _plot(alpha: float, beta: float) -> _Formula:
    return lambda xp, n, q: n * q + (alpha + q * (1 - alpha - beta)) - 1


def _find_closest(xp: Any, n: Array, q: Array) -> Array:
    between = n * q - 1 - 0.5
    return xp.where(between % 2 == 1, between, xp.floor(between) + 1)


def _find_midpoint(xp: Any, n: Array, q: Array) -> Array:
    return (xp.floor((n - 1) * q) + xp.ceil((n - 1) * q)) / 2


PICKING_METHODS: dict[str, _Formula] = {
    "lower": lambda xp, n, q: xp.floor((n - 1) * q),
    "higher": lambda xp, n, q: xp.ceil((n - 1) * q),
    "nearest": lambda xp, n, q: xp.round((n - 1) * q),
    "inverted_cdf": lambda xp, n, q: xp.ceil(n * q - 1),
    "closest_observation": _find_closest,
}
"""Those whose quantiles are always samples."""

_CONTINUOUS_METHODS: dict[str, _Formula] = {
    "linear": lambda xp, n, q: (n - 1) * q,
    "interpolated_inverted_cdf": _plot(0, 1),
    "hazen": _plot(0.5, 0.5),
    "weibull": _plot(0, 0),
    "median_unbiased": _plot(1 / 3, 1 / 3),
    "normal_unbiased": _plot(3 / 8, 3 / 8),
}

METHODS: dict[str, _Formula] = {
    **PICKING_METHODS,
    "midpoint": _find_midpoint,
    "averaged_inverted_cdf": lambda xp, n, q: n * q - 1,
    **_CONTINUOUS_METHODS,
}
"""For each method, where fraction `q` lies among `n` sorted samples."""


class Neighbours(NamedTuple):
    """The two ranks that a quantile lies between, as floats."""

    lower: Array
    upper: Array
    weight: Array
    """That of the upper one."""
    slope: Array
    """How fast that grows with the fraction."""


def find_neighbours(xp: Any, method: str, count: Array, q: Array) -> Neighbours:
    """`count` and `q` are float64. The method "mean" is that of `numpy.median`."""
    formula = METHODS["midpoint" if method == "mean" else method]
    between = formula(xp, count, q)
    below = xp.floor(between)
    weight, slope = between - below, count * 0
    if method == "averaged_inverted_cdf":
        weight = xp.where(weight == 0, weight + 0.5, 1.0)
    if method in _CONTINUOUS_METHODS:
        slope = formula(xp, count, 1.0) - formula(xp, count, 0.0)
    last = (count - 1).clip(0)
    lower, upper = (xp.minimum(rank.clip(0), last) for rank in (below, below + 1))
    return Neighbours(lower, upper, weight, slope)
