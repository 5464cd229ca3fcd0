"""torch.compile(backend="histo")."""

import os
import re
import subprocess
import sys

import pytest

import histo

torch = pytest.importorskip("torch")
F = torch.nn.functional
one_hot, OPTION = F.one_hot, "post_grad_custom_pre_pass"
run_and_get_code = pytest.importorskip("torch._inductor.utils").run_and_get_code


@pytest.fixture(autouse=True)
def fresh():
    torch.compiler.reset()
    torch.manual_seed(0)


def compile(function, **keywords):
    options = {"histo.always": True, **keywords.pop("options", {})}
    return torch.compile(
        function, backend="histo", fullgraph=True, options=options, **keywords
    )


def check(function, *args, compiled=None):
    """Returns what histo says of it."""
    compiled = compiled or compile(function)
    expected = function(*(arg.clone() for arg in args))
    torch.testing.assert_close(compiled(*(arg.clone() for arg in args)), expected)
    return histo.explain(compiled, *args)


def draw(device, count=60):
    return torch.randint(7, (count,), device=device), torch.randn(
        count, 3, device=device
    )


def everything(ids, x):
    return (
        torch.histc(x, 5, -1, 1),
        x.histc(),
        torch.bincount(ids, x[:, 0]),
        ids.new_zeros(9).scatter_add_(0, ids, torch.ones_like(ids)),
        x.new_ones(8, 3).scatter_add(0, ids[:, None].expand(-1, 3), x),
        torch.index_add(x.new_ones(8, 3), 0, ids, x),
        x.new_ones(8).index_put_((ids - 3,), x.new_ones(()), accumulate=True),
        one_hot(ids, 10).float().sum(0),
        x.new_ones(8, 3).scatter_add(0, (ids[:, None] + (x > 0)), x),
        x.median(),
        x.median(0).indices,
    )


def test_each_op_is_taken_at_any_size(device):
    compiled = compile(everything, dynamic=True)
    told = check(everything, *draw(device), compiled=compiled)
    names = "histc bincount scatter_add index_add index_put sum"
    for name in [*names.split(), "median"]:
        assert f"Took {name}:" in told
    assert "Left" not in told
    with torch.compiler.set_stance("fail_on_recompile"):
        check(everything, *draw(device, 90), compiled=compiled)


def test_sizes_that_only_happen_to_be_equal(device, without_codegen):
    def add(ids, x):
        return x.new_zeros(7).scatter_add(0, ids, x)

    ids, x, compiled = draw(device)[0], torch.randn(70, device=device), compile(add)
    for values, outcome in ((x[:60].clone(), "Took"), (x, "Left")):
        torch._dynamo.mark_dynamic(ids, 0), torch._dynamo.mark_dynamic(values, 0)
        torch.testing.assert_close(compiled(ids, values), add(ids, values))
        assert outcome in histo.explain(compiled, ids, values)


def test_small_ops_are_left_and_it_says_why(device):
    def count(x):
        return torch.histc(x, 4, 0, 1)

    compiled = torch.compile(count, backend="histo")
    assert "Left histc to Inductor: 9 elements are too few" in check(
        count, torch.rand(9, device=device), compiled=compiled
    )


def test_producers_are_fused(device):
    def count(x, scales, ids, labels):
        sizes = ((x * scales).abs() / 3 + 1e-3).sqrt().clamp(max=0.9)
        halves = (x.bfloat16() * 3).relu().square().float()
        pairs = (labels * 7 + ids).flatten()
        return sizes.histc(16, 0, 1), halves.histc(9), pairs.bincount(minlength=49)

    ids, x = draw(device)
    told = check(count, x, torch.rand(3, device=device), ids, ids.flip(0).short())
    assert told.count("are fused into it") == 2
    assert "math.sqrt" in told and "arith.muli" in told
    assert "to bf16" in told and "arith.maximumf" in told and "xbf16" not in told


