"""The overload of `histo::run` that programs of earlier releases hold.

It names its work in strings. `upgrade` makes today's call of them, for both versions.
"""

from typing import Any

import torch

from histo._core import requests
from histo._core.dtypes import Array, get_name
from histo._core.requests import Binning, Call
from histo._pytorch import ops


def _upgrade_rule(rule: str) -> Binning:
    name = rule.removeprefix("each-")
    if not name[-1].isdigit():
        kind: Any = name if name in ("ids", "nonzero") else "table"
        return Binning(kind, rounds_samples=name == "rounded")
    return Binning(
        "histc" if name.startswith("histc") else "edges",
        f"float{name[-2:]}",
        "numbers" if name == rule else "arrays",
        has_exact_bounds=name == "within64",
    )


def upgrade(
    arrays: list[Array],
    tables: list[Array],
    numbers: list[float],
    operation: str,
    rules: str,
    bins: list[int],
    batch: list[int],
    dtype: str,
    flow: bool,
    deterministic: bool,
    options: str = "",
) -> Call:
    words, binnings = options.split(), tuple(map(_upgrade_rule, rules.split()))
    shared: Any = {"dtype": dtype, "batch": tuple(batch), "where": "where" in words}
    combiner: Any = next((word for word in words if word in ("min", "max")), "sum")
    if operation == "extremes":
        return Call(requests.Extremes(**shared), arrays)
    if operation == "edges":
        # Version 1 gave edges no rule.
        is_narrow = get_name(arrays[0].dtype) == dtype == "float32"
        is_narrow = rules.endswith("32") if rules else is_narrow
        binning = Binning("narrow_edges" if is_narrow else "edges", "float64", "arrays")
        return Call(requests.Edges(**shared, binning=binning), arrays, [bins[0] - 1])
    if operation == "order":
        parts = tuple(p for p in requests.ORDER_PARTS if f"no-{p}" not in words)
        return Call(requests.Order(**shared, parts=parts), arrays, bins)
    if operation == "quantiles":
        method = options.partition("method-")[2].split()[0]
        nans: Any = "omit" if "omit" in words else "propagate"
        request = requests.Select(**shared, method=method, nans=nans)
        return Call(request, arrays, bins, numbers, tables)
    reduces: Any = {"combiner": combiner, "deterministic": deterministic}
    if operation == "rows":
        return Call(requests.Rows(**shared, **reduces), arrays, bins)

    if tables and binnings[0].rule == "histc":
        # Version 1 had these bounds in a table.
        binnings = (binnings[0]._replace(bounds="arrays"),)
        arrays, tables = [*arrays, *tables[0]], []
    if binnings[0].has_exact_bounds:
        # Each was two numbers: its high and its low 32 bits.
        halves, numbers = list(map(int, numbers[2:])), numbers[:2]
        exact = (high * 2**32 + low for high, low in zip(halves[::2], halves[1::2]))
        tables = [arrays[0].new_tensor(bound) for bound in exact]
    outliers = "clamp" if "clamp" in words else "flow" if flow else "drop"
    shared |= {"binnings": binnings, "outliers": outliers}
    bins = bins[: len(binnings)]
    call = Call(requests.Locate(**shared), arrays, bins, numbers, tables)
    if operation == "locate":
        return call
    reduces["weights"] = call.find_bounds() - len(binnings) - shared["where"]
    count = requests.Count(**shared, **reduces, is_stacked="stacked" in words)
    return call._replace(request=count)


_library = torch.library.Library("histo", "FRAGMENT")
_library.define(
    "run(Tensor[] arrays, Tensor[] tables, float[] bounds, str operation, str rules,"
    " int[] bins, int[] batch, str dtype, bool flow, bool deterministic,"
    ' str options="") -> Tensor'
)
_library.impl(
    "run", lambda *old: ops.call_op(upgrade(*old)), "CompositeImplicitAutograd"
)
