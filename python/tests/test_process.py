"""Limits, signals and exit, each in a process of its own."""

import os
import subprocess
import sys
import textwrap

import pytest

PRELUDE = """
import os, signal, sys, threading
import numpy as np
import histo

def endless(weights=False):
    ids = np.broadcast_to(np.int32(1), 2**46)
    return histo.bincount(ids, ids if weights else None, length=2)
"""


def run(script, **variables):
    unset = ("HISTO_NUM_THREADS", "OMP_NUM_THREADS")
    environment = {k: v for k, v in os.environ.items() if k not in unset} | variables
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(script)]
    result = subprocess.run(command, env=environment, capture_output=True, timeout=300)
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout.decode().split()


def test_no_memory_for_a_temporary():
    script = """
        import resource
        histo.bincount([1], [1.0], length=2, deterministic=True)
        size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (size + 2 * 10**9,) * 2)
        try:
            histo.bincount([1], [1.0], length=2 * 10**8, deterministic=True)
        except MemoryError as error:
            print("temporary" in str(error))
        print(histo.bincount([1], [1.0], length=10**7, deterministic=True).sum())
    """
    assert run(script) == ["True", "1.0"]


@pytest.mark.parametrize("threads", ["1", "3"])
def test_ctrl_c_ends_a_long_call(threads):
    script = """
        for weights in (False, True):
            histo.bincount(np.broadcast_to(np.int32(1), 9), length=2)
            signal.signal(signal.SIGALRM, signal.default_int_handler)
            signal.alarm(2)
            try:
                endless(weights)
            except KeyboardInterrupt:
                print("interrupted")
        print(histo.bincount([1, 1]).sum())
    """
    assert run(script, HISTO_NUM_THREADS=threads) == ["interrupted"] * 2 + ["2"]


def test_a_signal_handler_may_count_and_return():
    script = """
        ids = np.broadcast_to(np.int32(1), 2**29)
        signal.signal(signal.SIGALRM, lambda *_: histo.bincount([1], length=2))
        histo.bincount([1], length=2)
        signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
        print(histo.bincount(ids, length=2)[1])
        signal.setitimer(signal.ITIMER_REAL, 0)
    """
    assert run(script) == [str(2**29)]


@pytest.mark.parametrize(
    "work",
    [
        "endless()",
        "histo.bincount(np.zeros(10**6, int), length=2)",
        "histo.compile(f'func.func @f{n}() {{ return }}')",
    ],
)
def test_exit_with_daemon_threads_at_work(work):
    script = f"""
        import itertools, time
        def keep_working():
            for n in itertools.count():
                {work}
        for _ in range(2):
            threading.Thread(target=keep_working, daemon=True).start()
        time.sleep(1)
        if (child := os.fork()) == 0:
            sys.exit(7)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    """
    assert run(script, HISTO_CACHE_DIR="") == ["7"]


@pytest.mark.parametrize(
    "variables, torch_threads, expected",
    [
        ({"OMP_NUM_THREADS": "1"}, 0, 1),
        ({"OMP_NUM_THREADS": "3,2"}, 0, 3),
        ({"OMP_NUM_THREADS": "1", "HISTO_NUM_THREADS": "3"}, 0, 3),
        ({}, 1, 1),
        ({"OMP_NUM_THREADS": "1"}, 3, 3),
        ({"HISTO_NUM_THREADS": "3"}, 1, 3),
    ],
)
def test_thread_limits(variables, torch_threads, expected):
    script = f"""
        ids = np.broadcast_to(np.int32(1), 2**46)
        if {torch_threads}:
            import torch
            torch.set_num_threads({torch_threads})
            ids = torch.ones(1, dtype=torch.int32).expand(2**46)
        histo.bincount(ids[:9], length=2)
        before = set(os.listdir("/proc/self/task"))
        def count_threads(*_):
            print(1 + len(set(os.listdir("/proc/self/task")) - before))
            sys.exit()
        signal.signal(signal.SIGALRM, count_threads)
        signal.alarm(1)
        histo.bincount(ids, length=2)
    """
    assert run(script, **variables) == [str(expected)]


