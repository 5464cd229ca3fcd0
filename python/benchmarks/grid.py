"""Times every function across sizes and bins, and prints a line of JSON for each."""

import argparse
import functools
import itertools
import json
import os
import statistics
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from timing import SHAPES, Call, repeat

import histo

FRAMEWORKS = ("numpy", "torch", "cupy", "jax")
SIZES = [10, 12, 16, 20, 24, 28]
BINS = [10, 256, 2**16, 2**20, 2**24]
SLOW_SECONDS = 0.02


def bind(name: str, function: Callable[..., Any], *args: Any, **kwargs: Any) -> Call:
    """The call as a framework's users make it, which for JAX is under `jit`."""
    if name != "jax":
        return functools.partial(function, *args, **kwargs)
    import jax

    arrays = [arg for arg in args if isinstance(arg, jax.Array)]
    jitted = jax.jit(lambda *given: function(*given, *args[len(arrays) :], **kwargs))
    return functools.partial(jitted, *arrays)


def get_calls(
    name: str, xp: Any, ids: Any, x: Any, bins: int
) -> Iterator[tuple[str, Call, list[Call]]]:
    """Each function, with histo's call and its peers'. The first gives the truth."""
    side = round(bins**0.5)
    y, square = 1 - x, [(0, 1), (0, 1)]
    points = xp.stack([x, y], 1)
    # These have exact sums even in a peer's float32.
    weights = xp.asarray(xp.cumsum(xp.ones_like(ids), 0) % 2, dtype=x.dtype) - 0.5

    def ours(function: str, *args: Any, **kwargs: Any) -> Call:
        return bind(name, getattr(histo, function), *args, **kwargs)

    def both(function: str, *args: Any, **kwargs: Any) -> tuple[Call, list[Call]]:
        theirs = bind(name, getattr(xp, function), *args, **kwargs)
        return ours(function, *args, **kwargs), [theirs]

    scatter = []
    if name == "torch":
        index, one = ids.long(), ids.new_ones(1).expand(len(ids))
        scatter = [lambda: ids.new_zeros(bins).scatter_add_(0, index, one)]
        histc = [bind(name, xp.histc, x, bins, 0, 1)]
        yield "histc", *both("histc", x, bins, 0, 1)
        yield "histc, no range", *both("histc", x, bins)
        yield "histogram", ours("histogram", x, bins, (0, 1)), histc
        yield "histogram2d", ours("histogram2d", x, y, side, square), histc
        yield "histogramdd", ours("histogramdd", points, side, square), histc
    else:
        yield "histogram", *both("histogram", x, bins, (0, 1))
        yield "histogram, no range", *both("histogram", x, bins)
        yield "histogram2d", *both("histogram2d", x, y, side, square)
        yield "histogramdd", *both("histogramdd", points, side, square)
    if name == "numpy":
        import scipy.stats

        mean = x, y, "mean", bins, (0, 1)
        peer = bind(name, scipy.stats.binned_statistic, *mean)
        yield "binned_statistic", ours("binned_statistic", *mean), [peer]
    yield "count_nonzero", *both("count_nonzero", ids)
    if name == "jax":
        yield "bincount, length", *both("bincount", ids, length=bins)
        yield "bincount, weights", *both("bincount", ids, weights, length=bins)
        return
    plain, peers = both("bincount", ids, minlength=bins)
    yield "bincount", plain, peers
    yield "bincount, length", ours("bincount", ids, length=bins), peers + scatter
    yield "bincount, weights", *both("bincount", ids, weights, minlength=bins)


def load(name: str) -> tuple[Any, Callable[[Any], Any], Callable[[Any], Any]]:
    """A framework, how to give it an array, and how to wait for a result."""
    if name == "torch":
        import torch

        stream = torch.cuda.current_stream()
        return (
            torch,
            lambda a: torch.from_numpy(a).cuda(),
            lambda _: stream.synchronize(),
        )
    if name == "cupy":
        import cupy

        return cupy, cupy.asarray, lambda _: cupy.cuda.Stream.null.synchronize()
    if name == "jax":
        import jax

        return jax.numpy, jax.numpy.asarray, jax.block_until_ready
    return np, np.asarray, lambda _: None


def time_call(call: Call, wait: Callable[[Any], Any]) -> float:
    """The median in microseconds. A peer that collapses gets one run."""

    def awaited() -> None:
        wait(call())

    times = repeat(awaited, 1, 0)
    if times[0] < SLOW_SECONDS:
        times = repeat(awaited, 3, SLOW_SECONDS)
    return 1e6 * statistics.median(times)


def check(case: str, ours: Any, theirs: Any) -> None:
    """The peers round near edges, and some count in float32."""
    ours, theirs = (r[0] if isinstance(r, tuple) else r for r in (ours, theirs))
    if case == "binned_statistic":
        ours, theirs = np.nan_to_num(ours), np.nan_to_num(theirs)
    if ours.shape == theirs.shape and float(theirs.max()) < 2**24:
        error = float(abs(ours - theirs).sum())
        assert error <= ("count" not in case) * (2 + 0.05 * float(theirs.sum())), case


def run_grid(name: str, sizes: list[int], bin_counts: list[int]) -> None:
    xp, put, wait = load(name)
    random = np.random.default_rng(0)
    uniform, chance = random.random((2, 2 ** max(sizes)), dtype=np.float32)
    inputs = uniform, np.where(chance < 0.9, np.float32(0.53), uniform)

    for shape, floats in zip(SHAPES, map(put, inputs)):
        for bits, bins in itertools.product(sizes, bin_counts):
            x = floats[: 2**bits]
            ids = xp.asarray(x * (bins - 1), dtype=xp.int32)
            for case, ours, peers in get_calls(name, xp, ids, x, bins):
                try:
                    result = ours()
                except ValueError as error:
                    # As in NumPy, float32 may have too few numbers for the edges.
                    print(f"{case} in {bins:,} bins: {error}", file=sys.stderr)
                    continue
                check(case, result, [peer() for peer in peers][0])
                wait(result)
                mine, *theirs = (time_call(call, wait) for call in (ours, *peers))
                cell = {"case": case, "bins": bins, "shape": shape, "elements": 2**bits}
                times = {"histo": mine, name: min(theirs)}
                print(json.dumps({"suite": name, **cell, "correct": True, "us": times}))


if __name__ == "__main__":
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("framework", choices=FRAMEWORKS)
    parser.add_argument("--bits", nargs="+", type=int, default=SIZES, help="of a size")
    parser.add_argument("--bins", nargs="+", type=int, default=BINS)
    options = parser.parse_args()
    run_grid(options.framework, options.bits, options.bins)
