import os
import platform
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

plugin = build / "lib/HistoPlugin.so"
strict = f"-Wall -Wextra -pedantic -Werror -I{project}/include"
libraries = "-lhisto -lhisto_runtime"
mlir_includes = [*config.mlir_include_dirs.split(";"), build / "include"]
config.substitutions += [
    ("%examples", str(project / "examples")),
    ("%project", str(project)),
    ("%build", str(build)),
    ("%npy", f"{config.python} {project}/test/Inputs/npy.py"),
    ("%python", config.python),
    ("%with_histo", f"env PYTHONPATH={build}/python {config.package_python}"),
    ("%cmake", config.cmake),
    ("%cc", f"{config.cc} {strict} -std=c11"),
    ("%cxx", f"{config.cxx} {strict} -std=c++17 -xc++"),
    ("%runtime", f"-L{build}/lib -Wl,-rpath,{build}/lib -lhisto_runtime"),
    ("%nvcc_libraries", f"-L{build}/lib -Xlinker=-rpath,{build}/lib {libraries}"),
    ("%nvcc", f"{config.nvcc} -std=c++17"),
    ("%mlir_dir", config.mlir_dir),
    ("%mlir_includes", " ".join(f"-isystem {path}" for path in mlir_includes)),
    ("%plugin", f"--load-dialect-plugin={plugin} --load-pass-plugin={plugin}"),
]

# For the projects that tests build.
config.environment |= {
    "CC": config.cc,
    "CXX": config.cxx,
    "CMAKE_CXX_COMPILER_LAUNCHER": config.launcher,
    "CCACHE_BASEDIR": str(project),
    "HISTO_CACHE_DIR": "",
}
config.environment |= {
    k: v for k, v in os.environ.items() if k in ("HOME", "CCACHE_DIR", "ASAN_OPTIONS")
}

# Otherwise Inductor tries each of the CPU's vector extensions in every process, which
# takes longer than most tests. This affects only Inductor's own loops.
config.environment["TORCHINDUCTOR_VEC_ISA_OK"] = "0"


def succeeds(*command):
    result = subprocess.run(command, capture_output=True, env=config.environment)
    return result.returncode == 0


config.available_features.add(platform.machine())
if os.path.isfile(config.nvcc):
    config.available_features.add("nvcc")
    config.environment["CUDACXX"] = config.nvcc
if config.package_python:
    config.available_features.add("python")
    environment = Path(config.package_python).parents[1]
    for cccl in environment.glob("lib/*/site-packages/nvidia/cu13/include/cccl"):
        config.available_features.add("newest-cub")
        config.substitutions.append(("%newest_cub", str(cccl)))
# Only a program that has the sanitizers can load a library that has them.
if config.is_sanitized:
    config.available_features.add("sanitized")
elif plugin.exists():
    config.available_features.add("shared-mlir")
if succeeds("histo-execution-tests", "--device=cuda", "--gtest_list_tests"):
    config.available_features.add("gpu")
if not succeeds(config.python, "-c", "import numpy"):
    lit_config.fatal(f"the tests need NumPy; install it for {config.python}")
