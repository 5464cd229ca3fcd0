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
    "index_add": lambda ids, x: x[:7].clone().index_add(0, ids.int(), x, alpha=-2),
    "index_add_": lambda ids, x: x.new_ones(7, 3).index_add_(0, ids, x),
    "_index_put_impl_": lambda ids, x: x.new_ones(7, 3).index_put_(
        (ids - 3,), x, accumulate=True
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
    assert "histo's quantiles have no gradient" in told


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
