"""Arrays as the compiler is told of them: with as few dimensions as will do."""

import math
import struct
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from histo._job import Shape

_DLPACK_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 6: "bool"}


class Layout(NamedTuple):
    dtype: str
    shape: Shape
    strides: Shape
    """In elements."""

    @staticmethod
    def dense(dtype: str, shape: Sequence[int]) -> "Layout":
        strides = tuple(math.prod(shape[dim + 1 :]) for dim in range(len(shape)))
        return Layout(dtype, tuple(shape), strides)

    def is_dense(self) -> bool:
        return 0 in self.shape or self == Layout.dense(self.dtype, self.shape)

    def pack(self) -> bytes:
        return pack_words([*self.shape, *self.strides])


def pack_words(words: Sequence[int]) -> bytes:
    return struct.pack(f"{len(words)}q", *words)


def unpack_layouts(packed: bytes) -> Iterator[Layout]:
    """Reads what `Arrays.get_layouts` gives."""
    words = tuple(memoryview(packed).cast("q"))
    while words:
        kind, bits, rank = _DLPACK_KINDS[words[0]], words[1], words[2]
        sizes, words = words[3 : 3 + 2 * rank], words[3 + 2 * rank :]
        dtype = kind if kind == "bool" else f"{kind}{bits}"
        yield Layout(dtype, sizes[:rank], sizes[rank:])


def collapse(
    arrays: Sequence[Layout], result: Layout, batch: Sequence[int]
) -> tuple[list[Layout], Layout, tuple[int, ...]]:
    """Puts the axes in the order of memory, and merges those that follow on.

    The arrays have one shape, and `result` starts with its axes in `batch`.
    Returns the same three things for the new axes, of which there is at least
    one. A transposed array thus runs as fast as a plain one, with the same code.
    """
    shape = arrays[0].shape
    if 0 in shape:
        nonempty = [size or 2 for size in shape]
        arrays = [Layout.dense(array.dtype, nonempty) for array in arrays]
    in_result = dict(zip(batch, result.strides))
    strides = [
        (*(array.strides[axis] for array in arrays), in_result.get(axis, 0))
        for axis in range(len(shape))
    ]
    order = sorted(
        (axis for axis, size in enumerate(shape) if size != 1),
        key=lambda axis: -(abs(strides[axis][0]) or math.inf),
    )

    dims: list[tuple[int, Shape, bool]] = []
    for axis in order:
        size, is_kept = shape[axis], axis in batch
        span = tuple((size or 2) * stride for stride in strides[axis])
        if dims and dims[-1][1:] == (span, is_kept):
            size *= dims.pop()[0]
        dims.append((size, strides[axis], is_kept))
    sizes, steps, kept = zip(*dims or [(1, (1,) * (len(arrays) + 1), False)])

    columns = list(zip(*steps))
    new_batch = tuple(dim for dim, is_kept in enumerate(kept) if is_kept)
    new_result = Layout(
        result.dtype,
        tuple(sizes[dim] for dim in new_batch) + result.shape[len(batch) :],
        tuple(columns[-1][dim] for dim in new_batch) + result.strides[len(batch) :],
    )
    new_arrays = [
        Layout.dense(array.dtype, sizes)
        if 0 in shape
        else Layout(array.dtype, sizes, column)
        for array, column in zip(arrays, columns)
    ]
    return new_arrays, new_result, new_batch
