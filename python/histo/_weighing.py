"""The weights of quantiles, with NumPy's rules and errors."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from histo import _marks
from histo._arguments import convert, get_dtype
from histo._backends.base import Backend
from histo._job import Array, Job, Selected, is_float
from histo._types import Axis


def convert_weights(
    backend: Backend, given: object, samples: Array, axis: Axis
) -> Array:
    """They have the samples' shape, or that of the axes in the order of `axis`."""
    weights = convert(backend, "weights", given)
    get_dtype(backend, "weights", weights)
    if tuple(weights.shape) == tuple(samples.shape):
        return weights
    if axis is None:
        raise TypeError("Axis must be specified when shapes of a and weights differ.")
    axes = (np.ravel(np.asarray(axis, np.intp)) % samples.ndim).tolist()
    if tuple(weights.shape) != tuple(samples.shape[a] for a in axes):
        raise ValueError(
            "Shape of weights must be consistent with shape of a along specified axis."
        )
    shape = [n if a in axes else 1 for a, n in enumerate(samples.shape)]
    return backend.permute(weights, np.argsort(axes).tolist()).reshape(shape)


def sum_weights(backend: Backend, job: Job, arrays: Selected) -> NDArray[Any]:
    """Those of each entry of a job of quantiles. It raises if they are not valid."""
    samples, _, weights, where = arrays
    masks = [] if where is None else [where]

    def add_up(counted: Array, *addends: Array) -> NDArray[Any]:
        dtype, options = "float64" if addends else "int64", ("where",) * len(masks)
        options += ("wide",) * bool(addends)
        count = Job(
            "count", ("ids",), (2,), job.batch, dtype, False, bool(addends), options
        )
        return backend.to_numpy(backend.run(count, [counted, *addends, *masks]))[..., 1]

    with backend.on_device():
        is_number = samples == samples
        is_any = is_number | ~is_number
        weights = backend.astype(weights, "float64")
        if add_up(is_any & (weights < 0)).any():
            raise ValueError("Weights must be non-negative.")
        counted = is_number if "omit" in job.options else is_any
        sums, counts = (
            add_up(counted, backend.xp.broadcast_to(weights, samples.shape)),
            add_up(counted),
        )
    if not (np.isfinite(sums) & ((sums > 0) | (counts == 0))).all():
        raise ValueError("Weights included NaN, inf or were all zero.")
    if not (is_float(job.dtype) or counts.all()):
        raise ValueError("there are no samples to pick from")
    return sums


def run_checked(
    backend: Backend, job: Job, arrays: Selected, run: Callable[[], Array]
) -> Array:
    """The kernels only find that something is wrong, so this then finds out what."""
    has_mark = _marks.get_mark(job.dtype) is not None
    if any(map(backend.is_traced, arrays.get_arrays())):
        if backend.marks_faults and not has_mark:
            raise TypeError(
                f"a traced call cannot weigh {job.dtype}, as it could not show that "
                "the weights are bad; use a signed or a float dtype"
            )
        return run()
    # JAX would raise the kernels' own error later, as the result is used.
    if not has_mark or not (backend.is_mutable or backend.marks_faults):
        sum_weights(backend, job, arrays)
        return run()
    try:
        result = run()
    except ValueError:
        sum_weights(backend, job, arrays)
        raise
    with backend.on_device():
        if backend.marks_faults and _marks.find(backend, result).any():
            sum_weights(backend, job, arrays)
    return result
