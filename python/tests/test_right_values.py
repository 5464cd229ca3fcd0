"""Inputs on which a careless histogram, sum or quantile gives a wrong number."""

import math

import numpy as np
import pytest
import scipy.stats
from checks import assert_same, check_overflows, fetch

import histo

ESTIMATORS = ["auto", "doane", "fd", "rice", "scott", "sqrt", "stone", "sturges"]


@pytest.mark.parametrize("range", [None, (-1, 2)])
@pytest.mark.parametrize("name", ESTIMATORS)
def test_estimators(framework, random, name, range):
    x = random.normal(size=700)
    result = histo.histogram(framework.put(x), name, range)
    assert_same(fetch(framework, result), np.histogram(x, name, range))


@pytest.mark.parametrize("name", ESTIMATORS)
def test_an_estimate_that_is_too_large(framework, random, name):
    with pytest.raises(ValueError, match="the limit is"):
        histo.histogram(framework.put(random.normal(size=700)), name, (0, 1e13))


@pytest.mark.parametrize("width", [(), (1,), (3,), (16,)])
@pytest.mark.parametrize("segments", [1, 1000])
def test_long_sums_of_float32(framework, width, segments):
    rows = 3_000_000
    data = framework.put(np.full((rows, *width), 0.1, np.float32))
    ids = np.arange(rows) % 2 * (segments - 1)
    sums = framework.get(histo.segment_sum(data, framework.put(ids), segments))
    assert sums.dtype == np.float32
    np.testing.assert_allclose(
        sums.T, np.broadcast_to(np.bincount(ids) * 0.1, sums.T.shape), 1e-5
    )


@pytest.mark.parametrize("bins", [1, 7, 300, 2**22])
def test_long_sums_of_weights_in_float32(each_device, bins):
    ids = np.arange(3_000_000) % min(bins, 300)
    weights = np.full(len(ids), 0.1, np.float32)
    sums = histo.bincount(
        *map(each_device.put, (ids, weights)), length=bins, dtype="float32"
    )
    np.testing.assert_allclose(
        each_device.get(sums), np.bincount(ids, weights, bins), 1e-5
    )


@pytest.mark.parametrize("hot", [0, 0.9])
@pytest.mark.parametrize("segments", [1, 300, 40_000, 2**17, 2**20])
@pytest.mark.parametrize("width", [(), (4,), (64,)])
def test_the_longest_sums_of_float32(cuda, width, segments, hot):
    torch = pytest.importorskip("torch")
    rows = 2**27 // math.prod(width)
    ids = torch.randint(segments, (rows,), dtype=torch.int32, device=cuda)
    ids[torch.rand(rows, device=cuda) < hot] = segments // 2
    sums = histo.segment_sum(
        torch.full((rows, *width), 0.1, device=cuda), ids, segments
    )
    exact = histo.bincount(ids, length=segments).double()[:, None] * 0.1
    assert ((sums.reshape(segments, -1) - exact).abs() <= 1e-5 * exact).all()


@pytest.mark.parametrize("width", [(), (2,)])
@pytest.mark.parametrize(
    "value, dtype, out_dtype, total",
    [
        (100, np.int8, np.int64, 300),
        (200, np.uint8, np.int32, 600),
        (100, np.int8, np.float32, 300),
        (2**30, np.int32, np.int64, 3 * 2**30),
        (2.0**127, np.float32, np.float64, 3 * 2.0**127),
    ],
)
def test_rows_are_summed_as_widely_as_out(
    each_device, width, value, dtype, out_dtype, total
):
    data, out = np.full((3, *width), value, dtype), np.zeros((1, *width), out_dtype)
    data, ids, out = map(each_device.put, (data, np.zeros(3, int), out))
    assert (each_device.get(histo.segment_sum(data, ids, out=out)) == total).all()


def add_rows(put, dtype, value):
    data, ids = put(np.full((1, 2), value, dtype)), put(np.zeros(1, int))
    return lambda out: histo.segment_sum(data, ids, out=out[None])


def add_weights(put, dtype, value):
    ids, weights = put(np.arange(2)), put(np.full(2, value, dtype))
    return lambda out: histo.bincount(ids, weights, length=2, out=out)


