"""Finds the backend for an array. No framework is imported until it is met."""

import importlib
from collections.abc import Callable

from histo._core.backend import Backend
from histo._core.dtypes import Array
from histo._core.host import NUMPY

_FOLDERS = {"torch": "_pytorch", "cupy": "_cupy", "dask": "_dask"}
_FOLDERS |= {"jax": "_jax", "jaxlib": "_jax"}


class _Finders(dict[type, Callable[[Array], Backend] | None]):
    """For each class of array, the function that gives such an array's backend."""

    def __missing__(self, kind: type) -> Callable[[Array], Backend] | None:
        packages = (base.__module__.partition(".")[0] for base in kind.__mro__)
        folder = next(filter(None, map(_FOLDERS.get, packages)), None)
        # torch.Size, for one, is no array.
        if not (folder and hasattr(kind, "shape")):
            return self.setdefault(kind, None)
        module = importlib.import_module(f"histo.{folder}.backend")
        return self.setdefault(kind, module.get_backend)


finders = _Finders()


def get_backend(*arrays: Array) -> Backend:
    """That of the first array that is a framework's, or else NumPy's."""
    for array in arrays:
        if finder := finders[array.__class__]:
            return finder(array)
    return NUMPY
