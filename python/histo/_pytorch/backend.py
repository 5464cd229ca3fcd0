"""`torch.compile(backend="histo")`, which an entry point names."""

from collections.abc import Callable, Sequence
from typing import Any

import torch

from histo._launch import launches
from histo._pytorch.costs import Costs
from histo._pytorch.eager import ADDED, Acceleration
from histo._pytorch.private import compile_with_inductor
from histo._pytorch.rewrite import Rewriter

# Dynamo ends a graph at `bincount`, and cannot trace `histogram` with no kernel.
Acceleration("cuda", always=False, names=("bincount", *ADDED))


def compile(
    graph: torch.fx.GraphModule,
    inputs: Sequence[Any],
    mode: str | None = None,
    options: dict[str, Any] | None = None,
) -> Callable[..., Any]:
    """The option "histo.always" takes ops of any size. Inductor gets the rest."""
    options = dict(options or {})
    costs, notes = Costs(bool(options.pop("histo.always", False))), []
    for module in graph.modules():
        if isinstance(module, torch.fx.GraphModule):
            rewriter = Rewriter(module.graph, costs)
            rewriter.run()
            notes += rewriter.notes
            module.recompile()
    compiled = compile_with_inductor(graph, inputs, mode, options)

    def run(*args: Any) -> Any:
        if (noted := launches.get()) is not None:
            noted += notes
        return compiled(*args)

    return run if notes else compiled
