"""Tells how a call is run."""

from collections.abc import Callable
from typing import ParamSpec

from histo import _core
from histo._launch import Code, Note, launches

_P = ParamSpec("_P")

_CPU_PLAN = (
    "threads with replicated counters of their own; "
    "or plain loops, if there are more totals than samples\n"
)


def _describe(code: Code | bytes, words: bytes, device: int) -> str:
    code = code if isinstance(code, Code) else Code(code)
    program = code.compile(device, explain=device != _core.CPU)
    source = program.source.strip()
    if device == _core.CPU:
        return f"{source}\n\nOn the CPU:\n{_CPU_PLAN}"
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
    token = launches.set(noted)
    try:
        function(*args, **kwargs)
    finally:
        launches.reset(token)
    parts = [f"{n}\n" if isinstance(n, str) else _describe(*n) for n in noted]
    return "\n".join(parts) or "No histogram ran: there are no bins, or it is lazy.\n"