@pytest.mark.parametrize("add", [add_rows, add_weights])
@pytest.mark.parametrize(
    "dtype, value", [(np.int32, 2**30), (np.int64, 2**62), (np.int8, -100)]
)
def test_a_total_that_would_wrap(each_device, add, dtype, value):
    out = each_device.put(np.array([value, 0], dtype))
    check_overflows(each_device, add(each_device.put, dtype, value), out, [True, False])


@pytest.mark.parametrize(
    "old, dtype",
    [(0, np.uint8), (0, np.int8), (2**31 - 9, np.int32), (2**24 + 2, np.float32)],
)
@pytest.mark.parametrize(
    "count",
    [
        lambda x, out: histo.bincount(x, length=2, out=out),
        lambda x, out: histo.histogram(x, 2, (0, 2), out=out),
    ],
)
def test_a_count_that_out_cannot_hold(each_device, count, old, dtype):
    x = each_device.put(np.array([0] * 301 + [1]))
    out = each_device.put(np.array([old, 0], dtype))
    check_overflows(each_device, lambda out: count(x, out), out, [True, False])


def test_integer_weights_that_would_wrap(framework):
    x, weights = np.array([0.0, 0, 0, 1]), np.full(4, 2**62)
    try:
        sums, _ = histo.histogram(framework.put(x), 2, weights=framework.put(weights))
    except OverflowError:
        assert framework.device == "cpu"
    else:
        assert framework.get(sums).tolist() == [-(2**63), 2**62]


@pytest.mark.parametrize("shape", [(4,), (4, 1)])
@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int32, np.int64])
def test_rows_whose_sum_would_wrap(framework, dtype, shape):
    half = np.iinfo(dtype).max // 2
    data = framework.put(np.full(shape, half, dtype))
    for _ in range(2):
        sums = histo.segment_sum(data, framework.put(np.array([0, 0, 1, 1])), 2)
        assert_same(framework.get(sums).ravel(), np.full(2, 2 * half, dtype))
    try:
        sums = histo.segment_sum(data, framework.put(np.array([0, 0, 0, 1])), 2)
    except OverflowError:
        assert framework.device == "cpu" or dtype is np.uint8
    else:
        assert framework.get(sums).ravel().tolist() == [np.iinfo(dtype).min, half]
        assert dtype is not np.uint8


def test_jax_without_64_bits_marks_rows_that_wrap():
    jax = pytest.importorskip("jax")
    with jax.enable_x64(False):
        data, ids = jax.numpy.full((4, 1), 2**30 + 1), jax.numpy.array([0, 0, 0, 1])
        sums = jax.jit(lambda data: histo.segment_sum(data, ids, 2))(data)
        assert sums.ravel().tolist() == [-(2**31), 2**30 + 1]


def test_jax_without_64_bits_sums_integers_as_floats():
    jax = pytest.importorskip("jax")
    x, weights = jax.numpy.zeros(3), jax.numpy.full(3, 2**30)
    with jax.enable_x64(False):
        for run in (lambda f: f, jax.jit):
            sums = run(lambda x, w: histo.histogram(x, 1, (0, 1), weights=w)[0])
            expected = jax.numpy.histogram(
                x.astype("f4"), 1, (0, 1), weights.astype("i4")
            )
            assert_same(sums(x.astype("f4"), weights.astype("i4")), expected[0])


HUGE = np.float32(3e38)
INTERPOLATIONS = [
    (lambda x: histo.percentile(x, 50), [8, np.inf, 2], 8),
    (lambda x: histo.quantile(x, 0.0), [8, np.inf], 8),
    (lambda x: histo.quantile(x, 1.0), [-np.inf, np.inf], np.inf),
    (lambda x: histo.quantile(x, 0.75), [8, np.inf], np.inf),
    (lambda x: histo.quantile(x, 0.25), [-np.inf, 8], -np.inf),
    (lambda x: histo.quantile(x, 0.5), [-np.inf, np.inf], np.nan),
    (lambda x: histo.quantile(x, 0.5), [-HUGE, HUGE], 0),
    (
        lambda x: histo.quantile(x, 0.3, method="averaged_inverted_cdf"),
        [-np.inf, 8, 9, 9],
        8,
    ),
    (lambda x: histo.quantile(x, 0.5, method="midpoint"), [HUGE, HUGE], HUGE),
    (histo.median, [HUGE, HUGE], HUGE),
    (histo.nanmedian, [-HUGE, np.nan, -HUGE], -HUGE),
]


