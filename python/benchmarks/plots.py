"""Draws the plots of the suites `sweep` and `latency`."""

from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.colors import TwoSlopeNorm
from numpy.typing import NDArray

COLOURS = {"histo": "#0b6fb8", "peer": "#d9730d", "read": "#555555"}
NAMES = {"histo": "histo", "peer": "Best peer", "read": "Only reading"}


def get_time(result: dict[str, Any], who: str) -> float | None:
    """The peer is the fastest of those that ran, in each cell."""
    times: dict[str, float] = result["us"]
    if who != "peer":
        return times[who]
    peers = (time for name, time in times.items() if name not in NAMES)
    return min(peers, default=None)


class Grid:
    """The times of one suite, by input shape and by one more field."""

    def __init__(self, run: list[dict[str, Any]], suite: str, field: str) -> None:
        self.cells = {(r["shape"], r[field]): r for r in run if r["suite"] == suite}
        self.shapes = list(dict.fromkeys(shape for shape, _ in self.cells))
        self.steps = sorted({step for _, step in self.cells})
        self.first = next(iter(self.cells.values()))

    def get_times(self, who: str) -> NDArray[np.float64]:
        """NaN where it did not run."""
        rows = [
            [get_time(self.cells[s, x], who) for x in self.steps] for s in self.shapes
        ]
        return np.array(rows, dtype=np.float64)


def abbreviate(count: int) -> str:
    for unit, suffix in ((2**20, "M"), (2**10, "K")):
        if count >= unit:
            return f"{count / unit:g}{suffix}"
    return str(count)


def start(title: str) -> Any:
    axes = plt.subplots(figsize=(8, 3.8), layout="constrained")[1]
    axes.set_title(title, loc="left", fontsize=11)
    return axes


def draw_bands(axes: Any, grid: Grid, values: dict[str, NDArray[np.float64]]) -> None:
    """A line for the median shape, in a band from the worst to the best."""
    for who, table in values.items():
        style = {"color": COLOURS[who], "linestyle": "--" if who == "read" else "-"}
        axes.plot(grid.steps, np.median(table, 0), label=NAMES[who], **style)
        axes.fill_between(
            grid.steps, table.min(0), table.max(0), color=COLOURS[who], alpha=0.2, lw=0
        )
    axes.set_xscale("log", base=2)
    axes.set_xticks(grid.steps, list(map(abbreviate, grid.steps)))
    axes.minorticks_off()
    axes.set_ylim(bottom=0)
    axes.spines[["top", "right"]].set_visible(False)
    axes.figure.legend(frameon=False, loc="outside right center")


def draw_bins(grid: Grid) -> Any:
    samples = grid.first["elements"]
    axes = start(
        f"{abbreviate(samples)} i32 ids on an {grid.first['gpu']}\n"
        f"Bands run from the worst to the best of {len(grid.shapes)} input shapes"
    )
    draw_bands(axes, grid, {who: samples / grid.get_times(who) / 1e3 for who in NAMES})
    axes.set(xlabel="Bins", ylabel="G samples a second")
    return axes


def draw_speedup(grid: Grid) -> Any:
    axes = start("How many times as fast as the best peer; a cell that loses is red")
    ratios = grid.get_times("peer") / grid.get_times("histo")
    scale = TwoSlopeNorm(0, vmin=-0.5, vmax=6)
    axes.imshow(np.log2(ratios), cmap="RdBu", norm=scale, aspect="auto")
    for (row, column), ratio in np.ndenumerate(ratios):
        text = "none\ncan" if np.isnan(ratio) else f"{ratio:.{2 if ratio < 2 else 1}f}"
        colour = "white" if ratio > 12 else "black"
        axes.text(column, row, text, ha="center", va="center", color=colour, size=8)
    axes.set_xticks(range(len(grid.steps)), list(map(abbreviate, grid.steps)))
    axes.set_yticks(range(len(grid.shapes)), grid.shapes)
    axes.set(xlabel="Bins")
    return axes


def draw_latency(grid: Grid) -> Any:
    axes = start(
        f"Bytes into 256 bins on an {grid.first['gpu']}, in a CUDA graph\n"
        f"Bands run from the best to the worst of {len(grid.shapes)} input shapes"
    )
    draw_bands(axes, grid, {who: grid.get_times(who) for who in NAMES})
    axes.set(xlabel="Samples", ylabel="Microseconds a call")
    return axes


def draw_all(run: list[dict[str, Any]], directory: Path) -> None:
    sweep = Grid(run, "sweep", "bins")
    for name, axes in {
        "bins": draw_bins(sweep),
        "speedup": draw_speedup(sweep),
        "latency": draw_latency(Grid(run, "latency", "elements")),
    }.items():
        axes.figure.savefig(directory / f"{name}.png", dpi=110)
