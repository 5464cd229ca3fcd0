import threading

import pytest

import histo

torch = pytest.importorskip("torch")


def run_both(device, function, *args):
    """Checks the result under the switch, and returns what histo says of it."""
    expected = function(*args)
    with histo.accelerate(device=device, always=True):
        torch.testing.assert_close(function(*args), expected, equal_nan=True)
        return histo.explain(function, *args)


@pytest.fixture
def data(device):
    torch.manual_seed(0)
    return torch.randint(7, (50,), device=device), torch.randn(50, 3, device=device)


CASES = {
    "histc": lambda ids, x: torch.histc(x, 5, -1, 1),
    "histc.out": lambda ids, x: torch.histc(x, 5, out=x.new_ones(5)),
    "bincount": lambda ids, x: ids.bincount(x[:, 0], 9),
    "scatter_add": lambda ids, x: (
        x[:7].clone().scatter_add(0, ids[:, None].expand(-1, 3), x)
    ),
    "scatter_add_": lambda ids, x: ids.new_ones(7).scatter_add_(
        0, ids, torch.ones_like(ids)
    ),
    "index_add": lambda ids, x: x[:7].clone().index_add(0, ids.int(), x),
    "index_add_": lambda ids, x: x.new_ones(7, 3).index_add_(0, ids, x),
    "_index_put_impl_": lambda ids, x: ids.new_ones(7).index_put_(
        (ids - 3,), ids, accumulate=True
    ),
    "median": lambda ids, x: x.median(),
    "median.dim": lambda ids, x: tuple(x.median(0)),
    "nanmedian": lambda ids, x: x.log().nanmedian(),
    "quantile": lambda ids, x: x.quantile(x.new_tensor([0.1, 1]), 0, keepdim=True),
    "quantile.scalar": lambda ids, x: x.quantile(0.3),
}


@pytest.mark.parametrize("name", CASES)
def test_each_op_is_taken(device, data, name):
    assert f"Took {name}:" in run_both(device, CASES[name], *data)


def test_small_ops_are_left_and_it_says_why(device, data):
    with histo.accelerate(device=device):
        assert "Left histc to PyTorch: 150 elements are too few" in histo.explain(
            CASES["histc"], *data
        )
        assert "Took histc" in histo.explain(
            torch.histc, torch.rand(2**23, device=device), 4, 0, 1
        )


def test_gradients(device, data):
    ids, x = data

    def derive(x):
        x = x.clone().requires_grad_()
        sums = x.new_zeros(7, 3).index_add_(0, ids, x)
        loss = (
            sums.square().sum()
            + x.median()
            + x.median(0).values.sum()
            + x.quantile(0.3)
        )
        return torch.autograd.grad(loss, x)

    told = run_both(device, derive, x)
    assert "Took index_add_" in told and "Took median" in told
    assert "PyTorch picks among ties for the gradient" in told


@pytest.mark.parametrize(
    "function",
    [
        lambda: torch.bincount(torch.tensor([-1])),
        lambda: torch.bincount(torch.tensor([1]), torch.ones(2)),
        lambda: torch.histc(torch.tensor([1, torch.inf])),
        lambda: torch.histc(torch.ones(2), 4, 1, 0),
        lambda: torch.zeros(2).index_add_(0, torch.tensor([2]), torch.ones(1)),
        lambda: torch.zeros(2).scatter_add_(0, torch.tensor([-1]), torch.ones(1)),
        lambda: torch.ones(2).quantile(torch.tensor(1.5)),
        lambda: torch.ones(2).median(3),
    ],
)
def test_errors_are_pytorchs(function):
    with pytest.raises(Exception) as theirs:  # noqa: B017 (any, so long as it is the same)
        function()
    with (
        histo.accelerate(device="cpu", always=True),
        pytest.raises(theirs.type) as ours,
    ):
        function()
    assert str(ours.value) == str(theirs.value)


def test_it_nests_reaches_other_threads_and_is_undone_in_any_order(data, device):
    def is_on():
        return "Took histc" in histo.explain(CASES["histc"], *data)

    first, second = (histo.accelerate(device=device, always=True) for _ in range(2))
    first.undo()
    seen = []
    thread = threading.Thread(target=lambda: seen.append(is_on()))
    thread.start()
    thread.join()
    second.undo()
    second.undo()
    assert seen == [True] and not is_on()


