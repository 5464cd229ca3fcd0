"""A derivative is right, or it is an error. It is never a silent zero."""

import numpy as np
import pytest

import histo
from histo._core.ranks import METHODS

torch = pytest.importorskip("torch")
jax = pytest.importorskip("jax")

RANDOM = np.random.default_rng(0)
X = RANDOM.permutation(30).reshape(3, 10) + RANDOM.random((3, 10)) / 2
HOLES = np.where(X % 4 < 1, np.nan, X)
IDS = np.array([0, 2, 0])
PLACES = np.linspace(-0.3, 1.2, 10)


def get_statistic(name):
    return lambda x: histo.binned_statistic(PLACES, x[0], name, 2, (0, 1)).statistic


FUNCTIONS = {
    **{
        method: (
            lambda x, m=method: histo.quantile(x, [0.0, 0.37, 0.5, 1.0], 1, method=m),
            X,
        )
        for method in METHODS
    },
    "median": (histo.median, X),
    "median of an odd number": (lambda x: histo.median(x, 0, keepdims=True), X),
    "nanmedian": (lambda x: histo.nanmedian(x, 1), HOLES),
    "nanpercentile": (lambda x: histo.nanpercentile(x, [[10, 57]], (0, 1)), HOLES),
    "many fractions": (lambda x: histo.quantile(x, np.linspace(0, 1, 20), 0), X),
    "by the fraction": (lambda x: histo.percentile(x[1:], x[0] * 3, 1), X),
    "where": (lambda x: histo.nanquantile(x, [0.2, 1.0], 1, where=PLACES < 1), HOLES),
    "weights": (
        lambda x: histo.nanquantile(
            x, [0.0, 0.4], 1, method="inverted_cdf", weights=PLACES.clip(0)
        ),
        HOLES,
    ),
    "segment_quantile": (
        lambda x: histo.segment_quantile(
            x.T, [-1, 0, 1, 2] * 2 + [-1, 0], [0.3, 0.5], 3
        ),
        X,
    ),
    "segment_quantile by the fraction": (
        lambda x: histo.segment_quantile(x[1], np.arange(10) % 3, x[0, :2] / 31, 2),
        X,
    ),
    "graph layer": (
        lambda x: histo.segment_sum(
            x[:2],
            [1, 0, 1, 5, 0],
            2,
            gather=[0, 1, 1, 0, 2],
            scale=x[2, :5],
        ),
        X,
    ),
    "scaled rows": (lambda x: histo.segment_sum(x[:, 1:], IDS, 3, scale=x[:, 0]), X),
    "kthvalue": (lambda x: histo.kthvalue(x, 3).values, X),
    "segment_min": (lambda x: histo.segment_min(x, IDS, 3)[::2], X),
    "segment_max": (lambda x: histo.segment_max(x[:, 0], IDS, 3)[::2], X),
    **{
        f"binned {s}": (get_statistic(s), X)
        for s in ("mean", "std", "min", "max", "median")
    },
    "automatic edges": (lambda x: histo.histogram(x, 3)[1], X),
    "edges of each entry": (
        lambda x: histo.histogram(x, 3, axis=1, per_entry=True)[1],
        X,
    ),
    "density": (lambda x: histo.histogram(x, 3, density=True)[0], X),
    "density by bounds": (
        lambda x: histo.histogram(X, 3, (x.min() - 1, 40), True, x * 0 + 1)[0],
        X,
    ),
    "density by edges": (
        lambda x: histo.histogram(x, (x[0, :3] / 9 + 11).cumsum(0) - 13, density=True)[
            0
        ],
        X,
    ),
}


def find_by_differences(function, x):
    """The Jacobian, from histo's values for NumPy's arrays."""
    steps = np.eye(x.size).reshape(x.size, *x.shape) * 1e-6
    columns = [(function(x + step) - function(x - step)) / 2e-6 for step in steps]
    return np.stack(columns, -1).reshape(*np.shape(columns[0]), *x.shape)


def assert_close(actual, expected, atol=1e-6):
    actual = actual.detach().cpu() if torch.is_tensor(actual) else actual
    np.testing.assert_allclose(actual, expected, atol=atol, equal_nan=False)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_pytorch(device, name):
    function, x = FUNCTIONS[name]
    expected, given = find_by_differences(function, x), torch.tensor(x, device=device)
    # An earlier call that needs no derivative must not be repeated for one that does.
    for _ in range(2):
        function(given)
    assert_close(torch.autograd.functional.jacobian(function, given), expected)
    assert_close(torch.func.jacrev(function)(given), expected)
    assert_close(torch.func.jacfwd(function)(given), expected)


@pytest.mark.parametrize(
    "name",
    [
        "median",
        "nanpercentile",
        "by the fraction",
        "density",
        "segment_quantile",
        "graph layer",
    ],
)
def test_torch_compile(device, name):
    function, x = FUNCTIONS[name]
    compiled = torch.compile(function, backend="aot_eager", fullgraph=True)
    result = torch.autograd.functional.jacobian(
        compiled, torch.tensor(x, device=device)
    )
    assert_close(result, find_by_differences(function, x))


