"""A cut is one of histo's ops, with its producers, in the place of some of XLA's.

lib/Export/Xla.cpp makes the cuts, and explains their fields.
"""

import functools
import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from jax.extend.mlir import ir

from histo import _native
from histo._core.code import Code, pack_layout
from histo._core.costs import (
    Costs,
    Declined,
    Overhead,
    Work,
    require,
    round_fractions,
    round_width,
)

NO_LOOP = -1
_NO_LIMIT = 2**60
_BYTES_PER_STEP = 20
"""For each sample, a step of JAX's bisection reads it and rewrites two bounds."""
_LAUNCHES_PER_WAIT = 3
"""A branch makes the host wait for the GPU, which costs as much as so many launches."""
_NOT_FUSED = {"custom_call", "dot_general", "reduce", "scatter", "sort", "while"}
"""XLA writes the results of these ops to memory, whatever reads them."""


class Target(NamedTuple):
    costs: Costs
    device: int
    partitions: int
    is_ordered: bool
    """Whether XLA was told to add floats in the same order in every run."""


def count_bytes(type: Any) -> int:
    if not isinstance(type, ir.RankedTensorType):
        return 0
    bits = getattr(type.element_type, "width", 64)
    return math.prod(type.shape) * math.ceil(bits / 8)


def describe_place(op: Any) -> str:
    """The line of the user's program that an op comes from, after " at"."""
    place = op.location
    while isinstance(place, ir.CallSiteLoc):
        place = place.caller
    found = re.search(r'"([^"]+)":(\d+):', str(place))
    return f" at {found[1]}:{found[2]}" if found else ""


def _would_fuse(value: Any) -> bool:
    """Whether XLA would compute an operand of its own scatter on the fly."""
    if not isinstance(value, ir.OpResult) or len(list(value.uses)) > 1:
        return False
    dialect, _, name = value.owner.operation.name.partition(".")
    if name == "reshape":
        return _would_fuse(value.owner.operands[0])
    return dialect == "stablehlo" and name not in _NOT_FUSED


