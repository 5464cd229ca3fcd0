"""Defines the switches' custom ops."""

from collections.abc import Callable
from typing import Any

import torch

_library = torch.library.Library("histo", "FRAGMENT")
KERNELS: dict[Any, Callable[..., Any]] = {}
"""For each op, the function that runs it."""


def define(
    name: str,
    schema: str,
    run: Callable[..., Any],
    fake: Callable[..., Any],
    waits: bool = False,
) -> Any:
    """`custom_op` would add several microseconds to each call."""
    tags = [torch.Tag.needs_fixed_stride_order, *[torch.Tag.cudagraph_unsafe] * waits]
    _library.define(name + schema, tags=tags)
    _library.impl(name, run, "CompositeExplicitAutograd")
    torch.library.register_fake(f"histo::{name}", fake, lib=_library)
    op = getattr(torch.ops.histo, name).default
    KERNELS[op] = run
    return op
