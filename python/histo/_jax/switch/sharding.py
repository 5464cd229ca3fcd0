"""Runs a cut on each device's own shard.

XLA would gather all the operands of a custom call on every device. So this asks Shardy
how they will be sharded, and wraps the call as `shard_map` would.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from jax.extend.mlir import ir, passmanager
from jax.extend.mlir.dialects import sdy, stablehlo

from histo._core.costs import require
from histo._jax.switch.calls import create_call
from histo._jax.switch.cuts import NO_LOOP, Cut

_NUMBER = "histo_cut"
_COMBINERS = {"add": "add", "min": "minimum", "max": "maximum"}


class Division(NamedTuple):
    """How the devices share the loops of a cut."""

    mesh: str
    sizes: dict[str, int]
    """Those of the mesh's axes."""
    axes: list[list[str]]
    """For each loop, those that it is divided along."""


def fold_constraint(op: Any) -> None:
    """On some meshes, JAX constrains the result of every op, which hides each from
    the next. The same sharding can be an attribute of the op."""
    (value,) = op.operands
    if value.type.rank:
        if not isinstance(value, ir.OpResult) or len(list(value.uses)) > 1:
            return
        source = value.owner.operation
        if not source.name.startswith("stablehlo.") or len(source.results) > 1:
            return
        each = sdy.TensorShardingPerValueAttr.get([op.attributes["sharding"]])
        source.attributes["sdy.sharding"] = each
    op.result.replace_all_uses_with(value)
    op.erase()


def _write_rule(cut: Cut) -> Any:
    """As in einsum, dimensions with one factor are sharded alike."""
    factors, mappings = list(cut.loops), list[list[int]]()
    values = [*cut.op.operands, cut.op.result]
    every = [*cut.operand_loops, cut.result_loops]
    for position, (value, loops) in enumerate(zip(values, every)):
        if position == len(cut.operand_loops) and cut.in_place >= 0:
            mappings.append(mappings[cut.in_place])
            continue
        dims = []
        for size, loop in zip(value.type.shape, loops):
            dims.append(len(factors) if loop == NO_LOOP else loop)
            factors += [size] * (loop == NO_LOOP)
        mappings.append(dims)
    # Shardy's text names the factors i to z, and then z_1 and so on, with no gap.
    used = sorted({factor for own in mappings for factor in own})
    names = {
        factor: chr(ord("i") + n) if n < 18 else f"z_{n - 17}"
        for n, factor in enumerate(used)
    }
    *operands, result = (f"[{', '.join(names[n] for n in own)}]" for own in mappings)
    sizes = ", ".join(f"{names[n]}={factors[n]}" for n in used)
    rule = f"({', '.join(operands)})->({result}) {{{sizes}}}, custom"
    return ir.Attribute.parse(f"#sdy.op_sharding_rule<{rule}>")


def _find_sharding(value: Any) -> Any:
    """It is None for a value that every device has whole."""
    if isinstance(value, ir.OpResult):
        attributes = value.owner.attributes
        for name in ("sdy.sharding", "out_shardings"):
            if name in attributes:
                whole = sdy.TensorShardingPerValueAttr(attributes[name])
                return sdy.TensorShardingAttr(whole.shardings[value.result_number])
        if "sharding" in attributes:
            return sdy.TensorShardingAttr(attributes["sharding"])
        return None
    owner, number = value.owner.owner.operation, value.arg_number
    if owner.name == "stablehlo.while":
        return _find_sharding(owner.results[number])
    if owner.name == "func.func" and "arg_attrs" in owner.attributes:
        attributes = owner.attributes["arg_attrs"][number]
        if "sdy.sharding" in attributes:
            return sdy.TensorShardingAttr(attributes["sdy.sharding"])
    return None


def propagate(module: Any, cuts: Sequence[Cut]) -> list[list[Any]]:
    """For each cut, the shardings of its operands and then of its result."""
    for number, cut in enumerate(cuts):
        cut.op.attributes["sdy.sharding_rule"] = _write_rule(cut)
        cut.op.attributes[_NUMBER] = ir.StringAttr.get(str(number))
    found: list[list[Any]] = [[] for _ in cuts]

    def visit(op: Any) -> Any:
        if _NUMBER in op.attributes:
            shardings = [*map(_find_sharding, [*op.operands, op.result])]
            found[int(op.attributes[_NUMBER].value)] = shardings
        return ir.WalkResult.ADVANCE

    copy = module.operation.clone()
    passmanager.PassManager.parse("builtin.module(sdy-propagation-pipeline)").run(copy)
    copy.walk(visit)
    return found


