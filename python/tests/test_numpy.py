"""What callers of NumPy pass, and where NumPy's result is wrong."""

import concurrent.futures
import inspect
import os
import pickle
import subprocess
import sys
import tracemalloc
from decimal import Decimal

import numpy as np
import pytest
from checks import assert_same

import histo

CALLS = [
    ("histogram", [1, 2, 1], [0, 1, 2, 3]),
    ("histogram", [[1, 2, 1], [1, 0, 1]], np.int8(3), np.array([0, 3])),
    ("histogram", range(10), range(5)),
    ("histogram", 3.5),
    ("histogram", []),
    ("histogram", [], "auto"),
    ("histogram", [1, 2], 2, (2, 2)),
    ("histogram", [1, 2], [-np.inf, 1.5, 1.5, np.inf]),
    ("histogram", np.arange(9, dtype=">f8"), 4),
    ("histogram", np.arange(9, dtype="u8") * 2**60),
    ("histogram", np.array([-128, 127], "i1"), 255),
    ("histogram", np.frombuffer(b"?" + np.arange(9.0).tobytes(), offset=1)),
    ("histogram", np.rec.fromarrays([np.arange(9, dtype="i1"), np.arange(9.0)]).f1),
    ("histogram", np.broadcast_to(np.arange(3), (4, 3))),
    ("histogram", np.arange(2**10).reshape((2,) * 10).T),
    ("histogram", np.arange(9, dtype=np.longdouble)),
    ("histogram", np.array([1, 5], "M8[D]"), np.array([0, 3, 9], "M8[D]")),
    ("histogram", [1, 2], 2, None, False, [1j, 2]),
    ("histogram", [1, 2], 2, None, False, [Decimal(1), Decimal(2)]),
    *(
        ("histogram", np.arange(99) ** 2, name, (0, 5000))
        for name in ("auto", "doane", "fd", "rice", "scott", "sqrt", "stone", "sturges")
    ),
    ("histogram2d", [1, 2, 3], [4.0, 5, 5], [0, 2, 4, 6]),
    ("histogram2d", [1, 2, 3], [4, 5, 5], [2, 3], [None, (0, 9)]),
    ("histogram2d", [], []),
    ("histogramdd", [1, 2, 4], 3),
    ("histogramdd", [[1, 2, 4], [1, 1, 3]], 2),
    ("histogramdd", np.arange(5.0), [[0, 1, 4]]),
    ("histogramdd", np.arange(40.0).reshape(4, 10) % 7, 2),
    ("bincount", [0, 1, 1, 3]),
    ("bincount", [], None, 3),
    ("bincount", [0, 2], [1, 2]),
    ("bincount", np.array([0, 255], "u1")),
    ("count_nonzero", [[0, 1], [2, 3]], -1),
    ("count_nonzero", np.array(7)),
    ("count_nonzero", ["", "a"]),
    ("count_nonzero", [None, 1, 0]),
]


@pytest.mark.parametrize("call", CALLS, ids=lambda call: call[0])
def test_results_are_numpys(call):
    name, *arguments = call
    assert_same(getattr(histo, name)(*arguments), getattr(np, name)(*arguments))


@pytest.mark.parametrize(
    "name", ["histogram", "histogram2d", "histogramdd", "bincount", "count_nonzero"]
)
def test_signatures_extend_numpys(name):
    def describe(module):
        parameters = inspect.signature(getattr(module, name)).parameters
        return [(p.name, p.kind, p.default) for p in parameters.values()]

    assert describe(histo)[: len(describe(np))] == describe(np)


@pytest.mark.parametrize("range", [None, (0, 1)])
def test_bools_warn_as_in_numpy(range):
    for given in (list, np.array, np.array):
        with pytest.warns(RuntimeWarning, match="Converting input"):
            assert_same(histo.histogram(given([True, False]), 2, range)[0], [1, 1])


def test_sums_do_not_wrap():
    for weights, total in [
        (np.array([65535, 3], np.uint16), 65538),
        (np.array([True, True]), 2),
        (np.array([2**62 + 1, 2]), 2**62 + 3),
        (np.array([60000, 60000], np.float16), 120000),
    ]:
        assert histo.histogram([0, 0], 1, weights=weights)[0].tolist() == [total]


def test_counts_pass_2_to_the_24():
    ones = np.broadcast_to(np.float32(1), 2**25 + 1)
    assert histo.histc(ones, 1, 0, 1).tolist() == [2**25 + 1]
    assert histo.histogram(ones, 1, weights=ones)[0].tolist() == [2**25]


def test_half_precision_is_binned_in_single():
    x = np.arange(2**16, dtype=np.uint16).view(np.float16)
    expected = np.histogram(x.astype(np.float32), 5000, (-60000, 60000))
    assert_same(histo.histogram(x, 5000, (-60000, 60000)), expected)


def test_large_integers_meet_explicit_edges_exactly():
    assert_same(histo.histogram([2**60 - 1], [0.0, 2.0**60, 2.0**61])[0], [1, 0])


def test_strided_samples_are_not_copied():
    x = np.zeros((2000, 2000))[::-1, ::2]
    histo.histogram(x, weights=x)
    tracemalloc.start()
    histo.histogram(x, weights=x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 100


def run_python(script, **environment):
    command = [sys.executable, "-c", f"import histo, numpy as np, os, sys\n{script}"]
    return subprocess.check_output(command, env=os.environ | environment, text=True)


def test_sizes_bins_and_bounds_do_not_recompile(tmp_path):
    script = """for n in (1, 10, 1000, 10**6):
        histo.histogram(np.ones((n, 2), 'f'), n % 99, (-n, n / 3))
        print(len(os.listdir(os.environ['HISTO_CACHE_DIR'])))"""
    first, *later = run_python(script, HISTO_CACHE_DIR=str(tmp_path)).split()
    assert first != "0" and later == [first] * 3


def test_no_framework_is_imported():
    script = "histo.histogram([1]); print(*sys.modules)"
    assert not {"torch", "jax", "cupy", "dask"} & set(run_python(script).split())


def test_a_forked_child_can_count():
    script = """x = np.ones(10**6, 'i'); histo.bincount(x)
if os.fork() == 0: print(histo.bincount(x)[1], flush=True); os._exit(0)
os.wait()"""
    assert run_python(script) == "1000000\n"


def test_the_gil_is_released():
    # With no forced switches, the main thread runs only if the call lets it.
    script = """import threading
x = np.broadcast_to(np.uint8(1), 2**28); histo.bincount(x, length=2)
sys.setswitchinterval(1000)
done = []
thread = threading.Thread(target=lambda: done.append(histo.bincount(x, length=2)))
thread.start(); print(len(done)); thread.join()"""
    assert run_python(script) == "0\n"


def test_many_threads(random):
    arrays = [random.integers(0, 99, 10**5).astype(d) for d in "bhilBHI" * 4]
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        assert_same(
            list(pool.map(histo.bincount, arrays)), list(map(np.bincount, arrays))
        )


def test_a_program_writes_in_place_and_pickles():
    program = histo.compile("""
        func.func @f(%x: memref<?xi32, strided<[?]>>, %out: memref<3xi64>) {
          histo.bincount ins(%x : memref<?xi32, strided<[?]>>)
              outs(%out : memref<3xi64>)
          return
        }""")
    out = np.ones(3, np.int64)
    assert program(np.arange(5, dtype=np.int32)[::2], out) is None
    pickle.loads(pickle.dumps(program))([1, 1], out)
    assert out.tolist() == [2, 3, 2]
