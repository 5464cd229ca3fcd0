from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import Any

VERSION: str
XLA_ON_CPU: object
XLA_ON_CUDA: object
CPU: int
"""Stands for the CPU among the ordinals of GPUs."""

class CompileError(ValueError): ...

class Faults(IntEnum):
    """What becomes of a fault that only a GPU can see. See python/src/Program.h."""

    IGNORED = ...
    MARKED = ...
    MARKED_WITH_ASSERTIONS = ...
    RAISED = ...

class Parameter:
    dtype: str
    rank: int
    is_scalar: bool
    is_result: bool
    is_written: bool

class Program:
    """`words` has a word for each scalar, and each array's sizes and strides."""

    remarks: str
    sizes_depend_on_data: bool
    def __init__(
        self, source: str, name: str, plan: str, limit: int, device: int, explain: bool
    ) -> None: ...
    def get_parameters(self) -> list[Parameter]: ...
    def get_plan(self, words: bytes, /) -> str: ...
    def get_scratch_bytes(self, words: bytes, /) -> int: ...

def import_source(source: str, function: str, raise_options: str, /) -> str:
    """These three are those of include/histo/Compiler/Frontends.h."""

def cut_for_xla(
    source: str, kept: Sequence[int], is_partitioned: bool, /
) -> tuple[str, str]:
    """It also gives the remarks, a line each."""

def resize_cut(source: str, loops: Sequence[int], /) -> str: ...

class Span:
    """One long array, of which several others are stretches."""

    starts: list[int]
    ends: list[int]

class Runner:
    """Runs programs on one framework's arrays on one device."""

    def __init__(
        self,
        device: int,
        get_notes: Callable[[], list[Any] | None],
        get_thread_limit: Callable[[], int],
        classes: Sequence[type],
        watchers: Sequence[Callable[[], object]],
        dtypes: Sequence[Any],
        to_dlpack: Callable[[Any], object] | None,
        empty: Callable[[Any, Any, Any], Any] | None,
        get_address: Callable[[Any], int] | None,
        get_stream: Callable[[int], int] | None,
        /,
    ) -> None:
        """`empty` takes a shape, strides and one of `dtypes`, which match `DTYPES`."""
    def may_bypass(self, arrays: Sequence[Any], tables: Sequence[Any], /) -> bool:
        """Whether they are all of the `classes`, and no watcher is on."""
    def empty(self, shape: Sequence[int], dtype: str, /) -> Any: ...
    def is_capturing(self) -> bool: ...
    def call(self, program: Program, arrays: Any, words: bytes, /) -> None: ...
    def measure(self, program: Program, arrays: Any, words: bytes, /) -> list[int]:
        """Every size of each result. It needs the arrays only if the data decide."""
    def cover(self, arrays: Sequence[Any], /) -> Span | None:
        """They have one dtype. None if they are all empty, or if one has gaps."""

class Recording:
    """A launch that can run again on arrays of the same dtypes, shapes and strides."""

class Plan:
    """A request, with a program for each combination of dtypes and layouts so far."""

    def __init__(
        self, runner: Runner, request: Any, faults: Faults, test: Any, fallback: Any
    ) -> None:
        """The `test`, if any, takes the arrays and the tables."""
    def run(self, arrays: Any, sizes: Any, numbers: Any, tables: Any, /) -> Any:
        """Launches it, or calls `fallback` if it may not bypass or `test` says so."""
    def launch(self, *operands_then_faults_and_out: Any) -> Any:
        """With `out`, it adds the first result to that, or gives None if it cannot."""
    def record(self, arrays: Any, sizes: Any, out: Any, /) -> Recording | None:
        """What `launch` would do, for a request with one result. It ignores faults."""

def read_ranges(bins: Any, ranges: Any, roundings: tuple[float, ...], /) -> Any:
    """Lists of the bins and of their bounds; None if a bin is huge, tiny or rounded."""

def describe(
    request: object, arrays: Any, sizes: Sequence[int], tables: Any, /
) -> tuple[str, int, bytes]:
    """The IR, scratch limit and words, given each dense array's dtype and shape."""

def add_gate(
    number: int,
    library: object,
    op: str,
    stock: object,
    python: object,
    plain_keys: int,
    are_lists: Sequence[bool],
    samples: int,
    fewest: Sequence[float],
    /,
) -> None:
    """Registers a kernel for one of PyTorch's ops, which calls `stock` or `python`.

    It replaces the gate that had its `number`, which is under 64. `python` gets every
    call that has other dispatch keys than the plain ones. `are_lists` describes the
    op's arguments. A call is small if argument `samples` has under `fewest` elements,
    by the bit length of the first one's. It raises ImportError if PyTorch's build
    does not suit it.
    """

def get_form() -> int:
    """In a gate's `python`, a hash of the call's shapes, dtypes and scalars; or 0."""

def leave_form(form: int, /) -> None:
    """Has the gate send later calls of that form to `stock`."""

def replay_form(form: int, recording: Recording, inputs: tuple[int, int], /) -> None:
    """Has the gate replay a launch for later calls of that form, and skip Python.

    The launch's arrays start where the op's arguments `inputs` do, and it adds into
    the first argument, which the op returns.
    """

def add_listeners(count: int, /) -> None:
    """While there are any, the gates send every call to Python."""
