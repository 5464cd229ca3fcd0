"""Sorts, sums of rows and quantiles, where the host cannot read the arrays."""

import numpy as np
import pytest
from checks import assert_same, capture

import histo


def route(ids, rows):
    counts, offsets, order, position = histo.sort_by_bin(ids, length=600, align=2)
    some = histo.sort_by_bin(ids, length=4, only=["order"]).order
    sums, tops = histo.segment_sum(rows, ids, 5), histo.segment_max(rows, ids, 5)
    middles = (
        histo.median(rows, axis=0),
        histo.percentile(rows, [1, 99.5], method="lower"),
    )
    return (
        counts,
        offsets,
        order,
        position,
        some,
        sums,
        tops,
        *middles,
        histo.sort_by_bin(ids, length=4, align=4, tile_bins=True).tile_bins,
        histo.segment_quantile(rows, ids, 0.3, 2),
        histo.segment_sum(rows, ids, 5, gather=ids + 1, scale=rows[:, 0] % 3),
        histo.median(rows, where=rows > 9),
        histo.quantile(rows, 0.5, 1, method="inverted_cdf", weights=rows + 1),
        *histo.kthvalue(rows, 2),
    )


def draw(random, *shape):
    return random.integers(-1, 6, shape), random.integers(0, 99, (*shape, 4)).astype(
        np.float32
    )


def test_torch_compile(device, random):
    torch = pytest.importorskip("torch")
    compiled = torch.compile(route, fullgraph=True, dynamic=True, backend="aot_eager")
    for count in (30, 50):
        arrays = draw(random, count)
        results = compiled(*(torch.tensor(a, device=device) for a in arrays))
        assert_same([r.cpu() for r in results], route(*arrays))


def test_a_missing_length_breaks_the_graph():
    torch = pytest.importorskip("torch")

    @torch.compile(backend="eager")
    def both(ids):
        return histo.sort_by_bin(ids).counts + histo.segment_sum(ids, ids)

    assert both(torch.tensor([2, 2, 0])).tolist() == [1, 0, 6]


def test_torch_vmap(random):
    torch = pytest.importorskip("torch")
    arrays = draw(random, 3, 20)
    results = torch.vmap(route)(*map(torch.tensor, arrays))
    assert_same([r[1] for r in results], route(*(a[1] for a in arrays)))


def test_graph_capture(cuda, random):
    torch = pytest.importorskip("torch")
    given = [torch.tensor(a, device=cuda) for a in draw(random, 50_000)]
    graph = torch.cuda.CUDAGraph()
    with capture(graph):
        results = route(*given)
    for _ in range(2):
        arrays = draw(random, 50_000)
        for tensor, array in zip(given, arrays):
            tensor.copy_(torch.tensor(array))
        graph.replay()
        assert_same([r.cpu() for r in results], route(*arrays))


@pytest.mark.parametrize("x64", [False, True])
def test_jit_and_vmap(device, random, x64):
    jax = pytest.importorskip("jax")
    arrays = draw(random, 3, 20)
    with jax.enable_x64(x64):
        given = jax.device_put(arrays, jax.devices(device)[0])
        batched = [r[1] for r in jax.jit(jax.vmap(route))(*given)]
        single = jax.jit(route)(*(a[1] for a in given))
    for *results, expected in zip(
        batched, single, route(*(a[1] for a in arrays)), strict=True
    ):
        np.testing.assert_array_equal(results, [expected] * 2)


def test_a_traced_fraction(device):
    jax = pytest.importorskip("jax")
    x = jax.device_put(np.float32([1, 2, 3]), jax.devices(device)[0])
    find = jax.jit(histo.quantile)
    assert find(x, 0.75) == 2.5
    if device == "cuda":
        assert np.isnan(find(x, 1.5))
    else:
        with pytest.raises(Exception, match="from 0 to 1"):
            find(x, 1.5).block_until_ready()
