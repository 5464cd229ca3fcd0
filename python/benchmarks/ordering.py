"""Times sort_by_bin, segment_sum and quantile by the clock."""

import functools
import itertools
from typing import Any

import numpy as np
from grid import time_call
from timing import SHAPES, Call, make_ids, print_head, print_row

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

    def take_greatest(rows: Any, ids: Any, bins: int) -> Any:
        start = rows.new_full((bins, rows.shape[1]), -np.inf)
        return start.scatter_reduce_(0, ids[:, None].expand_as(rows), rows, "amax")

    print_head("Rows", "Bins", "Shape", "Total", "histo, µs", "PyTorch", "Times")
    sizes = list(itertools.product((1, 3, 8, 16, 64, 4096), (256, 2**14, 2**20)))
    cases = [(*size, total) for total in ("sum", "maximum") for size in sizes]
    cases += [(64, bins, "deterministic") for bins in (256, 2**14, 2**20)]
    for (width, bins, total), shape in itertools.product(cases, SHAPES):
        count = min(2**22, 2**28 // width)
        # Only PyTorch's plain sum takes a hot bin in well under a second.
        if bins > count or (total != "sum" and shape != "uniform"):
            continue
        ids = torch.from_numpy(make_ids(shape, bins, count)).cuda().long()
        rows = torch.randint(-2, 3, (count, width), dtype=torch.float32, device="cuda")
        pair = (
            (histo.segment_max, take_greatest)
            if total == "maximum"
            else (histo.segment_sum, add)
        )
        ours, theirs = (functools.partial(f, rows, ids, bins) for f in pair)
        torch.use_deterministic_algorithms(total == "deterministic")
        assert torch.equal(ours(), theirs())
        mine, peer = time_on_gpu(ours), time_on_gpu(theirs)
        torch.use_deterministic_algorithms(False)
        case = f"{count:,} × {width}", f"{bins:,}", shape, total
        print_row(*case, f"{mine:,.0f}", f"{peer:,.0f}", f"{peer / mine:.2f}")


def run_quantiles() -> None:
    import torch

    print_head(
        "Samples", "Axis", "Quantiles", "histo, µs", "On tied data", "`torch.sort`"
    )
    cases: list[tuple[tuple[int, ...], int, int]]
    cases = [((2**26,), 0, count) for count in (1, 5, 99, 1000, 10_000, 100_000)]
    cases += [((2**21, 32), 0, 1), ((2**21, 32), 0, 255), ((2**14, 4096), 0, 1)]
    cases += [((17, 2**22), 0, 1), ((4096, 4096), 1, 1), ((2**18, 256), 1, 1)]
    for shape, axis, count in cases:
        normal, times = torch.randn(shape, device="cuda"), []
        q = torch.arange(1, count + 1, device="cuda", dtype=torch.float64) / (count + 1)
        given = q if count > 5 else q.tolist()
        for x in (normal, normal.round(decimals=1)):
            ours = functools.partial(histo.quantile, x, given, axis, method="lower")
            ranks = (q * (shape[axis] - 1)).long()
            assert torch.equal(ours(), x.sort(axis).values.movedim(axis, 0)[ranks])
            times.append(time_on_gpu(ours))
        times.append(time_on_gpu(functools.partial(normal.sort, axis)))
        case = " × ".join(map(str, shape)), str(axis), f"{count:,}"
        print_row(*case, *(f"{t:,.0f}" for t in times))


def run_cpu_quantiles() -> None:
    counts = 1, 5, 99, 1000
    print_head("f32, times as fast as NumPy", "Axis", *(f"{n:,} q" for n in counts))
    cases: list[tuple[tuple[int, ...], int]] = [
        ((n,), 0) for n in (1000, 10**4, 10**5, 10**6, 2**24)
    ]
    matrices = (32, 32), (16, 2**14), (1024, 1024), (2**17, 32)
    cases += [(shape, axis) for shape in matrices for axis in (0, 1)]
    for shape, axis in cases:
        normal, cells = np.random.default_rng(0).standard_normal(shape, np.float32), []
        for count in counts:
            q, ratios = np.arange(1, count + 1) / (count + 1), []
            # There are no more than a few results for each sample.
            for x in (normal, normal.round(1)) if count <= 8 * shape[axis] else ():
                ours, theirs = (
                    functools.partial(m.quantile, x, q, axis) for m in (histo, np)
                )
                np.testing.assert_array_equal(ours(), theirs())
                ratios.append(time_call(theirs, id) / time_call(ours, id))
            cells.append(f"{min(ratios):.1f}" if ratios else "")
        print_row(" × ".join(map(str, shape)), str(axis), *cells)
