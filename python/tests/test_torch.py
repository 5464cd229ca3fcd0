"""The custom op, under each of PyTorch's transforms."""

import concurrent.futures
import gc
import io
import json

import numpy as np
import pytest
import torch
from checks import assert_same, capture, check_cannot_pass
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx
from torch.testing import assert_close
from torch.utils.flop_counter import FlopCounterMode

import histo
from histo import torch_ops
from histo._pytorch.backend import TorchBackend


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)
    torch.compiler.reset()


def everything(x, ids, weights):
    edges = torch.arange(-2.0, 3.0, device=x.device)
    return (
        histo.bincount(ids, weights, length=9),
        histo.count_nonzero(ids),
        histo.histc(x, 5, -1, 1),
        histo.histc(x, 5),
        *histo.histogram(x, 7, (-1, 2), weights=weights),
        *histo.histogram(x, 7),
        histo.histogram(x, edges, density=True)[0],
        histo.histogram2d(x, weights, 3, [(-1, 1), (0, 1)])[0],
    )


def get_inputs(device, *shape):
    x = torch.randn(shape, device=device)
    return x, torch.randint(0, 12, shape, device=device), torch.rand_like(x)


def assert_all_close(actual, expected):
    assert_close(actual, expected, rtol=1e-12, atol=0)


@pytest.mark.parametrize("backend", ["aot_eager", "inductor"])
def test_compile(device, backend):
    compiled = torch.compile(everything, fullgraph=True, backend=backend)
    for size in (100, 333)[: 1 if backend == "inductor" else 2]:
        inputs = get_inputs(device, size)
        assert_all_close(compiled(*inputs), everything(*inputs))


def test_a_compiled_graph_serves_all_sizes_and_accumulates(device):
    def add(ids, out):
        histo.bincount(ids, length=3, out=out)

    compiled = torch.compile(add, fullgraph=True, dynamic=True, backend="aot_eager")
    out = torch.zeros(3, dtype=torch.int64, device=device)
    compiled(torch.ones(5, dtype=torch.int32, device=device), out)
    with torch.compiler.set_stance("fail_on_recompile"):
        compiled(torch.ones(9, dtype=torch.int32, device=device), out)
    assert out.tolist() == [0, 14, 0]


def test_a_call_that_no_graph_can_hold_runs_eagerly():
    class Two:
        def __index__(self):
            return 2

    def count(x):
        return histo.histogram(x, Two())[0], histo.bincount([1, 1], length=3)

    counts = torch.compile(count, backend="aot_eager")(torch.arange(5.0))
    assert [each.tolist() for each in counts] == [[2, 3], [0, 2, 0]]


def test_export():
    class Model(torch.nn.Module):
        def forward(self, ids):
            return histo.bincount(ids, length=3)

    program = torch.export.export(Model(), (torch.tensor([0, 1, 1]),))
    assert "histo.run" in str(program)
    assert program.module()(torch.tensor([2, 2, 0])).tolist() == [1, 0, 2]


def test_meta_tensors():
    inputs = get_inputs("cpu", 10)
    results = everything(*(tensor.to("meta") for tensor in inputs))
    for fake, real in zip(results, everything(*inputs), strict=True):
        assert (fake.is_meta, fake.shape, fake.dtype) == (True, real.shape, real.dtype)
    with pytest.raises(ValueError, match="`length`"):
        histo.bincount(inputs[1].to("meta"))


def test_opcheck(device):
    x, _, weights = get_inputs(device, 4, 50)
    fields = {"dtype": "float64", "batch": [0], "weights": 1, "deterministic": True}
    request = json.dumps(["Count", fields | {"binnings": [["edges", "float32"]]}])
    arguments = ([x, weights.requires_grad_()], [], [5], [-1.0, 1.0], request)
    assert set(torch.library.opcheck(torch_ops.run, arguments).values()) == {"SUCCESS"}


