"""`accelerate(framework="jax")` and `histo.compile` give JAX's own results."""

import importlib
import pickle
import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax.ops import segment_max, segment_min, segment_sum

import histo
from histo import _native
from histo._core.costs import Costs
from histo._jax.switch.cuts import Target
from histo._jax.switch.rewrite import rewrite

sys.path.append(str(Path(__file__).parents[1] / "benchmarks"))
PROGRAMS = importlib.import_module("jax_programs").PROGRAMS
DEVICE = "cpu" if jax.default_backend() == "cpu" else "cuda"
accelerate = partial(histo.accelerate, framework="jax", device=DEVICE)

random = np.random.default_rng(0)
N = 4096
ids = random.integers(0, 40, N, dtype=np.int32)
wild = random.integers(-50, 50, N, dtype=np.int32)
x = random.normal(size=N).astype("f4")
# Sums of these are exact in any order.
whole = np.float32(random.integers(-8, 9, (N, 8)))
odd = x.round(1)
odd[:5] = np.nan, np.inf, -np.inf, 0.0, -0.0


def assert_alike(got, expected, tolerance=0):
    for ours, theirs in zip(*map(jax.tree.leaves, (got, expected)), strict=True):
        assert ours.dtype == theirs.dtype and ours.shape == theirs.shape
        ours, theirs = (np.asarray(own).astype("f8") for own in (ours, theirs))
        np.testing.assert_allclose(ours, theirs, tolerance, tolerance)


def run_switched(function, *arguments, always=True):
    """The results, and what became of each op."""
    results = []
    with accelerate(always=always):
        told = histo.explain(lambda: results.append(jax.jit(function)(*arguments)))
    return results[0], told


def check(function, *arguments, takes, compiles=True, tolerance=0):
    """Both routes agree with JAX, and the switch takes just these ops."""
    expected = jax.jit(function)(*arguments)
    results, told = run_switched(function, *arguments)
    assert_alike(results, expected, tolerance)
    assert sorted(re.findall(r"Took JAX's (\w+)", told)) == takes.split(), told
    if compiles:
        program = histo.compile(jax.jit(function).lower(*arguments))
        assert_alike(program(*map(jnp.asarray, arguments)), expected, tolerance)
    return told


@pytest.mark.parametrize("name", PROGRAMS)
def test_everyday_programs(name):
    function, arguments = PROGRAMS[name](2**15)
    results, told = run_switched(function, *arguments)
    expected = jax.jit(function)(*arguments)
    assert_alike(results, expected, 1e-4)
    assert "Took" in told and "Left" not in told, told
    lowered = jax.jit(function).lower(*arguments)
    if name in ("scan_stream", "sharded"):
        with pytest.raises(histo.CompileError, match=r'accelerate.framework="jax"'):
            histo.compile(lowered)
    else:
        results = histo.compile(lowered)(*map(jnp.asarray, arguments))
        assert_alike(results, expected, 1e-4)


SCATTERS = {
    "wrapped": (lambda i: jnp.zeros(40, int).at[i].add(1), wild),
    "clipped": (lambda i: jnp.zeros(40).at[i].add(1, mode="clip"), wild),
    "into old": (lambda c, i: c.at[i].add(1), whole[:40, 0], wild),
    "subtracted": (lambda v, i: jnp.ones((40, 8)).at[i].subtract(v), whole, wild),
    "taken away": (lambda i: jnp.zeros(40, "u1").at[i].subtract(1), wild),
    "reads old": (lambda c: c.at[c].add(c), wild),
    "two indices": (lambda i, j: jnp.zeros((40, 40)).at[i, j].add(2), ids, wild),
    "columns": (lambda v, i: jnp.ones((8, 40)).at[:, i].add(v.T), whole, ids),
    "maximum": (lambda v, i: segment_max(v, i, 45), whole, wild),
    "minimum": (lambda v, i: segment_min(v, i, 45), wild, ids),
    "scaled": (lambda v, i: segment_sum(v[i] * v[:, :1], i[::-1], 40), whole, wild),
    "batch": (jax.vmap(partial(jnp.bincount, length=40)), wild.reshape(4, -1)),
    "gradient": (jax.grad(lambda t, i: (t[i] ** 2).sum()), whole[:40], ids),
    "half maximum": (lambda v, i: segment_max(v, i, 40), np.float16(x), ids),
}


