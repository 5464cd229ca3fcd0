"""Dtypes that only NumPy can compare, such as dates, objects and longdouble.

NumPy finds where each such sample lies among the edges, and histo counts that.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from histo._subclasses import apply_mask, get_mask


def is_foreign(dtype: object) -> bool:
    return isinstance(dtype, np.dtype) and dtype.char in "gmMOSTU"


def find_positions(edges: NDArray[Any], samples: NDArray[Any]) -> NDArray[Any]:
    """For each sample, 0.5 more than its bin; or NaN for NaN and NaT."""
    values, mask = np.asarray(samples), get_mask(samples)
    is_known = np.asarray(
        values == values if mask is None else (values == values) & ~mask
    )
    known = values[is_known]
    positions = np.full(values.shape, np.nan)
    positions[is_known] = (
        edges.searchsorted(known, "right") - (known == edges[-1]) - 0.5
    )
    return apply_mask(positions, [samples])
