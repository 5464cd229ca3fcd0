"""Frameworks that lend their memory through DLPack, for histo to run on at once."""

import functools
import os
import sys
from abc import abstractmethod
from collections.abc import Sequence

from histo import _core
from histo._backends.base import Backend
from histo._job import Array, Job, Shape
from histo._launch import Code, Launch, get_program, launches, prepare
from histo._layout import Layout, unpack_layouts


@functools.lru_cache(maxsize=4096)
def _prepare(job: Job, layouts: bytes, arrays: int) -> Launch:
    unpacked = list(unpack_layouts(layouts))
    return prepare(job, unpacked[:arrays], unpacked[arrays:])


def _get_thread_limit() -> int:
    """PyTorch's, which a data loader's workers set. With 0, the runtime decides."""
    torch = sys.modules.get("torch")
    if torch is None or os.environ.get("HISTO_NUM_THREADS"):
        return 0
    return int(torch.get_num_threads())


class EagerBackend(Backend):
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

    def borrow(self, arrays: Sequence[Array]) -> _core.Arrays:
        return _core.Arrays(list(map(self.export, arrays)), self.ordinal)

    def get_layout(self, array: Array) -> Layout:
        return next(unpack_layouts(self.borrow([array]).get_layouts()))

    def prepare(
        self, job: Job, arrays: Sequence[Array], tables: Sequence[Array]
    ) -> Launch:
        layouts = self.borrow([*arrays, *tables]).get_layouts()
        return _prepare(job, layouts, len(arrays))

    def start(self, launch: Launch, addresses: list[int]) -> None:
        get_program(launch.code, self.ordinal).run(
            addresses,
            launch.words,
            self.get_stream(),
            self.allocate_scratch,
            _get_thread_limit() if self.ordinal == _core.CPU else 0,
            launch.marks_faults,
        )
        if (noted := launches.get()) is not None:
            noted.append((launch, self.ordinal))

    def _call(self, launch: Launch, inputs: _core.Arrays) -> list[Array]:
        results = [self.empty(*result) for result in launch.results]
        borrowed = self.borrow(results)
        self.start(launch, inputs.get_addresses() + borrowed.get_addresses())
        return results

    def call(self, launch: Launch, inputs: Sequence[Array]) -> list[Array]:
        return self._call(launch, self.borrow(inputs))

    def measure(self, code: Code, words: bytes, inputs: Sequence[Array]) -> list[int]:
        borrowed = self.borrow(inputs)
        return get_program(code, self.ordinal).get_result_sizes(
            borrowed.get_addresses(), words, self.get_stream()
        )

    def run(
        self,
        job: Job,
        arrays: Sequence[Array],
        tables: Sequence[Array] = (),
        bounds: Sequence[float] = (),
    ) -> Array:
        inputs = self.borrow([*arrays, *map(self.convert, tables)])
        launch = _prepare(job, inputs.get_layouts(), len(arrays))
        return self._call(launch.with_bounds(bounds), inputs)[0]
