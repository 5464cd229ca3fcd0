"""Runs the benchmarks, and writes the manual's tables and plots from their records.

With no `--run`, it writes them again from the records that are stored.
"""

import argparse
import json
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import plots
import tables
from tables import Record

HERE = Path(__file__).parent
PAGES = "README.md", "docs/performance.md"
_TABLE = re.compile(r"(<!-- table: ([\w-]+) -->\n\n).*?(\n<!-- end -->)", re.DOTALL)
_UNUSED = "plan", "forced", "cub_correct", "scratch_bytes", "tiers_us"


def _bench(suite: str, *flags: str) -> list[str]:
    return ["histo-bench", f"--suite={suite}", "--json", "-", *flags]


def _script(name: str, flags: str = "") -> list[str]:
    return [sys.executable, str(HERE / f"{name}.py"), *flags.split()]


_FEWER = "--bits 10 18 24 --bins 256 65536 1048576"
PARTS = {
    "cub-sweep": _bench("cub-sweep", "--peers=cub,newest_cub"),
    "combinations": _bench("combinations", "--combinations=150", "--first-seed=7000"),
    "histograms": _bench("sweep,latency,small,weighted"),
    "order": _bench("order,rows,quantiles"),
    "torch": _script("grid", "torch"),
    "cupy": _script("grid", f"cupy {_FEWER}"),
    "jax": _script("grid", f"jax {_FEWER}"),
    "numpy": _script("grid", "numpy --bits 3 10 22 --bins 10 256 65536"),
    "torch-jobs": _script("jobs"),
    "jax-programs": _script("in_jax"),
}


def _describe_machine() -> Record:
    query = ["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"]
    card, driver = subprocess.check_output(query, text=True).splitlines()[0].split(", ")
    cpus = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    names = "histo-mlir torch jax numpy transformers torch-geometric torchmetrics"
    versions = {
        "GPU": f"{card}, driver {driver}",
        "CPU": f"{cpus[0]}, {len(cpus)} cores",
    }
    versions["Packages"] = ", ".join(f"{n} {version(n)}" for n in names.split())
    return {"suite": "machine", "gpu": card, "correct": True, "versions": versions}


def _store(path: Path, records: list[Record]) -> None:
    with path.open("w") as file:
        for record in records:
            kept = {key: own for key, own in record.items() if key not in _UNUSED}
            if "us" in kept:
                kept["us"] = {who: round(t, 2) for who, t in kept["us"].items() if t}
            print(json.dumps(kept, separators=(",", ":")), file=file)


def run(parts: list[str], folder: Path) -> None:
    _store(folder / "machine.jsonl", [_describe_machine()])
    for part in parts:
        print(f"Running {part}", file=sys.stderr, flush=True)
        lines = subprocess.check_output(PARTS[part], text=True).splitlines()
        _store(folder / f"{part}.jsonl", [json.loads(line) for line in lines])


def load(folder: Path) -> list[Record]:
    paths = sorted(folder.glob("*.jsonl"))
    records = [json.loads(line) for path in paths for line in path.open()]
    if wrong := [record for record in records if not record["correct"]]:
        sys.exit(f"histo's result was wrong in {wrong[0]}")
    if len(cards := {record["gpu"] for record in records if "gpu" in record}) > 1:
        sys.exit(f"The records are from several cards, {cards}; run all the parts")
    return records


def write(records: list[Record], root: Path) -> None:
    def fill(found: re.Match[str]) -> str:
        return found[1] + tables.render(found[2], records) + found[3]

    for page in (root / name for name in PAGES):
        page.write_text(_TABLE.sub(fill, page.read_text()))
    plots.draw_all(records, root / "docs/plots")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--run",
        nargs="*",
        choices=PARTS,
        help="the parts to measure, or all; histo-bench has to be on the PATH",
    )
    parser.add_argument("--root", type=Path, default=HERE.parents[1], help="a checkout")
    options = parser.parse_args()
    folder = options.root / "docs/benchmarks"
    if options.run is not None:
        folder.mkdir(exist_ok=True)
        run(options.run or list(PARTS), folder)
    write(load(folder), options.root)


if __name__ == "__main__":
    main()
