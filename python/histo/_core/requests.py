"""What the public functions ask for: typed descriptions of one compiled function.

A request is static. It holds no array, size or number, so its plan can be cached.
include/histo/Builder/Request.h has the same requests, and explains their fields.
"""

import dataclasses
from collections.abc import Sequence
from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias, dataclass_transform

from histo._core.dtypes import Array, Shape, is_float

FLOW_BINS = 3
MOST_BINS = 2**31 - 1
ORDER_PARTS = ("counts", "offsets", "order", "position")

Outliers: TypeAlias = Literal["drop", "clamp", "flow"]
Combiner: TypeAlias = Literal["sum", "min", "max"]
Indices: TypeAlias = Literal["drop", "check", "wrap"]
Nans: TypeAlias = Literal["propagate", "omit", "last"]


class Binning(NamedTuple):
    """How the samples of one dimension find their bins."""

    rule: Literal["ids", "nonzero", "digits", "table", "edges", "narrow_edges", "histc"]
    """The last three are rules of `histo.even_bin`."""
    precision: str = ""
    bounds: Literal["numbers", "arrays", "found"] = "numbers"
    """Those that are found in the samples are also a result."""
    per_entry: bool = False
    edges: str = ""
    """If set, the even edges are a result of this dtype."""
    rounds_samples: bool = False
    has_exact_bounds: bool = False

    def is_even(self) -> bool:
        return bool(self.precision)

    def get_arithmetic(self) -> str:
        """The dtype in which its edges are computed."""
        return "float32" if self.rule == "narrow_edges" else "float64"


IDS, NONZERO = (Binning("ids"),), (Binning("nonzero"),)


class Step(NamedTuple):
    """One op of a function on scalars. Its operands are places of earlier steps."""

    op: str
    dtype: str
    operands: tuple[int, ...] = ()
    number: float = 0


class RowInput(NamedTuple):
    """An array that goes into the rows, and whether they are gathered from it."""

    gather: Indices | None = None
    repeats: int = 1


@dataclass_transform(frozen_default=True, kw_only_default=True)
class _Frozen:
    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(frozen=True, kw_only=True)(cls)


class Request(_Frozen):
    dtype: str
    """That of the first result."""
    batch: tuple[int, ...] = ()
    """The axes of the samples that the results keep, in order."""
    where: bool = False
    skips: bool = False
    """Whether there is a mask of the samples to keep, and one of those to leave out."""
    in_pieces: bool = False
    producer: tuple[Step, ...] = ()
    takes_batch: ClassVar[bool] = True

    def get_shape(self, samples: Sequence[int], sizes: Sequence[int]) -> Shape:
        """That of the first result."""
        return (*(samples[axis] for axis in self.batch), *sizes)

    def find_differentiable(self, arrays: int, tables: int) -> Sequence[int]:
        """The operands that the result has a derivative by, as places among both."""
        return ()

    def adds_up(self) -> bool:
        """Whether parts of the samples can be run apart, and the results combined."""
        return isinstance(self, Locate | Extremes | Edges)


class Binned(Request):
    """Its sizes are the bins of each dimension, with their flow bins."""

    binnings: tuple[Binning, ...] = IDS
    outliers: Outliers = "drop"


class Reduction(Request):
    combiner: Combiner = "sum"
    deterministic: bool = False
    counter: str = ""
    """If set, the totals are taken in this dtype and then converted."""
    may_overflow: bool = False
    """Whether integer totals have to be checked."""
    indices: Indices = "drop"
    """What becomes of an id that is outside the bins."""


class Count(Binned, Reduction):
    weights: int = 0
    is_stacked: bool = False
    density: bool = False

    def get_shape(self, samples: Sequence[int], sizes: Sequence[int]) -> Shape:
        return super().get_shape(samples, [*sizes, *[self.weights] * self.is_stacked])

    def find_differentiable(self, arrays: int, tables: int) -> Sequence[int]:
        return range(len(self.binnings), len(self.binnings) + self.weights)

    def adds_up(self) -> bool:
        return not self.deterministic


class Locate(Binned):
    def get_shape(self, samples: Sequence[int], sizes: Sequence[int]) -> Shape:
        return super().get_shape(samples, ())


class Extremes(Request):
    def get_shape(self, samples: Sequence[int], sizes: Sequence[int]) -> Shape:
        return super().get_shape(samples, (2,))


