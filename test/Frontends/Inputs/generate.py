"""Writes the tests of test/Frontends: a front end's IR, and its own result.

Run it in an environment with jax, torch, torch-mlir, iree-base-compiler and
iree-base-runtime. The tests themselves need none of these.
"""

import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import iree.compiler
import iree.runtime
import jax
import jax.numpy as jnp
import numpy as np
import torch
from torch_mlir import fx
from torch_mlir.passmanager import PassManager

# The form that parses where a dialect is not registered.
GENERIC = "--mlir-print-op-generic"

random = np.random.default_rng(0)
ids = random.integers(0, 8, 24, dtype=np.int32)
wild = random.integers(-10, 12, 24, dtype=np.int32)
# Sums of these are exact in any order.
weights = (random.integers(-8, 9, 24) / 4).astype(np.float32)


def opt(tool, text, *flags):
    command = [Path(sys.executable).with_name(tool), "--allow-unregistered-dialect"]
    return subprocess.check_output([*command, *flags], input=text, text=True)


def lower_all_but_scatters(text):
    """What a host does with the rest of the module."""
    scatter = re.compile(r'"stablehlo\.scatter".*?"stablehlo\.return"', re.DOTALL)
    hidden = scatter.sub(lambda op: op[0].replace('"stablehlo.', '"hidden.'), text)
    lowered = opt("torch-mlir-opt", hidden, "--stablehlo-legalize-to-linalg", "--cse")
    return lowered.replace('"hidden.', '"stablehlo.')


def write(name, package, inputs, result, parts):
    """The first part is raised, and the last is also run."""
    lines = [f"Printed by {package} {version(package)}; see Inputs/generate.py.", ""]
    lines.append("RUN: split-file %s %t")
    flags = ""
    for i, array in enumerate(inputs):
        rows = [",".join(map(str, np.atleast_1d(row))) for row in array]
        command = "save" if array.ndim == 1 else "matrix"
        lines.append(f"RUN: %npy {command} %t/{i}.npy {array.dtype} {' '.join(rows)}")
        flags += f" --input %t/{i}.npy"
    for part in parts:
        lines += [
            f"RUN: histo-opt --allow-unregistered-dialect --histo-raise=reassociate %t/{part} -o %t/raised.mlir",  # noqa: E501
            "RUN: FileCheck %s --check-prefix=RAISED --implicit-check-not=.scatter --implicit-check-not=scf.for < %t/raised.mlir",  # noqa: E501
        ]
    result = np.asarray(result)
    nonzero = {int(i): result.flat[i].item() for i in np.flatnonzero(result)}
    lines += [
        f"RUN: histo-run %t/raised.mlir --device=cpu{flags} --output %t/out.npy",
        "RUN: %npy show %t/out.npy | FileCheck %s",
        "RAISED: histo.generic",
        f"CHECK: {result.dtype} {result.shape} {nonzero}",
    ]
    text = "".join(f"// {line}".rstrip() + "\n" for line in lines)
    for part, source in parts.items():
        text += f"\n//--- {part}\n{source.strip()}\n"
    (Path(__file__).parent.parent / f"{name}.mlir").write_text(text)


def from_jax(name, function, *inputs):
    module = jax.jit(function).lower(*inputs).compiler_ir()
    printed = module.operation.get_asm(print_generic_op_form=True)
    parts = {"printed.mlir": printed, "lowered.mlir": lower_all_but_scatters(printed)}
    write(f"jax-{name}", "jax", inputs, function(*map(jnp.asarray, inputs)), parts)


def from_iree(name, function, *inputs):
    source = jax.jit(function).lower(*inputs).as_text()
    binary = iree.compiler.compile_str(source, target_backends=["vmvx"])
    result = iree.runtime.load_vm_flatbuffer(binary, backend="vmvx").main(*inputs)
    flags = ["--iree-stablehlo-input-transformation-pipeline", GENERIC]
    parts = {"printed.mlir": opt("iree-opt", source, *flags)}
    write(f"iree-{name}", "iree-base-compiler", inputs, result.to_host(), parts)


def from_torch(name, function, *inputs, passes=""):
    class Module(torch.nn.Module):
        def forward(self, *arguments):
            return function(*arguments)

    tensors = [torch.from_numpy(array) for array in inputs]
    module = fx.export_and_import(Module(), *tensors, output_type="linalg-on-tensors")
    PassManager.parse(f"builtin.module({passes})", module.context).run(module.operation)
    parts = {"printed.mlir": module.operation.get_asm(print_generic_op_form=True)}
    write(f"torch-{name}", "torch-mlir", inputs, function(*tensors), parts)


def count(x):
    return jnp.zeros(8, jnp.int32).at[x].add(1)


def weigh(x, w):
    return jnp.bincount(x, w, length=8)


def keep_least(x, y, w):
    return jnp.ones((8, 8)).at[x, y].min(w)


def count_equals(x):
    """The size of a result may not depend on the data, as bincount's does."""
    return torch.bincount(x)[x]


from_jax("at-add", count, wild)
from_jax("bincount-weighted", weigh, wild, weights)
from_jax("batched", jax.vmap(count), wild.reshape(3, 8))
from_jax("min-2d", keep_least, ids, wild, weights)
from_jax("segment-max", lambda x, y: jax.ops.segment_max(y, x, 9), ids, wild)
from_iree("at-add", count, ids)
from_iree("min-2d", keep_least, ids, ids[::-1].copy(), weights)

longs = ids.astype(np.int64)
from_torch("bincount", count_equals, longs)
from_torch(
    "bincount-loops",
    count_equals,
    longs,
    passes="func.func(tm-tensor-bufferize),"
    "one-shot-bufferize{copy-before-write bufferize-function-boundaries "
    "function-boundary-type-conversion=identity-layout-map},"
    "func.func(tm-tensor-to-loops),canonicalize",
)
from_torch(
    "index-put",
    lambda x, w: torch.zeros(8).index_put((x,), w, accumulate=True),
    longs,
    weights,
)
from_torch(
    "scatter-amax",
    lambda x, w: torch.zeros(3, 8).scatter_reduce(1, x, w, "amax"),
    longs.reshape(3, 8),
    weights.reshape(3, 8),
)
