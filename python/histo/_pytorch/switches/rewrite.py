"""Finds the histograms in one of Inductor's graphs, and hands them to histo."""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch.fx import Node

from histo._core.costs import Costs, Declined, Work, require
from histo._core.dtypes import Array
from histo._pytorch import ops
from histo._pytorch.private import get_hint
from histo._pytorch.switches import graph_counts, graph_ops, scatters
from histo._pytorch.switches.graph import (
    erase_if_unused,
    estimate_peak_bytes,
    fill_in,
    get_examples,
    get_name,
    insert,
)
from histo._pytorch.switches.graph_scatters import ScatterRewrite
from histo._pytorch.switches.graph_sorts import Sorts
from histo._pytorch.switches.kernels import OPS, get_aten_op
from histo._pytorch.switches.rules import INDICES, REALS

_SCATTERS: dict[str, Callable[..., scatters.Scatter]] = {
    "scatter_add": scatters.read_scatter,
    "scatter_reduce": scatters.read_scatter,
    "index_add": scatters.read_index,
    "index_reduce": scatters.read_index,
    "index_put": scatters.read_put,
    "_unsafe_index_put": scatters.read_put,
}
_COUNTS = {
    "histc": graph_counts.take_histc,
    "bincount": graph_counts.take_bincount,
    "sum": graph_counts.take_one_hot,
    "mean": graph_counts.take_one_hot,
}
_DECOMPOSED = ("index_add", "index_reduce", "embedding_dense_backward")
"""Inductor makes other scatters of these. A note names the one that was called."""
_TWINS = {get_aten_op(name): name for name in graph_ops.TWINS}


def _take_whole(node: Node, costs: Costs) -> str:
    name = _TWINS[node.target]
    args, kwargs = get_examples((node.args, node.kwargs))
    if name in OPS:
        reason = OPS[name].rule(costs, *args, **kwargs).reason
    elif args[0].is_cuda:
        reason = "PyTorch has no kernel for it"
    else:
        require(args[0].dtype in REALS, "PyTorch refuses the dtype")
        bins = get_hint(get_examples(node)[0].numel())
        reason = costs.weigh(Work("histogram", get_hint(args[0].numel()), bins))
    node.target = graph_ops.TWINS[name]
    return reason


class Rewriter:
    """A `take` function replaces a node and says why, or raises `Declined`. It gives
    None if the node is no candidate."""

    def __init__(self, graph: torch.fx.Graph, takes_all: bool) -> None:
        self.graph, self.takes_all, self.sorts = graph, takes_all, Sorts()
        self.notes: list[str] = []
        self.narrowed: dict[tuple[Node, int], Node] = {}
        inputs = graph.find_nodes(op="placeholder")
        self.peak_bytes = estimate_peak_bytes(graph)
        self.is_backward = any(node.name.startswith("tangents") for node in inputs)

    def run(self) -> None:
        # A sort also counts its ids, so it has to be known when a count is met.
        for node in list(self.graph.nodes):
            if get_name(node) == "sort" and get_examples(node.args[0]).dtype in INDICES:
                self._try(node, self.sorts.take)
        for node in list(self.graph.nodes):
            name = get_name(node)
            if name in _SCATTERS:
                self._try(node, self._take_scatter)
            elif name == "_unsafe_masked_index_put_accumulate":
                self._try(node, self._take_masked_scatter)
            elif name in _COUNTS:
                self._try(node, functools.partial(_COUNTS[name], self.sorts))
            elif node.target in _TWINS:
                self._try(node, _take_whole)
            elif node.target is ops.OP:
                node.target = graph_ops.run

    def _try(self, node: Node, take: Callable[[Node, Costs], str | None]) -> None:
        if not node.users:
            return
        device = get_examples(node.args[0]).device.type
        if device not in ("cpu", "cuda"):
            return
        called = getattr(node.meta.get("original_aten"), "overloadpacket", None)
        name = getattr(called, "__name__", "")
        name = name if name in _DECOMPOSED else get_name(node)
        name += " in the backward" * self.is_backward
        try:
            if reason := take(node, Costs(device, self.takes_all, is_compiled=True)):
                self.notes.append(f"Took {name}: {reason}.")
        except Declined as refusal:
            self.notes.append(f"Left {name} to Inductor: {refusal}.")

    def _take_scatter(self, node: Node, costs: Costs) -> str | None:
        read = _SCATTERS[get_name(node)]
        if read is scatters.read_put and not fill_in(node, None, None, False)[3]:
            return None
        return self._replace_scatter(node, read(*node.args, **node.kwargs), costs)

    def _take_masked_scatter(self, node: Node, costs: Costs) -> str:
        """Newer releases make this of an embedding's backward."""
        target, mask, indices, values = node.args
        scatter = scatters.read_put(target, indices, values, accumulate=True)

        def unmask(target: Array, mask: Array, ids: Array, values: Array) -> Any:
            bins = target.shape[scatter.dim]
            return ids.clamp(-bins, bins - 1), values.where(mask, 0)

        ids, values = insert(node, unmask, target, mask, scatter.index, values)
        try:
            return self._replace_scatter(
                node, scatter._replace(index=ids, values=values), costs
            )
        except Declined:
            erase_if_unused(ids)
            erase_if_unused(values)
            raise

    def _replace_scatter(
        self, node: Node, scatter: scatters.Scatter, costs: Costs
    ) -> str:
        rewrite = ScatterRewrite(node, scatter, self.narrowed)
        if reason := graph_counts.take_ones(self.sorts, node, scatter):
            return reason
        reason = rewrite.weigh(costs, self.peak_bytes)
        rewrite.apply()
        return reason
