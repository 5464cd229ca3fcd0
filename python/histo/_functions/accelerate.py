"""The switch for eager PyTorch, which is imported only if this is called."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from histo._pytorch.switches.eager import Acceleration


def accelerate(*, device: str = "cuda", always: bool = False) -> "Acceleration":
    """Has histo run PyTorch's own histogram ops on that kind of device, in all threads.

    They keep their results and errors. It takes those where it expects a gain or, with
    `always`, all that it can. The result is a context manager, and has an `undo`.

    >>> import torch
    >>> with accelerate(device="cpu"):
    ...     torch.bincount(torch.tensor([0, 1, 1])).tolist()
    [1, 2]
    """
    from histo._pytorch.switches.eager import Acceleration

    return Acceleration(device, always)