def test_a_wrong_device():
    with pytest.raises(ValueError, match="'cuda' or 'cpu'"):
        histo.accelerate(device="cuda:0")


def test_a_sum_is_rounded_only_at_the_end(device):
    ids = torch.arange(2**16, device=device) % 256
    rows = torch.full(ids.shape, 512.0, dtype=torch.float16, device=device)
    with histo.accelerate(device=device, always=True):
        scaled = rows.new_zeros(256).index_add(0, ids, rows, alpha=1 / 256)
        # These sums alone are too large for float16.
        shifted = rows.new_full((256,), -49152).index_add(0, ids, rows / 2)
        scattered = rows.new_full((256,), -49152).scatter_add(0, ids, rows / 2)
    assert scaled.unique().tolist() == [512]
    assert shifted.unique().tolist() == scattered.unique().tolist() == [16384]


@pytest.mark.parametrize(
    "function",
    [
        lambda ids, x: x.new_zeros(3, 7).t().index_add(0, ids, x),
        lambda ids, x: x.new_zeros(3, 7).t().index_put((ids,), x, accumulate=True),
        lambda ids, x: x.new_zeros(7, 3).t().scatter_add(1, ids.repeat(3, 1), x.t()),
        lambda ids, x: x.new_zeros(7, 3).scatter_add(0, ids[:, None].repeat(1, 3), x),
        lambda ids, x: x.view(5, 10, 3).permute(2, 1, 0).median(1).values,
    ],
)
def test_results_have_pytorchs_strides(device, data, function):
    with histo.accelerate(device=device, always=True):
        result = function(*data)
    torch.testing.assert_close(result, function(*data), check_stride=True)


def test_a_repeatable_op_stays_so(cuda):
    table = torch.randn(1000, 64, device=cuda, requires_grad=True)
    ids = torch.randint(1000, (2**19,), device=cuda)
    upstream = torch.randn(len(ids), 64, device=cuda)
    (expected,) = torch.autograd.grad(table[ids], table, upstream)
    with histo.accelerate(always=True):
        for _ in range(5):
            assert torch.equal(
                torch.autograd.grad(table[ids], table, upstream)[0], expected
            )


@pytest.mark.parametrize(
    "function, reason",
    [
        (
            lambda x: x.new_zeros(2**18, 128).index_add_(0, x[:, 0].long(), x),
            "too few for a second table",
        ),
        (lambda x: x[:1024].quantile(x[:1000, 0]), "no gain is known"),
        (lambda x: x[:1024].quantile(0.5, 1), "a sort is quicker for rows"),
    ],
)
def test_a_loss_is_left_alone(device, function, reason):
    with histo.accelerate(device=device):
        said = histo.explain(function, torch.rand(2**17, 128, device=device))
    assert "Took" not in said
    assert reason in said or "finds ranks in another way" in said


def test_ranks_are_those_of_the_installed_pytorch(device):
    x = torch.arange(200001.0, device=device)
    for q in (x.new_tensor([0.7, 0.9]), 0.7):
        expected = x.quantile(q, interpolation="lower")
        with histo.accelerate(device=device):
            assert torch.equal(x.quantile(q, interpolation="lower"), expected)


def test_histogramdd_has_the_results_of_the_cpu(device):
    from histo._pytorch.switches import aten

    torch.manual_seed(0)
    for case in range(150):
        dtype = torch.float32 if case % 3 else torch.float64
        spread, offset = 10.0 ** torch.randint(-3, 9, (2, 2), dtype=dtype)
        points = torch.randn(40, 2, dtype=dtype) * spread * (case % 5 > 0) + offset
        bins = torch.randint(1, 60, (2,)).tolist()
        keywords = {"density": case % 7 == 0}
        expected = torch.histogramdd(points, bins, **keywords).hist
        with histo.accelerate(device=device):
            # On the CPU, PyTorch would use its own kernel.
            result = (
                torch.histogramdd(points.cuda(), bins, **keywords).hist.cpu()
                if device == "cuda"
                else aten.count_evenly(points, bins, **keywords)
            )
        torch.testing.assert_close(result, expected, equal_nan=True, rtol=1e-5, atol=0)
