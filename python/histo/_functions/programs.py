"""Histograms that the user writes in IR."""

from typing import Any

from histo._core.arguments import blame
from histo._core.code import Code
from histo._core.programs import Function
from histo._functions.public import imported


class Program:
    """A function in IR, which is compiled for each device that it is called on.

    It runs eagerly, or under `jax.jit` or `torch.compile`, and its derivative is an
    error. With JAX's arrays, no result's size may depend on the data. Such a program,
    or one that writes to an argument, breaks PyTorch's graph.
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


def compile(source: str, *, function: str = "", plan: str = "") -> Program:
    """Compiles a function in MLIR's syntax, or raises `CompileError`.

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
    for name, text in (("source", source), ("function", function), ("plan", plan)):
        if not isinstance(text, str):
            raise TypeError(f"`{name}` must be a str, not {type(text).__name__}")
        try:
            text.encode()
        except UnicodeError as error:
            raise blame(f"`{name}`", error) from None
    return Program((source, function, plan))
