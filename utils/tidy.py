"""Runs clang-tidy on every file of a build, skipping those known to be clean.

A file is known by the contents of all that it includes, its flags and the
configuration, so a fresh clone reuses the results of another.
"""

import functools
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "histo-tidy"
CLANG = "clang++-22"
TIDY = "clang-tidy-22"


def get_flags(entry: dict[str, str]) -> list[str]:
    """The flags with which Clang can parse a file of the compilation database."""
    words = shlex.split(entry["command"].replace("-isystem=", "-isystem "))
    flags = [word for word in words if word.startswith(("-I", "-D", "-std"))]
    flags += [f"-isystem{b}" for a, b in zip(words, words[1:]) if a == "-isystem"]
    if entry["file"].endswith(".c"):
        flags.append("-xc")
    if entry["file"].endswith(".cu"):
        toolkit = Path(words[0]).resolve().parent.parent
        flags += ["-xcuda", "--cuda-host-only", "--offload-arch=sm_90"]
        flags += [f"--cuda-path={toolkit}", "-Wno-unknown-cuda-version"]
        flags += [f"-isystem{toolkit}/include/cccl"]
    return flags


@functools.cache
def digest(path: str) -> bytes:
    return hashlib.sha256(Path(path).read_bytes()).digest()


def get_key(file: str, flags: list[str], version: bytes) -> str:
    rule = subprocess.check_output([CLANG, "-M", *flags, file], text=True)
    configurations = [parent / ".clang-tidy" for parent in Path(file).parents]
    inputs = shlex.split(rule.replace("\\\n", " "))[1:]
    inputs += [str(path) for path in configurations if path.exists()]
    key = hashlib.sha256(version + " ".join(flags).replace(str(ROOT), "").encode())
    for path in inputs:
        key.update(digest(path))
    return key.hexdigest()


def is_clean(entry: dict[str, str], version: bytes) -> bool:
    file, flags = entry["file"], get_flags(entry)
    stamp = CACHE / get_key(file, flags, version)
    if stamp.exists():
        return True
    result = subprocess.run(
        [TIDY, "--quiet", file, "--", *flags], capture_output=True, text=True
    )
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
        return False
    stamp.touch()
    return True


def main() -> int:
    entries = json.loads((Path(sys.argv[1]) / "compile_commands.json").read_text())
    # nanobind's own sources are compiled too.
    entries = [entry for entry in entries if "site-packages" not in entry["file"]]
    version = subprocess.check_output([TIDY, "--version"])
    CACHE.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        clean = list(pool.map(lambda entry: is_clean(entry, version), entries))
    print(f"clang-tidy: {sum(clean)} of {len(clean)} files are clean")
    return 0 if all(clean) else 1


if __name__ == "__main__":
    sys.exit(main())
