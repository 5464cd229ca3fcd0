"""Questions about the nodes of a graph that Dynamo made."""

import operator
from collections.abc import Collection
from typing import Any

import torch
from torch.fx import Node

from histo._pytorch.private import get_example

VIEWS = (
    "view",
    "reshape",
    "flatten",
    "ravel",
    "contiguous",
    "detach",
    "squeeze",
    "unsqueeze",
)
"""These keep the elements, in row-major order."""
CASTS = ("to", "float", "double", "half", "bfloat16", "long", "int", "type", "type_as")

_FACTORIES = ("zeros", "ones", "full", "empty", "clone")
_PURE = {*VIEWS, *CASTS, *_FACTORIES} | {
    *(f"new_{name}" for name in _FACTORIES),
    *(f"{name}_like" for name in _FACTORIES),
    *"""
    getitem size numel dim expand expand_as t transpose permute view_dtype cat stack
    add sub mul div truediv floordiv mod pow neg abs square sqrt rsqrt exp log log2
    log10 log1p floor ceil trunc round tanh sigmoid relu gelu silu softmax log_softmax
    clamp clip clamp_min clamp_max maximum minimum where eq ne lt le gt ge matmul mm
    bmm linear sum mean min max amin amax cumsum argmax argmin topk sort argsort
    gather index_select one_hot bincount histc histogram median quantile scatter_add
    index_add index_put
    """.split(),
}
"""These never write to an operand. Others may, as `embedding` and `batch_norm` do."""
_WRITING_OPERATORS = {operator.setitem} | {
    getattr(operator, f"i{name}")
    for name in "add sub mul truediv floordiv mod pow and or xor lshift rshift".split()
}
_GET_SIZE = torch.ops.aten.sym_size.int
"""Dynamo adds it after an op whose size the data decide."""
WRITES = "histo_writes"
"""In the `meta` of histo's own nodes: whether one writes to its first operand."""


def _is_bit_cast(node: Node) -> bool:
    given = (*node.args, *node.kwargs.values())
    return node.target == "view" and any(isinstance(a, torch.dtype) for a in given)


def get_name(node: Any) -> str:
    """That of a method, or of a function of PyTorch's or Python's; or nothing."""
    if not isinstance(node, Node):
        return ""
    if node.op == "call_method":
        return "view_dtype" if _is_bit_cast(node) else str(node.target)
    name = getattr(node.target, "__name__", "") if node.op == "call_function" else ""
    modules = torch, torch.nn.functional, operator
    return name if any(getattr(m, name, None) is node.target for m in modules) else ""


def is_tensor(node: Any) -> bool:
    return isinstance(node, Node) and isinstance(get_example(node), torch.Tensor)


def skip(node: Any, names: Collection[str]) -> Any:
    """Goes back through ops with those names."""
    while get_name(node) in names and node.args and is_tensor(node.args[0]):
        node = node.args[0]
    return node


def _is_apart(target: Any, read: Node) -> bool:
    """Whether the graph has made `target` anew, and `read` does not come from it."""
    if get_name(target).removeprefix("new_").removesuffix("_like") not in _FACTORIES:
        return False
    seen, pending = set(), [read]
    while pending:
        if (node := pending.pop()) not in seen:
            seen.add(node)
            pending += node.all_input_nodes
    return target not in seen


def _may_change(node: Node, read: Node) -> bool:
    name = get_name(node)
    if node.kwargs.get("out") is not None or node.kwargs.get("inplace"):
        return True
    if name.endswith("_") or node.target in _WRITING_OPERATORS or node.meta.get(WRITES):
        return not (node.args and _is_apart(node.args[0], read))
    # Such as the `inplace` of an activation.
    if getattr(torch.nn.functional, name, None) is node.target and any(
        argument is True for argument in node.args
    ):
        return True
    is_pure = name in _PURE or WRITES in node.meta or node.target is _GET_SIZE
    return not is_pure and any(map(is_tensor, node.all_input_nodes))


def are_unchanged(first: Node, last: Node) -> bool:
    """Whether `first`, and the tensors that it reads, are still the same at `last`."""
    node = first.next
    while node is not last:
        if node.op == "output" or _may_change(node, first):
            return False
        node = node.next
    return True


def find_filling(node: Any) -> Any:
    """The number that every element of a tensor is, or None."""
    source = skip(node, (*VIEWS, "expand", "expand_as"))
    name = get_name(source).removeprefix("new_").removesuffix("_like")
    if name == "ones":
        return 1
    is_plain = name in ("full", "tensor") and len(source.args) > (name == "full")
    number = source.args[-1] if is_plain else None
    # Every dtype holds these exactly.
    return number if type(number) is int and 0 <= number < 128 else None


def find_ids(node: Any) -> Any:
    """Goes back through views, and casts that keep any id."""
    while True:
        node = skip(node, VIEWS)
        wide = (torch.int32, torch.int64, torch.float32, torch.float64)
        if get_name(node) not in CASTS or get_example(node).dtype not in wide:
            return node
        source = get_example(node.args[0])
        if source.is_floating_point() or source.device != get_example(node).device:
            return node
        node = node.args[0]


def find_bound(ids: Node) -> int | None:
    """A number that the ids are sure to be below, as they are places along an axis."""
    ranking = ids.args[0] if get_name(ids) == "getitem" and ids.args[1] == 1 else None
    if ranking is None or get_name(ranking) != "topk" or not ranking.args:
        return None
    # PyTorch also takes NumPy's names, such as `axis`.
    if not ranking.kwargs.keys() <= {"k", "dim", "largest", "sorted"}:
        return None
    dim = ranking.kwargs.get("dim", ranking.args[2] if len(ranking.args) > 2 else -1)
    shape = get_example(ranking.args[0]).shape
    # The graph is then only for that size, which in a router does not change.
    return int(shape[dim]) if type(dim) is int and shape else None
