"""The arrays and the keywords that the counting functions share, and their count."""

import contextlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, TypeAlias

import numpy as np

from histo._core import arguments, stages
from histo._core.backend import Backend, Plan
from histo._core.dtypes import Array, get_extremes_dtype, get_name, is_float
from histo._core.frameworks import get_backend
from histo._core.host import NUMPY
from histo._core.requests import FLOW_BINS, Binning, Call, Count, Extremes, Outliers
from histo._core.stages import StandIn
from histo._functions import out as outs
from histo._functions.lists import take_list
from histo._functions.public import join_group
from histo._functions.types import ArrayLike, Axis, Total
from histo._native import Faults

IGNORED, MARKED, RAISED = Faults.IGNORED, Faults.MARKED, Faults.RAISED
Dtypes: TypeAlias = tuple[str, str]
"""Those in which totals are summed and returned, unless the keywords name another."""

_TOTALS = ("int32", "int64", "float32", "float64")
_MANY_BINS = 2**20
"""With more, a NumPy result that is mostly zeros is left in untouched pages."""
FEW_SAMPLES, FEW_ON_GPU = 2**16, 2**22
"""Up to so many samples, or up to one for each bin, counting in floats is quicker
than counting in integers and converting them."""
_EXACT_FLOAT32 = 2**24


def get_total_dtype(dtype: Any) -> str:
    with contextlib.suppress(TypeError):
        name = get_name(dtype if get_name(dtype) in _TOTALS else np.dtype(dtype))
        if name in _TOTALS:
            return name
    raise TypeError(f"`dtype` must be one of {', '.join(_TOTALS)}, not {dtype}")


def _are_stacked(weights: Any, rank: int) -> bool:
    """One list of weights has the samples' rank only as a whole."""
    if not (isinstance(weights, tuple | list) and weights and rank):
        return False
    first = weights[0]
    return rank == (first.ndim if hasattr(first, "ndim") else np.ndim(first))


@dataclass(frozen=True, eq=False)
class Spec:
    """The static part of a call, which holds no array and no size.

    Equal calls get the same one from a cache, so it is quick to look plans up by it.
    """

    dtypes: tuple[Any, ...]
    """That of each dimension's samples."""
    weight_dtype: str
    weights: int
    is_stacked: bool
    batch: tuple[int, ...] = ()
    where: bool = False
    dtype: str = ""
    outliers: Outliers = "drop"
    deterministic: bool = False


