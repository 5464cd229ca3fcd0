"""JAX's forms of a program, as text that histo can read."""

from collections.abc import Collection, Sequence
from typing import Any

import jax
import numpy as np
from jax.extend.mlir import (
    deserialize_portable_artifact,
    ir,
    refine_polymorphic_shapes,
)
from jax.extend.mlir.dialects import func
from jax.interpreters.mlir import dtype_to_ir_type, make_ir_context, module_to_bytecode

from histo._core.dtypes import Shape
from histo._jax import private
from histo._native import CompileError


def _restore_arguments(
    module: Any, avals: Sequence[Any], used: Collection[int]
) -> None:
    """JAX drops the arguments that a function ignores, but its callers pass them."""
    if len(used) == len(avals):
        return
    inner = ir.SymbolTable(module.operation)["main"]
    inner.attributes["sym_name"] = ir.StringAttr.get("main.used")
    inner.attributes["sym_visibility"] = ir.StringAttr.get("private")
    types = [ir.RankedTensorType.get(a.shape, dtype_to_ir_type(a.dtype)) for a in avals]
    with ir.InsertionPoint(module.body):
        main = func.FuncOp("main", (types, inner.type.results))
    with ir.InsertionPoint(main.add_entry_block()):
        passed = [main.arguments[position] for position in sorted(used)]
        func.ReturnOp(list(func.CallOp(inner, passed).results))


def _read_lowered(lowered: Any) -> Any:
    bytecode = module_to_bytecode(lowered.compiler_ir())
    # A call of an export with symbolic shapes still has those.
    module = ir.Module.parse(refine_polymorphic_shapes(bytecode))
    avals = jax.tree.leaves(lowered.in_avals)
    _restore_arguments(module, avals, private.find_used_arguments(lowered))
    return module


def _read(source: Any) -> Any:
    if isinstance(source, jax.stages.Lowered):
        return _read_lowered(source)
    if isinstance(source, jax.export.Exported):
        module = _read(source.mlir_module_serialized)
        _restore_arguments(module, source.in_avals, source.module_kept_var_idx)
        return module
    if isinstance(source, bytes) and b"StableHLO_v" in source[:32]:
        return deserialize_portable_artifact(source, ir.Context.current)
    return ir.Module.parse(source if isinstance(source, str | bytes) else str(source))


def is_source(value: object) -> bool:
    return isinstance(value, jax.stages.Lowered | jax.export.Exported | ir.Module)


def print_generically(source: Any) -> str:
    """It takes what `is_source` accepts, text and bytecode."""
    try:
        with make_ir_context(), ir.Location.unknown():
            return str(_read(source).operation.get_asm(print_generic_op_form=True))
    except (ir.MLIRError, RuntimeError) as error:
        raise CompileError(f"jaxlib cannot read the source: {error}") from None


def has_symbolic_shapes(source: Any) -> bool:
    avals = source.in_avals if isinstance(source, jax.export.Exported) else ()
    return any(jax.export.is_symbolic_dim(size) for a in avals for size in a.shape)


def specialize(exported: Any, shapes: Sequence[Shape]) -> Any:
    """Lowers an export for arguments of these shapes."""
    avals = exported.in_avals
    if len(shapes) != len(avals):
        raise TypeError(f"the program takes {len(avals)} arguments, not {len(shapes)}")
    forms = [jax.ShapeDtypeStruct(s, np.dtype(a.dtype)) for s, a in zip(shapes, avals)]
    args, kwargs = jax.tree.unflatten(exported.in_tree, forms)
    return jax.jit(exported.call).lower(*args, **kwargs)
