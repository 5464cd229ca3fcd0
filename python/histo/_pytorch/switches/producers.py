"""Elementwise ops that move from a graph into the histogram that reads them."""

import math
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.fx import Node

from histo._core.dtypes import Array
from histo._core.requests import Call
from histo._core.stages import StandIn
from histo._pytorch.backend import get_backend
from histo._pytorch.private import are_surely_equal, get_example
from histo._pytorch.switches.graph import (
    CASTS,
    VIEWS,
    are_unchanged,
    get_name,
    is_tensor,
    skip,
)

_TYPES = {
    torch.int8: "i8",
    torch.int16: "i16",
    torch.int32: "i32",
    torch.int64: "i64",
    torch.float16: "f16",
    torch.bfloat16: "bf16",
    torch.float32: "f32",
    torch.float64: "f64",
}
_MATH = (
    "log",
    "log2",
    "log10",
    "log1p",
    "exp",
    "sqrt",
    "floor",
    "ceil",
    "trunc",
    "tanh",
)
_OPS: dict[str, tuple[int, str | None, str | None]] = {
    **{name: (1, f"math.{name}", None) for name in _MATH},
    "abs": (1, "math.absf", "math.absi"),
    "neg": (1, "arith.negf", None),
    "add": (2, "arith.addf", "arith.addi"),
    "sub": (2, "arith.subf", "arith.subi"),
    "mul": (2, "arith.mulf", "arith.muli"),
    "div": (2, "arith.divf", None),
    "truediv": (2, "arith.divf", None),
    "maximum": (2, "arith.maximumf", "arith.maxsi"),
    "minimum": (2, "arith.minimumf", "arith.minsi"),
}
"""The number of operands, and MLIR's op for floats and for integers."""
_BOUNDS = {
    "clamp": ("min", "max"),
    "clip": ("min", "max"),
    "clamp_min": ("min",),
    "clamp_max": ("max",),
}
_MOST_INPUTS, _MOST_OPS = 4, 64


def _is_float(type: str) -> bool:
    return "f" in type


def _get_bits(type: str) -> int:
    return int(type.lstrip("bfi"))


