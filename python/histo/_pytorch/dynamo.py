"""Keeps Dynamo out of histo's functions.

It would turn their NumPy calls into PyTorch's, which round differently. The next
stage runs them on fake tensors, and so records the custom op.
"""

import pkgutil
from typing import Any

import torch

from histo._core.programs import Function
from histo._pytorch import programs


@torch.compiler.disable  # type: ignore[untyped-decorator]
def _run_untraced(address: str, /, *args: Any, **kwargs: Any) -> Any:
    return pkgutil.resolve_name(address)(*args, **kwargs)


@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def _call(address: str, /, *args: Any, **kwargs: Any) -> Any:
    # Dynamo enters after all if a graph cannot hold an argument, such as a group.
    return _run_untraced(address, *args, **kwargs)


def trace(address: str, breaks: object, args: Any, kwargs: Any) -> Any:
    """A graph cannot hold a function, so it holds its "module:name"."""
    return (_run_untraced if breaks else _call)(address, *args, **kwargs)


@torch.compiler.disable  # type: ignore[untyped-decorator]
def _run_program(function: Function, arguments: tuple[Any, ...]) -> Any:
    return function.run(arguments)


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def _escape(text: str) -> str:
    """Dynamo would ignore the cache and trace the function inside it."""
    return programs.escape(text)


def trace_program(function: Function, arguments: tuple[Any, ...]) -> Any:
    """One that writes to an argument, or measures its results, breaks the graph."""
    tensors = [value for value in arguments if isinstance(value, torch.Tensor)]
    numbers = [value for value in arguments if isinstance(value, int | float)]
    is_traceable = function.is_pure and function.is_scalar == tuple(
        not isinstance(value, torch.Tensor) for value in arguments
    )
    if not (is_traceable and tensors and len(tensors + numbers) == len(arguments)):
        return _run_program(function, arguments)
    results = programs.call(tensors, numbers, *map(_escape, function.code[:3]))
    return results[: function.result_count]
