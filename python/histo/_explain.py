"""Tells how a call is run."""

from collections.abc import Callable
from typing import ParamSpec

from histo import _core
from histo._launch import Launch, launches

_P = ParamSpec("_P")

_CPU_PLAN = (
    "threads with replicated counters of their own; "
    "or plain loops, if there are more totals than samples\n"
)


def _describe(launch: Launch, device: int) -> str:
    source = launch.code.source.strip()
    if device == _core.CPU:
        return f"{source}\n\nOn the CPU:\n{_CPU_PLAN}"
    program = launch.code.compile(device, explain=True)
    plan = program.get_plan(launch.words, 0)
    return f"{source}\n\n{program.remarks}\nOn GPU {device}:\n{plan}"


def explain(
    function: Callable[_P, object], /, *args: _P.args, **kwargs: _P.kwargs
) -> str:
    """Calls a function, and returns the IR and the plan of each histogram it ran.

    For example, `print(histo.explain(histo.bincount, ids, length=256))`.
    """
    if not callable(function):
        raise TypeError("`function` must be callable, like histo.bincount or a Program")
    noted: list[tuple[Launch, int]] = []
    token = launches.set(noted)
    try:
        function(*args, **kwargs)
    finally:
        launches.reset(token)
    parts = [_describe(*item) for item in noted]
    return "\n".join(parts) or "No histogram ran: there are no bins, or it is lazy.\n"
