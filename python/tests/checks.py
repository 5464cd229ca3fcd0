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
        assert not (np.array(count().tolist()) >= 0).any()
