"""Frameworks that lend their memory, for histo to run on at once."""

import functools
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from histo import _native
from histo._core.backend import Backend, Compiler, Plan
from histo._core.code import Launch, notes
from histo._core.dtypes import Array, Shape, get_name
from histo._core.requests import Call, Request
from histo._native import Faults

MOST_PLANS = 1024


def _get_thread_limit() -> int:
    """PyTorch's, which a data loader's workers set. With 0, the runtime decides."""
    torch = sys.modules.get("torch")
    return 0 if torch is None else int(torch.get_num_threads())


def _plan_alone(backend: Any, request: Request) -> _native.Plan:
    return _native.Plan(backend.runner, request, Faults.MARKED, None, backend.run)


class EagerBackend(Backend):
    is_eager = makes_edges = True

    def __init__(self, ordinal: int, *framework: Any) -> None:
        """The `framework` is what a `_native.Runner` takes from `classes` on."""
        self.ordinal, self.marks_faults = ordinal, ordinal != _native.CPU
        self.runner = _native.Runner(ordinal, notes.get, _get_thread_limit, *framework)
        self.plan = functools.lru_cache(MOST_PLANS)(super().plan)  # type: ignore[assignment, method-assign]

    def are_plain(self, arrays: Sequence[Array]) -> bool:
        return self.runner.may_bypass(arrays, ()) and all(map(self.is_ready, arrays))

    def compile(self, request: Request, faults: Faults, fallback: Plan) -> Plan:
        return _native.Plan(self.runner, request, faults, None, fallback).run

    def prepare(self, request: Request) -> _native.Plan:
        """Its `launch` runs the request unseen by the framework."""
        return self.plan(_plan_alone, request)

    def launch(self, call: Call, faults: Faults, out: Array = None) -> Any:
        """Runs a call unseen by the framework."""
        plan = self.prepare(call.request)
        tables = [self.send(t) if type(t) is np.ndarray else t for t in call.tables]
        return plan.launch(call.arrays, call.sizes, call.numbers, tables, faults, out)

    def run(self, call: Call) -> Array:
        is_checked = {type(a) for a in call.get_limits()} == {np.ndarray}
        return self.launch(call, Faults.IGNORED if is_checked else Faults.MARKED)

    def add_into(self, out: Array, call: Call, faults: Faults) -> Any:
        is_direct = self.are_plain([out, *call.arrays])
        return self.launch(call, faults, out) if is_direct else None

    def call(self, launch: Launch, inputs: Any, compiler: Compiler) -> list[Array]:
        results = [self.runner.empty(*result) for result in launch.results]
        self.runner.call(compiler(self.ordinal), [*inputs, *results], launch.words)
        return results

    def measure(self, compiler: Compiler, words: bytes, inputs: Any) -> list[int]:
        return self.runner.measure(compiler(self.ordinal), inputs, words)

    def can_wait(self) -> bool:
        return not (self.marks_faults and self.runner.is_capturing())

    def read(self, array: Array) -> Any:
        return array.tolist()

    def send(self, array: NDArray[Any]) -> Array:
        """Like `convert`, but does not wait for the stream, and can be captured."""
        if self.can_wait():
            return self.copy_to_device(array)
        # A graph would hold the host's address, so the numbers go in its launches.
        table = self.runner.empty((array.size,), get_name(array.dtype))
        with self.on_device():
            for position, number in enumerate(array.ravel().tolist()):
                table[position : position + 1] = number
        return table.reshape(array.shape)

    def copy_to_device(self, array: NDArray[Any]) -> Array:
        return self.convert(array)

    def place(self, edges: Array) -> Array:
        is_elsewhere = type(edges) is np.ndarray and not self.holds_numpy
        return self.send(edges) if is_elsewhere else edges

    def get_strides(self, array: Array) -> Shape:
        return tuple(stride // array.itemsize for stride in array.strides)
