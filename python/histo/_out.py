"""Puts a result in the caller's `out`, which stays as it was after any error."""

import functools
import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from histo import _marks, _prepared
from histo._arguments import convert
from histo._backends import get_backend
from histo._backends.base import Backend
from histo._backends.eager import EagerBackend
from histo._backends.numpy import NUMPY
from histo._job import DTYPES, Array, Job, is_float
from histo._subclasses import is_masked

_FEW_UPDATES = 2**16
"""A CPU makes so many in well under a millisecond."""
_TOTALS_PER_UPDATE = 4
"""A CPU adds about so many neighbouring totals in the time of one scattered update."""
_MOST_CHECKED_TOTALS = 2**23
"""Their sums in 64 bits take a quarter of the scratch limit."""


def check_out(backend: Backend, out: Array) -> None:
    if not backend.is_mutable:
        raise TypeError("`out` needs arrays that can change; add the result yourself")
    if get_backend(out).xp is not backend.xp or not hasattr(out, "shape"):
        raise TypeError(f"`out` must be an array of {backend.xp.__name__}")
    if is_masked(out):
        raise ValueError("`out` has masked elements, which would lose their counts")


def _check_fit(backend: Backend, out: Array, shape: Sequence[int], given: str) -> None:
    check_out(backend, out)
    convert(backend, "out", out)
    if tuple(out.shape) != tuple(shape):
        raise ValueError(f"`out` has the shape {tuple(out.shape)}, not {tuple(shape)}")
    wanted = backend.get_dtype(out)
    loses_kind = wanted == "bool" or is_float(given) and "int" in wanted
    if wanted not in DTYPES or loses_kind and wanted != given:
        raise TypeError(f"`out` has the dtype {wanted}, which cannot take {given}")
    if backend is NUMPY and not out.flags.writeable:
        raise ValueError("`out` is read-only")


def _add_integers(backend: Backend, old: Array, added: Array) -> tuple[Array, Array]:
    """The sums in int64, and which of them the dtype of `old` cannot hold."""
    wanted, given = backend.get_dtype(old), backend.get_dtype(added)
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
    total = backend.astype(exact, backend.get_dtype(old))
    is_lost = xp.isinf(total) & xp.isfinite(exact)
    if not is_float(backend.get_dtype(added)):
        is_lost = is_lost | (total != exact) & (wide == xp.trunc(wide))
    return total, is_lost


def _get_sum(backend: Backend, old: Array, added: Array) -> Array:
    """In the dtype of `old`. A total that this cannot hold raises, or is marked."""
    wanted, given = backend.get_dtype(old), backend.get_dtype(added)
    with np.errstate(all="ignore"):
        add = _add_floats if is_float(wanted) else _add_integers
        total, is_lost = add(backend, old, added)
    if not backend.is_on_host(old):
        for array, dtype in ((old, wanted), (added, given)):
            if dtype.startswith("int"):
                is_lost = is_lost | _marks.find(backend, array)
    error = OverflowError(f"`out` has the dtype {wanted}, which cannot hold the totals")
    return _marks.mark(backend, backend.astype(total, wanted), is_lost, error)


def _add(backend: Backend, are_counts: bool, out: Array, result: Array) -> list[Any]:
    given = backend.get_dtype(result)
    _check_fit(backend, out, result.shape, given)
    wanted, is_on_host = backend.get_dtype(out), backend.is_on_host(out)
    with backend.on_device():
        if is_float(given) and (wanted in (given, "float64") or not is_on_host):
            # NaN stays by itself, and an overflow shows as an infinity.
            out += result
        elif are_counts and wanted == given == "int64" and not is_on_host:
            # No count can overflow, so this takes fewer launches.
            is_marked = _marks.find(backend, backend.xp.minimum(out, result))
            out += result
            backend.fill_where(out, is_marked, _marks.get_mark(wanted))
        else:
            out[...] = _get_sum(backend, out, result)
    return []


def add_to(
    backend: Backend, out: Array, result: Array, are_counts: bool = False
) -> Array:
    _prepared.apply(functools.partial(_add, backend, are_counts), out, result)
    return out


def add_in_place(
    backend: Backend, out: Array, job: Job, updates: int, *operands: Sequence[Any]
) -> bool:
    """Runs a job with `out` for its totals so far, if it can and that is quick.

    Ctrl-C cannot stop that half-way. So on a CPU it must take no longer than adding
    a result to `out` would. Integer sums must not come here, as they could wrap.
    """
    is_on_host = backend.is_on_host(out)
    most = max(math.prod(out.shape) // _TOTALS_PER_UPDATE, _FEW_UPDATES)
    if not isinstance(updates, int) or is_on_host and updates > most:
        return False
    keeps_marks = job.operation == "count" and job.dtype == "int64" and not is_on_host

    def attempt(out: Array, *operands: Any) -> list[Any] | None:
        with backend.on_device():
            is_marked = _marks.find(backend, out) if keeps_marks else None
            if not backend.add_into(out, job, *operands):
                return None
            if keeps_marks:
                backend.fill_where(out, is_marked, _marks.get_mark(job.dtype))
        return []

    if backend.get_dtype(out) != job.dtype:
        return False
    return _prepared.apply(attempt, out, *map(list, operands)) is not None


def can_check(backend: Backend, totals: int, *arrays: Array) -> bool:
    """Whether a job on these arrays, with so many totals, can be "checked"."""
    is_direct = isinstance(backend, EagerBackend) and backend.are_direct(arrays)
    return is_direct and backend.marks_faults and totals <= _MOST_CHECKED_TOTALS


def add_checked(
    backend: Backend, out: Array, job: Job, *operands: Sequence[Any]
) -> bool:
    """On a GPU, adds exact sums in int64 to `out` with the job's own kernels.

    It gives what `add_to` would, in far fewer launches. The job must mark nothing.
    """
    if not backend.marks_faults or job.dtype != "int64":
        return False
    check_out(backend, out)
    dtype = backend.get_dtype(out)
    if dtype not in ("int32", "int64"):
        return False
    checked = job._replace(dtype=dtype, options=(*job.options, "checked"))

    def attempt(out: Array, *operands: Any) -> list[Any] | None:
        is_able = can_check(backend, math.prod(out.shape), out)
        return [] if is_able and backend.add_into(out, checked, *operands) else None

    return _prepared.apply(attempt, out, *map(list, operands)) is not None


def _write(backend: Backend, resizes: bool, *pairs: Array) -> list[Any]:
    """`pairs` are each `out` and then its result. It writes all, or none."""
    converted = []
    for out, result in zip(pairs[::2], pairs[1::2]):
        check_out(backend, out)
        may_resize = resizes and hasattr(out, "resize_")
        given, wanted = backend.get_dtype(result), backend.get_dtype(out)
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
    return []


def write_to(
    backend: Backend, outs: Sequence[Array], results: Sequence[Array], resizes: bool
) -> None:
    """Overwrites them. It `resizes` tensors for the functions that PyTorch has."""
    pairs = [array for pair in zip(outs, results, strict=True) for array in pair]
    _prepared.apply(functools.partial(_write, backend, resizes), *pairs)
