"""`out` gets the exact totals, or stays as it was."""

import numpy as np
import pytest
import torch
from checks import assert_same

import histo

ZEROS = np.zeros(300, int)


@pytest.fixture(params=[np.array, torch.tensor], ids=["numpy", "torch"])
def put(request):
    return request.param


@pytest.mark.parametrize(
    "start, weights",
    [
        (np.uint8(0), None),
        (np.int16(32500), None),
        (np.int32(-(2**31) + 9), ZEROS - 1),
        (np.uint8(200), ZEROS - 1),
        (np.int64(0), np.full(300, 2**55, np.uint64)),
        (np.float16(2047), None),
        (np.float32(2**24 - 1), None),
        (np.float16(0), ZEROS + 1e3),
        (np.float32(3e38), ZEROS + 1e36),
    ],
)
def test_totals_that_do_not_fit(put, start, weights):
    out = put(np.array([start]))
    weights = None if weights is None else put(weights)
    with pytest.raises(OverflowError, match="`out`"):
        histo.bincount(put(ZEROS), weights, out=out)
    assert out.tolist() == [start]


def test_every_function_checks(put):
    x = put(ZEROS + 1.0)
    for shape, call in [
        ((1,), lambda out: histo.histogram(x, 1, out=out)),
        ((1, 1), lambda out: histo.histogram2d(x, x, 1, out=out)),
        ((1,), lambda out: histo.histc(x, 1, out=out)),
        ((), lambda out: histo.count_nonzero(x, out=out)),
    ]:
        out = put(np.zeros(shape, np.uint8))
        with pytest.raises(OverflowError, match="`out`"):
            call(out)
        assert not out.any()


@pytest.mark.parametrize(
    "start, weights, total",
    [
        (np.int16(32467), None, 32767),
        (np.uint8(255), np.repeat([-1, 0], [255, 45]), 0),
        (np.float16(1748), None, 2048),
        (np.float32(0.1), None, np.float32(0.1) + 300),
        (np.float32(0), ZEROS + np.inf, np.inf),
    ],
)
def test_totals_that_just_fit(put, start, weights, total):
    weights = None if weights is None else put(weights)
    assert histo.bincount(put(ZEROS), weights, out=put(np.array([start]))) == total


def test_integer_weights_have_exact_sums(framework):
    if framework.name == "jax":
        pytest.skip("JAX has no `out`")
    ids, weights = map(framework.put, (np.int8([0, 0, 1]), np.int64([2**60, 1, -3])))
    sums = histo.bincount(ids, weights, out=framework.put(np.int64([1, 1])))
    assert_same(framework.get(sums), np.int64([2**60 + 2, -2]))
    out = framework.put(np.zeros((2, 1), np.int64))
    sums = histo.histogram2d(ids, ids, [2, 1], weights=weights, out=out)[0]
    assert_same(framework.get(sums), np.int64([[2**60 + 1], [-3]]))
