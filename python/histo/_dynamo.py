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


def call(name: str, /, *args: Any, **kwargs: Any) -> Any:
    # Dynamo enters after all if a graph cannot hold an argument, such as a group.
    return _run_untraced(name, *args, **kwargs)


torch.compiler.allow_in_graph(call)
