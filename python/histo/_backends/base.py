"""What histo needs of a framework."""

import functools
import math
import struct
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from histo import _core
from histo._job import Array, Job, Shape
from histo._launch import Launch, get_program, launches, note, prepare
from histo._layout import Layout, unpack_layouts


class Backend(ABC):
    """One framework's arrays on one device."""

    xp: Any
    """The framework's functions, under NumPy's names."""
    is_mutable = True
    holds_all_samples = True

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

    def get_layout(self, array: Array) -> Layout:
        return Layout.dense(self.get_dtype(array), array.shape)

    def get_dtype(self, array: Array) -> str:
        return str(array.dtype.name)

    def astype(self, array: Array, dtype: str) -> Array:
        return array if self.get_dtype(array) == dtype else array.astype(dtype)

    def zeros(self, shape: Shape, dtype: str) -> Array:
        return self.convert(np.zeros(shape, dtype))

    def is_traced(self, array: Array) -> bool:
        """Whether the host cannot know the array's values."""
        return False

    def to_numpy(self, array: Array) -> NDArray[Any]:
        return np.asarray(array)

    def place_edges(self, edges: NDArray[Any], bounds: Sequence[float]) -> Array:
        """Edges for the caller. If they are even, `bounds` has their bounds."""
        return self.convert(edges)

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


@functools.lru_cache(maxsize=4096)
def _prepare(
    job: Job, layouts: bytes, arrays: int, device: int
) -> tuple[Launch, _core.Program]:
    unpacked = list(unpack_layouts(layouts))
    launch = prepare(job, unpacked[:arrays], unpacked[arrays:])
    return launch, get_program(launch.code, device)


class EagerBackend(Backend):
    """A framework that lends its memory through DLPack."""

    ordinal = _core.CPU

    @abstractmethod
    def empty(self, shape: Shape, dtype: str) -> Array: ...

    @abstractmethod
    def export(self, array: Array) -> object:
        """A DLPack capsule, or an object that makes one."""

    def get_stream(self) -> int:
        return 0

    def allocate_scratch(self, size: int) -> object:
        return self.export(self.empty((size,), "uint8"))

    def get_layout(self, array: Array) -> Layout:
        return next(unpack_layouts(_core.Arrays([self.export(array)]).get_layouts()))

    def run(
        self,
        job: Job,
        arrays: Sequence[Array],
        tables: Sequence[Array] = (),
        bounds: Sequence[float] = (),
    ) -> Array:
        export = self.export
        exported = list(map(export, arrays))
        for table in tables:
            exported.append(export(self.convert(table)))
        inputs = _core.Arrays(exported)
        launch, program = _prepare(job, inputs.get_layouts(), len(arrays), self.ordinal)
        words = launch.words
        if bounds:
            words += struct.pack(f"{len(bounds)}d", *bounds)
        result = self.empty(*launch.results[0])
        program.run(
            inputs, [export(result)], words, self.get_stream(), self.allocate_scratch
        )
        if launches.get() is not None:
            note(launch._replace(words=words), self.ordinal)
        return result

    def call(self, launch: Launch, inputs: Sequence[Array]) -> list[Array]:
        results = [self.empty(*result) for result in launch.results]
        get_program(launch.code, self.ordinal).run(
            _core.Arrays(list(map(self.export, inputs))),
            list(map(self.export, results)),
            launch.words,
            self.get_stream(),
            self.allocate_scratch,
        )
        note(launch, self.ordinal)
        return results
