"""A masked sample is left out, of the range too."""

import numpy as np
import pytest
import torch
from checks import assert_same

import histo

da = pytest.importorskip("dask.array")

RANDOM = np.random.default_rng(0)
X, Y = RANDOM.standard_normal((2, 600))
IDS = RANDOM.integers(0, 9, 600)
WEIGHTS = IDS / 4
GONE = RANDOM.random(600) < 0.3
# Were these seen, they would change every range.
X[GONE], Y[GONE], IDS[GONE], WEIGHTS[GONE] = np.nan, 1e9, -5, np.inf


def weighted(m, x, y, ids, weights):
    return (
        *m.histogram(x, 5, weights=weights),
        m.histogram(x, [-1, 0, 2], weights=weights, density=True)[0],
        *m.histogram2d(x, y, 3, weights=weights),
        m.histogramdd([ids, y], 2, weights=weights)[0],
        m.bincount(ids, weights),
    )


def plain(m, x, y, ids, weights):
    return (
        *m.histogram(x, 5),
        m.histogram(x, 5, (0, 1))[0],
        *m.histogram2d(x, y, 3),
        m.bincount(ids),
        m.count_nonzero(ids),
    )


@pytest.mark.parametrize("chunks", [None, 250])
@pytest.mark.parametrize("function, masked", [(plain, {0, 2}), (weighted, {3})])
def test_results_are_those_without_the_masked(function, masked, chunks):
    arrays = [
        np.ma.array(array, mask=GONE) if i in masked else array
        for i, array in enumerate((X, Y, IDS, WEIGHTS))
    ]
    if chunks:
        arrays = [da.from_array(array, chunks) for array in arrays]
    expected = function(np, *(array[~GONE] for array in (X, Y, IDS, WEIGHTS)))
    assert_same(da.compute(*function(histo, *arrays)), expected, 1e-14)


def test_each_way_to_pass_a_mask():
    x = np.ma.array([0.5, 1.5, 1.5, 0.7], mask=[0, 1, 1, 0])
    options = {"bins": 2, "range": (0, 2)}
    assert histo.histogram(x, **options)[0].tolist() == [2, 0]
    assert histo.histogram(x.astype(">f4")[::-1], **options)[0].tolist() == [2, 0]
    assert histo.histogram(list(x), **options)[0].tolist() == [2, 0]
    assert histo.histogram([x, x.data], **options)[0].tolist() == [4, 2]
    assert histo.histogram(x, flow=True, **options)[0].tolist() == [0, 2, 0, 0, 0]
    rows = histo.histogram(x.reshape(2, 2), axis=0, **options)[0]
    assert rows.tolist() == [[1, 0], [1, 0]]
    lazy = histo.histogram(da.from_array(x.data), weights=x, **options)[0]
    assert lazy.compute().tolist() == [1.2, 0]
    assert histo.histc(x, 2).tolist() == [1, 1]
    assert_same(histo.histogram(x, "sqrt"), np.histogram(x.compressed(), "sqrt"))
    assert_same(histo.histogram(x[1:3], 2), np.histogram([], 2))

    points = np.ma.array([[0, 0], [1, 1], [9, 9]], mask=[[0, 0], [0, 0], [0, 1]])
    assert histo.histogramdd(points, 2)[0].tolist() == [[1, 0], [0, 1]]
    sums = histo.bincount(np.int8([0, 0, 1, 1]), x, deterministic=True)
    assert sums.tolist() == [0.5, 0.7]


def test_masks_on_dtypes_that_only_numpy_has():
    days = np.ma.array(np.arange(4).astype("M8[D]"), mask=[0, 1, 0, 0])
    assert histo.histogram(days, days.data[[0, 2, 3]])[0].tolist() == [1, 2]
    words = np.ma.array(["a", "b", ""], mask=[0, 1, 0])
    assert histo.count_nonzero(words) == 1


MASKED = np.ma.array([0.0, 1.0], mask=[0, 1])
PROGRAM = "func.func @f(%x: memref<?xf64>) { return }"


@pytest.mark.parametrize(
    "kind, culprit, call",
    [
        (ValueError, "bins", lambda: histo.histogram([0], MASKED)),
        (ValueError, "range", lambda: histo.histogram([0], 2, MASKED)),
        (ValueError, "range", lambda: histo.histogram([0], 2, (0, np.ma.masked))),
        (ValueError, "max", lambda: histo.histc([0.0], 2, 0, np.ma.masked)),
        (ValueError, "out", lambda: histo.bincount([1], out=MASKED)),
        (TypeError, "weights", lambda: histo.histogram(torch.ones(2), weights=MASKED)),
        (TypeError, "weights", lambda: histo.histogram(MASKED, weights=[1j, 1j])),
        (TypeError, "argument 0", lambda: histo.compile(PROGRAM)(MASKED)),
    ],
)
def test_a_mask_that_cannot_be_honoured_is_refused(kind, culprit, call):
    with pytest.raises(kind, match=f"`{culprit}`"):
        call()


def test_a_nan_spoils_only_its_own_bin():
    sums = histo.histogram([0, 1, 2], [0, 1, 2, 3], weights=[np.nan, np.inf, 1])[0]
    assert_same(sums, np.array([np.nan, np.inf, 1]))
    objects = np.array([2, np.nan, 0, 2], object)
    assert histo.histogram(objects, [0, 1, 3])[0].tolist() == [1, 2]
