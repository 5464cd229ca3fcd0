"""What histo needs of a framework."""

import functools
import importlib
import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeAlias, TypeVar, TypeVarTuple

import numpy as np
from numpy.typing import NDArray

from histo import _native
from histo._core.code import Launch
from histo._core.dtypes import Array, Shape, get_name
from histo._core.requests import Call, Request

Plan: TypeAlias = Callable[[Sequence[Array], Sequence[int], Sequence[float], Any], Any]
"""Runs one request on the arrays, sizes, numbers and tables of a `Call`."""
Compiler: TypeAlias = Callable[[int], _native.Program]
"""Gives a user's function for a device."""

_Static = TypeVarTuple("_Static")
_R = TypeVar("_R")


class Backend(ABC):
    """One framework's arrays on one device."""

    name: str
    namespace: str
    """The module that has its functions, as the array API standard names them."""
    device: Any = None
    is_mutable = True
    is_eager = False
    """Whether a call runs at once, on all the samples."""
    holds_all_samples = True
    is_sharded = False
    """Whether its arrays are in parts, which a request that `adds_up` leaves there."""
    holds_numpy = False
    """Whether its arrays are made of NumPy's, and so have their masks and dtypes."""
    marks_faults = False
    """Whether it runs on a GPU, where bad bounds or edges cannot raise an error."""
    makes_edges = False
    """Whether even edges are better computed where the arrays are than copied there."""

    @functools.cached_property
    def xp(self) -> Any:
        return importlib.import_module(self.namespace)

    # Running requests

    def plan(self, planner: Callable[["Backend", *_Static], _R], *args: *_Static) -> _R:
        """What a pure function makes of static arguments. Eager backends cache it."""
        return planner(self, *args)

    def compile(self, request: Request, faults: _native.Faults, fallback: Plan) -> Plan:
        """One compiled function for the request, if the backend can launch it so."""
        return fallback

    @abstractmethod
    def run(self, call: Call) -> Array:
        """Runs a request that `stages` would leave whole, in sight of the framework."""

    def run_for_host(self, call: Call) -> NDArray[Any]:
        return self.to_numpy(self.run(call))

    def add_into(self, out: Array, call: Call, faults: _native.Faults) -> Any:
        """Runs a call with `out` for its totals so far. None if it cannot."""
        return None

    def is_ready(self, value: object) -> bool:
        """Whether it is an array, of no subclass, that needs no conversion."""
        return False

    def are_plain(self, arrays: Sequence[Array]) -> bool:
        """Whether they are ready, and a runner may read them unseen."""
        return False

    def call(self, launch: Launch, inputs: Any, compiler: Compiler) -> list[Array]:
        """Runs a user's function, and returns its results."""
        raise TypeError("a compiled program takes no arrays that are in parts")

    def record(self, function: Any, inputs: Any, arguments: Any) -> list[Array] | None:
        """Runs such a function as one op, if the framework has to see it as one."""
        return None

    def measure(self, compiler: Compiler, words: bytes, inputs: Any) -> list[int]:
        """Waits for the sizes of such a function's results, which the data decide."""
        raise TypeError(
            "the size of a result depends on the data, so the program takes only "
            "arrays of NumPy, PyTorch or CuPy"
        )

    # Moving arrays

    @abstractmethod
    def convert(self, value: object) -> Array:
        """Makes an array of the framework, with no copy if it is one."""

    def place(self, edges: Array) -> Array:
        """Edges that the host or a request has made, as the caller gets them."""
        return edges if self.holds_numpy else self.convert(edges)

    def fetch_scalar(self, value: Any) -> Any:
        """Moves one of the framework's from the host to this device."""
        return value

    def to_numpy(self, array: Array) -> NDArray[Any]:
        return np.asarray(array)

    def read(self, array: Array) -> Any:
        """As a list of Python's numbers."""
        return self.to_numpy(array).tolist()

    def can_wait(self) -> bool:
        """It cannot while launches only go into a CUDA graph."""
        return True

    def is_traced(self, array: Array) -> bool:
        """Whether the host cannot know the array's values."""
        return not self.can_wait()

    def is_on_host(self, array: Array) -> bool:
        """Whether the host can read the array without waiting."""
        return False

    # NumPy's masks and dtypes, if it `holds_numpy`

    def map(self, function: Callable[..., Array], arrays: Any, dtype: Any) -> Array:
        """Applies an elementwise function of NumPy's arrays."""
        return function(*arrays)

    def refuse_masks(self, array: Array, error: Exception) -> Array:
        """The array, which raises that once it turns out to have masked elements."""
        return np.asarray(array) if isinstance(array, np.ma.MaskedArray) else array

    def share_masks(self, arrays: list[Array]) -> list[Array]:
        """Masks each array wherever any is, so that no range sees those samples."""
        return arrays

    # Derivatives

    def needs_derivative(self, *arrays: Array) -> bool:
        """Whether the framework may ask for one by any of these, later."""
        return False

    def derive(self, value: Array, rough: Callable[..., Any], *inputs: Array) -> Array:
        """`value`, with the derivatives of a function that roughly gives it."""
        return value

    def refuse_derivative(self, value: Array, what: str, *inputs: Array) -> Array:
        """`value`, for which a derivative by these inputs raises an error."""
        return value

    # Operations in which the frameworks differ

    def on_device(self) -> AbstractContextManager[object]:
        """Inside it, the framework's own operators work on the arrays' device."""
        return nullcontext()

    def narrow(self, dtype: str) -> str:
        """The dtype that the framework gives where it is asked for this one."""
        return dtype

    def with_float64(self) -> AbstractContextManager[object]:
        """Inside it, the framework narrows no dtype."""
        return nullcontext()

    def get_strides(self, array: Array) -> Shape | None:
        """In elements; or None, if a program always gets it dense."""
        return None

    def astype(self, array: Array, dtype: str) -> Array:
        return array if get_name(array.dtype) == dtype else array.astype(dtype)

    def full(self, shape: Shape, value: float, dtype: str) -> Array:
        element = getattr(self.xp, self.narrow(dtype))
        with self.on_device():
            return self.xp.full(shape, value, dtype=element, device=self.device)

    def arange(self, size: int) -> Array:
        with self.on_device():
            return self.xp.arange(size, device=self.device)

    def get_widths(self, edges: Array, placed: Array) -> Array:
        """Those of the bins, as float64. `placed` is the caller's copy of `edges`."""
        dtype = get_name(placed.dtype)
        if dtype != "bool" and "int" not in dtype:
            return self.astype(placed[..., 1:] - placed[..., :-1], "float64")
        # Floats would round large edges. A width of 2^63 or more wraps, and back.
        placed = self.astype(placed, "int64")
        return self.astype(placed[..., 1:] - placed[..., :-1], "float64") % 2.0**64

    def clip_ids(self, ids: Array, least: int, greatest: int) -> Array:
        """As signed integers, with no wrap on the way."""
        signed = self.narrow("int64")
        is_unsigned = get_name(ids.dtype) == f"u{signed}"
        with self.on_device():
            ids = self.astype(ids, signed)
            ids = self.xp.where(ids < 0, greatest, ids) if is_unsigned else ids
            return ids.clip(least, greatest)

    def split(self, array: Array, sizes: Sequence[int]) -> Sequence[Array]:
        ends = itertools.accumulate(sizes)
        return [array[end - size : end] for size, end in zip(sizes, ends)]

    def unstack(self, array: Array) -> list[Array]:
        """Along the last axis."""
        return [array[..., column] for column in range(array.shape[-1])]

    def take_along(self, array: Array, positions: Array, axis: int) -> Array:
        with self.on_device():
            return self.xp.take_along_axis(array, positions, axis=axis)

    def take(self, table: Array, positions: Array) -> Array:
        return table[positions]

    def concatenate(self, arrays: Sequence[Array]) -> Array:
        return arrays[0] if len(arrays) == 1 else self.xp.concat(arrays)
