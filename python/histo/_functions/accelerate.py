"""The switches for PyTorch, which is imported only if one is called."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from histo._pytorch.switches.backend import InductorPass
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


def inductor_pass(*, always: bool = False, after: Any = None) -> "InductorPass":
    """The pass of the backend "histo", for Inductor's `post_grad_custom_pre_pass`.

    It runs `after` a pass of your own, if you give one. It cannot take `quantile`,
    which PyTorch has made into a sort by then.

    >>> import torch
    >>> options = {"post_grad_custom_pre_pass": inductor_pass()}
    >>> compiled = torch.compile(lambda x: x.histc(), options=options)
    """
    from histo._pytorch.switches.backend import InductorPass

    return InductorPass(always, after)
