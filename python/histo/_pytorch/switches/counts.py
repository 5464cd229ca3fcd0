"""The rules for `histc`, `bincount` and `unique`.

The functions that run them take a list of arrays and a producer, which makes the
samples of those. With no producer, the one array holds the samples.
"""

import builtins
import functools
from collections.abc import Callable
from typing import Any, TypeAlias

import torch

from histo._core.costs import NO_OVERHEAD, Costs, Declined, Overhead, Work, require
from histo._core.dtypes import Array, get_name, get_precision
from histo._core.eager import MOST_PLANS
from histo._core.requests import MOST_BINS, Binning, Count, Extremes, Step
from histo._core.stages import MOST_CONVERTED
from histo._functions.counting import FEW_ON_GPU, FEW_SAMPLES
from histo._functions.histc import check_range
from histo._native import Faults
from histo._pytorch.backend import TORCH_DTYPES, for_device
from histo._pytorch.private import are_equal, get_hint
from histo._pytorch.switches.rules import INTEGERS, REALS, Taken, require_any_order

Producer: TypeAlias = tuple[Step, ...]

_UNKNOWN_BINS = 2**16
"""A `bincount` with no `minlength` is weighed as if it had so many."""
_FEW_VALUES, _SAMPLES_PER_VALUE = 2**12, 4
"""`unique` counts a range of so few values, or one with so many samples for each."""


@functools.lru_cache(MOST_PLANS)
def _prepare(device: torch.device, kind: Any, **fields: Any) -> Callable[..., Any]:
    """It takes the arrays, the sizes and the numbers."""
    launch = for_device(device).prepare(kind(**fields)).launch
    return lambda *operands: launch(*operands, (), Faults.IGNORED, None)


def _find_extremes(arrays: list[Array], producer: Producer = ()) -> list[int]:
    find = _prepare(arrays[0].device, Extremes, dtype="int64", producer=producer)
    return find(arrays, (), ()).tolist()  # type: ignore[no-any-return]


def run_histc(
    arrays: list[Array], producer: Producer, bins: int = 100, min: Any = 0, max: Any = 0
) -> Array:
    first, samples = arrays[0], arrays[0].numel()
    dtype = producer[-1].dtype if producer else get_name(first.dtype)
    precision, total, counter = get_precision(dtype), dtype, ""
    if samples > (FEW_ON_GPU if first.is_cuda else FEW_SAMPLES) or "int" in dtype:
        # Integers count faster than floats, and never stop growing.
        counter = "int32" if samples < 2**31 else "int64"
        if "int" in dtype or bins > MOST_CONVERTED:
            total, counter = counter, ""
    binning = Binning("histc", precision, "numbers" if min != max else "found")
    count = _prepare(
        first.device,
        Count,
        dtype=total,
        counter=counter,
        binnings=(binning,),
        producer=producer,
    )
    if min != max:
        check_range("`min` and `max`", min, max, precision)
        counts = count(arrays, (bins,), (min, max))
    else:
        counts, extremes = count(arrays, (bins,), ())
        check_range("`input`", *extremes.tolist(), precision)  # type: ignore[call-arg]
    return counts if total is dtype else counts.to(TORCH_DTYPES[dtype])


def histc(
    costs: Costs,
    input: Array,
    bins: int = 100,
    min: Any = 0,
    max: Any = 0,
    *,
    out: Array = None,
    extra: Overhead = NO_OVERHEAD,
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
    require(elements := get_hint(input.numel()), "there are no samples")
    require_any_order()
    kind = "histc" if min != max else "histc: no range"
    reason = costs.weigh(Work(kind, elements, bins, extra))
    if out is None:
        return Taken(reason, lambda input, *rest: run_histc([input], (), *rest))
    form = (bins,), input.dtype, input.device
    require((out.shape, out.dtype, out.device) == form, "`out` must change")
    return Taken(
        reason, lambda input, *rest, out: out.copy_(run_histc([input], (), *rest))
    )


def run_bincount(
    arrays: list[Array], producer: Producer, weights: Array = None, minlength: int = 0
) -> Array:
    least, greatest = _find_extremes(arrays, producer) if arrays[0].numel() else (0, -1)
    if least < 0 or minlength < 0:
        raise RuntimeError("bincount only supports 1-d non-negative integral inputs.")
    if (bins := max(greatest + 1, minlength)) > MOST_BINS:
        raise Declined("it has too many bins")
    if greatest < 0:
        return arrays[0].new_zeros(bins, dtype=torch.int64)
    if weights is None:
        count = _prepare(arrays[0].device, Count, dtype="int64", producer=producer)
        return count(arrays, (bins,), ())
    count = _prepare(weights.device, Count, dtype=get_name(weights.dtype), weights=1)
    return count([*arrays, weights], (bins,), ())


def bincount(
    costs: Costs,
    input: Array,
    weights: Array = None,
    minlength: int = 0,
    *,
    extra: Overhead = NO_OVERHEAD,
) -> Taken:
    require(input.dtype in INTEGERS and input.ndim == 1, "PyTorch refuses the ids")
    if weights is not None:
        require(weights.dtype in REALS, "the weights are not plain floats")
        is_alike = weights.device == input.device and are_equal(
            weights.shape, input.shape
        )
        require(is_alike, "PyTorch refuses the weights")
        require_any_order()
    kind = "bincount" if weights is None else "bincount: weights"
    bins = get_hint(minlength) or _UNKNOWN_BINS
    reason = costs.weigh(Work(kind, get_hint(input.numel()), bins, extra))
    return Taken(reason, lambda input, *rest: run_bincount([input], (), *rest))


def _run_unique(
    input: Array, sorted: bool = True, inverts: bool = False, counts: bool = False
) -> tuple[Array, Array, Array]:
    arrays, producer = [input], list[Step]()
    least, greatest = torch.iinfo(input.dtype).min, torch.iinfo(input.dtype).max
    if input.itemsize > 2:
        least, greatest = _find_extremes(arrays)
        most = max(_FEW_VALUES, input.numel() // _SAMPLES_PER_VALUE)
        require(0 <= greatest - least < most, "its values are in no small range")
    # A range that starts a little above 0 needs no shift.
    if least := 0 if 0 <= least <= _FEW_VALUES else least:
        arrays.append(input.new_full((), least, dtype=torch.int64))
        producer += [Step("input", get_name(input.dtype)), Step("input", "int64")]
        producer += [Step("convert", "int64", (0,)), Step("sub", "int64", (2, 1))]
    count = _prepare(input.device, Count, dtype="int64", producer=tuple(producer))
    totals = count(arrays, (greatest - least + 1,), ())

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
    risk = Overhead(3, elements * input.itemsize) if input.itemsize > 2 else NO_OVERHEAD
    return Taken(costs.weigh(Work(kind, elements, risk=risk)), _run_unique)
