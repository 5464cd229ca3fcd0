"""Finds the backend for an array. No framework is imported until it is met."""

import functools
import importlib
from collections.abc import Callable

from histo._backends.base import Backend
from histo._backends.numpy import NUMPY
from histo._job import Array

_MODULES = {
    "torch": "torch",
    "cupy": "cupy",
    "jax": "jax",
    "jaxlib": "jax",
    "dask": "dask",
}


@functools.cache
def _get_finder(kind: type) -> Callable[[Array], Backend] | None:
    # torch.Size, for one, is no array.
    if not hasattr(kind, "shape"):
        return None
    for base in kind.__mro__:
        if name := _MODULES.get(base.__module__.partition(".")[0]):
            module = importlib.import_module(f"{__name__}.{name}")
            finder: Callable[[Array], Backend] = module.get_backend
            return finder
    return None


def get_backend(*arrays: Array) -> Backend:
    """That of the first array that is a framework's, or else NumPy's."""
    for array in arrays:
        if finder := _get_finder(array.__class__):
            return finder(array)
    return NUMPY
