"""Times the jobs of libraries.py, stock and under each of the PyTorch switches."""

import argparse
import collections
import contextlib
import json
import random
import re
import sys
import warnings
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import torch
from libraries import JOBS, Job, Sizes
from timing import repeat
from torch.utils._pytree import tree_leaves
from turns import run_in_turns

import histo

SWITCHES = {"accelerate": "eager", "backend": "inductor"}
"""Each, and the stock way that it is compared with."""
_ROUNDS, _SECONDS_PER_ROUND = 12, 0.01
_OPS = re.compile(
    "histc|bincount|scatter|index_add|index_reduce|index_put|embedding_dense_backward|"
    "embedding_bag_backward|median|kthvalue|quantile|unique"
)
"""Finds those that histo may take in the name of an op, or of an Inductor kernel."""


class Way(NamedTuple):
    """One way to run a job."""

    step: Callable[[], list[torch.Tensor]]
    switch: Callable[[], contextlib.AbstractContextManager[object]]


def make_step(job: Job, function: Callable[..., Any]) -> Callable[[], list[Any]]:
    """Gives the job's results, and any gradients."""
    if not job.trains:
        infer = torch.no_grad()(lambda: function(*job.arguments))
        return lambda: tree_leaves(infer())
    inputs = [*getattr(job.function, "parameters", list)(), *job.arguments]
    inputs = [t for t in inputs if getattr(t, "requires_grad", False)]
    upstream = job.function(*job.arguments).detach().sin()

    def step() -> list[Any]:
        result = function(*job.arguments)
        gradients = torch.autograd.grad(result, inputs, upstream, allow_unused=True)
        return [result.detach(), *(own for own in gradients if own is not None)]

    return step


def make_ways(job: Job, device: str, always: bool = False) -> dict[str, Way]:
    plain, stock = make_step(job, job.function), contextlib.nullcontext
    ways = {
        "eager": Way(plain, stock),
        "accelerate": Way(
            plain, lambda: histo.accelerate(device=device, always=always)
        ),
    }
    if job.compiles:
        options = {"histo.always": True} if always else None
        ours = torch.compile(job.function, backend="histo", options=options)
        ways["inductor"] = Way(make_step(job, torch.compile(job.function)), stock)
        ways["backend"] = Way(make_step(job, ours), stock)
    return ways


def agree(
    found: list[torch.Tensor], expected: list[torch.Tensor], share: float
) -> bool:
    """Integers are equal, and floats differ as sums in another order do."""
    if [(t.shape, t.dtype) for t in found] != [(t.shape, t.dtype) for t in expected]:
        return False
    # A gradient that should be zero is only noise, so the others give its scale.
    floor = 1e-3 * max(float(t.float().norm()) for t in expected)
    for ours, theirs in zip(found, expected):
        tolerance = 0.0
        if theirs.is_floating_point():
            tolerance = 0.03 if theirs.itemsize == 2 else share
        error = float((ours.float() - theirs.float()).norm())
        if not error <= tolerance * max(float(theirs.float().norm()), floor):
            return False
    return True


def check(job: Job, ways: dict[str, Way]) -> dict[str, dict[str, Any]]:
    """Whether each switch agrees with the stock way, and what it says that it took."""
    found = {}
    for name in filter(ways.get, SWITCHES):
        expected = [t.clone() for t in ways[SWITCHES[name]].step()]
        with ways[name].switch():
            agrees = agree(ways[name].step(), expected, job.tolerance)
            lines = histo.explain(ways[name].step).splitlines()
        notes = [line for line in lines if line.startswith(("Took ", "Left "))]
        found[name] = {"agrees": agrees, "notes": list(dict.fromkeys(notes))}
    return found


def _time(way: Way) -> float:
    def run() -> None:
        way.step()
        torch.cuda.synchronize()

    with way.switch():
        run()
        return min(repeat(run, 1, _SECONDS_PER_ROUND))


def _find_peak(way: Way) -> int:
    torch.cuda.reset_peak_memory_stats()
    with way.switch():
        way.step()
    return int(torch.cuda.max_memory_allocated())


def _profile(way: Way) -> dict[str, Any]:
    """The microseconds of each kernel, and the share of the ops that histo may take."""
    with way.switch(), torch.profiler.profile() as profile:
        way.step()
        torch.cuda.synchronize()
    kernels, wanted = collections.defaultdict[str, float](float), 0.0
    for event in profile.events():
        if event.device_type == torch.autograd.DeviceType.CUDA:
            if not event.is_user_annotation:
                kernels[event.name[:100]] += event.device_time
            continue
        callers = [event]
        while callers[-1].cpu_parent is not None:
            callers.append(callers[-1].cpu_parent)
        if any(_OPS.search(caller.name) for caller in callers):
            wanted += sum(kernel.duration for kernel in event.kernels)
    return {"kernels": dict(kernels), "share": wanted / sum(kernels.values())}


def measure(name: str) -> Generator[None, None, dict[str, dict[str, Any]]]:
    warnings.simplefilter("ignore")
    torch.manual_seed(0)
    with torch.device("cuda"):
        job = JOBS[name](Sizes())
    ways = make_ways(job, "cuda")
    found = collections.defaultdict(dict, check(job, ways))
    torch.cuda.empty_cache()
    yield
    times = collections.defaultdict(list)
    for _ in range(_ROUNDS):
        # A way's time can depend on which one ran before it.
        for label in random.sample(list(ways), len(ways)):
            times[label].append(_time(ways[label]))
    for label, way in ways.items():
        found[label] |= {"ms": 1e3 * min(times[label]), "bytes": _find_peak(way)}
    torch.cuda.empty_cache()
    yield
    # The profiler takes a second to start, and slows down all later launches.
    with torch.profiler.profile():
        torch.cuda.synchronize()
    yield
    for label, way in ways.items():
        found[label] |= _profile(way)
    return dict(found)


def _list_records(name: str, job: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for switch, stock in SWITCHES.items():
        if switch in job:
            ours, theirs = job[switch], job[stock]
            yield {
                "suite": f"torch-{switch}",
                "case": name,
                "gpu": torch.cuda.get_device_name(),
                "correct": ours["agrees"],
                "share": theirs["share"],
                "memory": ours["bytes"] / theirs["bytes"],
                "us": {"histo": 1e3 * ours["ms"], stock: 1e3 * theirs["ms"]},
            }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="a pattern for job names")
    parser.add_argument("--json", type=Path, help="gets times, notes and kernels")
    options = parser.parse_args()
    names = [name for name in JOBS if re.search(options.only, name)]
    results = dict(run_in_turns(measure, names))
    jobs = {name: results[name] for name in names if isinstance(results[name], dict)}
    faults = [str(error) for name, error in results.items() if name not in jobs]
    for name, job in jobs.items():
        wrong = [way for way, own in job.items() if not own.get("agrees", True)]
        faults += [f"{name}: {way} has other results" for way in wrong]
    if options.json:
        options.json.write_text(json.dumps(jobs, indent=1))
    for name, job in jobs.items():
        for record in _list_records(name, job):
            print(json.dumps(record))
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
