"""Both switches, on the samples that PyTorch tests its own ops with."""

import functools

import pytest

import histo

torch = pytest.importorskip("torch")
REPLACED = (
    "histc bincount scatter_add index_add index_put median nanmedian quantile".split()
)


@functools.cache
def get_info(name):
    from torch.testing._internal.common_methods_invocations import op_db

    return next(
        info for info in op_db if (info.name, info.variant_test_name) == (name, "")
    )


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
    # Of equal medians, PyTorch may give the place of any.
    if name == "median" and isinstance(expected, tuple):
        dim = args[1] if args[1:] else kwargs["dim"]
        places = found[1] if found[1].ndim == args[0].ndim else found[1].unsqueeze(dim)
        found = found[0], args[0].gather(dim, places).view_as(found[0])
        expected = expected[0], expected[0]
    torch.testing.assert_close(found, expected, equal_nan=True)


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


@pytest.mark.parametrize("name", ["scatter_add", "index_add", "median"])
def test_accelerate_keeps_the_errors(name):
    info = get_info(name)
    with histo.accelerate(device="cpu", always=True):
        for error in info.error_inputs("cpu"):
            sample = error.sample_input
            with pytest.raises(error.error_type, match=error.error_regex):
                info.op(sample.input, *sample.args, **sample.kwargs)


@pytest.mark.parametrize("name", [*REPLACED, "histogram", "argsort"])
def test_the_backends_rewriting(device, name):
    """Inductor would take seconds for each sample, so the graph runs as it is."""
    from histo._pytorch.switches.costs import Costs
    from histo._pytorch.switches.rewrite import Rewriter

    if (name, device) == ("histogram", "cuda"):
        pytest.skip("PyTorch has no result to compare with")
    if (name, device) == ("quantile", "cpu"):
        pytest.skip("Dynamo cannot trace it")
    notes = []

    def rewrite(graph, inputs):
        rewriter = Rewriter(graph.graph, Costs(takes_all=True))
        rewriter.run()
        notes.extend(rewriter.notes)
        graph.recompile()
        return graph

    op = getattr(torch, name)
    calls = list(
        get_calls(name, device, [torch.int64 if name == "bincount" else torch.float32])
    )
    for args, kwargs in calls[:: 1 + len(calls) // 25]:
        torch.compiler.reset()
        compiled = torch.compile(
            lambda args, kwargs: op(*args, **kwargs),
            backend=rewrite,
            fullgraph=True,
        )
        assert_same(name, compiled(args, kwargs), op(*args, **kwargs), args, kwargs)
    assert notes or name == "nanmedian"


@pytest.mark.parametrize("name", ["histogram", "histogramdd"])
def test_the_kernels_that_cuda_lacks(device, name):
    """On a CPU, the same functions are called directly."""
    from torch.utils._pytree import tree_map_only

    from histo._pytorch.switches import aten

    def histogramdd(x, bins, **keywords):
        bins = [bins] * x.shape[-1] if isinstance(bins, int) else bins
        if isinstance(bins[0], int):
            bins = aten.find_edges(x, bins, range=keywords.pop("range", None))
        return aten.count_between(x, bins, **keywords), bins

    op = getattr(torch, name)
    ours = (
        op
        if device == "cuda"
        else aten.histogram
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
