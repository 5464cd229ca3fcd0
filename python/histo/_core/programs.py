"""Runs a function that the user has written in IR, on any framework's arrays."""

import functools
import itertools
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from histo import _native
from histo._core.arguments import blame, convert
from histo._core.backend import Backend
from histo._core.code import Code, Launch, pack_layout
from histo._core.dtypes import Array, Shape, get_name, is_float
from histo._core.frameworks import get_backend
from histo._core.host import NUMPY
from histo._core.subclasses import is_masked

NAME_IN_ERRORS = "a program from histo.compile"
_WORD_BYTES = 8


def _narrow(name: str, numbers: Any, dtype: str) -> Any:
    with np.errstate(over="ignore"):
        narrowed = np.asarray(numbers).astype(dtype)
    if is_float(dtype) and (np.isinf(narrowed) & (narrowed != numbers)).any():
        raise OverflowError(f"`{name}` has a number that is too large for {dtype}")
    return narrowed


def _pack_scalar(name: str, dtype: str, value: Any) -> bytes:
    try:
        if dtype == "bfloat16":
            raise TypeError("a bf16 cannot be passed; take an f32 and truncate it")
        if is_float(dtype):
            real = _narrow(name, np.float64(float(value)), dtype)
            return bytes(real.tobytes().ljust(_WORD_BYTES, b"\0"))
        number = operator.index(value)
    except (TypeError, ValueError) as error:
        raise blame(f"`{name}`", error) from None
    # A scalar of the IR has no sign.
    bits = 1 if dtype == "bool" else 8 * np.dtype(dtype).itemsize
    if not -(2 ** (bits - 1)) <= number < 2**bits:
        raise OverflowError(f"`{name}` is {number}, which does not fit {bits} bits")
    return (number % (1 << bits)).to_bytes(_WORD_BYTES, "little")


def _convert_array(
    backend: Backend, name: str, parameter: _native.Parameter, value: Array
) -> Array:
    if is_masked(value):
        raise TypeError(f"`{name}` is masked; pass its data and its mask apart")
    array = value
    if isinstance(value, list | tuple | int | float) and parameter.dtype != "bfloat16":
        array = np.asarray(value)
        typed = _narrow(name, array, parameter.dtype)
        if is_float(parameter.dtype) or (typed == array).all():
            array = typed
    array = convert(backend, name, array)
    if backend is NUMPY and not array.flags.aligned:
        array = array.copy()
    if (dtype := get_name(array.dtype)) != parameter.dtype:
        raise TypeError(f"`{name}` has the dtype {dtype}, not {parameter.dtype}")
    if array.ndim != parameter.rank:
        raise ValueError(f"`{name}` has {array.ndim} axes, not {parameter.rank}")
    is_mutable = array.flags.writeable if backend is NUMPY else backend.is_mutable
    if parameter.is_written and not (array is value and is_mutable):
        raise TypeError(f"`{name}` is written to, so it must be a writable array")
    return array


class Function:
    """It is compiled for each device that it is called on."""

    def __init__(self, code: Code) -> None:
        self.code = code
        self._get_compiled = functools.cache(code.compile)
        on_cpu = self._get_compiled(_native.CPU)
        parameters = on_cpu.get_parameters()
        self._inputs = [p for p in parameters if not p.is_result]
        self._results = [p for p in parameters if p.is_result]
        self.result_count = len(self._results)
        self.is_scalar = tuple(p.is_scalar for p in self._inputs)
        self._is_measured = on_cpu.sizes_depend_on_data
        self._written = [p.dtype for p in self._inputs if p.is_written]
        self.is_pure = not (self._is_measured or self._written)

    def run(self, arguments: Sequence[Any]) -> list[Array]:
        backend, arrays, words = self._convert(arguments)
        if any(map(is_float, self._written)) and backend.needs_derivative(*arrays):
            raise NotImplementedError(
                f"{NAME_IN_ERRORS} has no derivative, and this one writes to an "
                "argument; detach its input"
            )
        if (results := backend.record(self, arrays, arguments)) is None:
            results = self._call(backend, arrays, words)
        return [backend.refuse_derivative(r, NAME_IN_ERRORS, *arrays) for r in results]

    def run_unseen(self, arguments: Sequence[Any]) -> list[Array]:
        """Runs it without letting the framework record it."""
        return self._call(*self._convert(arguments))

    def describe_results(self, arguments: Sequence[Any]) -> Sequence[tuple[Shape, str]]:
        return self._prepare(*self._convert(arguments)).results

    def _call(self, backend: Backend, arrays: list[Array], words: bytes) -> list[Array]:
        launch = self._prepare(backend, arrays, words)
        return backend.call(launch, arrays, self._get_compiled)

    def _convert(self, arguments: Sequence[Any]) -> tuple[Backend, list[Array], bytes]:
        if len(arguments) != len(self._inputs):
            raise TypeError(
                f"the program takes {len(self._inputs)} arguments, not {len(arguments)}"
            )
        given = list(zip(self._inputs, arguments))
        backend = get_backend(*(value for p, value in given if not p.is_scalar))
        arrays, words = [], b""
        for position, (parameter, value) in enumerate(given):
            name = f"argument {position}"
            if parameter.is_scalar:
                words += _pack_scalar(name, parameter.dtype, value)
            else:
                array = _convert_array(backend, name, parameter, value)
                arrays.append(array)
                words += pack_layout(array.shape, backend.get_strides(array))
        return backend, arrays, words

    def _prepare(self, backend: Backend, arrays: list[Array], words: bytes) -> Launch:
        measurer, read = (backend, arrays) if self._is_measured else (NUMPY, [])
        sizes = iter(measurer.measure(self._get_compiled, words, read))
        forms = tuple(
            (tuple(itertools.islice(sizes, result.rank)), result.dtype)
            for result in self._results
        )
        words += b"".join(pack_layout(shape) for shape, _ in forms)
        return Launch(self.code, words, forms)
