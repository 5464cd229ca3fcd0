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

    def cumsum(self, dim: int) -> "Tensor":
        return self

    def reshape(self, *shape: int) -> "Tensor":
        return self


x, ids = Tensor(), np.zeros(3, np.int32)
histo.histc(x, 10, 0, x)
histo.histc([x, x], each=True)
histo.bincount(ids, dtype=np.float32)
histo.bincount([[0, 1]], axis=np.int64(1))
assert_type(histo.histogram(x, "auto", weights=(x, x)), tuple[Tensor, Tensor])
assert_type(histo.histogramdd(x, [2, ids]), tuple[Tensor, list[Tensor]])
assert_type(histo.quantile(x, [0.5], axis=0), Tensor)
assert_type(histo.segment_sum(x, ids), Tensor)
assert_type(histo.sort_by_bin(x).order, Tensor)
assert_type(histo.sort_by_bin(x, tile_bins=True).tile_bins, Tensor)
assert_type(histo.kthvalue(x, 1).values, Tensor)
assert_type(histo.bincount([0, 1]), Any)
assert_type(histo.count_nonzero([x, x], each=True), Any)
counts: NDArray[np.int64] = histo.bincount(ids)

# Strict mode reports a comment like these if it has nothing to ignore.
histo.histc(x, outliers="clip")  # type: ignore[arg-type]
histo.histogram(x, range=1)  # type: ignore[arg-type]
histo.binned_statistic(x, x).statistics  # type: ignore[attr-defined]
histo.sort_by_bin(x).tile_bins  # type: ignore[attr-defined]
text: str = histo.bincount(ids)  # type: ignore[assignment]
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
