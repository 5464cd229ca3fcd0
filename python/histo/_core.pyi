from collections.abc import Callable

VERSION: str
CPU: int
"""Stands for the CPU among the ordinals of GPUs."""

class CompileError(ValueError): ...

class Arrays:
    def __init__(self, exported: list[object], device: int, /) -> None:
        """Borrows DLPack capsules, or objects that make one, for its lifetime."""
    def get_addresses(self) -> list[int]: ...
    def get_layouts(self) -> bytes:
        """Words: for each array, its type code, bits, rank, sizes and strides."""

class Parameter:
    dtype: str
    is_scalar: bool
    is_result: bool
    is_written: bool
    shape: list[int]
    """Dynamic sizes are negative."""

class Program:
    """`words` has a word for each scalar, and each array's sizes and strides."""

    remarks: str
    sizes_depend_on_data: bool
    def __init__(
        self, source: str, device: int, function: str, plan: str, explain: bool, /
    ) -> None: ...
    def get_parameters(self) -> list[Parameter]: ...
    def get_result_sizes(
        self, addresses: list[int], words: bytes, stream: int, /
    ) -> list[int]: ...
    def get_plan(self, words: bytes, stream: int, /) -> str: ...
    def run(
        self,
        addresses: list[int],
        words: bytes,
        stream: int,
        allocate_scratch: Callable[[int], object],
        threads: int,
        marks_faults: bool,
        /,
    ) -> None:
        """The last two are the fields of a HistoCall."""

def get_xla_cpu_handler() -> object: ...
def get_xla_cuda_handler() -> object: ...
