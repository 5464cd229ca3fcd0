"""Tensors that are shared out among the members of a torch.distributed group."""

from typing import Any

import torch
import torch.distributed as dist

from histo._core import fixed_point, marks
from histo._core.dtypes import Array
from histo._core.requests import Call, Count, Extremes
from histo._pytorch.backend import Tensors, for_device


class _Total(torch.autograd.Function):  # type: ignore[misc]
    """The sum over a group, with a gradient.

    `torch.distributed.nn` has one, but importing it keeps the default group
    alive for good, and that group's threads can abort the process as it exits.
    """

    @staticmethod
    def forward(local: Array, group: object) -> Array:
        total = local.clone(memory_format=torch.contiguous_format)
        # The group's thread holds its operand for a moment after the sum. Through
        # `total` it would hold the graph, and so the group that owns the thread.
        dist.all_reduce(total.detach(), group=group)
        return total

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Array, object], output: Array) -> None:
        ctx.group = inputs[1]

    @staticmethod
    def vmap(info: Any, dims: Any, local: Array, group: object) -> tuple[Array, int]:
        return _Total.apply(local.movedim(dims[0], 0), group), 0

    @staticmethod
    def jvp(ctx: Any, tangent: Array, _: None) -> Array:
        return _Total.apply(tangent, ctx.group)

    @staticmethod
    def backward(ctx: Any, gradient: Array) -> tuple[Array, None]:
        return _Total.apply(gradient, ctx.group), None


class GroupBackend(Tensors):
    holds_all_samples = False
    is_sharded = True

    def __init__(self, device: torch.device, group: object) -> None:
        super().__init__(device)
        if not isinstance(group, dist.ProcessGroup):
            raise TypeError(f"`group` must be a ProcessGroup, not {group!r}")
        self.group, self.local = group, for_device(device)

    def place(self, edges: Array) -> Array:
        return self.local.place(edges)

    def run(self, call: Call) -> Array:
        request = call.request
        if isinstance(request, Count) and request.deterministic:
            plain = call._replace(arrays=[array.detach() for array in call.arrays])
            rough = call.asking(deterministic=False)
            return self.derive(
                fixed_point.sum_in_parts(self, plain),
                lambda *own: self.run(rough._replace(arrays=own)),
                *call.arrays,
            )
        local = self.local.run(call)
        if isinstance(request, Count) and request.combiner == "max":
            dist.all_reduce(local, dist.ReduceOp.MAX, self.group)
        elif isinstance(request, Count):
            bits = local.view(torch.int64) if local.dtype == torch.uint64 else local
            total = _Total.apply(bits, self.group)
            total = marks.keep(self, total, bits) if self.marks_faults else total
            return total if bits is local else total.view(local.dtype)
        return self._join(call, local) if isinstance(request, Extremes) else local

    def _join(self, call: Call, local: Array) -> Array:
        """A reduction to the minimum may lose a NaN, so every member gets every pair.

        They then all raise the same error, and none waits.
        """
        if self.is_traced(local) or call.request.batch:
            raise ValueError(
                "with `group`, a traced call needs its range or `length`, "
                "and `per_entry` does not work"
            )
        pair = local.view(torch.uint8)
        pairs = [torch.empty_like(pair) for _ in range(self.group.size())]
        dist.all_gather(pairs, pair, group=self.group)
        by_end = Extremes(dtype=call.request.dtype, batch=(1,))
        ends = torch.stack(pairs).view(local.dtype)
        return self.local.run(Call(by_end, [ends])).diagonal()
