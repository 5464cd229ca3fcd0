"""Runs the console blocks of Markdown pages, and checks what they print.

A block that starts with a comment such as `// count.mlir` is saved as that, and
one that starts with `# examples/...` must be lines of that file. Each listed line
must be printed, in order; `...` stands for any text, or any lines. Without a GPU,
histo-bench gets only as far as to accept its flags.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

NO_GPU = "error: (no|cannot start the) CUDA driver"


def check(page, command, listing):
    result = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", command],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=os.environ
        | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"},
    )
    if command.startswith("histo-bench") and re.search(NO_GPU, result.stdout):
        print(f"{page}: `{command}` needs a GPU to go on")
        return
    if result.returncode != 0:
        sys.exit(f"{page}: `{command}` failed:\n{result.stdout}")
    lines = [line for line in listing.splitlines() if line.strip(". ")]
    if lines:
        checks = "".join(f"CHECK: {line}\n" for line in lines).replace("...", "{{.*}}")
        Path("listing").write_text(checks)
        subprocess.run(
            ["FileCheck", "listing"], input=result.stdout, text=True, check=True
        )


for page in map(Path, sys.argv[1:]):
    commands = 0
    for kind, body in re.findall(
        r"^```(\w+)\n(.*?)^```", page.read_text(), re.S | re.M
    ):
        if name := re.match(r"// (\w+\.\w+)\n", body):
            Path(name[1]).write_text(body)
        if name := re.match(r"# (examples/.*)\n", body):
            check(page, f"cat {name[1]}", body[name.end() :])
        for step in re.split(r"^\$ ", body, flags=re.M)[1:] * (kind == "console"):
            command, _, listing = step.replace("\\\n", "").partition("\n")
            check(page, command, listing)
            commands += 1
    if not commands:
        sys.exit(f"{page} has no commands")
