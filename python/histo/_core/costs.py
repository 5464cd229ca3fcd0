"""Whether histo is expected to beat a framework's own kernel.

measured/DEVICE.json has the times of histo and of PyTorch for each kind of work, on a
grid of sizes. XLA's kernels are like Inductor's, so JAX goes by the same times.
python/benchmarks/costs.py measures them. A time is the mean of the host's and the
clock's, because a program that waits for its host gains nothing from a quicker kernel.
"""

import functools
import json
import math
from pathlib import Path
from typing import Any, NamedTuple

from histo._core.eager import MOST_PLANS

FOLDER = Path(__file__).with_name("measured")
SIZES, SPANS = range(11, 27, 3), range(4, 29, 4)
"""The grid, as powers of 2."""
WIDTHS, FRACTIONS = (1, 2, 8, 16, 64, 128), (1, 16, 256)
"""The widths of rows, and the numbers of quantiles, that were measured."""
COMPILED = ", compiled"
"""Ends the name of a kind for which Inductor has a kernel of its own."""

_LEAST_GAIN = 1.1
"""A smaller one is within the error of the grid."""
_MOST_LOSS = 0.05
"""The share that histo may lose on flat data, if it gains 8 times on skewed data."""


class Declined(Exception):
    """Its message says why an op is left to the framework."""


def require(holds: object, reason: str) -> None:
    if not holds:
        raise Declined(reason)


class Overhead(NamedTuple):
    """What histo does beyond the work that was measured. A saving is negative."""

    launches: float = 0
    bytes: float = 0


NO_OVERHEAD = Overhead()


class Work(NamedTuple):
    kind: str
    """The family of ops, and after a colon what else decides their kernels."""
    elements: int
    span: int = 1
    """The elements of the target, or the length of the axis to select from."""
    extra: Overhead = NO_OVERHEAD
    risk: Overhead = NO_OVERHEAD
    """What is wasted if the values turn out not to suit histo."""


def round_width(width: int) -> int:
    return max(own for own in WIDTHS if own <= width)


def round_fractions(count: int) -> int:
    return next((own for own in FRACTIONS if count <= own), FRACTIONS[-1])


@functools.cache
def _load(device: str) -> Any:
    return json.loads((FOLDER / f"{device}.json").read_text())


def _find_neighbours(value: int, grid: range) -> list[tuple[int, float]]:
    """The places on either side of a value, and their weights."""
    place = (math.log2(max(value, 1)) - grid.start) / grid.step
    place = min(max(place, 0), len(grid) - 1)
    return [(math.floor(place), 1 - place % 1), (math.ceil(place), place % 1)]


def _interpolate(table: Any, work: Work) -> list[float]:
    """PyTorch's and histo's microseconds on flat data, and then on skewed data."""
    logs = [0.0] * 4
    for row, share in _find_neighbours(work.span, SPANS[: len(table)]):
        for column, weight in _find_neighbours(work.elements, SIZES):
            times = table[row][column]
            if (beyond := work.elements / 2 ** SIZES[-1] - 1) > 0:
                # Past the grid, each element adds as much as the last ones did.
                rate = beyond / (1 - 2**-SIZES.step)
                pairs = zip(table[row][-2], times)
                times = [new + rate * max(new - old, 0) for old, new in pairs]
            logs = [own + share * weight * math.log(t) for own, t in zip(logs, times)]
    return list(map(math.exp, logs))


def _is_worth_it(flat: float, skewed: float) -> bool:
    """For histo's gains on both kinds of data."""
    least = _LEAST_GAIN - _MOST_LOSS * math.log2(min(max(skewed, 1), 8))
    return flat >= least and skewed >= 1 - _MOST_LOSS


@functools.cache
def _find_fewest(device: str, family: str, bits: int | None) -> float:
    """About the fewest elements for which an eager op of the family is worth it."""
    fewest = math.inf
    for kind, table in _load(device)["kinds"].items():
        if kind.partition(":")[0] != family or kind.endswith(COMPILED):
            continue
        if bits is not None:
            near = _find_neighbours(2**bits, SPANS[: len(table)])
            table = [table[max(near, key=lambda pair: pair[1])[0]]]
        for row in table:
            for size, (stock, ours, skewed_stock, skewed_ours) in zip(SIZES, row):
                if _is_worth_it(gain := stock / ours, skewed_stock / skewed_ours):
                    # Below that size, PyTorch's time shrinks and histo's does not.
                    factor = min(gain / (1 - _MOST_LOSS), 2**SIZES.step)
                    fewest = min(fewest, 2**size / factor)
    return fewest


def say_too_few(elements: int) -> str:
    return f"{elements:,} elements are too few to gain from"


class Costs(NamedTuple):
    device: str
    takes_all: bool = False
    is_compiled: bool = False
    """Whether the peer is a compiler, and not eager PyTorch."""

    def list_fewest(self, family: str, has_span: bool) -> list[float]:
        """With fewer elements, there is no need to weigh an op. The list has a number
        for each bit length of the span, and they are all equal unless it `has_span`."""
        if self.takes_all or not family:
            return [0] * 64
        lengths = (min(bits, SPANS[-1]) if has_span else None for bits in range(64))
        return [_find_fewest(self.device, family, bits) for bits in lengths]

    def _find_table(self, kind: str) -> Any:
        kinds = _load(self.device)["kinds"]
        return self.is_compiled and kinds.get(kind + COMPILED) or kinds.get(kind)

    def knows(self, kind: str) -> bool:
        return self.takes_all or bool(self._find_table(kind))

    @functools.lru_cache(MOST_PLANS)  # noqa: B019 (there are few distinct costs)
    def weigh(self, work: Work) -> str:
        """Says why the op is taken, or raises `Declined`."""
        if self.takes_all:
            return "`always` is set"
        require(work.elements >= 2 ** SIZES[0], say_too_few(work.elements))
        measured = _load(self.device)
        table = self._find_table(work.kind)
        require(table, f"no costs are known for {work.kind}")
        extra, risk = (
            own.launches * measured["launch"] + own.bytes * measured["byte"]
            for own in (work.extra, work.risk)
        )
        stock, ours, skewed_stock, skewed_ours = _interpolate(table, work)
        saved, added = max(-extra, 0), max(extra, 0)
        flat = (stock + saved) / (ours + added)
        skewed = (skewed_stock + saved) / (skewed_ours + added)
        speed = f"{flat:.2f} times as fast on flat data, and {skewed:.2f} on skewed"
        if not _is_worth_it(flat, skewed):
            raise Declined(f"histo would be {speed}")
        require(risk <= _MOST_LOSS * stock, "a look at its values would take too long")
        return f"a gain is expected, {speed}"

    def has_room(self, added: int, in_use: int) -> bool:
        """For the bytes that only histo would need, and those that are live anyway."""
        return self.takes_all or added <= in_use // 10