def test_an_exported_median(device):
    class Median(torch.nn.Module):
        def forward(self, x):
            return histo.median(x)

    x = torch.tensor([9.0, 1, 4], device=device)
    torch.export.export(Median(), (x,)).module()(x.requires_grad_()).backward()
    assert x.grad.tolist() == [0, 0, 1]


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize("is_wide", [False, True])
def test_jax(name, is_wide):
    function, x = FUNCTIONS[name]
    expected, atol = find_by_differences(function, x), 1e-6 if is_wide else 1e-4
    with jax.enable_x64(is_wide):
        assert_close(
            jax.jit(jax.jacrev(function))(jax.numpy.asarray(x)), expected, atol
        )
        assert_close(jax.jacfwd(function)(jax.numpy.asarray(x)), expected, atol)


def test_a_batch_of_gradients(device):
    expected = (X == np.median(X[:, :9], 1, keepdims=True))[:, :9]
    x = torch.tensor(X[:, :9], device=device)
    assert_close(torch.vmap(torch.func.grad(histo.median))(x), expected)
    assert_close(
        jax.vmap(jax.grad(histo.median))(jax.numpy.asarray(X[:, :9])), expected
    )


def test_infinities_and_empty_entries_give_no_nan(device):
    x = np.array([[8, np.inf, 2], [np.nan] * 3])

    def find(x):
        return histo.nanquantile(x, 0.5, 1)

    expected = [[1, 0, 0], [0, 0, 0]]
    given = torch.tensor(x, device=device, requires_grad=True)
    assert_close(torch.autograd.grad(find(given).sum(), given)[0], expected)
    assert_close(jax.grad(lambda x: find(x).sum())(jax.numpy.asarray(x)), expected)


def test_a_deviation_has_no_nan(device):
    """At an outlier, in a bin of one value, and beside an empty bin."""
    places, values = np.array([-1, 0.1, 0.2, 0.9, 5]), np.array([3.0, 1, 2, 7, np.nan])

    def find(values):
        return (
            histo.binned_statistic(places, values, "std", 3, (0, 1))
            .statistic[::2]
            .sum()
        )

    expected = [0, -0.5, 0.5, 0, 0]
    given = torch.tensor(values, device=device, requires_grad=True)
    assert_close(torch.autograd.grad(find(given), given)[0], expected)
    assert_close(jax.grad(find)(jax.numpy.asarray(values)), expected)


@pytest.mark.parametrize(
    "combine, expected",
    [
        (histo.segment_max, [[0], [1]]),
        (histo.segment_min, [[1], [0]]),
        (histo.segment_sum, [[1], [1]]),
    ],
)
def test_a_gradient_through_out(device, combine, expected):
    rows = torch.tensor([[1.0], [3.0]], device=device, requires_grad=True)
    combine(rows, [0, 0], out=rows.new_full((1, 1), 2.0)).sum().backward()
    assert rows.grad.tolist() == expected


def test_a_gradient_into_the_out_of_a_quantile(device):
    x = torch.tensor([9.0, 1, 4], device=device, requires_grad=True)
    histo.median(x, out=x.new_zeros(())).backward()
    assert x.grad.tolist() == [0, 0, 1]


NEGATE = """func.func @f(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = arith.negf %x : tensor<?xf32>
  return %y : tensor<?xf32>
}"""


@pytest.mark.parametrize("backend", [None, "aot_eager", "inductor"])
def test_a_program_has_none(device, backend):
    program = histo.compile(NEGATE)

    def run(x):
        return program(x) + x, x * 2

    run = torch.compile(run, backend=backend, fullgraph=True) if backend else run
    x = torch.ones(2, device=device, requires_grad=True)
    with pytest.raises(NotImplementedError, match="histo.compile has no derivative"):
        run(x)[0].sum().backward()
    # A loss that does not use its result is no error.
    x.grad = None
    run(x)[1].sum().backward()
    assert x.grad.tolist() == [2, 2]


def test_a_program_has_none_in_forward_mode(device):
    x = torch.ones(2, device=device)
    with torch.autograd.forward_ad.dual_level():
        with pytest.raises(NotImplementedError, match="has no derivative"):
            histo.compile(NEGATE)(torch.autograd.forward_ad.make_dual(x, x))


def test_the_edges_of_a_list_have_none(device):
    x = torch.tensor([0.0, 1, 4], device=device, requires_grad=True)
    with pytest.raises(NotImplementedError, match="has no derivative"):
        histo.histogram([x, x[:2]], 2, each=True)[1].sum().backward()


def test_a_function_of_each_bin(device):
    x = torch.tensor([1.0, 2.0, 5.0], device=device, requires_grad=True)
    places = torch.tensor([0.0, 1.0, 0.0], device=device)
    found = histo.binned_statistic(places, x, lambda values: values.prod(), bins=2)
    found.statistic.sum().backward()
    assert x.grad.tolist() == [5, 1, 1]
