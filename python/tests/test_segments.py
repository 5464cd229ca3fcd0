import numpy as np
import pytest
from checks import assert_same

import histo

UFUNCS = {"sum": np.add, "min": np.minimum, "max": np.maximum}


def combine(name, data, ids, length):
    if name == "sum":
        start = 0
    elif data.dtype.kind == "f":
        start = np.inf if name == "min" else -np.inf
    else:
        start = getattr(np.iinfo(data.dtype), "max" if name == "min" else "min")
    totals = np.full((length, *data.shape[ids.ndim :]), start, data.dtype)
    kept = (ids >= 0) & (ids < length)
    with np.errstate(invalid="ignore"):
        UFUNCS[name].at(totals, ids[kept], data[kept])
    return totals


def call(name, *args, **kwargs):
    return getattr(histo, f"segment_{name}")(*args, **kwargs)


@pytest.mark.parametrize(
    ("name", "dtype", "shape"),
    [
        ("sum", "float32", (300, 8)),
        ("sum", "float16", (300, 2, 3)),
        ("sum", "int8", (300,)),
        ("min", "uint8", (300, 5)),
        ("max", "float64", (300,)),
        ("max", "int64", (0, 4)),
    ],
)
def test_types_and_shapes(framework, random, name, dtype, shape):
    for _ in range(2):
        data = random.integers(0, 3 if dtype == "int8" else 90, shape).astype(dtype)
        ids = random.integers(-1, 21, shape[0]) // 2 * 2
        totals = call(name, framework.put(data), framework.put(ids), 20)
        assert_same(framework.get(totals), combine(name, data, ids, 20))


@pytest.mark.parametrize(("width", "length"), [(3, 50), (3, 90_000), (40, 3000)])
def test_many_skewed_rows(each_device, random, width, length):
    data = random.integers(-3, 4, (100_000, width)).astype(np.float32)
    ids = random.zipf(1.2, len(data)) % length
    for deterministic in (False, True):
        totals = histo.segment_sum(
            each_device.put(data),
            each_device.put(ids),
            length,
            deterministic=deterministic,
        )
        assert_same(each_device.get(totals), combine("sum", data, ids, length))


def test_narrow_floats_are_summed_in_float32():
    assert histo.segment_sum(np.ones((5000, 2), np.float16), [0] * 5000).tolist() == [
        [5000, 5000]
    ]


def test_nan_propagates_only_to_its_own_total():
    data, ids = np.array([[1, np.nan], [2, 3], [4, 5]]), np.array([0, 0, 1])
    for name in UFUNCS:
        assert_same(call(name, data, ids), combine(name, data, ids, 2))


def test_strides_and_ids_of_two_axes(random):
    data, ids = random.integers(0, 9, (4, 6, 5)).T, random.integers(0, 3, (6, 5)).T
    assert_same(histo.segment_sum(data, ids, 3), combine("sum", data, ids, 3))
    rows, ids = data[::-1, :, 0], ids[:, 1]
    assert_same(histo.segment_max(rows, ids, 3), combine("max", rows, ids, 3))


def test_deterministic_sums_do_not_depend_on_the_order(each_device, random):
    data = (
        random.normal(size=(5000, 4)) * 10.0 ** random.integers(-9, 9, (5000, 4))
    ).astype(np.float32)
    ids, shuffled = random.integers(0, 3, 5000), random.permutation(5000)
    totals = histo.segment_sum(
        each_device.put(data[shuffled]),
        each_device.put(ids[shuffled]),
        3,
        deterministic=True,
    )
    columns = [
        histo.bincount(ids, column, dtype="float32", deterministic=True)
        for column in data.T
    ]
    assert_same(each_device.get(totals), np.stack(columns, 1))


@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize("name", UFUNCS)
def test_out_takes_part(each_device, name, dtype):
    data, ids = np.array([[1, 9], [2, 3], [7, 7]], dtype), np.array([0, 0, 5])
    expected, out = (
        np.full((2, 2), 4, dtype),
        each_device.put(np.full((2, 2), 4, dtype)),
    )
    for _ in range(3):
        assert call(name, each_device.put(data), each_device.put(ids), out=out) is out
        expected = UFUNCS[name](expected, combine(name, data, ids, 2))
        assert_same(each_device.get(out), expected)


def test_modes_and_no_segments():
    data, ids = np.ones((3, 1)), [-1, 1, 7]
    assert histo.segment_sum(data, ids, 2, mode="clip").tolist() == [[1], [2]]
    assert histo.segment_sum(data, ids, 2, mode="drop").tolist() == [[0], [1]]
    assert histo.segment_sum(data, ids, 0).shape == (0, 1)
    assert histo.segment_sum(data, ids).shape == (8, 1)


def test_errors():
    data = np.ones((3, 2))
    for _ in range(2):
        histo.segment_sum(data, np.zeros(3, int), 2)
    with pytest.raises(ValueError, match="an id for each row"):
        histo.segment_sum(data[:2], np.zeros(3, int), 2)
    with pytest.raises(TypeError, match="must hold integers"):
        histo.segment_sum(data, np.zeros(3), 2)
    with pytest.raises(ValueError, match="`mode`"):
        histo.segment_sum(data, [0, 0, 0], mode="wrap")
    with pytest.raises(ValueError, match="`out`"):
        histo.segment_min(data, [0, 0, 0], out=np.ones((1, 3)))


@pytest.mark.parametrize("name", UFUNCS)
def test_dask(random, name):
    da = pytest.importorskip("dask.array")
    data, ids = random.integers(0, 99, (50, 4)), random.integers(-1, 7, 50)
    totals = call(name, da.from_array(data, (20, 3)), da.from_array(ids, 15), 6)
    assert_same(totals.compute(), combine(name, data, ids, 6))


TIED = np.array([[1.0, 5], [1, 2], [3, 4], [0, 9]]), np.array([0, 0, 1, -1])
SHARES = {
    "sum": [[1, 1], [1, 1], [1, 1], [0, 0]],
    "min": [[0.5, 0], [0.5, 1], [1, 1], [0, 0]],
    "max": [[0.5, 1], [0.5, 0], [1, 1], [0, 0]],
}
SCALES = np.array([[1.0, 2], [3, 4]])


@pytest.mark.parametrize("name", UFUNCS)
def test_derivatives_in_torch(device, name):
    torch = pytest.importorskip("torch")
    data, ids, scales = (torch.tensor(a, device=device) for a in (*TIED, SCALES))
    expected = SHARES[name] * SCALES[TIED[1]]

    def loss(data):
        return (call(name, data, ids, 2) * scales).sum()

    compiled = torch.compile(loss, fullgraph=True, backend="aot_eager")
    for function in (loss, compiled):
        leaf = data.clone().requires_grad_()
        function(leaf).backward()
        assert_same(leaf.grad.cpu(), expected)
    assert_same(torch.func.jacfwd(loss)(data).cpu(), expected)


@pytest.mark.parametrize("name", UFUNCS)
def test_derivatives_in_jax(name):
    jax = pytest.importorskip("jax")

    def loss(data):
        return (call(name, data, TIED[1].astype(np.int32), 2) * SCALES).sum()

    expected = (SHARES[name] * SCALES[TIED[1]]).astype(np.float32)
    for derive in (jax.grad, jax.jacfwd):
        assert_same(jax.jit(derive(loss))(jax.numpy.asarray(TIED[0])), expected)
