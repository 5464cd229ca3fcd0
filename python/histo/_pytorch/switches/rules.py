"""What the rules for PyTorch's ops have in common. Both switches apply them.

A rule takes the costs, and then an op's arguments as the dispatcher has them. It
reads only shapes, strides and dtypes, so its answer can be cached, and it takes fake
tensors too. It raises `Declined` unless histo gives PyTorch's result sooner.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import torch

from histo._core.costs import Declined, require

REALS = (torch.float32, torch.float64)
FLOATS = (*REALS, torch.float16, torch.bfloat16)
INTEGERS = (torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64)
INDICES = (torch.int32, torch.int64)


REFUSALS = (Declined, TypeError, ValueError, IndexError, RuntimeError)
"""After any of these, an op's arguments are as they were. PyTorch's own kernel then
runs, and gives the result or PyTorch's own error."""


class Taken(NamedTuple):
    reason: str
    run: Callable[..., Any]
    """It takes the op's arguments. It must not hold those that the rule saw."""
    record: Callable[..., Any] | None = None
    """It takes the op's arguments too. If `run` is one launch that adds in place, it
    gives a recording of that, and the positions of the arguments that it reads."""


Rule: TypeAlias = Callable[..., Taken]


def require_any_order() -> None:
    require(
        not torch.are_deterministic_algorithms_enabled(),
        "PyTorch's deterministic mode has its own rules for it",
    )


def require_axis(dim: int, rank: int) -> int:
    """The axis, counted from the first."""
    require(-rank <= dim < rank, "there is no such axis")
    return dim % rank
