"""The XLA custom call, with JAX's default of 32 bits."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from checks import assert_same, check_cannot_pass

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


def test_traced_bounds():
    x = np.float32([0.1, 0.7, 2.3, 0.9])
    count = jax.jit(lambda x: histo.histogram(x, 3, (0, x.max())))
    assert_same(count(x), narrow(np.histogram(x, 3, (0, x.max()))))


def test_vmap_is_one_call():
    ids, weights = np.arange(12).reshape(4, 3) % 5, np.float32([1, 2, 4])
    count = jax.vmap(lambda i, w: histo.bincount(i, w, length=5), (0, None))
    assert count(ids, weights).tolist() == [
        np.bincount(i, weights, 5).tolist() for i in ids
    ]
    assert "while" not in jax.jit(count).lower(ids, weights).as_text()


def test_vmap_gives_each_entry_its_range():
    rows = np.float32([[0, 1, 1], [0, 10, 40]])
    counts, edges = jax.vmap(lambda row: histo.histogram(row, 2))(rows)
    assert (counts.tolist(), edges[1].tolist()) == ([[1, 2], [2, 1]], [0, 20, 40])


def test_forward_and_second_derivatives():
    ids, weights = jnp.array([0, 1, 1, 9]), jnp.array([1.0, 2.0, 3.0, 4.0])
    sums = functools.partial(histo.bincount, ids, length=2)
    assert jax.jvp(sums, (weights,), (2 * weights,))[1].tolist() == [2, 10]
    hessian = jax.hessian(lambda w: jnp.square(sums(w)).sum())(weights)
    assert hessian.tolist() == [[2, 0, 0, 0], [0, 2, 2, 0], [0, 2, 2, 0], [0, 0, 0, 0]]
    gradient = jax.grad(lambda w: sums((w, w * w), where=ids > 0).sum())(weights)
    assert gradient.tolist() == [0, 5, 7, 0]


@pytest.mark.parametrize("spec", [("x", None), (None, "x")])
def test_shards_are_counted_where_they_lie(spec):
    mesh = jax.sharding.Mesh(np.array(jax.devices("cpu")), ("x",))
    sharding = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec(*spec))
    x = np.arange(24, dtype=np.float32).reshape(4, 6) ** 2
    sharded = jax.device_put(x, sharding)
    assert_same(histo.histogram(sharded, 5), narrow(np.histogram(x, 5)))
    options = dict(bins=3, range=(0, 400), axis=1)
    sums = histo.histogram(sharded, weights=sharded, **options)[0]
    assert_same(sums, histo.histogram(x, weights=x, **options)[0])
    assert sums.sharding.is_fully_replicated == (spec[0] is None)


@pytest.mark.parametrize("kind", ["Auto", "Explicit"])
@pytest.mark.parametrize("spec", [("x",), (None, "x")])
def test_shards_stay_where_they_lie_under_jit(kind, spec, monkeypatch):
    # As on a machine with one GPU.
    monkeypatch.setattr(jax, "device_count", lambda: 1)
    types = (getattr(jax.sharding.AxisType, kind),)
    mesh = jax.sharding.Mesh(np.array(jax.devices("cpu")), ("x",), axis_types=types)
    x = np.arange(6000, dtype=np.float32).reshape(4, 1500) % 77

    def count(x):
        return (
            *histo.histogram(x, 5),
            histo.histogram(x, 3, (0, 70), weights=x, axis=1)[0],
            histo.histc(x.astype("int32"), 4, axis=1, per_entry=True, where=x < 9),
            histo.count_nonzero(x),
        )

    sharded = jax.device_put(x, jax.sharding.NamedSharding(mesh, jax.P(*spec)))
    compiled = jax.jit(count).lower(sharded).compile()
    assert_same(compiled(sharded), narrow(count(x)))
    assert_same(count(sharded), narrow(count(x)))
    assert "[4,1500]" not in compiled.as_text()


def test_uneven_shards_have_no_padding_counted():
    mesh = jax.sharding.Mesh(np.array(jax.devices("cpu")), ("x",))
    sharding = jax.sharding.NamedSharding(mesh, jax.P("x"))
    ids = jax.device_put(np.ones(10, np.int32), sharding)
    assert jax.jit(lambda i: histo.bincount(i[:7], length=2))(ids).tolist() == [0, 7]

    def total(weights):
        return (histo.bincount(ids, weights, length=2) ** 2).sum()

    assert jax.jit(jax.grad(total))(ids * 0.5).tolist() == [10] * 10


TIMES = np.int32([1700000100, 1700000500, 1700001050])


@pytest.mark.parametrize("transform", [lambda f: f, jax.jit], ids=["eager", "jit"])
@pytest.mark.parametrize("times", [TIMES, TIMES.astype(np.uint32) + 2**31, TIMES[:1]])
def test_bounds_that_float32_would_round(transform, times):
    def count(m, x):
        halves = np.float32([0.5, 1.5, 2.5])[: len(x)]
        return (
            *m.histogram(x, 2),
            m.histogram2d(x, halves, 2)[0],
            m.histogram(x, 3, density=True)[0],
            m.histogram(x, 2, (times.min(), times.max() + 7), density=True)[0],
            m.histogram(x, x[np.array([0, -1])] + np.uint8([0, 1]), density=True)[0],
        )

    results = transform(lambda x: (*count(histo, x), histo.histc(x, 2)))(
        jnp.array(times)
    )
    expected = [*count(np, times), histo.histc(times, 2)]
    assert_same(results, narrow(expected), 1e-6)


@pytest.mark.parametrize("transform", [lambda f: f, jax.jit], ids=["eager", "jit"])
def test_arrays_of_the_host_keep_their_64_bits(transform):
    ids, times = np.array([2**32, 1, 1]), TIMES * np.int64(10**6) + 1

    def count(m, ones):
        return (
            m.bincount(ids[1:], ones[1:], **({"length": 2} if m is histo else {})),
            m.histogram(ids, 2, (0, 2), weights=ones)[0],
            *m.histogram2d(ones, times, 2),
            m.histogram(times, times, density=True, weights=ones)[0],
            m.histogram([0.1, 0.1, 0.7], [0, 0.1, 0.7], weights=ones)[0],
        )

    ones = np.ones(3, np.float32)
    results = transform(lambda ones: count(histo, ones))(jnp.array(ones))
    assert_same(results, narrow(count(np, ones)), 1e-6)
    gradient = jax.grad(lambda w: histo.histogram(times, 2, weights=w)[0][0])
    assert transform(gradient)(jnp.array(ones)).tolist() == [1, 1, 0]


def test_unsigned_weights_do_not_turn_negative():
    weights = jnp.array(np.uint32([3 * 10**9]))
    assert histo.histogram(jnp.zeros(1), 1, weights=weights)[0].tolist() == [3 * 10**9]


def test_strict_promotion(inputs):
    x, ids = map(jnp.array, inputs)

    def count(weights):
        return (
            histo.histogram2d(x[0], ids[0], 3, density=True, weights=weights[0])[0],
            histo.histogram(x, [-1, 0, 2], density=True, weights=weights, axis=1)[0],
        )

    def both():
        return *count(x * x), jax.grad(lambda w: count(w)[1][0, 0])(x * x)

    expected = both()
    with jax.numpy_rank_promotion("raise"), jax.numpy_dtype_promotion("strict"):
        assert_same(both(), expected, 1e-4)


def test_shard_map(device):
    devices = jax.devices(device)
    mesh = jax.sharding.Mesh(devices, ["shards"])
    apart, alike = jax.P("shards"), jax.P()
    ids, weights = jnp.tile(jnp.array([0, 2, 2]), len(devices)), jnp.array([1.0, 2, 4])

    def over_shards(function):
        return jax.shard_map(
            function, mesh=mesh, in_specs=(apart, alike), out_specs=alike
        )

    for count in (
        lambda ids, w: histo.bincount(ids, length=3),
        lambda ids, w: histo.bincount(ids, w, length=3),
        lambda ids, w: histo.histogram(ids, 3, (0, 3))[0],
        lambda ids, w: histo.histogram(ids, 3)[0],
        lambda ids, w: histo.histogram(w, ids + jnp.arange(3))[0],
        lambda ids, w: histo.count_nonzero(ids),
    ):
        with pytest.raises(ValueError, match="replicat"):
            over_shards(count)(ids, weights)

    def loss(m, ids, weights):
        return (jax.lax.psum(m.bincount(ids, weights, length=3), "shards") ** 2).sum()

    ours, theirs = (
        jax.value_and_grad(over_shards(functools.partial(loss, m)), 1)(ids, weights)
        for m in (histo, jnp)
    )
    assert_same(ours, theirs)


@pytest.mark.parametrize("fault", [np.nan, np.inf])
def test_a_fault_that_only_the_device_sees(device, fault):
    for count in (
        lambda x: histo.histogram(x, 2)[0],
        lambda x: histo.histogram(x[1:], x, weights=x[1:])[0],
        lambda x: histo.histc(x, 2),
    ):
        check_cannot_pass(lambda: jax.jit(count)(jnp.array([fault, 1, 2])), device)  # noqa: B023
