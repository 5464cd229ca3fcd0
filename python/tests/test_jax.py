"""The XLA custom call, with JAX's default of 32 bits."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from checks import assert_same

import histo


@pytest.fixture(autouse=True)
def on_device(device):
    with jax.default_device(jax.devices(device)[0]):
        yield


def everything(m, x, ids):
    return (
        m.bincount(ids, minlength=9, **({"length": 9} if m is histo else {})),
        m.count_nonzero(ids),
        *m.histogram(x, 7, (-1, 2)),
        *m.histogram(x, 7),
        m.histogram(x, [-0.1, 0.1, 0.7])[0],
        m.histogram(x, x[:2] ** 2 * np.array([-1, 1], "f"))[0],
        m.histogram2d(x, ids, [3, [0, 4, 9]], [(0, 1), None])[0],
    )


def narrow(results):
    return [r.astype(jax.dtypes.canonicalize_dtype(r.dtype)) for r in results]


@pytest.fixture
def inputs(random):
    x = random.standard_normal((3, 999), dtype=np.float32)
    # As float32, these are on the other side of the edges that they stand for.
    x[:, -2:] = [-0.1, 0.7]
    return x, random.integers(0, 9, x.shape, dtype=np.int32)


def test_jit(inputs):
    x, ids = (array[0] for array in inputs)
    results = jax.jit(lambda *arrays: everything(histo, *arrays))(x, ids)
    assert_same(results, narrow(everything(np, x, ids)))
    assert_same(jax.jit(lambda x: histo.histc(x, 5))(x), histo.histc(x, 5))


def test_vmap(inputs):
    results = jax.jit(jax.vmap(lambda *arrays: everything(histo, *arrays)))(*inputs)
    rows = [everything(np, *row) for row in zip(*inputs)]
    assert_same(results, narrow(map(np.stack, zip(*rows))))


def test_gradient_of_the_weights():
    def loss(weights, x):
        sums = histo.histogram(x, [0, 1, 2], weights=weights)[0]
        return (sums**2 + histo.histogram(x, 2, (0, 2), weights=weights)[0]).sum()

    x, weights = jnp.array([0.5, 1.5, 1.5, 7]), jnp.array([1.0, 2, 3, 4])
    assert jax.jit(jax.grad(loss))(weights, x).tolist() == [3, 11, 11, 0]


def test_what_cannot_be_traced():
    ids = jnp.arange(3)
    with pytest.raises(ValueError, match="`length`"):
        jax.jit(histo.bincount)(ids)
    with pytest.raises(TypeError, match="`bins`"):
        jax.jit(lambda x: histo.histogram(x, "auto"))(ids)
    with pytest.raises(TypeError, match="`range`"):
        jax.jit(lambda x: histo.histogram(x, 2, (0, x.max())))(ids)
