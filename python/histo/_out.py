"""Adds a result to the caller's `out`."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from histo import _prepared
from histo._arguments import convert
from histo._backends import get_backend
from histo._backends.base import Backend
from histo._backends.numpy import NUMPY
from histo._job import DTYPES, Array
from histo._subclasses import is_masked


def check_out(backend: Backend, out: Array) -> None:
    if not backend.is_mutable:
        raise TypeError("`out` needs arrays that can change; add the result yourself")
    if get_backend(out).xp is not backend.xp or not hasattr(out, "shape"):
        raise TypeError(f"`out` must be an array of {backend.xp.__name__}")
    if is_masked(out):
        raise ValueError("`out` has masked elements, which would lose their counts")


def _is_lost(old: NDArray[Any], added: NDArray[Any], new: NDArray[Any]) -> bool:
    """Whether a total has wrapped or overflowed, or a count has been rounded."""
    exact = old.astype(np.float64) + added
    if new.dtype.kind in "iu":
        # What float64 rounds away is far less than what a wrap takes.
        return bool((abs(new - exact) > 2.0 ** (8 * new.itemsize - 1)).any())
    is_lost = np.isinf(new) & np.isfinite(exact)
    if added.dtype.kind in "iu":
        is_lost |= (new != exact) & (old == np.trunc(old))
    return bool(is_lost.any())


def add_to(backend: Backend, out: Array, result: Array) -> Array:
    """Leaves `out` as it was if there is an error."""
    _prepared.apply(functools.partial(_add, backend), out, result)
    return out


def _add(backend: Backend, out: Array, result: Array) -> list[Any]:
    check_out(backend, out)
    convert(backend, "out", out)
    if out.shape != result.shape:
        raise ValueError(
            f"`out` has the shape {tuple(out.shape)}, not {tuple(result.shape)}"
        )
    wanted, given = backend.get_dtype(out), backend.get_dtype(result)
    if wanted not in DTYPES or wanted == "bool" or "float" in given and "int" in wanted:
        raise TypeError(f"`out` has the dtype {wanted}, which cannot take {given}")
    if backend is NUMPY and not out.flags.writeable:
        raise ValueError("`out` is read-only")

    with backend.on_device():
        addend = backend.astype(result, wanted) if "int" in wanted else result
        if wanted not in (given, "float64") and backend.is_on_host(out):
            with np.errstate(all="ignore"):
                total = backend.astype(out + addend, wanted)
                if _is_lost(*map(backend.to_numpy, (out, result, total))):
                    raise OverflowError(
                        f"`out` has the dtype {wanted}, which cannot hold the totals"
                    )
        out += addend
    return []
