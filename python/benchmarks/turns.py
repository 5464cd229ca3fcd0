"""Runs tasks in processes of their own, which prepare at once and measure in turn.

Compiling takes far longer than timing, and needs no quiet machine.
"""

import contextlib
import multiprocessing
import os
import traceback
from collections.abc import Callable, Generator, Iterator, Sequence
from multiprocessing.connection import Connection, wait
from typing import Any, TypeAlias

Task: TypeAlias = Callable[..., Generator[None, None, Any]]
"""A generator. It shares the machine up to its first `yield`, has it alone up to the
next, and so on. Its return value is its result."""
_CORES = os.cpu_count() or 1


def _serve(parent: Connection, task: Task, argument: object) -> None:
    steps = task(argument)
    try:
        while parent.recv():
            next(steps)
            parent.send(None)
    except StopIteration as end:
        parent.send([end.value])
    except Exception:
        parent.send([RuntimeError(f"{argument}: {traceback.format_exc()}")])


def _run_together(task: Task, arguments: Sequence[Any]) -> Iterator[tuple[Any, Any]]:
    # Each process would otherwise start a compiler for every core.
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    context = multiprocessing.get_context("spawn")
    living = {}
    for argument in arguments:
        ours, theirs = context.Pipe()
        context.Process(target=_serve, args=(theirs, task, argument)).start()
        living[ours] = argument

    is_shared = True
    while living:
        waiting, running = list(living), list[Any]()
        while waiting or running:
            while waiting and len(running) < (_CORES if is_shared else 1):
                running.append(waiting.pop(0))
                running[-1].send(True)
            ready: list[Any] = wait(running)
            for child in ready:
                running.remove(child)
                ended: Any = [RuntimeError("a task's process has died")]
                with contextlib.suppress(EOFError):
                    ended = child.recv()
                if ended is not None:
                    yield living.pop(child), ended[0]
        is_shared = not is_shared


def run_in_turns(task: Task, arguments: Sequence[Any]) -> Iterator[tuple[Any, Any]]:
    """Each argument as its task ends, with the result or the error."""
    # All of a group's processes are in memory at once.
    size = 3 * _CORES
    for first in range(0, len(arguments), size):
        yield from _run_together(task, arguments[first : first + size])
