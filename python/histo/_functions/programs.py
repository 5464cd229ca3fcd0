"""Histograms that the user writes in IR, or that JAX has lowered."""

import functools
import importlib
import re
import sys
from typing import Any

import numpy as np

from histo import _native
from histo._core.arguments import blame
from histo._core.code import Code
from histo._core.dtypes import Shape
from histo._core.eager import MOST_PLANS
from histo._core.programs import Function
from histo._functions.public import imported

_BYTECODE = b"ML\xefR"
_PRETTY_STABLEHLO = re.compile(r"^[^/\n]*=\s*stablehlo\.", re.MULTILINE)


class Program:
    """A function in IR, which is compiled for each device that it is called on.

    It runs eagerly, or under `jax.jit`, `torch.compile` or `torch.export`, and its
    derivative is an error. With JAX's arrays, no result's size may depend on the data.
    Such a program, or one that writes to an argument, breaks the graph of
    `torch.compile`, and cannot be exported.
    """

    __module__ = "histo"

    def __init__(self, code: tuple[str, str, str]) -> None:
        self._function = Function(Code(*code))

    def __reduce__(self) -> tuple[Any, ...]:
        return Program, (self._function.code[:3],)

    def __call__(self, *arguments: Any) -> Any:
        """Returns the function's result, a tuple if it has several, or None."""
        if imported.torch and imported.torch.compiler.is_dynamo_compiling():
            from histo._pytorch import dynamo

            results = dynamo.trace_program(self._function, arguments)
        else:
            results = self._function.run(arguments)
        return results[0] if len(results) == 1 else tuple(results) or None


class _SymbolicProgram(Program):
    """An export of JAX with symbolic shapes. It is compiled for each that it meets."""

    def __init__(self, exported: Any, options: dict[str, Any]) -> None:
        self._given = exported, options
        self._specialize = functools.lru_cache(MOST_PLANS)(self._compile)

    def _compile(self, *shapes: Shape) -> Program:
        exported, options = self._given
        return compile(_load_jax().specialize(exported, shapes), **options)

    def __reduce__(self) -> tuple[Any, ...]:
        return _SymbolicProgram, self._given

    def __call__(self, *arguments: Any) -> Any:
        shapes = (tuple(np.shape(argument)) for argument in arguments)
        return self._specialize(*shapes)(*arguments)


def _load_jax() -> Any:
    return importlib.import_module("histo._jax.sources")


def _check_text(name: str, text: object) -> None:
    if not isinstance(text, str):
        raise TypeError(f"`{name}` must be a str, not {type(text).__name__}")
    try:
        text.encode()
    except UnicodeError as error:
        raise blame(f"`{name}`", error) from None


def compile(
    source: Any, *, function: str = "", plan: str = "", raise_options: str | None = None
) -> Program:
    """Compiles a function in MLIR's syntax or from JAX, or raises `CompileError`.

    `source` may be text, a lowered or exported JAX function, or StableHLO's bytecode.
    A program from JAX takes and gives the leaves of its trees. StableHLO is always
    raised; other IR only if you give `raise_options`, such as "" or "reassociate".

    `function` names the one to take if there are several. `plan` forces fields of
    the plan on a GPU, such as "tier=global". The program allocates its results. Give
    an argument that is not contiguous the type of a `strided<[?]>` memref.

    >>> twice = compile('''func.func @f(%x: tensor<?xi64>) -> tensor<?xi64> {
    ...   %y = arith.addi %x, %x : tensor<?xi64>
    ...   return %y : tensor<?xi64>
    ... }''')
    >>> twice([1, 2]).tolist()
    [2, 4]
    """
    options = {"function": function, "plan": plan, "raise_options": raise_options or ""}
    for name, text in options.items():
        _check_text(name, text)
    is_from_jax = "jax" in sys.modules and _load_jax().is_source(source)
    if is_from_jax and _load_jax().has_symbolic_shapes(source):
        return _SymbolicProgram(source, options)
    if not is_from_jax and not (isinstance(source, bytes) and source[:4] == _BYTECODE):
        _check_text("source", source)
    if not isinstance(source, str) or _PRETTY_STABLEHLO.search(source):
        source, raise_options = (
            _load_jax().print_generically(source),
            raise_options or "",
        )
    if raise_options is not None or '"stablehlo.' in source:
        source = _native.import_source(source, function, raise_options or "")
    return Program((source, function, plan))
