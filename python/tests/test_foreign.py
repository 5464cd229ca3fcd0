"""Arrays of other libraries, and dtypes that the compiler lacks."""

from fractions import Fraction

import numpy as np
import pytest
from checks import assert_same

import histo

da = pytest.importorskip("dask.array")
pd = pytest.importorskip("pandas")
u = pytest.importorskip("astropy.units")
Masked = pytest.importorskip("astropy.utils.masked").Masked

SERIES = pd.Series(np.random.default_rng(0).standard_normal(500))


@pytest.mark.parametrize(
    "make_range",
    [
        lambda: SERIES.quantile([0.01, 0.99]),
        lambda: SERIES.agg(["min", "max"]),
        lambda: pd.Series([-1, 1], index=[1, 0]),
        lambda: pd.Index([-1, 1]),
        lambda: iter([-1, 1]),
        lambda: {"lo": -1, "hi": 1}.values(),
    ],
)
def test_a_range_is_any_pair(make_range):
    for call in (
        lambda m: m.histogram(SERIES, 7, make_range()),
        lambda m: m.histogram(SERIES, "auto", make_range()),
        lambda m: m.histogram2d(SERIES, -SERIES, 3, [make_range(), None]),
    ):
        assert_same(call(histo), call(np))


def test_units():
    x = [0.1, 0.6, 0.7, 2] * u.m
    for call in (
        lambda m: m.histogram(x, 2, (0 * u.cm, 100 * u.cm)),
        lambda m: m.histogram(x, 2, [0, 100] * u.cm, weights=x.value * u.kg),
        lambda m: m.histogram(a=x, bins=[0, 50, 100] * u.cm, density=True),
        lambda m: m.histogram2d(x, x, [[0, 50, 100] * u.cm] * 2),
        lambda m: m.histogramdd([x, x], 2)[1],
    ):
        for ours, theirs in zip(call(histo), call(np), strict=True):
            assert getattr(ours, "unit", None) == getattr(theirs, "unit", None)
            assert_same(ours, theirs)


def test_units_with_keywords_that_numpy_lacks():
    x = [[0.1, 0.6], [0.7, 2]] * u.m
    for options in (
        {"bins": [0, 50, 100] * u.cm},
        {"bins": 2, "range": [0, 100] * u.cm},
    ):
        counts, edges = histo.histogram(x, axis=1, **options)
        assert (counts.tolist(), edges.tolist()) == ([[1, 1], [0, 1]], [0, 0.5, 1])
    masked = Masked(x, [[0, 1], [0, 0]])
    assert histo.histogram(masked, 2, (0, 1))[0].tolist() == [1, 1]
    assert histo.histogram(Masked(x), 2, (0, 1))[0].tolist() == [1, 2]


DAYS = np.array([[0, 1, 5], [9, 10, -1]]).astype("M8[D]")
DAYS[1, 0] = "NaT"
DAY_EDGES = np.array([0, 24, 240]).astype("M8[h]")
SAMPLES_AND_BINS = [
    (DAYS, DAY_EDGES),
    (DAYS - DAYS[0, 0], DAY_EDGES - DAY_EDGES[0]),
    (np.array([list("abz"), list("cmA")]), np.array(list("acm"))),
    (np.arange(6).reshape(2, 3), [Fraction(1, 3), Fraction(7, 3), 4]),
    (np.arange(6, dtype=object).reshape(2, 3) * 10**30, [0, 10**30, 4 * 10**30]),
    (np.arange(6, dtype=np.longdouble).reshape(2, 3) / 3, [1 / 3, 2 / 3, 4 / 3]),
]


@pytest.mark.parametrize("samples, bins", SAMPLES_AND_BINS)
def test_whole_in_chunks_and_on_an_axis(samples, bins):
    expected = np.histogram(samples, bins)
    assert_same(histo.histogram(samples, bins), expected)
    lazy = histo.histogram(da.from_array(samples, 2), bins)
    assert_same(da.compute(*lazy), expected)
    rows = [np.histogram(row, bins)[0] for row in samples]
    assert_same(histo.histogram(samples, bins, axis=1)[0], np.stack(rows))


def test_dates_with_each_keyword():
    assert histo.histogram(DAYS, DAY_EDGES, flow=True)[0].tolist() == [1, 1, 3, 0, 1]
    options = {"weights": np.ones(DAYS.shape), "density": True}
    assert_same(
        *(m.histogram(DAYS, DAY_EDGES, **options)[0] for m in (histo, np)), 1e-15
    )
    counts = histo.histogram2d(DAYS[0], [0, 1, 1], [DAY_EDGES, 2])[0]
    assert counts.tolist() == [[1, 0], [0, 2]]


@pytest.mark.parametrize("dtype", [np.longdouble, object])
@pytest.mark.parametrize("options", [{}, {"range": (1, 30)}, {"bins": "sqrt"}])
def test_even_bins(dtype, options):
    x = (np.arange(9) ** 2).astype(dtype)
    assert_same(histo.histogram(x, **options), np.histogram(x, **options))


def test_records_that_are_not_zero():
    records = np.zeros((2, 3), [("a", "f4"), ("b", [("c", "i2", 2), ("d", "U1")])])
    records["a"][0, :2] = 1, -0.0
    records["b"]["c"][1, 0, 1] = 7
    records["b"]["d"][1, 2] = "x"
    assert histo.count_nonzero(records) == np.count_nonzero(records) == 3
    assert histo.count_nonzero(records, axis=1).tolist() == [1, 2]
    assert histo.count_nonzero(da.from_array(records, 2), 0).compute().tolist() == [
        2,
        0,
        1,
    ]
    assert histo.count_nonzero(np.array([b"\0\0", b"\0a"], "V2")) == 1


@pytest.mark.parametrize("dtype", [np.complex128, np.longdouble])
def test_weights_that_only_numpy_adds(dtype):
    x, weights = np.arange(4), np.arange(4).astype(dtype)
    lazy = histo.histogram(da.from_array(x), 2, (0, 4), weights=da.from_array(weights))
    assert_same(lazy[0].compute(), np.histogram(x, 2, (0, 4), weights=weights)[0])
