"""Masks, dtypes, clamping, several weights and bounds that are arrays."""

import doctest
import sys

import numpy as np
import pytest
from checks import assert_same, check_cannot_pass, fetch

import histo

RANDOM = np.random.default_rng(0)
X = RANDOM.standard_normal((3, 200), dtype=np.float32) * np.float32([[1], [10], [0]])
IDS = RANDOM.integers(-2, 12, X.shape)
KEEP = RANDOM.random(X.shape) < 0.7
WEIGHTS = IDS / 4


def stack(results):
    return [np.stack(parts) for parts in zip(*results)]


@pytest.mark.parametrize("keep", [KEEP, KEEP[0], KEEP[:, :1], np.array(False)])
def test_where(framework, keep):
    x, ids, weights, where = map(framework.put, (X, abs(IDS), WEIGHTS, keep))
    keep = np.broadcast_to(keep, X.shape)
    results = (
        histo.histogram(x, 5, weights=weights, where=where),
        histo.histogram(x, "sturges", where=where),
        histo.bincount(ids, axis=(0, 1), where=where),
        histo.count_nonzero(x, 1, where=where),
    )
    expected = (
        np.histogram(X[keep], 5, weights=WEIGHTS[keep]),
        np.histogram(X[keep], "sturges"),
        np.bincount(abs(IDS)[keep]),
        np.count_nonzero(X * keep, 1),
    )
    assert_same(fetch(framework, results), expected)


def test_clamp(framework):
    x, ids = framework.put(X[1]), framework.put(IDS[0])
    results = (
        histo.histogram(x, 4, (-1, 1), outliers="clamp"),
        histo.histogram(x, [-1, 0, 2], outliers="clamp")[0],
        histo.histc(x, 4, -1, 1, outliers="clamp"),
        histo.bincount(ids, length=5, outliers="clamp"),
    )
    counts, edges = np.histogram(X[1].clip(-1, 1), 4, (-1, 1))
    expected = (
        (counts, edges),
        np.histogram(X[1].clip(-1, 2), [-1, 0, 2])[0],
        np.float32(counts),
        np.bincount(IDS[0].clip(0, 4)),
    )
    assert_same(fetch(framework, results), expected)


@pytest.mark.parametrize("dtype", ["int32", np.int64, np.dtype("f"), "float64"])
def test_dtype(framework, dtype):
    ids = framework.put(abs(IDS[0]))
    results = [histo.bincount(ids, w, dtype=dtype) for w in (None, ids)]
    results.append(histo.histc(ids, 12, 0, 12, dtype=dtype))
    expected = [np.bincount(abs(IDS[0]), w) for w in (None, abs(IDS[0]), None)]
    assert_same(fetch(framework, results), [e.astype(dtype) for e in expected])


def test_several_weights(framework):
    x, weights, ids = map(framework.put, (X, WEIGHTS, IDS))
    several = weights, weights * weights, ids
    sums = histo.histogram(x, 4, (-2, 2), weights=several, axis=1)[0]
    expected = [
        [np.histogram(row, 4, (-2, 2), weights=w)[0] for row, w in zip(X, each)]
        for each in (WEIGHTS, WEIGHTS**2, IDS * 1.0)
    ]
    assert_same(framework.get(sums), np.array(expected))
    text = histo.explain(histo.bincount, ids, several, length=3, axis=0)
    assert text.count("func.func") == 1


@pytest.mark.parametrize("samples", [X, X.T.copy().T, IDS, X[:, :0]])
def test_a_range_for_each_entry(framework, samples):
    x = framework.put(samples)
    ranges = [(float(r.min()), float(r.max())) if r.size else None for r in samples]
    expected = stack(np.histogram(row, 7, given) for row, given in zip(samples, ranges))
    result = histo.histogram(x, 7, axis=1, per_entry=True)
    assert_same(fetch(framework, result), expected)
    result = histo.histc(x, 7, axis=1, per_entry=True)
    assert_same(
        framework.get(result), np.stack([histo.histc(row, 7) for row in samples])
    )


