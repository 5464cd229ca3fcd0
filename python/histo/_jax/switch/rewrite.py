"""Has the compiler cut the histograms out of a module, and keeps those that win.

jaxlib has an MLIR of its own, so a module goes to histo and back as text.
"""

import math
from typing import Any

from jax.extend.mlir import ir

from histo import _native
from histo._core.code import notes
from histo._core.costs import SIZES, Declined, require, say_too_few
from histo._jax.switch import sharding
from histo._jax.switch.calls import create_call
from histo._jax.switch.cuts import Cut, Target, count_bytes, describe_place

_CONSTANT = "histo_constant"
_LARGEST_PRINTED_BYTES = 1024


def _find(root: Any, *names: str) -> list[Any]:
    found = []

    def visit(op: Any) -> Any:
        if op.name in names:
            found.append(op)
        return ir.WalkResult.ADVANCE

    root.operation.walk(visit)
    return found


def _count_elements(op: Any) -> int:
    types = (value.type for value in op.operands)
    shapes = [type.shape for type in types if isinstance(type, ir.RankedTensorType)]
    return max(map(math.prod, shapes), default=0)


def _has_work(module: Any, target: Target, said: list[str]) -> bool:
    """Most modules have none, and are spared the trip through text."""
    certain = _find(module, "stablehlo.scatter", "stablehlo.sort")
    # A loop may be a search, and so may a sum of comparisons.
    possible = _find(module, "stablehlo.while", "stablehlo.reduce")
    if not (certain or possible and _find(module, "stablehlo.compare")):
        return False
    fewest = 0 if target.costs.takes_all else 2 ** SIZES[0]
    if max(map(_count_elements, certain + possible)) >= fewest:
        return True
    for op in certain:
        name, reason = op.name.partition(".")[2], say_too_few(_count_elements(op))
        said.append(f"Left JAX's {name}{describe_place(op)}: {reason}.")
    return False


def _print(module: Any, said: list[str]) -> tuple[str, list[Any]]:
    """The text, and the values of the large constants that it leaves out."""
    copy, values = module.operation.clone(), list[Any]()
    for op in _find(copy, "sdy.sharding_constraint"):
        sharding.fold_constraint(op)
    for op in _find(copy, "stablehlo.scatter"):
        if "unique_indices" in op.attributes and op.attributes["unique_indices"].value:
            op.attributes["histo.keep"] = ir.UnitAttr.get()
            said.append(f"Left JAX's scatter{describe_place(op)}: no bin repeats.")
    for op in _find(copy, "stablehlo.constant"):
        type = op.result.type
        is_real = isinstance(type.element_type, ir.IntegerType | ir.FloatType)
        if not is_real or count_bytes(type) <= _LARGEST_PRINTED_BYTES:
            continue
        if not getattr(value := op.attributes["value"], "is_splat", False):
            op.attributes[_CONSTANT] = ir.StringAttr.get(str(len(values)))
            values.append(value)
            elided = f"dense_resource<__elided__> : {type}"
            op.attributes["value"] = ir.Attribute.parse(elided)
    return copy.get_asm(print_generic_op_form=True, enable_debug_info=True), values


def _parse(text: str, values: list[Any]) -> Any:
    module = ir.Module.parse(text)
    for op in _find(module, "stablehlo.constant"):
        if _CONSTANT in op.attributes:
            op.attributes["value"] = values[int(op.attributes[_CONSTANT].value)]
            del op.attributes[_CONSTANT]
    return module


def _count_live_bytes(module: Any, target: Target) -> int:
    """A device has its part of the arguments and the results, at the least."""
    main = ir.SymbolTable(module.operation)["main"].attributes["function_type"].value
    return sum(map(count_bytes, [*main.inputs, *main.results])) // target.partitions


def _take_cuts(module: Any, target: Target, kept: list[int], said: list[Any]) -> int:
    """Gives the number of cuts. Unless it adds to `kept`, they are now calls."""
    calls = _find(module, "stablehlo.custom_call")
    cuts = [Cut(op) for op in calls if "cut" in op.attributes]
    has_mesh = target.partitions > 1 and bool(_find(module, "sdy.mesh"))
    shardings = sharding.propagate(module, cuts) if has_mesh and cuts else None
    in_use, taken = _count_live_bytes(module, target), []
    for number, cut in enumerate(cuts):
        try:
            require(
                has_mesh or target.partitions == 1, "histo needs Shardy to shard it"
            )
            division = shardings and sharding.divide(module, cut, shardings[number])
            taken.append((cut, division, cut.weigh(target, in_use)))
        except Declined as reason:
            kept.append(cut.numbers[0])
            said.append(f"Left {cut}: {reason}.")
    for cut, division, why in taken if len(taken) == len(cuts) else ():
        said.append(f"Took {cut}: {why}.")
        said.append((cut.get_code(), cut.get_words(), target.device))
        with ir.InsertionPoint(cut.op), cut.op.location:
            if division:
                result = sharding.create_sharded_call(cut, division)
            else:
                result = create_call(cut, list(cut.op.operands))
        cut.op.result.replace_all_uses_with(result)
        cut.op.erase()
    return len(cuts)


def _rewrite(module: Any, target: Target, said: list[Any]) -> Any:
    source, values = _print(module, said)
    kept: list[int] = []
    # An op that stays changes what fuses into the others, so they are cut anew.
    while True:
        try:
            text, remarks = _native.cut_for_xla(source, kept, target.partitions > 1)
        except _native.CompileError as error:
            said.append(f"Left a module that histo cannot read: {error}")
            return module
        rewritten, before = _parse(text, values), len(kept)
        cuts = _take_cuts(rewritten, target, kept, said)
        if len(kept) == before:
            said += [f"Left an op, {remark}." for remark in remarks.splitlines()]
            return rewritten if cuts else module


def rewrite(module: Any, target: Target) -> Any:
    """A new module, or the same one if histo takes nothing."""
    said: list[Any] = []
    with module.context, ir.Location.unknown():
        if _has_work(module, target, said):
            module = _rewrite(module, target, said)
    if (noted := notes.get()) is not None:
        noted += said
    return module