@pytest.mark.parametrize("dims", [(0, 0, 0), (1, 1, None), (None, 0, 1)])
def test_vmap(device, dims):
    inputs = get_inputs(device, 20, 20)
    inputs = [t[0] if dim is None else t for t, dim in zip(inputs, dims)]
    rows = [
        everything(*(t if d is None else t.select(d, i) for t, d in zip(inputs, dims)))
        for i in range(20)
    ]
    expected = tuple(map(torch.stack, zip(*rows)))
    assert_all_close(torch.vmap(everything, dims)(*inputs), expected)


WEIGHTED = {
    "bincount": lambda x, ids, w: histo.bincount(ids, w, length=9, axis=0),
    "even": lambda x, ids, w: histo.histogram(x, 4, (-1, 1), weights=w, flow=True)[0],
    "density": lambda x, ids, w: histo.histogram(x, [-1, 0, 2], None, True, w)[0],
    "2d": lambda x, ids, w: histo.histogram2d(x, ids, 2, weights=w, axis=1)[0],
}


@pytest.mark.parametrize("name", WEIGHTED)
def test_gradient_of_the_weights(device, name):
    x, ids, weights = get_inputs(device, 3, 8)
    x.requires_grad_()
    weights = weights.double().requires_grad_()
    assert torch.autograd.gradcheck(
        lambda w: WEIGHTED[name](x, ids, w), [weights], nondet_tol=1e-12
    )


def test_gradient_under_compile_and_func(device):
    ids = torch.tensor([0, 2, 2, 7], device=device)

    def loss(weights):
        return histo.bincount(ids, weights, length=3).square().sum()

    weights = torch.tensor([1.0, 2, 3, 4], device=device, requires_grad=True)
    torch.compile(loss, fullgraph=True, backend="aot_eager")(weights).backward()
    assert weights.grad.tolist() == [2, 10, 10, 0]
    each = torch.vmap(torch.func.grad(loss))(torch.stack([weights, -weights]))
    assert each.tolist() == [[2, 10, 10, 0], [-2, -10, -10, 0]]


def test_deterministic_mode(device):
    x, ids, _ = get_inputs(device, 10**5)
    weights = x.double() ** 9
    torch.use_deterministic_algorithms(True)
    try:
        sums = histo.bincount(ids, weights)
        assert torch.equal(sums, histo.bincount(ids.flip(0), weights.flip(0)))
    finally:
        torch.use_deterministic_algorithms(False)
    assert torch.equal(sums, histo.bincount(ids, weights, deterministic=True))


def test_bfloat16_and_a_lazy_sign(device):
    x = torch.tensor([1.0, 1.5], dtype=torch.bfloat16, device=device)
    assert histo.histogram(x, 602, (0, 2))[0].nonzero().tolist() == [[301], [451]]
    negated = torch.tensor([1j], device=device).conj().imag
    assert histo.histogram(negated, [-2, 0, 2])[0].tolist() == [1, 0]


def test_histc_of_odd_ranges():
    for x in (torch.ones(3), torch.ones(0), torch.tensor([1.0, 5.0])):
        for bounds in ((), (2, 2)):
            assert_close(histo.histc(x, 4, *bounds), torch.histc(x, 4, *bounds))
    # These are equal in float32, but ask for no automatic range.
    for bounds in ((1e9 + 1, 1e9), (5, 5 + 1e-9)):
        with pytest.raises(RuntimeError, match="larger than min, in float32"):
            histo.histc(torch.tensor([4.5]), 4, *bounds)


def test_cuda_graph(cuda):
    def step():
        return (*everything(*inputs), histo.bincount(many, length=2**20))

    inputs, many = get_inputs(cuda, 10**5), torch.randint(2**20, (2**26,), device=cuda)
    graph = torch.cuda.CUDAGraph()
    # To free an earlier test's graph would end the capture.
    gc.collect()
    with capture(graph):
        results = step()
    for _ in range(2):
        for tensor, fresh in zip(inputs, get_inputs(cuda, 10**5)):
            tensor.copy_(fresh)
        many.random_(2**20)
        graph.replay()
        assert_all_close(results, step())
    assert torch.equal(results[-1], torch.bincount(many, minlength=2**20))


