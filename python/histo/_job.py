"""What the public functions ask of a backend."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

Array: TypeAlias = Any
"""An array of NumPy, PyTorch, CuPy, JAX or Dask."""

Shape: TypeAlias = tuple[int, ...]

FLOW_BINS = 3
MOST_BINS = 2**31 - 1

TABLE_RULES = ("explicit", "rounded")
"""The second rounds a sample to float64 before it compares it with the edges."""

TYPES = {
    "bool": "i1",
    **{f"int{bits}": f"i{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": f"ui{bits}" for bits in (8, 16, 32, 64)},
    **{f"float{bits}": f"f{bits}" for bits in (16, 32, 64)},
    "bfloat16": "bf16",
}
"""The IR's name for each dtype that histo takes."""


def is_float(dtype: str) -> bool:
    return "float" in dtype


def get_precision(dtype: str) -> str:
    """The float type in which such samples are binned by default."""
    return "float32" if is_float(dtype) and dtype != "float64" else "float64"


class Job(NamedTuple):
    """One compiled function's work, apart from its operands.

    Those are `arrays`, `tables` and `bounds`. The arrays have one shape: there
    is one of samples for each rule, then perhaps the weights, and then perhaps a
    mask. There is a table of edges for each rule in `TABLE_RULES`. The bounds are
    two numbers for each even rule; or there are none, and one more table holds them.

    The operations:

    count
        The histogram.
    locate
        For each sample, 1 more than its row-major bin, or 0 if it is dropped.
    extremes
        The least and the greatest sample; the wrong way round if there are none.
    edges
        Even edges between two arrays of rank 0.
    convert
        Each element of an array, or the difference of two, by way of float64.
    """

    operation: str
    rules: tuple[str, ...]
    """ids, nonzero, a table rule, or the even edges32, edges64, histc32 or histc64.

    within64 is edges64 for integers that must also lie between two 64-bit ones. It
    has four more bounds: the high and the low 32 bits of each.
    """
    bins: Shape
    """With the flow bins."""
    batch: tuple[int, ...]
    """The axes that the result keeps, in order."""
    dtype: str
    flow: bool = False
    deterministic: bool = False
    masked: bool = False
    """Whether the last array is true for the samples to leave out."""

    def is_weighted(self, arrays: Sequence[object]) -> bool:
        return self.operation == "count" and len(arrays) - self.masked > len(self.rules)

    def get_result_shape(self, shape: Sequence[int]) -> Shape:
        kept = tuple(shape[axis] for axis in self.batch)
        return kept if self.operation == "locate" else kept + self.bins
