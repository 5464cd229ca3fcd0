"""The types in the public signatures. None of them needs a framework to be there."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal, Protocol, SupportsIndex, TypeAlias

from numpy.typing import NDArray


class _Shaped(Protocol):
    @property
    def shape(self) -> Any: ...


class _Column(Protocol):
    """Such as a Series of pandas."""

    def to_numpy(self, *args: Any, **kwargs: Any) -> Any: ...


_Host: TypeAlias = NDArray[Any] | _Column | complex | Sequence["_Host"]

if TYPE_CHECKING:
    from typing_extensions import TypeVar

    Same = TypeVar("Same", default=NDArray[Any])
    """The framework's array that the samples are, or else NumPy's."""
else:
    from typing import TypeVar

    # Type checkers all know defaults, but Python itself only from 3.13.
    Same = TypeVar("Same")

Samples: TypeAlias = _Host | Same | Sequence[Same]
ArrayLike: TypeAlias = _Shaped | complex | Iterable[Any]

Axis: TypeAlias = SupportsIndex | Sequence[SupportsIndex] | None
Bins: TypeAlias = SupportsIndex | str | ArrayLike
"""How many; an estimator's name; the edges; or one of these for each dimension."""
Range: TypeAlias = _Shaped | Iterable[Any] | None
"""The two bounds; or such a pair, or None, for each dimension."""
Total: TypeAlias = Literal["int32", "int64", "float32", "float64"] | object
"""One of these, or a framework's dtype for it."""
Outliers: TypeAlias = Literal["drop", "clamp", "flow"]
Statistic: TypeAlias = Literal["count", "sum", "mean", "std", "min", "max"]
