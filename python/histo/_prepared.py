"""Makes a call again without checking its arguments, which takes longer than a GPU.

A call's kind is its arguments, but for the sizes, strides and contents of its arrays.
If all that a call does is to take its arrays through `run` and `astype` below, then
any call of that kind comes to the same steps.
"""

import functools
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple

from histo import _core
from histo._backends import get_backend
from histo._backends.base import Backend
from histo._backends.eager import EagerBackend
from histo._job import Array, Job

_MOST_KINDS = 1024


class _Step(NamedTuple):
    task: Job | Callable[[Array], Array]
    arrays: Sequence[Array]
    bounds: Sequence[float]
    result: Array


class _Prepared(NamedTuple):
    """What `_core.repeat` follows.

    Its arrays are places in a list of the arguments and then the steps' results.
    """

    applies: Callable[[Sequence[Array]], bool]
    runner: _core.Runner
    steps: list[tuple[Job | Callable[[Array], Array], list[int], Sequence[float]]]
    results: Any


_steps: ContextVar[list[_Step | None] | None] = ContextVar("steps", default=None)
calls: dict[object, dict[Backend, _Prepared | None]] = {}
"""By kind."""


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
    result = backend.run(job, arrays, tables, bounds)
    _note(None if tables else _Step(job, arrays, bounds, result))
    return result


def astype(backend: Backend, array: Array, dtype: str) -> Array:
    result = backend.astype(array, dtype)
    if result is not array:
        _note(
            _Step(functools.partial(backend.astype, dtype=dtype), [array], (), result)
        )
    return result


def _map(function: Callable[[Any], Any], nest: Any) -> Any:
    if nest.__class__ in (tuple, list):
        return nest.__class__([_map(function, item) for item in nest])
    return function(nest)


def _prepare(
    backend: EagerBackend, arrays: list[Array], noted: list[_Step | None], results: Any
) -> _Prepared | None:
    steps = [step for step in noted if step]
    known = [*arrays, *(step.result for step in steps)]
    places = {id(array): place for place, array in enumerate(known)}
    used = set()

    def find(array: Array) -> int | None:
        used.add(id(array))
        return places.get(id(array))

    prepared = _Prepared(
        backend.are_direct,
        backend.runner,
        [(step.task, _map(find, list(step.arrays)), step.bounds) for step in steps],
        _map(find, results),
    )
    # The host has read an array that is left over, or made one that is unknown.
    is_whole = len(steps) == len(noted) and used == places.keys()
    return prepared if is_whole else None


def call_and_prepare(
    function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    split = _core.split_call(function, args, kwargs)
    if split is None:
        return function(*args, **kwargs)
    kind, arrays = split
    backend = get_backend(*arrays)
    if backend in calls.get(kind, ()) or not isinstance(backend, EagerBackend):
        return function(*args, **kwargs)
    # One array in two places would hide which of them a step takes.
    if len(set(map(id, arrays))) < len(arrays) or not backend.are_direct(arrays):
        return function(*args, **kwargs)

    noted: list[_Step | None] = []
    token = _steps.set(noted)
    try:
        results = function(*args, **kwargs)
    finally:
        _steps.reset(token)
    if len(calls) >= _MOST_KINDS:
        calls.clear()
    calls.setdefault(kind, {})[backend] = _prepare(backend, arrays, noted, results)
    return results
