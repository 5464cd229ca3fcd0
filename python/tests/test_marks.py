"""A fault that only the GPU sees gives a result that cannot pass for a real one."""

import numpy as np
import pytest
from checks import capture, find_marks
from conftest import Framework

import histo


@pytest.fixture(scope="module", params=["torch-cuda", "cupy-cuda", "jax-gpu"])
def gpu(request):
    return Framework(*request.param.split("-"))


@pytest.fixture(scope="module", params=["torch", "cupy"])
def mutable(request):
    return Framework(request.param, "cuda")


def put(gpu, values, dtype=np.float32):
    return gpu.put(np.array(values, dtype))


@pytest.mark.parametrize("dtype", [np.int8, np.int32, np.int64, np.float32, np.float64])
def test_a_mark_stays_in_out(mutable, dtype):
    x, out = put(mutable, [0, 1, 1]), put(mutable, [5, 5], dtype)
    for bound in (np.nan, np.nan, 1, 1, 1):
        histo.histogram(x, 2, (0, put(mutable, bound)), out=out)
        assert find_marks(mutable.get(out)).all()
    for _ in range(3):
        histo.bincount(put(mutable, [0, 1], np.int32), length=2, out=out)
        histo.histogram(x[:, None].T, 2, (0, 1), out=out, weights=x[None] > 0)
        assert find_marks(mutable.get(out)).all()


def test_a_dtype_with_no_mark_waits_and_raises(mutable):
    x, nan = put(mutable, [0, 1, 1], np.uint8), put(mutable, np.nan)
    out = put(mutable, [5, 5], np.uint8)
    with pytest.raises(OverflowError):
        histo.histogram(x, 2, (0, nan), out=out)
    assert out.tolist() == [5, 5]
    with pytest.raises(ValueError, match="must be finite"):
        histo.histc(x, 2, 0, nan)
    with pytest.raises(ValueError, match="must be in the range"):
        histo.quantile(x, nan, method="lower")


def test_or_is_refused_while_it_is_traced(device):
    torch = pytest.importorskip("torch")
    count = torch.compile(
        lambda x, out: histo.bincount(x, length=2, out=out),
        backend="aot_eager",
        fullgraph=True,
    )
    ids = torch.zeros(300, dtype=torch.int64, device=device)
    with pytest.raises(Exception, match="a traced call cannot give uint8"):
        count(ids, ids.new_zeros(2, dtype=torch.uint8))
    assert count(ids, ids.new_zeros(2, dtype=torch.int8)).tolist() == [-128, 0]


@pytest.mark.parametrize("size", [3, 100_000])
@pytest.mark.parametrize(
    "count",
    [
        lambda x: histo.histogram(x, 2, axis=1, per_entry=True)[0],
        lambda x: histo.histogram(x, 2, axis=1, per_entry=True, density=True)[0],
        lambda x: histo.histogram(x, 2, axis=1, per_entry=True, weights=x * 0 + 1)[0],
        lambda x: histo.histogram(
            x, 2, axis=1, per_entry=True, weights=x, deterministic=True
        )[0],
        lambda x: histo.histogram(
            x, 2, axis=1, per_entry=True, weights=x, dtype="float32"
        )[0],
        lambda x: histo.histogram2d(x, x, 1, axis=1, per_entry=True)[0][..., 0],
        lambda x: histo.histogram([x[0], x[1], x[2, :2]], 2, each=True)[0],
        lambda x: histo.histc(x, 2, axis=1, per_entry=True),
        lambda x: histo.histc(list(x), 2, each=True),
    ],
)
def test_only_the_faulty_entry_is_marked(gpu, count, size):
    x = np.arange(3 * size, dtype=np.float32).reshape(3, size)
    x[1, 1] = np.nan
    marks = find_marks(gpu.get(count(gpu.put(x))))
    assert marks[1].all() and not marks[::2].any()


def test_a_sort_is_marked(gpu):
    x = put(gpu, [0, np.nan, 1])
    for part in histo.sort_by_bin(x, bins=2, range=(0, x.max())):
        assert find_marks(gpu.get(part)).all()
    assert histo.sort_by_bin(x, bins=2, range=(0, x[2])).counts.tolist() == [1, 1]


def test_only_the_bad_fraction_is_marked(gpu):
    x, q = put(gpu, [1, 2, 3], np.int32), put(gpu, [50, 101])
    for method in ("linear", "lower"):
        result = gpu.get(histo.percentile(x, q, method=method))
        assert result[0] == 2 and find_marks(result)[1]


def test_marks_outlast_the_sum_of_chunks():
    cupy = Framework("cupy", "cuda").module
    da = pytest.importorskip("dask.array")
    x = da.from_array(cupy.array([0, np.nan, 1, 2]), 2)
    assert find_marks(histo.histogram(x, 2, (0, x.max()))[0].compute().get()).all()


@pytest.mark.parametrize(
    "function",
    [
        lambda x: histo.quantile(x, np.linspace(0, 1, 20).tolist()),
        lambda x: histo.percentile(x, np.arange(100), method="higher"),
        lambda x: histo.histogram(x, [0, 0.3, 1])[0],
    ],
)
def test_a_table_from_the_host_needs_no_wait(cuda, function):
    torch = pytest.importorskip("torch")
    x = torch.rand(1000, device=cuda)
    function(x)
    torch.cuda.set_sync_debug_mode("error")
    try:
        function(x)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    with capture(graph := torch.cuda.CUDAGraph()):
        result = function(x)
    x.uniform_()
    graph.replay()
    assert result.tolist() == function(x.cpu()).tolist()
