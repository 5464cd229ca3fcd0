"""Makes a call again without checking its arguments, which takes longer than a GPU.

A call's kind is its arguments, but for the samples' sizes, the strides and contents of
all arrays, and the floats other than 0. If a call takes those only through `run` and
`apply` below, then any call of that kind comes to the same steps.
"""

import functools
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeAlias, TypeVar

from histo import _core
from histo._backends import get_backend
from histo._backends.base import Backend
from histo._backends.eager import EagerBackend
from histo._job import Array, Job

_MOST_KINDS = 1024

_R = TypeVar("_R")
_Task: TypeAlias = Job | Callable[..., Any]


class _Step(NamedTuple):
    task: _Task
    operands: tuple[Any, ...]
    results: list[Any]
    waits: bool = False


class _Prepared(NamedTuple):
    """What `_core.repeat` follows.

    It names values by their places in a list: the arrays, the floats, and then the
    steps' results. A step has a task, its operands, the bins if they vary, and its
    last launch.
    """

    applies: Callable[[Sequence[Array]], bool]
    runner: _core.Runner
    steps: list[tuple[_Task, Any, int | None, _core.LastLaunch]]
    results: Any


_steps: ContextVar[list[_Step | None] | None] = ContextVar("steps", default=None)
calls: dict[object, dict[Backend, _Prepared | None]] = {}
"""By kind. None is for one that can never be prepared."""


def _note(step: _Step | None) -> None:
    if (steps := _steps.get()) is not None:
        steps.append(step)


def forget() -> None:
    """Says that this call's steps depend on more than its kind."""
    _note(None)


def run(
    backend: Backend,
    job: Job,
    arrays: Sequence[Array],
    tables: Sequence[Array] = (),
    bounds: Sequence[float] = (),
) -> Array:
    """Tables must have been checked, or be made from bounds that have."""
    result = backend.run(job, arrays, tables, bounds)
    _note(_Step(job, (list(arrays), list(tables), list(bounds)), [result]))
    return result


def apply(function: Callable[..., _R], *operands: Any, waits: bool = False) -> _R:
    """The function gives a value, or a list of them; or None, to take other steps.

    It `waits` if it brings an array's values to the host.
    """
    result = function(*operands)
    results = result if isinstance(result, list) else [result]
    _note(_Step(function, operands, list(results), waits))
    return result


def needs_derivative(backend: Backend, *arrays: Array) -> bool:
    """The steps are repeated only for arrays that need none, so ask this first."""

    def check(*arrays: Array) -> list[Any] | None:
        return None if backend.needs_derivative(*arrays) else []

    return not backend.holds_numpy and apply(check, *arrays) is None


def astype(backend: Backend, array: Array, dtype: str) -> Array:
    if backend.get_dtype(array) == dtype:
        return backend.astype(array, dtype)
    return apply(functools.partial(backend.astype, dtype=dtype), array)


def _map(function: Callable[[Any], Any], nest: Any) -> Any:
    if nest.__class__ in (tuple, list):
        return nest.__class__([_map(function, item) for item in nest])
    return function(nest)


def _prepare(
    backend: EagerBackend, given: list[Any], steps: list[_Step], results: Any
) -> _Prepared | None:
    known = [*given, *(result for step in steps for result in step.results)]
    places = {id(value): place for place, value in enumerate(known)}
    used = set()

    def find(value: Any) -> int | float | None:
        if id(value) not in places and value.__class__ is float:
            return float(value)
        used.add(id(value))
        return places.get(id(value))

    def find_bins(task: _Task) -> Any:
        if isinstance(task, Job) and id(task.bins) in places:
            return find(task.bins)
        return None

    # A check of constants need not be made again.
    steps = [s for s in steps if s.results or places.keys() & map(id, s.operands)]
    prepared = _Prepared(
        backend.are_readable if any(s.waits for s in steps) else backend.are_direct,
        backend.runner,
        [
            (s.task, _map(find, s.operands), find_bins(s.task), _core.LastLaunch())
            for s in steps
        ],
        _map(find, results),
    )
    # The host has read a value that is left over, or made an array that is unknown.
    is_whole = used == places.keys() and len(places) == len(known)
    return prepared if is_whole else None


def _copy_float(value: Any) -> Any:
    return value * 1.0 if value.__class__ is float else value


def call_and_prepare(
    function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    split = _core.split_call(function, args, kwargs)
    if split is None:
        return function(*args, **kwargs)
    kind, arrays, _ = split
    backend = get_backend(*arrays)
    if backend in calls.get(kind, ()) or not isinstance(backend, EagerBackend):
        return function(*args, **kwargs)
    # One value in two places would hide which of them a step takes.
    if len(set(map(id, arrays))) < len(arrays) or not backend.are_readable(arrays):
        return function(*args, **kwargs)
    args = _map(_copy_float, args)
    kwargs = {name: _map(_copy_float, value) for name, value in kwargs.items()}
    _, _, floats = _core.split_call(function, args, kwargs) or split

    noted: list[_Step | None] = []
    token = _steps.set(noted)
    try:
        results = function(*args, **kwargs)
    finally:
        _steps.reset(token)
    steps = [step for step in noted if step]
    # Other values of this kind may take the usual steps.
    if any(result is None for step in steps for result in step.results):
        return results
    if len(calls) >= _MOST_KINDS:
        calls.clear()
    calls.setdefault(kind, {})[backend] = (
        _prepare(backend, [*arrays, *floats], steps, results)
        if len(steps) == len(noted)
        else None
    )
    return results
