"""Fusion and bufferization. $HISTO_SEEDS=FIRST,COUNT picks other functions."""

import os

import pytest
from checks import assert_same, fetch
from conftest import Framework
from random_functions import Function

import histo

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
def test_any_function_on_the_cpu(seed):
    check(Function(seed), Framework("numpy", "cpu"))


@each_seed
def test_a_function_that_must_fuse(each_device, seed):
    check(Function(seed, fuses=True), each_device)
