"""The weights of quantiles, with NumPy's rules and errors."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from histo._core import marks
from histo._core.arguments import check_dtype, convert
from histo._core.backend import Backend
from histo._core.dtypes import Array, is_float
from histo._core.requests import Call, Count
from histo._functions.types import Axis


def convert_weights(backend: Backend, given: Any, samples: Array, axis: Axis) -> Array:
    """They have the samples' shape, or that of the axes in the order of `axis`."""
    weights = convert(backend, "weights", given)
    check_dtype(backend, "weights", weights.dtype)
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
    return backend.xp.permute_dims(weights, np.argsort(axes).tolist()).reshape(shape)


def sum_weights(backend: Backend, call: Call) -> NDArray[Any]:
    """Those of each entry of a call for quantiles. It raises if they are not valid."""
    request = call.request
    samples, _, weights, where = request.name_arrays(call.arrays)

    def add_up(*arrays: Array) -> NDArray[Any]:
        is_sum = len(arrays) > 1
        count = Count(
            dtype="float64" if is_sum else "int64",
            batch=request.batch,
            where=request.where,
            deterministic=is_sum,
            weights=int(is_sum),
        )
        own = Call(count, [*arrays, *[where] * request.where], (2,))
        return backend.run_for_host(own)[..., 1]

    with backend.on_device():
        is_number = samples == samples
        is_any = is_number | ~is_number
        weights = backend.astype(weights, "float64")
        if add_up(is_any & (weights < 0)).any():
            raise ValueError("Weights must be non-negative.")
        counted = is_number if request.nans == "omit" else is_any
        sums = add_up(counted, backend.xp.broadcast_to(weights, samples.shape))
        counts = add_up(counted)
    if not (np.isfinite(sums) & ((sums > 0) | (counts == 0))).all():
        raise ValueError("Weights included NaN, inf or were all zero.")
    if not (is_float(request.dtype) or counts.all()):
        raise ValueError("there are no samples to pick from")
    return sums


def run_checked(backend: Backend, call: Call) -> Array:
    """The kernels only find that something is wrong, so this then finds out what."""
    dtype = call.request.dtype
    has_mark = marks.get_mark(dtype) is not None
    if any(map(backend.is_traced, call.arrays)):
        if backend.marks_faults and not has_mark:
            raise TypeError(
                f"a traced call cannot weigh {dtype}, as it could not show that "
                "the weights are bad; use a signed or a float dtype"
            )
        return backend.run(call)
    # JAX would raise the kernels' own error later, as the result is used.
    if not has_mark or not (backend.is_mutable or backend.marks_faults):
        sum_weights(backend, call)
        return backend.run(call)
    try:
        result = backend.run(call)
    except ValueError:
        sum_weights(backend, call)
        raise
    with backend.on_device():
        if backend.marks_faults and marks.find(backend, result).any():
            sum_weights(backend, call)
    return result
