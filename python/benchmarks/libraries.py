"""Other people's PyTorch code, with its default arguments, as jobs to time.

Weights are random. Ids follow a power law, as tokens, classes and degrees do, unless
a job's name says that they are flat.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
import torch_geometric.nn as gnn
import torch_geometric.utils as graphs
import torchmetrics.functional as metrics
import torchvision
import transformers
from torch.ao.quantization.observer import HistogramObserver
from torchmetrics.functional import classification, clustering
from torchvision.transforms.v2 import functional as images
from transformers.models.qwen3_moe import modeling_qwen3_moe as qwen


class Job(NamedTuple):
    function: Callable[..., Any]
    arguments: Sequence[Any]
    trains: bool = False
    """Whether it also goes backward, to its parameters and arguments."""
    compiles: bool = True
    """False if the data decide its Python, so that nobody would compile it."""
    tolerance: float = 1e-3
    """How far float32 results may differ, as a share of their norm."""


class Sizes(NamedTuple):
    """The real sizes, or toy ones for a test."""

    are_toys: bool = False

    def pick(self, real: int, toy: int) -> int:
        return toy if self.are_toys else real


def draw_ids(bins: int, *shape: int, is_flat: bool = False) -> torch.Tensor:
    """Zipf's law, with the frequent ids anywhere."""
    if is_flat:
        return torch.randint(bins, shape)
    ranks = ((bins + 1) ** torch.rand(shape, dtype=torch.float64)).long() - 1
    return torch.randperm(bins)[ranks.clamp(max=bins - 1)]


# torch-geometric


class Graph(NamedTuple):
    """By default it is like ogbn-arxiv, with a top degree near 13,000."""

    nodes: int = 169_343
    edges: int = 2_315_598
    is_flat: bool = False

    def draw(self, sizes: Sizes, width: int) -> tuple[Any, Any]:
        """Features and edges."""
        nodes, edges = sizes.pick(self.nodes, 50), sizes.pick(self.edges, 400)
        ranks = torch.rand(2, edges, dtype=torch.float64) ** (
            1 if self.is_flat else 2.3
        )
        return torch.randn(nodes, width), torch.randperm(nodes)[(nodes * ranks).long()]


_ARXIV = Graph()


def convolve(
    make: Callable[[], Any], trains: bool, sizes: Sizes, graph: Graph = _ARXIV
) -> Job:
    features, edges = graph.draw(sizes, 128)
    return Job(make(), [features.requires_grad_(trains), edges], trains)


def pool(function: Callable[..., Any], sizes: Sizes) -> Job:
    """Molecules of about 26 atoms."""
    atoms = torch.randint(16, 37, (sizes.pick(8192, 8),))
    batch = torch.repeat_interleave(atoms)
    return Job(function, [torch.randn(len(batch), 256), batch])


def scatter_messages(reduce: str, dtype: torch.dtype, sizes: Sizes) -> Job:
    nodes, edges = _ARXIV.draw(sizes, 1)
    messages = torch.randn(edges.shape[1], 64, dtype=dtype)
    return Job(graphs.scatter, [messages, edges[1], 0, len(nodes), reduce])


def normalize_attention(sizes: Sizes) -> Job:
    nodes, edges = _ARXIV.draw(sizes, 1)
    scores = torch.randn(edges.shape[1], 8, requires_grad=True)
    return Job(graphs.softmax, [scores, edges[1], None, len(nodes)], trains=True)


def count_degrees(sizes: Sizes) -> Job:
    nodes, edges = _ARXIV.draw(sizes, 1)
    return Job(graphs.degree, [edges[1], len(nodes)])


# transformers


def route(trains: bool, sizes: Sizes) -> Job:
    width = sizes.pick(2048, 32)
    config = transformers.Qwen3MoeConfig(
        hidden_size=width,
        moe_intermediate_size=sizes.pick(768, 16),
        num_experts=sizes.pick(128, 16),
        experts_implementation="grouped_mm",
    )
    block = qwen.Qwen3MoeSparseMoeBlock(config).bfloat16()
    for weights in block.parameters():
        torch.nn.init.normal_(weights, std=0.02)
    tokens = torch.randn(1, sizes.pick(4096, 24), width, dtype=torch.bfloat16)
    return Job(block, [tokens.requires_grad_(trains)], trains)


