"""Shows whether two builds of histo emit the same kernels.

It compiles the examples, and the differential tester's random ops, with both.
Kernels count as the same if they differ only in names, in the constant offsets
of shared-memory addresses, or in the order of neighbouring arithmetic.
"""

import argparse
import difflib
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
NAME = re.compile(r"(%[a-z]+|\$L__BB|histo_\w+_param_|histo_constant)[\d_]+\b")
ARITHMETIC = re.compile(r"(?:add|sub|mul|mad|and|x?or|sh[lr]|min|max|cvt)\.\S+ (%\w+)")
OFFSET = re.compile(r"\+-?\d+(?=\])")


def compile_kernels(bin_dir: Path, source: Path, chip: str) -> dict[str, list[str]]:
    """The instructions of each kernel, by its name."""
    command = [str(bin_dir / "histo-compile"), str(source), f"--chip={chip}"]
    if plan := re.match(r"// plan: (\S+)", source.read_text()):
        command.append(f"--plan={plan[1]}")
    ptx = subprocess.check_output([*command, "--emit=ptx"], text=True)
    kernels = {}
    for kernel in re.sub(r"//.*", "", ptx).split(".entry ")[1:]:
        name, body = kernel.split("(", 1)
        lines = (" ".join(line.split()) for line in body.splitlines())
        kernels[name] = [line for line in lines if line and line[0] != "."]
    return kernels


def without_names(lines: list[str]) -> list[str]:
    """Numbers registers, labels and parameters in the order of their first use."""
    numbers: dict[str, int] = {}

    def rename(name: re.Match[str]) -> str:
        return f"{name[1]}{numbers.setdefault(name[0], len(numbers))}"

    return [NAME.sub(rename, line) for line in lines]


def without_offsets(lines: list[str]) -> list[str]:
    """Drops the constants that are added to addresses in shared memory."""
    addresses = set()
    kept = []
    for line in lines:
        operation, *operands = re.split(r"[ ,;]+", line)
        if operation.startswith(("mov.b64", "add.s64")) and any(
            operand in addresses or "shmem" in operand for operand in operands[1:]
        ):
            addresses.add(operands[0])
            line = re.sub(r", -?\d+;", ", offset;", line)
        kept.append(OFFSET.sub("", line) if ".shared" in line else line)
    return kept


def without_order(lines: list[str]) -> list[str]:
    """Sorts each run of arithmetic, with a register named after its formula."""
    formulas: dict[str, str] = {}
    kept: list[str] = []
    run: list[str] = []
    for line in lines:
        result = ARITHMETIC.match(line)
        text = line.replace(result[1], "", 1) if result else line
        text = NAME.sub(
            lambda name: formulas.setdefault(name[0], f"<{len(formulas)}>"), text
        )
        if result and result[1] not in formulas:
            formulas[result[1]] = f"<{hash(text)}>"
            run.append(text)
        else:
            kept += [*sorted(run), f"{formulas[result[1]]} {text}" if result else text]
            run = []
    return kept + run


def compare(old: list[str], new: list[str], title: str) -> str:
    """Prints a difference that matters, and returns the verdict."""
    if old == new:
        return "identical"
    for simplify, what in [
        (without_names, "names"),
        (without_offsets, "names and offsets"),
    ]:
        old, new = simplify(old), simplify(new)
        if old == new:
            return f"the same but for {what}"
    if without_order(old) == without_order(new):
        return "the same but for those, and the order of arithmetic"
    print(*list(difflib.unified_diff(old, new, title, title, n=1))[:30], sep="\n")
    return "different"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", type=Path, help="the bin directory of one build")
    parser.add_argument("new", type=Path, help="that of the other, with its tests")
    parser.add_argument("--chip", default="sm_90")
    parser.add_argument("--seeds", default="0,200", metavar="FIRST,COUNT")
    arguments = parser.parse_args()

    verdicts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as ops:
        tester = arguments.new / "histo-execution-tests"
        subprocess.check_output(
            [tester, "--device=cpu", "--gtest_filter=Differential.*"],
            env=os.environ | {"HISTO_SEEDS": arguments.seeds, "HISTO_SAVE_OPS": ops},
        )
        for source in [*ROOT.glob("examples/*.mlir"), *Path(ops).iterdir()]:
            old = compile_kernels(arguments.old, source, arguments.chip)
            new = compile_kernels(arguments.new, source, arguments.chip)
            for name in sorted(old | new):
                title = f"{source.name}: {name}"
                verdicts[compare(old.get(name, []), new.get(name, []), title)] += 1
    for verdict, count in verdicts.most_common():
        print(f"{count} kernels are {verdict}")
    return 1 if verdicts["different"] else 0


if __name__ == "__main__":
    sys.exit(main())