@pytest.mark.parametrize("name", SCATTERS)
def test_scatters(name):
    check(*SCATTERS[name], takes="scatter")


@pytest.mark.parametrize("dtype", [jnp.bfloat16, jnp.float16])
@pytest.mark.parametrize("shape", [(), (8,)])
@pytest.mark.parametrize("start", [0, 64])
@pytest.mark.parametrize("is_constant", [False, True])
def test_half_totals_are_rounded_once(dtype, shape, start, is_constant):
    def add(ones, ids):
        old = jnp.full((2, *shape), start, dtype)
        return old.at[ids].add(1 if is_constant else ones)

    arguments = jnp.ones((2 * N, *shape), dtype), jnp.arange(2 * N) % 2
    expected = jnp.full((2, *shape), start + N, dtype)
    assert_alike(run_switched(add, *arguments)[0], expected)
    assert_alike(histo.compile(jax.jit(add).lower(*arguments))(*arguments), expected)


def make_edges(length, dtype):
    """In order and out of it, with ties, and with every kind of special value."""
    pool = odd[:40] if dtype == "f4" else wild[:40].astype(dtype)
    for _ in range(8):
        edges = random.choice(pool, length)
        yield from (edges, np.sort(edges), np.sort(edges)[::-1].copy())


@pytest.mark.parametrize("method", ["scan", "compare_all"])
@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize(
    ("length", "dtype"), [(2, "f4"), (7, "f4"), (33, "f4"), (8, "i4"), (9, "u1")]
)
def test_a_search_takes_any_edges(method, side, length, dtype):
    samples = odd if dtype == "f4" else wild.astype(dtype)
    search = jax.jit(partial(jnp.searchsorted, side=side, method=method))
    every = list(make_edges(length, dtype))
    expected = [search(edges, samples) for edges in every]
    check(search, every[0], samples, takes="while" if method == "scan" else "reduce")
    with accelerate(always=True):
        assert_alike([search(edges, samples) for edges in every], expected)


def count_above(compare, x, edges):
    return jnp.bincount(compare(x[:, None], edges).sum(1), length=9)


EDGES = np.float32([0.5, -1, np.nan, 0, np.inf, 0.5, -2, 1])
SEARCHES = {
    "found range": (lambda x: jnp.histogram(x, 10), x),
    "range of NaN": (lambda x: jnp.histogram(x, 10)[0], odd),
    "swapped edges": (lambda x: jnp.histogram(x, 99)[0], 1e3 + x / 1e4),
    "of a matrix": (lambda x: jnp.histogram(x, 5, (-1, 1))[0], odd.reshape(8, -1)),
    "weights": (lambda x, w: jnp.histogram(x, 8, (-2, 2), w)[0], odd, whole[:, 0]),
    "edges": (lambda x, e: jnp.histogram(x, e), odd, np.float32([-1, 0, 0, 2])),
    "3-d": (lambda x: jnp.histogramdd(x, 4, [(-9, 9)] * 3)[0], whole[:, :3]),
    "2-d": (lambda x, y: jnp.histogram2d(x, y, 4, [(-2, 2)] * 2)[0], odd, x),
    "batch": (jax.vmap(lambda x: jnp.histogram(x, 8)[0]), whole.T),
    "reshaped": (
        lambda x, e: jnp.bincount(jnp.digitize(x, e, True).ravel(), length=9),
        odd.reshape(8, -1),
        np.sort(x[:8])[::-1],
    ),
    "rows": (
        lambda v, x, e: segment_sum(v, jnp.searchsorted(e, x), 9),
        *(whole, odd, EDGES),
    ),
    "at least": (partial(count_above, jnp.greater_equal), odd, EDGES),
    "above": (partial(count_above, jnp.greater), odd, EDGES),
}


