"""Each function and keyword, on each kind of array."""

import numpy as np
import pytest
from checks import assert_same, fetch

import histo

RANDOM = np.random.default_rng(0)
X, Y = RANDOM.standard_normal((2, 5000), dtype=np.float32)
IDS = RANDOM.integers(0, 50, 5000, dtype=np.int32)
WEIGHTS = RANDOM.integers(1, 9, 5000) / 4
CUBE = RANDOM.integers(0, 6, (4, 5, 30), dtype=np.int32)

CALLS = {
    "histogram": lambda m, put: m.histogram(put(X)),
    "range": lambda m, put: m.histogram(put(X), 7, (-1, 2)),
    "list of edges": lambda m, put: m.histogram(put(X), [-1, 0, 2]),
    "array of edges": lambda m, put: m.histogram(put(X), put(np.array([0.1, 0.3, 2]))),
    "estimator": lambda m, put: m.histogram(put(X), "fd"),
    "density": lambda m, put: m.histogram(put(X), [-1, 0, 2], density=True),
    "weights": lambda m, put: m.histogram(put(X), 7, (-1, 2), weights=put(WEIGHTS)),
    "f32 weights": lambda m, put: m.histogram(put(X), weights=put(WEIGHTS.astype("f"))),
    "matrix": lambda m, put: m.histogram(put(CUBE), 4),
    "empty": lambda m, put: m.histogram(put(X[:0]), 3),
    "one value": lambda m, put: m.histogram(put(X[:1]), 3),
    "no bins": lambda m, put: m.histogram(put(X), [1.0]),
    "2d": lambda m, put: m.histogram2d(put(X), put(IDS), (3, [0, 7, 50])),
    "2d density": lambda m, put: m.histogram2d(put(X), put(Y), 3, density=True),
    "dd": lambda m, put: m.histogramdd(put(CUBE.reshape(-1, 3)), (2, 3, 4)),
    "dd columns": lambda m, put: m.histogramdd([put(X), put(Y)], weights=put(WEIGHTS)),
    "bincount": lambda m, put: m.bincount(put(IDS)),
    "minlength": lambda m, put: m.bincount(put(IDS), put(WEIGHTS), 70),
    "bools": lambda m, put: m.bincount(put(X > 0)),
    "no ids": lambda m, put: m.bincount(put(IDS[:0])),
    "nonzero": lambda m, put: m.count_nonzero(put(np.array([np.nan, -0.0, 5e-324]))),
    "axes": lambda m, put: m.count_nonzero(put(CUBE), (0, 2), keepdims=True),
    "no axes": lambda m, put: m.count_nonzero(put(CUBE), ()),
    "complex": lambda m, put: m.count_nonzero(put(np.array([0, 1j, 2]))),
}


@pytest.mark.parametrize("name", CALLS)
def test_results_are_numpys(framework, name):
    actual = fetch(framework, CALLS[name](histo, framework.put))
    rtol = 1e-14 if "density" in name else 0
    assert_same(actual, CALLS[name](np, lambda array: array), rtol)


@pytest.mark.parametrize("axis", [0, 1, -1, (0, 2)])
def test_axis(framework, axis):
    counted = np.atleast_1d(axis)
    rows = np.moveaxis(CUBE, counted, range(-len(counted), 0))
    rows = rows.reshape(*rows.shape[: -len(counted)], -1)
    expected = np.apply_along_axis(np.bincount, -1, rows, minlength=6)
    x = framework.put(CUBE)
    assert_same(framework.get(histo.bincount(x, axis=axis)), expected)
    assert_same(framework.get(histo.histogram(x, 6, axis=axis)[0]), expected)
    assert_same(framework.get(histo.histc(x, 6, axis=axis)), expected.astype(np.int32))
    pairs = framework.get(histo.histogram2d(x, x, 6, axis=axis)[0])
    assert_same(pairs, expected[..., None] * np.eye(6))


def test_length_drops_other_ids(framework):
    ids = framework.put(np.array([-1, 0, 2, 2, 3, 2**32 + 1]))
    assert_same(framework.get(histo.bincount(ids, length=3)), [1, 0, 2])


