"""A mixture of experts' dispatch: who goes where, and in what order."""

from typing import Any

import torch

import histo

EXPERTS, CHOICES = 256, 8


def run(scores: torch.Tensor) -> tuple[torch.Tensor, ...]:
    gates, experts = scores.topk(CHOICES)
    experts = experts.flatten()
    counts = torch.bincount(experts, minlength=EXPERTS)
    order = experts.argsort(stable=True)
    return counts.cumsum(0), order // CHOICES, gates.flatten()[order]


def make_inputs(device: str, tokens: int = 512) -> tuple[Any, ...]:
    # No two of a token's scores are equal, so every `topk` picks the same.
    return (torch.rand(tokens, EXPERTS, device=device).argsort().float(),)


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    inputs = make_inputs(device)
    expected = run(*inputs)
    with histo.accelerate(device=device):
        torch.testing.assert_close(run(*inputs), expected)
    # Without `fullgraph`, Dynamo ends its graph at `bincount`.
    compiled = torch.compile(run, backend="histo", fullgraph=True)
    torch.testing.assert_close(compiled(*inputs), expected)
    print(histo.explain(compiled, *inputs))
