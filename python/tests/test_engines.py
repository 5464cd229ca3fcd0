"""Samples that are spread over processes."""

import datetime
import os
import weakref
from unittest import mock

import numpy as np
import pytest
from checks import assert_same, find_marks

import histo

RANDOM = np.random.default_rng(0)
X = RANDOM.standard_normal((6, 500), dtype=np.float32)
IDS = RANDOM.integers(0, 40, X.shape)
WEIGHTS = IDS / 4


def everything(x, ids, weights, **options):
    return (
        *histo.histogram(x, 7, **options),
        histo.histogram(x, [-1, 0, 2], density=True, **options)[0],
        histo.histogram(x, 3, (0, 1), weights=weights, axis=1, **options)[0],
        histo.histogram2d(x, ids, 3, axis=(0, 1), flow=True, **options)[0],
        histo.bincount(ids, axis=1, **options),
        histo.count_nonzero(ids, 1, keepdims=True, **options),
        histo.histc(x, 5, **options) * np.float64(1),
    )


def check_counts(rank, group, device):
    import torch

    for cut in (100, 0):
        part = slice(cut) if rank == 0 else slice(cut, None)
        shards = [torch.tensor(a[:, part], device=device) for a in (X, IDS, WEIGHTS)]
        results = everything(*shards, group=group)
        assert_same([r.cpu() for r in results], everything(X, IDS, WEIGHTS), 1e-14)
    with pytest.raises(ValueError, match="not finite"):
        histo.histogram(torch.tensor([np.nan if rank else 1.0]), group=group)


def sort_sum_and_select(rows, ids):
    sums = histo.segment_sum(rows, ids, 4)
    return [
        *histo.sort_by_bin(ids, length=4),
        sums,
        histo.median(rows, 0),
        *histo.kthvalue(rows, 2),
    ]


def draw_hard_weights(shape):
    random = np.random.default_rng(1)
    weights = random.standard_normal(shape) * 10.0 ** random.integers(-9, 9, shape)
    weights.flat[:4] = np.inf, -np.inf, np.nan, 5e-324
    return weights


def sum_deterministically(x, ids, weights, **options):
    options["deterministic"] = True
    tiny = weights * 1e-315
    return [
        histo.bincount(ids, weights, length=39, axis=(0, 1), **options),
        histo.bincount(ids, (weights, tiny), length=40, axis=1, **options),
        histo.bincount(ids, weights, length=40, axis=1, dtype="float32", **options),
        histo.histogram(x, 9, (-1, 1), weights=weights, where=ids > 3, **options)[0],
    ]


def assert_same_bits(results, expected):
    assert [np.asarray(r).tobytes() for r in results] == [e.tobytes() for e in expected]


HARD = draw_hard_weights(X.shape)


def check_derivatives_of_dtensors(distribute):
    import torch

    rows, ids = (
        distribute(torch.tensor([[9.0], [1], [4], [7]])),
        distribute(torch.zeros(4).long()),
    )
    for function, expected in (
        (lambda x: histo.segment_max(x, ids, 1), [1, 0, 0, 0]),
        (histo.median, [0, 0, 0.5, 0.5]),
    ):
        (gradient,) = torch.autograd.grad(function(rows.requires_grad_()).sum(), rows)
        assert gradient.full_tensor().ravel().tolist() == expected


