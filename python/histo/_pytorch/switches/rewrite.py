"""Finds the histograms in one of Inductor's graphs, and hands them to histo."""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import torch
from torch.fx import Node

from histo._core.dtypes import Array
from histo._core.requests import Count, Order, Step
from histo._pytorch import ops, private
from histo._pytorch.private import are_surely_equal, get_hint
from histo._pytorch.switches import counts, graph_ops, scatters
from histo._pytorch.switches.costs import Costs, Overhead, Work
from histo._pytorch.switches.graph import (
    CONVERT,
    RESHAPES,
    count_bytes,
    count_inlined_bytes,
    find_bound,
    find_filling,
    find_ids,
    get_examples,
    get_name,
    insert,
    skip,
)
from histo._pytorch.switches.graph_scatters import ScatterRewrite
from histo._pytorch.switches.kernels import OPS
from histo._pytorch.switches.producers import fuse_samples
from histo._pytorch.switches.rules import INDICES, REALS, Declined, require

_MOST_EXACT_IDS = 2048
"""Up to so many, `histc` puts each id in the bin of that number, even in float32."""
_MOST_SORTED_BINS = 2**24
_SCATTERS: dict[str, Callable[..., scatters.Scatter]] = {
    "scatter_add": scatters.read_scatter,
    "scatter_reduce": scatters.read_scatter,
    "index_add": scatters.read_index,
    "index_reduce": scatters.read_index,
    "index_put": scatters.read_put,
    "_unsafe_index_put": scatters.read_put,
}
_DECOMPOSED = ("index_add", "index_reduce", "embedding_dense_backward")
_TWINS = {graph_ops.get_aten_op(name): name for name in graph_ops.TWINS}

_Take: TypeAlias = Callable[[Node, Costs], str | None]
"""Replaces a node, and says why. It gives None if the node is no candidate."""


def _replace(node: Node, function: Callable[..., Any], *operands: Node) -> None:
    node.replace_all_uses_with(insert(node, function, *operands))


def _fill_in(node: Node, *defaults: Any) -> tuple[Any, ...]:
    """The arguments of an op, whose first has no default."""
    return *node.args, *defaults[len(node.args) - 1 :]


def _find_one_hot(node: Node) -> tuple[Node, Any] | None:
    """The ids and the number of classes, as `one_hot` is decomposed."""
    equal = skip(node, CONVERT, *RESHAPES)
    if get_name(equal) != "eq":
        return None
    ids, classes = (
        skip(equal.args[0], "expand"),
        skip(equal.args[1], "expand", *RESHAPES),
    )
    if get_name(classes) != "iota" or get_examples(ids).dtype not in INDICES:
        return None
    size, shape = get_examples(classes).shape, get_examples(equal).shape
    is_hot = (
        (classes.kwargs["start"], classes.kwargs["step"]) == (0, 1)
        and are_surely_equal(get_examples(ids).shape, [*shape[:-1], 1])
        and are_surely_equal(get_examples(equal.args[1]).shape[-1:], size)
        and are_surely_equal(get_examples(node).shape[-1:], size)
    )
    return (ids, size[0]) if is_hot and type(size[0]) is int else None


