"""The tables of the manual, from the records of one run.

A record is what a benchmark prints for one cell: its `suite`, its `case`, and under
`us` the microseconds of histo and of each peer.
"""

import itertools
import re
import statistics
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

Record: TypeAlias = dict[str, Any]
Rows: TypeAlias = Iterator[Sequence[object]]
"""The first is the head."""

_NOT_PEERS = ("histo", "read", "reference")
_LARGEST = 2**28
_FIGURES = re.compile(r"([\d., /†]|of)*")


class Match(NamedTuple):
    """Some work, and who else does it."""

    work: str
    peer: str
    suite: str
    peers: tuple[str, ...] = ()
    """Their keys. With none, the fastest of all counts in each cell."""
    is_wanted: Callable[[Record], bool] = lambda record: True


def _is_histogram(record: Record) -> bool:
    return "reference" in record["us"]


_CUB = "cub", "newest_cub"
MATCHES = [
    Match("CUB's own calls", "CUB", "cub-sweep", _CUB),
    Match("Ids in 1 to 2^24 bins", "CUB", "sweep", _CUB),
    Match("Ids in 1 to 2^24 bins", "RAFT", "sweep", ("raft",)),
    Match("Ids in 1 to 2^24 bins", "Plain atomics", "sweep", ("atomic",)),
    Match("Few bytes, in a CUDA graph", "CUB", "latency", _CUB),
    Match("Few ids, in a CUDA graph", "The fastest peer", "small"),
    Match("Weighted ids", "Plain atomics", "weighted"),
    Match("Random histograms", "Mostly atomics", "combinations", (), _is_histogram),
    Match("Sorts by bin", "CUB's sort", "order"),
    Match("Sums of rows", "Atomics, or CUB's sort", "rows"),
    Match("Quantiles", "CUB's sort", "quantiles"),
    Match(
        "Random sorts, rows and quantiles",
        "The fastest peer",
        "combinations",
        is_wanted=lambda record: not _is_histogram(record),
    ),
    Match("Calls on tensors", "PyTorch", "torch"),
    Match("Calls on CuPy's arrays", "CuPy", "cupy"),
    Match("Calls on JAX's arrays", "JAX", "jax"),
    Match("Calls on the CPU", "NumPy and SciPy", "numpy"),
    Match("PyTorch jobs, with `accelerate`", "Eager PyTorch", "torch-accelerate"),
    Match("PyTorch jobs, with the backend", "Inductor", "torch-backend"),
    Match("JAX programs, with `accelerate`", "XLA", "jax-programs"),
]


def find_gain(record: Record, peers: Sequence[str] = ()) -> float | None:
    """How many times as fast as the fastest of them histo is, if any ran."""
    times = record["us"]
    keys = peers or [key for key in times if key not in _NOT_PEERS]
    fastest = min(filter(None, map(times.get, keys)), default=None)
    return fastest and float(fastest / times["histo"])


def _list_gains(run: list[Record], match: Match) -> list[tuple[float, Record]]:
    own = (r for r in run if r["suite"] == match.suite and match.is_wanted(r))
    return [(gain, r) for r in own if (gain := find_gain(r, match.peers))]


def _group(records: Iterable[Record], key: Callable[[Record], Hashable]) -> Any:
    groups = defaultdict(list)
    for record in records:
        groups[key(record)].append(record)
    return groups


def _select(run: list[Record], suite: str) -> list[Record]:
    return [record for record in run if record["suite"] == suite]


def _show_gain(gain: float) -> str:
    """A loss is never rounded up to a tie."""
    return (
        f"{min(gain, 0.99):.2f}" if gain < 1 else f"{gain:,.{2 if gain < 10 else 0}f}"
    )


def _show_count(count: int) -> str:
    is_power = count > 4096 and count.bit_count() == 1
    return f"2^{count.bit_length() - 1}" if is_power else f"{count:,}"


def make_peers(run: list[Record]) -> Rows:
    yield "Work", "Peer", "Cells", "Geometric mean", "Worst cell", "Cells that lose"
    for match in MATCHES:
        if gains := [gain for gain, _ in _list_gains(run, match)]:
            figures = map(_show_gain, (statistics.geometric_mean(gains), min(gains)))
            losses = sum(gain < 1 for gain in gains)
            yield match.work, match.peer, f"{len(gains):,}", *figures, losses


def _find_slowest_rate(records: list[Record], keys: Sequence[str]) -> str:
    """In G samples a second. Of several keys, the fastest counts in each cell."""
    times = (min(filter(None, map(r["us"].get, keys))) for r in records)
    return f"{records[0]['elements'] / max(times) / 1e3:,.0f}"


def make_cub_sweep(run: list[Record]) -> Rows:
    largest = [r for r in _select(run, "cub-sweep") if r["elements"] == _LARGEST]
    every = sorted({record["bins"] for record in largest})
    yield "Call", *(f"{bins:,} bins" for bins in every), "Only reading"
    calls = _group(largest, lambda record: (record["case"], record["dtype"]))
    for (case, dtype), records in calls.items():
        by_bins = _group(records, lambda record: record["bins"])
        pairs = (
            " / ".join(
                _find_slowest_rate(by_bins[bins], who) for who in (["histo"], _CUB)
            )
            for bins in every
        )
        yield f"`{case}`, {dtype}", *pairs, _find_slowest_rate(records, ["read"])


