"""Runs the stored IR on a device, and prints every result."""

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
]

for file, function, inputs, count in FUNCTIONS:
    with tempfile.TemporaryDirectory() as directory:
        outputs = [f"{directory}/{number}.npy" for number in range(count)]
        subprocess.check_call(
            ["histo-run", INPUTS / f"{file}.mlir", f"--function={function}"]
            + [f"--input={INPUTS / name}.npy" for name in inputs]
            + [f"--output={output}" for output in outputs]
            + sys.argv[1:]
        )
        for array in map(np.load, outputs):
            nonzero = {int(i): array.flat[i].item() for i in np.flatnonzero(array)}
            print(function, array.dtype, array.shape, nonzero)
