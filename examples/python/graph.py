"""A graph network's step: each node's degree, and the mean of its messages."""

from typing import Any

import torch

import histo

NODES = 2**17


def run(targets: torch.Tensor, messages: torch.Tensor) -> tuple[torch.Tensor, ...]:
    ones = torch.ones_like(targets)
    degrees = targets.new_zeros(NODES).scatter_add_(0, targets, ones)
    sums = messages.new_zeros(NODES, messages.shape[1]).index_add_(0, targets, messages)
    return degrees, sums / degrees.clamp(min=1)[:, None]


def make_inputs(device: str, edges: int = 2**22) -> tuple[Any, ...]:
    """Degrees follow a power law. Whole messages have the same sums in any order."""
    targets = (NODES ** torch.rand(edges, device=device)).long() - 1
    return targets, torch.randint(-4, 5, (edges, 64), device=device).float()


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    inputs = make_inputs(device, edges=2**19)
    expected = run(*inputs)
    with histo.accelerate(device=device):
        torch.testing.assert_close(run(*inputs), expected)
    compiled = torch.compile(run, backend="histo")
    torch.testing.assert_close(compiled(*inputs), expected)
    print(histo.explain(compiled, *inputs))
