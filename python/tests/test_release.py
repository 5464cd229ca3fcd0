"""What users of release 2447c9a wrote and stored."""

import inspect
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
import torch

import histo
import histo.torch_ops

STORED = Path(__file__).parents[2] / "test/Release/Inputs"
SIGNATURES = json.loads((STORED / "signatures.json").read_text())


@pytest.mark.parametrize("name", SIGNATURES)
def test_a_name_has_the_parameters_that_it_had(name):
    assert name in histo.__all__
    if (released := SIGNATURES[name]) is None:
        return
    today = [
        [p.name, p.kind.name, None if p.default is p.empty else repr(p.default)]
        for p in inspect.signature(getattr(histo, name)).parameters.values()
    ]
    positional = [p for p in released if p[1] != "KEYWORD_ONLY"]
    assert today[: len(positional)] == positional
    assert [p for p in released if p not in today] == []
    assert [p for p in today if p not in released and p[2] is None] == []


@pytest.mark.filterwarnings("ignore:The given buffer is not writable")
def test_an_exported_program():
    x, ids = (torch.from_numpy(np.load(STORED / f)) for f in ("x.npy", "ids.npy"))
    module = torch.export.load(STORED / "exported.pt2").module()
    results = module(x.requires_grad_(), ids)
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


def test_a_pickled_program():
    program = pickle.loads((STORED / "program.pickle").read_bytes())
    assert program([1, 0, 1]).tolist() == [1, 2]
