"""The types in the public signatures. None of them needs a framework to be there."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, Protocol, SupportsIndex, TypeAlias


class _Shaped(Protocol):
    @property
    def shape(self) -> Any: ...


ArrayLike: TypeAlias = _Shaped | complex | Iterable[Any]

Axis: TypeAlias = SupportsIndex | Sequence[SupportsIndex] | None
Bins: TypeAlias = SupportsIndex | str | ArrayLike
"""How many; an estimator's name; the edges; or one of these for each dimension."""
Range: TypeAlias = _Shaped | Iterable[Any] | None
"""The two bounds; or such a pair, or None, for each dimension."""
Total: TypeAlias = Literal["int32", "int64", "float32", "float64"] | object
"""One of these, or a framework's dtype for it."""
Outliers: TypeAlias = Literal["drop", "clamp", "flow"]
NamedStatistic: TypeAlias = Literal[
    "count", "sum", "mean", "std", "min", "max", "median"
]
Statistic: TypeAlias = NamedStatistic | Callable[[Any], Any]
Method: TypeAlias = Literal[
    "linear",
    "lower",
    "higher",
    "midpoint",
    "nearest",
    "inverted_cdf",
    "averaged_inverted_cdf",
    "closest_observation",
    "interpolated_inverted_cdf",
    "hazen",
    "weibull",
    "median_unbiased",
    "normal_unbiased",
]
