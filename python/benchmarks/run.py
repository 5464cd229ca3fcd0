"""Times histo beside its peers, checks each result, and prints Markdown tables."""

import argparse
import functools
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import latency
import numpy as np
import ordering
from numpy.typing import NDArray
from timing import SAMPLES, SHAPES, Call, make_ids, measure, print_head, print_row

import histo


def make_floats(shape: str, bins: int) -> NDArray[Any]:
    """From 0 to 1, spread over their bins."""
    offsets = np.random.default_rng(0).random(SAMPLES, dtype=np.float32)
    floats: NDArray[Any] = (make_ids(shape, bins) + offsets) / bins
    return floats.astype(np.float32)


# The CPU


def run_cpu() -> None:
    import boost_histogram as bh
    import fast_histogram

    threads = len(os.sched_getaffinity(0))
    peers = ("NumPy", "fast-histogram", "boost-histogram")
    print_head(
        "Case", "Bins", "Shape", "histo, ms", *peers, "Times NumPy", "The others"
    )

    def report(case: str, bins: int, shape: str, *calls: Call) -> None:
        np.testing.assert_array_equal(calls[0](), calls[1]())
        ours, numpy, *others = (1e3 * measure(call) for call in calls)
        cells = [f"{t:.0f}" for t in (ours, numpy, *others)] + [""] * (2 - len(others))
        ratio = f"{min(others) / ours:.1f}" if others else ""
        print_row(case, f"{bins:,}", shape, *cells, f"{numpy / ours:.1f}", ratio)

    def floats(case: str, x: NDArray[Any], shape: str, bins: Any, range: Any) -> None:
        def boost() -> None:
            ends = range or (x.min(), x.max())
            is_even = isinstance(bins, int)
            axis = bh.axis.Regular(bins, *ends) if is_even else bh.axis.Variable(bins)
            bh.Histogram(axis, storage=bh.storage.Int64()).fill(x, threads=threads)

        def fast() -> None:
            fast_histogram.histogram1d(x, bins, range or (x.min(), x.max()))

        report(
            case,
            bins if isinstance(bins, int) else len(bins) - 1,
            shape,
            lambda: histo.histogram(x, bins, range)[0],
            lambda: np.histogram(x, bins, range)[0],
            *[fast, boost] * isinstance(bins, int),
        )

    for shape in SHAPES:
        for bins in (100, 2048):
            x = make_floats(shape, bins)
            floats("f32", x, shape, bins, (0, 1))
            floats("f32, no range", x, shape, bins, None)
        floats("f32, uneven edges", x, shape, np.linspace(0, 1, 101) ** 2, (0, 1))
        for dtype, bins in (("uint8", 256), ("int32", 2048), ("int32", 131072)):
            ids = make_ids(shape, bins).astype(dtype)
            calls = [functools.partial(m.bincount, ids) for m in (histo, np)]
            report(f"bincount, {dtype}", bins, shape, *calls)


# Starting up

STARTUP = """
import time, numpy
{set_up}
start = time.perf_counter()
import histo
middle = time.perf_counter()
result = histo.{call}
{wait}
print(middle - start, time.perf_counter() - middle)
"""

ON_GPU = "import torch; x = torch.rand(2**20, device='cuda'); ids = (256 * x).int()"
ON_CPU = "x = numpy.random.rand(2**20).astype('f'); ids = (256 * x).astype('i')"


def run_startup(on_gpu: bool) -> None:
    print_head("Call", "First, ms", "With a warm disk cache", "`import histo`")
    wait = "torch.cuda.synchronize()" * on_gpu
    set_up = f"{ON_GPU}; {wait}" if on_gpu else ON_CPU
    calls = ["bincount(ids, length=256)", "bincount(ids)"]
    for call in [*calls, "histogram(x, 100, (0, 1))", "histogram(x, 100)"]:
        script = STARTUP.format(set_up=set_up, call=call, wait=wait)
        with tempfile.TemporaryDirectory() as cache:
            # The second is the driver's cache of machine code.
            caches = {"HISTO_CACHE_DIR": cache, "CUDA_CACHE_PATH": f"{cache}/driver"}
            outputs = [
                subprocess.check_output(
                    [sys.executable, "-c", script], env=os.environ | caches
                )
                for _ in range(4)
            ]
        times = 1e3 * np.array([output.split() for output in outputs], dtype=float)
        loading, warm = np.median(times[1:], axis=0)
        print_row(f"`{call}`", *(f"{t:.0f}" for t in (times[0, 1], warm, loading)))


