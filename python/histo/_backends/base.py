"""What histo needs of a framework."""

import functools
import itertools
import math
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

    def locate(
        self,
        job: Job,
        arrays: Sequence[Array],
        tables: Sequence[Array],
        bounds: Sequence[float],
    ) -> tuple[Array, Array]:
        """For each sample of a count: its flat place, and whether it has one."""
        shape, summed = arrays[0].shape, job.find_summed(arrays)
        axes, bins = tuple(range(len(shape))), job.bins[: len(job.rules)]
        options = tuple(option for option in job.options if option != "stacked")
        numbering = Job(
            "locate", job.rules, bins, axes, "int64", job.flow, options=options
        )
        others = [array for i, array in enumerate(arrays) if i not in summed]
        numbers = self.run(numbering, others, tables, bounds)
        batch = [shape[axis] if axis in job.batch else 1 for axis in axes]
        starts = self.arange(math.prod(batch)).reshape(batch) * math.prod(bins)
        return starts + numbers - 1, numbers > 0

    def share_rows(
        self, job: Job, rows: Array, ids: Array, totals: Array
    ) -> tuple[Array, Array]:
        """For derivatives: each row's bin, and each element's share in its total.

        Elements that tie for a minimum or a maximum share it equally.
        """
        ids = self.astype(ids, "int64")
        is_kept = (ids >= 0) & (ids < job.bins[0])
        bins, shares = self.xp.where(is_kept, ids, 0), is_kept[:, None]
        if job.get_combiner() == "sum":
            return bins, shares
        wins = shares & (rows == totals[bins])
        ties = self.run(job._replace(dtype="int32", options=()), [wins, ids])
        return bins, self.xp.where(wins, 1 / self.astype(ties, job.dtype)[bins], 0)

    def put_last_first(self, array: Array) -> Array:
        return self.xp.moveaxis(array, -1, 0)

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
