import numpy as np
import pytest


def assert_same(actual, expected, rtol=0):
    """Compares arrays, or nests of them, and their dtypes."""
    if isinstance(expected, tuple | list):
        assert len(actual) == len(expected)
        for pair in zip(actual, expected):
            assert_same(*pair, rtol)
        return
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if rtol:
        np.testing.assert_allclose(actual, expected, rtol=rtol)
    else:
        np.testing.assert_array_equal(actual, expected)


def fetch(framework, result):
    if isinstance(result, tuple | list):
        return [fetch(framework, part) for part in result]
    return framework.get(result)


def check_cannot_pass(count, device):
    """A call with a fault raises on the CPU, and on a GPU marks every total."""
    if device == "cpu":
        with pytest.raises((ValueError, RuntimeError), match="finite|decrease"):
            count().tolist()
    else:
        assert find_marks(count()).all()


def find_marks(array):
    """A mark is NaN, or the least value of a signed type."""
    if hasattr(array, "cpu"):
        array = array.cpu()
    array = np.asarray(array.get() if hasattr(array, "get") else array)
    if array.dtype.kind == "f":
        return np.isnan(array)
    return array == np.iinfo(array.dtype).min


def check_overflows(framework, add, out, lost):
    """It raises, and leaves `out` alone. A GPU marks the totals instead, if it can."""
    before = framework.get(out).copy()
    if framework.device == "cpu" or before.dtype.kind == "u":
        with pytest.raises(OverflowError, match="cannot hold"):
            add(out)
        assert_same(framework.get(out), before)
        return
    add(out)
    assert find_marks(framework.get(out)).tolist() == lost
    add(out)
    assert find_marks(framework.get(out))[lost].all()


def capture(graph):
    """By default, what JAX's threads still do for an earlier test would spoil it."""
    torch = pytest.importorskip("torch")
    return torch.cuda.graph(graph, capture_error_mode="thread_local")
