"""A bad argument raises what the original does, and is named."""

import tracemalloc

import numpy as np
import pytest
import torch

import histo

X = [1.0, 2.0, 3.0]

NUMPY_ERRORS = [
    ("bins", "histogram", X, {"bins": bins})
    for bins in (0, -1, 2.5, None, "best", [3, 1], [[1, 2]])
]
NUMPY_ERRORS += [
    ("range", "histogram", X, {"range": range})
    for range in ((2, 1), (0, np.inf), (np.nan, 1), (1, 2, 3), 5, ("a", "b"))
]
NUMPY_ERRORS += [
    ("a", "histogram", [1, np.nan], {}),
    ("a", "histogram", [1, np.inf], {}),
    ("a", "histogram", ["a"], {}),
    ("a", "histogram", [[1], [1, 2]], {}),
    ("bins", "histogram", [1.0, 1.0 + 2e-16], {}),
    ("weights", "histogram", X, {"weights": [1]}),
    ("weights", "histogram", X, {"weights": X, "bins": "auto"}),
    ("y", "histogram2d", X, {"y": [1]}),
    ("x", "histogram2d", 1, {"y": 1}),
    ("bins", "histogram2d", X, {"y": X, "bins": [2, 0]}),
    ("bins", "histogram2d", X, {"y": X, "bins": 2.5}),
    ("range", "histogram2d", X, {"y": X, "range": [(0, 1)]}),
    ("bins", "histogramdd", [X, X], {"bins": [2, 2, 2]}),
    ("bins", "histogramdd", [X, X], {"bins": [2, [3, 1]]}),
    ("weights", "histogramdd", [X, X], {"weights": [1]}),
    ("x", "bincount", [-1], {}),
    ("x", "bincount", np.array(X), {}),
    ("x", "bincount", [[1]], {}),
    ("x", "bincount", 1, {}),
    ("weights", "bincount", [1], {"weights": X}),
    ("weights", "bincount", [1], {"weights": np.array([1j])}),
    ("minlength", "bincount", [1], {"minlength": -1}),
    ("minlength", "bincount", [1], {"minlength": 1.5}),
    ("minlength", "bincount", [1], {"minlength": None}),
    ("axis", "count_nonzero", X, {"axis": 1}),
    ("axis", "count_nonzero", X, {"axis": (0, 0)}),
    ("axis", "count_nonzero", X, {"axis": 0.5}),
]


def check_like(original, culprit, name, samples, options):
    with pytest.raises(Exception) as expected:  # noqa: B017
        getattr(original, name)(samples, **options)
    kind = next(
        k for k in expected.type.__mro__ if not k.__name__.startswith(("_", "UF"))
    )
    with pytest.raises(kind, match=f"`{culprit}`|^{culprit} "):
        getattr(histo, name)(samples, **options)


@pytest.mark.parametrize("case", NUMPY_ERRORS, ids=str)
def test_errors_are_numpys(case):
    check_like(np, *case)


@pytest.mark.parametrize(
    "culprit, samples, options",
    [
        ("bins", X, {"bins": 0}),
        ("bins", X, {"bins": 1.5}),
        ("min", X, {"min": 2, "max": 1}),
        ("min", X, {"min": "1"}),
        ("max", X, {"max": np.inf}),
        ("input", [1, np.nan], {}),
    ],
)
def test_errors_are_pytorchs(culprit, samples, options):
    check_like(torch, culprit, "histc", torch.tensor(samples), options)