@pytest.mark.parametrize("name", SEARCHES)
def test_a_search_fuses_into_its_histogram(name):
    # XLA computes the edges of a found range in its own way.
    is_exact = name not in ("found range", "range of NaN", "swapped edges")
    told = check(*SEARCHES[name], takes="scatter", compiles=is_exact)
    assert "its search is fused into it" in told
    assert not re.search(rf"tensor.empty\(\) : tensor<(\d+x)?{N}", told)


QUANTILES = {
    "median": (jnp.median, x),
    "NaN": (jnp.median, odd),
    "without NaN": (jnp.nanmedian, odd),
    "percentiles": (jnp.percentile, x, np.float32([0, 10, 99.9, 100, 150])),
    "rows": (partial(jnp.quantile, axis=1), x.reshape(8, -1), np.float32([0.1, 0.5])),
    "columns": (partial(jnp.median, axis=0, keepdims=True), odd.reshape(-1, 4)),
    "batch": (jax.vmap(jnp.median), whole),
    "slices": (lambda i: (lambda s: (s[3], s[-4:]))(jnp.sort(i)), wild),
    "half": (jnp.median, np.float16(x)),
}


@pytest.mark.parametrize("name", QUANTILES)
def test_quantiles(name):
    told = check(*QUANTILES[name], takes="sort", tolerance=1e-6)
    assert "histo.generic_quantile" in told


@pytest.mark.parametrize("name", sorted(QUANTILES.keys() - {"slices"}))
@pytest.mark.parametrize("has_ties", [False, True])
def test_the_gradient_of_a_quantile_goes_to_the_same_samples(name, has_ties):
    function, samples, *fractions = QUANTILES[name]
    samples = samples.round() if has_ties else samples

    def loss(samples):
        found = function(samples, *fractions)
        return (found * (found + 1)).sum()

    expected = jax.jit(jax.grad(loss))(samples)
    gradient, told = run_switched(jax.grad(loss), samples)
    # XLA may or may not fuse the multiply that gives the weights of two ranks.
    assert_alike(gradient, expected, 1e-3)
    assert told.count("Took JAX's sort") == 2 and "Left" not in told, told