class Counting:
    """One call of a counting function, with its arrays converted and checked.

    `arrays` has the samples of each dimension, the weights, and then any mask.
    """

    axis: Axis = None
    out: Array = None

    def __init__(
        self, names: Sequence[str], samples: Any, weights: Any, each: bool, given: Any
    ) -> None:
        """The keywords that were `given` are those of `take_keywords`."""
        if each:
            samples = [take_list(names[0], samples[0], weights, given)]
            given = given | {"axis": 1}
        self.arrays = arrays = [*samples] if weights is None else [*samples, weights]
        backend = get_backend(*([*arrays, given.get("where")] if given else arrays))
        if given and given.get("group") is not None:
            backend = join_group(backend, given["group"])
        self.backend, is_stacked = backend, False
        dtypes: tuple[Any, ...] = ()
        for array in arrays:
            if not backend.is_ready(array) or dtypes and array.shape != arrays[0].shape:
                dtypes, is_stacked = self._convert(names, weights)
                break
            dtypes += (array.dtype,)
        rest = self.take_keywords(names[0], **given) if given else ()
        self.spec = self.backend.plan(_make_spec, dtypes, len(names), is_stacked, rest)

    def _convert(self, names: Sequence[str], weights: Any) -> tuple[Any, bool]:
        """Returns the new dtypes, and whether the weights are a tuple of arrays."""
        first, dimensions = self.arrays[0], len(names)
        if isinstance(first, StandIn):
            self.backend = first.backend
        else:
            first = arguments.convert(self.backend, names[0], first)
        if is_stacked := _are_stacked(weights, first.ndim):
            self.arrays[dimensions:] = weights
        backend, arrays = self.backend, [first]
        for name, value in zip_longest(names[1:], self.arrays[1:], fillvalue="weights"):
            arrays.append(array := arguments.convert(backend, name, value))
            arguments.check_same_shape(name, array, names[0], first)
        own = arrays[dimensions:]
        kinds = {arguments.check_dtype(backend, "weights", w.dtype) for w in own}
        if len(kinds) > 1:
            common = "float64" if any(map(is_float, kinds)) else "int64"
            arrays[dimensions:] = [backend.astype(array, common) for array in own]
        self.arrays = backend.share_masks(arrays) if len(arrays) > 1 else arrays
        return tuple([array.dtype for array in arrays]), is_stacked

    def take_keywords(
        self,
        name: str,
        /,
        *,
        axis: Axis = None,
        out: Array = None,
        where: ArrayLike | None = None,
        dtype: Total = None,
        flow: bool = False,
        outliers: Outliers = "drop",
        deterministic: bool = False,
        group: object = None,
    ) -> tuple[Any, ...]:
        """Returns their fields of the `Spec`. `name` is that of the samples."""
        self.axis, self.out, shape = axis, out, self.arrays[0].shape
        if where is not None:
            self.arrays.append(
                arguments.convert_where(self.backend, where, name, tuple(shape))
            )
        if flow and outliers == "clamp":
            raise ValueError("`flow` keeps the outliers, so they cannot be clamped too")
        if dtype is not None and out is not None:
            raise ValueError("`dtype` does not go with `out`, which has its own")
        batch = arguments.get_batch(axis, len(shape))
        total = "" if dtype is None else get_total_dtype(dtype)
        outliers = "flow" if flow and outliers == "drop" else outliers
        return batch, where is not None, total, outliers, deterministic

    def get_sum_dtype(self) -> str:
        """Sums are float64 as in NumPy, unless integers are added to integers."""
        if not self.spec.weights:
            return "int64"
        if self.out is None or is_float(self.spec.weight_dtype):
            return "float64"
        outs.check_out(self.backend, self.out)
        if "int" not in get_name(self.out.dtype):
            return "float64"
        return "uint64" if self.spec.weight_dtype == "uint64" else "int64"

    def get_masks(self) -> list[Array]:
        return self.arrays[-1:] * self.spec.where

    def is_traced(self) -> bool:
        return any(map(self.backend.is_traced, self.arrays))

    def find_extremes(self, dim: int, dtype: str) -> Array:
        plan = self.backend.plan(plan_extremes, dtype, self.spec.where)
        return plan([self.arrays[dim], *self.get_masks()], (), (), ())

    def count(
        self,
        binnings: tuple[Binning, ...],
        bins: Sequence[int],
        dtypes: Dtypes,
        numbers: Sequence[float] = (),
        density: bool = False,
        tables: Sequence[Array] = (),
        faults: Faults = IGNORED,
        bounds: Sequence[Array] = (),
    ) -> Any:
        """Returns what a `Count` does. The bins are without the flow bins."""
        backend, spec, out, (total, result) = self.backend, self.spec, self.out, dtypes
        arrays = [*self.arrays, *bounds] if bounds else self.arrays
        if spec.outliers == "flow":
            bins = [size + FLOW_BINS for size in bins]
        totals = math.prod(bins)
        if spec.dtype:
            result = spec.dtype
            total = result if spec.weights or "int" in result else total
        if out is not None:
            result = total
        elif result != total and not (spec.weights or density):
            total = self._choose_counter(totals, result) or total
        request, plan = backend.plan(
            _plan_count, spec, binnings, total, result, faults, density
        )
        if out is None and 0 < totals <= _MANY_BINS:
            return plan(arrays, bins, numbers, tables)

        arguments.check_bins("bins", [*bins, *[spec.weights] * spec.is_stacked])
        call = Call(request, arrays, bins, numbers, tables)
        if totals and (added := self._add_in_place(call, faults)) is not None:
            return added
        results = plan(*call[1:]) if totals else stages.run(backend, call, faults)
        if out is None:
            return results
        first, *others = results if isinstance(results, tuple) else [results]
        outs.add_to(backend, out, first, are_counts=not spec.weights)
        return (out, *others) if others else out

    def _choose_counter(self, totals: int, result: str) -> str | None:
        """The quickest dtype that is sure to hold counts which end as floats."""
        # The members of a group have to agree, whatever their sizes.
        if result not in ("float32", "float64") or not self.backend.holds_all_samples:
            return None
        if not isinstance(size := math.prod(self.arrays[0].shape), int):
            return None
        few = FEW_ON_GPU if self.backend.marks_faults else FEW_SAMPLES
        if size <= few or size <= totals and size <= _EXACT_FLOAT32:
            return result
        return "int32" if size < 2**31 else None

    def _add_in_place(self, call: Call, faults: Faults) -> Any:
        """Has the kernels add to `out`, or to free zeros, if that is safe and quick."""
        backend, out, request = self.backend, self.out, call.request
        size, are_floats = math.prod(call.arrays[0].shape), is_float(request.dtype)
        is_converted = request.counter or request.is_stacked or request.density
        if is_converted or request.may_overflow:
            return None
        if out is None:
            if backend is not NUMPY or math.prod(call.sizes) <= size:
                return None
            zeros = np.zeros(call.get_shape(), request.dtype)
            return backend.add_into(zeros, call, faults)
        outs.check_out(backend, out)
        added = outs.add_checked(backend, out, call) if faults is IGNORED else None
        if added is not None:
            return added
        if request.deterministic or request.weights and not are_floats:
            return None
        # Floats lose less if they are summed before they meet a large total.
        most = max(math.prod(out.shape), 0 if are_floats else FEW_SAMPLES)
        is_small = isinstance(size, int) and size < most
        return outs.add_in_place(backend, out, call, size, faults) if is_small else None


