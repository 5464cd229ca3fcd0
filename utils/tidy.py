"""Runs clang-tidy on every file of a build, skipping those known to be clean.

Most of its time goes into parsing MLIR's headers. So files of one library that define
different names are checked as one text. A text that fails is halved, until each error
has its own file and line, or turns out to come only from joining the files.

A text is known by the contents of all that it includes, its flags and the
configuration, so a fresh clone reuses the results of another.
"""

import collections
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeAlias

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "histo-tidy"
CLANG = "clang++-22"
TIDY = "clang-tidy-22"

BORROWED_NAME = re.compile(r"^\s*(?:using [\w:]*::|namespace )(\w+)(?:;| =)", re.M)
# A static function or variable, a type, or a later constant of a list.
DEFINED_NAME = re.compile(
    r"(?:^static [^(=;{]*?\b|^(?:struct|class|enum class|using) |\s(?=k\w+ =))"
    r"(\w+)(?=\(|\[| =| \{| :| final|;)",
    re.M,
)

Flags: TypeAlias = tuple[str, ...]


def get_flags(entry: dict[str, str]) -> Flags:
    """The flags with which Clang can parse a file of the compilation database."""
    words = shlex.split(entry["command"].replace("-isystem=", "-isystem "))
    flags = [word for word in words if word.startswith(("-I", "-D", "-std"))]
    flags += [f"-isystem{b}" for a, b in zip(words, words[1:]) if a == "-isystem"]
    if entry["file"].endswith(".cu"):
        toolkit = Path(words[0]).resolve().parent.parent
        flags += ["-xcuda", "--cuda-host-only", "--offload-arch=sm_90"]
        flags += [f"--cuda-path={toolkit}", "-Wno-unknown-cuda-version"]
        flags += [f"-isystem{toolkit}/include/cccl"]
    else:
        flags.append("-xc" if entry["file"].endswith(".c") else "-xc++")
    return tuple(flags)


@functools.cache
def digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


@functools.cache
def get_version() -> bytes:
    return subprocess.check_output([TIDY, "--version"])


def get_key(text: str, directory: Path, flags: Flags) -> str:
    rule = subprocess.check_output(
        [CLANG, "-M", *flags, "-"], input=text, text=True, cwd=directory
    )
    inputs = [directory / path for path in shlex.split(rule.replace("\\\n", " "))[1:]]
    inputs += [parent / ".clang-tidy" for parent in (directory, *directory.parents)]
    key = hashlib.sha256(get_version())
    key.update(" ".join([text, *flags]).replace(str(ROOT), "").encode())
    for path in filter(Path.exists, inputs):
        key.update(digest(path))
    return key.hexdigest()


def run_tidy(text: str, file: Path, flags: Flags) -> subprocess.CompletedProcess[str]:
    """Checks `text` as if it were the contents of `file`."""
    with tempfile.TemporaryDirectory() as folder:
        contents, overlay = Path(folder, file.name), Path(folder, "overlay.json")
        contents.write_text(text)
        root = {"type": "file", "name": str(file), "external-contents": str(contents)}
        overlay.write_text(
            json.dumps({"version": 0, "use-external-names": False, "roots": [root]})
        )
        command = [TIDY, "--quiet", f"--vfsoverlay={overlay}", str(file), "--", *flags]
        return subprocess.run(command, capture_output=True, text=True)


def are_clean(files: list[Path], flags: Flags) -> bool:
    text = "\n".join(file.read_text() for file in files)
    stamp = CACHE / get_key(text, files[0].parent, flags)
    if not stamp.exists() and (result := run_tidy(text, files[0], flags)).returncode:
        is_in_headers = not any(
            mark in result.stdout for mark in (str(files[0]), "clang-diagnostic-error")
        )
        if len(files) == 1 or is_in_headers:
            print(result.stdout or result.stderr, flush=True)
            return False
        halves = files[: len(files) // 2], files[len(files) // 2 :]
        if not all([are_clean(half, flags) for half in halves]):
            return False
    stamp.touch()
    return True


def pack(files: list[Path]) -> list[list[Path]]:
    """Groups whose files do not define the same name, as far as a glance can tell."""
    groups: list[tuple[list[Path], set[str]]] = []
    alone = []
    for file in files:
        text = file.read_text()
        # Beside a file that uses such a name, clang-tidy would not see it as unused.
        if any(
            not re.search(rf"(?<!:)\b{name}\b(?! =)", text)
            for name in BORROWED_NAME.findall(text)
        ):
            alone.append([file])
            continue
        names = set(DEFINED_NAME.findall(text))
        group = next((group for group in groups if not group[1] & names), None)
        if group is None:
            groups.append(group := ([], set()))
        group[0].append(file)
        group[1].update(names)
    return alone + [members for members, _ in groups]


def main() -> int:
    entries = json.loads((Path(sys.argv[1]) / "compile_commands.json").read_text())
    libraries = collections.defaultdict(list)
    for entry in entries:
        file = Path(entry["file"])
        # CMake's and nanobind's own sources are in the build directory.
        if not file.is_relative_to(Path(sys.argv[1]).resolve()):
            # Many of LLVM's names are also MLIR's.
            opens_llvm = "using namespace llvm;" in file.read_text()
            library = file.relative_to(ROOT).parts[:2]
            libraries[library, opens_llvm, get_flags(entry)].append(file)
    jobs = [
        (group, (*flags, *sorted({f"-iquote{file.parent}" for file in group})))
        for (_, _, flags), files in libraries.items()
        for group in pack(files)
    ]
    jobs.sort(key=lambda job: -len(job[0]))
    CACHE.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        clean = list(pool.map(lambda job: are_clean(*job), jobs))
    print(f"clang-tidy: {sum(clean)} of {len(clean)} groups of files are clean")
    return 0 if all(clean) else 1


if __name__ == "__main__":
    sys.exit(main())
