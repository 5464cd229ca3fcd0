"""The switches. A framework is imported only if one is called for it."""

from typing import TYPE_CHECKING, Any, Literal

from histo._core.costs import Costs
from histo._core.switches import Acceleration

if TYPE_CHECKING:
    from histo._pytorch.switches.backend import InductorPass


def accelerate(
    *,
    framework: Literal["torch", "jax"] = "torch",
    device: str = "cuda",
    always: bool = False,
) -> Acceleration:
    """Has histo run a framework's own histogram ops on that kind of device.

    It applies to all threads, and the ops keep their results and errors. It takes those
    where it expects a gain or, with `always`, all that it can. The result is a context
    manager, and has an `undo`. Turning it on or off makes JAX compile again.

    >>> import torch
    >>> with accelerate(device="cpu"):
    ...     torch.bincount(torch.tensor([0, 1, 1])).tolist()
    [1, 2]
    """
    if device not in ("cuda", "cpu"):
        raise ValueError(f"`device` must be 'cuda' or 'cpu', not {device!r}")
    if framework == "torch":
        from histo._pytorch.switches.eager import install
    elif framework == "jax":
        from histo._jax.switch.hook import install
    else:
        raise ValueError(f"`framework` must be 'torch' or 'jax', not {framework!r}")
    return Acceleration(install, Costs(device, bool(always), framework == "jax"))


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