def test_flow(framework):
    x = framework.put(np.array([-5, 0, 1, 2, 7, 8, np.nan]))
    for counts in (
        histo.histogram(x, 2, (0, 2), flow=True)[0],
        histo.histogram(x, [0, 1, 2], flow=True)[0],
        histo.histc(x, 2, 0, 2, flow=True),
    ):
        assert framework.get(counts).tolist() == [1, 1, 2, 2, 1]
    pairs = framework.get(histo.histogram2d(x, x, 2, [(0, 2)] * 2, flow=True)[0])
    assert_same(pairs, np.diag([1.0, 1, 2, 2, 1]))
    ids = framework.put(np.array([-1, 0, 1, 1, 2], np.int8))
    assert_same(
        framework.get(histo.bincount(ids, length=2, flow=True)), [1, 1, 2, 1, 0]
    )


def test_out_accumulates(framework):
    out, ids = framework.put(np.ones(60, np.int32)), framework.put(IDS)
    if framework.name == "jax":
        with pytest.raises(TypeError, match="`out`"):
            histo.bincount(ids, out=out)
        return
    assert histo.bincount(ids, out=out) is out
    assert histo.histogram(ids, 60, (0, 60), out=out)[0] is out
    assert framework.get(out).tolist() == (1 + 2 * np.bincount(IDS, None, 60)).tolist()


def test_deterministic_sums_are_the_same_everywhere(framework):
    weights = X.astype(np.float64) ** 9
    order = np.argsort(Y)
    sums = histo.bincount(
        framework.put(IDS[order]), framework.put(weights[order]), deterministic=True
    )
    assert_same(framework.get(sums), histo.bincount(IDS, weights, deterministic=True))
    assert_same(framework.get(sums), np.bincount(IDS, weights), rtol=1e-9)


@pytest.mark.parametrize("bins", [300, 200_000])
def test_enough_samples_for_threads_and_scratch(framework, bins):
    ids = np.random.default_rng(1).integers(0, bins, 3_000_001, dtype=np.int32)
    assert_same(framework.get(histo.bincount(framework.put(ids))), np.bincount(ids))


VIEWS = {
    "transposed": lambda a: a.T if a.ndim < 3 else a.swapaxes(0, 2),
    "stepped": lambda a: a[::2, :, 1::3],
    "padded": lambda a: a[:, 1:, 3:-2],
    "column": lambda a: a[:, :, 7],
    "reversed": lambda a: a[::-1, :, ::-1],
    "emptied": lambda a: a[:, :0],
}


@pytest.mark.parametrize("name", VIEWS)
@pytest.mark.parametrize("axis", [None, 0, 1])
def test_strides(framework, name, axis):
    if (framework.name, name) == ("torch", "reversed"):
        pytest.skip("tensors have no negative strides")
    x, expected = VIEWS[name](framework.put(CUBE)), VIEWS[name](CUBE)
    weights = np.arange(expected.size).reshape(expected.shape)
    sums = histo.histogram(x, 6, (0, 6), weights=framework.put(weights), axis=axis)[0]
    masks = expected[..., None] == np.arange(6)
    axes = tuple(range(expected.ndim)) if axis is None else axis
    assert_same(framework.get(sums), (masks * weights[..., None]).sum(axes))


def test_explain(framework):
    text = histo.explain(histo.bincount, framework.put(IDS), length=50)
    assert "histo.bincount" in text
    assert ("On the CPU" if framework.device == "cpu" else "tier=shared") in text


def test_a_custom_region(framework):
    program = histo.compile("""
        func.func @peaks(%x: tensor<?xf32>, %scale: f32, %n: index) -> tensor<?xf32> {
          %init = tensor.empty(%n) : tensor<?xf32>
          %peaks = histo.generic overwrite maps [affine_map<(i) -> (i)>]
              groups [#histo.group<(i) -> (), max>]
              ins(%x : tensor<?xf32>) outs(%init : tensor<?xf32>) {
          ^bb0(%sample: f32):
            %true = arith.constant true
            %size = math.absf %sample : f32
            %scaled = arith.mulf %size, %scale : f32
            %whole = arith.fptosi %scaled : f32 to i32
            %bin = arith.index_cast %whole : i32 to index
            histo.yield bin[%bin] if %true with(%sample : f32)
          } -> tensor<?xf32>
          return %peaks : tensor<?xf32>
        }""")
    expected = [X[(np.abs(X) * 2).astype(int) == i].max() for i in range(3)]
    assert_same(framework.get(program(framework.put(X), 2.0, 3)), np.array(expected))


def test_cupy_finds_a_range_in_a_cuda_graph(cuda):
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.Stream(non_blocking=True) as stream:
        x = cupy.asarray(X)
        for _ in range(2):
            histo.histogram(x, 7)
        stream.begin_capture(cupy.cuda.runtime.streamCaptureModeThreadLocal)
        results = histo.histogram(x, 7)
        graph = stream.end_capture()
        cupy.multiply(x, x, out=x)
        graph.launch(stream)
        assert_same(tuple(result.get() for result in results), np.histogram(X * X, 7))


