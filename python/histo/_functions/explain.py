"""Tells how a call is run."""

from collections.abc import Callable
from typing import Any, ParamSpec

from histo._core.code import Code, Note, notes
from histo._native import CPU

_P = ParamSpec("_P")

_CPU_PLAN = (
    "threads with replicated counters of their own; "
    "or plain loops, if there are more totals than samples\n"
)


def _describe(fields: tuple[Any, ...], words: bytes, device: int) -> str:
    code = Code(*fields)
    source = code.source.strip()
    if device == CPU:
        return f"{source}\n\nOn the CPU:\n{_CPU_PLAN}"
    program = code.compile(device, explain=True)
    return f"{source}\n\n{program.remarks}\nOn GPU {device}:\n{program.get_plan(words)}"


def explain(
    function: Callable[_P, object], /, *args: _P.args, **kwargs: _P.kwargs
) -> str:
    """Calls a function, and returns the IR and the plan of each histogram it ran.

    Under `accelerate` or the backend "histo", it also says which of PyTorch's ops
    histo took, and why.

    >>> "histo.bincount" in explain(histo.bincount, [0, 1, 1], length=2)
    True
    """
    if not callable(function):
        raise TypeError("`function` must be callable, like histo.bincount or a Program")
    noted: list[Note] = []
    token = notes.set(noted)
    try:
        function(*args, **kwargs)
    finally:
        notes.reset(token)
    parts = [f"{n}\n" if isinstance(n, str) else _describe(*n) for n in noted]
    return "\n".join(parts) or "No histogram ran: there are no bins, or it is lazy.\n"
