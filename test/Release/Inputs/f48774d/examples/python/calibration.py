"""Calibration for quantization: each layer's histogram, and where to clip it."""

from typing import Any

import torch

import histo


def run(*activations: torch.Tensor) -> tuple[list[torch.Tensor], ...]:
    counts = [torch.histc(x.abs(), 2048) for x in activations]
    return counts, [x.abs().quantile(0.999) for x in activations]


def make_inputs(device: str, tokens: int = 4096) -> tuple[Any, ...]:
    """Those of a transformer's block: its input, and both sides of its GELU."""
    x = torch.randn(tokens, 768, device=device)
    hidden = x @ torch.randn(768, 3072, device=device) / 28
    return x, hidden, torch.nn.functional.gelu(hidden)


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    inputs = make_inputs(device, tokens=64)
    expected = run(*inputs)
    with histo.accelerate(device=device):
        torch.testing.assert_close(run(*inputs), expected)
    compiled = torch.compile(run, backend="histo")
    torch.testing.assert_close(compiled(*inputs), expected)
    print(histo.explain(compiled, *inputs))
