"""A pytest plugin that runs NumPy's and SciPy's own tests on histo's functions.

    PYTHONPATH=python/peers pytest -p in_their_place

The tests come from the installed packages. Only their modules see histo's functions,
since histo itself calls some of the originals.
"""

import collections
import functools
import re
import types
from pathlib import Path
from unittest import mock

import numpy
import pytest
import scipy.stats

import histo

SUITES = {
    "numpy.lib.tests.test_histograms": "",
    "numpy.lib.tests.test_function_base": "Test(Bincount|Percentile|Quantile|Median)",
    "numpy.lib.tests.test_nanfunctions": "TestNanFunctions_(Median|Percent|Quantile)",
    "numpy._core.tests.test_numeric": "TestNonzero|.*count_nonzero",
    "scipy.stats.tests.test_binned_statistic": "",
}
"""For each module, a pattern for the start of its tests' names."""

calls = collections.Counter()


def count_calls(name):
    @functools.wraps(getattr(histo, name))
    def call(*args, **kwargs):
        calls[name] += 1
        return getattr(histo, name)(*args, **kwargs)

    return call


def find_substitutes(module):
    shared = (
        name for name in histo.__all__ if name[0] != "_" and hasattr(module, name)
    )
    return {name: count_calls(name) for name in shared}


FOR_NUMPY, FOR_SCIPY = find_substitutes(numpy), find_substitutes(scipy.stats)
del FOR_SCIPY["quantile"]  # SciPy's is another function.


class NumPyWithHisto(types.ModuleType):
    def __getattr__(self, name):
        return FOR_NUMPY.get(name) or getattr(numpy, name)


def read_expected_failures():
    """Each paragraph is a reason, and then indented patterns for tests' names."""
    text = Path(__file__).with_name("expected_failures.txt").read_text()
    return {
        line.strip(): " ".join(re.findall(r"^\S.*", paragraph, re.M))
        for paragraph in text.split("\n\n")
        for line in re.findall(r"^ +\S.*", paragraph, re.M)
    }


def pytest_configure(config):
    config.args[:] = SUITES
    config.option.pyargs = True


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    """A module takes its functions, and its tests' parameters, as it is imported."""
    if not isinstance(collector, pytest.Module):
        return (yield)
    with (
        mock.patch.multiple(numpy, **FOR_NUMPY),
        mock.patch.multiple(scipy.stats, **FOR_SCIPY),
    ):
        report = yield
    collector.module.np = NumPyWithHisto("numpy")
    return report


def pytest_collection_modifyitems(items):
    expected, unused = read_expected_failures(), set(read_expected_failures())
    names = {item: item.nodeid.partition("::")[2] for item in items}
    wanted = {name.rpartition(".")[2]: tests for name, tests in SUITES.items()}
    items[:] = [i for i in items if re.match(wanted[i.path.stem], names[i])]
    for item in items:
        for pattern, reason in expected.items():
            if re.fullmatch(pattern, names[item]):
                item.add_marker(pytest.mark.xfail(reason=reason, strict=True))
                unused.discard(pattern)
    if unused:
        raise pytest.UsageError(f"these expected failures name no test: {unused}")


def pytest_sessionfinish(session):
    missed = (FOR_NUMPY | FOR_SCIPY).keys() - calls.keys()
    if missed and not session.config.option.keyword:
        print(f"\nNo test called histo's {', '.join(sorted(missed))}")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
