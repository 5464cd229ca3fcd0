"""What histo needs of a framework."""

import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray

from histo._job import Array, Job, Shape
from histo._launch import Code, Launch
from histo._layout import Layout

REPEATERS: dict[type, Callable[[object, Array], Array]] = {}
"""By the type of an array: makes a remembered call again, or returns None.

Checking the arguments of a small histogram takes longer than the GPU does.
"""


@functools.lru_cache
def _get_name(dtype: Any) -> str:
    """NumPy takes microseconds to work it out."""
    return str(dtype.name)


class Backend(ABC):
    """One framework's arrays on one device."""

    xp: Any
    """The framework's functions, under NumPy's names."""
    is_mutable = True
    holds_all_samples = True
    holds_numpy = False
    """Whether its arrays are made of NumPy's, and so have their masks and dtypes."""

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

    def call(self, launch: Launch, inputs: Sequence[Array]) -> list[Array]:
        """Runs a user's function, and returns its results."""
        raise TypeError("a compiled program takes no Dask arrays; map it over chunks")

    def measure(self, code: Code, words: bytes, inputs: Sequence[Array]) -> list[int]:
        """Waits for the sizes of such a function's results, which the data decide."""
        raise TypeError(
            "the size of a result depends on the data, so the program takes only "
            "arrays of NumPy, PyTorch or CuPy"
        )

    def remember(self, call: object, job: Job, x: Array) -> None:  # noqa: B027
        """Notes that `call` of any array like `x` comes to just this job."""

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

    def get_layout(self, array: Array) -> Layout:
        return Layout.dense(self.get_dtype(array), array.shape)

    def get_dtype(self, array: Array) -> str:
        return _get_name(array.dtype)

    def astype(self, array: Array, dtype: str) -> Array:
        return array if self.get_dtype(array) == dtype else array.astype(dtype)

    def zeros(self, shape: Shape, dtype: str) -> Array:
        return self.convert(np.zeros(shape, dtype))

    def is_traced(self, array: Array) -> bool:
        """Whether the host cannot know the array's values."""
        return False

    def is_on_host(self, array: Array) -> bool:
        """Whether the host can read the array without waiting."""
        return False

    def to_numpy(self, array: Array) -> NDArray[Any]:
        return np.asarray(array)

    def place_edges(self, edges: NDArray[Any], bounds: Sequence[float]) -> Array:
        """Edges for the caller. If they are even, `bounds` has their bounds."""
        return self.convert(edges)

    def get_widths(self, edges: Array, placed: Array) -> Array:
        """Those of the bins, as float64. `placed` is the caller's copy of `edges`."""
        dtype = self.get_dtype(placed)
        if dtype != "bool" and "int" not in dtype:
            return self.astype(placed[1:] - placed[:-1], "float64")
        # Floats would round large edges. A width of 2^63 or more wraps, and back.
        placed = self.astype(placed, "int64")
        return self.astype(placed[1:] - placed[:-1], "float64") % 2.0**64

    def get_gradient(
        self,
        job: Job,
        samples: Sequence[Array],
        tables: Sequence[Array],
        bounds: Sequence[float],
        gradient: Array,
    ) -> Array:
        """That of each weight, which is the gradient of its sample's bin."""
        shape = samples[0].shape
        axes = tuple(range(len(shape)))
        locate = Job("locate", job.rules, job.bins, axes, "int64", job.flow)
        numbers = self.run(locate, samples, tables, bounds)
        batch = [shape[axis] if axis in job.batch else 1 for axis in axes]
        rows = self.arange(math.prod(batch)).reshape(batch)
        table = gradient.reshape(math.prod(batch), math.prod(job.bins))
        return self.xp.where(numbers > 0, table[rows, numbers - 1], 0)

    def arange(self, size: int) -> Array:
        return self.xp.arange(size)
