"""Moves the ops that make a histogram's samples, or a scatter's rows, into it."""

import math
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.fx import Node

from histo._core import dtypes
from histo._core.requests import Indices, RowInput, Step
from histo._pytorch.private import are_surely_equal
from histo._pytorch.switches.graph import (
    CONVERT,
    GATHERS,
    RESHAPES,
    find_filling,
    get_examples,
    get_name,
    is_tensor,
)
from histo._pytorch.switches.rules import FLOATS, INDICES, INTEGERS

_ON_FLOATS = dict.fromkeys(
    "ceil exp floor log log10 log1p log2 neg sqrt tanh trunc".split(), 1
)
_ON_FLOATS |= {"div": 2}
_ON_ANY = {
    "abs": 1,
    "add": 2,
    "maximum": 2,
    "minimum": 2,
    "mul": 2,
    "sub": 2,
    "where": 3,
}
"""The steps on floats only and on any number, and how many operands each has."""
_COMPARISONS = "eq ge gt le lt ne".split()
_SIGNED = (*FLOATS, *INTEGERS[1:])
_MOST_INPUTS, _MOST_STEPS = 4, 128


def _spell(node: Node) -> tuple[str, list[Any]]:
    """The step for an op, and its operands."""
    name, operands = get_name(node), list(node.args)
    if name in ("clamp_min", "clamp_max"):
        return "maximum" if name == "clamp_min" else "minimum", operands
    if name == "relu":
        return "maximum", [*operands, 0]
    if name == "pow" and operands[1] == 2:
        return "mul", operands[:1] * 2
    result = get_examples(node)
    if name == "div" and result.is_cuda and type(operands[1]) in (int, float):
        # There, PyTorch multiplies by the reciprocal.
        real = np.float64 if result.dtype is torch.float64 else np.float32
        with np.errstate(all="ignore"):
            return "mul", [operands[0], float(1 / real(operands[1]))]
    return name, operands


def _is_exact(number: Any, dtype: torch.dtype) -> bool:
    """Whether every device makes the same constant of it."""
    if type(number) not in (int, float) or not math.isfinite(number):
        return False
    if dtype.is_floating_point:
        return bool(dtype.itemsize > 2 or abs(number) <= 256 and number % 1 == 0)
    return type(number) is int and abs(number) <= min(torch.iinfo(dtype).max, 2**53)


