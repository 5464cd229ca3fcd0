"""The rules for the backward of `embedding` and `embedding_bag`.

PyTorch sorts the ids for both, so their sums have the same bits in every run.
"""

from typing import Any

from histo._core.costs import Costs, Work, require
from histo._core.dtypes import Array, get_name
from histo._core.requests import Rows
from histo._native import Faults
from histo._pytorch.backend import for_device
from histo._pytorch.private import get_hint
from histo._pytorch.switches.rules import FLOATS, INDICES, Taken

_SUM, _MEAN = 0, 1
"""Two of the modes of a bag."""


def _weigh(
    costs: Costs, kind: str, grad: Array, ids: Array, bins: int, by_frequency: bool
) -> str:
    require(grad.dtype in FLOATS and ids.dtype in INDICES, "PyTorch refuses a dtype")
    require(not by_frequency, "it scales by the ids' frequencies")
    width = get_hint(grad.shape[-1]) if grad.ndim else 0
    elements, totals = get_hint(ids.numel()) * width, get_hint(bins) * width
    require(elements and totals, "it is empty")
    return costs.weigh(Work(kind, elements, totals))


def _sum_rows(arrays: list[Array], bins: int, padding: int, **fields: Any) -> Array:
    """The forward op has checked the ids."""
    dtype = arrays[0].dtype
    counter = "float32" if dtype.itemsize == 2 else ""
    request = Rows(dtype=get_name(dtype), counter=counter, ordered=True, **fields)
    plan = for_device(arrays[0].device).prepare(request)
    table = plan.launch(arrays, (bins,), (), (), Faults.IGNORED, None)
    if 0 <= padding < bins:
        table[padding].zero_()
    return table


def _run_embedding(grad: Array, ids: Array, bins: int, padding: int, _: bool) -> Array:
    rows = grad.reshape(ids.numel(), grad.shape[-1])
    return _sum_rows([rows, ids.reshape(-1)], bins, padding)


def embedding_backward(
    costs: Costs, grad: Array, ids: Array, bins: int, padding: int, by_frequency: bool
) -> Taken:
    reason = _weigh(costs, "embedding", grad, ids, bins, by_frequency)
    return Taken(reason, _run_embedding)


def _run_bags(
    grad: Array,
    ids: Array,
    offsets: Array,
    bags: Array,
    sizes: Array,
    maxima: Array,
    bins: int,
    by_frequency: bool,
    mode: int,
    is_sparse: bool,
    weights: Array,
    padding: int = -1,
) -> Array:
    require(bags.shape == ids.shape, "the forward op has not kept each id's bag")
    if mode == _MEAN:
        # No id reads the row of an empty bag.
        grad = grad / sizes[: len(grad), None]
    scales = [] if weights is None else [weights]
    arrays = [grad.contiguous(), ids, bags, *scales]
    return _sum_rows(arrays, bins, padding, gathers=True, scales=bool(scales))


def bags_backward(costs: Costs, grad: Array, ids: Array, *rest: Any) -> Taken:
    bins, by_frequency, mode, is_sparse = rest[4:8]
    require(mode in (_SUM, _MEAN) and not is_sparse, "it is sparse, or takes maxima")
    reason = _weigh(costs, "embedding: bags", grad, ids, bins, by_frequency)
    return Taken(reason, _run_bags)
