"""Finds the histograms in a graph that Dynamo made, and hands them to histo."""

import inspect
import operator
from collections.abc import Callable
from typing import Any

import torch
from torch.fx import Node

from histo._pytorch.private import are_surely_equal, get_example, get_hint, set_example
from histo._pytorch.switches import aten, graph_ops
from histo._pytorch.switches.costs import Costs, Declined, name_scatter, require
from histo._pytorch.switches.graph import (
    CASTS,
    VIEWS,
    WRITES,
    are_unchanged,
    find_bound,
    find_filling,
    find_ids,
    get_name,
    is_tensor,
    skip,
)
from histo._pytorch.switches.producers import fuse

_MOST_EXACT_IDS = 2048
"""Up to so many, `histc` puts each id in the bin of that number, even in float32."""
_MOST_SORTED_BINS = 2**24


def _count(node: Any) -> int:
    return get_hint(get_example(node).numel())


def _get_tensor(node: Any) -> Any:
    require(
        is_tensor(node) and get_example(node).layout is torch.strided,
        "an operand is no dense tensor",
    )
    example = get_example(node)
    require(example.is_cuda or example.is_cpu, "histo does not run on the device")
    require(not hasattr(example, "__tensor_flatten__"), "an operand is of a subclass")
    return example


class Rewriter:
    """Each `take_` method has the arguments of an op, and returns its replacement."""

    def __init__(self, graph: torch.fx.Graph, costs: Costs) -> None:
        self.graph, self.costs = graph, costs
        self.notes: list[str] = []
        # For ids, as `find_ids` gives them: the sort that reads them, and their bins.
        self.sorts: dict[Node, Node] = {}
        self.bins: dict[Node, int] = {}
        self.sorted: dict[Node, Node] = {}

    def run(self) -> None:
        for node in self.graph.nodes:
            if get_name(node) in ("sort", "argsort"):
                self._try(self._note_sort, node)
        for ids in self.sorts:
            if bins := find_bound(ids) or self._find_checked_bins(ids):
                self.bins[ids] = bins
        for node in list(self.graph.nodes):
            name = get_name(node)
            if take := getattr(self, f"take_{name.rstrip('_')}", None):
                self._replace(node, name, take)

    def _try(self, take: Callable[..., Any], node: Node) -> Any:
        self.node, self.reasons = node, list[str]()
        try:
            inspect.signature(take).bind(*node.args, **node.kwargs)
        except TypeError:
            return Declined("histo does not know this form of it")
        try:
            with self.graph.inserting_before(node):
                return take(*node.args, **node.kwargs)
        except Declined as refusal:
            return refusal

    def _replace(self, node: Node, name: str, take: Callable[..., Any]) -> None:
        found = self._try(take, node)
        if isinstance(found, Declined):
            self.notes.append(f"Left {name} to Inductor: {found}.")
        elif found is not None:
            self.notes.append(f"Took {name}: {'; '.join(self.reasons)}.")
            # The node stays, so that what is known of it still holds.
            node.meta[WRITES] = False
            node.op, node.target, node.args, node.kwargs = (
                "call_function",
                graph_ops.keep,
                (found,),
                {},
            )

    def _call(self, function: Any, *args: Any, writes: bool = False) -> Node:
        node = self.graph.call_function(function, args)
        node.meta[WRITES] = writes
        return node

    def _weigh(self, work: str, elements: int) -> None:
        self.reasons.append(self.costs.weigh(work, elements))

    def _call_on_samples(
        self, op: str, samples: Node, *rest: Any, may_fuse: bool = True
    ) -> Node:
        fused = (
            fuse(samples, self.node)
            if may_fuse and self.costs.pays("fusion", _count(samples))
            else None
        )
        if fused:
            self.reasons.append("the ops that make its samples are fused into it")
        inputs, producer = fused or ([self._call(torch.flatten, samples)], "")
        return self._call(
            graph_ops.call, op, inputs, producer, get_example(samples).dtype, *rest
        )

    # Ids that are both sorted and counted

    def _note_sort(
        self, input: Any, dim: Any = -1, descending: Any = False, stable: Any = False
    ) -> None:
        example = _get_tensor(input)
        require(
            stable is True and descending is False, "it is not stable and ascending"
        )
        require(
            example.dtype in aten.INDICES and example.ndim == 1,
            "it does not sort a list of ids",
        )
        self._weigh("order", _count(input))
        self.sorts.setdefault(find_ids(input), self.node)

    def _find_checked_bins(self, ids: Node) -> int | None:
        """Those of an op that would fail for an id outside them."""
        for node in self.graph.nodes:
            name, args = get_name(node).rstrip("_"), node.args
            if (
                name in ("scatter_add", "index_add")
                and len(args) == 4
                and find_ids(args[2]) is ids
            ):
                size = (
                    get_example(args[0]).shape[0]
                    if args[1] == 0 and get_example(args[0]).ndim
                    else None
                )
            elif name == "one_hot" and args and find_ids(args[0]) is ids:
                size = node.kwargs.get("num_classes", args[-1])
            else:
                continue
            if (
                type(size) is int
                and 0 < size <= _MOST_SORTED_BINS
                and are_unchanged(ids, node)
            ):
                return size
        return None

    def _get_sorted(self, given: Node, part: int, bins: Any = None) -> Node | None:
        """The counts or the order of such ids. One launch makes both."""
        ids = find_ids(given)
        if ids not in self.bins or not are_unchanged(ids, self.node):
            return None
        if bins is not None and not (type(bins) is int and bins == self.bins[ids]):
            return None
        if ids not in self.sorted:
            self.sorted[ids] = self._call(
                graph_ops.sort_ids, given, self.bins[ids], find_bound(ids) is None
            )
        self.reasons.append(
            f"one pass sorts and counts its ids, which are below {self.bins[ids]}"
        )
        return self._call(operator.getitem, self.sorted[ids], part)

    def take_argsort(
        self, input: Any, dim: Any = -1, descending: Any = False, stable: Any = False
    ) -> Node:
        self._note_sort(input, dim, descending, stable)
        order = self._get_sorted(input, 1)
        if order is None:
            raise Declined("no count or `topk` bounds its ids")
        return self._call(graph_ops.convert, order, torch.int64)

    def take_sort(
        self, input: Any, dim: Any = -1, descending: Any = False, stable: Any = False
    ) -> Node:
        return self._call(
            graph_ops.take_in_order,
            input,
            self.take_argsort(input, dim, descending, stable),
        )

    # Counts

    def _count_ids(
        self, ids: Node, bins: Any, work: str, elements: int, checks: bool = True
    ) -> Node:
        if counts := self._get_sorted(ids, 0, bins):
            return counts
        self._weigh(work, elements)
        return self._call_on_samples("count_ids", ids, bins, checks)

    def _find_sure_bound(self, given: Node) -> int | None:
        ids = find_ids(given)
        return find_bound(ids) if are_unchanged(ids, self.node) else None

    def take_histc(
        self, input: Any, bins: Any = 100, min: Any = 0, max: Any = 0
    ) -> Node:
        example = _get_tensor(input)
        aten.check_histc(example, bins, min, max)
        has_ids = min == 0 and max in (bins - 1, bins) and 1 < bins <= _MOST_EXACT_IDS
        if has_ids and (counts := self._get_sorted(input, 0, bins)):
            return self._call(graph_ops.convert, counts, example.dtype)
        require(not example.requires_grad, "its result would have no gradient function")
        self._weigh("histc" if min != max else "histc with no range", _count(input))
        op = "histc" if min != max else "histc_with_no_range"
        return self._call_on_samples(op, input, bins, min, max)

    def take_bincount(
        self, input: Any, weights: Any = None, minlength: Any = 0
    ) -> Node:
        aten.check_bincount(
            _get_tensor(input), None if weights is None else _get_tensor(weights)
        )
        require(
            type(minlength) is int and minlength >= 0,
            "`minlength` is not a plain number",
        )
        bound = self._find_sure_bound(input)
        if weights is None and bound is not None and bound <= minlength:
            counts = self._count_ids(
                input,
                minlength,
                "bincount of a known length",
                _count(input),
                checks=False,
            )
            self.reasons.append("`topk` bounds its length, so it need not wait")
            return self._call(graph_ops.convert, counts, torch.int64)
        self._weigh("bincount", _count(input))
        return self._call_on_samples(
            "bincount", input, weights, minlength, may_fuse=weights is None
        )

    def take_histogram(
        self,
        input: Any,
        bins: Any = 100,
        *,
        range: Any = None,
        weight: Any = None,
        density: Any = False,
    ) -> Node:
        example = _get_tensor(input)
        require(
            example.dtype in aten.REALS and not example.requires_grad,
            "the samples are not plain floats",
        )
        require(is_tensor(bins) or type(bins) is int, "the bins are not a plain number")
        require(
            not any(isinstance(bound, Node) for bound in range or ()),
            "the bounds are not plain numbers",
        )
        if example.is_cuda:
            self.reasons.append("PyTorch has no kernel for it")
        else:
            self._weigh("histogram", _count(input))
        edges, bins = (bins, 0) if is_tensor(bins) else (None, bins)
        pair = self._call(
            graph_ops.histogram, input, edges, bins, range, weight, density
        )
        return self._call(graph_ops.name_parts, pair)

    def take_sum(
        self,
        input: Any,
        dim: Any = None,
        keepdim: Any = False,
        *,
        dtype: Any = None,
        **other: Any,
    ) -> Node | None:
        hot = skip(input, (*CASTS, *VIEWS))
        if get_name(hot) != "one_hot":
            return None
        example, ids = _get_tensor(input), hot.args[0] if hot.args else None
        classes = hot.kwargs.get(
            "num_classes", hot.args[1] if len(hot.args) > 1 else -1
        )
        require(
            not other and _get_tensor(ids).device == example.device,
            "histo does not know this form of it",
        )
        require(
            type(classes) is int and classes > 0, "the classes are not a plain number"
        )
        dims = [dim] if type(dim) is int else dim or ()
        are_all_others = {d % example.ndim for d in dims} == set(
            range(example.ndim - 1)
        )
        require(
            dims and are_all_others and are_surely_equal(example.shape[-1:], [classes]),
            "it is not over all the samples",
        )
        require(are_unchanged(hot, self.node), "a tensor may change before it")
        counts = self._count_ids(ids, classes, "one_hot", _count(input))
        shape = [1] * (example.ndim - 1) * bool(keepdim) + [classes]
        return self._call(
            graph_ops.convert, counts, get_example(self.node).dtype, shape
        )

    # Rows

    def _add_rows(
        self, input: Node, ids: Node, rows: Node, alpha: Any = 1, wraps: bool = False
    ) -> Node:
        target, given = _get_tensor(input), _get_tensor(rows)
        aten.check_target(target, _get_tensor(ids))
        self._check_addition(target, given, alpha)
        shape = (*get_example(ids).shape, *target.shape[1:])
        require(
            get_example(ids).ndim == 1, "it has other indices than one for each row"
        )
        require(
            not given.ndim or are_surely_equal(given.shape, shape),
            "these are not whole rows",
        )

        filling, elements = (
            find_filling(rows),
            _count(ids) * _count(input) // get_hint(target.shape[0]),
        )
        counts = filling is not None and target.ndim == 1 and not given.requires_grad
        counts = counts and are_unchanged(
            skip(rows, (*VIEWS, "expand", "expand_as")), self.node
        )
        size = (
            target.shape[0]
            if type(target.shape[0]) is int
            else self._call(graph_ops.count_rows, input)
        )
        work = name_scatter(get_hint(target.shape[0]), target.ndim > 1)
        self.costs.weigh_table(get_hint(target.shape[0]), _count(ids))
        if counts and not wraps:
            totals = self._count_ids(ids, size, work, elements)
        else:
            self._weigh(work, elements)
            places = self._call(aten.wrap, ids, size) if wraps else ids
            if counts:
                totals = self._call(
                    graph_ops.call, "count_ids", [places], "", torch.int64, size, True
                )
            else:
                totals = self._call(graph_ops.sum_rows, rows, places, input)
        return self._add(input, totals, filling if counts else 1)

    def _is_in_place(self) -> bool:
        return get_name(self.node).endswith("_")

    def _check_addition(self, target: Any, values: Any, alpha: Any) -> None:
        aten.check_addition(target, values, alpha, self._is_in_place())
        require(get_example(self.node).dtype == target.dtype, "autocast converts it")

    def _add(self, input: Node, totals: Node, factor: int) -> Node:
        in_place = self._is_in_place()
        return self._call(aten.add, input, totals, factor, in_place, writes=in_place)

    def take_scatter_add(self, input: Any, dim: Any, index: Any, src: Any) -> Node:
        target, ids = _get_tensor(input), _get_tensor(index)
        if not aten.scatters_rows(target, dim, ids, _get_tensor(src)):
            bins = get_hint(target.shape[dim])
            self._weigh(name_scatter(bins), _count(index))
            self.costs.weigh_table(bins, get_hint(ids.shape[dim]))
            self._check_addition(target, get_example(src), 1)
            return self._add(
                input, self._call(graph_ops.sum_along, src, index, dim, input), 1
            )
        if ids.ndim > 1:
            first = (slice(None), *[0] * (ids.ndim - 1))
            index = self._call(operator.getitem, index, first)
            set_example(index, ids[first])
        return self._add_rows(input, index, src)

    def take_index_add(
        self, input: Any, dim: Any, index: Any, source: Any, *, alpha: Any = 1
    ) -> Node:
        require(dim in (0, -_get_tensor(input).ndim), "it is not along the first axis")
        return self._add_rows(input, index, source, alpha)

    def take_index_put(
        self, input: Any, indices: Any, values: Any, accumulate: Any = False
    ) -> Node | None:
        if accumulate is not True:
            return None
        require(len(indices) == 1, "it has other indices than one for each row")
        return self._add_rows(input, indices[0], values, wraps=True)

    # Selection

    def take_quantile(
        self,
        input: Any,
        q: Any,
        dim: Any = None,
        keepdim: Any = False,
        *,
        interpolation: Any = "linear",
    ) -> Node:
        example = _get_tensor(input)
        self._weigh("quantile", _count(input))
        aten.check_quantile(example, get_example(q), dim, interpolation)
        aten.weigh_quantile(self.costs, example, get_example(q), dim)
        fractions = (q, 0.0) if is_tensor(q) else (None, q)
        return self._call(
            graph_ops.quantile, input, *fractions, dim, keepdim, interpolation
        )

    def take_median(self, input: Any, dim: Any = None, keepdim: Any = False) -> Node:
        example = _get_tensor(input)
        self._weigh("median" if dim is None else "median along an axis", _count(input))
        aten.check_selection(example, dim)
        if dim is not None:
            return self._call(graph_ops.median_along, input, dim, keepdim)
        require(not example.requires_grad, "PyTorch shares its gradient among ties")
        return self._call(aten.median, input)
