"""Times everyday JAX programs with and without `histo.accelerate`, and checks them."""

import argparse
import json
import re
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax_programs import PROGRAMS

import histo

_ROUNDS, _CALLS = 10, 5


def _time(compiled: Callable[..., Any], arguments: list[Any]) -> float:
    """The median microseconds of a call whose results are waited for."""
    times = []
    for _ in range(_CALLS):
        start = time.perf_counter()
        jax.block_until_ready(compiled(*arguments))
        times.append(time.perf_counter() - start)
    return 1e6 * statistics.median(times)


def _agree(ours: Any, theirs: Any) -> bool:
    """Integers have to be equal. Float sums are added in another order."""
    if not np.issubdtype(theirs.dtype, np.floating):
        return bool(np.array_equal(ours, theirs))
    return bool(np.allclose(ours, theirs, 2e-3, 2e-3 * np.abs(theirs).max()))


def measure(name: str, samples: int, always: bool) -> dict[str, Any]:
    function, given = PROGRAMS[name](samples)
    arguments, compiled = jax.device_put(given), {}

    def compile(way: str) -> None:
        compiled[way] = jax.jit(function).lower(*arguments).compile()

    compile("xla")
    device = "cpu" if jax.default_backend() == "cpu" else "cuda"
    with histo.accelerate(framework="jax", device=device, always=always):
        told = histo.explain(compile, "histo")
    results = (jax.tree.leaves(compiled[way](*arguments)) for way in ("histo", "xla"))
    is_correct = all(map(_agree, *results))
    rounds = [
        {way: _time(compiled[way], arguments) for way in sorted(compiled, reverse=odd)}
        # A way's time can depend on which one ran before it.
        for odd in [False, True] * (_ROUNDS // 2)
    ]
    return {
        "suite": "jax-programs",
        "case": name,
        "elements": samples,
        "gpu": jax.devices()[0].device_kind,
        "correct": is_correct,
        "ops": re.findall(r"^(?:Took|Left).*", told, re.MULTILINE),
        "us": {way: statistics.median(own[way] for own in rounds) for way in compiled},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="a regular expression")
    parser.add_argument("--bits", type=int, nargs="+", default=[26], help="of the size")
    parser.add_argument("--always", action="store_true", help="ignore the costs")
    options, wrong = parser.parse_args(), []
    for bits in options.bits:
        for name in filter(re.compile(options.only).search, PROGRAMS):
            record = measure(name, 2**bits, options.always)
            print(json.dumps(record), flush=True)
            wrong += [name] * (not record["correct"])
    sys.exit(f"These differ from JAX's results: {wrong}" if wrong else None)


if __name__ == "__main__":
    main()
