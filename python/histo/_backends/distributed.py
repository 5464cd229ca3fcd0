"""Tensors that are shared out among the members of a torch.distributed group."""

from collections.abc import Sequence

import torch
import torch.distributed.nn.functional as collectives

from histo._backends.torch import TorchBackend
from histo._job import Array, Job


class GroupBackend(TorchBackend):
    holds_all_samples = False

    def __init__(self, device: torch.device, group: object) -> None:
        super().__init__(device)
        if not isinstance(group, torch.distributed.ProcessGroup):
            raise TypeError(f"`group` must be a ProcessGroup, not {group!r}")
        self.group = group

    def run(
        self,
        job: Job,
        arrays: Sequence[Array],
        tables: Sequence[Array] = (),
        bounds: Sequence[float] = (),
    ) -> Array:
        local = super().run(job, arrays, tables, bounds)
        if job.operation == "count":
            if local.dtype != torch.uint64:
                return collectives.all_reduce(local, group=self.group)
            total = collectives.all_reduce(local.view(torch.int64), group=self.group)
            return total.view(local.dtype)
        # A reduction to the minimum may lose a NaN, so every member gets every
        # pair of extremes. They then all raise the same error, and none waits.
        if self.is_traced(local):
            raise ValueError("with `group`, a traced call needs its range or `length`")
        pairs = collectives.all_gather(local.view(torch.uint8), group=self.group)
        return torch.stack(pairs).view(local.dtype)
