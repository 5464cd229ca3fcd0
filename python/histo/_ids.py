"""The ids that `sort_by_bin` and the segment functions take."""

import numpy as np

from histo import _prepared
from histo._arguments import check_bins, convert_plain, to_size
from histo._backends.base import Backend
from histo._edges import get_extremes_dtype, read_extremes
from histo._job import Array, Job, is_float


def convert_ids(backend: Backend, name: str, value: object) -> Array:
    if value.__class__ in (list, tuple, range) and not value:
        value = np.empty(0, np.int64)
    ids, dtype = convert_plain(backend, name, value)
    if is_float(dtype):
        raise TypeError(f"`{name}` has the dtype {dtype}, but must hold integers")
    return ids


def check_ids(data: Array, ids: Array) -> list[Array]:
    if tuple(data.shape[: ids.ndim]) != tuple(ids.shape):
        raise ValueError(
            f"`segment_ids` has the shape {tuple(ids.shape)}, but should have an id "
            f"for each row of `data`, whose shape is {tuple(data.shape)}"
        )
    return []


def find_length(backend: Backend, ids: Array, name: str, given: object) -> int:
    """The number of bins, which by default is just enough for the ids."""
    if given is None:
        if backend.is_traced(ids):
            raise ValueError(f"a traced call needs `{name}`, as the ids cannot be read")
        _prepared.forget()
        job = Job("extremes", (), (2,), (), get_extremes_dtype(backend.get_dtype(ids)))
        given = max([-1, *read_extremes(backend, backend.run(job, [ids]))]) + 1
    length = to_size(name, given)
    check_bins(name, (length,))
    return length
