"""Replaces a sort of ids that have a bound, as in a router. It counts them too."""

from typing import Any

import torch
from torch.fx import Node

from histo._core.costs import Costs, Work, require
from histo._core.dtypes import Array
from histo._core.requests import Order
from histo._pytorch import ops
from histo._pytorch.private import assert_on_device, get_hint
from histo._pytorch.switches import graph_ops
from histo._pytorch.switches.graph import (
    fill_in,
    find_bound,
    find_ids,
    get_examples,
    insert,
    replace,
)

_MOST_BINS = 2**24
_REQUEST = ops.encode(Order(dtype="int64", parts=("counts", "order")))


def _find_checked_bins(ids: Node) -> int:
    """Those of a scatter, which fails for an id outside them; or 0."""
    scatter_add = torch.ops.aten.scatter_add.default
    for node in ids.graph.find_nodes(op="call_function", target=scatter_add):
        shape = get_examples(node).shape
        if shape and find_ids(node.args[2]) is ids:
            if type(bins := shape[node.args[1]]) is int:
                return bins
    return 0


class Sorts:
    """Those of one graph."""

    def __init__(self) -> None:
        # The bins and the counts of the ids so far, as `find_ids` gives them.
        self._counted: dict[Node, tuple[int, Node]] = {}

    def get_counts(self, ids: Node, bins: Any) -> Node | None:
        """Those that a sort has made of these ids, or of the same in another order."""
        own, counts = self._counted.get(find_ids(ids), (0, None))
        return counts if type(bins) is int and own == bins else None

    def take(self, node: Node, costs: Costs) -> str:
        """The result is that of a stable sort, which serves for any other."""
        given, _, is_descending = fill_in(node, -1, False)
        example, ids = get_examples(given), find_ids(given)
        is_ascending = not node.kwargs.get("descending", is_descending)
        require(example.ndim == 1 and is_ascending, "it is no ascending sort of a list")
        bound = find_bound(ids)
        bins = bound or _find_checked_bins(ids)
        require(0 < bins <= _MOST_BINS, "no count or `topk` bounds its ids")
        reason = costs.weigh(Work("sort", get_hint(example.numel()), bins))

        def sort(ids: Array) -> tuple[Array, Array]:
            packed = graph_ops.launch([ids.reshape(-1)], [bins, 1], _REQUEST)
            counts, order = packed.split_with_sizes([bins, ids.numel()])
            if bound is None:
                is_whole = counts.sum() == ids.numel()
                assert_on_device(is_whole, "an index is out of bounds")
            return counts, order

        # An op may count the ids before the graph sorts them.
        anchor = ids.next
        while anchor.op == "placeholder":
            anchor = anchor.next
        counts, order = insert(anchor, sort, ids)
        # The sum makes a copy, as a backward takes its inputs to be aligned.
        parts = insert(node, lambda ids, order: (ids[order], order + 0), given, order)
        for user in list(node.users):
            replace(user, parts[user.args[1]])
        self._counted[ids] = self._counted[parts[0]] = bins, counts
        return f"{reason}; one pass sorts and counts its ids, which are below {bins}"
