"""What users of earlier releases have stored."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
import torch
import torch.export.passes

import histo.torch_ops  # noqa: F401

STORED = Path(__file__).parents[2] / "test/Release/Inputs"
pytestmark = pytest.mark.filterwarnings("ignore:The given buffer is not writable")


def run_exported(release, device):
    x, ids = (
        torch.tensor(np.load(STORED / f), device=device) for f in ("x.npy", "ids.npy")
    )
    program = torch.export.load(STORED / release / "exported.pt2")
    module = torch.export.passes.move_to_device_pass(program, device).module()
    return x, module(x.requires_grad_(), ids)


def test_a_program_that_2447c9a_exported(device):
    x, results = run_exported("2447c9a", device)
    assert [result.tolist() for result in results] == [
        [1, 6, 3, 2],
        [-1, 0, 1, 2, 3],
        [[0, 3, 3, 0, 0], [1, 3, 1, 1, 0]],
        [4, 5, 3],
        [[3, 0], [0, 3]],
        [[0, 0.75, 2, 1], [3, 0.75, 0, 0.5]],
        6,
    ]
    results[5].sum().backward()
    assert x.grad.tolist() == [[1, 1, 1, 1, 0, 1], [1, 0, 1, 1, 1, 0]]


def test_a_program_that_f48774d_exported(device):
    x, results = run_exported("f48774d", device)
    expected = json.loads((STORED / "f48774d/exported.json").read_text())
    assert [[str(r.dtype), r.tolist()] for r in results] == expected
    results[0].sum().backward()
    assert x.grad.tolist() == [[1, 1, 1, 1, 0, 1], [1, 0, 1, 1, 1, 0]]


def run_old_op(arrays, bounds, operation, rules, bins, dtype, *options):
    rest = bins, [], dtype, False, False, *options
    return torch.ops.histo.run.default(arrays, [], bounds, operation, rules, *rest)


def test_old_ops_that_no_stored_program_holds(device):
    # The exact bounds are 2^60 + 1 and 2^61, as their high and low 32 bits.
    ids = torch.tensor([2**60, 2**60 + 1, 2**61, 2**61 + 1], device=device)
    bounds = [2.0**60, 2.0**61, 2.0**28, 1, 2.0**29, 0]
    counts = run_old_op([ids], bounds, "count", "within64", [2], "int64")
    assert counts.tolist() == [1, 1]

    x = torch.tensor([4.0, 1, float("nan"), 2], device=device)
    options = "omit method-higher"
    assert run_old_op([x], [0.4], "quantiles", "", [], "float32", options) == 2


def test_a_pickled_program():
    program = pickle.loads((STORED / "2447c9a/program.pickle").read_bytes())
    assert program([1, 0, 1]).tolist() == [1, 2]
