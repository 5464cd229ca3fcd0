"""A segmentation model's confusion matrix, in torchmetrics."""

from typing import Any

import torch
from torchmetrics.functional.classification import multiclass_confusion_matrix

import histo

CLASSES = 150


def run(predicted: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    return multiclass_confusion_matrix(predicted, labels, CLASSES, validate_args=False)


def make_inputs(device: str, images: int = 64) -> tuple[Any, ...]:
    """Regions of one class, of which a few are common. Most pixels are right."""
    regions = CLASSES ** torch.rand(images, 16, 16, device=device) - 1
    labels = regions.long().repeat_interleave(32, 1).repeat_interleave(32, 2)
    is_right = torch.rand(labels.shape, device=device) < 0.8
    return labels.where(is_right, torch.randint_like(labels, CLASSES)), labels


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    inputs = make_inputs(device, images=1)
    expected = run(*inputs)
    with histo.accelerate(device=device):
        torch.testing.assert_close(run(*inputs), expected)
    compiled = torch.compile(run, backend="histo")
    torch.testing.assert_close(compiled(*inputs), expected)
    print(histo.explain(compiled, *inputs))
