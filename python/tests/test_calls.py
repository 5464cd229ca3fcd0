"""The call path: plans, their cache, and what one call launches."""

import inspect

import numpy as np
import pytest
from checks import assert_same, fetch
from test_process import run

import histo
from histo._core.frameworks import get_backend


def get_plans(array):
    return get_backend(array).plan


def test_one_plan_serves_other_sizes_strides_and_bounds(each_device, random):
    misses = set()
    for size, step, bins in ((600, 1, 5), (7, 1, 6), (1800, 2, 70), (10**5, 1, 2)):
        x, range = random.random(size), (0, size / 1000)
        given = each_device.put(x)[::step]
        result = histo.histogram(given, bins, range), histo.histogram(given, bins)
        expected = np.histogram(x[::step], bins, range), np.histogram(x[::step], bins)
        assert_same(fetch(each_device, result), expected)
        misses.add(get_plans(given).cache_info().misses)
    assert len(misses) == 1


@pytest.mark.parametrize(
    "call",
    [
        lambda x: histo.histogram(x, 5, (0, 1)),
        lambda x: histo.histogram(x, 5),
        lambda x: histo.histogram(x, 5, density=True),
        lambda x: histo.histogram(x, x[::10], weights=x),
        lambda x: histo.histogram2d(x, x, 3, [(0, 1), None], density=True),
        lambda x: histo.histogram2d(x, x, (3, x[::10])),
        lambda x: histo.histc(x, 5),
        lambda x: histo.quantile(x, [0.1, 0.5]),
    ],
)
def test_a_call_is_one_compiled_function(each_device, call):
    x = np.linspace(0, 1, 60)
    assert histo.explain(call, each_device.put(x)).count("func.func") == 1


def add_twice(x, bins, range):
    out = histo.histogram(x, bins, (0, 1))[0]
    return histo.histogram(x, bins, range, out=out)


# Each takes floats, ids, and two floats.
CALLS = {
    "histc": lambda x, i, a, b: histo.histc(x, 7, a, b),
    "histc of 0 and a float": lambda x, i, a, b: histo.histc(x, 7, 0, b),
    "histc with no range": lambda x, i, a, b: histo.histc(x, 7, dtype=np.int32),
    "histc by keywords": lambda x, i, a, b: histo.histc(max=b, input=x, min=a),
    "bincount": lambda x, i, a, b: histo.bincount(i),
    "bincount with weights": lambda x, i, a, b: histo.bincount(i, x, 3),
    "bincount with a mask": lambda x, i, a, b: histo.bincount(i, where=x > a),
    "histogram": lambda x, i, a, b: histo.histogram(x, 4, (a, b)),
    "histogram with no range": lambda x, i, a, b: histo.histogram(x),
    "histogram of ids": lambda x, i, a, b: histo.histogram(i, 3, flow=True),
    "histogram into out": lambda x, i, a, b: add_twice(x, 4, None),
    "histogram in place": lambda x, i, a, b: add_twice(x, 200, (a, b)),
    "density": lambda x, i, a, b: histo.histogram(x, 4, density=True),
    "histogram2d": lambda x, i, a, b: histo.histogram2d(x, i, 2, [(a, b), None]),
    "histogram2d, one range": lambda x, i, a, b: histo.histogram2d(
        x, i, 2, [(a, b)] * 2
    ),
    "histogramdd": lambda x, i, a, b: histo.histogramdd(
        x[:48].reshape(-1, 2 + (a > 0)), 2
    ),
}

RAMP = np.linspace(0, 1, 60, dtype=np.float32)
VALUES = [
    (RAMP, np.arange(60) % 5, 0.25, 0.75),
    (RAMP[:50] * 3, np.arange(50) % 11, -1.0, 2.5),
    (RAMP * 0, np.zeros(60, int), 0.5, 0.5),
    (RAMP, np.arange(60) - 1, 0.75, 0.25),
    (RAMP + np.float32(1e7), np.arange(60) << 15, 1e7, 1e7 + 1),
    (np.where(RAMP > 0.5, np.nan, RAMP), np.arange(60), 0.5, np.inf),
    (RAMP, np.arange(60), np.nan, 1.0),
    (RAMP, np.arange(60), 0.0, 0.0),
    (RAMP[:55] - 9, np.arange(55) % 2, 9.0, 10.0),
]


def get_outcome(framework, call, *arguments):
    try:
        with np.errstate(all="ignore"):
            return fetch(framework, call(*arguments))
    except (ValueError, RuntimeError) as error:
        return np.array(repr(error))


@pytest.mark.parametrize("name", CALLS)
def test_a_call_does_not_depend_on_earlier_ones(each_device, name):
    cases = [(*map(each_device.put, case[:2]), *case[2:]) for case in VALUES]
    plans, expected = get_plans(cases[0][0]), []
    for case in cases:
        plans.cache_clear()
        expected.append(get_outcome(each_device, CALLS[name], *case))
    for first in reversed(cases):
        plans.cache_clear()
        get_outcome(each_device, CALLS[name], *first)
        outcomes = [get_outcome(each_device, CALLS[name], *case) for case in cases]
        assert_same(outcomes, expected)


