"""Takes real programs through the recipes of docs/embedding.md.

prepare DIR [DOCS]  compiles each, and checks the table of programs in DOCS
run DIR DEVICE      runs each, and compares with its front end's result

`prepare` needs JAX and iree-compile. With `cuda`, `run` needs IREE's runtime.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np

random = np.random.default_rng(0)
N = 70_000
ids = random.integers(0, 64, N, dtype=np.int32)
wild = random.integers(-70, 70, N, dtype=np.int32)
many = random.integers(0, 1 << 20, 1 << 20, dtype=np.int32)
# Sums of these are exact in any order, and none is near an edge.
weights = (random.integers(-8, 9, N) / 4).astype(np.float32)
x = ((random.integers(-300, 300, N) + 0.5) / 64).astype(np.float32)
rows = weights[: 4096 * 16].reshape(4096, 16)
# It must also give what IREE gives without histo. IREE's own router crashes.
STOCK = "JAX: histogram"


def get_jax_programs():
    import jax
    import jax.numpy as jnp

    def route(tokens, gate):
        shares, experts = jax.lax.top_k(jax.nn.softmax(tokens @ gate), 2)
        counts = jnp.bincount(experts.ravel(), length=8)
        return counts, jnp.cumsum(counts), shares

    def count_in_the_middle(x):
        # IREE passes the slices as offsets into the buffer of `ids`.
        ids = (x * x).astype(jnp.int32)
        rest, rows = ids[1:], ids[3 : 3 + 4096 * 16].reshape(4096, 16)
        sums = jax.ops.segment_sum(rows, rest[:4096], 32)
        return jnp.bincount(rest, length=32), sums, rest.max(), ids.min(), rows.max()

    def zeros(*shape):
        return jnp.zeros(shape, jnp.int32)

    bins = np.arange(64, dtype=np.int32)
    # No two experts tie, and the products are exact.
    tokens = np.float32(np.argsort(random.random((1024, 32))) / 8)
    return {
        "bincount": (lambda i: jnp.bincount(i, length=64), wild),
        "bincount, weights": (
            lambda i, w: jnp.bincount(i, w, length=64),
            wild,
            weights,
        ),
        "bincount, bytes": (lambda i: jnp.bincount(i, length=256), np.uint8(wild)),
        "bincount, 2^20 bins": (lambda i: jnp.bincount(i, length=1 << 20), many),
        "bincount, vmap": (
            jax.vmap(lambda i: jnp.bincount(i, length=64)),
            wild.reshape(7, -1),
        ),
        "bincount, a slice": (lambda i: jnp.bincount(i[1:], length=64), wild),
        "slices of an intermediate": (count_in_the_middle, x),
        "at[].add": (lambda i: zeros(64).at[i].add(1), wild),
        "at[].add, into counts": (lambda c, i: c.at[i].add(1) * 2, bins, wild),
        "at[].max": (lambda i, j: zeros(64).at[i].max(j), ids, wild),
        "confusion matrix": (lambda i, j: zeros(64, 64).at[i, j].add(1), ids, wild),
        "quantized floats": (
            lambda x: jnp.bincount((jnp.abs(x) * 8).astype(jnp.int32), length=32),
            x,
        ),
        "one_hot().sum()": (lambda i: jax.nn.one_hot(i, 64).sum(0), wild),
        "compare and sum": (lambda i: (i[:, None] == jnp.arange(64)).sum(0), wild),
        "compare, select and sum": (
            lambda i, w: jnp.where(jnp.arange(64)[:, None] == i, w, 0).sum(1),
            wild,
            weights,
        ),
        "segment_sum of rows": (
            lambda r, i: jax.ops.segment_sum(r, i, 64),
            rows,
            wild[:4096],
        ),
        "histogram": (lambda x: jnp.histogram(x, 64, (-4, 4))[0], x),
        "MoE router": (route, tokens, np.eye(32, 8, dtype=np.float32)),
    }


def get_programs():
    """The name, the IR, the inputs and the results of each."""
    import jax

    for name, (function, *inputs) in get_jax_programs().items():
        module = jax.jit(function).lower(*inputs).compiler_ir()
        source = module.operation.get_asm(print_generic_op_form=True)
        results = jax.tree.leaves(jax.jit(function)(*inputs))
        yield f"JAX: {name}", source, inputs, results
    longs, added = np.int64(ids[:65536]), weights[:65536]
    for name, inputs, result in (
        ("bincount", [2 * longs], np.bincount(2 * longs)),
        ("index_add", [longs, added], np.float32(np.bincount(longs, added))),
    ):
        source = Path(__file__).with_name(f"torch-{name}.mlir").read_text()
        yield f"torch-mlir: {name}", source, inputs, [result]


def succeeds(folder, *command):
    return subprocess.run(command, cwd=folder, capture_output=True).returncode == 0


def compile_in_iree(folder, stem):
    command = [Path(sys.executable).with_name("iree-compile"), f"{stem}.mlir"]
    command += ["--iree-hal-target-device=cuda", "--iree-cuda-target=sm_80"]
    subprocess.check_call([*command, "-o", f"{stem}.vmfb"], cwd=folder)


def prepare(root, docs=None):
    table = {}
    for number, (name, source, inputs, results) in enumerate(get_programs()):
        folder = Path(root, f"{number:02}")
        folder.mkdir(parents=True)
        (folder / "model.mlir").write_text(source)
        for prefix, arrays in (("in", inputs), ("out", results)):
            for i, array in enumerate(arrays):
                np.save(folder / f"{prefix}{i}.npy", array)

        compile = ["histo-compile", "model.mlir", "--raise=reassociate"]
        is_direct = succeeds(folder, *compile, "--emit=ptx")
        is_iree = succeeds(folder, *compile, "--emit=iree", "-o", "out.mlir")
        if is_iree:
            assert "hal.dispatch.extern" in (folder / "out.mlir").read_text(), name
            compile_in_iree(folder, "out")
        if name == STOCK:
            compile_in_iree(folder, "model")
        (folder / "about.json").write_text(json.dumps([name, is_direct, is_iree]))
        table[name] = ["Yes" if works else "No" for works in (is_direct, is_iree)]
        print(name, *table[name], sep=" | ")

    if docs:
        row = r"^\| ((?:JAX|torch-mlir): .*?) \| (Yes|No).*? \| (Yes|No).*\|$"
        found = re.findall(row, Path(docs).read_text().replace("`", ""), re.MULTILINE)
        assert {name: cells for name, *cells in found} == table


def run_directly(folder, device, inputs, count):
    outputs = [folder / f"result{i}.npy" for i in range(count)]
    command = ["histo-run", folder / "model.mlir", "--raise=reassociate"]
    command += [f"--device={device}", *(f"--input={path}" for path in inputs)]
    subprocess.check_call([*command, *(f"--output={path}" for path in outputs)])
    return map(np.load, outputs)


def run_in_iree(path, inputs):
    import iree.runtime

    module = iree.runtime.load_vm_flatbuffer(path.read_bytes(), driver="cuda")
    results = module.main(*map(np.load, inputs))
    return [r.to_host() for r in (results if type(results) is tuple else [results])]


def run(root, device):
    for folder in sorted(Path(root).iterdir()):
        name, is_direct, is_iree = json.loads((folder / "about.json").read_text())
        inputs = sorted(folder.glob("in?.npy"))
        expected = [np.load(path) for path in sorted(folder.glob("out?.npy"))]
        routes = {}
        if is_direct:
            routes["histo-run"] = run_directly(folder, device, inputs, len(expected))
        if is_iree and device == "cuda":
            routes["IREE"] = run_in_iree(folder / "out.vmfb", inputs)
            if name == STOCK:
                stock = run_in_iree(folder / "model.vmfb", inputs)
                np.testing.assert_equal(routes["IREE"], stock, name)
        for route, results in routes.items():
            for result, wanted in zip(results, expected, strict=True):
                # Only the router's softmax rounds.
                rtol = 1e-5 if "router" in name and wanted.dtype.kind == "f" else 0
                np.testing.assert_allclose(
                    result, wanted, rtol, err_msg=name, strict=True
                )
            print(f"{name}: right in {route}", flush=True)


{"prepare": prepare, "run": run}[sys.argv[1]](*sys.argv[2:])