def test_any_byte_but_zero_is_true(framework):
    bytes = np.tile(np.uint8([0, 255, 2]), 100)
    if framework.name == "jax":
        # JAX would change the bytes, unless it is lent them.
        device = framework.put(bytes).device
        bools = framework.module.device_put(bytes.view(bool), device)
    else:
        bools = framework.put(bytes).view(
            framework.module.bool_
            if framework.name == "cupy"
            else framework.module.bool
        )
    results = (
        histo.bincount(bools),
        histo.bincount(bools[::2], length=2, flow=True),
        histo.bincount(bools, bools, length=2),
        histo.histogram(bools, 2)[0],
        histo.histogram(bools, [0, 1, 2], weights=bools)[0],
        histo.histogram2d(bools, bools, 2, [(0, 1)] * 2)[0],
        histo.histc(bools, 2),
        histo.count_nonzero(bools),
    )
    assert [result.tolist() for result in results] == [
        [100, 200],
        [0, 50, 100, 0, 0],
        [0, 200],
        [100, 200],
        [0, 200],
        [[100, 0], [0, 200]],
        [100, 200],
        200,
    ]


@pytest.mark.parametrize("dtype", [np.int64, np.uint64])
@pytest.mark.parametrize("steps", [0, 1, 300, 10**5 + 1])
def test_a_range_that_float64_rounds(framework, dtype, steps):
    x = np.arange(5, dtype=dtype) * dtype(steps) + dtype(1700000000000000001)
    y = np.arange(5.0)
    expected = np.histogram2d(x, y, 2)
    assert expected[0].sum() == 5
    arrays = framework.put(x), framework.put(y)
    assert_same(fetch(framework, histo.histogram2d(*arrays, 2)), expected)
    if framework.name == "jax":
        traced = framework.module.jit(lambda x, y: histo.histogram2d(x, y, 2))
        assert_same(traced(*arrays)[0], expected[0])


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_histc_of_a_large_constant(framework, dtype):
    torch = pytest.importorskip("torch")
    for value in (-1e9, 2.0**24, -(2.0**30), 2.0**60, 1e30, np.finfo(dtype).max):
        x = np.full(5, value, dtype)
        expected = torch.histc(torch.tensor(x), 12)
        assert_same(fetch(framework, histo.histc(framework.put(x), 12)), expected)


def test_pytorchs_spellings_of_an_axis(framework):
    x = framework.put(np.eye(2, 3))
    assert histo.count_nonzero(x, dim=0).tolist() == [1, 1, 0]
    assert histo.count_nonzero(x, dim=(0, 1)) == histo.count_nonzero(x, dim=()) == 2
    for dim in (0, -1):
        count = histo.count_nonzero(x[0, 0], dim=dim)
        assert (count.shape, count) == ((), 1)
    with pytest.raises(IndexError):
        histo.count_nonzero(x[0, 0], dim=1)
    with pytest.raises(TypeError, match="`dim`"):
        histo.count_nonzero(x, 0, dim=0)


@pytest.mark.parametrize("start", [1700000000000000001, -(2**60), 2**63 + 100])
@pytest.mark.parametrize("floats", [0, 1, 2])
def test_integer_bounds_that_float64_rounds(framework, start, floats):
    x = np.array([start + step for step in range(-3000, 23000)])
    bounds = [x[3000], x[-2999]]
    bounds[:floats] = map(float, bounds[:floats])
    expected = np.histogram(x, 3, bounds)
    assert_same(
        fetch(framework, histo.histogram(framework.put(x), 3, bounds)), expected
    )
    counts = histo.histogram(framework.put(x), 3, bounds, flow=True)[0].tolist()
    assert counts == [(x < bounds[0]).sum(), *expected[0], (x > bounds[1]).sum(), 0]


@pytest.mark.parametrize("start", [1700000000000000001, 2**63 + 1])
def test_density_among_edges_that_float64_rounds(framework, start):
    x = np.array([start, start + 100, start + 400], "i8" if start < 2**63 else "u8")
    density = histo.histogram(framework.put(x), x, density=True)[0]
    assert_same(framework.get(density), np.array([1 / 300, 2 / 900]), 1e-15)
    ends = np.array([-(2**63), 2**62])
    density = histo.histogram(framework.put(ends), ends, density=True)[0]
    assert_same(framework.get(density), np.array([1 / (3 * 2**62)]), 1e-15)
