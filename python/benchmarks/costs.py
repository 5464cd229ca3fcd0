"""Measures the costs by which the PyTorch switches decide, and stores them in histo."""

import argparse
import contextlib
import functools
import itertools
import json
import math
import platform
import re
import sys
import time
import warnings
from collections.abc import Callable, Generator, Iterator
from typing import Any, NamedTuple, TypeAlias
from unittest import mock

import torch
from turns import run_in_turns

import histo
from histo._core.costs import COMPILED, FOLDER, FRACTIONS, SIZES, SPANS, WIDTHS

_LONGEST = {"cuda": 2000, "cpu": 4000}
"""A time of so many microseconds that grows with the size is taken to go on so."""
_BATCH, _ROUNDS = 16, 4


class Cell(NamedTuple):
    elements: int
    span: int
    is_skewed: bool

    def draw_ids(self, bins: int, *shape: int) -> torch.Tensor:
        """Skewed ones follow Zipf's law."""
        if not self.is_skewed:
            return torch.randint(bins, shape)
        # The prime scatters the frequent ids.
        return (bins ** torch.rand(shape)).long().sub_(1).mul_(7919).remainder_(bins)

    def draw_samples(self, *shape: int) -> torch.Tensor:
        """Half of the skewed ones are zero."""
        return torch.randn(shape).relu_() if self.is_skewed else torch.rand(shape)


class Kind(NamedTuple):
    make: Callable[[Cell], tuple[Any, ...]]
    functions: list[Callable[..., Any]]
    """They take what `make` gives. The quickest counts for PyTorch, and the first for
    histo."""
    spans: range = SPANS
    is_dynamic: bool = True
    """Whether one compiled graph can serve all sizes."""


Arguments: TypeAlias = tuple[Any, ...]
Row: TypeAlias = list[list[float]]
"""For each size, the time of each way."""


