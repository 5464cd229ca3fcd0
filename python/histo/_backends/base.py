"""What histo needs of a framework."""

import functools
import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from histo import _core
from histo._job import Array, Job, Shape
from histo._launch import Launch

Compiler: TypeAlias = Callable[[int], _core.Program]
"""Gives a user's function for a device."""


@functools.lru_cache
def get_name(dtype: Any) -> str:
    """NumPy takes microseconds to work it out."""
    return str(dtype.name)


class Backend(ABC):
    """One framework's arrays on one device."""

    xp: Any
    """The framework's functions, under NumPy's names."""
    is_mutable = True
    holds_all_samples = True
    is_sharded = False
    """Whether its arrays are in parts, which a job that `adds_up` leaves in place."""
    holds_numpy = False
    """Whether its arrays are made of NumPy's, and so have their masks and dtypes."""
    has_free_zeros = False
    """Whether pages of zeros cost nothing until they are touched."""
    marks_faults = False
    """Whether it runs on a GPU, where bad bounds or edges cannot raise an error."""
    makes_edges = False
    """Whether even edges are better computed where the arrays are than copied there."""

    @abstractmethod
    def convert(self, value: object) -> Array:
        """Makes an array of the framework, with no copy if it is one."""

    @abstractmethod
    def run(
        self,
        job: Job,
        arrays: Sequence[Array],
        tables: Sequence[Array] = (),
        bounds: Sequence[float] = (),
    ) -> Array:
        """Tables may be NumPy's."""

    def add_into(
        self,
        out: Array,
        job: Job,
        arrays: Sequence[Array],
        tables: Sequence[Array],
        bounds: Sequence[float],
    ) -> bool:
        """Runs a job with `out` for its totals so far, if it can."""
        return False

    def call(
        self, launch: Launch, inputs: Sequence[Array], compiler: Compiler
    ) -> list[Array]:
        """Runs a user's function, and returns its results."""
        raise TypeError("a compiled program takes no Dask arrays; map it over chunks")

    def measure(
        self, compiler: Compiler, words: bytes, inputs: Sequence[Array]
    ) -> list[int]:
        """Waits for the sizes of such a function's results, which the data decide."""
        raise TypeError(
            "the size of a result depends on the data, so the program takes only "
            "arrays of NumPy, PyTorch or CuPy"
        )

    def map(
        self, function: Callable[..., Array], arrays: Sequence[Array], dtype: Any
    ) -> Array:
        """Applies an elementwise function of NumPy's arrays, if it `holds_numpy`."""
        return function(*arrays)

    def refuse_masks(self, array: Array, error: Exception) -> Array:
        """The array, which raises that once it turns out to have masked elements."""
        return array

    def share_masks(self, arrays: Sequence[Array]) -> Sequence[Array]:
        """Masks each array wherever any is, so that no range sees those samples."""
        return arrays

    def on_device(self) -> AbstractContextManager[object]:
        """Inside it, the framework's own operators work on the arrays' device."""
        return nullcontext()

    def narrow(self, dtype: str) -> str:
        """The dtype that the framework gives where it is asked for this one."""
        return dtype

    def get_strides(self, array: Array) -> Shape | None:
        """In elements; or None, if a program always gets it dense."""
        return None

    def get_dtype(self, array: Array) -> str:
        return get_name(array.dtype)

    def astype(self, array: Array, dtype: str) -> Array:
        return array if self.get_dtype(array) == dtype else array.astype(dtype)

    def zeros(self, shape: Shape, dtype: str) -> Array:
        return self.convert(np.zeros(shape, dtype))

    def make_scalar(self, value: float, dtype: str) -> Array:
        with self.on_device():
            return self.xp.full((), value, dtype=dtype)

    def fetch_scalar(self, value: Any) -> Any:
        """Moves one of the framework's from the host to this device."""
        return value

    def is_traced(self, array: Array) -> bool:
        """Whether the host cannot know the array's values."""
        return False

    def is_on_host(self, array: Array) -> bool:
        """Whether the host can read the array without waiting."""
        return False

    def to_numpy(self, array: Array) -> NDArray[Any]:
        return np.asarray(array)

    def place_edges(self, edges: NDArray[Any]) -> Array:
        """The host's edges, for the caller."""
        return self.convert(edges)

    def get_widths(self, edges: Array, placed: Array) -> Array:
        """Those of the bins, as float64. `placed` is the caller's copy of `edges`."""
        dtype = self.get_dtype(placed)
        if dtype != "bool" and "int" not in dtype:
            return self.astype(placed[..., 1:] - placed[..., :-1], "float64")
        # Floats would round large edges. A width of 2^63 or more wraps, and back.
        placed = self.astype(placed, "int64")
        return self.astype(placed[..., 1:] - placed[..., :-1], "float64") % 2.0**64

    def needs_derivative(self, *arrays: Array) -> bool:
        """Whether the framework may ask for one by any of these, later."""
        return False

    def derive(
        self, value: Array, function: Callable[..., Array], *inputs: Array
    ) -> Array:
        """`value`, with the derivatives of a function that roughly gives it."""
        return value

    def refuse_derivative(self, value: Array, what: str, *inputs: Array) -> Array:
        """`value`, for which a derivative by these inputs raises an error."""
        return value

    def with_float64(self) -> AbstractContextManager[object]:
        """Inside it, the framework narrows no dtype."""
        return nullcontext()

    def clip_ids(self, ids: Array, least: int, greatest: int) -> Array:
        """As signed integers, with no wrap on the way."""
        signed = self.narrow("int64")
        is_unsigned = self.get_dtype(ids) == f"u{signed}"
        with self.on_device():
            ids = self.astype(ids, signed)
            ids = self.xp.where(ids < 0, greatest, ids) if is_unsigned else ids
            return ids.clip(least, greatest)

    def fill_where(self, array: Array, condition: Array, value: float | None) -> None:
        self.xp.copyto(array, value, where=condition)

    def permute(self, array: Array, axes: Sequence[int]) -> Array:
        return array.transpose(axes)

    def put_last_first(self, array: Array) -> Array:
        return self.permute(array, [array.ndim - 1, *range(array.ndim - 1)])

    def split(self, array: Array, sizes: Sequence[int]) -> Sequence[Array]:
        ends = itertools.accumulate(sizes)
        return [array[end - size : end] for size, end in zip(sizes, ends)]

    def take_along(self, array: Array, positions: Array, axis: int) -> Array:
        with self.on_device():
            return self.xp.take_along_axis(array, positions, axis)

    def take(self, table: Array, positions: Array) -> Array:
        return table[positions]

    def concatenate(self, arrays: Sequence[Array]) -> Array:
        return arrays[0] if len(arrays) == 1 else self.xp.concatenate(arrays)

    def arange(self, size: int) -> Array:
        return self.xp.arange(size)