class Cut:
    def __init__(self, op: Any) -> None:
        fields = op.attributes["cut"]
        self.op, self.source = op, fields["source"].value
        self.numbers: list[int] = list(fields["numbers"])
        self.names: list[str] = [name.value for name in fields["names"]]
        self.kind: str = fields["kind"].value
        self.loops: list[int] = list(fields["loops"])
        self.fixed_loops = set(fields["fixed_loops"])
        self.operand_loops = [list(loops) for loops in fields["operand_loops"]]
        self.result_loops: list[int] = list(fields["result_loops"])
        self.bins: int = fields["bins"].value
        self.in_place: int = fields["in_place"].value
        self.counts, self.gathers = fields["counts"].value, fields["gathers"].value
        self.searches: list[int] = list(fields["searches"])
        self.temporaries = Overhead(
            fields["temporaries"].value, 2 * fields["temporary_bytes"].value
        )
        self.plan = ""

    def __str__(self) -> str:
        return f"JAX's {self.names[0]}{describe_place(self.op)}"

    def is_histogram(self) -> bool:
        return self.kind in ("add", "min", "max")

    def resize(self, loops: list[int]) -> None:
        """Makes it the work of one shard."""
        self.source, self.loops = _native.resize_cut(self.source, loops), loops

    def get_types(self) -> list[Any]:
        """Those of a shard's operands, and then of its result."""
        values = [*self.op.operands, self.op.result]
        return [
            ir.RankedTensorType.get(
                [
                    size if loop == NO_LOOP else self.loops[loop]
                    for size, loop in zip(value.type.shape, loops)
                ],
                value.type.element_type,
            )
            for value, loops in zip(values, [*self.operand_loops, self.result_loops])
        ]

    def get_code(self) -> Code:
        # A count weighs its scratch memory against the usual limit.
        *_, result = self.get_types()
        is_count = self.is_histogram() and self._get_width(result.shape) == 1
        return Code(self.source, "", self.plan, 0 if is_count else _NO_LIMIT)

    def get_words(self) -> bytes:
        types = self.get_types()[: None if self.in_place < 0 else -1]
        return b"".join(pack_layout(type.shape) for type in types)

    def _get_width(self, shape: Sequence[int]) -> int:
        binned = [dim for dim, loop in enumerate(self.result_loops) if loop == NO_LOOP]
        return math.prod(shape[binned[-1] + 1 :]) if binned else 1

    def _find_overhead(self) -> Overhead:
        launches, moved = self.temporaries
        elements, (*operands, _) = math.prod(self.loops), self.get_types()
        if self.is_histogram():
            for value, type in zip(self.op.operands, operands):
                if _would_fuse(value) and count_bytes(type) >= elements:
                    launches, moved = launches + 1, moved + 2 * count_bytes(type)
        for edges in self.searches:
            if "while" in self.names:
                launches -= edges.bit_length()
                moved -= edges.bit_length() * elements * _BYTES_PER_STEP
            else:
                # A comparison takes about as long as moving a byte.
                moved -= edges * elements
        if self.op.parent.name == "stablehlo.if" and self.kind == "sort":
            launches += _LAUNCHES_PER_WAIT
        return Overhead(launches, moved)

    def _name_scatter(self, result: Any) -> str:
        width = self._get_width(result.shape)
        op = "counts" if self.counts and width == 1 else "sums"
        if self.names[0] == "reduce":
            return "one_hot"
        if width == 1 and self.result_loops[:1] not in ([], [NO_LOOP]):
            return f"scatter: {op} of a batch"
        if isinstance(result.element_type, ir.F16Type | ir.BF16Type):
            return f"scatter: half sums of width {round_width(width)}"
        gathered = ", gathered" * (self.gathers and width > 1)
        return f"scatter: {op} of width {round_width(width)}{gathered}"

    def _describe_work(self) -> Work:
        elements, (*_, result) = math.prod(self.loops), self.get_types()
        work = functools.partial(Work, elements=elements, extra=self._find_overhead())
        if self.is_histogram():
            return work(self._name_scatter(result), span=math.prod(result.shape))
        if self.kind == "search":
            # Of the measured ops, this one too bins each sample in one pass.
            return work("histc", span=max(self.searches))
        if self.kind == "sort":
            return work("sort", span=self.bins)
        require(self.kind == "quantile", "XLA's own is as fast")
        *entries, ranks = result.shape
        last = len(self.loops) - 1
        are_rows = any(loops[-1:] == [last] for loops in self.operand_loops)
        # Most quantiles lie between two ranks.
        fractions = round_fractions(math.ceil(ranks / 2))
        kind = f"quantile: {fractions} of {'rows' if are_rows else 'columns'}"
        return work(kind, span=elements // math.prod(entries))

    def _has_room(self, target: Target, in_use: int) -> bool:
        try:
            program = self.get_code().compile(target.device)
            added = program.get_scratch_bytes(self.get_words())
        except (ValueError, RuntimeError) as error:
            raise Declined(str(error).strip()) from None
        # XLA's own sorts need copies too, and a count has its scratch limit.
        *_, result = types = self.get_types()
        is_exempt = not self.is_histogram() or self._get_width(result.shape) == 1
        in_use = max(in_use, sum(map(count_bytes, types)))
        return is_exempt or target.costs.has_room(added, in_use)

    def weigh(self, target: Target, in_use: int) -> str:
        """Says why it is taken, or raises `Declined`. `in_use` is in bytes."""
        is_float_sum = self.kind == "add" and isinstance(
            self.op.result.type.element_type, ir.FloatType
        )
        require(
            not (target.is_ordered and is_float_sum),
            "XLA is set to add floats in a fixed order",
        )
        costs = target.costs
        work = Work("", 0) if costs.takes_all else self._describe_work()
        # As in eager PyTorch, and unlike Inductor, XLA adds one half at a time.
        reason = costs._replace(is_compiled="half" not in work.kind).weigh(work)
        if not self._has_room(target, in_use):
            self.plan = "scratch=small"
            require(self._has_room(target, in_use), "histo would need too much memory")
        return reason + "; its search is fused into it" * (
            bool(self.searches) and self.kind != "search"
        )
