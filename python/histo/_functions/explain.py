"""Tells how a call is run."""

import sys
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, ParamSpec

from histo._core.code import Code, Note, before_explaining, notes
from histo._native import CPU, add_listeners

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

    Under `accelerate` or the backend "histo", it also says which of the framework's ops
    histo took or left, and why. It names those of a backward that the function runs.
    JAX has to compile again for that, so its caches are cleared.

    >>> "histo.bincount" in explain(histo.bincount, [0, 1, 1], length=2)
    True
    """
    if not callable(function):
        raise TypeError("`function` must be callable, like histo.bincount or a Program")
    for prepare in list(before_explaining.values()):
        prepare()
    noted: list[Note] = []
    token = notes.set(noted)
    add_listeners(1)
    # PyTorch would run a backward on threads that do not see the notes.
    torch = sys.modules.get("torch")
    try:
        with (
            torch.autograd.set_multithreading_enabled(False) if torch else nullcontext()
        ):
            function(*args, **kwargs)
    finally:
        add_listeners(-1)
        notes.reset(token)
    parts = []
    for note in noted:
        if isinstance(note, tuple):
            parts.append(_describe(*note))
        else:
            parts += [
                f"{line}\n" for line in ([note] if isinstance(note, str) else note)
            ]
    return "\n".join(parts) or "No histogram ran: there are no bins, or it is lazy.\n"
