"""The types in the public signatures. None of them needs a framework to be there."""

from collections.abc import Callable, Iterable, Sequence
from typing import (
    TYPE_CHECKING,
    Any,
    Literal,
    Protocol,
    SupportsIndex,
    TypeAlias,
    TypedDict,
)

from numpy.typing import NDArray

from histo._core.requests import Outliers

if TYPE_CHECKING:
    from typing_extensions import TypeVar

    A = TypeVar("A", covariant=True, default=NDArray[Any])
    """The caller's class of array, with any dtype. For a list it is NumPy's."""
else:
    from typing import TypeVar

    A = TypeVar("A")


class _Shaped(Protocol):
    @property
    def shape(self) -> Any: ...


class _Array(Protocol[A]):
    """In every framework, this method gives the class but not the dtype."""

    def cumsum(self, axis: Any, /) -> A: ...
    @property
    def reshape(self) -> object: ...


ArrayLike: TypeAlias = _Shaped | complex | Iterable[Any]
Samples: TypeAlias = _Array[A] | ArrayLike
"""The argument whose framework the results are in."""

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