def test_the_current_stream_with_no_synchronisation(cuda):
    ids = torch.zeros(1000, dtype=torch.int32, device=cuda)
    histo.bincount(ids, length=2), histo.histogram(ids, 2, (0, 1))
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(10**9)
        ids.fill_(1)
        counts = histo.bincount(ids, length=2), histo.histogram(ids, 2, (0, 1))[0]
        assert not torch.cuda.current_stream().query()
        assert [c.tolist() for c in counts] == [[0, 1000]] * 2


def test_a_thread_with_no_context(cuda):
    ids = torch.ones(10, dtype=torch.int16, device=cuda)
    with concurrent.futures.ThreadPoolExecutor() as pool:
        assert pool.submit(histo.bincount, ids, length=2).result().tolist() == [0, 10]


def test_a_repeated_call_sees_what_has_changed(cuda):
    ids = torch.randint(0, 9, (100,), device=cuda)
    for x in [ids, 8 - ids, ids.int(), ids[:50], ids[::2], ids[50:], ids.cpu()] * 2:
        assert torch.equal(histo.count_nonzero(x), torch.count_nonzero(x))
        for length in (4, 9):
            expected = torch.bincount(x, minlength=9)[:length]
            assert torch.equal(histo.bincount(x, length=length), expected)
    assert "tier=" in histo.explain(histo.bincount, ids, length=9)
    with pytest.raises(TypeError, match="`length`"):
        histo.bincount(ids, length=9.0)


def test_forward_derivatives(device):
    ids = torch.tensor([[0, 2, 2], [1, 7, 1]], device=device)
    weights = torch.arange(1.0, 7, dtype=torch.float64, device=device).reshape(2, 3)
    tangent = weights.flip(0) ** 2

    def ours(weights):
        return histo.bincount(ids, weights, length=3, axis=1) ** 2

    def theirs(weights):
        return weights.new_zeros(2, 8).scatter_add(1, ids, weights)[:, :3] ** 2

    def through_duals(function):
        with forward_ad.dual_level():
            return forward_ad.unpack_dual(
                function(forward_ad.make_dual(weights, tangent))
            )

    for derive in (
        through_duals,
        lambda f: torch.func.jvp(f, (weights,), (tangent,)),
        lambda f: [torch.func.hessian(lambda w: f(w).sum())(weights)],
    ):
        torch.testing.assert_close(list(derive(ours)), list(derive(theirs)))

    def density(weights):
        return histo.histogram2d(ids, ids, 2, density=True, weights=weights, axis=1)[0]

    assert torch.autograd.gradcheck(
        density, weights.requires_grad_(), check_forward_ad=True
    )


def test_a_graph_does_not_drop_a_tangent(device):
    ids, weights = torch.arange(3, device=device), torch.ones(3, device=device)
    graph = make_fx(lambda w: histo.bincount(ids, w, length=3))(weights)
    with forward_ad.dual_level(), pytest.raises(NotImplementedError, match="forward"):
        graph(forward_ad.make_dual(weights, weights))


AUTOMATIC = """
func.func @f(%x: tensor<?xf32>) -> tensor<2xi32> {
  %init = tensor.empty() : tensor<2xi32>
  %0 = histo.even overwrite ins(%x : tensor<?xf32>) range(auto)
      outs(%init : tensor<2xi32>) -> tensor<2xi32>
  return %0 : tensor<2xi32>
}"""


