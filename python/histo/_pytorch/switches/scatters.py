"""The rules for PyTorch's scatters: `scatter_add`, `index_add` and their kin."""

import dataclasses
import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import torch

from histo._core.costs import Costs, Overhead, Work, require, round_width
from histo._core.dtypes import Array, get_name
from histo._core.requests import MOST_BINS, Combiner, Count, Rows
from histo._native import Faults, Recording
from histo._pytorch.backend import for_device
from histo._pytorch.private import are_equal, get_hint
from histo._pytorch.switches.rules import (
    FLOATS,
    INDICES,
    INTEGERS,
    Taken,
    require_any_order,
    require_axis,
)

_BYTES_PER_SCATTER = 8
"""A copy of so many bytes takes as long as the scatter of one element."""
_BYTES_PER_REREAD = 200
"""A copy of so many bytes takes as long as loading a sorted row's id again."""
_COMBINERS: dict[str, Combiner] = {
    "sum": "sum",
    "mean": "sum",
    "amin": "min",
    "amax": "max",
}


class Scatter(NamedTuple):
    """The arguments of any of those ops. The arrays may be the nodes of a graph."""

    op: str
    """Its index has the rank of the values for "scatter". For "index" it is a list,
    and for "put" it has any shape."""
    target: Array
    dim: int
    index: Array
    values: Array
    reduce: str = "sum"
    include_self: bool = True


def read_scatter(*args: Any, include_self: bool = True) -> Scatter:
    """For `scatter_add` and `scatter_reduce`."""
    return Scatter("scatter", *args)._replace(include_self=include_self)


def read_index(*args: Any, include_self: bool = True, alpha: Any = 1) -> Scatter:
    """For `index_add` and `index_reduce`."""
    require(type(alpha) is int and alpha == 1, "PyTorch scales each value")
    scatter = Scatter("index", *args)._replace(include_self=include_self)
    require(args[4:] != ("sum",), "PyTorch refuses the reduction")
    return scatter


def read_put(
    target: Array,
    indices: Sequence[Array],
    values: Array,
    accumulate: bool = False,
    unsafe: bool = False,
) -> Scatter:
    require(accumulate, "it does not accumulate")
    dims = [dim for dim, index in enumerate(indices) if index is not None]
    require(len(dims) == 1, "it has indices for several axes")
    return Scatter("put", target, dims[0], indices[dims[0]], values)