class _Writer:
    """Writes the ops as PyTorch's eager kernels compute them, rounding after each."""

    def __init__(self, root: Node) -> None:
        self.root, self.like = root, get_example(root)
        self.inputs: list[Node] = []
        self.fused: list[Node] = []
        self.lines: list[str] = []
        self.values: dict[Node, str] = {}

    def _emit(self, text: str) -> str:
        self.lines.append(f"%{len(self.lines)} = {text}")
        return f"%{len(self.lines) - 1}"

    def _convert(self, value: str, source: str, target: str) -> str:
        if source == target:
            return value
        if "f16" in source + target and "f32" not in (source, target):
            return self._convert(self._convert(value, source, "f32"), "f32", target)
        grows = _get_bits(target) > _get_bits(source)
        if _is_float(source):
            op = ("extf" if grows else "truncf") if _is_float(target) else "fptosi"
        else:
            op = "sitofp" if _is_float(target) else "extsi" if grows else "trunci"
        return self._emit(f"arith.{op} {value} : {source} to {target}")

    def _get(self, operand: Any, type: str) -> str:
        if isinstance(operand, Node):
            return self._convert(
                self.write(operand), _TYPES[get_example(operand).dtype], type
            )
        if _is_float(type):
            with np.errstate(all="ignore"):
                number = np.array(operand, f"float{_get_bits(type)}").item()
            operand = "0x" + struct.pack(">f" if type == "f32" else ">d", number).hex()
        return self._emit(f"arith.constant {operand} : {type}")

    def _list_steps(
        self, node: Node, is_float: bool
    ) -> list[tuple[str, list[Any]]] | None:
        """Each is an op, and its operands after the result so far."""
        name, rest = get_name(node), list(node.args[1:])
        if name in CASTS:
            return []
        if name == "square" and not rest:
            name, rest = "mul", [node.args[0]]
        elif name == "relu" and not rest:
            name, rest = "maximum", [0]
        if name in _BOUNDS and node.kwargs.keys() <= set(_BOUNDS[name]):
            given = dict(zip(_BOUNDS[name], rest)) | node.kwargs
            ends = (("maximum", given.get("min")), ("minimum", given.get("max")))
            named = [(op, [bound]) for op, bound in ends if bound is not None]
        elif name in _OPS and _OPS[name][0] == 1 + len(rest) and not node.kwargs:
            named = [(name, rest)]
        else:
            return None
        # PyTorch divides a number by a tensor through a reciprocal, and on a GPU
        # a tensor by a number too.
        if "div" in name and not is_tensor(node.args[0]):
            return None
        if "div" in name and self.like.is_cuda and type(rest[0]) in (int, float):
            real = (
                np.float64 if get_example(node).dtype == torch.float64 else np.float32
            )
            with np.errstate(all="ignore"):
                named = [("mul", [float(1 / real(rest[0]))])]
        steps = [
            ((_OPS[op][1] if is_float else _OPS[op][2]) or "", own) for op, own in named
        ]
        return steps if all(op for op, _ in steps) else None

    def _can_read(self, operand: Any, result: Any) -> bool:
        if type(operand) in (int, float):
            # Each device has its own way to round a number for a narrow float.
            if result.is_floating_point():
                return bool(
                    torch.tensor(operand, dtype=result.dtype).item() == operand
                    or result.itemsize > 2
                ) and math.isfinite(operand)
            return (
                type(operand) is int and abs(operand) <= torch.iinfo(result.dtype).max
            )
        example = get_example(operand)
        return (
            is_tensor(operand)
            and example.dtype in _TYPES
            and example.device == self.like.device
        )

    def _find_steps(self, node: Node) -> list[tuple[str, list[Any]]] | None:
        example = get_example(node)
        is_private = node is self.root or all(user in self.fused for user in node.users)
        if not (
            is_private
            and node.args
            and example.dtype in _TYPES
            and len(self.fused) < _MOST_OPS
        ):
            return None
        steps = self._list_steps(node, example.is_floating_point())
        operands = [node.args[0], *(o for _, own in steps or () for o in own)]
        if steps is None or not all(self._can_read(o, example) for o in operands):
            return None
        # What a float that is out of range becomes as an integer depends on the device.
        if not example.is_floating_point() and any(
            is_tensor(o) and get_example(o).is_floating_point() for o in operands
        ):
            return None
        return steps

    def write(self, node: Node) -> str:
        if node in self.values:
            return self.values[node]
        if (steps := self._find_steps(node)) is None:
            self.inputs.append(node)
            return self.values.setdefault(node, f"%in{len(self.inputs) - 1}")
        self.fused.append(node)
        type = _TYPES[get_example(node).dtype]
        wide = "f32" if "f16" in type else type

        def read(operand: Any) -> str:
            """A tensor is first converted to the result's dtype."""
            return (
                self._convert(self._get(operand, type), type, wide)
                if isinstance(operand, Node)
                else self._get(operand, wide)
            )

        value = read(node.args[0])
        for op, operands in steps:
            value = self._emit(
                f"{op} {', '.join([value, *map(read, operands)])} : {wide}"
            )
        return self.values.setdefault(node, self._convert(value, wide, type))


def fuse(samples: Node, reader: Node) -> tuple[list[Node], str] | None:
    """The inputs of the ops that make the samples, and those ops on scalars."""
    root = samples
    while get_name(root) in VIEWS and len(root.users) == 1 and is_tensor(root.args[0]):
        root = root.args[0]
    if root is not skip(samples, VIEWS) or len(root.users) != 1:
        return None
    writer = _Writer(root)
    result = writer.write(root)
    inputs, shape = writer.inputs, writer.like.shape
    if (
        not writer.fused
        or len(inputs) > _MOST_INPUTS
        or not all(are_unchanged(n, reader) for n in writer.fused)
    ):
        return None
    # The first input decides the order in which all are read.
    order = sorted(
        range(len(inputs)),
        key=lambda i: not are_surely_equal(get_example(inputs[i]).shape, shape),
    )
    arguments = ", ".join(
        f"%in{i}: {_TYPES[get_example(inputs[i]).dtype]}" for i in order
    )
    type = _TYPES[writer.like.dtype]
    # Inductor puts an op's arguments in a comment, which a new line would end.
    body = " ".join([*writer.lines, f"return {result} : {type}"])
    text = f"func.func @sample({arguments}) -> {type} {{ {body} }}"
    return [inputs[i] for i in order], text


class Produced(StandIn):
    """The flat samples that a producer would make of some tensors."""

    ndim = 1

    def __init__(
        self, inputs: Sequence[Array], producer: str, dtype: torch.dtype
    ) -> None:
        self.inputs, self.producer, self.dtype = (
            torch.broadcast_tensors(*inputs),
            producer,
            dtype,
        )
        self.backend = get_backend(inputs[0])
        self.shape = (self.inputs[0].numel(),)

    def run(self, call: Call) -> Array:
        call = call._replace(arrays=[*self.inputs, *call.arrays[1:]])
        return self.backend.run(call.asking(producer=self.producer))
