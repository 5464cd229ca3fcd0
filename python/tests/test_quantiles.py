import typing
import warnings

import numpy as np
import pytest
from checks import assert_same, fetch

import histo
from histo._functions.types import Method

METHODS = typing.get_args(Method)
FRACTIONS = [0, 0.001, 0.125, 0.25, 1 / 3, 0.5, 0.625, 0.99, 1]
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def check(framework, name, x, *args, **kwargs):
    expected = getattr(np, name)(x, *args, **kwargs)
    for _ in range(2):
        result = getattr(histo, name)(framework.put(x), *args, **kwargs)
        assert_same(framework.get(result), expected)


def draw(random, dtype, shape):
    if np.dtype(dtype).kind == "f":
        return (random.normal(size=shape) * 30).astype(dtype)
    return random.integers(0, 100, shape).astype(dtype)


@pytest.mark.parametrize("method", METHODS)
def test_each_method_has_numpys_bits(each_device, random, method):
    for length in (1, 2, 4, 8, 12, 101, 5000):
        x = draw(random, "float32", (3, length))
        check(each_device, "quantile", x, FRACTIONS, 1, method=method)


@pytest.mark.parametrize(
    "dtype", ["uint8", "int16", "int64", "float16", "float32", "float64"]
)
def test_each_dtype(framework, random, dtype):
    x = draw(random, dtype, (40, 50))
    check(framework, "quantile", x, 0.37, axis=0)
    check(framework, "median", x, axis=1)
    check(framework, "percentile", x, [10, 55.5], method="nearest")


@pytest.mark.parametrize("axis", [None, 0, -1, (0, 2), (2, 1), ()])
@pytest.mark.parametrize("q", [0.3, [[0.1, 0.9]], np.linspace(0, 1, 21), 1, []])
def test_axes_and_shapes(each_device, random, axis, q):
    x = draw(random, "float64", (6, 5, 8))
    if axis != () or np.ndim(q) == 0:
        check(each_device, "quantile", x, q, axis)
        check(each_device, "quantile", x.T[::-1], q, axis, keepdims=True)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_long_entries(each_device, random, dtype):
    normal = draw(random, dtype, 1_200_000)
    for x in (
        normal,
        normal.round(),
        normal * 0 + 1.7,
        normal / 100 + 1000,
        np.sort(normal),
    ):
        check(each_device, "quantile", x, [0.01, 0.5, 1.0])
        check(each_device, "quantile", x.reshape(3, -1), [0.01, 0.5, 1.0], 1)


@pytest.mark.parametrize(
    ("shape", "axis"),
    [((400_000,), 0), ((20_000, 20), 0), ((90, 3000), 1), ((40, 900), 0)],
)
def test_a_thousand_fractions(each_device, random, shape, axis):
    normal = draw(random, "float32", shape)
    for x in (normal, normal.round(), normal.clip(0)):
        check(each_device, "quantile", x, random.random(1000), axis)


@pytest.mark.parametrize("name", ["quantile", "nanquantile", "median", "nanmedian"])
def test_nans_and_infinities(framework, name):
    inf, nan = np.inf, np.nan
    x = np.array(
        [[1, nan, 2, 7], [nan] * 4, [-inf, inf, 0, 1], [inf] * 4, [1, 2, 3, inf]]
    )
    args = [FRACTIONS] * ("quantile" in name)
    # NumPy gives NaN beside an infinity, so a huge number stands in for one here.
    expected = getattr(np, name)(x.clip(-1e300, 1e300), *args, axis=1)
    expected = np.where(abs(expected) > 1e200, expected * inf, expected)
    result = getattr(histo, name)(framework.put(x), *args, axis=1)
    assert_same(framework.get(result), expected)


def test_empty_input(framework):
    x = np.empty((2, 0), np.float32)
    check(framework, "median", x, axis=1)
    check(framework, "median", x, axis=0)
    check(framework, "nanquantile", x, 0.5)
    with pytest.raises(IndexError):
        histo.quantile(framework.put(x), 0.5)


def test_numpys_warnings():
    for _ in range(3):
        with pytest.warns(RuntimeWarning, match="All-NaN"):
            histo.nanmedian(np.array([[np.nan], [1]]), 1)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        histo.nanmedian(np.array([[np.nan, 2], [1, 1]]), 1)


def test_the_difference_of_integers_does_not_wrap():
    assert histo.quantile(np.int8([-128, 127]), 0.2) == -77
    assert (
        histo.quantile(np.uint64([2**64 - 1, 2**64 - 2]), 0.0, method="lower")
        == 2**64 - 2
    )


