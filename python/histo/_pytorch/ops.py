"""The custom op through which PyTorch sees histo's functions."""

import dataclasses
import functools
import json
from typing import Any

import torch
from torch.autograd import forward_ad

from histo._core import requests
from histo._core.dtypes import Array
from histo._core.requests import Binning, Call, Request, RowInput, Step
from histo._pytorch import gradients
from histo._pytorch.backend import TORCH_DTYPES, for_device
from histo._pytorch.private import has_tangents, is_transformed


@functools.lru_cache(maxsize=1024)
def encode(request: Request) -> str:
    """As JSON. Exported programs store it, so a field's name and default must stay."""
    fields = {
        field.name: value
        for field in dataclasses.fields(request)
        if (value := getattr(request, field.name)) != field.default
    }
    # Inductor's C++ wrapper does not escape double quotes in a string. Single ones are
    # safe, as a request's strings are only names, such as those of dtypes.
    return json.dumps([type(request).__name__, fields]).replace('"', "'")


@functools.lru_cache(maxsize=1024)
def decode(text: str) -> Any:
    kind, fields = json.loads(text.replace("'", '"'))
    fields = {k: tuple(v) if isinstance(v, list) else v for k, v in fields.items()}
    if "binning" in fields:
        fields["binning"] = Binning(*fields["binning"])
    if "binnings" in fields:
        fields["binnings"] = tuple(Binning(*own) for own in fields["binnings"])
    if "inputs" in fields:
        fields["inputs"] = tuple(RowInput(*own) for own in fields["inputs"])
    if "producer" in fields:
        steps = (Step(*own) for own in fields["producer"])
        fields["producer"] = tuple(
            s._replace(operands=tuple(s.operands)) for s in steps
        )
    return getattr(requests, kind)(**fields)


def _to_call(arrays: Any, tables: Any, sizes: Any, numbers: Any, request: str) -> Call:
    return Call(decode(request), arrays, sizes, numbers, tables)


def call_op(call: Call) -> Array:
    numbers, request = list(map(float, call.numbers)), encode(call.request)
    return run([*call.arrays], [*call.tables], [*call.sizes], numbers, request)


def run_unseen(*arguments: Any) -> Array:
    call = _to_call(*arguments)
    operands = call.get_operands()
    if any(tensor.device != operands[0].device for tensor in operands):
        raise ValueError("the tensors are not all on one device")
    # PyTorch would drop it in silence.
    for position in call.find_differentiable() if has_tangents() else ():
        if forward_ad.unpack_dual(operands[position]).tangent is not None:
            raise NotImplementedError(
                "histo::run has no forward derivative once it is in a graph; "
                "call histo's function itself"
            )
    return for_device(operands[0].device).run_unseen(call)


def _run_fake(*arguments: Any) -> Array:
    call = _to_call(*arguments)
    dtype = TORCH_DTYPES[call.request.dtype]
    return call.arrays[0].new_empty(call.get_shape(), dtype=dtype)


def _run_batched(info: Any, dims: Any, *arguments: Any) -> tuple[Array, int]:
    call = _to_call(*arguments)
    operands = [
        tensor.expand(info.batch_size, *tensor.shape)
        if dim is None
        else tensor.movedim(dim, 0)
        for tensor, dim in zip(call.get_operands(), [*dims[0], *dims[1]])
    ]
    if all(dim is None for dim in dims[1]) and call.request.takes_batch:
        arrays = operands[: len(call.arrays)]
        arrays = [a[(..., *[None] * (arrays[0].ndim - a.ndim))] for a in arrays]
        return call_op(call.batched(arrays)), 0
    # Each entry is a call of its own.
    entries = zip(*(operand.unbind() for operand in operands))
    return torch.stack([call_op(call.with_operands(own)) for own in entries]), 0


def get_rest(ctx: Any, first: int) -> list[Any]:
    """No gradients. PyTorch takes an empty list of numbers for one of tensors."""
    return [[] if need == [] else None for need in ctx.needs_input_grad[first:]]


def _set_up(ctx: Any, inputs: tuple[Any, ...], output: Array) -> None:
    gradients.save(ctx, _to_call(*inputs), output)


def _go_back(ctx: Any, gradient: Array) -> tuple[Any, ...]:
    found = ctx.call.with_operands(gradients.pull(ctx, gradient))
    return found.arrays, found.tables, *get_rest(ctx, 2)


run = torch.library.custom_op(
    "histo::run.request",
    run_unseen,
    mutates_args=(),
    schema="(Tensor[] arrays, Tensor[] tables, SymInt[] sizes, float[] numbers,"
    " str request) -> Tensor",
)
OP = torch.ops.histo.run.request
run.register_fake(_run_fake)
run.register_vmap(_run_batched)
run.register_autograd(_go_back, setup_context=_set_up)


class _Differentiable(torch.autograd.Function):  # type: ignore[misc]
    """Derivatives without the op's, whose first use imports Dynamo for seconds, and
    which `torch.func` and forward mode cannot use."""

    generate_vmap_rule = True

    @staticmethod
    def forward(make_call: Any, is_watched: bool, *tensors: Array) -> Array:
        start = call_op if is_watched else for_device(tensors[0].device).run_unseen
        return start(make_call(tensors))

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Array) -> None:
        ctx.save_for_forward(*gradients.save(ctx, inputs[0](inputs[2:]), output))

    @staticmethod
    def jvp(ctx: Any, *tangents: Array) -> Array:
        return gradients.push(ctx, tangents[2:])

    @staticmethod
    def backward(ctx: Any, gradient: Array) -> tuple[Any, ...]:
        return None, None, *gradients.pull(ctx, gradient)


def dispatch(call: Call, is_watched: bool) -> Array:
    """Runs a call where PyTorch can see it."""
    kept, given = call.find_differentiable(), call.get_operands()
    operands = [a if i in kept else a.detach() for i, a in enumerate(given)]
    if is_watched and not (kept and (is_transformed() or has_tangents())):
        return call_op(call.with_operands(operands))
    return _Differentiable.apply(call.with_operands, is_watched, *operands)