@pytest.mark.parametrize("dtype", [torch.int64, torch.bfloat16, torch.float64])
@pytest.mark.parametrize("reduce", ["sum", "amax"])
def test_weights_are_converted_as_they_are_read(device, dtype, reduce, without_codegen):
    def combine(ids, x):
        return torch.ones(7, device=device).scatter_reduce(0, ids, x.float(), reduce)

    ids, x = draw(device)
    told = check(combine, ids, (x[:, 0] * 4).to(dtype))
    assert re.search(r"%weights: memref<\?x(i64|bf16|f64)>", told)


def test_a_producer_of_bools_gives_signed_ids(device, without_codegen):
    def count(ids, x):
        return x.new_zeros(3).index_put((ids.int() - 1,), x, accumulate=True)

    ids, x = draw(device)
    assert "fused" in check(count, ids > 3, x[:, 0].clone())


@pytest.mark.parametrize("dims, keepdim", [((0,), False), ((1,), True), ((0, 1), True)])
def test_a_mean_of_one_hot(device, dims, keepdim, without_codegen):
    def balance(ids):
        return one_hot(ids, 7).double().mean(dims, keepdim)

    assert "Took mean" in check(balance, draw(device)[0].view(20, 3))


def test_a_producer_reads_its_input_before_that_changes(device):
    def count(x):
        sizes = x.abs()
        x.mul_(2)
        return sizes.histc(4, 0, 2)

    assert "fused" in check(count, draw(device)[1])


@pytest.mark.parametrize(
    "count",
    [
        lambda ids: ids.flatten().bincount(minlength=16),
        lambda ids: torch.histc(ids.float(), 16, 0, 15),
        lambda ids: one_hot(ids, 16).sum((0, 1)),
    ],
)
def test_a_router_sorts_and_counts_at_once(device, count):
    def route(scores):
        ids = scores.topk(2).indices
        return count(ids), *ids.view(-1).sort(stable=True)

    told = check(route, torch.rand(40, 16, device=device))
    assert told.count("histo.sort_by_bin") == 1 and "histo.bincount" not in told
    assert "Took sort" in told


def test_only_ids_with_a_bound_are_sorted(device):
    def counted(ids):
        return ids.argsort(stable=True), ids.new_zeros(7).scatter_add_(
            0, ids, torch.ones_like(ids)
        )

    def unbounded(ids):
        return ids.argsort(stable=True), ids.float().histc(4, 0, 3)

    ids = draw(device)[0]
    assert "Took sort" in check(counted, ids)
    assert "Left sort to Inductor: no count or `topk` bounds" in check(
        unbounded, ids - 2
    )


def test_gradients(device):
    def loss(ids, x):
        sums = x.new_zeros(7, 3).index_add_(0, ids, x)
        sums = sums.scatter_add(0, (ids[:, None] + (x > 0)) % 7, x)
        return sums.square().sum() + x.median(0).values.sum()

    ids, x = draw(device)
    x.requires_grad_()
    compiled = compile(loss)
    torch.testing.assert_close(
        *(torch.autograd.grad(f(ids, x), x) for f in (compiled, loss))
    )
    assert "Took index_add" in histo.explain(compiled, ids, x)


def test_quantiles(device):
    def find(x):
        return x.quantile(0.3, 0), x.abs().quantile(
            0.5, keepdim=True, interpolation="higher"
        )

    assert check(find, draw(device)[1]).count("histo.generic_quantile") == 2

    x, compiled = draw(device, 200)[1], compile(lambda _, x: x.quantile(0.3, 0))
    found = train(compiled, None, x)
    torch.testing.assert_close(found, train(lambda _, x: x.quantile(0.3, 0), None, x))
    assert "Took quantile" in histo.explain(train, compiled, None, x)


def test_a_quantile_that_pytorch_refuses(device):
    def find(x):
        return x.quantile(0.25, 0)

    x = draw(device)[1].bfloat16()
    torch.testing.assert_close(
        torch.compile(find, backend="histo")(x), find(x.float()).bfloat16()
    )
    with pytest.raises(RuntimeError, match="float or double"):
        torch.compile(find, backend="eager")(x)


