"""binned_statistic against SciPy's."""

import numpy as np
import pytest
from checks import assert_same, fetch
from scipy import stats

import histo

RANDOM = np.random.default_rng(0)
POINTS = RANDOM.standard_normal((500, 3))
X, Y, VALUES = POINTS.T.copy()
STATISTICS = [
    "count",
    "sum",
    "mean",
    "std",
    "min",
    "max",
    "median",
    lambda v: v[-1] - v.sum(),
]


def check(actual, expected):
    for ours, theirs in zip(actual, expected, strict=True):
        if isinstance(theirs, list):
            assert_same(ours, theirs)
        else:
            np.testing.assert_allclose(ours, theirs, 1e-11, 1e-12, strict=True)


@pytest.mark.parametrize("statistic", STATISTICS)
def test_as_scipy(framework, statistic):
    def everything(m, put):
        x, y, values, points = map(put, (X, Y, VALUES, POINTS))
        return (
            m.binned_statistic(x, values, statistic, 30),
            m.binned_statistic(
                put(np.float32(X)), [values, y], statistic, [-1, 0, 0.5]
            ),
            m.binned_statistic_2d(
                x, y, values, statistic, [3, 4], [(-1, 1), (0, 9)], True
            ),
            m.binned_statistic_dd(points, values, statistic, 3),
        )

    for pair in zip(everything(histo, framework.put), everything(stats, np.asarray)):
        check(fetch(framework, pair[0]), pair[1])


@pytest.mark.parametrize("statistic", STATISTICS)
def test_nan_among_the_values(statistic):
    arguments = [0, 0, 1, 3, 3], np.array([1, np.nan, np.nan, 2, 5]), statistic, 4
    check(histo.binned_statistic(*arguments), stats.binned_statistic(*arguments))


@pytest.mark.parametrize("statistic", STATISTICS)
def test_dask(statistic):
    da = pytest.importorskip("dask.array")
    x, values = da.from_array(X, 120), da.from_array(VALUES, 200)
    result = da.compute(*histo.binned_statistic(x, values, statistic, 30))
    check(result, stats.binned_statistic(X, VALUES, statistic, 30))


def test_a_masked_value_is_left_out():
    values = np.ma.array([1.0, 3.0, 50.0], mask=[0, 0, 1])
    assert histo.binned_statistic([0, 0, 0], values, bins=1).statistic.tolist() == [2]


def test_a_median_ranks_nan_last(framework):
    x, values = np.zeros(3), np.array([np.nan, 1, 2])
    result = histo.binned_statistic(*map(framework.put, (x, values)), "median", 1)
    assert framework.get(result.statistic).tolist() == [2]


def test_std_beside_a_large_mean(framework):
    result = histo.binned_statistic(
        framework.put(X), framework.put(VALUES + 1e9), "std", 4
    )
    expected = stats.binned_statistic(X, VALUES, "std", 4)
    np.testing.assert_allclose(
        framework.get(result.statistic), expected.statistic, 1e-6
    )


@pytest.mark.parametrize(
    "text, arguments",
    [
        ("`statistic`", (X, Y, "mode")),
        ("`values`", (X, Y[1:])),
        ("`bins`", (X, Y, "sum", [1, 0])),
        ("finite", ([0, np.nan], [1, 2])),
    ],
)
def test_bad_arguments(text, arguments):
    with pytest.raises(ValueError, match=text):
        histo.binned_statistic(*arguments)


@pytest.mark.parametrize(
    ("statistic", "expected"),
    [
        ("sum", [4 + 2j, 5j]),
        ("mean", [2 + 1j, 5j]),
        ("std", [2**0.5, 0]),
        (lambda values: values.prod(), [3 + 6j, 5j]),
    ],
)
def test_complex_values(device, statistic, expected):
    torch = pytest.importorskip("torch")
    x, values = np.array([0.0, 1.0, 0.0]), np.array([1 + 2j, 5j, 3])
    tensors = [torch.tensor(array, device=device) for array in (x, values)]
    found = histo.binned_statistic(x, values, statistic, 2).statistic
    np.testing.assert_allclose(found, expected)
    found = histo.binned_statistic(*tensors, statistic, 2).statistic
    np.testing.assert_allclose(found.cpu(), expected)
    with pytest.raises(TypeError, match="no order"):
        histo.binned_statistic(x, values, "median", 2)
