"""When histo is expected to beat PyTorch's own kernels.

Below these sizes, the host takes most of a call's time on an H100, and histo adds some.
"""

from typing import NamedTuple

_FEWEST = {
    "bincount": 2**16,
    # PyTorch waits for two reductions here.
    "bincount of a known length": 1,
    "histc with no range": 2**17,
    "histc": 2**23,
    "histogram": 2**16,
    "counts": 2**20,
    # On flat ids, these only come near PyTorch's atomics. On skewed ones they win.
    "counts in many bins": 2**22,
    "rows": 2**24,
    "one_hot": 2**25,
    # Inductor sorts fewer in a kernel of its own.
    "order": 513,
    "median": 2**12,
    "median along an axis": 2**22,
    "quantile": 2**17,
    # Inductor's kernel for the producers is then quicker than histo's slower path.
    "fusion": 2**23,
}
_FEW_BINS = 4096
_FEWEST_IDS_PER_BIN = 4
"""histo sums into a table of its own, which must be small beside what it reads."""
_MOST_FRACTIONS = 8
"""The sizes from which `quantile` gains were measured with no more than this."""
_SHORTEST_QUANTILE = 2**12
"""PyTorch sorts shorter rows on the chip."""


def name_scatter(bins: int, has_rows: bool = False) -> str:
    """The kind of work that adds to so many bins."""
    return (
        "rows" if has_rows else "counts" if bins <= _FEW_BINS else "counts in many bins"
    )


class Declined(Exception):
    """Its message says why an op is left to PyTorch."""


class Costs(NamedTuple):
    takes_all: bool

    def pays(self, work: str, elements: int) -> bool:
        return self.takes_all or elements >= _FEWEST[work]

    def weigh(self, work: str, elements: int) -> str:
        """Says why the op is taken, or raises `Declined`."""
        if not self.pays(work, elements):
            raise Declined(f"{elements:,} elements are too few to gain from")
        if self.takes_all:
            return "`always` is set"
        return f"a gain is expected for {elements:,} elements"

    def weigh_table(self, bins: int, ids: int) -> None:
        require(
            self.takes_all or ids >= _FEWEST_IDS_PER_BIN * bins,
            f"{ids:,} ids are too few for a second table of {bins:,} bins",
        )

    def weigh_quantiles(self, fractions: int, length: int) -> None:
        require(
            self.takes_all or fractions <= _MOST_FRACTIONS,
            f"no gain is known for {fractions:,} quantiles",
        )
        require(
            self.takes_all or length >= _SHORTEST_QUANTILE,
            f"a sort is quicker for rows of {length:,}",
        )


def require(holds: object, reason: str) -> None:
    if not holds:
        raise Declined(reason)
