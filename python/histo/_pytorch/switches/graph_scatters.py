"""Replaces a scatter in a graph, together with the ops that make its operands."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch.fx import Node

from histo._core import dtypes
from histo._core.costs import Costs, Overhead, require
from histo._core.dtypes import Array
from histo._core.requests import Count, Rows
from histo._core.stages import MOST_CONVERTED
from histo._pytorch import ops, private
from histo._pytorch.private import get_hint
from histo._pytorch.switches import graph_ops, scatters
from histo._pytorch.switches.graph import (
    CONVERT,
    count_bytes,
    count_freed_bytes,
    count_inlined_bytes,
    find_bound,
    find_filling,
    get_examples,
    get_name,
    insert,
    replace,
)
from histo._pytorch.switches.producers import Table, fuse_rows, fuse_samples
from histo._pytorch.switches.rules import FLOATS, INDICES, INTEGERS, REALS
from histo._pytorch.switches.scatters import Scatter


def _arrange_table(table: Table, given: Iterator[Array]) -> list[Array]:
    """Its array, and any row numbers."""
    array = next(given)
    shape = [math.prod(array.shape[: table.row_axes])]
    shape += [math.prod(array.shape[table.row_axes :])] * table.has_columns
    if table.input.gather is None:
        return [array.reshape(shape)]
    if table.sources is None:
        sources = torch.arange(shape[0], device=array.device)
    else:
        sources = next(given)
        while table.is_expanded and sources.ndim > 1:
            sources = sources.select(1, 0)
    return [array.reshape(shape), sources.reshape(-1)]


class ScatterRewrite:
    """It finds what can be fused. `weigh` then decides, and `apply` edits the graph."""

    def __init__(
        self, node: Node, scatter: Scatter, narrowed: dict[tuple[Node, int], Node]
    ) -> None:
        """`narrowed` has the graph's narrow copies of ids, by the ids and the bins."""
        self.node, self.scatter, self.narrowed = node, scatter, narrowed
        self.examples = Scatter(*get_examples(tuple(scatter)))
        # Inductor's own kernel is made of atomics, in any order.
        self.layout = scatters.lay_out(self.examples, is_repeatable=False)
        require(get_examples(node).is_contiguous(), "PyTorch chooses the strides")
        self.request: Any = self.layout.request
        self.bins = self.examples.target.shape[self.layout.dim]
        adds_to_zeros = scatter.reduce == "sum" and find_filling(scatter.target) == 0
        self.is_fresh = adds_to_zeros and not self.layout.needs_table

        # The methods below change these as they fuse.
        self.operands = [scatter.index, scatter.values]
        self.tables: Sequence[Table] = ()
        self.replaced, self.saved_bytes = node, 0
        self.fusions: list[str] = []

        bound = find_bound(scatter.index)
        if bound is not None and type(self.bins) is int and bound <= self.bins:
            self._ask(indices="drop")
        if isinstance(self.request, Rows):
            self._fuse_rows()
            self._fuse_rounding()
        elif scatter.reduce != "mean" and scatter.include_self:
            self._fuse_ones()
            self._fuse_ids()
            self._fuse_conversion()

    def _ask(self, **fields: Any) -> None:
        self.request = dataclasses.replace(self.request, **fields)

    def _fuse_rows(self) -> None:
        rows, *columns = self.layout.shape
        self.tables, steps = fuse_rows(self.scatter.values, rows, math.prod(columns))
        if not self.tables:
            return
        self._ask(inputs=tuple(table.input for table in self.tables), producer=steps)
        arrays = (node for table in self.tables for node in (table.node, table.sources))
        self.operands[1:] = filter(None, arrays)
        if steps:
            self.fusions.append("the ops that make its rows are fused into it")
        if any(table.sources for table in self.tables):
            self.fusions.append("it gathers its rows itself")

    def _fuse_rounding(self) -> None:
        """The gradient of an embedding in half precision is summed in float32."""
        user, *others = self.node.users
        if others or not self.is_fresh or get_name(user) != CONVERT:
            return
        if self.request.dtype == "float32" and user.args[1] in FLOATS[2:]:
            self._ask(dtype=dtypes.get_name(user.args[1]), counter="float32")
            self.saved_bytes, self.replaced = 3 * count_bytes(user), user

    def _fuse_ones(self) -> None:
        """A count reads no values."""
        target = self.examples.target
        if self.scatter.reduce != "sum" or find_filling(self.scatter.values) != 1:
            return
        if target.dtype in (*REALS, *INDICES):
            self._ask(weights=0)
        # Integers count faster, if scratch memory is sure to have room for them.
        totals = target.numel()
        if target.dtype in REALS and type(totals) is int and totals <= MOST_CONVERTED:
            self._ask(counter="int64")

    def _fuse_ids(self) -> None:
        is_flat = self.examples.index.ndim == len(self.layout.shape) == 1
        if self.scatter.op != "scatter" and not is_flat:
            return
        inputs, steps = fuse_samples(self.scatter.index)
        if steps:
            self._ask(producer=steps)
            self.operands[:1] = inputs
            self.fusions.append("the ops that make its ids are fused into it")

    def _fuse_conversion(self) -> None:
        """A count converts its weights to the dtype of its totals."""
        values = self.scatter.values
        if get_name(values) == CONVERT and values.args[1] in REALS:
            if get_examples(values.args[0]).dtype in (*INDICES, *FLOATS):
                self.operands[-1] = values.args[0]

    def _find_narrow_dtype(self) -> torch.dtype | None:
        """One that holds the ids, if they have to be stored only for histo."""
        index = self.scatter.index
        if self.operands[0] is not index or type(self.bins) is not int:
            return None
        if count_inlined_bytes(index) != count_bytes(index):
            return None
        narrow = next(own for own in INTEGERS[1:] if self.bins <= torch.iinfo(own).max)
        return narrow if narrow.itemsize < self.examples.index.itemsize else None

    def _narrow_ids(self, dtype: torch.dtype) -> Node:
        def narrow(ids: Array) -> Array:
            """An id that is out of range stays so."""
            return ids.clamp(-self.bins - 1, self.bins).to(dtype)

        key = self.scatter.index, self.bins
        if key not in self.narrowed:
            self.narrowed[key] = insert(self.node, narrow, self.scatter.index)
        return self.narrowed[key]

    def weigh(self, costs: Costs, peak_bytes: int) -> str:
        is_count = isinstance(self.request, Count) and not self.request.weights
        read = dict.fromkeys(self.operands[:-1] if is_count else self.operands)
        stored = sum(map(count_inlined_bytes, read))
        if narrow := self._find_narrow_dtype():
            ids = self.examples.index
            stored -= get_hint(ids.numel()) * (ids.itemsize - narrow.itemsize)
        freed = sum(map(count_freed_bytes, read))
        if self.scatter.reduce != "sum":
            # Inductor would call PyTorch's kernel, and so store the values.
            freed += count_inlined_bytes(self.scatter.values)
        target = self.examples.target
        request, _, _, work, _ = self.layout.fit(
            costs, target, peak_bytes, stored - freed
        )
        if isinstance(request, Rows):
            self._ask(saves_memory=request.saves_memory)

        kind = work.kind.replace("indexed ", "")
        gathers = self.tables and self.tables[0].sources
        if is_count:
            kind = kind.replace("sums", "counts")
        elif gathers and costs.knows(f"{kind}, gathered"):
            kind += ", gathered"
        # Inductor would first fill a new target with zeros.
        saved = self.saved_bytes + self.is_fresh * count_bytes(self.node)
        launches, moved = work.extra
        extra = Overhead(launches + bool(stored), moved + 2 * stored - saved)
        reason = costs.weigh(work._replace(kind=kind, extra=extra))
        return "; ".join([reason, *self.fusions])

    def _arrange(self, target: Array, *operands: Array) -> list[Array]:
        layout, op = self.layout, self.scatter.op
        if self.tables:
            given = iter(operands[1:])
            first, *others = (_arrange_table(table, given) for table in self.tables)
            index = scatters.arrange_index(layout, op, operands[0])
            return [first[0], index, *first[1:], *(a for own in others for a in own)]
        arrays = scatters.arrange(layout, op, target, operands[0], operands[-1])
        if isinstance(self.request, Rows):
            return arrays
        others = [own.expand(arrays[0].shape) for own in operands[1:-1]]
        return [arrays[0], *others, *arrays[1 : 1 + self.request.weights]]

    def _compute(self, target: Array, *operands: Array) -> Array:
        arrays, request = self._arrange(target, *operands), ops.encode(self.request)
        dim, (*_, reduce, include_self) = self.layout.dim, self.scatter
        if self.is_fresh:
            totals = graph_ops.launch(arrays, [target.shape[dim]], request)
            return totals.view(target.shape)
        return private.call_on_copy(
            graph_ops.combine,
            target=target.contiguous(),
            arrays=arrays,
            request=request,
            dim=dim,
            is_mean=reduce == "mean",
            include_self=include_self,
        )

    def apply(self) -> None:
        if narrow := self._find_narrow_dtype():
            self.operands[0] = self._narrow_ids(narrow)
        result = insert(self.node, self._compute, self.scatter.target, *self.operands)
        replace(self.replaced, result)
