"""The arrays and the keywords that the functions share, checked, and their count."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from histo import _marks, _prepared
from histo._arguments import (
    check_bins,
    check_same_shape,
    convert,
    convert_where,
    get_batch,
    get_dtype,
)
from histo._backends.base import Backend
from histo._job import FLOW_BINS, MOST_BINS, Array, Job, Shape, is_float
from histo._lists import StandIn
from histo._out import add_checked, add_in_place, add_to, check_out, write_to
from histo._types import Axis, Outliers

_TOTAL_DTYPES = ("int32", "int64", "float32", "float64")
_MANY_BINS = 2**20
_FEW_SAMPLES = 2**16
"""Up to so many, a second pass over the totals costs more than it can save."""
_SPARSE = 4
"""So it does with so many bins for each sample."""
_EXACT_FLOAT32 = 2**24


def get_total_dtype(dtype: Any) -> str:
    try:
        name = str(dtype).removeprefix("torch.")
        name = name if name in _TOTAL_DTYPES else np.dtype(dtype).name
    except TypeError:
        name = ""
    if name not in _TOTAL_DTYPES:
        raise TypeError(
            f"`dtype` must be one of {', '.join(_TOTAL_DTYPES)}, not {dtype}"
        )
    return name


class Counting:
    """`samples` has an array for each dimension, and `name` is that of the first."""

    def __init__(
        self,
        backend: Backend,
        name: str,
        samples: Sequence[Array],
        axis: Axis,
        *,
        weights: Array = None,
        where: Array = None,
        out: Array = None,
        dtype: Any = None,
        flow: bool = False,
        outliers: Outliers = "drop",
        deterministic: bool = False,
    ) -> None:
        self.backend, self.name, self.out = backend, name, out
        self.shape: Shape = tuple(samples[0].shape)
        self.batch = get_batch(axis, len(self.shape))
        self.deterministic = bool(deterministic)
        if outliers not in ("drop", "clamp", "flow"):
            raise ValueError(
                f"`outliers` must be drop, clamp or flow, not {outliers!r}"
            )
        if flow and outliers == "clamp":
            raise ValueError("`flow` keeps the outliers, so they cannot be clamped too")
        self.flow = bool(flow) or outliers == "flow"
        self.clamp = outliers == "clamp"
        self.where = (
            [] if where is None else [convert_where(backend, where, name, self.shape)]
        )

        self.is_stacked = self._are_several(weights)
        given = weights if self.is_stacked else [] if weights is None else [weights]
        given = self._convert_weights(given, samples[0])
        shared = backend.share_masks([*samples, *given])
        self.samples, self.weights = shared[: len(samples)], shared[len(samples) :]
        self.weight_dtype = backend.get_dtype(given[0]) if given else ""

        self.dtype = "" if dtype is None else get_total_dtype(dtype)
        if self.dtype and out is not None:
            raise ValueError("`dtype` does not go with `out`, which has its own")
        if getattr(out, "shape", None) == self.shape:
            # The kind of the call then lacks the sizes of `out`.
            _prepared.forget()
        if "int" in self.dtype and is_float(self.weight_dtype):
            raise TypeError(f"`dtype` is {self.dtype}, which cannot sum float weights")

    def _are_several(self, weights: Array) -> bool:
        """One list of weights has the samples' rank only as a whole."""
        if not (isinstance(weights, tuple | list) and weights):
            return False
        first = weights[0]
        rank = first.ndim if hasattr(first, "ndim") else np.ndim(first)
        return bool(rank == len(self.shape) > 0)

    def _convert_weights(self, given: Sequence[Array], like: Array) -> list[Array]:
        backend = self.backend
        arrays = [convert(backend, "weights", array) for array in given]
        dtypes = {get_dtype(backend, "weights", array) for array in arrays}
        for array in arrays:
            check_same_shape("weights", array, self.name, like)
        if len(dtypes) > 1:
            common = "float64" if any(map(is_float, dtypes)) else "int64"
            return [backend.astype(array, common) for array in arrays]
        return arrays

    def get_sum_dtype(self) -> str:
        """Sums are float64 as in NumPy, unless integers are added to integers."""
        if not self.weights:
            return "int64"
        if self.out is None or is_float(self.weight_dtype):
            return "float64"
        check_out(self.backend, self.out)
        if "int" not in self.backend.get_dtype(self.out):
            return "float64"
        return "uint64" if self.weight_dtype == "uint64" else "int64"

    def find_extremes(
        self, samples: Array, dtype: str, per_entry: bool = False
    ) -> Array:
        batch, options = self.batch * per_entry, ("where",) * len(self.where)
        job = Job("extremes", (), (2,), batch, dtype, options=options)
        return self._run(job, [samples, *self.where])

    def _run(self, job: Job, arrays: Sequence[Array], *rest: Any) -> Array:
        if isinstance(arrays[0], StandIn):
            return arrays[0].run(job, arrays[1:], *rest)
        return _prepared.run(self.backend, job, arrays, *rest)

    def get_usual_bins(self) -> int:
        """From 1 to so many, `count` takes the same steps."""
        if not self.backend.has_free_zeros:
            return MOST_BINS
        return min(max(math.prod(self.shape), _MANY_BINS), MOST_BINS)

    def spread(self, bound: Array) -> Array:
        """Gives an array of the batch's shape an axis for each that is counted over."""
        if not bound.shape:
            return bound
        axes = range(len(self.shape))
        return bound[tuple(slice(None) if a in self.batch else None for a in axes)]

    def count(
        self,
        rules: tuple[str, ...],
        bins: Shape,
        total: str,
        result: str = "",
        *,
        tables: Sequence[Array] = (),
        bounds: Sequence[float] = (),
        bound_arrays: Sequence[Array] = (),
        is_checked: bool = True,
        overwrites: bool = False,
    ) -> Array:
        """Sums in `total`, and gives `result`, unless the keywords say otherwise.

        The bins are without the flow bins. Unless the host has checked the tables and
        bounds, a GPU may mark the totals.
        """
        backend, out = self.backend, self.out
        if self.flow:
            bins = tuple(size + FLOW_BINS for size in bins)
        if self.is_stacked:
            bins += (len(self.weights),)
        check_bins("bins", bins)
        result = self.dtype or result or total
        size = math.prod(self.shape)
        if self.dtype and (self.weights or "int" in result):
            total = result
        elif not self.weights and out is None and result in ("float32", "float64"):
            total = self._choose_counter(size, bins, result) or total

        options = ("where",) * len(self.where) + ("clamp",) * self.clamp
        options += ("stacked",) * self.is_stacked
        job = Job(
            "count",
            rules,
            bins,
            self.batch,
            total,
            self.flow,
            self.deterministic
            and bool(self.weights)
            and is_float(backend.narrow(total)),
            options,
        )
        arrays = [*self.samples, *self.weights, *self.where, *bound_arrays]
        adds = out is not None and not overwrites
        if 0 in bins:
            totals = backend.zeros(job.get_result_shape(self.shape), total)
        elif adds and (
            (is_checked and self._add_checked(job, arrays, tables, bounds))
            or (
                self._suits_in_place(job, size)
                and add_in_place(backend, out, job, size, arrays, tables, bounds)
            )
        ):
            return out
        elif (totals := self._add_into_zeros(job, arrays, tables, bounds)) is None:
            totals = self._run(job, arrays, tables, bounds)
        if 0 not in bins and self._may_wrap(total):
            rough = self._run(job._replace(dtype="float64"), arrays, tables, bounds)
            totals = _marks.check_sums(backend, totals, rough)
        if self.is_stacked:
            totals = backend.put_last_first(totals)
        if backend.marks_faults and not is_checked:
            totals = _marks.convert(backend, totals, result if out is None else total)
        if out is None:
            return _prepared.astype(backend, totals, result)
        if adds:
            return add_to(backend, out, totals, are_counts=not self.weights)
        write_to(backend, [out], [totals], resizes=True)
        return out

    def _may_wrap(self, total: str) -> bool:
        """With `dtype`, the caller has asked for that type's own arithmetic."""
        if self.dtype or is_float(total):
            return False
        if self.weights:
            return self.weight_dtype.endswith("64")
        counted = [n for axis, n in enumerate(self.shape) if axis not in self.batch]
        return self.backend.narrow("int64") == "int32" and math.prod(counted) >= 2**31

    def _choose_counter(self, size: int, bins: Shape, result: str) -> str | None:
        """The quickest dtype that is sure to hold counts which end as floats."""
        if not isinstance(size, int):
            return None
        if size <= max(_FEW_SAMPLES, min(math.prod(bins) // _SPARSE, _EXACT_FLOAT32)):
            return result
        return "int32" if size < 2**31 and self.backend.holds_all_samples else None

    def _add_into_zeros(self, job: Job, *operands: Any) -> Array:
        """For a result that is mostly zeros, and so need not be cleared."""
        if math.prod(job.bins) > self.get_usual_bins():
            zeros = self.backend.zeros(job.get_result_shape(self.shape), job.dtype)
            if self.backend.add_into(zeros, job, *operands):
                return zeros
        return None

    def _add_checked(self, job: Job, *operands: Any) -> bool:
        if self.is_stacked or self._may_wrap(job.dtype):
            return False
        return add_checked(self.backend, self.out, job, *operands)

    def _suits_in_place(self, job: Job, size: int) -> bool:
        if self.is_stacked or self.deterministic:
            return False
        check_out(self.backend, self.out)
        if self.weights and not is_float(job.dtype):
            return False
        # Floats lose less if they are summed before they meet a large total.
        most = max(
            math.prod(self.out.shape), 0 if is_float(job.dtype) else _FEW_SAMPLES
        )
        return isinstance(size, int) and size < most
