"""Whole functions. $HISTO_SEEDS=FIRST,COUNT picks other functions."""

import os
from pathlib import Path

import numpy as np
import pytest
from checks import assert_same, capture, fetch
from conftest import Framework
from random_functions import Function

import histo

EXAMPLES = Path(__file__).parents[2] / "examples"
FIRST, COUNT = map(int, os.environ.get("HISTO_SEEDS", "0,36").split(","))
each_seed = pytest.mark.parametrize("seed", range(FIRST, FIRST + COUNT))


def check(function, framework):
    print(function)
    arguments = [framework.put(a.array.copy()) for a in function.arguments]
    results = histo.compile(str(function))(*arguments)
    results = results if isinstance(results, tuple) else [results]
    assert_same(fetch(framework, results), [r.array for r in function.results])
    assert_same(fetch(framework, arguments), [a.array for a in function.arguments])


@each_seed
@pytest.mark.parametrize("fuses", [False, True])
def test_a_random_function(each_device, seed, fuses):
    check(Function(seed, fuses), each_device)


def test_an_argument_that_is_returned_is_a_result(framework):
    program = histo.compile("""
        func.func @f(%x: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>) {
          %y = arith.negf %x : tensor<?xf32>
          return %x, %y : tensor<?xf32>, tensor<?xf32>
        }""")
    x = np.float32([1, 2, 3])
    assert_same(fetch(framework, program(framework.put(x))), [x, -x])


BINCOUNT = """
func.func @f(%x: tensor<?xi64>) -> tensor<?xi64> {
  %least = arith.constant dense<0> : tensor<i64>
  %top = linalg.reduce { arith.maxsi } ins(%x : tensor<?xi64>)
      outs(%least : tensor<i64>) dimensions = [0]
  %largest = tensor.extract %top[] : tensor<i64>
  %one = arith.constant 1 : i64
  %length = arith.addi %largest, %one : i64
  %bins = arith.index_cast %length : i64 to index
  %init = tensor.empty(%bins) : tensor<?xi64>
  %counts = histo.bincount overwrite ins(%x : tensor<?xi64>)
      outs(%init : tensor<?xi64>) -> tensor<?xi64>
  return %counts : tensor<?xi64>
}
"""


def test_the_data_give_the_size_of_a_result(framework, random):
    program, ids = histo.compile(BINCOUNT), random.integers(0, 300, 1000)
    if framework.name == "jax":
        with pytest.raises(TypeError, match="depends on the data"):
            program(framework.put(ids))
    else:
        assert_same(framework.get(program(framework.put(ids))), np.bincount(ids))


def equalize(image):
    sums = np.cumsum(np.bincount(image.ravel(), minlength=256))
    return np.uint8(sums * 255 // image.size)[image]


def test_a_whole_function_on_any_array(framework, random):
    program = histo.compile((EXAMPLES / "equalize.mlir").read_text())
    image = random.integers(90, 140, (33, 70), np.uint8)
    assert_same(framework.get(program(framework.put(image))), equalize(image))


def test_a_graph_captures_a_whole_function(cuda, random):
    torch = Framework("torch", cuda).module
    program = histo.compile((EXAMPLES / "equalize.mlir").read_text())
    image = torch.zeros(500, 600, dtype=torch.uint8, device=cuda)
    graph = torch.cuda.CUDAGraph()
    with capture(graph):
        result = program(image)
    for brightest in (50, 200):
        pixels = random.integers(0, brightest, image.shape, np.uint8)
        image.copy_(torch.from_numpy(pixels))
        graph.replay()
        assert_same(result.cpu().numpy(), equalize(pixels))


LOGARITHM = """
func.func @f(%x: tensor<?xf32>, %lo: f32, %hi: f32) -> ({types}) {{
  %logs = math.{log} %x : tensor<?xf32>
  %init = tensor.empty() : tensor<2048xi64>
  %counts = histo.even overwrite ins(%logs : tensor<?xf32>) range(%lo, %hi : f32)
      rule {rule} outs(%init : tensor<2048xi64>) -> tensor<2048xi64>
  return {results} : {types}
}}
"""


@pytest.mark.parametrize("rule", ["edges", "histc", "scale"])
@pytest.mark.parametrize("log", ["log", "log2", "log10"])
def test_every_float_has_the_same_logarithmic_bin_fused_as_apart(cuda, log, rule):
    torch = Framework("torch", cuda).module
    fused, apart = (
        histo.compile(LOGARITHM.format(log=log, rule=rule, results=names, types=types))
        for names, types in (
            ("%counts", "tensor<2048xi64>"),
            ("%counts, %logs", "tensor<2048xi64>, tensor<?xf32>"),
        )
    )
    bits = torch.arange(2**27, dtype=torch.int32, device=cuda)
    for first in range(-(2**31), 2**31, len(bits)):
        x = (bits + first).view(torch.float32)
        for bounds in ((-12, 4), (-150, 130), (-0.1, 0.3), (20.3, 21.7)):
            assert torch.equal(fused(x, *bounds), apart(x, *bounds)[0])
