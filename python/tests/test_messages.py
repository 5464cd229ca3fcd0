"""Sums of rows that are gathered and scaled, and sums into a table."""

import tracemalloc

import numpy as np
import pytest
from checks import assert_same

import histo


def draw(random, edges, row_shape, dtype="float32"):
    x = random.integers(-3, 4, (50, *row_shape)).astype(dtype)
    to, source = random.integers(-1, 41, edges), random.integers(-1, 51, edges)
    return x, to, source, random.integers(0, 3, edges).astype(dtype)


def send(x, to, source, scale):
    out, is_kept = np.zeros((40, *x.shape[1:]), x.dtype), (0 <= to) & (to < 40)
    is_kept &= (0 <= source) & (source < len(x))
    factors = scale[is_kept].reshape(-1, *[1] * (x.ndim - 1))
    np.add.at(out, to[is_kept], factors * x[source[is_kept]])
    return out


@pytest.mark.parametrize(
    ("edges", "row_shape"), [(0, (4,)), (300, ()), ((20, 9), (2, 3)), (40_000, (64,))]
)
def test_a_graph_layer(framework, random, edges, row_shape):
    arrays = draw(random, edges, row_shape)
    x, to, source, scale = map(framework.put, arrays)
    result = histo.segment_sum(x, to, 40, gather=source, scale=scale)
    assert_same(framework.get(result), send(*arrays))


@pytest.mark.parametrize("dtype", ["int32", "float16", "float64"])
def test_gather_alone_adds_to_out(each_device, random, dtype):
    x, to, source, scale = draw(random, 200, (8,), dtype)
    out = each_device.put(np.ones((40, 8), dtype))
    histo.segment_sum(
        *map(each_device.put, (x, to)), out=out, gather=each_device.put(source)
    )
    assert_same(each_device.get(out), send(x, to, source, scale * 0 + 1) + 1)


def test_scale_alone_and_deterministic(each_device, random):
    x, to, _, scale = draw(random, 50, (5,))
    result = histo.segment_sum(
        *map(each_device.put, (x, to)),
        40,
        scale=each_device.put(scale),
        deterministic=True,
    )
    assert_same(each_device.get(result), send(x, to, np.arange(50), scale))


def test_dask(random):
    da = pytest.importorskip("dask.array")
    x, to, source, scale = draw(random, 90, (3,))
    result = histo.segment_sum(da.from_array(x, 20), to, 40, gather=source, scale=scale)
    assert_same(result.compute(), send(x, to, source, scale))


@pytest.mark.parametrize(
    ("kind", "text", "keywords"),
    [
        (ValueError, "`gather`", {"gather": [0]}),
        (TypeError, "`gather`", {"gather": [0.0, 1.0]}),
        (ValueError, "`scale`", {"scale": [1.0]}),
    ],
)
def test_bad_arguments_leave_out_alone(kind, text, keywords):
    out = np.full((1, 1), 7.0)
    with pytest.raises(kind, match=text):
        histo.segment_sum([[1.0], [2.0]], [0, 0], out=out, **keywords)
    assert out == 7


@pytest.mark.parametrize("row_shape", [(), (8,), (2, 4)])
@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_adding_into_a_table_makes_no_second_one(each_device, row_shape, dtype):
    table = each_device.put(np.full((1_000_000, *row_shape), 2048, dtype))
    rows, ids = map(
        each_device.put, (np.ones((4, *row_shape), dtype), np.array([5, 5, 5, 5]))
    )
    histo.segment_sum(rows, ids, out=table)
    if each_device.device == "cpu":
        tracemalloc.start()
        histo.segment_sum(rows, ids, out=table)
        _, taken = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    else:
        cuda = each_device.module.cuda
        cuda.reset_peak_memory_stats()
        histo.segment_sum(rows, ids, out=table)
        taken = cuda.max_memory_allocated() - cuda.memory_allocated()
    assert taken < table.nbytes / 4
    # One at a time, float16 would round each 1 away.
    assert (each_device.get(table[4:7]).reshape(3, -1).T == [2048, 2056, 2048]).all()