def test_bounds_for_each_entry(framework):
    his = np.array([1.0, 7.5, 0.25])
    x, hi = framework.put(X), framework.put(his)
    result = histo.histogram(x, 6, (-1, hi), True, axis=1)
    expected = stack(np.histogram(r, 6, (-1, float(h)), True) for r, h in zip(X, his))
    assert_same(fetch(framework, result), expected, 1e-14)
    result = histo.histc(x, 6, -hi, hi, axis=1)
    expected = [histo.histc(row, 6, -h, h) for row, h in zip(X, his)]
    assert_same(framework.get(result), np.stack(expected))
    result = histo.histogram2d(x, x, 2, [(0, 1), (-1, hi)], axis=1)[0]
    expected = [np.histogram2d(r, r, 2, [(0, 1), (-1, h)])[0] for r, h in zip(X, his)]
    assert_same(framework.get(result), np.stack(expected))
    device = "cpu" if framework.device == "cpu" else "cuda"
    if framework.name != "jax":
        check_cannot_pass(lambda: histo.histogram(x, 2, (hi, -1), axis=1)[0], device)


@pytest.mark.parametrize("dtype", ["f", "d", "i"])
def test_bounds_that_are_scalars_of_the_framework(framework, dtype):
    top = np.array(7.3).astype(dtype)
    for samples in (X[1], IDS[0]):
        x, hi = framework.put(samples), framework.put(top)
        result = histo.histogram(x, 9, (0, hi))
        assert_same(fetch(framework, result), np.histogram(samples, 9, (0, top[()])))
        result = histo.histc(x, 9, -hi, hi), histo.histc(x, 9, hi, hi)
        expected = histo.histc(samples, 9, -top, top), histo.histc(samples, 9)
        assert_same(fetch(framework, result), expected)


def test_float8(framework):
    values = np.float32([0.5, -1, 1.5, 0.5, np.nan])
    if framework.name == "torch":
        x = framework.put(values).to(framework.module.float8_e4m3fn)
    elif framework.name == "cupy":
        pytest.skip("CuPy has no float8")
    else:
        x = framework.put(values.astype(pytest.importorskip("ml_dtypes").float8_e5m2))
    assert framework.get(histo.histogram(x, 3, (-1, 2))[0]).tolist() == [1, 2, 1]


def test_dask():
    da = pytest.importorskip("dask.array")
    x, keep = da.from_array(X, (2, 70)), da.from_array(KEEP[0], 50)
    calls = (
        lambda x, keep: histo.histogram(x, 5, (x.min(), x.max()), where=keep),
        lambda x, keep: histo.histogram(x, 5, axis=1, per_entry=True),
        lambda x, keep: histo.histogram(x, 2, (0, 1), weights=(x > 0, x < 0.5)),
    )
    for call in calls:
        assert_same(da.compute(*call(x, keep)), call(X, KEEP[0]))
    assert isinstance(calls[0](x, keep)[1], da.Array)


@pytest.mark.parametrize(
    "error, text, keywords",
    [
        (TypeError, "`where`", dict(where=IDS)),
        (ValueError, "`where`", dict(where=KEEP[:2])),
        (TypeError, "`dtype`", dict(dtype="int8")),
        (TypeError, "`dtype`", dict(dtype=int, weights=X)),
        (ValueError, "`dtype`", dict(dtype=int, out=np.zeros(10))),
        (ValueError, "`outliers`", dict(outliers="keep")),
        (ValueError, "`flow`", dict(outliers="clamp", flow=True)),
        (ValueError, "`weights`", dict(weights=(X, X[:2]))),
        (ValueError, "`per_entry`", dict(per_entry=True, range=(0, 1))),
        (ValueError, "`per_entry`", dict(per_entry=True, bins=[0, 1])),
        (ValueError, "`range`", dict(range=(0, np.ones(2)), axis=1)),
    ],
)
def test_bad_keywords(error, text, keywords):
    with pytest.raises(error, match=text):
        histo.histogram(X, **keywords)


@pytest.mark.parametrize(
    "name", [n for n in histo.__all__ if n.islower() and n[0] != "_"]
)
def test_docstring(name):
    function = getattr(histo, name)
    names = vars(sys.modules[function.__module__]) | {"histo": histo}
    test = doctest.DocTestParser().get_doctest(function.__doc__, names, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(test)
    assert attempted and not failed
