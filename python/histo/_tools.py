"""The commands of a wheel, whose programs lie inside the package."""

import functools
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


run_compile = functools.partial(_run, "histo-compile")
run_lsp_server = functools.partial(_run, "histo-lsp-server")
run_opt = functools.partial(_run, "histo-opt")
run_run = functools.partial(_run, "histo-run")
