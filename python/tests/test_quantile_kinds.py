"""Quantiles with a mask, with weights, and of segments."""

import numpy as np
import pytest
from checks import assert_same, find_marks

import histo

FRACTIONS = [0, 0.1, 0.3, 0.5, 0.75, 1]
WEIGHED = {"method": "inverted_cdf"}
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.mark.parametrize("shape", [(7, 30), (3, 50_000)])
def test_where(framework, random, shape):
    x, where = random.normal(size=shape), random.random(shape) < 0.6
    where[0], x[1, ~where[1]] = False, np.nan
    for mask in (where, where[1]):
        result = histo.quantile(
            framework.put(x), FRACTIONS, 1, where=framework.put(mask)
        )
        expected = np.nanquantile(np.where(mask, x, np.nan), FRACTIONS, 1)
        assert_same(framework.get(result), expected)


def test_masked_arrays(random):
    x = np.ma.array(random.integers(0, 99, (4, 25)), mask=random.random((4, 25)) < 0.3)
    assert_same(histo.median(x, 1), np.ma.median(x, 1).data)
    assert histo.median(x, where=x.data > 50) == np.median(x[x > 50].compressed())
    weights = np.ma.array([1, 1, 9], mask=[0, 0, 1])
    assert histo.quantile([1, 2, 3], 1.0, weights=weights, **WEIGHED) == 2


@pytest.mark.parametrize("dtype", ["int32", "uint8"])
def test_no_integer_to_pick(each_device, dtype):
    x, none = each_device.put(np.ones(3, dtype)), each_device.put(np.zeros(3, bool))
    if each_device.device == "cpu" or dtype == "uint8":
        with pytest.raises(ValueError, match="no samples"):
            histo.quantile(x, 0.5, method="lower", where=none)
    else:
        assert find_marks(histo.quantile(x, 0.5, method="lower", where=none))


@pytest.mark.parametrize("dtype", ["bool", "int64", "float32", "float64"])
@pytest.mark.parametrize("length", [10, 3000, 40_000])
def test_weights(framework, random, dtype, length):
    x = random.normal(size=(2, length)).round(2)
    weights = (random.random(x.shape) * 5).astype(dtype)
    x[0, 3] = np.nan
    for name, given in (("quantile", weights), ("nanquantile", weights[0])):
        arguments = {"q": FRACTIONS, "axis": 1, **WEIGHED}
        result = getattr(histo, name)(
            framework.put(x), weights=framework.put(given), **arguments
        )
        expected = getattr(np, name)(
            x, weights=np.broadcast_to(given, x.shape), **arguments
        )
        assert_same(framework.get(result), expected)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("weight", [1, 0.1])
def test_a_fraction_that_equals_a_share_of_the_weights(framework, dtype, weight):
    x, q = np.arange(1.0, 11), (np.arange(1, 11) / 10).astype(dtype)
    for given in (q, framework.put(q)):
        result = histo.quantile(
            framework.put(x), given, weights=np.full(10, weight), **WEIGHED
        )
        assert_same(framework.get(result), x)


@pytest.mark.parametrize(
    ("weights", "text"),
    [
        ([1, -1], "non-negative"),
        ([0, 0], "all zero"),
        ([1, np.nan], "NaN"),
        ([1, np.inf], "inf"),
    ],
)
@pytest.mark.parametrize("dtype", ["float32", "int64", "uint8"])
def test_bad_weights_leave_out_alone(framework, weights, text, dtype):
    x, weights = framework.put(np.ones(2, dtype)), framework.put(np.array(weights))
    out = None if framework.name == "jax" else framework.put(np.full(1, 7, dtype))
    with pytest.raises(ValueError, match=text):
        histo.quantile(x, [0.5], out=out, weights=weights, **WEIGHED)
    assert out is None or out.tolist() == [7]


def select_segments(x, ids, q, segments, function=np.quantile):
    nothing = np.full((1, *x.shape[ids.ndim :]), np.nan)
    groups = (x[ids == segment] for segment in range(segments))
    found = [function(rows if len(rows) else nothing, q, 0) for rows in groups]
    return np.stack(found, np.ndim(q))


@pytest.mark.parametrize(
    ("shape", "rank", "segments"),
    [
        ((60_000,), 1, 3),
        ((5000,), 1, 2000),
        ((300, 2, 3), 1, 7),
        ((20, 30, 2), 2, 7),
        ((0,), 1, 2),
    ],
)
def test_segment_quantile(framework, random, shape, rank, segments):
    x, ids = random.normal(size=shape), random.integers(-1, segments + 1, shape[:rank])
    for q in (0.5, FRACTIONS):
        for _ in range(2):
            result = histo.segment_quantile(
                framework.put(x), framework.put(ids), q, segments
            )
            assert_same(framework.get(result), select_segments(x, ids, q, segments))


def test_segments_with_holes(each_device):
    x, ids = map(
        each_device.put, (np.array([1, np.nan, 3, 5, 9]), np.array([0, 0, 0, 2, 2]))
    )
    nan = np.nan
    for keywords, expected in (
        ({}, [nan, nan, 7]),
        ({"omit_nan": True}, [2, nan, 7]),
        ({"where": x < 6}, [2, nan, 5]),
    ):
        result = histo.segment_quantile(x, ids, 0.5, **keywords)
        assert_same(each_device.get(result), np.array(expected))


@pytest.mark.parametrize("dtype", ["int16", "uint8"])
def test_an_empty_segment_of_integers_has_the_least(each_device, dtype):
    x, ids = each_device.put(np.array([4, 6], dtype)), each_device.put(np.array([1, 1]))
    result = histo.segment_quantile(x, ids, 0.5, method="higher")
    assert_same(each_device.get(result), np.array([np.iinfo(dtype).min, 6], dtype))


def test_bad_ids():
    with pytest.raises(TypeError, match="`segment_ids`"):
        histo.segment_quantile([1.0], [0.0], 0.5)
    with pytest.raises(ValueError, match="`segment_ids`"):
        histo.segment_quantile([1.0], [0, 1], 0.5)


def test_dask(random):
    da = pytest.importorskip("dask.array")
    x, weights = random.normal(size=(3, 41)).astype(np.float32), random.random((3, 41))
    x[0, 0], ids = np.nan, random.integers(0, 2, 3)

    def run(put):
        samples = put(x)
        return (
            histo.nanmedian(samples, 1, where=put(weights > 0.3)),
            histo.median(put(np.ma.array(x, mask=weights > 0.5)), 1),
            histo.quantile(samples, FRACTIONS, 1, weights=put(weights), **WEIGHED),
            histo.nanquantile(
                samples, FRACTIONS, weights=put(weights), where=weights < 0.9, **WEIGHED
            ),
            histo.segment_quantile(samples, ids, FRACTIONS, 2),
        )

    assert_same(da.compute(*run(lambda a: da.from_array(a, (2, 25)))), run(lambda a: a))
    with pytest.raises(ValueError, match="non-negative"):
        histo.quantile(da.from_array(x), 0.5, weights=-weights, **WEIGHED)
