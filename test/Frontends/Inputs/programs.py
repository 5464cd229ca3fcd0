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
# These stay IREE's own.
DYNAMIC = ("JAX: a symbolic length", "torch-mlir: bincount")
IREE_COMPILE = Path(sys.executable).with_name("iree-compile")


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

    def order(experts):
        sizes = jnp.bincount(experts, length=64)
        return jnp.argsort(experts), sizes, jnp.cumsum(sizes)

    def equalize(image):
        below = jnp.cumsum(jnp.bincount(image, length=256))
        return (below * 255 // below[-1]).astype(jnp.uint8)[image]

    def stream(batches):
        return jax.lax.scan(lambda h, i: (h.at[i].add(1), None), zeros(64), batches)[0]

    def add_halves(rows, ids):
        halves = rows.astype(jnp.bfloat16)
        sums = (jax.ops.segment_sum(own, ids, 64) for own in (halves, halves[:, 0]))
        return [own.astype(jnp.float32) for own in sums]

    def search_slices(x):
        # IREE passes these as offsets too.
        y = x + 1
        return jnp.histogram(y[1:], 8, (-4, 4))[0], jnp.median(y[3:]), y.max()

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
        "histogram2d": (
            lambda x, y: jnp.histogram2d(x, y, 8, [(-4, 4)] * 2)[0],
            x,
            weights,
        ),
        "digitize and bincount": (
            lambda x, e: jnp.bincount(jnp.digitize(x, e), length=33),
            x,
            np.sort(x[:32]),
        ),
        "compare with all edges": (
            lambda x, e: jnp.bincount((x[:, None] >= e).sum(1), length=9),
            x,
            x[:8],
        ),
        "sums in bf16": (add_halves, rows[:512], ids[:512]),
        "sums of gathered rows": (
            lambda r, i, j: jax.ops.segment_sum(r[i], j, 64),
            rows[:64],
            ids,
            wild,
        ),
        "median": (jnp.median, x),
        "a search and a median of slices": (search_slices, x),
        "argsort of counted ids": (order, ids),
        "argsort of ids outside the bins": (order, wild[:300]),
        "equalization": (equalize, np.uint8(wild)),
        "scan over batches": (stream, ids.reshape(7, -1)),
        "MoE router": (route, tokens, np.eye(32, 8, dtype=np.float32)),
    }


def get_programs():
    """The name, the IR, the inputs and the results of each."""
    import jax
    from jax.extend.mlir import ir

    for name, (function, *inputs) in get_jax_programs().items():
        module = jax.jit(function).lower(*inputs).compiler_ir()
        source = module.operation.get_asm(print_generic_op_form=True)
        results = jax.tree.leaves(jax.jit(function)(*inputs))
        yield f"JAX: {name}", source, inputs, results
    form = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n"), np.int32)
    count = jax.jit(lambda i: jax.numpy.zeros(64, int).at[i].add(1))
    with jax.interpreters.mlir.make_ir_context():
        text = jax.export.export(count)(form).mlir_module()
        source = ir.Module.parse(text).operation.get_asm(print_generic_op_form=True)
    yield DYNAMIC[0], source, [ids], [count(ids)]
    longs, added = np.int64(ids[:65536]), weights[:65536]
    for name, inputs, result in (
        ("bincount", [2 * longs], np.bincount(2 * longs)),
        ("index_add", [longs, added], np.float32(np.bincount(longs, added))),
    ):
        source = Path(__file__).with_name(f"torch-{name}.mlir").read_text()
        yield f"torch-mlir: {name}", source, inputs, [result]
    exported = Path(__file__).with_name("turbine-scatter_add.mlir")
    command = [IREE_COMPILE, exported, "--compile-to=input", "--mlir-print-op-generic"]
    source = subprocess.check_output(command, text=True)
    yield "iree-turbine: scatter_add", source, inputs, [result]


def succeeds(folder, *command):
    return subprocess.run(command, cwd=folder, capture_output=True).returncode == 0


def compile_in_iree(folder, stem):
    command = [IREE_COMPILE, f"{stem}.mlir"]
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
            text = (folder / "out.mlir").read_text()
            assert ("hal.dispatch.extern" in text) == (name not in DYNAMIC), name
            compile_in_iree(folder, "out")
        if name == STOCK:
            compile_in_iree(folder, "model")
        (folder / "about.json").write_text(json.dumps([name, is_direct, is_iree]))
        table[name] = ["Yes" if works else "No" for works in (is_direct, is_iree)]
        print(name, *table[name], sep=" | ")

    if docs:
        row = r"^\| ([\w-]+: .*?) \| (Yes|No).*? \| (Yes|No).*\|$"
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