@pytest.mark.parametrize("fault", [torch.nan, torch.inf])
@pytest.mark.parametrize(
    "count",
    [
        lambda x: histo.histogram(x, 2)[0],
        lambda x: histo.histogram(x[1:], x, weights=x[1:], deterministic=True)[0],
        lambda x: histo.histc(x, 2),
    ],
)
def test_a_fault_that_only_the_device_sees(device, count, fault):
    good, bad = (torch.tensor([x, 1, 2], device=device) for x in (0.0, fault))
    compiled = torch.compile(count, backend="aot_eager", fullgraph=True)
    check_cannot_pass(lambda: compiled(bad), device)
    assert compiled(good).tolist() == count(good).tolist()
    program = histo.compile(AUTOMATIC)
    check_cannot_pass(lambda: program(bad), device)
    assert program(good).tolist() == [1, 2]
    if device == "cpu":
        return

    graph, x = torch.cuda.CUDAGraph(), bad.clone()
    with capture(graph):
        counts = count(x)
    graph.replay()
    check_cannot_pass(lambda: counts, device)
    x.copy_(good)
    graph.replay()
    assert counts.tolist() == count(good).tolist()


@pytest.mark.parametrize("shape", [(1, 14_000_000), (128, 128_256), (4_000_000, 5)])
def test_deterministic_sums_that_outgrow_scratch_memory(cuda, shape):
    rows, bins = shape
    ids = torch.randint(bins - 3, bins, (rows, 6))
    ids[:, 0] = 0
    weights = torch.randn(ids.shape)
    options = {"length": bins, "axis": 1, "deterministic": True}
    sums = histo.bincount(ids.cuda(), weights.cuda(), **options)
    assert torch.equal(sums.cpu(), histo.bincount(ids, weights, **options))


@pytest.mark.parametrize("bins", [256, 100_000, 1_000_000])
def test_in_a_green_context(cuda, bins):
    ids = torch.randint(bins, (1 << 24,), device=cuda)
    expected = torch.bincount(ids, minlength=bins)
    assert torch.equal(histo.bincount(ids, length=bins), expected)
    for multiprocessors in (16, 8):
        green = torch.cuda.GreenContext.create(multiprocessors, 0)
        with torch.cuda.stream(green.Stream()):
            assert torch.equal(histo.bincount(ids, length=bins), expected)
        green.set_context()
        try:
            assert torch.equal(histo.bincount(ids, length=bins), expected)
        finally:
            green.pop_context()


def test_new_float_bounds_in_a_compiled_function(device):
    x = torch.tensor([0.1, 0.6, 1.7], device=device)
    count = torch.compile(
        lambda x, m: histo.histogram(x, 2, (0, m))[0], backend="aot_eager"
    )
    assert [count(x, m).tolist() for m in (1.0, 2.0, 4.0)] == [[1, 1], [2, 1], [3, 0]]


def test_a_call_that_reads_its_samples_breaks_the_graph(device):
    def count(ids):
        return histo.bincount(ids + 1, minlength=3) * 2, histo.histogram(ids, "sqrt")[0]

    results = torch.compile(count, backend="aot_eager")(
        torch.tensor([0, 2], device=device)
    )
    assert [result.tolist() for result in results] == [[0, 2, 0, 2], [1, 1]]


def test_traced_bounds_may_be_scalars_on_the_cpu():
    with torch._subclasses.FakeTensorMode():
        x, lo, hi = torch.empty(9, device="meta"), torch.zeros(()), torch.ones(())
        assert histo.histogram(x, 4, (lo, hi))[1].device == x.device


@pytest.mark.parametrize("count", [histo.histc, lambda x, n: histo.histogram(x, n)[0]])
def test_a_planned_call_does_not_wait_in_a_capture(count, monkeypatch):
    x = torch.tensor([0.0, 1, 2])
    assert count(x, 2).tolist() == [1, 2]
    with monkeypatch.context() as patch:
        patch.setattr(TorchBackend, "can_wait", lambda self: False)
        patch.setattr(torch.Tensor, "tolist", None)
        counts = count(x, 2)
    assert counts.tolist() == [1, 2]


