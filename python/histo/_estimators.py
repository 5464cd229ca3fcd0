"""How many bins one of NumPy's estimators, such as "fd", asks for."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


class _Estimate(Exception):
    """Its argument is the number of bins."""


class _Bound(np.ndarray[Any, Any]):
    """NumPy has no function for the estimate, and one outlier can make it 10^12.

    A bound like this stops NumPy as it is about to allocate the edges.
    """

    def __array_function__(
        self, function: Any, types: Any, args: Any, kwargs: Any
    ) -> Any:
        if function is np.linspace:
            raise _Estimate(args[2] - 1)
        return super().__array_function__(function, types, args, kwargs)


def estimate_bins(samples: NDArray[Any], name: str, range: Any) -> float:
    """It is 0 for arguments that NumPy refuses, and may be infinite."""
    try:
        bounds = (samples.min(), samples.max()) if range is None else range
        watched: Any = [np.asarray(bound).view(_Bound) for bound in bounds]
        with np.errstate(all="ignore"):
            np.histogram_bin_edges(samples, name, watched)
    except _Estimate as estimate:
        return int(estimate.args[0])
    except OverflowError:
        return np.inf
    except (TypeError, ValueError):
        pass
    return 0