def check_dtensors(rank, store):
    import torch
    import torch.distributed as dist
    from torch.distributed.tensor import DeviceMesh, Shard, distribute_tensor

    dist.init_process_group("gloo", f"file://{store}", world_size=2, rank=rank)
    mesh = DeviceMesh("cpu", [0, 1])
    for axis in (0, 1):
        arrays = (torch.tensor(a) for a in (X, IDS, WEIGHTS))
        results = everything(
            *(distribute_tensor(a, mesh, [Shard(axis)]) for a in arrays)
        )
        wholes = [result.full_tensor() for result in results]
        assert_same(wholes, everything(*map(torch.tensor, (X, IDS, WEIGHTS))), 1e-14)
        rows, ids = (
            distribute_tensor(torch.tensor(a), mesh, [Shard(0)]) for a in (X, IDS[:, 0])
        )
        rows = rows.redistribute(mesh, [Shard(axis)])
        wholes = [result.full_tensor() for result in sort_sum_and_select(rows, ids)]
        assert_same(wholes, sort_sum_and_select(X, IDS[:, 0]), 1e-14)
        arrays = (
            distribute_tensor(torch.tensor(a), mesh, [Shard(axis)])
            for a in (X, IDS, HARD)
        )
        wholes = [result.full_tensor() for result in sum_deterministically(*arrays)]
        assert_same_bits(wholes, sum_deterministically(X, IDS, HARD))
    check_derivatives_of_dtensors(lambda t: distribute_tensor(t, mesh, [Shard(0)]))
    nan = distribute_tensor(torch.tensor([1.0, np.nan]), mesh, [Shard(0)])
    with pytest.raises(ValueError, match="not finite"):
        histo.histogram(nan)
    dist.barrier()
    # DTensor's caches keep the group alive, and its threads could abort an exit.
    os._exit(0)


def check_quantiles(rank, group, device):
    import torch

    whole = np.random.default_rng(0).normal(size=(3, 50)).astype(np.float32)
    part = torch.tensor(whole[:, 7:] if rank else whole[:, :7], device=device)
    for axis in (None, 1):
        result = histo.quantile(part, [0.1, 0.5], axis, group=group)
        assert_same(result.cpu(), np.quantile(whole, [0.1, 0.5], axis))
    counts, _ = histo.histogram(part, "fd", group=group)
    assert_same(counts.cpu(), np.histogram(whole, "fd")[0])


def check_uneven_parts(rank, group, device):
    import torch

    x, size = torch.ones(5 * 10**6 if rank else 3, device=device), 5 * 10**6 + 3
    assert histo.histc(x, 2, 0, 1, group=group).tolist() == [0, size]
    counts = histo.histogram2d(x, x, 1, [(0, 1)] * 2, group=group)[0]
    assert counts.tolist() == [[size]]


def check_exactness(rank, group, device):
    import torch

    parts = [
        torch.tensor(a[:, 70:] if rank else a[:, :70], device=device)
        for a in (X, IDS, HARD)
    ]
    results = sum_deterministically(*parts, group=group)
    assert_same_bits([r.cpu() for r in results], sum_deterministically(X, IDS, HARD))

    x, ids = parts[0].requires_grad_(), parts[1]
    histo.bincount(
        ids, x, length=40, axis=1, group=group, deterministic=True
    ).sum().backward()
    assert (x.grad == 2).all()
    with pytest.raises(NotImplementedError, match="over a group has no derivative"):
        histo.median(x, group=group).backward()
    if device == "cuda":
        nan = x.new_tensor(np.nan)
        counts, _ = histo.histogram(ids, 2, (0, nan), group=group)
        assert find_marks(counts.cpu()).all()


def check_transforms(rank, group, device):
    import torch

    def add_up(weights):
        ids = torch.tensor([0, rank], device=device)
        return histo.bincount(ids, weights, length=2, group=group)

    def loss(weights):
        return add_up(weights).square().sum() * (rank + 1)

    weights = torch.tensor([1.0, 2.0], device=device)
    assert torch.compile(add_up, backend="aot_eager")(weights).tolist() == [4, 2]
    both = torch.stack([weights, -weights])
    assert torch.vmap(add_up)(both).tolist() == [[4, 2], [-4, -2]]

    assert torch.func.jvp(add_up, (weights,), (-weights,))[1].tolist() == [-4, -2]

    # The gradient is that of the sum of both members' losses.
    gradient = [24, 12 if rank else 24]
    assert torch.func.grad(loss)(weights).tolist() == gradient
    loss(weights.requires_grad_()).backward()
    assert weights.grad.tolist() == gradient