class _Writer:
    """Writes steps as PyTorch's eager kernels compute them, rounding after each op."""

    def __init__(self, root: Node) -> None:
        self.root, self.like = root, get_examples(root)
        self.inputs: list[Node] = []
        self.fused: list[Node] = []
        # An operand is the place of a step, or else the complement of an input's.
        self._steps: list[Step] = []
        self._values: dict[Node, int] = {}

    def can_read(self, operand: Node, user: Node) -> bool:
        """Whether the operand's shape lets it be an input."""
        return True

    def passes_through(self, node: Node) -> bool:
        """Whether the op only changes the shape, in a way that needs no step."""
        return False

    def _emit(
        self, op: str, dtype: torch.dtype, *operands: int, number: float = 0
    ) -> int:
        self._steps.append(Step(op, dtypes.get_name(dtype), operands, number))
        return len(self._steps) - 1

    def _convert(self, value: int, source: torch.dtype, target: torch.dtype) -> int:
        if source is target:
            return value
        if {source, target} & {*FLOATS[2:]} and torch.float32 not in (source, target):
            value = self._emit("convert", torch.float32, value)
        return self._emit("convert", target, value)

    def _read(self, operand: Any, dtype: torch.dtype, wide: torch.dtype) -> int:
        """A tensor is first converted to the op's dtype. It is computed in `wide`."""
        if not isinstance(operand, Node):
            return self._emit("constant", wide, number=operand)
        value = self._convert(self.write(operand), get_examples(operand).dtype, dtype)
        return self._convert(value, dtype, wide)

    def _find_dtype(self, node: Node) -> torch.dtype | None:
        """That of the op's operands once they are promoted, or None if it stays."""
        (name, operands), dtype = _spell(node), get_examples(node).dtype
        tensors = [get_examples(own) for own in operands if is_tensor(own)]
        is_private = node is self.root or all(user in self.fused for user in node.users)
        if name == CONVERT:
            # A float that is out of range becomes another integer on each device.
            is_exact = dtype.is_floating_point or not tensors[0].is_floating_point()
            # To read the narrow tensor is quicker, even if the wide one is stored.
            is_private |= tensors[0].itemsize < dtype.itemsize
            operands = operands[:1] if is_exact else []
        elif name in _COMPARISONS:
            dtype = torch.result_type(*get_examples(operands))
        elif len(operands) != (
            _ON_ANY | _ON_FLOATS if dtype.is_floating_point else _ON_ANY
        ).get(name):
            return None
        if not (operands and is_private and dtype in _SIGNED) or node.kwargs:
            return None
        is_known = all(
            self.can_read(own, node) if is_tensor(own) else _is_exact(own, dtype)
            for own in operands
        )
        return dtype if is_known and all(self._is_plain(t) for t in tensors) else None

    def _is_plain(self, tensor: Any) -> bool:
        is_known = tensor.dtype in (*_SIGNED, torch.uint8, torch.bool)
        return is_known and tensor.device == self.like.device

    def write(self, node: Node) -> int:
        if node not in self._values:
            self._values[node] = self._write(node)
        return self._values[node]

    def _write(self, node: Node) -> int:
        result = get_examples(node).dtype
        if result in _SIGNED and _is_exact(filling := find_filling(node), result):
            return self._emit("constant", result, number=filling)
        if self.passes_through(node):
            if node is self.root or all(user in self.fused for user in node.users):
                self.fused.append(node)
            return self.write(node.args[0])
        if len(self._steps) > _MOST_STEPS or not (dtype := self._find_dtype(node)):
            self.inputs.append(node)
            return -len(self.inputs)
        self.fused.append(node)
        name, operands = _spell(node)
        if name == CONVERT:
            return self._read(operands[0], dtype, dtype)
        wide = torch.float32 if dtype in FLOATS[2:] else dtype
        values = [self.write(operands.pop(0))] if name == "where" else []
        values += [self._read(operand, dtype, wide) for operand in operands]
        if name in _COMPARISONS:
            return self._emit(name, torch.bool, *values)
        return self._convert(self._emit(name, wide, *values), wide, dtype)

    def finish(self, first: Node) -> tuple[list[Node], tuple[Step, ...]]:
        """The inputs, starting with that one, and the steps if there are any."""
        inputs = sorted(self.inputs, key=lambda node: node is not first)
        steps = [Step("input", dtypes.get_name(get_examples(n).dtype)) for n in inputs]

        def renumber(place: int) -> int:
            if place < 0:
                return inputs.index(self.inputs[~place])
            return place + len(inputs)

        for step in self._steps:
            steps.append(step._replace(operands=tuple(map(renumber, step.operands))))
        return inputs, tuple(steps) if self._steps else ()


def fuse_samples(root: Node) -> tuple[list[Node], tuple[Step, ...]]:
    """The tensors that the samples are made of, which broadcast; and the steps."""
    writer = _Writer(root)
    is_shared = len(root.users) > 1 and get_name(root) != CONVERT
    if is_shared or writer.like.dtype not in _SIGNED:
        return [root], ()
    writer.write(root)
    # The first input decides the order in which all are read.
    shape = writer.like.shape
    whole = [n for n in writer.inputs if are_surely_equal(get_examples(n).shape, shape)]
    is_too_much = not whole or len(writer.inputs) > _MOST_INPUTS
    return ([root], ()) if is_too_much else writer.finish(whole[0])


class Table(NamedTuple):
    """An input of fused rows."""

    node: Node
    row_axes: int
    """How many of its leading axes number its rows."""
    has_columns: bool
    input: RowInput
    sources: Node | None = None
    """The row numbers of a gather. Without them, each id takes the row of its place."""
    is_expanded: bool = False
    """Whether `sources` has a copy for each column."""


