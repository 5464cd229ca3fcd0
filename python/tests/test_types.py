"""What a type checker, and so an editor, makes of the public functions."""

import os

import pytest

import histo

USE = """
from typing import Any, assert_type

import numpy as np
from numpy.typing import NDArray

import histo


class Tensor:
    shape: tuple[int, ...]


x, ids = Tensor(), np.zeros(3, np.int32)
assert_type(histo.histc(x, 10, 0, x), Tensor)
assert_type(histo.histc([x, x], each=True), Tensor)
assert_type(histo.histogram(x, "auto", weights=(x, x)), tuple[Tensor, Tensor])
assert_type(histo.histogramdd([x, x], [2, ids]), tuple[Tensor, list[Tensor]])
assert_type(histo.binned_statistic(x, x, "std").statistic, Tensor)
assert_type(histo.bincount(ids, dtype=np.float32), NDArray[Any])
assert_type(histo.bincount([[0, 1]], axis=np.int64(1)), NDArray[Any])

# Strict mode reports a comment like these if it has nothing to ignore.
histo.histc(x, outliers="clip")  # type: ignore[arg-type]
histo.histogram(x, range=1)  # type: ignore[arg-type]
histo.bincount(x, lenght=3)  # type: ignore[call-arg]
"""


def test_results_have_the_type_of_the_samples(tmp_path, monkeypatch):
    api = pytest.importorskip("mypy.api")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MYPYPATH", os.path.dirname(histo.__path__[0]))
    (tmp_path / "use.py").write_text(USE)
    report, errors, status = api.run(
        ["--strict", "--follow-imports=silent", "--config-file=", "use.py"]
    )
    assert status == 0, report + errors
