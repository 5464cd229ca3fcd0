"""Times the unchanged programs of examples/python, stock and under each switch."""

import concurrent.futures
import contextlib
import functools
import multiprocessing
import runpy
import statistics
import threading
from collections.abc import Callable
from pathlib import Path

from timing import measure, print_head, print_row

import histo

EXAMPLES = Path(__file__).parents[2] / "examples" / "python"
JOBS = {
    "Router, 16 tokens": ("router", 16),
    "Router, 512 tokens": ("router", 512),
    "Router, 32,768 tokens": ("router", 32768),
    "Calibration": ("calibration", 4096),
    "Confusion matrix": ("confusion", 64),
    "Gradient sizes": ("gradients", 4096),
    "Graph": ("graph", 2**22),
}


def time_job(
    name: str,
    size: int,
    turn: contextlib.AbstractContextManager[object],
    ready: threading.Barrier,
) -> list[float]:
    """Eager, Inductor, `accelerate` and the backend, in microseconds.

    It has a process of its own, so that all jobs can compile at once.
    """
    import torch

    job = runpy.run_path(str(EXAMPLES / f"{name}.py"))
    run, inputs = job["run"], job["make_inputs"]("cuda", size)
    expected = run(*inputs)
    # Without `fullgraph`, either backend breaks the router's graph at `bincount`.
    compile = functools.partial(torch.compile, run, fullgraph=name == "router")

    def check_and_time(function: Callable[..., object]) -> float:
        # Past 2^24, PyTorch rounds float32 counts differently in each run.
        torch.testing.assert_close(function(*inputs), expected, rtol=1e-5, atol=1e-5)
        ready.wait()
        with turn:
            seconds = measure(lambda: (function(*inputs), torch.cuda.synchronize()))
        ready.wait()
        return 1e6 * seconds

    try:
        times = [check_and_time(run), check_and_time(compile())]
        with histo.accelerate():
            times.append(check_and_time(run))
        torch.compiler.reset()
        return [*times, check_and_time(compile(backend="histo"))]
    except BaseException:
        ready.abort()
        raise


def run_jobs() -> None:
    context = multiprocessing.get_context("spawn")
    with (
        context.Manager() as manager,
        concurrent.futures.ProcessPoolExecutor(len(JOBS), context) as pool,
    ):
        shared = manager.Lock(), manager.Barrier(len(JOBS))
        futures = [pool.submit(time_job, *job, *shared) for job in JOBS.values()]
        errors = [error for future in futures if (error := future.exception())]
    if errors:
        raise ExceptionGroup(
            "some jobs failed", [e for e in errors if isinstance(e, Exception)]
        )

    print_head(
        "Job",
        "Eager, µs",
        "Inductor",
        "`accelerate()`",
        '`backend="histo"`',
        "Times the better stock",
    )
    ratios = []
    for label, future in zip(JOBS, futures):
        times = future.result()
        ratios.append([min(times[:2]) / own for own in times[2:]])
        print_row(
            label,
            *(f"{t:,.0f}" for t in times),
            " / ".join(f"{r:.2f}" for r in ratios[-1]),
        )
    means = (f"{statistics.geometric_mean(own):.2f}" for own in zip(*ratios))
    print_row("Geometric mean", "", "", "", "", " / ".join(means))