def test_keywords_in_a_graph(device):
    def count(x, weights):
        top = x.abs().max()
        return (
            *histo.histogram(
                x, 4, (0, top), weights=(weights, weights**2), where=x < 1
            ),
            *histo.histogram(x, 4, axis=1, per_entry=True),
            histo.histc(x, 4, -top, top, dtype=torch.int32),
            histo.histogram(x, 4, (np.float32(0), np.float32(0.3)), outliers="clamp")[
                0
            ],
        )

    x = torch.linspace(-1, 2, 12, device=device).reshape(2, 6)
    weights = torch.full_like(x, 3, requires_grad=True)
    expected = count(x.cpu(), weights.cpu())
    results = torch.compile(count, fullgraph=True, backend="aot_eager")(x, weights)
    assert_same([r.detach().cpu() for r in results], [e.detach() for e in expected])
    results[0].sum().backward()
    assert torch.equal(weights.grad, 7.0 * ((x >= 0) & (x < 1)))
    if device == "cuda":
        with torch.no_grad():
            count(x, weights)
            with capture(graph := torch.cuda.CUDAGraph()):
                results = count(x, weights)
        graph.replay()
        assert_same([r.cpu() for r in results], [e.detach() for e in expected])


COUNT = r"""
func.func @f(%ids: tensor<?xi64>, %n: index) -> tensor<?xi32> {
  // Text that would end a string in C++: "); \ %22
  %init = tensor.empty(%n) : tensor<?xi32>
  %counts = histo.bincount overwrite ins(%ids : tensor<?xi64>)
      outs(%init : tensor<?xi32>) -> tensor<?xi32>
  return %counts : tensor<?xi32>
}"""
ADD_INTO = """
func.func @f(%ids: memref<?xi64>, %counts: memref<3xi32>) {
  histo.bincount ins(%ids : memref<?xi64>) outs(%counts : memref<3xi32>)
  return
}"""


class Calling(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, ids):
        return self.function(ids)


def export(function, ids):
    stored = io.BytesIO()
    torch.export.save(torch.export.export(Calling(function), (ids,)), stored)
    stored.seek(0)
    return torch.export.load(stored).module()


each_tracer = pytest.mark.parametrize("trace", [export, lambda f, x: make_fx(f)(x)])


@pytest.mark.parametrize(
    "options", [{"backend": "aot_eager"}, {"options": {"cpp_wrapper": True}}]
)
def test_a_program_in_a_graph(device, options):
    program = histo.compile(COUNT)
    count = torch.compile(lambda ids: program(ids, 3) + 1, fullgraph=True, **options)
    for ids, expected in (([0, 2], [2, 1, 2]), ([1, 1, 1], [1, 4, 1])):
        assert count(torch.tensor(ids, device=device)).tolist() == expected


@each_tracer
def test_a_tracer_records_a_program(device, trace):
    program, ids = histo.compile(COUNT), torch.tensor([0, 2], device=device)
    count = trace(lambda ids: program(ids, np.int64(3)) + 1, ids)
    assert count(torch.ones_like(ids)).tolist() == [1, 3, 1]


@each_tracer
def test_a_tracer_refuses_a_program_that_writes(device, trace):
    program, ids = histo.compile(ADD_INTO), torch.tensor([0, 2], device=device)

    def count(ids):
        program(ids, counts := ids.new_zeros(3, dtype=torch.int32))
        return counts

    with pytest.raises(NotImplementedError, match="writes to an argument"):
        trace(count, ids)
    with FlopCounterMode(display=False):
        assert count(ids).tolist() == [1, 0, 1]


@pytest.mark.filterwarnings("ignore:.*torch.jit.trace.* is deprecated")
def test_jit_refuses_a_program():
    program = histo.compile(COUNT)
    with pytest.raises(NotImplementedError, match="use torch.export"):
        torch.jit.trace(lambda ids: program(ids, 3), torch.tensor([0, 2]))