def test_edges_are_checked_in_every_call():
    x = np.arange(5.0)
    for edges in ([0, 1, 4], [1, 3, 3], [0, 1, 2, 3, 4], [0, 1, 2, 4]):
        edges = np.array(edges, float)
        assert_same(histo.histogram(x, edges), np.histogram(x, edges))
        assert_same(histo.histogram(bins=edges, a=x), np.histogram(x, edges))
    for edges in ([0, 2, 1.0], [0, np.nan, 1]):
        with pytest.raises(ValueError, match="monotonic"):
            histo.histogram(x, np.array(edges))
    for size in (5, 6, 7):
        x = np.arange(float(size))
        assert_same(histo.histogram(x, x + 0), np.histogram(x, x))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("is_given", [True, False])
def test_edges_a_few_floats_apart(each_device, dtype, is_given):
    def count(floats, bins):
        x = 1 + np.arange(floats + 1, dtype=dtype) * np.finfo(dtype).eps
        range = (1.0, float(x[-1])) if is_given else None
        result = histo.histogram(each_device.put(x), bins, range)
        edges = np.histogram_bin_edges(x, bins, range)
        assert_same(fetch(each_device, result), np.histogram(x, edges))

    for floats in (64, 65, 100, 255):
        count(floats, 64)
    with pytest.raises(ValueError, match="`bins`: Too many"):
        count(63, 64)


@pytest.mark.parametrize("density", [False, True])
@pytest.mark.parametrize("bins", [3, np.int8(3), [3, 2], (3, np.int64(2)), [3, [0, 1]]])
@pytest.mark.parametrize(
    "bounds",
    [
        (0, 1),
        [0.1, 0.7],
        (np.float32(0.1), np.float32(0.7)),
        (np.float32(0.1), 0.7),
        np.array([0.1, 0.7]),
        (0.5, 0.5),
        (0, 2**60),
        (-1e300, 1e300),
        (0, 1e-35),
    ],
)
def test_bins_and_ranges_of_every_type(each_device, bins, bounds, density):
    x, rtol = np.linspace(0, 1, 61), 1e-12 * density
    given, arguments = each_device.put(x), (bins, [(0, 1), bounds], density)
    result = histo.histogram2d(given, given, *arguments)
    assert_same(fetch(each_device, result), np.histogram2d(x, x, *arguments), rtol)
    result = histo.histogram(given, 3, bounds, density)
    expected = np.histogram(x, np.histogram_bin_edges(x, 3, bounds), density=density)
    assert_same(fetch(each_device, result), expected, rtol)


@pytest.mark.parametrize(
    ("bins", "range"),
    [
        (0, [(0, 1)] * 2),
        (-1, [(1, 0)] * 2),
        (2.0, [(0, 1)] * 2),
        (2**31, [(0, 1)] * 2),
        (2**16, [(0, 1)] * 2),
        (10**400, [(0, 1)] * 2),
        ([2, 2, 2], [(0, 1)] * 2),
        (2, [(0, 1)]),
        (2, [(0, 1)] * 3),
        (2, [(0, 1), (0, 1, 2)]),
        (2, [(0, 1), (1, 0)]),
        (2, [(0, 1), (0, np.nan)]),
        (2, [(0, 1), (0, np.inf)]),
        (2, [(0, 1), (0, 10**400)]),
        (2, [(0, 1), "ab"]),
    ],
)
def test_numbers_that_are_not_valid(each_device, bins, range):
    points = each_device.put(np.zeros((4, 2)))
    with pytest.raises((TypeError, ValueError, OverflowError), match="`(bins|range)`"):
        histo.histogramdd(points, bins, range)


def test_equal_arguments_of_other_types_are_checked():
    ids = np.arange(3)
    assert histo.bincount(ids, length=2).tolist() == [1, 1]
    with pytest.raises(TypeError, match="`length`"):
        histo.bincount(ids, length=2.0)


def test_a_wrong_keyword_is_named_and_the_right_ones_are_shown():
    with pytest.raises(TypeError, match="^got an unexpected keyword argument 'flaw'"):
        histo.histogram([1], flaw=True)
    for function in (histo.histogram, histo.histogramdd, histo.histc, histo.bincount):
        assert {"axis", "flow", "out"} < inspect.signature(function).parameters.keys()


def test_a_negated_view_is_read_as_its_values():
    import torch

    x = torch.tensor([0.25j, -0.75j, -0.75j]).conj().imag
    assert x.is_neg()
    assert histo.histc(x, 2, -1, 1).tolist() == [1, 2]
    assert histo.histogram2d(-x, x, 2, [(-1, 1)] * 2)[0].tolist() == [[0, 2], [1, 0]]
    assert histo.bincount(torch.tensor([0, 1, 1]), x).tolist() == [-0.25, 1.5]
    assert histo.segment_sum(x, torch.tensor([0, 1, 1]), 2).tolist() == [-0.25, 1.5]
    assert histo.quantile(x, 0).item() == -0.25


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
