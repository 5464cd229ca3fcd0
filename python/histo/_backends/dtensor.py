"""DTensors, whose shards are counted where they lie."""

from collections.abc import Sequence
from typing import Any

import torch
from numpy.typing import NDArray
from torch.distributed.tensor import DTensor, Partial, Replicate, Shard

from histo import _marks
from histo._backends.torch import TorchBackend
from histo._job import Array, Job


class DTensorBackend(TorchBackend):
    is_sharded = True

    def __init__(self, array: DTensor) -> None:
        super().__init__(array.device)
        self.mesh = array.device_mesh
        self.local = TorchBackend(array.device)

    def are_plain(self, arrays: Sequence[Array]) -> bool:
        return False

    def convert(self, value: Any) -> Array:
        """Every member has the same of what is not a DTensor."""
        tensor = super().convert(value)
        return (
            tensor
            if isinstance(tensor, DTensor)
            else DTensor.from_local(tensor, self.mesh)
        )

    def convert_table(self, table: Array) -> Array:
        return self.convert(table)

    def make_scalar(self, value: float, dtype: str) -> Array:
        return self.convert(self.local.make_scalar(value, dtype))

    def take_along(self, array: Array, positions: Array, axis: int) -> Array:
        return self.convert(array.full_tensor().gather(axis, positions.full_tensor()))

    def to_numpy(self, array: Array) -> NDArray[Any]:
        return super().to_numpy(array.full_tensor())

    def run(
        self,
        job: Job,
        arrays: Sequence[Array],
        tables: Sequence[Array] = (),
        bounds: Sequence[float] = (),
    ) -> Array:
        if not arrays:
            return self.convert(self.local.run(job, [], (), bounds))
        tables = [t.full_tensor() if isinstance(t, DTensor) else t for t in tables]
        # Each shard's own minimum would get the gradient of the whole one.
        is_extreme = job.get_combiner() != "sum" and self.needs_derivative(*arrays)
        if is_extreme or not job.adds_up():
            gathered = [array.full_tensor() for array in arrays]
            return self.convert(self.local.run(job, gathered, tables, bounds))
        whole = arrays[0].shape
        axes = [p.dim if type(p) is Shard else None for p in arrays[0].placements]

        def get_shard(array: Array) -> Array:
            placements = [
                Shard(axis)
                if axis is not None and array.shape[axis : axis + 1] == (whole[axis],)
                else Replicate()
                for axis in axes
            ]
            return array.redistribute(self.mesh, placements).to_local()

        local = self.local.run(job, list(map(get_shard, arrays)), tables, bounds)

        def combine(part: Array, combiner: str, shape: Sequence[int]) -> Array:
            placements = [
                Replicate()
                if axis is None
                else Shard(job.batch.index(axis))
                if axis in job.batch
                else Partial(combiner)
                for axis in axes
            ]
            strides = torch.empty(shape, device="meta").stride()
            parts = DTensor.from_local(
                part.contiguous(),
                self.mesh,
                placements,
                shape=torch.Size(shape),
                stride=strides,
            )
            joined = [Replicate() if p.is_partial() else p for p in placements]
            return parts.redistribute(self.mesh, joined)

        shape = job.get_result_shape(whole)
        if job.operation != "extremes":
            total = combine(local, job.get_combiner(), shape)
            if (
                self.marks_faults
                and job.dtype.startswith("int")
                and job.rules != ("ids",)
            ):
                return _marks.keep(self, total, combine(local, "min", shape))
            return total
        # A reduction to the minimum may lose a NaN, so it is also summed apart.
        least = combine(local[..., 0], "min", shape[:-1])
        if local.is_floating_point():
            nans = local[..., 0].where(local[..., 0].isnan(), 0)
            least = least + combine(nans, "sum", shape[:-1])
        return torch.stack([least, combine(local[..., 1], "max", shape[:-1])], -1)