@pytest.mark.parametrize("find, samples, expected", INTERPOLATIONS)
def test_interpolation(framework, find, samples, expected):
    result = find(framework.put(np.array(samples, np.float32)))
    assert_same(framework.get(result), np.float32(expected))


@pytest.mark.parametrize("find, samples, expected", INTERPOLATIONS)
def test_interpolation_in_chunks(find, samples, expected):
    da = pytest.importorskip("dask.array")
    result = find(da.from_array(np.array(samples, np.float32), 1))
    assert_same(result.compute(), np.float32(expected))


@pytest.mark.parametrize("dtype, huge", [(np.float16, 6e4), (np.float64, 1.5e308)])
def test_interpolation_in_other_widths(each_device, dtype, huge):
    x = each_device.put(np.array([huge, -huge, huge], dtype))
    assert each_device.get(histo.median(x[::2])) == dtype(huge)
    assert each_device.get(histo.quantile(x, 0.25)) == 0


def test_histc_overwrites_out(each_device):
    x, out = map(each_device.put, (np.array([1.0, 2]), np.array([7.0, 7])))
    for _ in range(3):
        assert histo.histc(x, 2, out=out) is out
        assert histo.histc(x, 2, 0, 3, out=out).tolist() == [1, 1]


def test_tensors_for_out_are_resized_as_in_pytorch(device):
    torch = pytest.importorskip("torch")
    x = torch.tensor([1.0, 2], device=device)
    assert histo.histc(x, 2, out=x.new_empty(0)).tolist() == [1, 1]
    out = x.new_empty(0), x.new_empty(0, dtype=torch.int64)
    assert [part.tolist() for part in histo.kthvalue(x, 2, out=out)] == [2, 1]


def test_a_quantile_that_out_cannot_hold(each_device):
    x = each_device.put(np.array([1, 300]))
    out = each_device.put(np.zeros(2, np.int8))
    find = lambda out: histo.quantile(x, [1.0, 0.0], method="lower", out=out)  # noqa: E731
    check_overflows(each_device, find, out, [True, False])


@pytest.mark.parametrize("method", ["lower", "higher"])
@pytest.mark.parametrize("dtype", [np.int32, np.float32, np.float64])
def test_percents_in_an_array(framework, method, dtype):
    x, q = np.arange(101.0), np.arange(101)
    expected = np.percentile(x, q, method=method)

    def find(x, q):
        return histo.percentile(x, q, method=method)

    arrays = framework.put(x), framework.put(q.astype(dtype))
    assert_same(framework.get(find(*arrays)), expected)
    if framework.name == "jax":
        assert_same(framework.get(framework.module.jit(find)(*arrays)), expected)
    if framework.name == "torch":
        framework.module.compiler.reset()
        compiled = framework.module.compile(find, backend="aot_eager", fullgraph=True)
        assert_same(framework.get(compiled(*arrays)), expected)


BASE = 17 * 10**17


@pytest.mark.parametrize(
    "x, keywords",
    [
        (np.array([BASE, BASE + 10**9 + 1]), {"bins": 2}),
        (np.array([0.1 * 3, 0.3 + 4e-7, 0.3 + 6e-7]), {"bins": 1, "range": (0, 0.3)}),
        (np.float32([1, 1 + 1e-7, 1 + 5e-7, 1.1]), {"bins": 4, "range": (0, 1)}),
        (np.array([0, 3, 4]), {"bins": [0, 2.9999999]}),
    ],
)
def test_scipys_last_edge(framework, x, keywords):
    expected = scipy.stats.binned_statistic(x, None, "count", **keywords)
    result = histo.binned_statistic(framework.put(x), None, "count", **keywords)
    assert_same(fetch(framework, result), expected)


