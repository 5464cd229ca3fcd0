"""Times sort_by_bin, segment_sum and quantile by the clock."""

import functools
import itertools
from typing import Any

import numpy as np
from grid import time_call
from timing import SAMPLES, SHAPES, Call, make_ids, measure, print_head, print_row

import histo


def time_on_gpu(call: Call) -> float:
    import torch

    call()
    torch.cuda.synchronize()
    return time_call(call, lambda _: torch.cuda.current_stream().synchronize())


def run_order() -> None:
    import torch

    def route(ids: Any) -> tuple[Any, Any, Any]:
        counts = torch.histc(ids, 256, 0, 255)
        return counts, counts.cumsum(0), ids.argsort(stable=True)

    print_head("Ids, in 256 bins", "histo, µs", "PyTorch", "Times")
    for samples in (128, 4096, 32768, 262144, 2**20):
        ids = torch.randint(256, (samples,), device="cuda")
        ours, theirs = (
            functools.partial(histo.sort_by_bin, ids, length=256),
            functools.partial(route, ids),
        )
        found = ours()
        torch.testing.assert_close(
            (found.counts, found.offsets[1:], found.order), theirs()
        )
        mine, peer = time_on_gpu(ours), time_on_gpu(theirs)
        print_row(f"{samples:,}", f"{mine:.1f}", f"{peer:.1f}", f"{peer / mine:.1f}")


def run_rows() -> None:
    import torch

    def add(rows: Any, ids: Any, bins: int) -> Any:
        return rows.new_zeros(bins, rows.shape[1]).index_add_(0, ids, rows)

    print_head(
        "Rows", "Bins", "Shape", "Deterministic", "histo, µs", "`index_add_`", "Times"
    )
    cases = [(w, b, False) for w in (3, 8, 16, 64, 4096) for b in (256, 2**14, 2**20)]
    cases += [(64, bins, True) for bins in (256, 2**14, 2**20)]
    for (width, bins, is_exact), shape in itertools.product(cases, SHAPES):
        count = min(2**22, 2**28 // width)
        # PyTorch's deterministic mode takes seconds for a hot bin.
        if bins > count or (is_exact and shape != "uniform"):
            continue
        ids = torch.from_numpy(make_ids(shape, bins, count)).cuda().long()
        rows = torch.randint(-2, 3, (count, width), dtype=torch.float32, device="cuda")
        ours, theirs = (
            functools.partial(f, rows, ids, bins) for f in (histo.segment_sum, add)
        )
        torch.use_deterministic_algorithms(is_exact)
        assert torch.equal(ours(), theirs())
        mine, peer = time_on_gpu(ours), time_on_gpu(theirs)
        torch.use_deterministic_algorithms(False)
        case = f"{count:,} × {width}", f"{bins:,}", shape, "yes" * is_exact
        print_row(*case, f"{mine:,.0f}", f"{peer:,.0f}", f"{peer / mine:.2f}")


def run_quantiles() -> None:
    import cupy
    import torch

    def get_peers(x: Any) -> list[Call]:
        above = x.shape[1] - int(0.99 * (x.shape[1] - 1))
        on_cupy = functools.partial(cupy.quantile, cupy.from_dlpack(x), 0.99, 1)
        return [x.sort, lambda: x.topk(above, sorted=False), *[on_cupy] * (len(x) == 1)]

    print_head("Samples", "Normal, µs", "Constant", "Tied", "The best peer, on normal")
    for shape in ((1, 2**24), (1, 2**28), (64, 2**20), (4096, 4096), (2**18, 256)):
        normal, times = torch.randn(shape, device="cuda"), []
        for x in (normal, torch.full_like(normal, 1.7), normal.round(decimals=1)):
            ours = functools.partial(histo.quantile, x, 0.99, 1)
            lower = int(rank := 0.99 * (shape[1] - 1))
            pair = x.sort().values[:, lower : lower + 2]
            torch.testing.assert_close(
                ours(), pair[:, 0].lerp(pair[:, 1], rank - lower)
            )
            times.append(time_on_gpu(ours))
        times.append(min(map(time_on_gpu, get_peers(normal))))
        print_row(" × ".join(map(str, shape)), *(f"{t:,.0f}" for t in times))


def run_cpu_quantiles() -> None:
    print_head("2^26 f32", "histo, ms", "NumPy", "Times")
    normal = np.random.default_rng(0).standard_normal(SAMPLES, np.float32)
    for name, x in (
        ("Normal", normal),
        ("Constant", normal * 0 + 1.7),
        ("Tied", normal.round(1)),
    ):
        ours, theirs = (functools.partial(m.quantile, x, 0.99) for m in (histo, np))
        assert ours() == theirs()
        mine, peer = 1e3 * measure(ours), 1e3 * measure(theirs)
        print_row(name, f"{mine:.0f}", f"{peer:.0f}", f"{peer / mine:.1f}")