class Rewriter:
    def __init__(self, graph: torch.fx.Graph, takes_all: bool) -> None:
        self.graph, self.takes_all = graph, takes_all
        self.notes: list[str] = []
        inputs = graph.find_nodes(op="placeholder")
        self.live_bytes = sum(map(count_bytes, inputs))
        """The least that the graph's peak of memory can be."""
        is_backward = any(node.name.startswith("tangents") for node in inputs)
        self.place = " in the backward" * is_backward
        self.erased: set[Node] = set()
        self.narrowed: dict[tuple[Node, int], Node] = {}
        self.counted: dict[Node, tuple[int, Node]] = {}
        """For ids that are sorted, as `find_ids` gives them: their bins and counts."""

    def run(self) -> None:
        nodes = list(self.graph.nodes)
        # A sort also counts its ids, so it has to be known when a count is met.
        for node in nodes:
            if get_name(node) == "sort" and get_examples(node.args[0]).dtype in INDICES:
                self._try(node, self._take_sort)
        for node in nodes:
            name = get_name(node)
            if not node.users:
                continue
            if name in _SCATTERS:
                self._try(node, self._take_scatter)
            elif name in ("sum", "mean"):
                self._try(node, self._take_one_hot)
            elif name in ("histc", "bincount"):
                self._try(node, self._take_counts)
            elif node.target in _TWINS:
                self._try(node, self._take_whole)
            elif node.target is ops.OP:
                node.target = graph_ops.run

    def _try(self, node: Node, take: _Take) -> None:
        # An op that Inductor has decomposed still knows what the user called.
        called = getattr(node.meta.get("original_aten"), "overloadpacket", None)
        name = getattr(called, "__name__", "")
        name = (name if name in _DECOMPOSED else get_name(node)) + self.place
        device = get_examples(node.args[0]).device.type
        if device not in ("cpu", "cuda"):
            return
        try:
            if reason := take(node, Costs(device, self.takes_all, is_compiled=True)):
                self.notes.append(f"Took {name}: {reason}.")
                self._erase(node)
        except Declined as refusal:
            self.notes.append(f"Left {name} to Inductor: {refusal}.")

    def _erase(self, node: Node) -> None:
        """Erases it if nothing uses it, and then what only it has used."""
        is_op = get_name(node) or node.target is operator.getitem
        if is_op and not (node.users or node.is_impure() or node in self.erased):
            self.erased.add(node)
            operands = node.all_input_nodes
            self.graph.erase_node(node)
            for operand in operands:
                self._erase(operand)

    def _take_whole(self, node: Node, costs: Costs) -> str:
        name, (args, kwargs) = (
            _TWINS[node.target],
            get_examples((node.args, node.kwargs)),
        )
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

    def _take_scatter(self, node: Node, costs: Costs) -> str | None:
        if "put" in get_name(node) and not _fill_in(node, None, None, False)[3]:
            return None
        scatter = _SCATTERS[get_name(node)](*node.args, **node.kwargs)
        target = get_examples(scatter.target)
        is_count = scatter[5:] == ("sum", True) and find_filling(scatter.values) == 1
        rewrite = ScatterRewrite(node, scatter, self.narrowed)
        if is_count and target.ndim == 1 and target.dtype in (*INDICES, *REALS):
            if found := self._get_counts(scatter.index, target.shape[0]):
                _replace(
                    node,
                    lambda old, new: old + new.to(old.dtype),
                    scatter.target,
                    found,
                )
                return "the sort of its ids has counted them"
        reason = rewrite.weigh(costs, self.live_bytes)
        rewrite.apply()
        self._erase(rewrite.node)
        return reason

    # Ids that are sorted

    def _find_checked_bins(self, ids: Node) -> int | None:
        """Those of a scatter, which fails for an id outside them."""
        scatter_add = torch.ops.aten.scatter_add.default
        for node in self.graph.find_nodes(op="call_function", target=scatter_add):
            shape = get_examples(node).shape
            if (
                shape
                and find_ids(node.args[2]) is ids
                and type(shape[node.args[1]]) is int
            ):
                return int(shape[node.args[1]])
        return None

    def _take_sort(self, node: Node, costs: Costs) -> str:
        given, _, is_descending = _fill_in(node, -1, False)
        example, ids = get_examples(given), find_ids(given)
        is_descending = node.kwargs.get("descending", is_descending)
        require(
            example.ndim == 1 and not is_descending, "it is no ascending sort of a list"
        )
        bound = find_bound(ids)
        bins = bound or self._find_checked_bins(ids) or 0
        require(0 < bins <= _MOST_SORTED_BINS, "no count or `topk` bounds its ids")
        reason = costs.weigh(Work("sort", get_hint(example.numel()), bins))
        request = ops.encode(Order(dtype="int64", parts=("counts", "order")))

        def sort(ids: Array) -> tuple[Array, ...]:
            packed = graph_ops.launch([ids], [bins, 1], request)
            counts, order = packed.split_with_sizes([bins, len(ids)])
            if bound is None:
                is_whole = counts.sum() == len(ids)
                private.assert_on_device(is_whole, "an index is out of bounds")
            # The sum makes a copy, as a backward takes its inputs to be aligned.
            return ids[order], order + 0, counts

        *parts, found = insert(node, sort, given)
        for user in list(node.users):
            user.replace_all_uses_with(parts[user.args[1]])
            self.graph.erase_node(user)
        self.counted[ids] = self.counted[parts[0]] = bins, found
        return f"{reason}; one pass sorts and counts its ids, which are below {bins}"

    def _get_counts(self, ids: Node, bins: Any) -> Node | None:
        """Those that a sort has made of these ids, or of the same in another order."""
        own, found = self.counted.get(find_ids(ids), (0, None))
        return found if type(bins) is int and own == bins else None

    # Counts

    def _count_ids(self, node: Node, ids: Node, bins: int, costs: Costs) -> str:
        """For a `histc` or a `bincount` of ids that are known to be in the bins."""
        dtype = get_examples(node).dtype if get_name(node) == "histc" else torch.int64
        reason = "the sort of its ids has counted them"
        if not (found := self._get_counts(ids, bins)):
            reason = costs.weigh(
                Work("bincount", get_hint(get_examples(ids).numel()), bins)
            )
            reason += "; its ids have a bound, so it need not wait"
            request = ops.encode(Count(dtype="int64"))
            found = insert(
                node, lambda ids: graph_ops.launch([ids], [bins], request), ids
            )
        private.fix_size(get_examples(node).shape[0], bins)
        _replace(node, lambda counts: counts.to(dtype) + 0, found)
        return reason

    def _take_counts(self, node: Node, costs: Costs) -> str:
        is_histc = get_name(node) == "histc"
        given, *rest = (
            _fill_in(node, 100, 0, 0) if is_histc else _fill_in(node, None, 0)
        )
        rule: Any = counts.histc if is_histc else counts.bincount
        examples = get_examples((given, *rest))
        rule(costs._replace(takes_all=True), *examples)
        if is_histc:
            bins, least, most = rest
            has_ids = (
                least == 0 and most in (bins - 1, bins) and 1 < bins <= _MOST_EXACT_IDS
            )
            if has_ids and self._get_counts(given, bins):
                return self._count_ids(node, given, bins, costs)
        elif rest[0] is None and type(bins := rest[1]) is int:
            if self._get_counts(given, bins) or (find_bound(given) or bins + 1) <= bins:
                return self._count_ids(node, given, bins, costs)

        root = given
        while get_name(root) in RESHAPES and len(root.users) == 1:
            root = root.args[0]
        inputs, steps = fuse_samples(root) if is_histc or rest[0] is None else ([], ())
        waits = not is_histc or rest[1] == rest[2]
        if not steps:
            reason = str(rule(costs, *examples).reason)
            is_other = is_histc and waits
            twin = graph_ops.TWINS[get_name(node)]
            node.target = graph_ops.histc_with_no_range if is_other else twin
            return reason
        saved = count_inlined_bytes(root) - sum(map(count_inlined_bytes, inputs))
        reason = rule(costs, *examples, extra=Overhead(0, -2 * saved)).reason
        self._fuse_counts(node, inputs, steps, rest, waits)
        return f"{reason}; the ops that make its samples are fused into it"

    def _fuse_counts(
        self,
        node: Node,
        inputs: list[Node],
        steps: tuple[Step, ...],
        rest: Any,
        waits: bool,
    ) -> None:
        arrays = insert(
            node, lambda *given: [own.expand(given[0].shape) for own in given], *inputs
        )
        request = ops.encode(Count(dtype="int64", producer=steps))
        # The node stays, as it may define the size of its result.
        if get_name(node) == "histc":
            node.target = graph_ops.FUSED_HISTC[waits]
        else:
            node.target, rest = graph_ops.fused_bincount, rest[1:]
        given, node.args = node.args[0], (list(arrays), request, *rest)
        self._erase(given)

    def _take_one_hot(self, node: Node, costs: Costs) -> str | None:
        if (hot := _find_one_hot(node.args[0])) is None:
            return None
        (ids, classes), (summed, dims, *_) = hot, get_examples(_fill_in(node, None))
        dims = {dim % summed.ndim for dim in dims or ()}
        require(dims and summed.ndim - 1 not in dims, "it is not over the samples")
        result, is_mean = get_examples(node), get_name(node) == "mean"
        batch = tuple(axis for axis in range(summed.ndim - 1) if axis not in dims)
        request = ops.encode(Count(dtype="int64", batch=batch))

        def finish(like: Array, counts: Array) -> Array:
            if is_mean:
                counts = counts / (like.numel() // counts.numel())
            return (counts.to(result.dtype) + 0).view(node_shape(like))

        def node_shape(like: Array) -> list[Any]:
            sizes = [1 if axis in dims else n for axis, n in enumerate(like.shape)]
            keeps = result.ndim == like.ndim
            return [n for axis, n in enumerate(sizes) if keeps or axis not in dims]

        def count(like: Array, ids: Array) -> Array:
            return graph_ops.launch([ids.reshape(like.shape[:-1])], [classes], request)

        reason = "the sort of its ids has counted them"
        if batch or not (found := self._get_counts(ids, classes)):
            elements = get_hint(get_examples(ids).numel())
            reason = costs.weigh(Work("one_hot", elements, classes))
            found = insert(node, count, node.args[0], ids)
        _replace(node, finish, node.args[0], found)
        return reason