@pytest.mark.parametrize("place", [0, 1, N // 2 - 9, N // 2, N - 2, N - 1])
def test_the_gradient_of_a_rank_follows_a_stable_sort(place):
    samples = odd.round()
    samples[7::500] = -np.nan
    pick = jax.grad(lambda x, places: jnp.sort(x)[places].sum())
    check(pick, samples, np.int32([place, 9, place]), takes="scatter sort")


def route(experts):
    order, sizes = jnp.argsort(experts), jnp.bincount(experts, length=40)
    return order, jnp.sort(experts), sizes


@pytest.mark.parametrize("experts", [ids, ids - 1, wild, wild << 20, np.uint32(wild)])
def test_counted_ids_may_lie_outside_their_bins(experts):
    check(route, experts, takes="scatter sort sort")


@pytest.mark.parametrize("experts", [ids, wild])
def test_a_one_hot_sum_counts_ids_too(experts):
    def sort(experts):
        return jnp.argsort(experts), jax.nn.one_hot(experts, 40, dtype=int).sum(0)

    check(sort, experts, takes="reduce sort")


@pytest.mark.parametrize("experts", [ids, ids - 1, wild, np.int8(wild)])
@pytest.mark.parametrize("shape", [(1, 99), (3, N), (2, 2, N + 1)])
def test_a_batch_is_sorted_row_by_row(experts, shape):
    def sort_pairs(keys):
        return lax.sort((keys % 7, keys, lax.broadcasted_iota(int, shape, 0)))

    batch = random.choice(experts, shape)
    each = jnp.vectorize(route, signature="(n)->(n),(n),(b)")
    check(each, batch, takes="scatter sort sort", compiles=False)
    check(sort_pairs, batch, takes="sort")


def test_ids_may_be_too_narrow_to_name_all_their_bins():
    def sort(ids):
        return jnp.argsort(ids), jnp.zeros(200, int).at[ids.astype(int)].add(1)

    # That is what 200 wraps to.
    check(sort, np.full((1025, N), -56, "i1"), takes="scatter", compiles=False)


@pytest.mark.parametrize(
    "make_keys",
    [
        lambda x: x.argmax(1),
        lambda x: jnp.clip(x[:, 0].astype(int), -3, 3),
        lambda x: x[:, 0].astype("i1"),
        lambda x: x[:, 0].astype(int) % 7,
        lambda x: lax.top_k(x, 2)[1].ravel(),
    ],
)
@pytest.mark.parametrize("descending", [False, True])
def test_bounded_ids_need_no_branch(make_keys, descending):
    def sort(x):
        return jnp.argsort(make_keys(x), descending=descending)

    check(sort, whole, takes="sort", compiles=False)
    with accelerate(always=True):
        assert "conditional" not in jax.jit(sort).lower(whole).compile().as_text()


@pytest.mark.parametrize(
    "function",
    [
        jnp.sort,
        lambda x: jnp.argsort(x.astype(int)),
        lambda x: jnp.argsort(x.reshape(8, -1).astype("i1")),
        jax.grad(lambda x: jnp.sort(x)[:40].sum()),
        jax.grad(lambda x: jnp.sort(x)[ids[:40]].sum()),
        jax.grad(lambda x: (lambda s: s[ids[:2]].sum() + s.sum())(jnp.sort(x))),
        lambda x: jax.jvp(jnp.median, [x], [x]),
        lambda x: jnp.ones(9).at[x.astype(int)].multiply(2),
        lambda x: jnp.ones(9, "c8").at[x.astype(int)].add(1j).imag,
        lambda x: x.at[jnp.arange(N)[::-1]].add(x, unique_indices=True),
    ],
)
def test_other_ops_stay_and_are_explained(function):
    results, told = run_switched(function, x)
    assert_alike(results, jax.jit(function)(x))
    assert "Left" in told and "Took JAX's sort" not in told


ELEMENTWISE = {
    "shifts": lambda i: (i << (i + 3), i >> i, lax.shift_right_logical(i, i)),
    "signs": lambda i: (jnp.sign(i), jnp.sign(jnp.sqrt(i)), jnp.sign(i.astype("u4"))),
    "bits": lambda i: (lax.clz(i), lax.population_count(i), (i / 3).view("u4")),
    "divisions": lambda i: (i // 7, i % -3, 100 // i, lax.round(i / 2)),
    "functions": lambda i: (jax.nn.sigmoid(i / 9), jnp.cbrt(i), jnp.arctan2(i, 3)),
    "finite": lambda i: (jnp.isfinite(1 / i), (i > 48).any(), (i > -50).all()),
    "moves": lambda i: (i[::-1], jnp.pad(i, (2, 3)), lax.dynamic_slice(i, i[:1], [9])),
    "gathers": lambda i: (i[i], jnp.take(i.reshape(64, 64), i, 1, fill_value=7)),
    "along": lambda i: jnp.take_along_axis(i.reshape(8, -1), i.reshape(8, -1) % 9, 1),
    "extremes": lambda i: (
        jnp.sqrt(i + 50).round().reshape(64, -1).argmax(1),
        i.argmin(),
    ),
    "sums": lambda i: (i.cumsum(), i.reshape(8, -1).astype("f4").cumsum(0)),
}


@pytest.mark.parametrize("name", ELEMENTWISE)
def test_the_ops_round_a_histogram_are_imported(name):
    function = jax.jit(ELEMENTWISE[name])
    results = histo.compile(function.lower(wild))(jnp.asarray(wild))
    assert_alike(results, function(wild), 1e-6)


def test_a_cumulative_sum_as_a_gpu_gets_it():
    """From JAX 0.11 on, that is another op than a CPU's."""
    lowered = jax.jit(jnp.cumsum).trace(wild).lower(lowering_platforms=("cuda",))
    assert_alike(histo.compile(lowered)(wild), wild.cumsum(dtype="i4"))


def count(ids):
    return jnp.bincount(ids, length=40)


def has_histo(function, *arguments):
    text = function.lower(*arguments).compile().as_text()
    return 'custom_call_target="histo"' in text


def test_undo_leaves_nothing_in_the_caches():
    compiled = jax.jit(count)
    assert not has_histo(compiled, ids)
    with accelerate(always=True):
        assert has_histo(compiled, ids)
        with accelerate():
            assert not has_histo(compiled, ids[:100])
        assert has_histo(compiled, ids[:100])
        assert "custom_call" not in jax.export.export(compiled)(ids).mlir_module()
    assert not has_histo(compiled, ids)


@pytest.mark.parametrize("name", sorted(PROGRAMS.keys() - {"symbolic_export"}))
def test_what_a_gpu_would_take_by_default(name):
    """JAX lowers some ops otherwise for a GPU, and its costs leave some."""
    function, arguments = PROGRAMS[name](2**22)
    traced = jax.jit(function).trace(*arguments)
    module = traced.lower(lowering_platforms=("cuda",)).compiler_ir()
    target = Target(Costs("cuda", is_compiled=True), _native.CPU, 1, False)
    told = histo.explain(rewrite, module, target)
    assert "times as fast" in told and "cannot" not in told, told


def test_calls_follow_the_switch():
    """Only XLA's sum of ones stalls."""
    add = jax.jit(lambda ids: jnp.zeros(2, jnp.bfloat16).at[ids].add(1)[0])
    zeros = np.zeros(N, np.int32)
    stalled = add(zeros)
    switch = accelerate(always=True)
    try:
        assert add(zeros) == N
    finally:
        switch.undo()
    assert add(zeros) == stalled < N


def test_it_takes_only_what_wins():
    assert "too few to gain" in run_switched(count, ids[:100], always=False)[1]
    told = run_switched(jnp.median, np.tile(x, 1024), always=False)[1]
    assert "Took JAX's sort" in told and "a gain is expected" in told
    other = "cuda" if DEVICE == "cpu" else "cpu"
    with histo.accelerate(framework="jax", device=other, always=True):
        assert not has_histo(jax.jit(count), ids)
    with pytest.raises(ValueError, match="`framework` must be"):
        histo.accelerate(framework="numpy")


def test_the_rest_of_a_model_is_untouched():
    table = random.normal(size=(N, 8)).astype("f4")
    turns = np.exp(1j * x)

    def model(counts, ids, key):
        noise = jax.random.normal(key, (8,))
        jax.debug.callback(seen.append, ids[0])
        least = lax.reduce(ids, 99, lambda a, b: jnp.where(a < b, a, b), (0,))
        return counts.at[ids].add(1), jnp.fft.fft(table @ noise * turns).real, least

    seen, arguments = [], (np.arange(40, dtype="i4"), ids, jax.random.key(0))
    check(model, *arguments, takes="scatter", compiles=False)
    jax.effects_barrier()
    assert seen == [ids[0]] * 2
    with accelerate(always=True):
        old = jnp.arange(40)
        jax.jit(lambda old: old.at[ids].add(1))(old)
        assert old.tolist() == list(range(40))
        new = jax.jit(lambda old: old.at[ids].add(1), donate_argnums=0)(old)
    assert_alike(new, np.int32(np.bincount(ids) + np.arange(40)))


def test_64_bits():
    with jax.enable_x64(True):
        check(
            lambda x: jnp.histogram(x, 8, (-2, 2))[0], np.float64(odd), takes="scatter"
        )
        check(route, np.int64(wild) << 40, takes="scatter sort sort")
        check(jnp.median, np.float64(x), takes="sort")


def test_compile_reads_each_of_the_forms_of_jax():
    function = jax.jit(lambda ids, unused, scale: count(ids) * scale)
    lowered = function.lower(ids, x, 2)
    exported = jax.export.export(function)(ids, x, 2)
    expected = np.int32(2 * np.bincount(ids))
    for source in (lowered, exported):
        program = pickle.loads(pickle.dumps(histo.compile(source)))
        assert_alike(program(ids, x, 2), expected)
    texts = lowered.as_text(), lowered.compiler_ir(), exported.mlir_module_serialized
    for source in texts:
        assert_alike(histo.compile(source)(ids, 2), expected)
    with pytest.raises(histo.CompileError, match="jaxlib cannot read"):
        histo.compile(lowered.as_text()[:-20])
    with pytest.raises(histo.CompileError, match="unknown option 'fast'"):
        histo.compile(lowered, raise_options="fast")


def test_compile_takes_symbolic_shapes():
    form = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n"), np.int32)
    program = histo.compile(jax.export.export(jax.jit(count))(form))
    for part in (ids, ids[:99]):
        assert_alike(program(part), count(part))


def test_several_devices(monkeypatch):
    monkeypatch.setenv("JAX_PLATFORMS", "cpu")
    monkeypatch.setenv("JAX_NUM_CPU_DEVICES", "4")
    subprocess.run([sys.executable, __file__], check=True)


def check_on_four_devices():
    def on(kind, *specs):
        mesh = jax.make_mesh((2, 2), ("d", "m"), axis_types=(kind,) * 2)
        return mesh, [jax.NamedSharding(mesh, jax.P(*spec)) for spec in specs]

    def check_sharded(function, arrays, specs, takes="scatter", gathers=False):
        arguments = [*map(jax.device_put, arrays, on(auto, *specs)[1])]
        told = check(function, *arguments, takes=takes, compiles=False)
        with accelerate(always=True):
            text = jax.jit(function).lower(*arguments).compile().as_text()
        assert gathers or "all-gather" not in text, text
        return told

    auto, both = jax.sharding.AxisType.Auto, ("d", "m")
    for name in PROGRAMS:
        test_everyday_programs(name)
    assert "tensor<1024xi32>" in check_sharded(count, [wild], [[both]])
    assert "tensor<4096xi32>" in check_sharded(count, [wild], [[]])
    check_sharded(lambda x: jnp.histogram(x, 9)[0], [whole], [both])
    check_sharded(lambda v, i: segment_sum(v, i, 40), [whole, wild], [both, "d"])
    check_sharded(lambda v, i: segment_max(v, i, 45), [whole, wild], ["m", "m"])
    check_sharded(lambda c, i: c.at[i].add(1), [ids[:40], wild], [[], "d"])
    check_sharded(jax.vmap(count), [wild.reshape(4, -1)], [both])
    check_sharded(jax.vmap(jnp.median), [whole], ["d"], "sort")
    check_sharded(
        lambda b: lax.scan(lambda h, i: (h.at[i].add(1), None), count(b[0, :1]), b)[0],
        *([wild.reshape(4, -1)], [[None, "d"]], "scatter scatter", True),
    )
    medians = jax.grad(lambda x: jnp.median(x, 1).sum())
    check_sharded(medians, [whole], ["d"], "scatter scatter scatter", gathers=True)
    check_sharded(jax.vmap(route), [np.stack([ids, wild])], ["d"], gathers=True)
    told = check_sharded(jnp.median, [x], ["d"], takes="", gathers=True)
    assert "cannot follow its shards" in told
    told = check_sharded(lambda c, i: c.at[i].add(1), [ids, wild], "dm", "", True)
    assert "sharded by bin" in told

    for names in ({"d", "m"}, {"d"}):
        mapped = jax.shard_map(
            lambda v, i: lax.psum(segment_sum(v, jnp.clip(i, 0), 40), "d"),
            mesh=on(auto)[0],
            in_specs=jax.P("d"),
            out_specs=jax.P(),
            axis_names=names,
        )
        check_sharded(mapped, [whole, wild], [both, "d"], gathers=True)
    mesh, (sharding,) = on(jax.sharding.AxisType.Explicit, "d")
    with jax.set_mesh(mesh):
        explicit = partial(jnp.bincount, length=40, out_sharding=jax.P())
        check(explicit, jax.device_put(ids, sharding), takes="scatter", compiles=False)


if __name__ == "__main__":
    check_on_four_devices()
