"""Reads and edits Inductor's graph of ATen ops, in which no op changes a tensor."""

import operator
from collections.abc import Callable
from typing import Any

import torch
from torch.fx import Node
from torch.fx.node import map_arg

from histo._pytorch import private
from histo._pytorch.private import get_hint

RESHAPES = ("reshape", "view", "_unsafe_view", "squeeze", "unsqueeze", "alias", "clone")
"""These keep the elements, in row-major order."""
CONVERT = "convert_element_type"
GATHERS = ("index", "_unsafe_index", "embedding", "gather")
_VIEWS = (*RESHAPES, "expand", "select", "slice", "permute")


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


def get_part(node: Any, name: str, part: int) -> Node | None:
    """The op with that name, if the node is that one of its results."""
    is_part = getattr(node, "target", None) is operator.getitem and node.args[1] == part
    return node.args[0] if is_part and get_name(node.args[0]) == name else None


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


def find_ids(node: Any) -> Any:
    """Goes back through reshapes, and conversions that keep any id below 2^24."""
    wide = (torch.int32, torch.int64, torch.float32, torch.float64)
    while True:
        node = skip(node, *RESHAPES)
        if get_name(node) != CONVERT or node.args[1] not in wide:
            return node
        if get_examples(node.args[0]).is_floating_point():
            return node
        node = node.args[0]


def find_bound(ids: Node) -> int | None:
    """A number that the ids are sure to be below. None is negative, either."""
    source = find_ids(ids)
    if get_examples(source).dtype is torch.uint8:
        return 256
    if ranking := get_part(source, "topk", 1):
        scores = get_examples(ranking.args[0])
        dim = ranking.args[2] if len(ranking.args) > 2 else -1
        # The graph is then only for that size, which in a router does not change.
        return int(scores.shape[dim]) if scores.ndim else None
    return None


def insert(anchor: Node, function: Callable[..., Any], *operands: Node) -> Any:
    """Adds the ops of a function of tensors before `anchor`, and gives its results."""
    traced = private.trace(function, get_examples(operands))
    values = dict(zip(traced.find_nodes(op="placeholder"), operands, strict=True))
    with anchor.graph.inserting_before(anchor):
        return anchor.graph.graph_copy(traced, values)
