"""The custom op through which PyTorch sees a program from `histo.compile`."""

import functools
import itertools
import urllib.parse
from collections.abc import Sequence
from typing import Any

import torch

from histo._core.code import Code
from histo._core.dtypes import Array
from histo._core.programs import NAME_IN_ERRORS, Function
from histo._pytorch import autograd, ops
from histo._pytorch.backend import TORCH_DTYPES
from histo._pytorch.private import is_fake, is_jit_tracing, is_making_fx

_ESCAPED = "data:,"


@functools.lru_cache(maxsize=64)
def escape(text: str) -> str:
    """As a data URL, since Inductor's C++ wrapper pastes a string into its code."""
    return _ESCAPED + urllib.parse.quote(text, safe=" ():<=>,@{}")


def _unescape(text: str) -> str:
    """Programs that earlier releases exported hold the plain text."""
    is_escaped = text.startswith(_ESCAPED)
    return urllib.parse.unquote(text[len(_ESCAPED) :]) if is_escaped else text


@functools.lru_cache(maxsize=16)
def _get_program(*code: str) -> Function:
    source, function, plan = map(_unescape, code)
    return Function(Code(source, function, plan))


def _bind(tensors: Any, numbers: Any, *code: str) -> tuple[Function, list[Any]]:
    program = _get_program(*code)
    arrays, scalars = iter(tensors), iter(numbers)
    return program, [next(scalars if s else arrays) for s in program.is_scalar]


def _pad(results: list[Array]) -> list[Array]:
    """Inductor's C++ wrapper takes a list of one tensor for a tensor, and crashes."""
    return [*results, results[0].new_empty(0)] if len(results) == 1 else results


def _call_program(*operands: Any) -> list[Array]:
    program, arguments = _bind(*operands)
    return _pad(program.run_unseen(arguments))


def _call_fake(tensors: list[Array], *others: Any) -> list[Array]:
    program, arguments = _bind(tensors, *others)
    forms = program.describe_results(arguments)
    return _pad([tensors[0].new_empty(s, dtype=TORCH_DTYPES[d]) for s, d in forms])


def _save_forms(ctx: Any, inputs: tuple[Any, ...], output: list[Array]) -> None:
    ctx.forms = autograd.get_forms(inputs[0])


def _refuse_call(ctx: Any, given: list[Array]) -> tuple[Any, ...]:
    return autograd.refuse(given, NAME_IN_ERRORS, ctx.forms), *ops.get_rest(ctx, 1)


call = torch.library.custom_op(
    "histo::call",
    _call_program,
    mutates_args=(),
    schema="(Tensor[] tensors, Scalar[] numbers, str source, str function, str plan)"
    " -> Tensor[]",
)
call.register_fake(_call_fake)
call.register_autograd(_refuse_call, setup_context=_save_forms)


def record(
    function: Function, tensors: list[Array], arguments: Sequence[Any]
) -> list[Array] | None:
    """Runs a program where PyTorch can see it, or gives None if the op cannot."""
    if is_jit_tracing():
        raise NotImplementedError(
            f"torch.jit cannot trace {NAME_IN_ERRORS}; use torch.export"
        )
    if function.is_pure:
        scalars = itertools.compress(arguments, function.is_scalar)
        numbers = [own.item() if hasattr(own, "item") else own for own in scalars]
        results = call(tensors, numbers, *map(escape, function.code[:3]))
        return list(results[: function.result_count])
    if is_making_fx() or any(map(is_fake, tensors)):
        raise NotImplementedError(
            f"PyTorch cannot trace {NAME_IN_ERRORS} that writes to an argument, or "
            "whose data decide the size of a result"
        )
    return None