# The GPU


def get_gpu_calls(
    case: str, bins: int, x: NDArray[Any], weights: NDArray[Any] | None
) -> Iterator[tuple[str, Call]]:
    """Each framework's fastest forms. A call returns once its result is ready."""
    import cupy
    import jax
    import jax.numpy as jnp
    import torch

    def awaited(call: Call, wait: Call) -> Call:
        return lambda: (call(), wait())[0]

    t, c, j = torch.from_numpy(x).cuda(), cupy.asarray(x), jnp.asarray(x)
    tw = cw = jw = None
    if weights is not None:
        tw, cw = torch.from_numpy(weights).cuda(), cupy.asarray(weights)
        jw = jnp.asarray(weights)

    on_torch: list[tuple[str, Call]]
    if case == "count_nonzero":
        on_torch = [
            ("histo", lambda: histo.count_nonzero(t)),
            ("torch", lambda: torch.count_nonzero(t)),
        ]
        on_cupy = functools.partial(cupy.count_nonzero, c)
        jitted = jax.jit(lambda j, _: jnp.count_nonzero(j))
    elif case == "histc":
        on_torch = [
            ("histo", lambda: histo.histc(t, bins, 0, 1)),
            ("torch", lambda: torch.histc(t, bins, 0, 1)),
        ]
        on_cupy = functools.partial(cupy.histogram, c, bins, (0, 1))
        jitted = jax.jit(lambda j, _: jnp.histogram(j, bins, (0, 1))[0])
    else:
        index = t.long()
        ones = torch.ones(1, dtype=torch.int32, device="cuda").expand(len(t))
        adds = ones if tw is None else tw
        on_torch = [
            ("histo", lambda: histo.bincount(t, tw, length=bins)),
            ("no length", lambda: histo.bincount(t, tw, bins)),
            ("torch", lambda: torch.bincount(t, tw, bins)),
            ("scatter", lambda: adds.new_zeros(bins).scatter_add_(0, index, adds)),
        ]
        on_cupy = functools.partial(cupy.bincount, c, cw, bins)
        jitted = jax.jit(lambda j, jw: jnp.bincount(j, jw, length=bins))

    for name, call in on_torch:
        yield name, awaited(call, torch.cuda.current_stream().synchronize)
    yield "CuPy", awaited(on_cupy, cupy.cuda.get_current_stream().synchronize)
    yield "JAX", lambda: jitted(j, jw).block_until_ready()


GPU_COLUMNS = ("histo", "no length", "torch", "scatter", "CuPy", "JAX")