def test_scipys_last_edge_at_any_scale(random):
    for hi in random.normal(size=200) * 10.0 ** random.integers(-9, 9, 200):
        for dtype in (np.float32, np.float64):
            x = (hi + abs(hi) * np.geomspace(1e-17, 1e-3, 300)).astype(dtype)
            arguments = x, None, "count", 3, (hi - abs(hi), hi)
            expected = scipy.stats.binned_statistic(*arguments)
            assert_same(histo.binned_statistic(*arguments), expected)


@pytest.mark.parametrize("other", [np.float64, np.int64, np.int8])
def test_columns_share_a_dtype_as_in_scipy(random, other):
    x, y = random.random(50, np.float32), (random.random(50) * 9).astype(other)
    expected = scipy.stats.binned_statistic_2d(x, y, x, "count", 3)
    assert_same(histo.binned_statistic_2d(x, y, x, "count", 3), expected)


@pytest.mark.parametrize("expands", [False, True])
def test_an_earlier_result_gives_the_bins(random, expands):
    first, second = random.random((2, 50, 2))
    values = random.random(50)
    earlier = histo.binned_statistic_dd(
        first, values, bins=3, expand_binnumbers=expands
    )
    again = histo.binned_statistic_dd(second, values, binned_statistic_result=earlier)
    assert_same(again.statistic, earlier.statistic)


@pytest.mark.parametrize("combine", [histo.segment_sum, histo.segment_max])
def test_huge_ids_are_clipped_to_the_last_bin(framework, combine):
    ids = framework.put(np.array([2**63, 2**64 - 1, 0], np.uint64))
    result = combine(framework.put(np.array([1, 0, 5])), ids, 2, mode="clip")
    assert framework.get(result).tolist() == [5, 1]


@pytest.mark.parametrize("dtype, huge", [(np.uint32, 2**31), (np.int64, 2**32)])
def test_jax_without_64_bits_clips_huge_ids(dtype, huge):
    jax = pytest.importorskip("jax")
    ids = np.array([huge], dtype)
    with jax.enable_x64(False):
        data = jax.numpy.ones((1, 1))
        assert histo.segment_sum(data, ids, 2, mode="clip").tolist() == [[0], [1]]
        assert jax.grad(lambda x: histo.segment_sum(x, ids, 2).sum())(data) == 0


@pytest.mark.parametrize("name", ["quantile", "nanquantile", "percentile"])
@pytest.mark.parametrize("dtype", ["m8[s]", object, np.longdouble])
def test_no_weights_are_as_if_not_given(name, dtype):
    x = np.array([1, 5, 9]).astype(dtype)
    assert getattr(histo, name)(x, 0.5, weights=None) == getattr(np, name)(x, 0.5)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: histo.sort_by_bin(x, length=3).counts,
        lambda x: histo.sort_by_bin(x, bins=2, range=(0, 2)).order,
        lambda x: histo.segment_sum(x, x, 3),
        lambda x: histo.kthvalue(x, 1).values,
    ],
)
def test_masked_chunks_are_refused(function):
    da = pytest.importorskip("dask.array")
    x = da.from_array(np.ma.masked_equal([0, 1, 2, 2], 1), 2)
    with pytest.raises(TypeError, match="has masked elements"):
        function(x).compute()


def test_a_median_leaves_out_masked_chunks():
    da = pytest.importorskip("dask.array")
    x = da.from_array(np.ma.masked_equal([0, 1, 1, 1, 2, 2], 1), 2)
    assert histo.median(x) == 2


def test_numbers_that_a_program_cannot_take():
    scale = histo.compile("""func.func @f(%x: tensor<1xf32>, %s: f32) -> tensor<1xf32> {
      %all = tensor.splat %s : tensor<1xf32>
      %y = arith.mulf %x, %all : tensor<1xf32>
      return %y : tensor<1xf32>
    }""")
    assert scale([2.0], np.inf).tolist() == [np.inf]
    for arguments in (([1e39], 1.0), ([1.0], 1e39)):
        with pytest.raises(OverflowError, match="too large for float32"):
            scale(*arguments)