class Layout(NamedTuple):
    """How a scatter maps to a request, which combines either rows or elements."""

    request: Rows | Count
    dim: int
    shape: tuple[int, ...]
    """That of the values, once they are broadcast and the index is flat."""
    work: Work
    needs_table: bool
    """Whether the totals are taken in a second table, and then merged."""

    def fit(self, costs: Costs, target: Array, in_use: int, added: int = 0) -> Self:
        """The same, or one that saves memory if it must, or else it raises `Declined`.

        The bytes `in_use` are live anyway. Beside those `added` for histo, this counts
        a second table, and the sort of the rows.
        """
        request, (_, elements, totals, extra, _) = self.request, self.work
        added += 4 * totals * self.needs_table
        bins = get_hint(target.shape[self.dim])
        width, fitting = totals // bins, self
        is_sorted = target.is_cuda and width >= 16
        # PyTorch too sorts the rows of a sum that it makes repeatable.
        if is_sorted and isinstance(request, Rows) and not request.ordered:
            # This is the scratch memory of the tier `gather`, as docs/tiers.md has it.
            rows = elements // width
            added += rows * (8 + max(8 * (bins > 512), width // 16))
            if not costs.has_room(added, in_use) and bins <= 2**18:
                added -= 4 * rows
                slower = extra._replace(bytes=extra.bytes + rows * _BYTES_PER_REREAD)
                fitting = self._replace(
                    request=dataclasses.replace(request, saves_memory=True),
                    work=self.work._replace(extra=slower),
                )
        require(costs.has_room(added, in_use), f"histo would need {added:,} more bytes")
        return fitting


def _find_shape(scatter: Scatter, dim: int) -> tuple[tuple[Any, ...], bool]:
    """The shape of the values, and whether the index varies only along `dim`."""
    op, target, _, index, values, *_ = scatter
    before, after = target.shape[:dim], target.shape[dim + 1 :]
    if op == "scatter":
        require(index.ndim == target.ndim, "PyTorch refuses the index")
        shape = (*before, index.shape[dim], *after)
        is_whole = all(are_equal(t.shape, shape) for t in (index, values))
        require(is_whole, "it leaves out some of its arrays")
        others = [axis for axis in range(index.ndim) if axis != dim]
        return shape, all(
            are_equal([index.stride(axis)], [0]) or are_equal([shape[axis]], [1])
            for axis in others
        )
    require(index.ndim == 1 or op == "put" and index.ndim, "the index is not a list")
    given = (*before, *index.shape, *after)
    is_whole = are_equal(values.shape, given) or op == "put" and not values.ndim
    require(is_whole, "the values are not whole rows")
    return (*before, index.numel(), *after), True


def _name_work(request: Rows | Count, scatter: Scatter, width: int) -> str:
    if request.combiner != "sum":
        op = "extremes"
    elif isinstance(request, Rows) and request.ordered:
        return f"ordered sums: width {round_width(width)}"
    elif scatter.target.dtype in FLOATS[2:]:
        op = "half sums"
    else:
        op = "indexed sums" if scatter.op == "index" and not request.batch else "sums"
    if request.batch:
        return f"scatter: {op} of a batch"
    return f"scatter: {op} of width {round_width(width)}"


def lay_out(scatter: Scatter, is_repeatable: bool) -> Layout:
    """`is_repeatable` says whether PyTorch's sums have the same bits in every run."""
    op, target, dim, index, values, reduce, _ = scatter
    dtype, dim = target.dtype, require_axis(dim, target.ndim)
    require(reduce in _COMBINERS, f"histo has no reduction {reduce!r}")
    require(dtype in FLOATS + INTEGERS, "histo does not combine the dtype")
    is_alike = values.dtype == dtype and index.device == values.device == target.device
    require(is_alike and index.dtype in INDICES, "PyTorch refuses or converts an array")
    shape, is_list = _find_shape(scatter, dim)
    bins, totals = get_hint(target.shape[dim]), get_hint(target.numel())
    elements = get_hint(math.prod(shape))
    require(elements and 0 < bins <= MOST_BINS, "it is empty, or has too many bins")

    if reduce != "sum" or not is_list or dim:
        require_any_order()
    is_repeatable |= torch.are_deterministic_algorithms_enabled()
    # A CPU always adds in one order.
    ordered = is_repeatable and dtype in FLOATS and target.is_cuda
    is_half, indices = dtype in FLOATS[2:], "wrap" if op == "put" else "check"
    fields: Any = {"combiner": _COMBINERS[reduce], "indices": indices}
    has_rows = is_list and dim == 0 and (target.ndim > 1 or ordered or is_half)
    require(has_rows or not ordered, "PyTorch gives the same bits in every run")
    total = dtype
    if dtype.itemsize < 4 and not (is_half and has_rows):
        total = torch.float32 if is_half else torch.int32
    request: Rows | Count
    if has_rows:
        counter = "float32" if is_half else ""
        request = Rows(
            dtype=get_name(total), counter=counter, ordered=ordered, **fields
        )
    else:
        batch = tuple(axis for axis in range(target.ndim) if axis != dim)
        request = Count(dtype=get_name(total), batch=batch, weights=1, **fields)

    is_in_order = target.is_contiguous() and (has_rows or dim == target.ndim - 1)
    needs_table = total != dtype or not is_in_order
    needs_counts = reduce == "mean" or not scatter.include_self
    # These are the ops that `Combination` runs beside the scatter itself.
    launches = 2 * needs_table + 4 * needs_counts
    # Where histo counts the ids, PyTorch scatters every element once more.
    saved = needs_counts * elements * _BYTES_PER_SCATTER
    extra = Overhead(launches, launches * totals * dtype.itemsize // 2 - saved)
    kind = _name_work(request, scatter, totals // bins)
    return Layout(request, dim, shape, Work(kind, elements, totals, extra), needs_table)


def arrange_index(layout: Layout, op: str, index: Array) -> Array:
    """As the request takes it."""
    if isinstance(layout.request, Count):
        if op == "scatter" or len(layout.shape) == index.ndim == 1:
            return index
        return index.reshape(-1, *[1] * (len(layout.shape) - layout.dim - 1))
    if op != "scatter":
        return index if index.ndim == 1 else index.reshape(-1)
    for _ in range(index.ndim - 1):
        index = index.select(1, 0)
    return index


def arrange(
    layout: Layout, op: str, target: Array, index: Array, values: Array
) -> list[Array]:
    """The arrays of the request."""
    index = arrange_index(layout, op, index)
    if isinstance(layout.request, Rows):
        if values.ndim == 2 == target.ndim:
            return [values, index]
        shape: Any = index.shape[0], math.prod(target.shape[1:])
        return [values.reshape(shape) if values.ndim else values.expand(shape), index]
    if op != "scatter" and (target.ndim, values.ndim) != (1, 1):
        before, after = target.shape[: layout.dim], target.shape[layout.dim + 1 :]
        shape = (*before, index.shape[0], *after)
        index = index.expand(shape)
        values = values.reshape(shape) if values.ndim else values.expand(shape)
    return [index, values]


def _get_identity(combiner: Combiner, dtype: torch.dtype) -> float:
    if combiner == "sum":
        return 0
    if dtype.is_floating_point:
        return math.inf if combiner == "min" else -math.inf
    return int(torch.iinfo(dtype).max if combiner == "min" else torch.iinfo(dtype).min)


def _merge(combiner: Combiner, target: Array, totals: Array) -> None:
    if combiner == "sum":
        target.add_(totals)
    else:
        pick = torch.minimum if combiner == "min" else torch.maximum
        target.copy_(pick(target, totals))


class Combination:
    """Combines the arrays of a request into a target, in place."""

    def __init__(
        self,
        device: torch.device,
        request: Rows | Count,
        dim: int,
        is_mean: bool,
        include_self: bool,
    ) -> None:
        backend = for_device(device)
        self.request, self.dim, self.plan = request, dim, backend.prepare(request)
        self.has_rows = isinstance(request, Rows)
        self.is_mean, self.include_self = is_mean, include_self
        self.is_plain = include_self and not is_mean
        if not self.is_plain:
            counts = Count(dtype="int64", batch=request.batch, indices=request.indices)
            self.counter = backend.prepare(counts)

    def try_at_once(self, target: Array, arrays: list[Array]) -> bool:
        """Does nothing, and gives False, unless one launch on the target is enough."""
        return self.is_plain and self._launch_into(target, arrays)

    def record(self, target: Array, arrays: list[Array]) -> Recording | None:
        """The launch of `try_at_once`, if it has one."""
        if not self.is_plain or (out := self._view_as_totals(target)) is None:
            return None
        return self.plan.record(arrays, (target.shape[self.dim],), out)

    def __call__(self, target: Array, arrays: list[Array]) -> None:
        if self.is_plain:
            return self._accumulate(target, arrays)
        # The counts come first, as a bad index must leave the target as it was.
        operands = [arrays[self.has_rows]], (target.shape[self.dim],), (), ()
        counts = self.counter.launch(*operands, Faults.IGNORED, None)
        if self.has_rows:
            counts = counts.view(-1, *[1] * (target.ndim - 1))
        else:
            counts = counts.movedim(-1, self.dim)
        divisor = None
        if self.is_mean:
            divisor = counts + 1 if self.include_self else counts.clamp(min=1)
        if not self.include_self:
            memory = target.untyped_storage()
            arrays = [a.clone() if a.untyped_storage() is memory else a for a in arrays]
            identity = _get_identity(self.request.combiner, target.dtype)
            target.masked_fill_(counts != 0, identity)
        self._accumulate(target, arrays)
        if divisor is not None:
            rounding = None if target.is_floating_point() else "floor"
            target.div_(divisor, rounding_mode=rounding)

    def _view_as_totals(self, target: Array) -> Array:
        """The target in the shape that a launch adds into, or None if it has none."""
        if self.has_rows and target.ndim != 2 and target.is_contiguous():
            return target.view(target.shape[0], -1)
        return target if self.has_rows or self.dim == target.ndim - 1 else None

    def _launch_into(self, target: Array, arrays: list[Array]) -> bool:
        if (out := self._view_as_totals(target)) is None:
            return False
        bins = (target.shape[self.dim],)
        # It gives None if the target has another dtype, has gaps, or is an input too.
        return self.plan.launch(arrays, bins, (), (), Faults.IGNORED, out) is not None

    def _accumulate(self, target: Array, arrays: list[Array]) -> None:
        if not self._launch_into(target, arrays):
            bins = (target.shape[self.dim],)
            totals = self.plan.launch(arrays, bins, (), (), Faults.IGNORED, None)
            if not self.has_rows:
                totals = totals.movedim(-1, self.dim)
            _merge(self.request.combiner, target, totals.view_as(target))


def _may_overlap(tensor: Array) -> bool:
    """Whether two of its elements may have one address."""
    extent = 1
    for stride, size in sorted(zip(tensor.stride(), tensor.shape)):
        if size > 1 and stride < extent:
            return True
        extent += stride * (size - 1)
    return False


def _check_apart(target: Array, *others: Array) -> None:
    memory = target.untyped_storage()
    for other in others:
        require(other.untyped_storage() is not memory, "the arrays may overlap")


def _take(
    read: Callable[..., Scatter],
    in_place: bool,
    costs: Costs,
    *args: Any,
    **kwargs: Any,
) -> Taken:
    scatter = read(*args, **kwargs)
    op, target, *_ = scatter
    # `index_put` sorts its ids on a GPU, and keeps the strides of its target.
    is_put = op == "put"
    require(in_place or not is_put or target.is_contiguous(), "the result has gaps")
    require(not (in_place and _may_overlap(target)), "the target's elements overlap")
    layout = lay_out(scatter, is_repeatable=is_put)
    _, elements, totals, *_ = layout.work
    layout = layout.fit(costs, target, target.itemsize * (elements + totals))
    reason = costs.weigh(layout.work)
    flags = scatter.reduce == "mean", scatter.include_self
    combine = Combination(target.device, layout.request, layout.dim, *flags)

    def run(target: Array, *args: Any, **kwargs: Any) -> Array:
        index, values = (args[0][layout.dim], args[1]) if is_put else args[1:3]
        if not in_place:
            target = target.clone(memory_format=torch.contiguous_format)
        arrays = arrange(layout, op, target, index, values)
        if not combine.try_at_once(target, arrays):
            _check_apart(target, index, values)
            combine(target, arrays)
        return target

    def record(*args: Any) -> tuple[Recording, tuple[int, int]] | None:
        target, _, index, values, *_ = args
        arrays = arrange(layout, op, target, index, values)
        inputs = (3, 2) if combine.has_rows else (2, 3)
        # An array that could not be arranged as a view is a copy.
        if any(own.data_ptr() != args[i].data_ptr() for own, i in zip(arrays, inputs)):
            return None
        recording = combine.record(target, arrays)
        return None if recording is None else (recording, inputs)

    return Taken(reason, run, record if in_place and not is_put else None)


def make_rule(read: Callable[..., Scatter], in_place: bool) -> Callable[..., Taken]:
    return functools.partial(_take, read, in_place)
