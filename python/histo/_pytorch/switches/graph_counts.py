"""Replaces the counts in a graph: `histc`, `bincount`, and sums of ones."""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch.fx import Node

from histo._core.costs import Costs, Overhead, Work, require
from histo._core.dtypes import Array
from histo._core.requests import Count
from histo._pytorch import ops
from histo._pytorch.private import are_surely_equal, fix_size, get_hint
from histo._pytorch.switches import counts, graph_ops
from histo._pytorch.switches.graph import (
    CONVERT,
    RESHAPES,
    count_inlined_bytes,
    erase_if_unused,
    fill_in,
    find_bound,
    find_filling,
    get_examples,
    get_name,
    insert,
    replace,
    skip,
)
from histo._pytorch.switches.graph_sorts import Sorts
from histo._pytorch.switches.producers import fuse_samples
from histo._pytorch.switches.rules import INDICES, REALS, Taken
from histo._pytorch.switches.scatters import Scatter

_MOST_EXACT_IDS = 2048
"""Up to so many, `histc` puts each id in the bin of that number, even in float32."""
_SORTED = "the sort of its ids has counted them"


def _count(anchor: Node, ids: Node, bins: int, batch: tuple[int, ...] = ()) -> Any:
    """Ids outside the bins are dropped."""
    request = ops.encode(Count(dtype="int64", batch=batch))
    return insert(anchor, lambda ids: graph_ops.launch([ids], [bins], request), ids)


def _replace_by_copy(node: Node, totals: Node, dtype: torch.dtype) -> None:
    """Several ops may have the same totals. Inductor would remove a `clone`."""
    replace(node, insert(node, lambda totals: (totals + 0).to(dtype), totals))


def _fuse(node: Node, weigh: Callable[..., Taken], op: Any, *rest: Any) -> str | None:
    """Makes the node an `op` that computes its samples, if that can be done."""
    given = root = node.args[0]
    while get_name(root) in RESHAPES and len(root.users) == 1:
        root = root.args[0]
    inputs, steps = fuse_samples(root)
    if not steps:
        return None
    saved = count_inlined_bytes(root) - sum(map(count_inlined_bytes, inputs))
    reason = weigh(extra=Overhead(0, -2 * saved)).reason
    arrays = insert(node, lambda *own: [a.expand(own[0].shape) for a in own], *inputs)
    # The node stays, as it may define the size of its result.
    request = ops.encode(Count(dtype="int64", producer=steps))
    node.target, node.args = op, (list(arrays), request, *rest)
    erase_if_unused(given)
    return f"{reason}; the ops that make its samples are fused into it"


def take_histc(sorts: Sorts, node: Node, costs: Costs) -> str:
    given, bins, least, most = arguments = fill_in(node, 100, 0, 0)
    counts.histc(costs._replace(takes_all=True), *get_examples(arguments))
    if least == 0 and most in (bins - 1, bins) and 1 < bins <= _MOST_EXACT_IDS:
        if totals := sorts.get_counts(given, bins):
            _replace_by_copy(node, totals, get_examples(node).dtype)
            return _SORTED

    weigh = functools.partial(counts.histc, costs, *get_examples(arguments))
    waits = least == most
    if reason := _fuse(node, weigh, graph_ops.FUSED_HISTC[waits], bins, least, most):
        return reason
    reason = weigh().reason
    node.target = graph_ops.histc_with_no_range if waits else graph_ops.TWINS["histc"]
    return reason


def take_bincount(sorts: Sorts, node: Node, costs: Costs) -> str:
    given, weights, bins = arguments = fill_in(node, None, 0)
    counts.bincount(costs._replace(takes_all=True), *get_examples(arguments))
    if weights is None and type(bins) is int:
        totals, bound, reason = (
            sorts.get_counts(given, bins),
            find_bound(given),
            _SORTED,
        )
        if not totals and bound is not None and bound <= bins:
            # PyTorch waits for two reductions here, so any size gains.
            totals = _count(node, given, bins)
            reason = "its ids have a bound, so it need not wait"
        if totals:
            fix_size(get_examples(node).shape[0], bins)
            _replace_by_copy(node, totals, torch.int64)
            return reason

    weigh = functools.partial(counts.bincount, costs, *get_examples(arguments))
    if weights is None and (
        fused := _fuse(node, weigh, graph_ops.fused_bincount, bins)
    ):
        return fused
    reason = weigh().reason
    node.target = graph_ops.TWINS["bincount"]
    return reason


def take_ones(sorts: Sorts, node: Node, scatter: Scatter) -> str | None:
    """A scatter that adds 1 for each of some ids that are sorted."""
    target = get_examples(scatter.target)
    is_sum = scatter.reduce == "sum" and scatter.include_self
    if not (is_sum and target.ndim == 1 and target.dtype in (*INDICES, *REALS)):
        return None
    totals = sorts.get_counts(scatter.index, target.shape[0])
    if not totals or find_filling(scatter.values) != 1:
        return None
    operands = scatter.target, totals
    replace(node, insert(node, lambda old, new: old + new.to(old.dtype), *operands))
    return _SORTED


def _find_one_hot(node: Node) -> Node | None:
    """The ids, with a last axis of 1, if the node is what `one_hot` decomposes to."""
    equal = skip(node, CONVERT, *RESHAPES)
    if get_name(equal) != "eq":
        return None
    ids = skip(equal.args[0], "expand")
    classes = skip(equal.args[1], "expand", *RESHAPES)
    if get_name(classes) != "iota" or get_examples(ids).dtype not in INDICES:
        return None
    size, shape = get_examples(classes).shape, get_examples(equal).shape
    is_hot = (
        (classes.kwargs["start"], classes.kwargs["step"]) == (0, 1)
        and type(size[0]) is int
        and are_surely_equal(get_examples(ids).shape, [*shape[:-1], 1])
        and are_surely_equal(get_examples(equal.args[1]).shape[-1:], size)
        and are_surely_equal(get_examples(node).shape[-1:], size)
    )
    return ids if is_hot else None


def take_one_hot(sorts: Sorts, node: Node, costs: Costs) -> str | None:
    """A sum or a mean of `one_hot`, over some of the axes of the ids."""
    hot, dims, *_ = fill_in(node, None)
    if (ids := _find_one_hot(hot)) is None:
        return None
    example, result = get_examples((hot, node))
    dims, classes = {dim % example.ndim for dim in dims or ()}, example.shape[-1]
    require(dims and example.ndim - 1 not in dims, "it is not over the samples")
    require(get_hint(example.numel()), "there are no samples")
    batch = tuple(axis for axis in range(example.ndim - 1) if axis not in dims)

    reason = _SORTED
    if batch or not (totals := sorts.get_counts(ids, classes)):
        elements = get_hint(get_examples(ids).numel())
        reason = costs.weigh(Work("one_hot", elements, classes))
        ids = insert(node, lambda ids, hot: ids.reshape(hot.shape[:-1]), ids, hot)
        totals = _count(node, ids, classes, batch)

    def finish(hot: Array, totals: Array) -> Array:
        if get_name(node) == "mean":
            totals = totals.double() / (hot.numel() // totals.numel())
        for dim in sorted(dims) if result.ndim == hot.ndim else ():
            totals = totals.unsqueeze(dim)
        return totals

    _replace_by_copy(node, insert(node, finish, hot, totals), result.dtype)
    return reason
