"""Both switches, on the samples that PyTorch tests its own ops with."""

import functools

import pytest

import histo

torch = pytest.importorskip("torch")
REPLACED = """histc bincount scatter_add index_add index_put median nanmedian quantile
kthvalue unique scatter_reduce.sum scatter_reduce.mean scatter_reduce.amin
scatter_reduce.amax index_reduce.mean index_reduce.amin index_reduce.amax""".split()


@functools.cache
def get_info(name):
    from torch.testing._internal.common_methods_invocations import op_db

    return next(info for info in op_db if info.full_name == name)


def get_calls(name, device, dtypes=(torch.float32, torch.float64, torch.int64)):
    info = get_info(name)
    for dtype in set(dtypes) & info.supported_dtypes(device):
        for sample in info.sample_inputs(device, dtype):
            args, kwargs = (sample.input, *sample.args), sample.kwargs
            yield args, kwargs
            # The switches leave a call with `alpha` alone.
            if "alpha" in kwargs:
                yield args, {}


def assert_same(name, found, expected, args, kwargs):
    # Of equal samples, PyTorch may give the place of any.
    if name in ("median", "kthvalue") and isinstance(expected, tuple) and args[0].ndim:
        given = args[1 + (name == "kthvalue") :]
        dim = given[0] if given else kwargs.get("dim", -1)
        places = found[1] if found[1].ndim == args[0].ndim else found[1].unsqueeze(dim)
        found = found[0], args[0].gather(dim, places).view_as(found[0])
        expected = expected[0], expected[0]
    tolerance = {"rtol": 1e-4, "atol": 1e-5} if name == "histogram" else {}
    torch.testing.assert_close(found, expected, equal_nan=True, **tolerance)


@pytest.mark.parametrize("name", REPLACED)
def test_accelerate(device, name):
    op, told = get_info(name).op, ""
    calls = [
        (args, kwargs, op(*args, **kwargs)) for args, kwargs in get_calls(name, device)
    ]
    with histo.accelerate(device=device, always=True):
        for args, kwargs, expected in calls:
            assert_same(name, op(*args, **kwargs), expected, args, kwargs)
            told += "" if "Took" in told else histo.explain(op, *args, **kwargs)
    assert "Took" in told or name == "index_put"


@pytest.mark.parametrize("name", ["scatter_add", "index_add", "median", "kthvalue"])
def test_accelerate_keeps_the_errors(name):
    info = get_info(name)
    with histo.accelerate(device="cpu", always=True):
        for error in info.error_inputs("cpu"):
            sample = error.sample_input
            with pytest.raises(error.error_type, match=error.error_regex):
                info.op(sample.input, *sample.args, **sample.kwargs)


@pytest.mark.parametrize("name", [*REPLACED, "histogram", "argsort"])
def test_the_backend(device, name, without_codegen):
    if (name, device) == ("histogram", "cuda"):
        pytest.skip("PyTorch has no result to compare with")
    op, told = getattr(torch, name.partition(".")[0]), ""
    dtype = torch.int64 if name in ("bincount", "unique", "argsort") else torch.float32
    calls = list(get_calls(name, device, [dtype]))
    for args, kwargs in calls[:: 1 + len(calls) // 20]:
        torch.compiler.reset()
        compiled = torch.compile(
            lambda args, kwargs: op(*args, **kwargs),
            backend="histo",
            # On a CPU, Dynamo 2.11 cannot trace a quantile that histo leaves.
            fullgraph=name != "quantile",
            options={"histo.always": True},
        )
        assert_same(name, compiled(args, kwargs), op(*args, **kwargs), args, kwargs)
        told += histo.explain(compiled, args, kwargs)
    assert "Took" in told or "Left" in told


@pytest.mark.parametrize("name", ["histogram", "histogramdd"])
def test_the_kernels_that_cuda_lacks(device, name):
    """On a CPU, the same functions are called directly."""
    from torch.utils._pytree import tree_map_only

    from histo._pytorch.switches import histograms

    def histogramdd(x, bins, **keywords):
        bins = [bins] * x.shape[-1] if isinstance(bins, int) else bins
        if isinstance(bins[0], int):
            bins = histograms.find_edges(x, bins, range=keywords.pop("range", None))
        return histograms.count_between(x, bins, **keywords), bins

    op = getattr(torch, name)
    ours = (
        op
        if device == "cuda"
        else histograms.histogram
        if name == "histogram"
        else histogramdd
    )
    with histo.accelerate():
        for (x, bins), kwargs in get_calls(name, "cpu"):
            # Some samples have edges in no order, which mean nothing.
            args = x, tree_map_only(torch.Tensor, lambda edges: edges.sort()[0], bins)
            moved = tree_map_only(torch.Tensor, lambda t: t.to(device), (args, kwargs))
            found, expected = ours(*moved[0], **moved[1]), op(*args, **kwargs)
            torch.testing.assert_close(
                tuple(found),
                tuple(expected),
                equal_nan=True,
                check_device=False,
                rtol=1e-4,
                atol=1e-5,
            )
