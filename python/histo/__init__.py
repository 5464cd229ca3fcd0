"""Exact histograms at the speed of memory, for NumPy, PyTorch, CuPy and JAX.

The functions have NumPy's signatures, PyTorch's or JAX's. Those that count have these
keywords besides:

axis
    The axes to count over; all by default. The result has the other axes, and
    then the bins.
per_entry
    Give each entry of that batch its own automatic range. The edges then have the
    batch's axes too, as they do for bounds that are arrays of the batch's shape.
each
    The samples are a list of arrays of any shapes. The result has a row for each, and
    each has its own automatic range. On a GPU, one launch reads them all.
where
    A mask of the samples to count, which may be broadcast.
dtype
    That of the totals: int32, int64, float32 or float64. Sums are then in its
    arithmetic, as with `numpy.sum`.
outliers
    "drop"; "clamp", which puts them in the end bins; or "flow".
out
    An array to add the result to. It is returned in the result's place. `histc`
    overwrites it instead, as PyTorch's does.
flow
    Keep the outliers: n bins become underflow, the n bins, overflow and NaN.
deterministic
    Give sums of float weights the same bits in every run and on every device.
    For tensors, PyTorch's deterministic mode turns it on too.
group
    A `torch.distributed` group whose members each pass a part of the samples.

`weights` may be a tuple of arrays, which are summed in one pass. The result then has
a first axis for them.
"""

import sys

from histo._core import code
from histo._functions import programs
from histo._functions.accelerate import accelerate, inductor_pass
from histo._functions.bincount import bincount, count_nonzero
from histo._functions.explain import explain
from histo._functions.histc import histc
from histo._functions.histograms import histogram, histogram2d, histogramdd
from histo._functions.order import Sorted, SortedTiles, sort_by_bin
from histo._functions.programs import Program, compile
from histo._functions.quantiles import (
    Kth,
    kthvalue,
    median,
    nanmedian,
    nanpercentile,
    nanquantile,
    percentile,
    quantile,
    segment_quantile,
)
from histo._functions.segments import segment_max, segment_min, segment_sum
from histo._functions.statistics import (
    binned_statistic,
    binned_statistic_2d,
    binned_statistic_dd,
)
from histo._native import VERSION as __version__
from histo._native import CompileError

# A program that an earlier release pickled names these modules.
sys.modules |= {"histo._launch": code, "histo._program": programs}
del code, programs, sys

__all__ = [
    "CompileError",
    "Kth",
    "Program",
    "Sorted",
    "SortedTiles",
    "__version__",
    "accelerate",
    "bincount",
    "binned_statistic",
    "binned_statistic_2d",
    "binned_statistic_dd",
    "compile",
    "count_nonzero",
    "explain",
    "histc",
    "histogram",
    "histogram2d",
    "histogramdd",
    "inductor_pass",
    "kthvalue",
    "median",
    "nanmedian",
    "nanpercentile",
    "nanquantile",
    "percentile",
    "quantile",
    "segment_max",
    "segment_min",
    "segment_quantile",
    "segment_sum",
    "sort_by_bin",
]
