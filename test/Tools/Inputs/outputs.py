"""Has each program write to a link, a pipe and a private file, in this folder."""

import os
import resource
import signal
import stat
import subprocess
import sys
from pathlib import Path

SOURCE = sys.argv[1]
COMMANDS = [
    ["histo-opt", SOURCE, "-o"],
    ["histo-compile", SOURCE, "--emit=header", "-o"],
    ["histo-run", SOURCE, "--device=cpu", "--input", SOURCE, "--output"],
]


def allow_few_bytes():
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGXFSZ})
    resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))


for command in COMMANDS:
    folder = Path(command[0])
    folder.mkdir()
    plain, private, link, twin, pipe = (
        folder / name for name in ("plain", "private", "link", "twin", "pipe")
    )
    subprocess.check_call([*command, plain])
    expected = plain.read_bytes()

    private.touch(0o600)
    link.symlink_to(private.name)
    os.link(private, twin)
    for path in (private, link):
        private.write_bytes(b"?" * 2 * len(expected))
        subprocess.check_call([*command, path])
        assert twin.read_bytes() == expected
        assert stat.S_IMODE(private.stat().st_mode) == 0o600 and link.is_symlink()

    os.mkfifo(pipe)
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    subprocess.check_call([*command, pipe])
    assert os.read(reader, 2 * len(expected)) == expected and pipe.is_fifo()

    for path, limit in ((folder / "no/folder", None), (plain, allow_few_bytes)):
        run = subprocess.run([*command, path], capture_output=True, preexec_fn=limit)
        assert run.returncode > 0 and f"error: '{path}'" in run.stderr.decode(), run