def test_a_repeated_call_takes_its_own_fraction(random):
    x = draw(random, "float64", 99)
    for q in (
        10.0,
        20.0,
        0.0,
        30,
        40,
        np.float64(50),
        np.float64(60),
        np.array([70.0]),
        np.array([80.0]),
    ):
        assert_same(histo.percentile(x, q), np.percentile(x, q))
    with pytest.raises(ValueError, match=r"range \[0, 100\]"):
        histo.percentile(x, 101.0)


def test_fractions_on_the_device(framework, random):
    x, q = draw(random, "float32", 500), np.array([0.25, 0.5])
    result = histo.quantile(framework.put(x), framework.put(q))
    assert_same(framework.get(result), np.quantile(x, q))


def test_out_is_overwritten(each_device):
    out = each_device.put(np.full(2, 9.0))
    assert histo.median(each_device.put(np.array([[1, 2], [3, 5]])), 1, out) is out
    assert out.tolist() == [1.5, 4]


def test_errors():
    with pytest.raises(ValueError, match="not a valid `method`"):
        histo.quantile([1], 0.5, method="mean")
    with pytest.raises(ValueError, match=r"range \[0, 1\]"):
        histo.quantile([1], [0.5, np.nan])
    with pytest.raises(ValueError, match=r"range \[0, 100\]"):
        histo.percentile([1], np.arange(102))
    with pytest.raises(RuntimeError, match="out of range"):
        histo.kthvalue([1, 2], 3)


def test_numpy_takes_dates():
    spans = np.array([1, 2, 6], "m8[s]")
    assert histo.median(spans, axis=0) == np.timedelta64(2, "s")


@pytest.mark.parametrize(
    ("shape", "dim"), [((), 0), ((7, 30), -1), ((300, 4), 0), ((40_000,), 0)]
)
def test_kthvalue(framework, random, shape, dim):
    torch = pytest.importorskip("torch")
    x = np.array(random.permutation(int(np.prod(shape))).reshape(shape), np.float32)
    x[x == 3] = np.nan
    for k, keepdim in ((1, True), (shape[dim] if shape else 1, False)):
        expected = torch.kthvalue(torch.tensor(x), k, dim, keepdim)
        result = histo.kthvalue(framework.put(x), k, dim, keepdim)
        assert_same(fetch(framework, result), tuple(expected))


@pytest.mark.parametrize("dtype", ["int8", "uint32", "float16", "float32", "float64"])
def test_dask_counts_chunk_by_chunk(random, dtype):
    da = pytest.importorskip("dask.array")
    x = draw(random, dtype, (3, 41))
    chunked = da.from_array(x, (2, 25))
    for name, args in (
        ("median", ()),
        ("quantile", (0.3,)),
        ("quantile", ([0.2, 1.0], 1)),
    ):
        assert_same(
            getattr(histo, name)(chunked, *args).compute(), getattr(np, name)(x, *args)
        )
    assert_same(histo.kthvalue(chunked, 5).values.compute(), np.sort(x)[:, 4])


@pytest.mark.parametrize("method", METHODS)
def test_dask_has_each_method(random, method):
    da = pytest.importorskip("dask.array")
    x = draw(random, "float16", (4, 12))
    x[0, :4] = x[1] = np.nan
    for name in ("quantile", "nanquantile"):
        result = getattr(histo, name)(da.from_array(x, 7), FRACTIONS, 1, method=method)
        assert_same(
            result.compute(), getattr(histo, name)(x, FRACTIONS, 1, method=method)
        )


@pytest.mark.parametrize("bins", ["auto", "fd", "rice", "sqrt", "sturges"])
def test_estimators_leave_the_samples_where_they_are(
    framework, random, bins, monkeypatch
):
    if framework.name != "numpy":
        monkeypatch.delattr("histo._functions.host_edges.read_all")
    for dtype in ("float32", "int32"):
        x = draw(random, dtype, 3000)
        for range in (None, (10, 50)):
            result = histo.histogram(framework.put(x), bins, range)
            assert_same(fetch(framework, result), np.histogram(x, bins, range))


@pytest.mark.parametrize("range", [None, (-20, 50)])
def test_an_estimator_on_dask(random, range):
    da = pytest.importorskip("dask.array")
    x = draw(random, "float64", (30, 20))
    counts, edges = histo.histogram(da.from_array(x, 16), "fd", range)
    assert_same((counts.compute(), edges), np.histogram(x, "fd", range))
