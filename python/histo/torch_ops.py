"""Registers the custom ops through which PyTorch sees histo's functions and programs.

Import this before you load an exported program that holds `histo::run` or
`histo::call`.
"""

from histo._pytorch import upgrade  # noqa: F401
from histo._pytorch.ops import run
from histo._pytorch.programs import call

__all__ = ["call", "run"]