def test_cupy_works_on_the_device_of_its_arrays():
    # A stand-in, whose arrays are on the CPU while another device is current.
    script = """
        import contextlib, types
        current = [0]

        @contextlib.contextmanager
        def Device(ordinal):
            current.append(ordinal)
            yield
            current.pop()

        class ndarray(np.ndarray):
            __module__ = "cupy"
            device = types.SimpleNamespace(id=histo._native.CPU)

            def __array_finalize__(self, source):
                assert current[-1] == self.device.id or self.base is source

            def __iadd__(self, other):
                assert current[-1] == self.device.id
                return super().__iadd__(other)

            def __array_wrap__(self, array, *rest):
                assert current[-1] == self.device.id
                return super().__array_wrap__(array, *rest)

            @property
            def data(self):
                return types.SimpleNamespace(ptr=self.ctypes.data)

            def __dlpack__(self, stream):
                return self.get().__dlpack__()

            def get(self):
                return np.asarray(self)

        stream = types.SimpleNamespace(ptr=0)
        cupy = sys.modules["cupy"] = types.ModuleType("cupy")
        sys.modules["array_api_compat.cupy"] = cupy
        cupy.ndarray = ndarray
        cupy.where = lambda *operands: cupy.asarray(np.where(*operands))
        cupy.asarray = lambda value: np.asarray(value).view(ndarray)
        cupy.empty = lambda *form: cupy.asarray(np.empty(*form))
        cupy.cuda = types.SimpleNamespace(Device=Device)
        cupy.cuda.get_current_stream = lambda _: stream

        x, out = cupy.asarray([0.0, 1, 1, 2]), cupy.asarray(np.ones(2, np.int32))
        print(*histo.histc(x, 2).get(), *histo.histogram(x, 2, density=True)[0].get())
        print(*histo.histogram(x, 2, out=out)[0].get())
    """
    assert run(script) == ["1.0", "3.0", "0.25", "0.75", "2", "4"]


@pytest.mark.parametrize(
    "call",
    [
        "histo.segment_sum(rows, ids, out=out)",
        "histo.segment_max(rows, ids, out=out)",
        "histo.bincount(ids, rows[:, 0], length=16, out=out[0])",
    ],
)
def test_ctrl_c_leaves_out_as_it_was(call):
    script = f"""
        out = np.zeros((1, 16))
        def call(count):
            rows = np.broadcast_to(np.float64(1), (count, 16))
            ids = np.broadcast_to(np.int32(0), count)
            {call}
        call(9)
        before = out.copy()
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.alarm(2)
        try:
            call(2**40)
        except KeyboardInterrupt:
            print((out == before).all())
    """
    assert run(script) == ["True"]


def test_a_cache_that_others_can_write_is_not_used(tmp_path):
    tmp_path.chmod(0o777)
    script = """
        import warnings
        with warnings.catch_warnings(record=True) as caught:
            print(histo.bincount([1, 1], length=2)[1])
        print("can be written by other users" in str(caught[0].message))
    """
    assert run(script, HISTO_CACHE_DIR=str(tmp_path)) == ["2", "True"]
    assert not list(tmp_path.iterdir())


def test_programs_are_freed_unless_a_graph_holds_them(cuda):
    script = """
        import ctypes, torch
        def make(number):
            return histo.compile(f'''
            func.func @f(%x: tensor<?xi32>) -> tensor<{number}xi32> {{
              %e = tensor.empty() : tensor<{number}xi32>
              %c = histo.bincount overwrite ins(%x : tensor<?xi32>)
                  outs(%e : tensor<{number}xi32>) -> tensor<{number}xi32>
              return %c : tensor<{number}xi32>
            }}''')
        def get_mebibytes():
            ctypes.CDLL(None).malloc_trim(0)
            return int(open("/proc/self/statm").read().split()[1]) / 256
        ids = torch.ones(5, dtype=torch.int32, device="cuda")
        held = make(2)
        held(ids)
        with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
            counts = held(ids)
        del held
        for number in range(3, 80):
            if number == 40:
                before = get_mebibytes()
            # Kernels are still pending as their programs are freed.
            torch.cuda._sleep(10**8)
            assert make(number)(ids).shape == (number,)
        graph.replay()
        print(get_mebibytes() - before < 25, counts[1].item())
    """
    assert run(script, HISTO_CACHE_DIR="") == ["True", "5"]
