"""How large a model's gradients are, on a log scale."""

from typing import Any

import torch

import histo


def run(*gradients: torch.Tensor) -> list[torch.Tensor]:
    return [torch.histc(g.abs().log10(), 64, -12, 4) for g in gradients]


def make_inputs(device: str, width: int = 4096) -> tuple[Any, ...]:
    """Those of a transformer's block."""
    shapes = (width, 3 * width), (width, width), (width, 4 * width), (4 * width, width)
    return tuple(1e-3 * torch.randn(shape, device=device) for shape in shapes)


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    inputs = make_inputs(device, width=64)
    expected = run(*inputs)
    with histo.accelerate(device=device):
        torch.testing.assert_close(run(*inputs), expected)
    compiled = torch.compile(run, backend="histo")
    torch.testing.assert_close(compiled(*inputs), expected)
    print(histo.explain(compiled, *inputs))