def test_histogram(device):
    x = torch.randn(99)
    expected = torch.histogram(x, 5, weight=x.abs())
    compiled = compile(lambda x: tuple(torch.histogram(x, 5, weight=x.abs())))
    torch.testing.assert_close(
        [part.cpu() for part in compiled(x.to(device))], expected
    )
    assert "Took histogram" in histo.explain(compiled, x.to(device))


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (
            lambda ids: ids.new_zeros(2).scatter_add_(0, ids, torch.ones_like(ids)),
            "out of bounds",
        ),
        (
            lambda ids: torch.zeros(2, 2).index_add(0, ids * 3, torch.rand(2, 2)),
            "out of bounds",
        ),
        (
            lambda ids: torch.zeros(2).scatter_add(0, (ids * 256) % 512, torch.rand(2)),
            "out of bounds",
        ),
        (lambda ids: ids.bincount(), "non-negative"),
    ],
)
def test_bad_ids_are_errors(function, message):
    with pytest.raises(RuntimeError, match=message):
        compile(function)(torch.tensor([0, -1]))


def train(layer, ids, x):
    """The gradients of its inputs, for a fixed one of its result."""
    x = x.clone().requires_grad_()
    result = layer(ids, x)
    return result, *torch.autograd.grad(result, x, result.detach().sin())


def test_a_graph_layer_stores_no_messages_in_either_direction(device):
    def layer(edges, x):
        messages = x[edges[0]] * (edges[0] + edges[1])[:, None].float().sqrt()
        return torch.zeros_like(x).scatter_add(
            0, edges[1, :, None].expand(-1, 3), messages
        )

    edges, compiled = torch.randint(7, (2, 60), device=device), compile(layer)
    x = draw(device, 7)[1]
    torch.testing.assert_close(train(compiled, edges, x), train(layer, edges, x))
    told = histo.explain(train, compiled, edges, x)
    assert "Took scatter_add:" in told and "Took index_put in the backward:" in told
    assert told.count("it gathers its rows itself") == told.count("%sources: ") == 2


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize(
    "layer",
    [
        lambda ids, x: F.embedding(ids.view(6, -1), x, padding_idx=2),
        lambda ids, x: F.embedding_bag(ids.view(6, -1), x, padding_idx=2),
        lambda ids, x: x.index_select(0, ids),
        lambda ids, x: x[ids - 7],
    ],
)
def test_the_backward_of_a_lookup(device, layer, dtype, without_codegen):
    ids, x, compiled = draw(device)[0], draw(device, 7)[1].to(dtype), compile(layer)
    found, expected = train(compiled, ids, x), train(layer, ids, x.double())
    tolerance = 0.1 if dtype is torch.bfloat16 else 1e-5
    torch.testing.assert_close(
        found, expected, check_dtype=False, rtol=0, atol=tolerance
    )
    assert found[1].dtype is dtype
    told = histo.explain(train, compiled, ids, x)
    assert re.search("Took .* in the backward", told)


def test_it_adds_into_an_input_in_place(device):
    def update(table, ids, rows):
        table.index_add_(0, ids, rows)

    table, (ids, rows) = torch.ones(5000, 3, device=device), draw(device)
    expected, compiled = table.index_add(0, ids, rows), compile(update)
    _, (code,) = run_and_get_code(compiled, table, ids, rows)
    torch.testing.assert_close(table, expected)
    assert "histo.combine" in code and "((5000, 3), (3, 1), torch." not in code


def test_a_graph_launches_without_the_dispatcher(device):
    compiled, (_, x) = compile(lambda x: x.histc(5, -1, 1)), draw(device)
    assert "Took histc" in check(lambda x: x.histc(5, -1, 1), x, compiled=compiled)
    with torch.profiler.profile(
        activities=[torch.profiler.ProfilerActivity.CPU]
    ) as profile:
        compiled(x)
    names = [event.name for event in profile.events()]
    assert names and "histo::histc" not in names