def balance(is_masked: bool, sizes: Sizes) -> Job:
    length = sizes.pick(2048, 8)
    logits = tuple(torch.randn(8 * length, 128) + torch.randn(128) for _ in range(8))
    mask = torch.arange(length) < torch.randint(length // 2, length, (8, 1))
    arguments = [logits, 128, 8, mask.long() if is_masked else None]
    return Job(qwen.load_balancing_loss_func, arguments)


class FirstOutput(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, given: torch.Tensor) -> Any:
        return self.model(given)[0]


def prefill_mixtral(sizes: Sizes) -> Job:
    config = transformers.MixtralConfig(
        hidden_size=sizes.pick(4096, 64),
        intermediate_size=sizes.pick(14336, 64),
        num_hidden_layers=1,
        experts_implementation="eager",
    )
    model = transformers.AutoModel.from_config(config, dtype=torch.bfloat16)
    tokens = draw_ids(config.vocab_size, 2, sizes.pick(2048, 8))
    return Job(FirstOutput(model), [tokens], compiles=False)


def train_on_text(config: Any, sizes: Sizes) -> Job:
    model = transformers.AutoModel.from_config(config, dtype=torch.bfloat16)
    tokens = draw_ids(config.vocab_size, sizes.pick(32, 2), sizes.pick(512, 8))
    return Job(FirstOutput(model), [tokens], trains=True)


def train_swin(sizes: Sizes) -> Job:
    """It looks its position biases up in a table."""
    config = transformers.SwinConfig(depths=[1, 1], num_heads=[3, 6], drop_path_rate=0)
    pixels = torch.randn(sizes.pick(32, 1), 3, 224, 224)
    return Job(FirstOutput(transformers.SwinModel(config)), [pixels], trains=True)


# torchmetrics


def segment(function: Callable[..., Any], sizes: Sizes) -> Job:
    """Regions of one of 150 classes. Most pixels are predicted right."""
    side = sizes.pick(32, 1)
    labels = draw_ids(150, 64, 16, 16).repeat_interleave(side, 1)
    labels = labels.repeat_interleave(side, 2)
    is_right = torch.rand(labels.shape) < 0.8
    return Job(function, [labels.where(is_right, draw_ids(150, *labels.shape)), labels])


def score(function: Callable[..., Any], sizes: Sizes) -> Job:
    """An overconfident classifier's."""
    logits = torch.randn(sizes.pick(4_000_000, 500))
    arguments = [logits.mul(3).sigmoid(), logits.sigmoid().bernoulli().long()]
    # PyTorch's sums of a million floats drift by about a percent.
    return Job(function, arguments, tolerance=0.03)


def compare_clusters(sizes: Sizes) -> Job:
    labels = draw_ids(100, 2, sizes.pick(4_000_000, 500))
    return Job(clustering.normalized_mutual_info_score, [*labels], compiles=False)


def correlate_ranks(sizes: Sizes) -> Job:
    return Job(metrics.spearman_corrcoef, [*torch.randn(2, sizes.pick(50_000, 50))])


# torchvision


def equalize(count: int, sizes: Sizes) -> Job:
    pixels = torch.randn(sizes.pick(count, 2), 3, 224, 224).mul(40).add(110)
    return Job(images.equalize, [pixels.clamp(0, 255).byte()])


def classify(sizes: Sizes) -> Job:
    pixels = torch.randn(sizes.pick(64, 1), 3, 224, 224)
    return Job(torchvision.models.resnet18().eval(), [pixels])


# PyTorch's own


def embed(is_flat: bool, sizes: Sizes) -> Job:
    layer = torch.nn.Embedding(sizes.pick(50_257, 50), sizes.pick(768, 16))
    tokens = draw_ids(layer.num_embeddings, sizes.pick(64, 2), 1024, is_flat=is_flat)
    return Job(layer, [tokens], trains=True)


def embed_bags(sizes: Sizes) -> Job:
    layer = torch.nn.EmbeddingBag(sizes.pick(1_000_000, 50), 64)
    items = draw_ids(layer.num_embeddings, sizes.pick(16_384, 8), 50)
    return Job(layer, [items], trains=True)


def look_up(function: Callable[..., Any], sizes: Sizes) -> Job:
    table = torch.randn(sizes.pick(100_000, 50), 64, requires_grad=True)
    ids = draw_ids(len(table), sizes.pick(2**20, 400))
    return Job(function, [table, ids], trains=True)


def update_table(sizes: Sizes) -> Job:
    def update(table: Any, ids: Any, rows: Any) -> Any:
        # These rows add nothing, so that every call has the same result.
        return table.index_add_(0, ids, rows)[:1024]

    table = torch.randn(sizes.pick(2**23, 4096), 128)
    ids = draw_ids(len(table), sizes.pick(2**17, 64), is_flat=True)
    return Job(update, [table, ids, torch.randn(len(ids), 128) * 1e-20])


def observe(sizes: Sizes) -> Job:
    def calibrate(*batches: torch.Tensor) -> Any:
        observer = HistogramObserver().to(batches[0].device)
        for batch in batches:
            observer(batch)
        return observer.histogram

    batches = torch.randn(4, sizes.pick(32, 1), 64, 56, 56).relu()
    return Job(calibrate, [*batches], compiles=False)


def select(function: Callable[..., Any], sizes: Sizes) -> Job:
    return Job(function, [torch.randn(sizes.pick(2**24, 2**12))])


def filter_noise(sizes: Sizes) -> Job:
    def take_medians(pixels: Any) -> Any:
        return torch.nn.functional.unfold(pixels, 3, padding=1).median(1).values

    return Job(take_medians, [torch.randn(sizes.pick(16, 1), 1, 512, 512)])


def assign(sizes: Sizes) -> Job:
    def write(x: Any, places: Any, values: Any) -> Any:
        for _ in range(100):
            x[places] = values
        return x

    arguments = [torch.zeros(4096), torch.arange(64), torch.randn(64)]
    return Job(write, arguments, compiles=False)


_with = functools.partial
_GCN, _SAGE = _with(gnn.GCNConv, 128, 128), _with(gnn.SAGEConv, 128, 128)
_BERT = transformers.BertConfig(
    num_hidden_layers=2, hidden_dropout_prob=0, attention_probs_dropout_prob=0
)
_LLAMA = transformers.LlamaConfig(
    hidden_size=1024, intermediate_size=4096, num_hidden_layers=2, num_attention_heads=8
)

JOBS: dict[str, Callable[[Sizes], Job]] = {
    "GCNConv, inference": _with(convolve, _GCN, False),
    "GCNConv, training": _with(convolve, _GCN, True),
    "GCNConv, training, flat degrees": _with(
        convolve, _GCN, True, graph=Graph(is_flat=True)
    ),
    "GCNConv, training, 100,000 edges": _with(
        convolve, _GCN, True, graph=Graph(10_000, 100_000)
    ),
    "GraphConv, training, 500,000 edges": _with(
        convolve, _with(gnn.GraphConv, 128, 128), True, graph=Graph(50_000, 500_000)
    ),
    "SAGEConv, training": _with(convolve, _SAGE, True),
    "SAGEConv with maxima, inference": _with(convolve, _with(_SAGE, "max"), False),
    "GINConv, training": _with(
        convolve, lambda: gnn.GINConv(torch.nn.Linear(128, 128)), True
    ),
    "GATConv with 8 heads, training": _with(
        convolve, _with(gnn.GATConv, 128, 16, 8), True
    ),
    "global_mean_pool": _with(pool, gnn.global_mean_pool),
    "global_max_pool": _with(pool, gnn.global_max_pool),
    "scatter of maxima": _with(scatter_messages, "max", torch.float32),
    "scatter of bfloat16 sums": _with(scatter_messages, "sum", torch.bfloat16),
    "softmax over edges, training": normalize_attention,
    "degree": count_degrees,
    "Qwen3-MoE block, inference": _with(route, False),
    "Qwen3-MoE block, training": _with(route, True),
    "Balancing loss": _with(balance, False),
    "Balancing loss, masked": _with(balance, True),
    "Mixtral layer, eager experts": prefill_mixtral,
    "BERT, 2 layers, training": _with(train_on_text, _BERT),
    "Llama, 2 layers, training": _with(train_on_text, _LLAMA),
    "Swin, 2 blocks, training": train_swin,
    "multiclass_confusion_matrix": _with(
        segment, _with(classification.multiclass_confusion_matrix, num_classes=150)
    ),
    "multiclass_f1_score": _with(
        segment, _with(classification.multiclass_f1_score, num_classes=150)
    ),
    "binary_calibration_error": _with(score, classification.binary_calibration_error),
    "binary_auroc": _with(score, classification.binary_auroc),
    "normalized_mutual_info_score": compare_clusters,
    "spearman_corrcoef": correlate_ranks,
    "equalize, 8 images": _with(equalize, 8),
    "equalize, 64 images": _with(equalize, 64),
    "ResNet-18, inference": classify,
    "Embedding, training": _with(embed, False),
    "Embedding, training, flat ids": _with(embed, True),
    "EmbeddingBag, training": embed_bags,
    "w[ids], training": _with(look_up, lambda table, ids: table[ids]),
    "index_select, training": _with(look_up, lambda t, ids: t.index_select(0, ids)),
    "index_add_ to a large table": update_table,
    "HistogramObserver": observe,
    "kthvalue": _with(select, lambda x: x.kthvalue(len(x) // 10).values),
    "median": _with(select, lambda x: x.median()),
    "median filter of 3 by 3": filter_noise,
    "quantile": _with(select, lambda x: x.abs().quantile(0.999)),
    "quantile along an axis of 16": _with(
        select, lambda x: x.view(-1, 16).quantile(0.5, 1)
    ),
    "100 assignments by index": assign,
}
