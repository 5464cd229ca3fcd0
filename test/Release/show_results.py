"""Runs the IR that a release stored, and prints every result.

The arguments are the release, and flags for histo-run.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

INPUTS = Path(__file__).with_name("Inputs")
FUNCTIONS = [
    ("ops", "named", ["x", "ids"], 10),
    ("ops", "generic", ["x", "ids"], 3),
    ("planned", "planned", ["x", "ids", "bytes"], 8),
    ("ops", "sorted", ["x", "ids"], 8),
    ("ops", "rows", ["x", "ids"], 4),
    ("ops", "quantiles", ["x", "ids"], 15),
]

release, *flags = sys.argv[1:]
for file, function, inputs, count in FUNCTIONS:
    source = INPUTS / release / f"{file}.mlir"
    if f"@{function}(" not in source.read_text():
        continue
    with tempfile.TemporaryDirectory() as directory:
        outputs = [f"{directory}/{number}.npy" for number in range(count)]
        subprocess.check_call(
            ["histo-run", source, f"--function={function}"]
            + [f"--input={INPUTS / name}.npy" for name in inputs]
            + [f"--output={output}" for output in outputs]
            + flags
        )
        for array in map(np.load, outputs):
            nonzero = {int(i): array.flat[i].item() for i in np.flatnonzero(array)}
            print(function, array.dtype, array.shape, nonzero)
