"""Arrays of any framework, and their dtypes, which go by NumPy's names."""

import functools
from typing import Any, TypeAlias

Array: TypeAlias = Any
"""An array of NumPy, PyTorch, CuPy, JAX or Dask."""

Shape: TypeAlias = tuple[int, ...]

_INTEGERS = [f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)]
DTYPES = dict.fromkeys(
    ["bool", *_INTEGERS, "float16", "bfloat16", "float32", "float64"]
).keys()
"""Those that the compiler has, in the order of `HistoType`."""


@functools.lru_cache
def get_name(dtype: Any) -> str:
    """It is cached because NumPy takes microseconds to work it out."""
    return str(getattr(dtype, "name", dtype)).removeprefix("torch.")


def is_float(dtype: str) -> bool:
    return "float" in dtype


def get_precision(dtype: str) -> str:
    """The float type in which such samples are binned by default."""
    return "float32" if is_float(dtype) and dtype != "float64" else "float64"


def get_extremes_dtype(dtype: str) -> str:
    """One that holds every such sample, and that a GPU has atomics for."""
    if is_float(dtype):
        return get_precision(dtype)
    return dtype if dtype.endswith(("32", "64")) else "int32"