def check_in_group(check, rank, store, device):
    import torch.distributed as dist

    timeout = datetime.timedelta(seconds=120)
    dist.init_process_group("gloo", f"file://{store}", timeout, 2, rank)
    group = weakref.ref(dist.group.WORLD)
    all_reduce, operands = dist.all_reduce, []

    def hold_like_a_slow_thread(operand, *args, **kwargs):
        operands.append(operand)
        all_reduce(operand, *args, **kwargs)

    with mock.patch.object(dist, "all_reduce", hold_like_a_slow_thread):
        check(rank, group(), device)
    dist.destroy_process_group()
    # The threads of a group that lives on can abort the process as it exits.
    assert group() is None


def run_member(rank, directory, device):
    check_in_group(check_counts, rank, directory / "counts", device)
    check_in_group(check_quantiles, rank, directory / "quantiles", device)
    check_in_group(check_exactness, rank, directory / "exactness", device)
    check_in_group(check_uneven_parts, rank, directory / "uneven", device)
    import torch.distributed.nn  # noqa: F401 (as docs/python.md advises)

    check_in_group(check_transforms, rank, directory / "transforms", device)


def test_a_group_of_two_processes(tmp_path, device):
    import torch.multiprocessing

    torch.multiprocessing.spawn(run_member, (tmp_path, device), nprocs=2)


def test_dtensors(tmp_path):
    import torch.multiprocessing

    torch.multiprocessing.spawn(check_dtensors, (tmp_path / "store",), nprocs=2)


@pytest.fixture(scope="module")
def da():
    distributed = pytest.importorskip("dask.distributed")
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with distributed.LocalCluster(host="127.0.0.1", **options) as cluster:
        with distributed.Client(cluster):
            yield pytest.importorskip("dask.array")


def test_a_dask_cluster(da):
    chunks = [(4, 200), (6, 130), ((1, 5), (0, 500))]
    arrays = [da.from_array(a, c) for a, c in zip((X, IDS, WEIGHTS), chunks)]
    results = everything(*arrays)
    assert isinstance(results[0], da.Array)
    assert_same(da.compute(*results), everything(X, IDS, WEIGHTS), 1e-14)


def test_chunks_of_unknown_size(da):
    x = da.from_array(X.ravel(), 700)
    kept, expected = x[x > 0], X[X > 0]
    sums = histo.histogram(kept, weights=kept.round())[0]
    assert_same(sums.compute(), np.histogram(expected, weights=expected.round())[0])


def test_a_given_range_computes_nothing(da):
    def fail(chunk):
        raise ZeroDivisionError

    counts, _ = histo.histogram(da.ones(4).map_blocks(fail, meta=np.ones(0)), 2, (0, 1))
    with pytest.raises(ZeroDivisionError):
        counts.compute()
    with pytest.raises(TypeError, match="`bins`"):
        histo.histogram(da.ones(4), "scott")


@pytest.mark.parametrize("chunk", [37, 300])
def test_deterministic_sums_of_chunks(chunk):
    da = pytest.importorskip("dask.array")

    def add_up(x, ids, weights):
        rows = histo.segment_sum(weights.T.clip(-1, 1), ids[0], 40, deterministic=True)
        narrow = histo.segment_sum(x.T, ids[0], 40, deterministic=True)
        return [*sum_deterministically(x, ids, weights), rows, narrow]

    chunked = (da.from_array(a, (4, chunk)) for a in (X, IDS, HARD))
    assert_same_bits(da.compute(*add_up(*chunked)), add_up(X, IDS, HARD))


def test_deterministic_sums_of_jaxs_shards():
    jax = pytest.importorskip("jax")
    mesh = jax.sharding.Mesh(jax.devices("cpu")[:2], ("x",))
    sharding = jax.NamedSharding(mesh, jax.P(None, "x"))

    def add_up(ids, weights):
        return [
            histo.bincount(ids, weights, length=40, axis=(0, 1), deterministic=True)
        ]

    with jax.enable_x64(True):
        shards = jax.device_put((IDS, HARD), sharding)
        for run in (add_up, jax.jit(add_up)):
            assert_same_bits(run(*shards), add_up(IDS, HARD))
