"""What the public functions ask of a backend."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

Array: TypeAlias = Any
"""An array of NumPy, PyTorch, CuPy, JAX or Dask."""

Shape: TypeAlias = tuple[int, ...]

FLOW_BINS = 3
MOST_BINS = 2**31 - 1
ORDER_PARTS = ("counts", "offsets", "order", "position")

DTYPES = frozenset(
    [f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)]
    + ["bool", "bfloat16", "float16", "float32", "float64"]
)
"""Those that histo takes."""


def is_float(dtype: str) -> bool:
    return "float" in dtype


def get_precision(dtype: str) -> str:
    """The float type in which such samples are binned by default."""
    return "float32" if is_float(dtype) and dtype != "float64" else "float64"


def count_bound_arrays(rule: str) -> int:
    return 0 if not rule.startswith("each-") else 4 if "within" in rule else 2


class Selected(NamedTuple):
    """The arrays of a job of quantiles. All but the first may be None."""

    samples: Array
    ids: Array = None
    weighted: Array = None
    where: Array = None

    def get_arrays(self) -> list[Array]:
        return [array for array in self if array is not None]

    def get_options(self) -> tuple[str, ...]:
        """Each of the others has the name of its option."""
        named = zip(self._fields[1:], self[1:])
        return tuple(name for name, array in named if array is not None)

    @classmethod
    def of_job(cls, job: "Job", arrays: Sequence[Array]) -> "Selected":
        names = (name for name in cls._fields if name in job.options)
        return cls(arrays[0], **dict(zip(names, arrays[1:])))


class Job(NamedTuple):
    """One compiled function's work, apart from its operands.

    The extension makes a `HistoDescriptor` of it, and has its fields in this order.
    The operands are:

    arrays
        Samples for each rule; any weights; the masks that `options` name; and the
        bounds of each rule that has arrays for them. All but the first may have 1
        for a size, or no axes.
    tables
        The edges of each table rule.
    bounds
        Those of each other even rule, as numbers.
    """

    operation: str
    """count; or one of the other `HistoProduct`s: locate, extremes, edges, and

    order
        Of flat ids. `bins` are their number and the alignment.
    rows
        The arrays are the rows, their ids, and those that `options` name.
    quantiles
        The arrays are those of `Selected`. The fractions are the bounds, or else a
        table. `bins` is their shape, after the number of any bins of ids.
    """
    rules: tuple[str, ...]
    """ids, nonzero or each-digits; a table rule; or an even rule, with its precision.

    The table rules are explicit, and rounded, which first rounds a sample to float64.
    The even ones are edges32, edges64, histc32, histc64 and within64, after `each-`
    if their bounds are arrays. within64 is edges64 with two more, exact, bounds; as
    numbers, each is its high and its low 32 bits.
    """
    bins: Shape
    """With the flow bins."""
    batch: tuple[int, ...]
    """The axes that the result keeps, in order."""
    dtype: str
    flow: bool = False
    deterministic: bool = False
    """It is only for sums of floats."""
    options: tuple[str, ...] = ()
    """Any of:

    where, masked
        A mask of the samples to keep, and then one of those to leave out.
    clamp
        Outliers go to the end bins.
    min, max
        What a bin does with its weights, in place of adding them.
    checked
        A total of signed integers that does not fit is marked. See `checkedSums`.
    stacked
        The last of `bins` is the number of arrays of weights.
    pieces
        The samples are positions, and the last tables are the array that they refer
        to, and the pieces' starts and ends. See `HistoDescriptor`.
    gives-DTYPE
        The result of the producer.
    wide
        The result is for the host, so JAX must not narrow it.
    no-PART, tiles
        One of `ORDER_PARTS` that is not wanted; and whether the tile bins follow.
    gather, scale
        For rows: an array of the row that each id takes, and one of factors.
    method-NAME, omit, last, percent
        That of quantiles; whether they leave out NaN, or rank it last; and whether a
        table of fractions goes to 100.
    ids, weighted
        Whether quantiles have those arrays.
    """

    producer: str = ""
    """See `HistoDescriptor`. The arrays are then its inputs, and any bounds."""

    def get_combiner(self) -> str:
        return next((name for name in ("min", "max") if name in self.options), "sum")

    def find_bounds(self, arrays: Sequence[object]) -> int:
        """Where they start among the arrays."""
        return len(arrays) - sum(map(count_bound_arrays, self.rules))

    def as_sum(self) -> "Job":
        kept = tuple(option for option in self.options if option not in ("min", "max"))
        return self._replace(options=kept)

    def get_method(self) -> str:
        (name,) = (option for option in self.options if option.startswith("method-"))
        return name.removeprefix("method-")

    def find_differentiable(
        self, arrays: Sequence[object], tables: Sequence[object] = ()
    ) -> Sequence[int]:
        """The positions of the weights, of rows and factors, or of samples and `q`.

        They count through the arrays and then the tables.
        """
        if self.operation in ("rows", "quantiles"):
            first = len(arrays) - ("scale" in self.options)
            later = range(first, len(arrays) + len(tables))
            return [0, *later] if is_float(self.dtype) else []
        if self.operation != "count" or self.producer:
            return range(0)
        masks = ("where" in self.options) + ("masked" in self.options)
        return range(len(self.rules), self.find_bounds(arrays) - masks)

    def get_part_sizes(self, samples: int) -> dict[str, int]:
        """Those that an order has, one after another."""
        bins, align = self.bins
        places = samples + bins * (align - 1)
        sizes = zip(ORDER_PARTS, (bins, bins + 1, places, samples))
        wanted = {p: n for p, n in sizes if f"no-{p}" not in self.options}
        if "tiles" in self.options:
            wanted["tile_bins"] = (places + align - 1) // align
        return wanted

    def adds_up(self) -> bool:
        """Whether parts of the samples can be run apart."""
        is_whole = self.operation in ("order", "rows", "quantiles")
        return not (is_whole or self.deterministic)

    def takes_batch(self) -> bool:
        return self.operation not in ("order", "rows")

    def get_result_shape(self, shape: Sequence[int]) -> Shape:
        if self.operation == "order":
            return (sum(self.get_part_sizes(shape[0]).values()),)
        if self.operation == "rows":
            return (*self.bins, shape[1])
        kept = tuple(shape[axis] for axis in self.batch)
        return kept if self.operation == "locate" else kept + self.bins

    def add_batch_axis(self) -> "Job":
        return self._replace(batch=(0, *(axis + 1 for axis in self.batch)))
