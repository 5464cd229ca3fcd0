"""The commands of a wheel, whose programs lie inside the package."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

PREFIX = Path(__file__).parent


def _run(name: str) -> NoReturn:
    # A program inherits the signals that Python ignores.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(PREFIX / "bin" / name, [name, *sys.argv[1:]])


def run_compile() -> NoReturn:
    _run("histo-compile")


def run_opt() -> NoReturn:
    _run("histo-opt")


def run_run() -> NoReturn:
    _run("histo-run")