@pytest.mark.parametrize(
    "kind, culprit, call",
    [
        (ValueError, "bins", lambda: histo.histogram(X, 2**40)),
        (ValueError, "bins", lambda: histo.histogram(X, [0, np.nan, 1])),
        (ValueError, "bins", lambda: histo.histogram2d(X, X, 2**16)),
        (ValueError, "x", lambda: histo.bincount([2**40])),
        (ValueError, "length", lambda: histo.bincount([1], length=-1)),
        (ValueError, "length", lambda: histo.bincount([1], length=2**70)),
        (ValueError, "length", lambda: histo.bincount([1], minlength=3, length=2)),
        (TypeError, "length", lambda: histo.bincount([1], length=2.0)),
        (ValueError, "flow", lambda: histo.bincount([1], flow=True)),
        (ValueError, "density", lambda: histo.histogram(X, density=True, flow=True)),
        (ValueError, "out", lambda: histo.bincount([5], out=np.zeros(2, int))),
        (TypeError, "out", lambda: histo.bincount([0], [0.5], out=np.zeros(1, int))),
        (TypeError, "out", lambda: histo.bincount([0], out=[0])),
        (TypeError, "out", lambda: histo.bincount([0], out=torch.zeros(1))),
        (ValueError, "out", lambda: histo.bincount([0], out=np.broadcast_to(0, 1))),
        (TypeError, "a", lambda: histo.histogram([1j], flow=True)),
        (TypeError, "a", lambda: histo.histogram(torch.ones(2).to_sparse())),
        (TypeError, "a", lambda: histo.histogram(torch.tensor([1j]))),
        (TypeError, "group", lambda: histo.histogram(X, group=1)),
        (TypeError, "group", lambda: histo.histogram(torch.ones(2), group=1)),
        (TypeError, "source", lambda: histo.compile(b"")),
        (TypeError, "function", lambda: histo.explain(X)),
        (
            ValueError,
            "weights",
            lambda: histo.histogram(
                torch.ones(1), weights=torch.ones(1, device="meta")
            ),
        ),
        (
            ValueError,
            "axis",
            lambda: histo.count_nonzero(np.ones((2,) * 10), (0, 2, 4, 6, 8)),
        ),
    ],
)
def test_errors_of_histos_own(kind, culprit, call):
    with pytest.raises(kind, match=f"`{culprit}`"):
        call()


SOURCE = """
func.func @f(%x: memref<?xi32>, %lo: i32, %out: memref<3xi64>) {
  %hi = arith.constant 9 : i32
  histo.even ins(%x : memref<?xi32>) range(%lo, %hi : i32) outs(%out : memref<3xi64>)
  return
}"""


@pytest.mark.parametrize(
    "source, options, message",
    [
        (SOURCE.replace("even", "odd"), {}, "4:3: error"),
        (SOURCE + "\0", {}, "null character"),
        pytest.param("#a = " + "[" * 10**6, {}, "500 deep", id="deep"),
        (SOURCE, {"function": "g"}, "no function @g"),
        (SOURCE, {"plan": "tier=best"}, "best"),
    ],
)
def test_bad_source(source, options, message):
    with pytest.raises(histo.CompileError, match=message):
        histo.compile(source, **options)


def test_bad_calls_of_a_program_change_nothing():
    program = histo.compile(SOURCE)
    x, out = np.arange(4, dtype=np.int32), np.zeros(3, np.int64)
    for kind, message, arguments in [
        (TypeError, "3 arguments", (x, 0)),
        (TypeError, "argument 0.*float64", (x * 0.5, 0, out)),
        (TypeError, "argument 0.*float64", ([0.5], 0, out)),
        (ValueError, "argument 0.*axes", (x[None], 0, out)),
        (ValueError, "argument 0.*strides", (x[::2], 0, out)),
        (TypeError, "argument 1", (x, 0.5, out)),
        (OverflowError, "argument 1", (x, 2**32, out)),
        (ValueError, "lo < hi", (x, 9, out)),
        (ValueError, "argument 2.*shape", (x, 0, out[:2])),
        (TypeError, "argument 2.*writable", (x, 0, [0, 0, 0])),
        (TypeError, "argument 2.*writable", (x, 0, np.broadcast_to(out, 3))),
    ]:
        with pytest.raises(kind, match=message):
            program(*arguments)
    assert not out.any()


OUTLIER = np.append(np.linspace(0, 1, 100), 2e9)


@pytest.mark.parametrize(
    "call",
    [
        lambda: histo.histogram(OUTLIER, "fd"),
        lambda: histo.histogram(OUTLIER**3, "fd"),
        lambda: histo.histogram(torch.tensor(OUTLIER), "fd"),
        lambda: histo.histogram(OUTLIER[:-1], "scott", (0, 1e15)),
        lambda: histo.histogram(OUTLIER[:-1] * 1e-300, "sturges", (0, 1e300)),
        lambda: histo.histogram(X, 2**31 - 1, flow=True),
        lambda: histo.histogram(X, range(2**40)),
        lambda: histo.histogram2d(X, X, 2**31 - 1),
        lambda: histo.histogramdd([X] * 10),
        lambda: histo.histc(X, 2**31),
        lambda: histo.bincount([0], minlength=2**31),
    ],
)
def test_too_many_bins_are_refused_before_any_are_made(call):
    tracemalloc.start()
    with pytest.raises(ValueError, match="the limit is 2147483647"):
        call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**8
