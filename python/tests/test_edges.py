"""Samples on and beside bin edges, against NumPy and PyTorch."""

import numpy as np
import pytest
import torch
from checks import assert_same, fetch
from hypothesis import assume, given
from hypothesis import strategies as st

import histo

FLOATS = st.sampled_from([np.float32, np.float64])
DTYPES = st.sampled_from([np.float32, np.float64, np.int8, np.uint16, np.int64])
BINS = st.one_of(st.integers(1, 20), st.integers(1, 3000))
SPECIALS = [np.nan, np.inf, -np.inf, 0.0, -0.0, 1e-45]


@st.composite
def ranges(draw):
    lo = draw(st.one_of(st.integers(-100, 100), st.floats(-1e6, 1e6)))
    width = draw(st.one_of(st.integers(1, 1000), st.floats(1e-3, 1e6)))
    return lo, lo + width


def around(edges, dtype):
    if np.issubdtype(dtype, np.integer):
        limits = np.iinfo(dtype)
        near = np.floor(edges)[:, None] + [-1, 0, 1]
        return near.clip(limits.min, limits.max).astype(dtype).ravel()
    at = np.asarray(edges, dtype)
    return np.concatenate(
        [at, *(np.nextafter(at, dtype(e)) for e in (-np.inf, np.inf))]
    )


def compare(framework, name, *samples, **options):
    placed = map(framework.put, samples)
    try:
        expected = getattr(np, name)(*samples, **options)
    except ValueError:
        with pytest.raises(ValueError, match="`(a|bins|range)`"):
            getattr(histo, name)(*placed, **options)
        return
    assert_same(fetch(framework, getattr(histo, name)(*placed, **options)), expected)


@given(DTYPES, BINS, ranges(), st.sampled_from([None, np.float32, np.float64]))
def test_a_given_range(each_device, dtype, bins, range, bound_type):
    range = tuple(map(bound_type, range)) if bound_type else range
    x = around(np.linspace(*range, bins + 1), dtype)
    if x.dtype.kind == "f":
        x = np.append(x, np.array(SPECIALS, dtype))
    try:
        edges = np.histogram_bin_edges(x, bins, range)
    except ValueError:
        return compare(each_device, "histogram", x, bins=bins, range=range)
    assert_same(
        fetch(each_device, histo.histogram(each_device.put(x), bins, range)),
        np.histogram(x, edges),
    )


@given(DTYPES, BINS, ranges())
def test_the_range_of_the_samples(each_device, dtype, bins, range):
    ends = around(np.array(range, float), dtype)
    lo, hi = ends.min(), ends.max()
    x = around(np.linspace(lo, hi, bins + 1), dtype).clip(lo, hi)
    compare(each_device, "histogram", x, bins=bins)


@given(DTYPES, FLOATS, st.lists(st.floats(width=32, allow_nan=False), min_size=2))
def test_explicit_edges(each_device, dtype, edge_type, edges):
    edges = np.sort(np.array(edges, edge_type))
    with np.errstate(over="ignore"):
        x = around(edges.clip(-(2**50), 2**50) if dtype == np.int64 else edges, dtype)
    compare(each_device, "histogram", x, bins=edges)


@pytest.mark.parametrize("bins", [1, 2, 16, 257, 20000])
@pytest.mark.parametrize("power", [1, 1.01, 2, 30])
def test_each_way_to_search_edges(each_device, bins, power):
    edges = np.linspace(0, 1, bins + 1) ** power
    compare(each_device, "histogram", around(edges, np.float64), bins=edges)


@given(FLOATS, st.integers(1, 30), st.integers(1, 30), ranges(), st.booleans())
def test_two_dimensions(each_device, dtype, rows, columns, range, is_given):
    x, y = np.meshgrid(
        around(np.linspace(*range, rows + 1), dtype),
        around(np.linspace(0, 1, columns + 1), dtype),
    )
    range = [range, (0, 1)] if is_given else None
    options = {"bins": (rows, columns), "range": range}
    compare(each_device, "histogram2d", x.ravel(), y.ravel(), **options)


@pytest.mark.parametrize("range", [(0.1, 0.7), (-1.3, 2.9), (1e-3, 1e3)])
def test_bounds_in_arrays_keep_their_64_bits(framework, range):
    x = around(np.linspace(*range, 38), np.float32)
    counts, edges = np.histogram(x, 37, range)
    compare(framework, "histogram", x, bins=37, range=range)
    bounds = [framework.put(np.array([bound])) for bound in range]
    result = histo.histogram(framework.put(x[None]), 37, bounds, axis=1)
    assert_same(fetch(framework, result), (counts[None], edges[None]))


@given(FLOATS, BINS, ranges(), st.booleans())
def test_histc(each_device, dtype, bins, range, is_given):
    assume(dtype(range[0]) < dtype(range[1]))
    x = around(np.linspace(*range, bins + 1), dtype)
    bounds = range if is_given else ()
    assert_same(
        each_device.get(histo.histc(each_device.put(x), bins, *bounds)),
        torch.histc(torch.from_numpy(x), bins, *bounds),
    )


@given(st.lists(st.integers(0, 300)), st.integers(0, 400), st.booleans())
def test_bincount(each_device, ids, minlength, is_weighted):
    x = np.array(ids, np.int32)
    weights = x * 0.5 - 3 if is_weighted else None
    counts = histo.bincount(each_device.put(x), each_device.put(weights), minlength)
    expected = np.bincount(x, weights, minlength)
    assert_same(each_device.get(counts), expected.astype(float if is_weighted else int))


@pytest.mark.parametrize("zeros", [[0.0, -0.0], [-0.0, 0.0], [0.0, 0.0, -0.0] * 9])
def test_edges_that_are_zeros_of_both_signs(each_device, zeros):
    x = np.tile(np.float32([-0.5, -0.0, 0.0, 0.5]), 2048)
    compare(each_device, "histogram", x, bins=np.float32([-1, *zeros, 1]))
