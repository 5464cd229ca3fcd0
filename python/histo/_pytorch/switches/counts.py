"""The rules for `histc`, `bincount` and `unique`."""

import builtins
from typing import Any

import torch

import histo
from histo._core.dtypes import Array, get_name
from histo._core.requests import MOST_BINS, Count, Extremes, Step
from histo._native import Faults
from histo._pytorch.backend import for_device
from histo._pytorch.private import get_hint
from histo._pytorch.switches.costs import Costs, Overhead, Work
from histo._pytorch.switches.rules import (
    INTEGERS,
    REALS,
    Taken,
    require,
    require_any_order,
)

_UNKNOWN_BINS = 2**16
"""The length of a `bincount` is taken to be at least this, as only its ids tell."""
_FEW_VALUES, _SAMPLES_PER_VALUE = 2**12, 4
"""`unique` counts a range of so few values, or one with so many samples for each."""


def run_histc(input: Array, bins: int = 100, min: Any = 0, max: Any = 0) -> Array:
    counts = histo.histc(input, bins, min, max)
    return counts if counts.dtype is input.dtype else counts.to(input.dtype)


def histc(
    costs: Costs,
    input: Array,
    bins: int = 100,
    min: Any = 0,
    max: Any = 0,
    *,
    out: Array = None,
    extra: Overhead = Overhead(),  # noqa: B008 (it is immutable)
) -> Taken:
    require(
        input.dtype in REALS or input.is_cuda and input.dtype in INTEGERS,
        "PyTorch refuses the dtype",
    )
    require(
        type(bins) is int and 0 < bins <= MOST_BINS, "the bins are not a plain number"
    )
    require({type(min), type(max)} <= {int, float}, "the bounds are not plain numbers")
    if input.dtype not in REALS:
        # PyTorch divides integers, which a double does exactly only for small ones.
        limit = builtins.min(torch.iinfo(input.dtype).max, 2**50 // bins)
        is_whole = min % 1 == max % 1 == 0
        require(
            is_whole and 0 <= min < max <= limit, "integers need small, whole bounds"
        )
    require_any_order()
    kind = "histc" if min != max else "histc: no range"
    reason = costs.weigh(Work(kind, get_hint(input.numel()), bins, extra))
    if out is None:
        return Taken(reason, lambda input, *rest: run_histc(input.detach(), *rest))
    form = (bins,), input.dtype, input.device
    require((out.shape, out.dtype, out.device) == form, "`out` must change")
    return Taken(
        reason, lambda input, *rest, out: out.copy_(run_histc(input.detach(), *rest))
    )


def run_bincount(input: Array, weights: Array = None, minlength: int = 0) -> Array:
    if weights is None:
        return histo.bincount(input, minlength=minlength)
    require(len(input), "PyTorch gives integers if there are no ids")
    return histo.bincount(input, weights.detach(), minlength, dtype=weights.dtype)


def bincount(
    costs: Costs,
    input: Array,
    weights: Array = None,
    minlength: int = 0,
    *,
    extra: Overhead = Overhead(),  # noqa: B008 (it is immutable)
) -> Taken:
    require(input.dtype in INTEGERS and input.ndim == 1, "PyTorch refuses the ids")
    if weights is not None:
        require(weights.dtype in REALS, "the weights are not plain floats")
        require_any_order()
    kind = "bincount" if weights is None else "bincount: weights"
    bins = get_hint(minlength) or _UNKNOWN_BINS
    reason = costs.weigh(Work(kind, get_hint(input.numel()), bins, extra))
    return Taken(reason, run_bincount)


def _run_unique(
    input: Array, sorted: bool = True, inverts: bool = False, counts: bool = False
) -> tuple[Array, Array, Array]:
    backend, samples = for_device(input.device), [input]
    least, greatest = torch.iinfo(input.dtype).min, torch.iinfo(input.dtype).max
    if input.itemsize > 2:
        find = backend.prepare(Extremes(dtype="int64"))
        least, greatest = find.launch(
            samples, (), (), (), Faults.IGNORED, None
        ).tolist()
        most = max(_FEW_VALUES, input.numel() // _SAMPLES_PER_VALUE)
        require(0 <= greatest - least < most, "its values are in no small range")
    # A range that starts a little above 0 needs no shift.
    least = 0 if 0 <= least <= _FEW_VALUES else least
    request = Count(dtype="int64")
    if least:
        samples.append(input.new_full((), least, dtype=torch.int64))
        steps = Step("input", get_name(input.dtype)), Step("convert", "int64", (0,))
        steps += Step("input", "int64"), Step("sub", "int64", (1, 2))  # type: ignore[assignment]
        request = Count(dtype="int64", producer=steps)
    bins = (greatest - least + 1,)
    totals = backend.prepare(request).launch(
        samples, bins, (), (), Faults.IGNORED, None
    )

    places = totals.nonzero().view(-1)
    values = (places + least if least else places).to(input.dtype)
    inverse = places.new_empty(0)
    if inverts:
        ids = input.long() - least if least or input.itemsize < 4 else input
        numbers = (totals != 0).cumsum(0).sub_(1)
        inverse = numbers.index_select(0, ids.reshape(-1)).view(input.shape)
    return values, inverse, totals[places] if counts else places.new_empty(0)


def unique(
    costs: Costs,
    input: Array,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
) -> Taken:
    require(input.dtype in INTEGERS, "its values are not integers")
    elements = get_hint(input.numel())
    require(input.ndim and elements, "there are no samples, or no axes")
    kind = "unique: inverse" if return_inverse else "unique"
    # The search for the range is a launch and a wait, which takes as long as two more.
    risk = Overhead(3, elements * input.itemsize) if input.itemsize > 2 else Overhead()
    return Taken(costs.weigh(Work(kind, elements, risk=risk)), _run_unique)