def divide(module: Any, cut: Cut, shardings: Sequence[Any]) -> Division | None:
    """It is None if no operand is sharded, and raises `Declined` if histo cannot
    follow the shards."""
    axes: list[list[str]] = [[] for _ in cut.loops]
    meshes = set()
    for sharding, loops in zip(shardings, [*cut.operand_loops, cut.result_loops]):
        for dim, loop in zip(sharding.dimension_shardings if sharding else (), loops):
            own = [*map(sdy.AxisRefAttr, sdy.DimensionShardingAttr(dim).axes)]
            if not own:
                continue
            # Every device has to have all of a table, as with XLA's own gather.
            if loop == NO_LOOP:
                require(loops is not cut.result_loops, "its result is sharded by bin")
                continue
            is_whole = not any(axis.sub_axis_info for axis in own)
            is_free = loop not in cut.fixed_loops and (
                cut.is_histogram() or loop in cut.result_loops
            )
            require(is_whole and is_free, "histo cannot follow its shards")
            used = {name for names in axes for name in names}
            axes[loop] = axes[loop] or [a.name for a in own if a.name not in used]
            meshes.add(sharding.mesh_or_ref)
    if not meshes:
        return None
    name, *others = meshes
    require(not others, "its operands are on different meshes")
    mesh = sdy.MeshAttr(ir.SymbolTable(module.operation)[name.value].attributes["mesh"])
    require(not list(mesh.device_ids), "its mesh has an order of its own")
    sizes = {axis.name: axis.size for axis in map(sdy.MeshAxisAttr, mesh.axes)}
    shards = [math.prod(sizes[axis] for axis in own) for own in axes]
    is_even = not any(size % count for size, count in zip(cut.loops, shards))
    require(is_even, "its shards are of different sizes")
    cut.resize([size // count for size, count in zip(cut.loops, shards)])
    return Division(name.value, sizes, axes)


def _shard(division: Division, every: Sequence[Sequence[int]]) -> Any:
    def shard_dim(loop: int) -> Any:
        names = [] if loop == NO_LOOP else division.axes[loop]
        axes = [sdy.AxisRefAttr.get(name) for name in names]
        return sdy.DimensionShardingAttr.get(axes, is_closed=True)

    return sdy.TensorShardingPerValueAttr.get(
        [
            sdy.TensorShardingAttr.get(division.mesh, [*map(shard_dim, loops)])
            for loops in every
        ]
    )


def _combine(cut: Cut, x: Any, y: Any) -> Any:
    return getattr(stablehlo, _COMBINERS[cut.kind])(x, y)


def _combine_shards(cut: Cut, division: Division, axes: list[str], part: Any) -> Any:
    names, sizes = list(division.sizes), list(division.sizes.values())
    devices = np.arange(math.prod(sizes), dtype=np.int64).reshape(sizes)
    last = np.moveaxis(devices, [*map(names.index, axes)], range(-len(axes), 0))
    groups = last.reshape(-1, math.prod(division.sizes[axis] for axis in axes))
    total = stablehlo.AllReduceOp(
        [part.type],
        [part],
        ir.DenseElementsAttr.get(np.ascontiguousarray(groups)),
        channel_handle=stablehlo.ChannelHandle.get(handle=1, type=1),
        use_global_device_ids=True,
    )
    scalar = ir.RankedTensorType.get([], part.type.element_type)
    body = total.regions[0].blocks.append(scalar, scalar)
    with ir.InsertionPoint(body):
        stablehlo.return_([_combine(cut, *body.arguments)])
    return total.result


def create_sharded_call(cut: Cut, division: Division) -> Any:
    """Inserts the calls of all the shards, and gives their result."""
    divided = [axis for axis in division.sizes if any(axis in a for a in division.axes)]
    counted = [
        axis
        for loop, axes in enumerate(division.axes)
        for axis in axes * (loop not in cut.result_loops)
    ]
    manual = sdy.ManualComputationOp(
        [cut.op.result.type],
        list(cut.op.operands),
        _shard(division, cut.operand_loops),
        _shard(division, [cut.result_loops]),
        sdy.ManualAxesAttr.get(ir.ArrayAttr.get([*map(ir.StringAttr.get, divided)])),
    )
    body = manual.regions[0].blocks.append(*cut.get_types()[:-1])
    with ir.InsertionPoint(body):
        operands, old = list(body.arguments), None
        # Every shard would add the old totals. A minimum or a maximum can repeat them.
        if counted and cut.in_place >= 0 and cut.kind == "add":
            old = operands[cut.in_place]
            zero = stablehlo.constant(ir.DenseElementsAttr.get(np.array(False)))
            zero = stablehlo.convert(
                ir.RankedTensorType.get([], old.type.element_type), zero
            )
            operands[cut.in_place] = stablehlo.broadcast_in_dim(old.type, zero, [])
        result = create_call(cut, operands)
        if counted:
            result = _combine_shards(cut, division, counted, result)
        sdy.ReturnOp([result if old is None else _combine(cut, old, result)])
    return manual.result
