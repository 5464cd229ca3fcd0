"""Both switches against eager PyTorch, on random programs.

HISTO_SEEDS=FIRST,COUNT picks others. The values are small whole numbers, so that sums
are the same in any order, and there are many ties.
"""

import os
import random
import warnings

import pytest

import histo

torch = pytest.importorskip("torch")
F = torch.nn.functional
FIRST, COUNT = map(int, os.environ.get("HISTO_SEEDS", "0,60").split(","))
ROWS, BINS, WIDTH = 36, 6, 4


# Each step takes the rows, the table and the ids, and gives new rows or a new table.

MAKE_ROWS = [
    lambda x, t, i: x * 2 - 1,
    lambda x, t, i: x.abs().clamp(max=3),
    lambda x, t, i: x.t().contiguous().t(),
    lambda x, t, i: torch.cat([x, x], 1)[:, ::2],
    lambda x, t, i: x.flip(0),
    lambda x, t, i: x[:, :1].expand(-1, WIDTH),
    lambda x, t, i: x * x[0].sign(),
    lambda x, t, i: x.where(i[:, None] != 2, 0),
    lambda x, t, i: t[i.flip(0) - BINS],
    lambda x, t, i: t[i.flip(0)] * x[:, :1].sign(),
    lambda x, t, i: t.index_select(0, i) - t[i.roll(1)],
    lambda x, t, i: t.gather(0, i[:, None].expand(-1, WIDTH)),
    lambda x, t, i: t.gather(0, (i[:, None] + (x > 0)) % BINS),
    lambda x, t, i: F.embedding(i.view(4, -1), t, padding_idx=1).flatten(0, 1),
    lambda x, t, i: (t[i].view(-1, 2, 2) * x[:, :2, None].sign()).flatten(1),
    lambda x, t, i: x.bfloat16().relu().to(x.dtype),
    lambda x, t, i: (x @ torch.eye(WIDTH, device=x.device, dtype=x.dtype)).to(x.dtype),
]


def spread(i):
    return i[:, None].expand(-1, WIDTH)


def add_to_a_view(x, t, i):
    t = t.clone()
    t[:, 1:3].index_add_(0, i, x[:, :2])
    return t


def write_in_between(x, t, i):
    t = t.clone()
    rows = t[i].abs()
    t.mul_(-1)
    return t.index_add_(0, i.flip(0), rows)


def add_its_own_rows(x, t, i):
    t = t.clone()
    return t.index_add_(0, i, t[i.roll(1)])


def add_under_grad(x, t, i):
    return torch.func.grad(lambda t: (t[i] * x).sum())(t)


def add_under_vmap(x, t, i):
    return torch.vmap(lambda t, x: t.scatter_add(0, i, x), 1, 1)(t, x)


def sum_bags(x, t, i):
    bags = F.embedding_bag(i.view(BINS, -1), t.float(), mode="sum")
    return bags.to(t.dtype)


def add_counts(x, t, i):
    counts = t.new_zeros(BINS).scatter_add_(0, i, torch.ones_like(x[:, 0]))
    return t + counts[:, None] - F.one_hot(i, BINS).sum(0)[:, None]


def add_a_histogram(x, t, i):
    return t + (x.detach().float() * 2).abs().histc(WIDTH, 0, 8).to(t.dtype)


