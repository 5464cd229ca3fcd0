"""Which folder of the package may import what."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "histo"
FRAMEWORKS = {"torch": "_pytorch", "jax": "_jax", "cupy": "_cupy", "dask": "_dask"}
LEVELS = {"_native": 0, "_core": 1, "_functions": 3, "switches": 4}
LEVELS |= dict.fromkeys(FRAMEWORKS.values(), 2)


def find_imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from ((prefix + alias.name).split(".") for alias in node.names)


@pytest.mark.parametrize("folder", ["_core", "_functions", *FRAMEWORKS.values()])
def test_imports_point_one_way(folder):
    paths = list((PACKAGE / folder).glob("*.py"))
    assert len(paths) > 1
    for path in paths:
        for package, *names in find_imports(path):
            assert FRAMEWORKS.get(package, folder) == folder, path
            # This function only turns PyTorch's switches on.
            if package == "histo" and path.name != "accelerate.py":
                own = "switches" if "switches" in names else names[0]
                assert own == folder or LEVELS[own] < LEVELS[folder], path