def _make_rows(width: int, dtype: torch.dtype, cell: Cell) -> Arguments:
    bins, count = max(cell.span // width, 2), cell.elements // width
    row = (width,) * (width > 1)
    values = torch.randn(count, *row, dtype=dtype)
    return torch.zeros(bins, *row, dtype=dtype), cell.draw_ids(bins, count), values


def _make_batch(dtype: torch.dtype, cell: Cell) -> Arguments:
    bins, shape = max(cell.span // _BATCH, 2), (_BATCH, cell.elements // _BATCH)
    values = torch.randn(shape, dtype=dtype)
    return torch.zeros(_BATCH, bins, dtype=dtype), cell.draw_ids(bins, *shape), values


def _make_messages(width: int, dtype: torch.dtype, cell: Cell) -> Arguments:
    target, ids, _ = _make_rows(width, dtype, cell)
    return target, ids, torch.randn_like(target), torch.randint_like(ids, len(target))


def _get_index(ids: Any, values: Any) -> tuple[int, Any]:
    if ids.ndim == values.ndim:
        return -1, ids
    return 0, ids[:, None].expand_as(values)


def _scatter_sums(target: Any, ids: Any, values: Any) -> None:
    target.scatter_add_(*_get_index(ids, values), values)


def _index_sums(target: Any, ids: Any, values: Any) -> None:
    target.index_add_(0, ids, values)


def _scatter_maxima(target: Any, ids: Any, values: Any) -> None:
    target.scatter_reduce_(*_get_index(ids, values), values, "amax")


def _index_maxima(target: Any, ids: Any, values: Any) -> None:
    target.index_reduce_(0, ids, values, "amax")


def _put_sums(target: Any, ids: Any, values: Any) -> None:
    torch.ops.aten._index_put_impl_(target, [ids], values, True, True)


def _put_in_place(target: Any, ids: Any, values: Any) -> None:
    """For this, Inductor makes the one kernel that a real graph's scatter gets. For
    `scatter_add_` of an input it adds copies, and `index_add_` of bfloat16 it leaves
    to PyTorch."""
    entries = [torch.arange(len(ids), device=ids.device)[:, None]] * (ids.ndim - 1)
    target.index_put_((*entries, ids), values, accumulate=True)


def _count(scatter: Callable[..., None]) -> Callable[..., None]:
    return lambda target, ids, values: scatter(target, ids, torch.ones_like(values))


def _pass_messages(scatter: Callable[..., None]) -> Callable[..., None]:
    return lambda target, ids, table, sources: scatter(target, ids, table[sources])


def _list_scatters(device: str) -> Iterator[tuple[str, Kind]]:
    row_sums, last_sums = [_index_sums, _put_in_place], [_scatter_sums, _put_in_place]
    counts = [*map(_count, last_sums)]
    for width in WIDTHS:
        rows = functools.partial(_make_rows, width, torch.float32)
        halves = functools.partial(_make_rows, width, torch.bfloat16)
        yield f"sums of width {width}", Kind(rows, [_scatter_sums])
        yield f"indexed sums of width {width}", Kind(rows, [_index_sums])
        yield f"sums of width {width}{COMPILED}", Kind(rows, row_sums)
        yield f"half sums of width {width}", Kind(halves, [_scatter_sums, _index_sums])
        yield f"half sums of width {width}{COMPILED}", Kind(halves, row_sums)
        yield f"extremes of width {width}", Kind(rows, [_scatter_maxima, _index_maxima])
        if width > 1:
            messages = functools.partial(_make_messages, width, torch.float32)
            yield (
                f"sums of width {width}, gathered{COMPILED}",
                Kind(messages, [*map(_pass_messages, row_sums)]),
            )
        else:
            yield f"counts of width 1{COMPILED}", Kind(rows, counts)
    batch = functools.partial(_make_batch, torch.float32)
    yield "sums of a batch", Kind(batch, [_scatter_sums])
    yield "extremes of a batch", Kind(batch, [_scatter_maxima])
    yield "sums of a batch" + COMPILED, Kind(batch, last_sums)
    yield "counts of a batch" + COMPILED, Kind(batch, counts)


def _make_samples(cell: Cell) -> Arguments:
    return cell.draw_samples(cell.elements), cell.span


def _make_ids(cell: Cell) -> Arguments:
    return cell.draw_ids(cell.span, cell.elements), cell.span


def _make_labels(cell: Cell) -> Arguments:
    return (cell.draw_ids(256, cell.elements),)


def _make_weighted(cell: Cell) -> Arguments:
    return cell.draw_ids(cell.span, cell.elements), torch.rand(cell.elements)


def _make_tokens(cell: Cell) -> Arguments:
    target, ids, gradient = _make_rows(256, torch.float32, cell)
    return gradient, ids, len(target), -1, False


def _make_bags(cell: Cell) -> Arguments:
    """Bags of 16 ids, and their sums."""
    bins, bags = max(cell.span // 64, 2), cell.elements // (16 * 64)
    ids, sizes = cell.draw_ids(bins, 16 * bags), torch.full((bags,), 16)
    kept = 16 * torch.arange(bags), torch.arange(16 * bags) // 16, sizes, sizes
    return torch.randn(bags, 64), ids, *kept, bins, False, 0, False, None


def _make_axis(dim: int, fractions: int, cell: Cell) -> Arguments:
    length = min(cell.span, cell.elements)
    shape = length, cell.elements // length
    samples = cell.draw_samples(*(reversed(shape) if dim else shape))
    return samples, dim, torch.rand(fractions) if fractions > 1 else 0.3


def _sort(ids: Any, bins: int) -> Any:
    counts = ids.new_zeros(bins).scatter_add_(0, ids, torch.ones_like(ids))
    return counts, ids.sort().indices


def _count_hot(ids: Any, bins: int) -> Any:
    return torch.nn.functional.one_hot(ids, bins).sum(0)


def list_kinds(device: str) -> dict[str, Kind]:
    aten, few, one = torch.ops.aten, SPANS[:6], SPANS[:1]
    kinds = {f"scatter: {name}": kind for name, kind in _list_scatters(device)} | {
        "histc": Kind(_make_samples, [lambda x, bins: x.histc(bins, 0, 1)], few),
        "histc: no range": Kind(_make_samples, [torch.histc], few),
        "bincount": Kind(_make_ids, [lambda ids, bins: ids.bincount()], few),
        "bincount: weights": Kind(_make_weighted, [torch.bincount], few),
        "unique": Kind(_make_labels, [torch.unique], one),
        "unique: inverse": Kind(_make_labels, [lambda x: x.unique(True, True)], one),
        "embedding": Kind(_make_tokens, [aten.embedding_dense_backward.default]),
        "embedding: bags": Kind(_make_bags, [aten._embedding_bag_backward.default]),
        "median": Kind(_make_samples, [lambda x, _: x.median()], one),
        "sort" + COMPILED: Kind(_make_ids, [_sort], SPANS[:4]),
        "one_hot" + COMPILED: Kind(_make_ids, [_count_hot], SPANS[:3]),
    }
    if device == "cuda":
        for width in WIDTHS:
            rows = functools.partial(_make_rows, width, torch.float32)
            kinds[f"ordered sums: width {width}"] = Kind(rows, [_put_sums])
    else:
        kinds["histogram" + COMPILED] = Kind(
            _make_samples,
            [lambda x, bins: x.histogram(bins)],
            SPANS[:3],
            is_dynamic=False,
        )
    for dim, axis in enumerate(("columns", "rows")):
        make = functools.partial(_make_axis, dim, 1)
        kinds[f"median: {axis}"] = Kind(make, [lambda x, dim, _: x.median(dim)], few)
        kth = [lambda x, dim, _: x.kthvalue(5, dim)]
        kinds[f"kthvalue: {axis}"] = Kind(make, kth, few)
        for count in FRACTIONS:
            make = functools.partial(_make_axis, dim, count)
            quantile = [lambda x, dim, q: x.quantile(q, dim)]
            kinds[f"quantile: {count} of {axis}"] = Kind(make, quantile, few)
    return kinds


def _run_other_ops(device: str) -> None:
    """A program's other ops push this one's code out of the host's caches, which costs
    histo more than PyTorch."""
    x = torch.ones(4, 4, device=device)
    y = torch.cat([x.cumsum(0).clamp(0, 3), x.t().flip(0).contiguous()]).softmax(1)
    z = y.where(y > y.mean(), y.sort().values).gather(1, y.argmax(1, keepdim=True))
    (z.half() // 2).sum(0).long().bitwise_not()


def _time(device: str, call: Callable[[], object], runs: int = 4) -> float:
    """In microseconds, the mean of the host's time and the clock's."""
    wait = torch.cuda.synchronize if device == "cuda" else int
    times = []
    for _ in range(runs):
        _run_other_ops(device)
        wait()
        start = time.perf_counter()
        call()
        returned = time.perf_counter()
        wait()
        times.append((returned + time.perf_counter()) / 2 - start)
    return 1e6 * min(times)


class _Way(NamedTuple):
    function: Callable[..., Any]
    switch: Callable[[], Any] = contextlib.nullcontext


def _list_ways(device: str, name: str, kind: Kind) -> list[_Way]:
    """PyTorch's, and then histo's."""
    first = kind.functions[0]
    if name.endswith(COMPILED):
        ours = torch.compile(first, backend="histo", options={"histo.always": True})
        return [*(_Way(torch.compile(own)) for own in kind.functions), _Way(ours)]
    switch = functools.partial(histo.accelerate, device=device, always=True)
    return [*map(_Way, kind.functions), _Way(first, switch)]


def _time_sizes(
    device: str, ways: list[_Way], make: Callable[[int], Arguments], least: Row
) -> None:
    """Times each way once more at each size, and keeps its least time."""
    before = last = [0.0] * len(ways)
    for size, times in zip(SIZES, least):
        for number, (old, new) in enumerate(zip(before, last)):
            if new > _LONGEST[device] and new > 3 * old > 0:
                times[number] = new + (new - old) * 2**SIZES.step
        wanted = [
            number
            for number, own in enumerate(times)
            if own == math.inf or own < _LONGEST[device] / 4
        ]
        arguments = make(size) if wanted else ()
        for number in wanted:
            function, switch = ways[number]
            with switch():
                call = functools.partial(function, *arguments)
                runs = 2 if last[number] > _LONGEST[device] / 8 else 5
                times[number] = min(times[number], _time(device, call, runs))
        before, last = last, times


def _make(kind: Kind, device: str, span: int, is_skewed: bool, size: int) -> Arguments:
    with torch.device(device):
        arguments = kind.make(Cell(2**size, span, is_skewed))
    # Rows have the same width at all sizes, and a batch has the same entries.
    tensors = [own for own in arguments if isinstance(own, torch.Tensor)]
    for own in tensors * kind.is_dynamic:
        torch._dynamo.maybe_mark_dynamic(own, min(t.ndim for t in tensors) - 1)
    return arguments


def measure(task: tuple[str, str]) -> Generator[None, None, list[Any]]:
    """For each span and size: PyTorch's and histo's time on flat, then skewed data."""
    warnings.simplefilter("ignore")
    # The bins of a sort or of `one_hot` have to be static.
    torch._dynamo.config.automatic_dynamic_shapes = False
    torch._dynamo.config.recompile_limit = 64
    # `accelerate` skips Python for a repeated scatter in place. Other scatters share
    # its costs and cannot skip it, so this times the path through Python.
    mock.patch("histo._native.replay_form").start()
    device, name = task
    kind = list_kinds(device)[name]
    if device == "cpu":
        # It would take most of an hour to fill the largest tables.
        kind = kind._replace(spans=kind.spans[:6])
    ways = _list_ways(device, name, kind)
    # Inductor tunes a kernel for the size that it first sees. At a small one, chance
    # can pick a kernel that is several times slower.
    first = SIZES[-1] if device == "cuda" and name.startswith("scatter") else 20
    cells = [(first, min(kind.spans[-1], 20))]
    cells += itertools.product(SIZES, kind.spans) if device == "cuda" else ()
    for size, span in cells:
        arguments = _make(kind, device, 2**span, False, size)
        compiles_stock = size == first and name.endswith(COMPILED)
        for function, switch in ways if compiles_stock else ways[-1:]:
            with switch():
                function(*arguments)
    with switch():
        if "Took" not in histo.explain(function, *arguments):
            raise RuntimeError("histo does not take it")
    del arguments
    torch.cuda.empty_cache()
    yield

    rows = {
        key: [[math.inf] * len(ways) for _ in SIZES]
        for key in itertools.product(kind.spans, (False, True))
    }
    # A host can be slow for a second at a time, so a cell's rounds are far apart.
    for _ in range(_ROUNDS):
        for (span, is_skewed), row in rows.items():
            make = functools.partial(_make, kind, device, 2**span, is_skewed)
            _time_sizes(device, ways, make, row)

    def compare(times: list[float]) -> list[int]:
        return [math.ceil(min(times[:-1])), math.ceil(times[-1])]

    sizes = (zip(rows[span, False], rows[span, True]) for span in kind.spans)
    return [[compare(flat) + compare(skewed) for flat, skewed in own] for own in sizes]


def _measure_overheads(device: str) -> dict[str, Any]:
    small, large = torch.zeros(16, device=device), torch.zeros(2**26, device=device)
    launch = _time(device, lambda: [small + small for _ in range(100)], 50) / 100
    byte = _time(device, large.neg_) / (2 * large.nbytes)
    name = torch.cuda.get_device_name() if device == "cuda" else platform.machine()
    machine = f"{name}, {torch.get_num_threads()} threads, PyTorch {torch.__version__}"
    return {
        "machine": machine,
        "launch": round(launch, 1),
        "byte": float(f"{byte:.2g}"),
    }


def _store(device: str, overheads: dict[str, Any], name: str, table: Any) -> None:
    """Each span gets one line of the file."""
    path = FOLDER / f"{device}.json"
    tables = json.loads(path.read_text())["kinds"] | {name: table}
    kinds = ",\n".join(
        f'"{kind}": [\n'
        + ",\n".join(json.dumps(row, separators=(",", ":")) for row in tables[kind])
        + "]"
        for kind in list_kinds(device)
        if kind in tables
    )
    head = json.dumps(overheads).removesuffix("}")
    path.write_text(f'{head},\n"kinds": {{\n{kinds}}}}}\n')


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=("cuda", "cpu"))
    parser.add_argument(
        "only", nargs="?", default="", help="measure only such kinds again"
    )
    options = parser.parse_args()
    device, errors = options.device, []
    tasks = [
        (device, own) for own in list_kinds(device) if re.search(options.only, own)
    ]
    overheads = _measure_overheads(device)
    # All kinds take minutes, so a run that is stopped keeps those that it has.
    for (_, name), result in run_in_turns(measure, tasks):
        if isinstance(result, Exception):
            errors.append(str(result))
        else:
            _store(device, overheads, name, result)
            print(name, flush=True)
    sys.exit("\n".join(errors) or None)


if __name__ == "__main__":
    main()
