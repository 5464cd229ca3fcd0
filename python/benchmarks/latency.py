"""Times small calls, which the host's work decides, in turns with their peers."""

import statistics
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from timing import Call, make_ids, print_head, print_row, repeat

import histo

SAMPLES, BINS = 4096, 256


def time_in_turns(calls: Sequence[Call], wait: Callable[[], object]) -> list[float]:
    """Medians in microseconds. Turns share out any drift in the host's speed."""
    times: list[list[float]] = [[] for _ in calls]
    for turn in range(21):
        for call, own in zip(calls, times):
            taken = repeat(lambda: (call(), wait()), 20, 0.003)  # noqa: B023
            own += taken if turn else []
    return [1e6 * statistics.median(own) for own in times]


def run_on_gpu() -> None:
    import torch

    ids = torch.from_numpy(make_ids("uniform", BINS, SAMPLES)).cuda()
    x, index = (ids + 0.5) / BINS, ids.long()
    y, rows, square = 1 - x, torch.rand(SAMPLES, 16, device="cuda"), [(0, 1), (0, 1)]
    points, edges = torch.stack([x, y], 1), torch.linspace(0, 1, BINS + 1).cuda()
    names = locals() | {"histo": histo, "n": BINS}
    histc, own_histc = "torch.histc(x, n, 0, 1)", "histo.histc(x, n, 0, 1)"
    scatter = "x.new_zeros(n).scatter_add_(0, index, x)"
    pairs = [
        (own_histc, histc),
        ("histo.histc(x, n)", "torch.histc(x, n)"),
        ("histo.count_nonzero(ids)", "torch.count_nonzero(ids)"),
        ("histo.bincount(ids)", "torch.bincount(ids)"),
        ("histo.bincount(ids, x)", "torch.bincount(ids, x)"),
        ("histo.bincount(ids, x, length=n)", scatter),
        ("histo.histogram(x, n, (0, 1))", histc),
        ("histo.histogram(x, n)", "torch.histc(x, n)"),
        ("histo.histogram(x, n, (0, 1), density=True)", histc),
        ("histo.histogram(x, edges)", histc),
        ("histo.histogram2d(x, y, 16, square)", histc),
        ("histo.histogram2d(x, x, 16, square)", histc),
        ("histo.histogramdd(points, 16, square)", histc),
        ("histo.sort_by_bin(ids, length=n)", own_histc),
        ("histo.segment_sum(x, ids, n)", own_histc),
        ("histo.segment_sum(rows, ids, n)", own_histc),
        ("histo.quantile(x, 0.3)", own_histc),
    ]
    compare(pairs, names, torch.cuda.current_stream().synchronize)


def run_on_cpu() -> None:
    ids = make_ids("uniform", 50, 300).astype(np.int64)
    names = {"histo": histo, "np": np, "ids": ids, "x": (ids + 0.5) / 50}
    calls = ["bincount(ids)", "histogram(x, 10, (0, 1))", "histogram(x)", "median(x)"]
    compare([(f"histo.{call}", f"np.{call}") for call in calls], names, int)


class Reference:
    """histo's functions, in NumPy's terms."""

    def __getattr__(self, name: str) -> Any:
        return getattr(np, name)

    def histc(self, x: Any, bins: int, *range: float) -> Any:
        import torch

        return torch.histc(torch.from_numpy(x), bins, *range)

    def bincount(self, ids: Any, weights: Any = None, length: int = 0) -> Any:
        return np.bincount(ids, weights, length)

    def sort_by_bin(self, ids: Any, length: int) -> Any:
        counts, order = np.bincount(ids, None, length), np.argsort(ids, stable=True)
        return counts, np.append(0, counts.cumsum()), order, np.argsort(order)

    def segment_sum(self, data: Any, ids: Any, length: int) -> Any:
        np.add.at(sums := np.zeros((length, *data.shape[1:])), ids, data)
        return sums


def to_numpy(value: Any) -> Any:
    return value.cpu().numpy() if hasattr(value, "is_cuda") else value


def flatten(result: Any) -> Any:
    if isinstance(result, tuple | list):
        return np.concatenate([flatten(part) for part in result])
    return np.ravel(to_numpy(result))


def check(call: str, names: dict[str, object]) -> None:
    on_host = {name: to_numpy(value) for name, value in names.items()}
    expected = eval(call, on_host | {"histo": Reference()})
    np.testing.assert_allclose(flatten(eval(call, names)), flatten(expected), 1e-6)


def compare(
    pairs: list[tuple[str, str]], names: dict[str, object], wait: Callable[[], object]
) -> None:
    print_head("Call", "µs", "Peer", "µs", "Times the peer's time")
    for pair in pairs:
        check(pair[0], names)
        ours, theirs = time_in_turns([eval(f"lambda: {c}", names) for c in pair], wait)
        cells = f"`{pair[0]}`", f"{ours:.1f}", f"`{pair[1]}`", f"{theirs:.1f}"
        print_row(*cells, f"{ours / theirs:.2f}")