def test_inductors_cpp_wrapper():
    def count(ids, x):
        sums = x.new_ones(8, 3).index_add(0, ids, x)
        return sums, x.abs().histc(5, 0, 1), ids.new_zeros(7).scatter_add(0, ids, ids)

    compiled = compile(count, options={"cpp_wrapper": True})
    assert check(count, *draw("cpu"), compiled=compiled).count("Took ") == 3


def test_a_router_of_transformers_takes_one_call(device):
    def route(scores):
        experts, order = torch.sort(scores.topk(2).indices.reshape(-1))
        given = experts.int() if experts.is_cuda else experts.float()
        return experts, order.sort().values, torch.histc(given, 16, 0, 15).cumsum(0)

    told = check(route, torch.rand(40, 16, device=device))
    assert told.count("func.func") == told.count("histo.sort_by_bin") == 1


def test_a_bounded_bincount_works_forward_and_backward(device):
    def balance(_, scores):
        counts = scores.topk(2).indices.flatten().bincount(minlength=3)
        return scores.softmax(1).mean(0) * counts / 40

    x, compiled = draw(device)[1], compile(balance)
    torch.testing.assert_close(train(compiled, None, x), train(balance, None, x))
    assert "need not wait" in histo.explain(train, compiled, None, x)


def test_the_pass_goes_with_options_and_passes_of_ones_own(device):
    seen = []
    ours = histo.inductor_pass(always=True, after=seen.append)
    compiled = torch.compile(everything, fullgraph=True, options={OPTION: ours})
    assert "histo.segment" in check(everything, *draw(device), compiled=compiled)
    assert len(seen) == 1 and ours.uuid() is None

    compiled = compile(lambda x: x.histc(), options={OPTION: seen.append})
    assert "Took histc" in histo.explain(compiled, draw(device)[1])
    assert len(seen) == 2


def test_a_later_process_finds_the_graphs_and_their_notes_in_the_cache(tmp_path):
    script = """if True:
        import torch, histo
        from torch._dynamo.utils import counters
        def layer(x, ids):
            return x[ids] + x.histc(4).sum().detach()
        compiled = torch.compile(layer, backend="histo", options={"histo.always": True})
        x = torch.ones(4, 2, requires_grad=True)
        told = histo.explain(lambda: compiled(x, torch.arange(4)).sum().backward())
        assert "Took histc" in told and "Took index_put in the backward" in told
        print(counters["aot_autograd"]["autograd_cache_hit"])
    """
    environment = os.environ | {"TORCHINDUCTOR_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-c", script]
    hits = [subprocess.check_output(command, env=environment) for _ in range(2)]
    assert list(map(int, hits)) == [0, 1]


def test_cuda_graphs(cuda):
    compiled = compile(everything, options={"triton.cudagraphs": True})
    router = torch.compile(
        lambda ids: (one_hot(ids, 7).sum(0), ids.argsort(stable=True)),
        backend="histo",
        mode="reduce-overhead",
    )
    for _ in range(4):
        ids, x = draw(cuda, 5000)
        torch.testing.assert_close(
            compiled(ids, x), everything(ids, x), rtol=1e-4, atol=1e-3
        )
        torch.testing.assert_close(
            router(ids), (ids.bincount(), ids.argsort(stable=True))
        )


def count_along_the_first_axis(scores):
    return torch.bincount(scores.topk(2, axis=0).indices.flatten(), minlength=4)


def count_before_a_renorm(table):
    sizes = table.abs()
    ids = torch.arange(len(table), device=table.device)
    torch.nn.functional.embedding(ids, table, max_norm=0.1)
    return torch.histc(sizes, 4, 0, 2)


def count_before_a_batch_norm(x):
    means = x[0].clone()
    sizes = means.abs()
    torch.nn.functional.batch_norm(x, means, x[1].abs(), training=True, momentum=1.0)
    return torch.histc(sizes, 40, 0, 2)


