"""The ids that `sort_by_bin` and the segment functions take."""

import numpy as np

from histo._core.arguments import check_dtype, convert_plain, to_size
from histo._core.backend import Backend
from histo._core.dtypes import Array, get_name, is_float
from histo._functions.counting import plan_extremes
from histo._functions.host_edges import read_range


def convert_ids(backend: Backend, name: str, value: object) -> Array:
    if value.__class__ in (list, tuple, range) and not value:
        value = np.empty(0, np.int64)
    ids = convert_plain(backend, name, value)
    if is_float(dtype := check_dtype(backend, name, ids.dtype)):
        raise TypeError(f"`{name}` has the dtype {dtype}, but must hold integers")
    return ids


def check_ids(data: Array, ids: Array) -> None:
    if data.shape[: ids.ndim] != ids.shape:
        raise ValueError(
            f"`segment_ids` has the shape {tuple(ids.shape)}, but should have an id "
            f"for each row of `data`, whose shape is {tuple(data.shape)}"
        )


def find_length(backend: Backend, ids: Array, name: str, given: object) -> int:
    """The number of bins, which by default is just enough for the ids."""
    if given is None:
        if backend.is_traced(ids):
            raise ValueError(f"a traced call needs `{name}`, as the ids cannot be read")
        plan = backend.plan(plan_extremes, get_name(ids.dtype), False)
        given = max([-1, *read_range(backend, plan([ids], (), (), ()))]) + 1
    return to_size(name, given)
