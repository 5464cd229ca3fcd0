import numpy as np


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
