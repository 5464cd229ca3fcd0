import numpy as np
import pytest
from checks import assert_same, fetch

import histo


def sort(ids, length, align=1):
    flat = ids.ravel().astype(np.int64)
    kept = np.flatnonzero((flat >= 0) & (flat < length))
    counts = np.bincount(flat[kept], minlength=length)
    offsets = np.concatenate([[0], np.cumsum(-(-counts // align) * align)])
    ranked = kept[np.argsort(flat[kept], kind="stable")]
    places = np.arange(len(kept)) + np.repeat(
        offsets[1:] - counts.cumsum() - (-counts % align), counts
    )
    order = np.full(ids.size + length * (align - 1), -1)
    position = np.full(ids.size, -1)
    order[places], position[ranked] = ranked, places
    return counts, offsets, order, position.reshape(ids.shape)


@pytest.mark.parametrize(
    ("shape", "length", "align"),
    [((0,), 3, 2), ((50, 8), 16, 4), ((9000,), 300, 1), ((20000,), 5000, 3)],
)
def test_all_four_parts(framework, random, shape, length, align):
    for _ in range(2):
        ids = random.integers(-1, length + 1, shape, dtype=np.int32)
        result = histo.sort_by_bin(framework.put(ids), length=length, align=align)
        assert_same(fetch(framework, result), sort(ids, length, align))


def test_the_order_is_a_stable_argsort(each_device, random):
    ids = random.zipf(1.3, 700_000) % 100_000
    order = histo.sort_by_bin(each_device.put(ids)).order
    assert_same(each_device.get(order), np.argsort(ids, kind="stable"))


def test_strided_ids_are_numbered_in_row_major_order(random):
    ids = random.integers(0, 5, (6, 7))
    for view in (ids.T, ids[::-1, ::2], ids[:, 1], ids[2, 2]):
        assert_same(histo.sort_by_bin(view, length=5), sort(np.array(view), 5))


def test_only_some_parts(framework):
    ids = framework.put(np.array([2, 0, 2], np.uint8))
    result = histo.sort_by_bin(
        ids, length=3, only=["position", "counts"], dtype="int32"
    )
    assert result.order is result.offsets is None
    assert_same(framework.get(result.counts), np.int32([1, 0, 2]))
    assert_same(framework.get(result.position), np.int32([1, 0, 2]))


@pytest.mark.parametrize(
    "keywords",
    [
        {"bins": 7},
        {"bins": 4, "range": (-1, 1)},
        {"bins": [-2, 0, 0.1, 3]},
        {"bins": 4, "range": (-1, 1), "outliers": "flow"},
    ],
)
def test_samples_are_binned_as_histogram_bins_them(framework, random, keywords):
    x = random.normal(size=(30, 10))
    counts, offsets, order, _ = fetch(
        framework, histo.sort_by_bin(framework.put(x), **keywords)
    )
    expected, edges = histo.histogram(x, **keywords)
    assert_same(counts, expected)
    for bin, (start, end) in enumerate(zip(offsets, offsets[1:])):
        own = histo.histogram(
            x.ravel()[order[start:end]], edges, flow="outliers" in keywords
        )[0]
        assert own[bin] == end - start
        assert (np.diff(order[start:end]) > 0).all()


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"length": 0}, "must be a bin"),
        ({"align": 0}, "at least 1"),
        ({"align": -1}, "at least 1"),
        ({"length": 2**31}, "the limit"),
        ({"length": 2**20, "align": 2**20}, "places"),
        ({"only": ["ranks"]}, "must name some of"),
        ({"dtype": "float32"}, "int32 or int64"),
        ({"range": (0, 1)}, "need `bins`"),
        ({"bins": 2, "length": 2}, "does not go with"),
    ],
)
def test_errors(keywords, message):
    with pytest.raises((TypeError, ValueError), match=message):
        histo.sort_by_bin([1, 0], **keywords)


def test_floats_are_no_ids():
    with pytest.raises(TypeError, match="must hold integers"):
        histo.sort_by_bin([0.5])


def test_dask(random):
    da = pytest.importorskip("dask.array")
    ids = random.integers(0, 9, 100)
    result = histo.sort_by_bin(da.from_array(ids, 30), length=8, align=2)
    assert_same(da.compute(*result), sort(ids, 8, 2))


def test_blocks_that_take_several_tiles(cuda):
    torch = pytest.importorskip("torch")
    ids = torch.randint(1000, (2**27 + 12345,), dtype=torch.int16, device=cuda)
    assert torch.equal(
        histo.sort_by_bin(ids, length=1000).order, ids.argsort(stable=True)
    )


@pytest.mark.parametrize(("length", "align"), [(256, 64), (7, 1), (600, 4), (600, 1)])
@pytest.mark.parametrize("samples", [0, 128, 9000])
def test_tile_bins(framework, random, length, align, samples):
    ids = random.integers(-1, length, samples)
    found = histo.sort_by_bin(
        framework.put(ids), length=length, align=align, tile_bins=True
    )
    firsts = framework.get(found.order)[::align]
    assert_same(framework.get(found.tile_bins), np.append(ids, -1)[firsts])
    plain = histo.sort_by_bin(ids, length=length, align=align)
    assert_same(fetch(framework, found[:4]), plain)
