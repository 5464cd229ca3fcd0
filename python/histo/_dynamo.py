"""Keeps Dynamo out of histo's functions.

It would turn their NumPy calls into PyTorch's, which round differently. The next
stage runs them on fake tensors, and so records the custom op.
"""

from typing import Any

import torch

import histo
import histo.torch_ops


def _run(name: str, /, *args: Any, **kwargs: Any) -> Any:
    return getattr(histo, name)(*args, **kwargs)


_run_untraced = torch.compiler.disable(_run)


def _call(name: str, /, *args: Any, **kwargs: Any) -> Any:
    # Dynamo enters after all if a graph cannot hold an argument, such as a group.
    return _run_untraced(name, *args, **kwargs)


torch.compiler.allow_in_graph(_call)


def trace(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """A call that has to read its samples breaks the graph."""
    has_estimator = any(isinstance(arg, str) for arg in (*args, kwargs.get("bins")))
    lacks_length = name in ("bincount", "sort_by_bin") and kwargs.get("length") is None
    lacks_length = lacks_length and kwargs.get("bins") is None
    if name.startswith("segment_"):
        given = args[3:4] if name == "segment_quantile" else args[2:3]
        sizes = (*given, kwargs.get("num_segments"), kwargs.get("out"))
        lacks_length = all(size is None for size in sizes)
    if has_estimator or lacks_length or name.startswith("binned_statistic"):
        return _run_untraced(name, *args, **kwargs)
    return _call(name, *args, **kwargs)


@torch.compiler.disable  # type: ignore[untyped-decorator]
def _run_program(program: histo.Program, arguments: tuple[Any, ...]) -> Any:
    return program._run(arguments)


def trace_program(program: histo.Program, arguments: tuple[Any, ...]) -> Any:
    """One that writes to an argument, or measures its results, breaks the graph."""
    tensors = [value for value in arguments if isinstance(value, torch.Tensor)]
    numbers = [value for value in arguments if isinstance(value, int | float)]
    is_traceable = program._is_pure and program._is_scalar == tuple(
        not isinstance(value, torch.Tensor) for value in arguments
    )
    if not (is_traceable and tensors and len(tensors + numbers) == len(arguments)):
        return _run_program(program, arguments)
    return histo.torch_ops.call(tensors, numbers, *program._code)
