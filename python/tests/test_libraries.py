"""Some of the benchmark's jobs of other people's code, at toy sizes."""

import sys
import warnings
from pathlib import Path

import pytest

torch = pytest.importorskip("torch")
for library in ("torch_geometric", "torchmetrics", "torchvision", "transformers"):
    pytest.importorskip(library)
sys.path.append(str(Path(__file__).parents[1] / "benchmarks"))


@pytest.mark.parametrize(
    "name, eager, compiled",
    [
        ("GCNConv, training", "scatter_add_", "index_add in the backward"),
        ("GATConv with 8 heads, training", "scatter_reduce_.two", "scatter_reduce"),
        ("global_mean_pool", "scatter_add_", "scatter_add"),
        ("Qwen3-MoE block, inference", "histc", "sort"),
        ("Balancing loss, masked", "scatter_add_", "scatter_add"),
        ("multiclass_confusion_matrix", "_unique2", None),
        ("equalize, 64 images", "scatter_add_", "scatter_add"),
        (
            "EmbeddingBag, training",
            "_embedding_bag_backward",
            "_embedding_bag_backward",
        ),
        ("HistogramObserver", "histc", None),
    ],
)
def test_a_job_keeps_its_results(device, name, eager, compiled):
    import jobs
    import libraries

    torch.compiler.reset()
    torch.manual_seed(0)
    with warnings.catch_warnings(action="ignore"):
        with torch.device(device):
            job = libraries.JOBS[name](libraries.Sizes(are_toys=True))
        job = job._replace(compiles=compiled is not None)
        found = jobs.check(job, jobs.make_ways(job, device, always=True))
    for way, op in ({"accelerate": eager, "backend": compiled}).items():
        if op:
            assert found[way]["agrees"]
            assert any(note.startswith(f"Took {op}") for note in found[way]["notes"])


def test_the_comparison_sees_a_difference():
    import jobs

    x = torch.arange(1000.0)
    assert jobs.agree([x], [x.clone()], 1e-3)
    for other in (x * 1.01, x.double(), x.roll(1).long()):
        assert not jobs.agree([other], [x], 1e-3)
    assert not jobs.agree([x.long() + (x == 5)], [x.long()], 1e-3)
