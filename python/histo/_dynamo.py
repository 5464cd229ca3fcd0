"""Keeps Dynamo out of histo's functions.

It would turn their NumPy calls into PyTorch's, which round differently. The next
stage runs them on fake tensors, and so records the custom op.
"""

from typing import Any

import torch

import histo
import histo.torch_ops


def call(name: str, /, *args: Any, **kwargs: Any) -> Any:
    return getattr(histo, name)(*args, **kwargs)


torch.compiler.allow_in_graph(call)
