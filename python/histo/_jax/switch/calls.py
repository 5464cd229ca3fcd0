"""Turns a cut into the custom call that XLA runs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from jax.extend.mlir import ir
from jax.extend.mlir.dialects import stablehlo

from histo._jax import xla
from histo._jax.switch.cuts import Cut
from histo._native import Faults

_TYPED_FFI = 4


def _lay_out(types: Sequence[Any]) -> Any:
    """Row-major."""
    orders = (np.arange(type.rank, dtype=np.int64)[::-1].copy() for type in types)
    index = ir.IndexType.get()
    return ir.ArrayAttr.get([ir.DenseElementsAttr.get(o, type=index) for o in orders])


def create_call(cut: Cut, operands: Sequence[Any]) -> Any:
    """Inserts the call for one shard, and gives its result."""
    code, i64 = cut.get_code(), ir.IntegerType.get_signless(64)
    *inputs, result = cut.get_types()
    words = np.frombuffer(cut.get_words(), np.int64)
    settings = {
        "source": ir.StringAttr.get(code.source),
        "function": ir.StringAttr.get(code.function),
        "plan": ir.StringAttr.get(code.plan),
        "scratch_limit": ir.IntegerAttr.get(i64, code.scratch_limit),
        # Raising makes only edges and ranks that are valid.
        "faults": ir.IntegerAttr.get(i64, int(Faults.IGNORED)),
        "words": ir.DenseI64ArrayAttr.get(words.tolist()),
    }
    aliases = [
        stablehlo.OutputOperandAlias.get([], operand, [])
        for operand in [cut.in_place] * (cut.in_place >= 0)
    ]
    return stablehlo.CustomCallOp(
        [result],
        operands,
        xla.TARGET,
        backend_config=ir.DictAttr.get(settings),
        api_version=ir.IntegerAttr.get(ir.IntegerType.get_signless(32), _TYPED_FFI),
        operand_layouts=_lay_out(inputs),
        result_layouts=_lay_out([result]),
        output_operand_aliases=ir.ArrayAttr.get(aliases),
    ).result
