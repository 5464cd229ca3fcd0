"""The switches that are on, for each framework."""

import threading
from collections.abc import Callable
from typing import Self, TypeAlias

from histo._core.costs import Costs

Install: TypeAlias = Callable[[dict[str, Costs]], None]
"""Has a framework use histo on just these kinds of device, from now on."""

_lock = threading.Lock()
_active: list["Acceleration"] = []


class Acceleration:
    """What `histo.accelerate` returns. It lasts until `undo`, or its `with` ends."""

    def __init__(self, install: Install, costs: Costs) -> None:
        self._install, self.costs = install, costs
        with _lock:
            _active.append(self)
            self._update()

    def _update(self) -> None:
        alike = (own.costs for own in _active if own._install is self._install)
        self._install({costs.device: costs for costs in alike})

    def undo(self) -> None:
        """Gives the framework its own kernels back, unless another one is in force."""
        with _lock:
            if self in _active:
                _active.remove(self)
                self._update()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.undo()