def count_bytes(x):
    return torch.bincount(x.flatten().bfloat16().view(torch.uint8), minlength=256)


def count_reinterpreted_ids(scores):
    ids = scores.topk(2).indices.flatten().view(torch.int32)
    return torch.bincount(ids, minlength=4)


def add_under_grad(x):
    ids = torch.arange(len(x), device=x.device) % 3
    return torch.func.grad(
        lambda x: x.new_zeros(3, 4).index_add(0, ids, x).square().sum()
    )(x)


def add_under_vmap(x):
    ids = torch.arange(4, device=x.device) % 3
    return torch.vmap(lambda row: row.new_zeros(3).index_add(0, ids, row))(x)


def add_under_autocast(x):
    ids = torch.arange(len(x), device=x.device)
    with torch.autocast(x.device.type, torch.bfloat16):
        table = torch.zeros_like(x, dtype=torch.bfloat16 if x.is_cuda else x.dtype)
        return table.index_put((ids,), x, accumulate=True)


def add_with_alpha(x):
    ids = torch.arange(1024, device=x.device) % 4
    rows = torch.full_like(ids, 512, dtype=torch.float16) + (x[0, 0] > 99)
    return rows.new_zeros(4).index_add(0, ids, rows, alpha=1 / 256)


def add_to_a_view_of_totals_that_are_still_needed(x):
    ids = torch.arange(len(x), device=x.device) % 3
    totals = x.new_ones(3, 4).index_add(0, ids, x)
    return totals.t().index_put((ids[:2],), x[:2, :3]), totals.sin()


def add_to_a_transpose(x):
    ids = torch.arange(len(x), device=x.device) % 3
    return x.new_zeros(4, 3).t().index_add(0, ids, x).view(-1)


@pytest.mark.parametrize(
    "function",
    [
        count_along_the_first_axis,
        count_before_a_renorm,
        count_before_a_batch_norm,
        count_bytes,
        count_reinterpreted_ids,
        add_under_grad,
        add_under_vmap,
        add_under_autocast,
        add_with_alpha,
        add_to_a_view_of_totals_that_are_still_needed,
        add_to_a_transpose,
    ],
)
def test_a_program_keeps_its_meaning(device, function):
    check(function, torch.randn(32, 4, device=device))


def test_nothing_changes_outside_the_compiled_function():
    script = """if True:
        import torch
        def dump():
            names = ("bincount", "histogram.bin_ct", "_histogramdd_bin_edges")
            return [torch._C._dispatch_dump(f"aten::{name}") for name in names]
        torch.compile(lambda x: x + 1, backend="eager")(torch.ones(1))
        before = dump()
        torch.compile(lambda x: x, backend="histo")
        import sys
        assert "histo._pytorch.switches.backend" in sys.modules and dump() == before
    """
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_peak_counts_only_what_is_stored_and_live():
    from torch.fx.experimental.proxy_tensor import make_fx

    from histo._pytorch.switches.graph import estimate_peak_bytes

    def layers(x):
        for _ in range(3):
            x = (x.sin() + 1).t().cumsum(0)
        return x

    x = torch.ones(10, 10)
    graph = make_fx(layers, {torch.ops.aten.t.default: lambda x: x.permute(1, 0)})(
        x
    ).graph
    assert estimate_peak_bytes(graph) == 3 * x.nbytes


@pytest.mark.parametrize(
    ("degree", "expected"), [(5, "Took"), (8, "scratch=small"), (16, "more bytes")]
)
def test_a_sort_of_rows_adds_no_more_than_a_tenth_to_the_peak(cuda, degree, expected):
    def convolve(x, sources, targets):
        return torch.zeros_like(x).index_add_(0, targets, x[sources])

    x = torch.randn(2**18, 128, device="cuda")
    edges = torch.randint(len(x), (2, degree * len(x)), device="cuda")
    compiled = torch.compile(convolve, backend="histo")
    assert expected in check(convolve, x.round(), *edges, compiled=compiled)
