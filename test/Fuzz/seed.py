"""usage: seed.py TARGET DIRECTORY; writes inputs for the fuzzer to start from."""

import io
import re
import sys
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]


def save(array, version):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def get_ir():
    tests = ("IR", "Planning", "Transforms", "Conversion")
    for folder in (ROOT / "examples", *(ROOT / "test" / name for name in tests)):
        for path in folder.glob("*.mlir"):
            for part in path.read_text().split("// -----"):
                lines = [line for line in part.splitlines() if "//" not in line]
                prelude, *functions = "\n".join(["", *lines]).split("\nfunc.func")
                yield from (f"{prelude}\nfunc.func{f}".encode() for f in functions)
    # What front ends print, and what earlier releases stored, as text and bytecode.
    for name in ("Import", "Frontends", "Release/Inputs"):
        for path in (ROOT / "test" / name).rglob("*.mlir*"):
            yield from re.split(rb"^//--- .*$", path.read_bytes(), flags=re.M)


MATRIX = np.arange(6).reshape(2, 3)
SEEDS = {
    "npy": [save(MATRIX, (1, 0)), save(MATRIX.T.astype(">f2"), (3, 0))],
    "inline": [b"2x3xi32=[1 2 3] [4,5,-6]", b"2x3xf32=1.5e3"],
    "plan": [
        b"tier=cached,cache=cuckoo,slots=64,replicas=2,aggregate=warp,spill=private",
        b"tier=packed,bits=4,slice=1024,threads=64,items=8,blocks_per_sm=2",
        b"tier=partitioned,launch=cooperative,hold=hot,max_samples=9",
        b"tier=shared,mapping=columns,window=8,edges=shared,cells=64,max_bins=99",
    ],
    "tuning": [(ROOT / "lib/Planning/h100.tuning").read_bytes()],
    "cache": [
        b'{"deterministic":true,"outputs":[0],"parameters":[{"bytes":4,"kind":1,'
        b'"offset":0,"result":false,"scalar":false,"shape":[%s],"strides":[]}]}\ncode'
        % size
        for size in (b"8", b"9223372036854775808.0")
    ],
    "ir": get_ir(),
    "import": get_ir(),
}

directory = Path(sys.argv[2])
directory.mkdir(parents=True, exist_ok=True)
for number, seed in enumerate(SEEDS[sys.argv[1]]):
    (directory / f"seed-{number}").write_bytes(seed)