def time_on_gpu(case: str, bins: int, shape: str, samples: int) -> tuple[float, float]:
    """Prints a row, and returns how many times faster than every peer histo is.

    The second figure is for a caller who does not give `length`.
    """
    x, weights = make_ids(shape, bins, samples), None
    if case == "weighted":
        weights = np.random.default_rng(1).standard_normal(samples, dtype=np.float32)
    if case == "count_nonzero":
        x = (x - bins // 2).astype(np.float32)
        expected = np.array(np.count_nonzero(x))
    elif case == "histc":
        x = make_floats(shape, bins)
        expected = np.bincount(
            (x * bins).astype(np.int32).clip(max=bins - 1), None, bins
        )
    else:
        expected = np.bincount(x, weights, bins)

    times = {}
    for name, call in get_gpu_calls(case, bins, x, weights):
        if name in GPU_COLUMNS[:2]:
            np.testing.assert_allclose(call().cpu(), expected, rtol=0, atol=1e-6)
        times[name] = 1e6 * measure(call)
    best = min(times[name] for name in times if name not in GPU_COLUMNS[:2])
    cells = [f"{times[name]:,.1f}" if name in times else "" for name in GPU_COLUMNS]
    print_row(case, f"{bins:,}", shape, *cells, f"{best / times['histo']:.2f}")
    return best / times["histo"], best / times.get("no length", times["histo"])


def run_gpu() -> None:
    print_head("2^26 samples, µs", "Bins", "Shape", *GPU_COLUMNS, "Times the fastest")
    cases = [("bincount", bins) for bins in (256, 2048, 131072, 2**20)]
    cases += [("histc", 2048), ("weighted", 256), ("count_nonzero", 256)]
    ratios = {
        (case, bins, shape): time_on_gpu(case, bins, shape, SAMPLES)
        for case, bins in cases
        for shape in SHAPES
    }
    print()
    for shape in SHAPES:
        columns = zip(*(ratios[case, bins, shape] for case, bins in cases))
        given, found = map(statistics.geometric_mean, columns)
        print(f"Geometric mean on {shape}: {given:.2f}; with no length {found:.2f}")


ADD_POINTS = """
extern "C" __global__ void add(const float *p, const float *w, int n, float *sums) {
  size_t i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    atomicAdd(&sums[(int(p[3 * i] * 128) * 128 + int(p[3 * i + 1] * 128)) * 128 +
                    int(p[3 * i + 2] * 128)], w[i]);
}
"""


def run_layouts() -> None:
    """Points in rows, and a few columns of a matrix."""
    import cupy
    import torch

    def time_call(call: Call) -> float:
        return 1e6 * measure(lambda: (call(), torch.cuda.synchronize()))

    def report(case: str, peer: str, ours: Call, theirs: Call) -> None:
        torch.testing.assert_close(
            ours().double(), theirs().double(), rtol=1e-4, atol=1e-2
        )
        times = time_call(ours), time_call(theirs)
        cells = (f"{t:,.0f}" for t in times)
        print_row(case, peer, *cells, f"{times[1] / times[0]:.2f}")

    print_head("Case", "Peer", "histo, µs", "The peer", "Times the peer")
    count = 10**8
    points = torch.rand(count, 3, device="cuda")
    weights = torch.randn(count, device="cuda")
    kernel = cupy.RawKernel(ADD_POINTS, "add")

    def add_points() -> Any:
        sums = points.new_zeros(128, 128, 128)
        arguments = points.data_ptr(), weights.data_ptr(), count, sums.data_ptr()
        kernel((count // 256 + 1,), (256,), arguments)
        return sums

    report(
        "10^8 weighted points in 128^3 bins",
        "`atomicAdd`",
        lambda: histo.histogramdd(points, 128, [(0, 1)] * 3, weights=weights)[0],
        add_points,
    )
    for width, taken in ((4, 4), (4, 3), (64, 3)):
        x = torch.rand(SAMPLES, width, device="cuda", dtype=torch.bfloat16)[:, :taken]
        report(
            f"`[:, :{taken}]` of 2^26 × {width} bf16",
            "`torch.histc`",
            functools.partial(histo.histc, x, 256, 0, 1),
            functools.partial(lambda x: torch.histc(x.float(), 256, 0, 1), x),
        )


def run_lists() -> None:
    """A histogram of each parameter of a model, over that parameter's own range."""
    import torch

    def make_parameters(layers: int, width: int) -> list[Any]:
        """Those of GPT-2."""
        shapes: list[tuple[int, ...]] = [(50257, width), (1024, width)]
        for rows, columns in [(1, 3), (1, 1), (1, 4), (4, 1)] * layers:
            shapes += [(rows * width, columns * width), (columns * width,)]
        shapes += [(width,)] * (4 * layers + 2)
        return [0.02 * torch.randn(shape, device="cuda") for shape in shapes]

    def report(arrays: list[Any]) -> None:
        calls: list[Call] = [
            lambda: histo.histc(arrays, 64, each=True),
            lambda: [histo.histc(array, 64) for array in arrays],
            lambda: [torch.histc(array, 64) for array in arrays],
        ]
        for ours, theirs in zip(calls[0](), calls[2]()):
            torch.testing.assert_close(ours.float(), theirs, rtol=1e-4, atol=0)
        wait = torch.cuda.synchronize
        times = [1e3 * measure(lambda c=c: (c(), wait())) for c in calls]  # type: ignore[misc]
        samples = sum(array.numel() for array in arrays)
        print_row(len(arrays), f"{samples:,}", *(f"{t:.2f}" for t in times))

    print_head("Arrays", "Samples", "`each`, ms", "A loop of histo's", "Of PyTorch's")
    report(make_parameters(24, 1024))
    report(make_parameters(24, 64))


EXAMPLES = Path(__file__).parents[2] / "examples"
ELEMENTWISE = """
func.func @f(%x: tensor<?x?x{0}>) -> tensor<?x?x{0}> {{
  %y = {1} : tensor<?x?x{0}>
  return %y : tensor<?x?x{0}>
}}
"""


def run_functions() -> None:
    """Compiled functions of 1 GiB, against the passes over memory that they make."""
    import torch

    def time_graph(call: Call) -> float:
        call()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            for _ in range(10):
                call()
        return 1e5 * measure(lambda: (graph.replay(), torch.cuda.synchronize()))

    def report(case: str, source: str, x: Any, peer: Call, passes: str) -> None:
        program = histo.compile(source)
        # The two logarithms may put a sample on either side of an edge.
        atol = 20 if case.startswith("log10") else 1e-6
        torch.testing.assert_close(program(x), peer(), rtol=1e-3, atol=atol)
        ours, least = time_graph(lambda: program(x)), sum(floor[p] for p in passes)
        theirs = 1e6 * measure(lambda: (peer(), torch.cuda.synchronize()))
        times = (f"{t:,.0f}" for t in (ours, least, theirs))
        print_row(case, *times, f"{least / ours:.2f}")

    x = torch.randn(2**28, device="cuda")
    square = x.view(2**14, -1)
    # `count_nonzero` runs at the speed of histo-bench's read-only kernel.
    read = time_graph(lambda: histo.count_nonzero(x))
    floor = {"r": read, "c": min(time_graph(x.clone), time_graph(x.neg))}
    image = torch.randint(60, 200, (2**15, 2**15), dtype=torch.uint8, device="cuda")

    def equalize() -> Any:
        sums = torch.bincount(image.ravel(), minlength=256).cumsum(0)
        return (sums * 255 // sums[-1]).byte()[image.int()]

    def density() -> Any:
        counts = torch.histc(x, 100, -4, 4)
        return counts / (counts.sum() * 0.08)

    def magnitudes() -> Any:
        return torch.histc(x.abs().log10().double(), 2048, -12, 4).int()

    print_head("Function", "histo, µs", "Its passes", "PyTorch", "Of their speed")
    for case, name, given, peer, passes in (
        ("log10 of the size", "magnitudes", x, magnitudes, "r"),
        ("Equalisation", "equalize", image, equalize, "rc"),
        ("Density", "density", x, density, "r"),
    ):
        report(case, (EXAMPLES / f"{name}.mlir").read_text(), given, peer, passes)
    halves, chars = x.bfloat16().repeat(2).view(2**14, -1), image.view(torch.int8)
    for element, op, given, peer in (
        ("f32", "arith.mulf %x, %x", square, lambda: square * square),
        ("f32", "math.tanh %x", square, square.tanh),
        ("bf16", "arith.mulf %x, %x", halves, lambda: halves * halves),
        ("i8", "arith.addi %x, %x", chars, lambda: chars + chars),
    ):
        source = ELEMENTWISE.format(element, op)
        report(f"`{op.split()[0]}`, {element}", source, given, peer, "c")


SUITES: dict[str, Call] = {
    "cpu": run_cpu,
    "cpu-latency": latency.run_on_cpu,
    "cpu-quantiles": ordering.run_cpu_quantiles,
    "cpu-startup": functools.partial(run_startup, on_gpu=False),
    "gpu": run_gpu,
    "gpu-functions": run_functions,
    "gpu-latency": latency.run_on_gpu,
    "gpu-layouts": run_layouts,
    "gpu-lists": run_lists,
    "gpu-order": ordering.run_order,
    "gpu-quantiles": ordering.run_quantiles,
    "gpu-rows": ordering.run_rows,
    "gpu-startup": functools.partial(run_startup, on_gpu=True),
}

if __name__ == "__main__":
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="+", choices=SUITES)
    for suite in parser.parse_args().suites:
        SUITES[suite]()
