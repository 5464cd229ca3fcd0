"""What a type checker, and so an editor, makes of the public functions."""

import os

import pytest

import histo

USE = """
from typing import Any, assert_type

import numpy as np

import histo


class Tensor:
    shape: tuple[int, ...]


x, ids = Tensor(), np.zeros(3, np.int32)
histo.histc(x, 10, 0, x)
histo.histc([x, x], each=True)
histo.bincount(ids, dtype=np.float32)
histo.bincount([[0, 1]], axis=np.int64(1))
assert_type(histo.histogram(x, "auto", weights=(x, x)), tuple[Any, Any])
assert_type(histo.histogramdd([x, x], [2, ids]), tuple[Any, list[Any]])

# Strict mode reports a comment like these if it has nothing to ignore.
histo.histc(x, outliers="clip")  # type: ignore[arg-type]
histo.histogram(x, range=1)  # type: ignore[arg-type]
histo.binned_statistic(x, x).statistics  # type: ignore[attr-defined]
histo.bincount(x, lenght=3)  # type: ignore[call-arg]
"""


def test_a_type_checker_tells_right_calls_from_wrong(tmp_path, monkeypatch):
    api = pytest.importorskip("mypy.api")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MYPYPATH", os.path.dirname(histo.__path__[0]))
    (tmp_path / "use.py").write_text(USE)
    report, errors, status = api.run(
        ["--strict", "--follow-imports=silent", "--config-file=", "use.py"]
    )
    assert status == 0, report + errors