def route(x, t, i):
    scores = x.detach().float() + torch.arange(WIDTH, device=x.device) / 8
    experts, order = scores.topk(2).indices.flatten().sort(stable=True)
    counts = experts.float().histc(WIDTH, 0, WIDTH - 1)
    return t + counts.to(t.dtype) + x[order[:BINS] // 2]


MAKE_TABLE = [
    lambda x, t, i: t.index_add(0, i, x),
    lambda x, t, i: torch.zeros_like(t).index_add_(0, i.int(), x),
    lambda x, t, i: t.t().index_add(1, i, x.t()).t(),
    lambda x, t, i: (
        t.view_as(t)
        .unflatten(1, (2, 2))
        .index_add(0, i, x.unflatten(1, (2, 2)))
        .flatten(1)
    ),
    lambda x, t, i: t.scatter_add(0, spread(i), x),
    lambda x, t, i: t.scatter_add(0, (i[:, None] + (x > 0)) % BINS, x),
    lambda x, t, i: t.t().contiguous().scatter_add(1, spread(i).t(), x.t()).t(),
    lambda x, t, i: t.index_put((i - 3,), x, accumulate=True),
    lambda x, t, i: t.index_put(
        (i.view(4, -1),), x.unflatten(0, (4, -1)), accumulate=True
    ),
    lambda x, t, i: t[:, 0].index_put((i - 3,), x[:, 1], accumulate=True)[:, None] + t,
    lambda x, t, i: t.scatter_reduce(0, spread(i // 2), x, "sum", include_self=False),
    lambda x, t, i: t.scatter_reduce(0, spread(i // 2), x, "amax", include_self=False),
    lambda x, t, i: t.scatter_reduce(0, spread(i), x, "amin"),
    lambda x, t, i: t[:, 0].scatter_reduce(0, i, x[:, 0], "amax")[:, None] + t,
    lambda x, t, i: t.index_reduce(0, i // 2, x, "amin", include_self=False),
    lambda x, t, i: t + x.median(),
    lambda x, t, i: t + x.detach().kthvalue(5, 0).values,
    lambda x, t, i: t[:, 0].scatter_add(0, (i * 5) % BINS, i.to(t.dtype))[:, None] + t,
    lambda x, t, i: t.index_put(((i * 5) % BINS - 4,), x, accumulate=True),
    add_to_a_view,
    write_in_between,
    add_its_own_rows,
    add_under_grad,
    add_under_vmap,
    sum_bags,
    add_counts,
    add_a_histogram,
    route,
]


def make_program(seed, device):
    draw = random.Random(seed)
    steps = [
        (draw.sample(MAKE_ROWS, draw.randint(0, 2)), draw.choice(MAKE_TABLE))
        for _ in range(2)
    ]
    casts, trains = draw.random() < 0.3, draw.random() < 0.6
    dtype = draw.choice([torch.float32, torch.float32, torch.float64])
    writes = not trains and draw.random() < 0.5

    def program(x, t, i):
        given = t
        with torch.autocast(device, torch.bfloat16, enabled=casts):
            for makers, make_table in steps:
                for make_rows in makers:
                    x = make_rows(x, t, i).to(dtype)
                t = make_table(x, t, i).to(dtype)
        if writes:
            given.index_add_(0, i, x + 0)
        return t

    def run(function):
        torch.manual_seed(seed)
        x, t, upstream = (
            torch.randint(-2, 3, (rows, WIDTH), device=device).to(dtype)
            for rows in (ROWS, BINS, BINS)
        )
        x.requires_grad_(trains), t.requires_grad_(trains)
        result = function(x, t, torch.randint(BINS, (ROWS,), device=device))
        if result.requires_grad:
            result.backward(upstream)
        gradients = [
            torch.zeros_like(own) if own.grad is None else own.grad for own in (x, t)
        ]
        return result, t, *gradients

    # Inductor leaves out some of autocast's roundings.
    return program, run, {"rtol": 0.02, "atol": 0.02} if casts else {}


@pytest.fixture(autouse=True)
def quiet():
    torch.compiler.reset()
    with warnings.catch_warnings(action="ignore"):
        yield


@pytest.mark.parametrize("seed", range(FIRST, FIRST + 4 * COUNT))
def test_accelerate(device, seed):
    program, run, _ = make_program(seed, device)
    expected = run(program)
    with histo.accelerate(device=device, always=True):
        torch.testing.assert_close(run(program), expected, check_stride=True)


def check_backend(seed, device):
    program, run, tolerance = make_program(seed, device)
    options = {"histo.always": True}
    compiled = torch.compile(
        program, backend="histo", options=options, dynamic=seed % 3 == 0
    )
    try:
        found = run(compiled)
    except torch._dynamo.exc.BackendCompilerFailed:
        with pytest.raises(torch._dynamo.exc.BackendCompilerFailed):
            run(torch.compile(program, dynamic=seed % 3 == 0))
        pytest.skip("Inductor alone cannot compile it either")
    torch.testing.assert_close(found, run(program), **tolerance)


@pytest.mark.parametrize("seed", [*range(FIRST, FIRST + COUNT), 1090])
def test_the_pass(device, seed, without_codegen):
    check_backend(seed, device)


@pytest.mark.parametrize("seed", range(FIRST, FIRST + COUNT // 10))
def test_the_backend(device, seed):
    check_backend(seed, device)
