"""What the benchmarks share: the clock, the tables and the inputs."""

import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

SAMPLES = 2**26
SHAPES = ("uniform", "hot90")

Call = Callable[[], Any]


def repeat(call: Call, runs: int, seconds: float) -> list[float]:
    """Times at least that many calls, for at least that long."""
    times: list[float] = []
    end = time.perf_counter() + seconds
    while len(times) < runs or time.perf_counter() < end:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return times


def measure(call: Call) -> float:
    """The median in seconds, once code is compiled and an idle GPU has woken."""
    call()
    repeat(call, 1, 0.1)
    return statistics.median(repeat(call, 5, 0.2))


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_head(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|" + "---|" * len(cells))


def make_ids(shape: str, bins: int, samples: int = SAMPLES) -> NDArray[Any]:
    random = np.random.default_rng(bins)
    ids = random.integers(0, bins, samples, dtype=np.int32)
    if shape == "hot90":
        ids[random.random(samples, dtype=np.float32) < 0.9] = bins // 2
    return ids
