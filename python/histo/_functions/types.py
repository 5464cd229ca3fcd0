"""The types in the public signatures. None of them needs a framework to be there."""

import typing
from collections.abc import Iterable, Iterator, Sequence, ValuesView
from typing import Any, Literal, Protocol, SupportsIndex, TypeAlias, TypedDict

from histo._core.requests import Outliers

if typing.TYPE_CHECKING:
    from typing_extensions import TypeVar

    A = TypeVar("A", covariant=True, default=Any)
    """The caller's class of array, with any dtype. A list does not tell it."""
else:
    A = typing.TypeVar("A")


class _Shaped(Protocol):
    @property
    def shape(self) -> Any: ...


class _Array(Protocol[A]):
    """In every framework, this method gives the class but not the dtype."""

    def cumsum(self, axis: Any, /) -> A: ...
    @property
    def reshape(self) -> object: ...


class _Table(Protocol):
    def to_numpy(self) -> Any: ...


ArrayLike: TypeAlias = _Shaped | complex | Iterable[Any]
_Lists: TypeAlias = Sequence[Any] | Iterator[Any] | ValuesView[Any]
Samples: TypeAlias = _Array[A] | _Table | _Lists | complex
"""The argument whose framework the results are in. An array fits only the first."""

Axis: TypeAlias = SupportsIndex | Sequence[SupportsIndex] | None
Bins: TypeAlias = SupportsIndex | str | ArrayLike
"""How many; an estimator's name; the edges; or one of these for each dimension."""
Range: TypeAlias = _Shaped | Iterable[Any] | None
"""The two bounds; or such a pair, or None, for each dimension."""
Total: TypeAlias = Literal["int32", "int64", "float32", "float64"] | object
"""One of these, or a framework's dtype for it."""


class Keywords(TypedDict, total=False):
    """Those that the counting functions share. `help(histo)` explains them."""

    axis: Axis
    out: Any
    where: ArrayLike | None
    dtype: Total
    flow: bool
    outliers: Outliers
    deterministic: bool
    group: object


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
