"""A histogram for each of a list of arrays."""

import numpy as np
import pytest
from checks import assert_same, check_cannot_pass, fetch

import histo

SHAPES = [(3, 50), (0,), (), (1000,), (7, 11, 13), (64,)]


def make(random, dtype, scale=1):
    arrays = [
        np.array(abs(random.standard_normal(shape)) * 9 * (number + 1), dtype)
        for number, shape in enumerate(SHAPES)
    ]
    return [*arrays, np.tile(arrays[3], scale)]


def stack(results):
    return [np.stack(parts) for parts in zip(*results)]


@pytest.mark.parametrize("scale", [1, 3000])
@pytest.mark.parametrize("dtype", ["float32", "float64", "uint8", "int64"])
def test_each_has_its_own_range(framework, random, dtype, scale):
    arrays = make(random, dtype, scale)
    given = list(map(framework.put, arrays))
    results = (
        histo.histc(given, 9, each=True, dtype="int64"),
        histo.histogram(given, 5, each=True),
    )
    expected = (
        np.stack([histo.histc(a, 9, dtype="int64") for a in arrays]),
        stack([histo.histogram(a, 5, per_entry=True) for a in arrays]),
    )
    assert_same(fetch(framework, results), expected)


def test_given_bins(framework, random):
    floats, ids = make(random, "float32"), make(random, "int32")
    x, given = (list(map(framework.put, arrays)) for arrays in (floats, ids))
    tops = np.arange(1.0, len(x) + 1) * 10
    results = (
        histo.histogram(x, 4, (1, 30), each=True),
        histo.histogram(x, [0, 5, 50], each=True)[0],
        histo.histogram(x, 3, (0, framework.put(tops)), each=True)[0],
        histo.bincount(given, each=True),
        histo.count_nonzero(given, each=True),
    )
    length = max(a.max(initial=0) for a in ids) + 1
    expected = (
        (
            np.stack([np.histogram(a, 4, (1, 30))[0] for a in floats]),
            np.histogram(floats[0], 4, (1, 30))[1],
        ),
        np.stack([np.histogram(a, [0, 5, 50])[0] for a in floats]),
        np.stack(
            [np.histogram(a, 3, (0, t))[0] for a, t in zip(floats, tops.tolist())]
        ),
        np.stack([np.bincount(a.ravel(), minlength=length) for a in ids]),
        np.array([np.count_nonzero(a) for a in ids]),
    )
    assert_same(fetch(framework, results), expected)


def test_bools(each_device):
    masks = [each_device.put(np.arange(size) % 3 == 0) for size in (100, 7)]
    assert histo.bincount(masks, each=True).tolist() == [[66, 34], [4, 3]]


def test_a_model_is_read_in_one_launch(device):
    torch = pytest.importorskip("torch")

    def count_launches(layers):
        model = torch.nn.Sequential(*(torch.nn.Linear(9, 9) for _ in range(layers)))
        model = model.to(device)
        model[0].bfloat16()
        model[1].weight.data = model[1].weight.data.T
        counts = histo.histc(model.parameters(), 6, each=True)
        expected = [histo.histc(p.float(), 6) for p in model.parameters()]
        assert torch.equal(counts, torch.stack(expected))
        text = histo.explain(histo.histc, list(model.parameters()), 6, each=True)
        return text.count("func.func")

    assert count_launches(3) == count_launches(30) > 0


def test_arrays_with_gaps(each_device):
    x = each_device.put(np.arange(12))
    counts = histo.bincount([x[::3], x[:2]], length=4, each=True)
    assert counts.tolist() == [[1, 0, 0, 1], [1, 1, 0, 0]]


def test_a_fault_shows_however_many_pieces_there_are(each_device):
    arrays = [each_device.put(np.full(size, np.nan)) for size in (128, 256, 64)]
    check_cannot_pass(lambda: histo.histc(arrays, each=True), each_device.device)


def test_traced():
    torch, jax = pytest.importorskip("torch"), pytest.importorskip("jax")
    arrays = [np.int32([1, 2, 9]), np.int32([[4, 4], [5, 4]])]

    def count(arrays):
        return histo.histogram(arrays, 2, each=True)[0]

    compiled = torch.compile(count, fullgraph=True, backend="aot_eager")
    assert compiled(list(map(torch.tensor, arrays))).tolist() == [[2, 1], [3, 1]]
    assert jax.jit(count)(arrays).tolist() == [[2, 1], [3, 1]]


@pytest.mark.parametrize(
    ("arrays", "keywords", "message"),
    [
        (np.ones((2, 2)), {}, "must be a list"),
        ([], {}, "must be a list"),
        ([[1.0], [1]], {}, "float64, int64"),
        ([[1.0]], {"axis": 0}, "none of"),
        ([[1.0]], {"weights": [[1.0]]}, "none of"),
        ([[1.0]], {"bins": "auto"}, "`each`"),
    ],
)
def test_refusals(arrays, keywords, message):
    with pytest.raises((TypeError, ValueError), match=message):
        histo.histogram(arrays, each=True, **keywords)
