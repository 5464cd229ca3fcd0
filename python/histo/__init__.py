"""Exact histograms at the speed of memory, for NumPy, PyTorch, CuPy and JAX.

The functions have NumPy's signatures, or PyTorch's, and these keywords besides:

axis
    The axes to count over; all by default. The result has the other axes, and
    then the bins, which they share.
out
    An array to add the result to. It is returned in the result's place.
flow
    Keep the outliers: n bins become underflow, the n bins, overflow and NaN.
deterministic
    Give sums of float weights the same bits in every run and on every device.
    For tensors, PyTorch's deterministic mode turns it on too.
group
    A `torch.distributed` group whose members each pass a part of the samples.
"""

from histo._core import VERSION as __version__
from histo._core import CompileError
from histo._counts import bincount, count_nonzero
from histo._explain import explain
from histo._histc import histc
from histo._histograms import histogram, histogram2d, histogramdd
from histo._program import Program, compile

__all__ = [
    "CompileError",
    "Program",
    "__version__",
    "bincount",
    "compile",
    "count_nonzero",
    "explain",
    "histc",
    "histogram",
    "histogram2d",
    "histogramdd",
]
