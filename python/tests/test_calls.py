"""The caches of the call path."""

import numpy as np
import pytest
from checks import assert_same, fetch
from test_process import run

import histo
from histo import _prepared


def test_one_kind_serves_other_sizes_and_strides(framework, random):
    _prepared.calls.clear()
    for size, step in ((600, 1), (700, 1), (1800, 2), (1000, 1)):
        x = random.random(size)
        given = framework.put(x)[::step]
        result = histo.histogram(given, 5, (0, 1)), histo.histogram(given, 5)
        expected = np.histogram(x[::step], 5, (0, 1)), np.histogram(x[::step], 5)
        assert_same(fetch(framework, result), expected)
    prepared = [
        call for each in _prepared.calls.values() for call in each.values() if call
    ]
    assert len(prepared) == (framework.name != "jax")


def test_equal_arguments_of_other_types_are_other_kinds():
    ids = np.arange(3)
    assert histo.bincount(ids, length=2).tolist() == [1, 1]
    with pytest.raises(TypeError, match="`length`"):
        histo.bincount(ids, length=2.0)


def test_one_array_in_two_places():
    ids, weights = np.array([0, 1, 1]), np.array([5, 6, 7])
    assert histo.bincount(ids, ids, length=2).tolist() == [0, 2]
    assert histo.bincount(ids, weights, length=2).tolist() == [5, 13]
    assert histo.bincount(ids, ids, length=2).tolist() == [0, 2]


def test_the_dtype_of_histc_follows_the_size():
    for size, dtype in ((126, "int8"), (127, "int8"), (128, "int64"), (127, "int8")):
        assert histo.histc(np.ones(size, np.int8), 2, 0, 2).dtype == dtype
    for shape, dtype in (((100, 2), "int8"), ((1, 200), "int64")):
        assert histo.histc(np.ones(shape, np.int8), 2, 0, 2, axis=1).dtype == dtype


def test_out_that_overlaps_the_ids():
    out = np.array([2, 2, 0, 0])
    assert histo.bincount(out[:3], length=4, out=out).tolist() == [3, 2, 2, 0]


MEMORY = """
    def megabytes():
        return int(open("/proc/self/statm").read().split()[1]) * 4 // 1024
"""


def test_memory_stays_flat():
    script = """
    import torch
    count = lambda size: histo.bincount(torch.ones(size, dtype=int), length=128256)
    count(1)
    before = megabytes()
    for size in range(1, 1000):
        count(size)
    counts = histo.bincount([1, 3 * 10**8])
    print(megabytes() - before < 100, counts[1], counts[-1])
    """
    assert run(MEMORY + script) == ["True", "1", "1"]


def test_programs_that_are_dropped_are_freed(tmp_path):
    script = """
    sizes = []
    for number in range(160):
        histo.compile(f"func.func @f{number}() {{ return }}")
        sizes.append(megabytes())
    print(sizes[-1] - sizes[60] < 20)
    """
    assert run(MEMORY + script, HISTO_CACHE_DIR=str(tmp_path)) == ["True"]


def test_a_parameter_does_not_import_dynamo():
    script = """
    import torch
    weights = torch.nn.Parameter(torch.ones(3))
    histo.histc(weights)
    histo.bincount(torch.tensor([0, 1, 1]), weights).sum().backward()
    print("torch._dynamo" in sys.modules, weights.grad.sum().item())
    """
    assert run(script) == ["False", "3.0"]
