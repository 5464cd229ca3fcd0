"""Frameworks that lend their memory through DLPack, for histo to run on at once."""

import sys
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from histo import _core
from histo._backends.base import Backend, Compiler, get_name
from histo._job import Array, Job, Shape
from histo._launch import Launch, launches


def _get_thread_limit() -> int:
    """PyTorch's, which a data loader's workers set. With 0, the runtime decides."""
    torch = sys.modules.get("torch")
    return 0 if torch is None else int(torch.get_num_threads())


class EagerBackend(Backend):
    makes_edges = True

    def __init__(
        self,
        empty: Callable[[Shape, str], Array],
        ordinal: int = _core.CPU,
        export: Callable[[Array], object] | None = None,
        get_stream: Callable[[int], int] | None = None,
    ) -> None:
        """See `_core.Runner`."""
        self.empty, self.ordinal = empty, ordinal
        self.marks_faults = ordinal != _core.CPU
        self.runner = _core.Runner(
            ordinal, export, empty, get_stream, _get_thread_limit
        )

    @abstractmethod
    def are_plain(self, arrays: Sequence[Array]) -> bool:
        """Whether the runner may read them as they are, unseen by the framework."""

    def are_direct(self, arrays: Sequence[Array]) -> bool:
        """Whether `convert` and `run` would only hand them to the runner."""
        return launches.get() is None and self.are_plain(arrays)

    def is_capturing(self) -> bool:
        """Whether launches only go into a CUDA graph."""
        return False

    def is_traced(self, array: Array) -> bool:
        return self.is_capturing()

    def are_readable(self, arrays: Sequence[Array]) -> bool:
        """Whether the host can also wait for what the runner makes of them."""
        return self.are_direct(arrays) and not self.is_capturing()

    def send(self, array: NDArray[Any]) -> Array:
        """Like `convert`, but does not wait for the stream, and can be captured."""
        if not self.is_capturing():
            return self.copy_to_device(array)
        # A graph would hold the host's address, so the numbers go in its launches.
        table = self.empty((array.size,), get_name(array.dtype))
        with self.on_device():
            for position, number in enumerate(array.ravel().tolist()):
                table[position : position + 1] = number
        return table.reshape(array.shape)

    def copy_to_device(self, array: NDArray[Any]) -> Array:
        return self.convert(array)

    def convert_table(self, table: Array) -> Array:
        is_remote = self.marks_faults and isinstance(table, np.ndarray)
        return self.send(table) if is_remote else self.convert(table)

    def place_edges(self, edges: NDArray[Any]) -> Array:
        return self.convert_table(edges)

    def get_strides(self, array: Array) -> Shape:
        return self.runner.get_strides(array)

    def call(
        self, launch: Launch, inputs: Sequence[Array], compiler: Compiler
    ) -> list[Array]:
        results = [self.empty(*result) for result in launch.results]
        self.runner.call(compiler(self.ordinal), [*inputs, *results], launch.words)
        if (noted := launches.get()) is not None:
            noted.append((launch.code, launch.words, self.ordinal))
        return results

    def measure(
        self, compiler: Compiler, words: bytes, inputs: Sequence[Array]
    ) -> list[int]:
        return self.runner.measure(compiler(self.ordinal), inputs, words)

    def start(
        self,
        job: Job,
        arrays: Sequence[Array],
        tables: Sequence[Array],
        bounds: Sequence[float],
        out: Array = None,
    ) -> Array:
        """See `_core.Runner.run`."""
        marks_faults = False
        if tables:
            # The host has checked those that are NumPy's.
            marks_faults = not all(isinstance(table, np.ndarray) for table in tables)
            tables = list(map(self.convert_table, tables))
        return self.runner.run(
            job, arrays, tables, bounds, marks_faults, out, launches.get()
        )

    def run(
        self,
        job: Job,
        arrays: Sequence[Array],
        tables: Sequence[Array] = (),
        bounds: Sequence[float] = (),
    ) -> Array:
        return self.start(job, arrays, tables, bounds)

    def add_into(
        self,
        out: Array,
        job: Job,
        arrays: Sequence[Array],
        tables: Sequence[Array],
        bounds: Sequence[float],
    ) -> bool:
        if not self.are_direct([out, *arrays]):
            return False
        return self.start(job, arrays, tables, bounds, out) is not None
