from collections.abc import Callable, Sequence
from typing import Any

from histo._job import Array, Job, Shape

VERSION: str
CPU: int
"""Stands for the CPU among the ordinals of GPUs."""

class CompileError(ValueError): ...

class Parameter:
    dtype: str
    is_scalar: bool
    is_result: bool
    is_written: bool
    shape: list[int]
    """Dynamic sizes are negative."""

class Program:
    """`words` has a word for each scalar, and each array's sizes and strides."""

    source: str
    remarks: str
    sizes_depend_on_data: bool
    def __init__(
        self,
        source: str | bytes,
        device: int,
        function: str,
        plan: str,
        explain: bool,
        /,
    ) -> None: ...
    def get_parameters(self) -> list[Parameter]: ...
    def get_plan(self, words: bytes, /) -> str: ...

class Span:
    """A table for a job: one long array, of which several others are stretches."""

    starts: list[int]
    ends: list[int]

class LastLaunch:
    """Spares a step of a prepared call the work that its last launch has done."""

class Runner:
    """Runs programs on one framework's arrays on one device."""

    def __init__(
        self,
        device: int,
        export: Callable[[Array], object] | None,
        empty: Callable[[Shape, str], Array],
        get_stream: Callable[[int], int] | None,
        get_thread_limit: Callable[[], int],
        /,
    ) -> None:
        """`export` gives a DLPack capsule, unless the array can."""
    def run(
        self,
        job: Job,
        arrays: Sequence[Array],
        tables: Sequence[Array],
        bounds: Sequence[float],
        marks_faults: bool,
        out: Array,
        noted: list[Any] | None,
        /,
    ) -> Array:
        """Returns the result. With `out` it adds to that, or returns None if it cannot.

        Faults in bounds that are arrays are always marked.
        """
    def call(
        self, program: Program, arrays: Sequence[Array], words: bytes, /
    ) -> None: ...
    def measure(
        self, program: Program, arrays: Sequence[Array], words: bytes, /
    ) -> list[int]:
        """Every size of each result. It needs the arrays only if the data decide."""
    def cover(self, arrays: Sequence[Array], /) -> Span | None:
        """They have one dtype. None if they are all empty, or if one has gaps."""
    def get_strides(self, array: Array, /) -> Shape: ...

def prepare(
    job: Job, forms: Sequence[tuple[str, Shape]], tables: int, /
) -> tuple[bytes, bytes, list[int]]:
    """For dense operands: the descriptors, the words, and the order to pass them in."""

def split_call(
    function: object, args: tuple[Any, ...], kwargs: dict[str, Any], /
) -> tuple[object, list[Array], list[float]] | None:
    """A call's kind, its arrays, and its floats but for 0; if the rest is plain."""

def get_xla_cpu_handler() -> object: ...
def get_xla_cuda_handler() -> object: ...
def repeat(
    calls: dict[object, Any],
    function: object,
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    /,
) -> Any:
    """Makes a call that has been prepared, or else returns None."""
