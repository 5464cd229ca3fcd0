"""`torch.compile(backend="histo")`, which an entry point names."""

from collections.abc import Callable, Sequence
from typing import Any

import torch

from histo._core import code
from histo._pytorch.private import compile_with_inductor, is_transform, teach_tracer
from histo._pytorch.switches.costs import Costs
from histo._pytorch.switches.graph_ops import make_fake_histogram
from histo._pytorch.switches.rewrite import Rewriter

# Dynamo cannot trace `histogram` on CUDA, where PyTorch has no kernel for it.
for _op in (torch.ops.aten.histogram.bin_ct, torch.ops.aten.histogram.bins_tensor):
    teach_tracer(_op, make_fake_histogram)


def compile(
    graph: torch.fx.GraphModule,
    inputs: Sequence[Any],
    mode: str | None = None,
    options: dict[str, Any] | None = None,
) -> Callable[..., Any]:
    """The option "histo.always" takes ops of any size. Inductor gets the rest."""
    options = dict(options or {})
    costs, notes = Costs(bool(options.pop("histo.always", False))), []
    modules = [m for m in graph.modules() if isinstance(m, torch.fx.GraphModule)]
    if any(is_transform(node) for module in modules for node in module.graph.nodes):
        notes.append("Left the graph to Inductor: it has a transform of torch.func.")
        modules = []
    for module in modules:
        rewriter = Rewriter(module.graph, costs)
        rewriter.run()
        notes += rewriter.notes
        module.recompile()
    compiled = compile_with_inductor(graph, inputs, mode, options)

    def run(*args: Any) -> Any:
        if (noted := code.notes.get()) is not None:
            noted += notes
        return compiled(*args)

    return run if notes else compiled
