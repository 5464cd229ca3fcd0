"""Fusion and bufferization. $HISTO_SEEDS=FIRST,COUNT picks other functions."""

import os

import pytest
from checks import assert_same, fetch
from random_functions import Function

import histo

FIRST, COUNT = map(int, os.environ.get("HISTO_SEEDS", "0,36").split(","))


@pytest.mark.parametrize("seed", range(FIRST, FIRST + COUNT))
def test_a_random_function(each_device, seed):
    function = Function(seed)
    print(function)
    program = histo.compile(str(function))
    arguments = [each_device.put(a.array.copy()) for a in function.arguments]
    try:
        results = program(*arguments)
    except histo.CompileError as error:
        assert "run the function on the CPU" in str(error)
        pytest.skip("an op that does not fuse needs the CPU")
    results = results if isinstance(results, tuple) else [results]
    assert_same(fetch(each_device, results), [r.array for r in function.results])
    assert_same(fetch(each_device, arguments), [a.array for a in function.arguments])
