"""Derivatives that come from elsewhere, and those that histo does not have."""

from typing import Any

import torch

from histo._core.dtypes import Array

_Form = tuple[Any, Any] | None


class Substitute(torch.autograd.Function):  # type: ignore[misc]
    """An exact value, with the derivatives of a rough one."""

    generate_vmap_rule = True

    @staticmethod
    def forward(rough: Array, exact: Array) -> Array:
        return exact.clone()

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Array, Array], output: Array) -> None:
        pass

    @staticmethod
    def jvp(ctx: Any, rough: Array, _: Array) -> Array:
        return rough

    @staticmethod
    def backward(ctx: Any, gradient: Array) -> tuple[Array, None]:
        return gradient, None


def _check_unused(gradient: Array, what: str) -> Array:
    if gradient.any():
        raise NotImplementedError(
            f"{what} has no derivative; detach its input, or its result"
        )
    return gradient.new_zeros(())


# A compiled backward pass runs even for results that the loss does not use, with a
# gradient of zeros. So the refusal is an op, which sees the gradient as it runs.
_library = torch.library.Library("histo", "FRAGMENT")
_library.define(
    "check_unused(Tensor gradient, str what) -> Tensor",
    tags=[torch.Tag.cudagraph_unsafe],
)
_library.impl("check_unused", _check_unused, "CompositeExplicitAutograd")
torch.library.register_fake(
    "histo::check_unused", lambda gradient, _: gradient.new_empty(()), lib=_library
)


def get_forms(inputs: list[Array]) -> list[_Form]:
    return [(a.shape, a.dtype) if a.is_floating_point() else None for a in inputs]


def refuse(gradients: list[Array], what: str, forms: list[_Form]) -> list[Array]:
    """Zeros for inputs of those forms, or an error if any gradient is not zero."""
    zero = sum(
        torch.ops.histo.check_unused(gradient.detach(), what)
        for gradient in gradients
        if gradient is not None
    )
    return [f and torch.as_tensor(zero).to(f[1]).expand(f[0]) for f in forms]


class Refusal(torch.autograd.Function):  # type: ignore[misc]
    """A value whose derivative by some inputs is an error, and not a silent zero."""

    @staticmethod
    def forward(value: Array, what: str, *inputs: Array) -> Array:
        return value.clone()

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Array) -> None:
        ctx.what, ctx.forms = inputs[1], get_forms(list(inputs[2:]))

    @staticmethod
    def jvp(ctx: Any, *tangents: Array) -> Array:
        raise NotImplementedError(f"{ctx.what} has no derivative")

    @staticmethod
    def backward(ctx: Any, gradient: Array) -> tuple[Array, ...]:
        return None, None, *refuse([gradient], ctx.what, ctx.forms)
