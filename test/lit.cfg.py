import os
import subprocess
from pathlib import Path

import lit.formats

project, build = Path(config.project_dir), Path(config.build_dir)

config.name = "histo"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(project / "test")
config.test_exec_root = str(build / "test")

path = [build / "bin", Path(config.filecheck).parent, config.llvm_tools_dir]
if os.path.isfile(config.ptxas):
    path.append(Path(config.ptxas).parent)
    config.available_features.add("ptxas")
config.environment["PATH"] = os.pathsep.join([*map(str, path), os.environ["PATH"]])

config.substitutions += [
    ("%examples", str(project / "examples")),
    ("%project", str(project)),
    ("%build", str(build)),
    ("%npy", f"{config.python} {project}/test/Inputs/npy.py"),
    ("%python", config.python),
]


def succeeds(*command):
    result = subprocess.run(command, capture_output=True, env=config.environment)
    return result.returncode == 0


if (build / "bin/histo-bench").exists():
    config.available_features.add("bench")
if succeeds("histo-execution-tests", "--device=cuda", "--gtest_list_tests"):
    config.available_features.add("gpu")
if not succeeds(config.python, "-c", "import numpy"):
    lit_config.fatal(f"the tests need NumPy; install it for {config.python}")
