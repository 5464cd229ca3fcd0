"""All use of JAX's private APIs. The tests try them on JAX 0.10 and 0.11."""

from collections.abc import Callable
from typing import Any, TypeAlias

from jax._src import compiler

Rewrite: TypeAlias = Callable[[Any, Any, Any], Any]
"""Takes a module, the devices that will run it and XLA's options. It gives the module
to compile, and does not change the one that it takes."""

_compile = compiler.compile_or_get_cached


def rewrite_before_compiling(rewrite: Rewrite | None) -> None:
    """JAX's persistent cache comes after this step, so its key is the new module."""

    def compile(
        backend: Any, module: Any, devices: Any, options: Any, *rest: Any, **named: Any
    ) -> Any:
        module = rewrite(module, devices, options) if rewrite else module
        return _compile(backend, module, devices, options, *rest, **named)

    hooked: Any = compile if rewrite else _compile
    compiler.compile_or_get_cached = hooked


def find_used_arguments(lowered: Any) -> set[int]:
    """The positions of those that a lowered function's module has."""
    return set(lowered._lowering.compile_args["kept_var_idx"])
