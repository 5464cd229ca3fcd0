"""Reads and edits Inductor's graph of ATen ops, in which no op changes a tensor."""

import operator
from collections import Counter
from collections.abc import Callable
from typing import Any

import torch
from torch.fx import Node
from torch.fx.node import map_arg

from histo._pytorch import private
from histo._pytorch.private import get_hint
from histo._pytorch.switches.rules import INTEGERS

RESHAPES = ("reshape", "view", "_unsafe_view", "squeeze", "unsqueeze", "alias", "clone")
"""These keep the elements, in row-major order."""
CONVERT = "convert_element_type"
GATHERS = ("index", "_unsafe_index", "embedding", "gather")
_VIEWS = (*RESHAPES, "expand", "select", "slice", "permute")
_MOST_INLINED_READS = 8
"""Inductor stores a tensor that is made of more than so many stored ones."""


def get_name(node: Any) -> str:
    """That of an op of PyTorch's, without its overload; or nothing."""
    op = getattr(node, "target", None)
    if getattr(op, "namespace", "") not in ("aten", "prims"):
        return ""
    # That overload reads the same bits as another dtype.
    return "" if op is torch.ops.aten.view.dtype else str(op.overloadpacket.__name__)  # type: ignore[union-attr]


def get_examples(arguments: Any) -> Any:
    """With the fake value of each node in its place."""
    return map_arg(arguments, lambda node: node.meta.get("val"))


def fill_in(node: Node, *defaults: Any) -> tuple[Any, ...]:
    """The arguments of an op, given the defaults of all but the first."""
    return *node.args, *defaults[len(node.args) - 1 :]


def is_tensor(node: Any) -> bool:
    return isinstance(node, Node) and isinstance(get_examples(node), torch.Tensor)


def count_bytes(node: Any) -> int:
    if not is_tensor(node):
        return 0
    return get_hint(get_examples(node).numel()) * int(get_examples(node).itemsize)


def skip(node: Any, *names: str) -> Any:
    """Goes back through ops with those names."""
    while get_name(node) in names:
        node = node.args[0]
    return node


def find_filling(node: Any) -> Any:
    """The number that every element of a tensor is, or None."""
    source = skip(node, *_VIEWS)
    is_full = get_name(source) == "full" and type(source.args[1]) in (bool, int, float)
    if not is_full:
        return None
    with private.outside_tracing():
        dtype = get_examples(source).dtype
        return torch.full((), source.args[1], dtype=dtype, device="cpu").item()


def _skip_views(node: Node) -> Node:
    while get_name(node) in _VIEWS and get_name(node) != "clone":
        node = node.args[0]
    return node


def _is_inlined(node: Node) -> bool:
    """Whether Inductor would compute a tensor where it is read, and not store it."""
    name = get_name(node)
    is_cheap = name in (CONVERT, "full", "iota", *GATHERS)
    is_cheap = is_cheap or bool(name) and torch.Tag.pointwise in node.target.tags
    return is_cheap and all(user.op != "output" for user in node.users)


def count_inlined_bytes(node: Node) -> int:
    """Those that have to be stored if one of histo's ops reads the tensor."""
    source = _skip_views(node)
    return count_bytes(source) if _is_inlined(source) else 0


def count_freed_bytes(node: Node) -> int:
    """Those of the stored tensors that only this inlined one keeps alive."""
    operands = _skip_views(node).all_input_nodes if count_inlined_bytes(node) else ()
    unshared = (own for own in operands if len(own.users) == 1 and get_name(own))
    return sum(
        count_freed_bytes(own) if _is_inlined(own) else count_bytes(own)
        for own in unshared
        if get_name(own) not in _VIEWS
    )


def estimate_peak_bytes(graph: torch.fx.Graph) -> int:
    """The most that are live at once, if Inductor stores only what it cannot inline."""
    stored: dict[Node, set[Node]] = {}
    last_readers: dict[Node, Node] = {}
    for node in graph.nodes:
        read = set[Node]().union(*(stored[own] for own in node.all_input_nodes))
        last_readers |= dict.fromkeys(read, node)
        is_fused = _is_inlined(node) and len(read) <= _MOST_INLINED_READS
        stored[node] = read if is_fused or get_name(node) in _VIEWS else {node}
    freed = Counter[Node]()
    for node, reader in last_readers.items():
        freed[reader] += count_bytes(node) * (node.op != "placeholder")
    live = peak = 0
    for node in graph.nodes:
        live += count_bytes(node) * (node in stored[node])
        peak, live = max(peak, live), live - freed[node]
    return peak


def find_ids(node: Any) -> Any:
    """Goes back through reshapes, and conversions that keep any id below 2^24."""
    wide = (torch.int32, torch.int64, torch.float32, torch.float64)
    while True:
        node = skip(node, *RESHAPES)
        if get_name(node) != CONVERT or node.args[1] not in wide:
            return node
        if get_examples(node.args[0]).dtype not in INTEGERS:
            return node
        node = node.args[0]


def find_bound(ids: Node) -> int | None:
    """A number that the ids are sure to be below. None is negative, either."""
    source = find_ids(ids)
    if get_examples(source).dtype is torch.uint8:
        return 256
    is_second = source.target is operator.getitem and source.args[1] == 1
    if not (is_second and get_name(source.args[0]) == "topk"):
        return None
    scores, _, dim, *_ = get_examples(fill_in(source.args[0], None, -1))
    # A router's number of experts is static.
    return scores.shape[dim] if scores.ndim and type(scores.shape[dim]) is int else None


def insert(anchor: Node, function: Callable[..., Any], *operands: Node) -> Any:
    """Adds the ops of a function of tensors before `anchor`, and gives its results."""
    traced = private.trace(function, get_examples(operands))
    values = dict(zip(traced.find_nodes(op="placeholder"), operands, strict=True))
    with anchor.graph.inserting_before(anchor):
        return anchor.graph.graph_copy(traced, values)


def erase_if_unused(node: Node) -> None:
    """And then what only it has used, so that the users of the rest are real ones."""
    pending = {node: None}
    while pending:
        node, _ = pending.popitem()
        is_op = get_name(node) or node.target is operator.getitem
        if is_op and not node.users and not node.is_impure():
            pending |= dict.fromkeys(node.all_input_nodes)
            node.graph.erase_node(node)


def replace(node: Node, result: Node) -> None:
    # Inductor finds a tensor's views by their fake storage, to see what it may
    # overwrite. Those of the node have to stay views of the result.
    if get_examples(node).dtype is get_examples(result).dtype:
        result.meta["val"] = node.meta["val"]
    node.replace_all_uses_with(result)
    erase_if_unused(node)
