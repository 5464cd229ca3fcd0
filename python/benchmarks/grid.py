"""Times every function across sizes and bins, and prints the cells that lose.

usage: grid.py numpy|torch|cupy|jax [--sizes BITS...] [--bins N...]
"""

import argparse
import functools
import statistics
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from run import SHAPES, Call, print_head, print_row, repeat

import histo

ALLOWED = {"histogram": 1.2, "histogram2d": 1.5}
"""These also make edges, which the peer `torch.histc` does not."""
SLOW_SECONDS = 0.02


def get_calls(
    name: str, xp: Any, ids: Any, x: Any, bins: int
) -> Iterator[tuple[str, Call, list[Call]]]:
    """Each function, with histo's call and its peers'. The first gives the truth."""
    side = round(bins**0.5)
    y, square = 1 - x, [(0, 1), (0, 1)]

    def both(function: str, *args: Any, **kwargs: Any) -> tuple[Call, list[Call]]:
        ours = functools.partial(getattr(histo, function), *args, **kwargs)
        return ours, [functools.partial(getattr(xp, function), *args, **kwargs)]

    if name == "torch":
        index, one = ids.long(), ids.new_ones(1).expand(len(ids))
        histc = functools.partial(xp.histc, x, bins, 0, 1)
        with_length = [lambda: ids.new_zeros(bins).scatter_add_(0, index, one)]
        yield "histc", *both("histc", x, bins, 0, 1)
        yield "histc, no range", *both("histc", x, bins)
        yield "histogram", lambda: histo.histogram(x, bins, (0, 1)), [histc]
        yield "histogram2d", lambda: histo.histogram2d(x, y, side, square), [histc]
    else:
        with_length = []
        if name == "jax":
            import jax

            def both(
                function: str, *args: Any, **kwargs: Any
            ) -> tuple[Call, list[Call]]:
                arrays = [arg for arg in args if isinstance(arg, jax.Array)]

                def compile(module: Any) -> Call:
                    call, rest = getattr(module, function), args[len(arrays) :]
                    jitted = jax.jit(lambda *given: call(*given, *rest, **kwargs))
                    return functools.partial(jitted, *arrays)

                return compile(histo), [compile(xp)]

        yield "histogram", *both("histogram", x, bins, (0, 1))
        yield "histogram, no range", *both("histogram", x, bins)
        yield "histogram2d", *both("histogram2d", x, y, side, square)
    yield "count_nonzero", *both("count_nonzero", ids)
    if name == "jax":
        yield "bincount, length", *both("bincount", ids, length=bins)
        yield "bincount, weights", *both("bincount", ids, x, length=bins)
        return
    plain, peers = both("bincount", ids, minlength=bins)
    yield "bincount", plain, peers
    yield (
        "bincount, length",
        lambda: histo.bincount(ids, length=bins),
        peers + with_length,
    )
    yield "bincount, weights", *both("bincount", ids, x, minlength=bins)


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
    if ours.shape == theirs.shape and float(theirs.max()) < 2**24:
        error = float(abs(ours - theirs).sum())
        is_exact = "hist" not in case and "weights" not in case
        assert error <= (not is_exact) * (2 + 0.05 * float(theirs.sum())), case


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("framework", choices=("numpy", "torch", "cupy", "jax"))
    parser.add_argument(
        "--sizes", nargs="+", type=int, default=[10, 12, 16, 20, 24, 28]
    )
    parser.add_argument(
        "--bins", nargs="+", type=int, default=[10, 256, 2**16, 2**20, 2**24]
    )
    options = parser.parse_args()
    xp, put, wait = load(options.framework)
    random = np.random.default_rng(0)
    uniform, chance = random.random((2, 2 ** max(options.sizes)), dtype=np.float32)

    for shape in SHAPES:
        floats = put(
            uniform
            if shape == "uniform"
            else np.where(chance < 0.9, np.float32(0.53), uniform)
        )
        print_head(
            f"Losses on `{shape}`", "Samples", "Bins", "histo, µs", "The best peer"
        )
        ratios = []
        for bits, bins in (
            (bits, bins) for bits in options.sizes for bins in options.bins
        ):
            x = floats[: 2**bits]
            ids = xp.asarray(x * (bins - 1), dtype=xp.int32)
            for case, ours, peers in get_calls(options.framework, xp, ids, x, bins):
                try:
                    result = ours()
                except ValueError as error:
                    # As in NumPy, float32 may have too few numbers for the edges.
                    print_row(case, f"2^{bits}", f"{bins:,}", "refused", error)
                    continue
                check(case, result, [peer() for peer in peers][0])
                wait(result)
                mine, best = (
                    time_call(ours, wait),
                    min(time_call(p, wait) for p in peers),
                )
                ratios.append(best / mine)
                if mine > best * (
                    ALLOWED.get(case, 1) if options.framework == "torch" else 1
                ):
                    print_row(
                        case, f"2^{bits}", f"{bins:,}", f"{mine:,.1f}", f"{best:,.1f}"
                    )
        mean = statistics.geometric_mean(ratios)
        print(f"\nOver {len(ratios)} cells, histo is {mean:.2f} times the best peer.")


if __name__ == "__main__":
    main()
