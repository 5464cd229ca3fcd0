"""Everyday JAX programs, which know nothing of histo.

Each function takes a number of samples, and gives a program and its arguments.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

Program: TypeAlias = tuple[Callable[..., Any], list[Any]]
PROGRAMS: dict[str, Callable[[int], Program]] = {}


def _register(make: Callable[[int], Program]) -> Callable[[int], Program]:
    PROGRAMS[make.__name__] = make
    return make


def _normal(*shape: int, seed: int = 0) -> Any:
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def _ids(bins: int, *shape: int, seed: int = 1) -> Any:
    return np.random.default_rng(seed).integers(0, bins, shape, np.int32)


@_register
def histogram(n: int) -> Program:
    return lambda x: jnp.histogram(x, 64, (-4, 4))[0], [_normal(n)]


@_register
def histogram2d(n: int) -> Program:
    def count(x: Any, y: Any) -> Any:
        return jnp.histogram2d(x, y, 32, [(-4, 4), (-4, 4)])[0]

    return count, [_normal(n), _normal(n) / 2 + _normal(n, seed=1)]


@_register
def digitize_bincount(n: int) -> Program:
    def count(x: Any, edges: Any) -> Any:
        return jnp.bincount(jnp.digitize(x, edges), length=33)

    return count, [_normal(n), np.sort(_normal(32, seed=1))]


@_register
def segment_mean(n: int) -> Program:
    def average(rows: Any, ids: Any) -> Any:
        sizes = jax.ops.segment_sum(jnp.ones_like(ids, np.float32), ids, 64)
        return jax.ops.segment_sum(rows, ids, 64) / jnp.maximum(sizes, 1)[:, None]

    return average, [_normal(n // 16, 16), _ids(64, n // 16)]


@_register
def gnn_message(n: int) -> Program:
    """A node has 16 edges on average."""
    edges = n // 32
    nodes = edges // 16

    def send(features: Any, sources: Any, targets: Any) -> Any:
        return jax.ops.segment_sum(features[sources], targets, nodes)

    return send, [_normal(nodes, 32), _ids(nodes, edges), _ids(nodes, edges, seed=2)]


@_register
def segment_sum_bf16(n: int) -> Program:
    """Few rows are not zero, so that XLA's sums in bfloat16 are exact too."""

    def add(rows: Any, ids: Any) -> Any:
        return jax.ops.segment_sum(rows.astype(jnp.bfloat16), ids, 64).astype("f4")

    rows = (_ids(3, n // 16, 16, seed=2) - 1).astype(np.float32)
    rows[2000:] = 0
    return add, [rows, _ids(64, n // 16)]


@_register
def embedding_grad(n: int) -> Program:
    gradient = jax.grad(lambda table, ids, later: (table[ids] * later).sum())
    ids = _ids(64, 16, n // 512)
    return gradient, [_normal(64, 32), ids, _normal(*ids.shape, 32)]


@_register
def moe_argsort(n: int) -> Program:
    def route(experts: Any) -> Any:
        flat = experts.ravel()
        order, sizes = jnp.argsort(flat), jnp.bincount(flat, length=64)
        return order, sizes, jnp.cumsum(sizes)

    return route, [_ids(64, n // 32, 2)]


@_register
def median(n: int) -> Program:
    return jnp.median, [_normal(n)]


@_register
def calibration_error(n: int) -> Program:
    def measure(shares: Any, labels: Any) -> Any:
        confidence, is_right = shares.max(-1), shares.argmax(-1) == labels
        bins = jnp.clip((confidence * 15).astype(int), 0, 14)
        expected = jnp.bincount(bins, confidence, length=15)
        found = jnp.bincount(bins, is_right.astype("f4"), length=15)
        return jnp.abs(expected - found).sum() / len(labels)

    powers = np.exp(2 * _normal(n // 16, 10))
    return measure, [powers / powers.sum(1, keepdims=True), _ids(10, n // 16)]


@_register
def scan_stream(n: int) -> Program:
    def count(batches: Any) -> Any:
        start = jnp.zeros(64, int)
        return lax.scan(lambda old, ids: (old.at[ids].add(1), None), start, batches)[0]

    return count, [_ids(64, 16, n // 16)]


@_register
def equalize(n: int) -> Program:
    def stretch(image: Any) -> Any:
        below = jnp.cumsum(jnp.bincount(image.ravel(), length=256))
        return (below * 255 // below[-1]).astype("u1")[image]

    return stretch, [np.uint8(_ids(200, 128, n // 512))]


@_register
def exponents(n: int) -> Program:
    def count(x: Any) -> Any:
        bits = lax.bitcast_convert_type(x, jnp.int32)
        return jnp.bincount((bits >> 23) & 255, length=256)

    return count, [_normal(n)]


@_register
def floor_divide(n: int) -> Program:
    return lambda ids: jnp.bincount(ids // 4, length=16), [_ids(64, n)]


@_register
def symbolic_export(n: int) -> Program:
    form = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n"), np.int32)
    count = jax.jit(lambda ids: jnp.bincount(ids, length=64))
    return jax.export.export(count)(form).call, [_ids(64, n)]


@_register
def sharded(n: int) -> Program:
    """It uses all the devices that there are."""
    automatic = (jax.sharding.AxisType.Auto,)
    mesh = jax.make_mesh((jax.device_count(),), ("d",), axis_types=automatic)

    def count(ids: Any) -> Any:
        spread = lax.with_sharding_constraint(ids, jax.NamedSharding(mesh, jax.P("d")))
        return jnp.bincount(spread, length=64)

    return count, [_ids(64, n)]