def _make_spec(
    backend: Backend, dtypes: Any, dims: int, is_stacked: bool, rest: Any
) -> Spec:
    """The dtypes are those of the samples and then the weights."""
    weights = len(dtypes) - dims
    dtype = arguments.check_dtype(backend, "weights", dtypes[-1]) if weights else ""
    spec = Spec(dtypes[:dims], dtype, weights, is_stacked, *rest)
    if spec.outliers not in ("drop", "clamp", "flow"):
        raise ValueError(
            f"`outliers` must be drop, clamp or flow, not {spec.outliers!r}"
        )
    if "int" in spec.dtype and is_float(spec.weight_dtype):
        raise TypeError(f"`dtype` is {spec.dtype}, which cannot sum float weights")
    return spec


def plan_extremes(backend: Backend, dtype: str, where: bool) -> Plan:
    return stages.plan(backend, Extremes(dtype=get_extremes_dtype(dtype), where=where))


def _plan_count(
    backend: Backend,
    spec: Spec,
    binnings: tuple[Binning, ...],
    total: str,
    result: str,
    faults: Faults,
    density: bool,
) -> tuple[Count, Plan]:
    weights, are_floats = spec.weights, is_float(backend.narrow(total))
    # Counts need 2^31 samples to wrap, and sums need weights of 64 bits.
    may_wrap = spec.weight_dtype.endswith("64")
    may_wrap = may_wrap if weights else backend.narrow("int64") != "int64"
    request = Count(
        dtype=result,
        batch=spec.batch,
        where=spec.where,
        binnings=binnings,
        outliers=spec.outliers,
        deterministic=bool(spec.deterministic and weights and are_floats),
        counter=total if total != result else "",
        # With `dtype`, the caller has asked for that type's own arithmetic.
        may_overflow=may_wrap and not (spec.dtype or are_floats),
        weights=weights,
        is_stacked=spec.is_stacked,
        density=density,
    )
    return request, stages.plan(backend, request, faults)