class Edges(Request):
    binning: Binning

    def get_shape(self, samples: Sequence[int], sizes: Sequence[int]) -> Shape:
        return super().get_shape(samples, (sizes[0] + 1,))


class Rows(Reduction):
    gathers: bool = False
    scales: bool = False
    inputs: tuple[RowInput, ...] = ()
    """Those of a `producer`, in place of `gathers` and `scales`."""
    ordered: bool = False
    """Whether a GPU has to add in the same order in every run."""
    saves_memory: bool = False
    takes_batch = False

    def get_inputs(self) -> tuple[RowInput, ...]:
        rows = RowInput("drop" if self.gathers else None)
        return self.inputs or (rows, *[RowInput()] * self.scales)

    def get_shape(self, samples: Sequence[int], sizes: Sequence[int]) -> Shape:
        return sizes[0], samples[1]

    def find_differentiable(self, arrays: int, tables: int) -> Sequence[int]:
        return [0, *[arrays - 1] * self.scales] if is_float(self.dtype) else []


class Order(Request):
    parts: tuple[str, ...] = ORDER_PARTS
    """Some of those, and perhaps "tile_bins", in that order."""
    takes_batch = False

    def get_part_sizes(self, samples: int, bins: int, align: int) -> list[int]:
        places = samples + bins * (align - 1)
        sizes = {"counts": bins, "offsets": bins + 1, "order": places}
        sizes |= {"position": samples, "tile_bins": (places + align - 1) // align}
        return [sizes[part] for part in self.parts]

    def get_shape(self, samples: Sequence[int], sizes: Sequence[int]) -> Shape:
        return (sum(self.get_part_sizes(samples[0], *sizes)),)


class Selected(NamedTuple):
    """The arrays of a `Select`. All but the first may be None."""

    samples: Array
    ids: Array = None
    weights: Array = None
    where: Array = None

    def get_arrays(self) -> list[Array]:
        return [array for array in self if array is not None]


class Select(Request):
    method: str = "linear"
    nans: Nans = "propagate"
    has_ids: bool = False
    has_weights: bool = False
    in_percent: bool = False
    saves_memory: bool = False
    locates: bool = False

    def name_arrays(self, arrays: Sequence[Array]) -> Selected:
        given, has = iter(arrays), (True, self.has_ids, self.has_weights, self.where)
        return Selected(*(next(given) if is_there else None for is_there in has))

    def find_differentiable(self, arrays: int, tables: int) -> Sequence[int]:
        return [0, *range(arrays, arrays + tables)] if is_float(self.dtype) else []


class Call(NamedTuple):
    """A request and its operands."""

    request: Any
    arrays: Sequence[Array]
    """Samples, weights, masks, bounds. They broadcast to the shape of the first."""
    sizes: Sequence[int] = ()
    numbers: Sequence[float] = ()
    """Bounds, or fractions."""
    tables: Sequence[Array] = ()
    """Edges, or fractions. They may be NumPy's, which the host must have checked."""

    def get_shape(self) -> Shape:
        samples = self.arrays[0].shape if self.arrays else ()
        shape: Shape = self.request.get_shape(samples, self.sizes)
        return shape

    def get_operands(self) -> list[Array]:
        return [*self.arrays, *self.tables]

    def find_bounds(self) -> int:
        """Where they start among the arrays."""
        binnings = self.request.binnings if isinstance(self.request, Binned) else ()
        return len(self.arrays) - 2 * sum(b.bounds == "arrays" for b in binnings)

    def get_limits(self) -> list[Array]:
        """The operands whose values may not be valid."""
        return self.get_operands()[self.find_bounds() :]

    def find_differentiable(self) -> Sequence[int]:
        request: Request = self.request
        return request.find_differentiable(len(self.arrays), len(self.tables))

    def with_operands(self, operands: Sequence[Array]) -> "Call":
        count = len(self.arrays)
        return self._replace(arrays=operands[:count], tables=operands[count:])

    def replacing(self, operands: dict[int, Array]) -> "Call":
        """With other operands in some places."""
        old = self.get_operands()
        return self.with_operands([operands.get(i, a) for i, a in enumerate(old)])

    def asking(self, **fields: Any) -> "Call":
        """With these fields of the request changed."""
        return self._replace(request=dataclasses.replace(self.request, **fields))

    def batched(self, arrays: Sequence[Array]) -> "Call":
        """For arrays that have one more axis in front."""
        batch = (0, *(axis + 1 for axis in self.request.batch))
        return self._replace(arrays=arrays).asking(batch=batch)
