"""DTensors, whose shards are counted where they lie."""

from collections.abc import Sequence
from typing import Any

import torch
from numpy.typing import NDArray
from torch.distributed.tensor import DTensor, Partial, Replicate, Shard

from histo._core import marks
from histo._core.dtypes import Array, Shape
from histo._core.requests import Call, Extremes
from histo._pytorch.backend import Tensors, for_device


class DTensorBackend(Tensors):
    is_sharded = True

    def __init__(self, array: DTensor) -> None:
        super().__init__(array.device)
        self.mesh, self.local = array.device_mesh, for_device(array.device)

    def convert(self, value: Any) -> Array:
        """Every member has the same of what is not a DTensor."""
        tensor = super().convert(value)
        is_local = not isinstance(tensor, DTensor)
        return DTensor.from_local(tensor, self.mesh) if is_local else tensor

    def full(self, shape: Shape, value: float, dtype: str) -> Array:
        return self.convert(super().full(shape, value, dtype))

    def take_along(self, array: Array, positions: Array, axis: int) -> Array:
        return self.convert(array.full_tensor().gather(axis, positions.full_tensor()))

    def to_numpy(self, array: Array) -> NDArray[Any]:
        return super().to_numpy(array.full_tensor())

    def run(self, call: Call) -> Array:
        request, arrays = call.request, call.arrays
        tables = [t.full_tensor() if isinstance(t, DTensor) else t for t in call.tables]
        call = call._replace(tables=tables)
        combiner = getattr(request, "combiner", "sum")
        # Each shard's own minimum would get the gradient of the whole one.
        is_extreme = combiner != "sum" and self.needs_derivative(*arrays)
        if is_extreme or not (arrays and request.adds_up()):
            gathered = [array.full_tensor() for array in arrays]
            return self.convert(self.local.run(call._replace(arrays=gathered)))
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

        local = self.local.run(call._replace(arrays=list(map(get_shard, arrays))))

        def combine(part: Array, combiner: str, shape: Sequence[int]) -> Array:
            placements = [
                Replicate()
                if axis is None
                else Shard(request.batch.index(axis))
                if axis in request.batch
                else Partial(combiner)
                for axis in axes
            ]
            dense = torch.empty(shape, device="meta")
            form = {"shape": dense.shape, "stride": dense.stride()}
            parts = DTensor.from_local(part.contiguous(), self.mesh, placements, **form)
            joined = [Replicate() if p.is_partial() else p for p in placements]
            return parts.redistribute(self.mesh, joined)

        shape = call.get_shape()
        if not isinstance(request, Extremes):
            total = combine(local, combiner, shape)
            may_be_marked = self.marks_faults and call.get_limits()
            if may_be_marked and request.dtype.startswith("int"):
                return marks.keep(self, total, combine(local, "min", shape))
            return total
        # A reduction to the minimum may lose a NaN, so it is also summed apart.
        least = combine(local[..., 0], "min", shape[:-1])
        if local.is_floating_point():
            nans = local[..., 0].where(local[..., 0].isnan(), 0)
            least = least + combine(nans, "sum", shape[:-1])
        return torch.stack([least, combine(local[..., 1], "max", shape[:-1])], -1)