def make_read_speed(run: list[Record]) -> Rows:
    by_bins = _group(_select(run, "sweep"), lambda record: record["bins"])
    shown = [bins for bins in sorted(by_bins) if bins >= 256]
    yield "Bins", *map(_show_count, shown)
    shares = ([r["us"]["read"] / r["us"]["histo"] for r in by_bins[b]] for b in shown)
    yield "Share of read speed", *(f"{min(own):.2f}" for own in shares)


def make_combinations(run: list[Record]) -> Rows:
    yield "Bin rule", "Seeds", "Geometric mean", "Worst seed", "That seed"
    histograms = filter(_is_histogram, _select(run, "combinations"))
    rules = _group(histograms, lambda record: "range" in record["case"])
    for has_edges, records in sorted(rules.items()):
        times = {r["case"]: r["us"]["histo"] / r["us"]["reference"] for r in records}
        mean, worst = statistics.geometric_mean(times.values()), max(times.values())
        name = "Explicit edges" if has_edges else "Ids and even bins"
        seed = max(times, key=times.__getitem__)
        yield name, len(records), f"{mean:.2f}", f"{worst:.1f}", f"`{seed}`"


def make_torch_jobs(run: list[Record]) -> Rows:
    yield "Job", "Eager, ms", "`accelerate`", "Inductor, ms", "The backend"
    compiled = {record["case"]: record for record in _select(run, "torch-backend")}
    for eager in _select(run, "torch-accelerate"):
        cells = []
        for record in (eager, compiled.get(eager["case"])):
            if record is None or not (gain := find_gain(record)):
                cells += ["", ""]
                continue
            stock = f"{gain * record['us']['histo'] / 1e3:.2f}"
            cells += [stock + " †" * (record["share"] >= 0.1), _show_gain(gain)]
        yield eager["case"], *cells


def make_torch_memory(run: list[Record]) -> Rows:
    yield "Switch", "Jobs with †", "Their geometric mean", "Most memory of any job"
    for name, suite in (("`accelerate`", "accelerate"), ("The backend", "backend")):
        records = _select(run, f"torch-{suite}")
        busy = [g for r in records if r["share"] >= 0.1 and (g := find_gain(r))]
        if busy:
            mean = statistics.geometric_mean(busy)
            memory = max(record["memory"] for record in records)
            yield name, len(busy), f"{mean:.2f}", f"{memory:.2f}"


def make_jax_programs(run: list[Record]) -> Rows:
    yield "Program", "XLA, µs", "With histo", "Times as fast", "Ops taken"
    for record in _select(run, "jax-programs"):
        xla, ours = record["us"]["xla"], record["us"]["histo"]
        taken = sum(op.startswith("Took") for op in record["ops"])
        times = f"{xla:,.0f}", f"{ours:,.0f}", _show_gain(xla / ours)
        yield f"`{record['case']}`", *times, f"{taken} of {len(record['ops'])}"


def _describe_loss(gain: float, record: Record) -> str:
    """The cases of a job, of a seed and of the order suites say all by themselves."""
    if "bins" not in record or "/" in record["case"] or ":" in record["case"]:
        return f"`{record['case']}` {_show_gain(gain)}"
    sizes = f"{_show_count(record['elements'])} in {_show_count(record['bins'])}"
    return f"{sizes} `{record['shape']}` {_show_gain(gain)}"


def make_losses(run: list[Record]) -> Rows:
    yield "Work, and peer", "Case", "Cells"
    for match in MATCHES:
        cells = defaultdict(list)
        for gain, record in sorted(_list_gains(run, match), key=lambda pair: pair[0]):
            if gain < 1:
                text = _describe_loss(gain, record)
                case = " ".join([record["case"], record.get("dtype", "")]).strip()
                cells["" if text.startswith("`") else case].append(text)
        titles = itertools.chain([f"{match.work}; {match.peer}"], itertools.repeat(""))
        for title, (case, own) in zip(titles, cells.items()):
            yield title, case, "; ".join(own)


def make_machine(run: list[Record]) -> Rows:
    yield "What", "Version"
    yield from _select(run, "machine")[0]["versions"].items()


TABLES: dict[str, Callable[[list[Record]], Rows]] = {
    "peers": make_peers,
    "read-speed": make_read_speed,
    "cub-sweep": make_cub_sweep,
    "combinations": make_combinations,
    "torch-memory": make_torch_memory,
    "torch-jobs": make_torch_jobs,
    "jax-programs": make_jax_programs,
    "losses": make_losses,
    "machine": make_machine,
}


def render(name: str, run: list[Record]) -> str:
    """As Markdown. A column of figures is aligned to the right."""
    head, *body = ([str(cell) for cell in row] for row in TABLES[name](run))
    if not body:
        return "This run has no records for this table.\n"
    rules = [
        "--:" if all(map(_FIGURES.fullmatch, own)) else "---" for own in zip(*body)
    ]
    return "".join(f"| {' | '.join(row)} |\n" for row in (head, rules, *body))