class _RowWriter(_Writer):
    """Every tensor that it reads has a row for each id, though it may be narrower."""

    def __init__(self, root: Node, rows: Any, width: Any) -> None:
        super().__init__(root)
        self.rows, self.width = rows, width

    def count_row_axes(self, shape: Any) -> int | None:
        for axes in range(len(shape) + 1):
            if are_surely_equal([math.prod(shape[:axes])], [self.rows]):
                return axes
        return None

    def count_repeats(self, shape: Any) -> int | None:
        """For each of its columns, or 0 if it has one number for each row."""
        if (axes := self.count_row_axes(shape)) is None:
            return None
        columns = math.prod(shape[axes:])
        if are_surely_equal([columns], [self.width]):
            return 1
        if are_surely_equal([columns], [1]):
            return 0
        is_static = type(columns) is type(self.width) is int
        return self.width // columns if is_static else None

    def can_read(self, operand: Node, user: Node) -> bool:
        result = get_examples(operand)
        if result.dtype in _SIGNED and _is_exact(find_filling(operand), result.dtype):
            return True
        shape = get_examples(user).shape
        own = [*[1] * (len(shape) - result.ndim), *result.shape]
        # Only its last axes may be broadcast.
        while own and are_surely_equal(own[-1:], [1]):
            own.pop()
        is_prefix = are_surely_equal(own, shape[: len(own)])
        return is_prefix and self.count_repeats(result.shape) is not None

    def passes_through(self, node: Node) -> bool:
        if get_name(node) == "expand":
            return self.can_read(node.args[0], node)
        if get_name(node) not in RESHAPES:
            return False
        return self.count_repeats(get_examples(node.args[0]).shape) is not None

    def _find_gather(self, node: Node) -> tuple[Node, Indices, bool] | None:
        """The row numbers, how they are checked, and whether they are expanded."""
        name, args = get_name(node), node.args
        if name not in GATHERS:
            return None
        table = get_examples(args[0])
        if name == "gather":
            index = get_examples(args[2])
            if args[1] not in (0, -table.ndim) or not index.ndim:
                return None
            is_whole = are_surely_equal(index.shape, [self.rows, *table.shape[1:]])
            is_expanded = all(
                are_surely_equal([stride], [0]) or are_surely_equal([size], [1])
                for stride, size in zip(index.stride()[1:], index.shape[1:])
            )
            return (args[2], "check", True) if is_whole and is_expanded else None
        indices = args[1:2] if name == "embedding" else args[1]
        if len(indices) != 1 or (index := get_examples(indices[0])) is None:
            return None
        is_rows = index.dtype in INDICES and index.device == table.device
        if not (is_rows and are_surely_equal([index.numel()], [self.rows])):
            return None
        return indices[0], "check" if name == "embedding" else "wrap", False

    def describe(self, node: Node) -> Table:
        shape = get_examples(node).shape
        repeats, axes = self.count_repeats(shape) or 0, self.count_row_axes(shape) or 0
        if gather := self._find_gather(node):
            sources, indices, is_expanded = gather
            input = RowInput(indices, max(repeats, 1))
            return Table(node.args[0], 1, repeats > 0, input, sources, is_expanded)
        input = RowInput("drop", repeats) if repeats > 1 else RowInput()
        return Table(node, axes, repeats > 0, input)


def fuse_rows(
    root: Node, rows: Any, width: Any
) -> tuple[list[Table], tuple[Step, ...]]:
    """The tensors that the rows are made of, and the steps. Both may be empty."""
    writer = _RowWriter(root, rows, width)
    if writer.count_repeats(writer.like.shape) != 1 or writer.like.dtype not in _SIGNED:
        return [], ()
    writer.write(root)
    whole = [
        n for n in writer.inputs if writer.count_repeats(get_examples(n).shape) == 1
    ]
    if not whole or len(writer.inputs) > _MOST_INPUTS:
        return [], ()
    inputs, steps = writer.finish(whole[0])
    return list(map(writer.describe, inputs)), steps
