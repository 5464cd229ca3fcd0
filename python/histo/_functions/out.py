"""Puts a result in the caller's `out`, which stays as it was after any error."""

import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from histo._core import marks
from histo._core.arguments import convert
from histo._core.backend import Backend
from histo._core.dtypes import DTYPES, Array, get_name, is_float
from histo._core.frameworks import get_backend
from histo._core.host import NUMPY
from histo._core.requests import Call, Count
from histo._core.stages import MOST_CONVERTED
from histo._core.subclasses import is_masked
from histo._native import Faults

_FEW_UPDATES = 2**16
"""A CPU makes so many in well under a millisecond."""
_TOTALS_PER_UPDATE = 4
"""A CPU adds about so many neighbouring totals in the time of one scattered update."""


def check_out(backend: Backend, out: Array) -> None:
    if not backend.is_mutable:
        raise TypeError("`out` needs arrays that can change; add the result yourself")
    if get_backend(out).name != backend.name or not hasattr(out, "shape"):
        raise TypeError(f"`out` must be an array of {backend.name}")
    if is_masked(out):
        raise ValueError("`out` has masked elements, which would lose their counts")


def _check_fit(backend: Backend, out: Array, shape: Sequence[int], given: str) -> None:
    check_out(backend, out)
    convert(backend, "out", out)
    if tuple(out.shape) != tuple(shape):
        raise ValueError(f"`out` has the shape {tuple(out.shape)}, not {tuple(shape)}")
    wanted = get_name(out.dtype)
    loses_kind = wanted == "bool" or is_float(given) and "int" in wanted
    if wanted not in DTYPES or loses_kind and wanted != given:
        raise TypeError(f"`out` has the dtype {wanted}, which cannot take {given}")
    if backend is NUMPY and not out.flags.writeable:
        raise ValueError("`out` is read-only")


def _add_integers(backend: Backend, old: Array, added: Array) -> tuple[Array, Array]:
    """The sums in int64, and which of them the dtype of `old` cannot hold."""
    wanted, given = get_name(old.dtype), get_name(added.dtype)
    old, added = backend.astype(old, "int64"), backend.astype(added, "int64")
    total = old + added
    # With their top bits flipped, unsigned numbers compare as signed ones.
    top = -(2**63)
    before, after = (old ^ top, total ^ top) if wanted == "uint64" else (old, total)
    is_lost = after < before
    if given != "uint64":
        is_lost = is_lost != (added < 0)
    if not wanted.endswith("64"):
        limits = np.iinfo(wanted)
        is_lost = is_lost | (total < limits.min) | (total > limits.max)
    return total, is_lost


def _add_floats(backend: Backend, old: Array, added: Array) -> tuple[Array, Array]:
    """The sums, and where one has overflowed or has rounded a count."""
    xp, wide = backend.xp, backend.astype(old, "float64")
    exact = wide + backend.astype(added, "float64")
    total = backend.astype(exact, get_name(old.dtype))
    is_lost = xp.isinf(total) & xp.isfinite(exact)
    if not is_float(get_name(added.dtype)):
        is_lost = is_lost | (total != exact) & (wide == xp.trunc(wide))
    return total, is_lost


def _get_sum(backend: Backend, old: Array, added: Array) -> Array:
    """In the dtype of `old`. A total that this cannot hold raises, or is marked."""
    wanted, given = get_name(old.dtype), get_name(added.dtype)
    with np.errstate(all="ignore"):
        add = _add_floats if is_float(wanted) else _add_integers
        total, is_lost = add(backend, old, added)
    if not backend.is_on_host(old):
        for array, dtype in ((old, wanted), (added, given)):
            if dtype.startswith("int"):
                is_lost = is_lost | marks.find(backend, array)
    error = OverflowError(f"`out` has the dtype {wanted}, which cannot hold the totals")
    return marks.mark(backend, backend.astype(total, wanted), is_lost, error)


def add_to(backend: Backend, out: Array, result: Array, are_counts: bool) -> Array:
    given = get_name(result.dtype)
    _check_fit(backend, out, result.shape, given)
    wanted, is_on_host = get_name(out.dtype), backend.is_on_host(out)
    with backend.on_device():
        if is_float(given) and (wanted in (given, "float64") or not is_on_host):
            # NaN stays by itself, and an overflow shows as an infinity.
            out += result
        elif are_counts and wanted == given == "int64" and not is_on_host:
            # No count can overflow, so this takes fewer launches.
            is_marked = marks.find(backend, backend.xp.minimum(out, result))
            out[...] = backend.xp.where(is_marked, marks.get_mark(wanted), out + result)
        else:
            out[...] = _get_sum(backend, out, result)
    return out


def add_in_place(
    backend: Backend, out: Array, call: Call, updates: int, faults: Faults
) -> Any:
    """Runs a call with `out` for its totals so far; or None, unless that is quick.

    Ctrl-C cannot stop that half-way. So on a CPU it must take no longer than adding
    a result to `out` would. Integer sums must not come here, as they could wrap.
    """
    dtype, is_on_host = call.request.dtype, backend.is_on_host(out)
    most = max(math.prod(out.shape) // _TOTALS_PER_UPDATE, _FEW_UPDATES)
    if not isinstance(updates, int) or is_on_host and updates > most:
        return None
    if get_name(out.dtype) != dtype:
        return None
    if is_on_host or dtype != "int64" or not isinstance(call.request, Count):
        return backend.add_into(out, call, faults)
    with backend.on_device():
        is_marked = marks.find(backend, out)
        if (results := backend.add_into(out, call, faults)) is not None:
            out[...] = backend.xp.where(is_marked, marks.get_mark(dtype), out)
    return results


def add_checked(backend: Backend, out: Array, call: Call) -> Any:
    """On a GPU, adds exact sums in int64 to `out` with the call's own kernels.

    It gives what `add_to` would, in far fewer launches; or None if it cannot.
    """
    dtype = get_name(out.dtype)
    if not backend.marks_faults or call.request.dtype != "int64":
        return None
    if dtype not in ("int32", "int64") or math.prod(out.shape) > MOST_CONVERTED:
        return None
    checked = call.asking(dtype=dtype, counter="int64")
    return backend.add_into(out, checked, Faults.IGNORED)


def write_to(
    backend: Backend, outs: Sequence[Array], results: Sequence[Array], resizes: bool
) -> None:
    """Overwrites all or none. It `resizes` tensors for the functions of PyTorch's."""
    converted = []
    for out, result in zip(outs, results, strict=True):
        check_out(backend, out)
        may_resize = resizes and hasattr(out, "resize_")
        given, wanted = get_name(result.dtype), get_name(out.dtype)
        _check_fit(backend, out, (out if may_resize else result).shape, given)
        if wanted != given and not is_float(given):
            with backend.on_device():
                zeros = backend.astype(backend.xp.zeros_like(result), wanted)
                result = _get_sum(backend, zeros, result)
        if out.shape != result.shape and math.prod(out.shape):
            warnings.warn("an `out` that has elements is resized", stacklevel=2)
        converted.append((out, result))
    with backend.on_device():
        for out, result in converted:
            if out.shape != result.shape:
                out.resize_(result.shape)
            out[...] = result
