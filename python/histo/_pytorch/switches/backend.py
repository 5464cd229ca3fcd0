"""The pass for Inductor, and `torch.compile(backend="histo")`, which adds it."""

import contextlib
import functools
import hashlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from torch.fx.traceback import annotate

from histo import _native
from histo._core import code
from histo._core.costs import Costs, Declined, require
from histo._pytorch import private
from histo._pytorch.switches import library, selections
from histo._pytorch.switches.histograms import make_fake_histogram
from histo._pytorch.switches.rewrite import Rewriter

_ALWAYS = "histo.always"
_PASS = "post_grad_custom_pre_pass"
_NOTE = "histo: "
"""Starts a note among Inductor's counters, which it caches with each graph."""


@functools.cache
def _hash_switches() -> str:
    """All that decides what the pass does: the package's code, and the costs."""
    files = Path(__file__).resolve().parents[2].rglob("*")
    paths = sorted(path for path in files if path.suffix in (".py", ".json"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, paths))).hexdigest()


class InductorPass(private.get_pass_base()):  # type: ignore[misc]
    """What `histo.inductor_pass` returns."""

    def __init__(self, always: bool, after: Any) -> None:
        # Newer releases of PyTorch also take a list of passes.
        passes = after if isinstance(after, Sequence) else [after]
        self.always, self.earlier = bool(always), [own for own in passes if own]

    def __call__(self, graph: torch.fx.Graph) -> None:
        for earlier in self.earlier:
            earlier(graph)
        rewriter = Rewriter(graph, self.always)
        rewriter.run()
        traced = (node.meta.get("custom", {}).get(_NOTE) for node in graph.nodes)
        for note in (*filter(None, traced), *rewriter.notes):
            private.get_counters()[_NOTE + note] += 1

    def uuid(self) -> Any:
        """It is None, which turns the caches off, if an earlier pass has no key."""
        keys = [getattr(own, "uuid", lambda: None)() for own in self.earlier]
        if None in keys:
            return None
        return _native.VERSION, _hash_switches(), self.always, *keys


def _decompose_quantile(original: Any, *args: Any, **kwargs: Any) -> Any:
    """Inductor's graph would have only the sort that PyTorch makes of a quantile.

    Dynamo comes here too, so it also traces the quantiles that PyTorch refuses.
    """
    if (options := private.find_options(compile)) is None:
        return original(*args, **kwargs)
    device = args[0].device.type
    try:
        require(device in ("cpu", "cuda"), "histo does not run on the device")
        is_plain = not (private.is_transformed() or private.has_tangents())
        require(
            is_plain and not hasattr(args[0], "__tensor_flatten__"), "it is transformed"
        )
        costs = Costs(device, bool(options.get(_ALWAYS)), is_compiled=True)
        reason, run, _ = selections.quantile(costs, *args, **kwargs)
        note = f"Took quantile: {reason}."
    except Declined as refusal:
        note, run = f"Left quantile to Inductor: {refusal}.", original
    with annotate({_NOTE: note}):
        return run(*args, **kwargs)


@contextlib.contextmanager
def _collect(notes: dict[str, None]) -> Iterator[None]:
    """Takes from the counters the notes of each graph that is compiled or loaded."""

    def take() -> list[str]:
        counters = private.get_counters()
        keys = [key for key in counters if key.startswith(_NOTE)]
        return [key.removeprefix(_NOTE) for key in keys if counters.pop(key)]

    # These are of graphs that had the pass without the backend.
    take()
    yield
    notes |= dict.fromkeys(take())


def compile(
    graph: torch.fx.GraphModule,
    inputs: Sequence[Any],
    mode: str | None = None,
    options: dict[str, Any] | None = None,
) -> Callable[..., Any]:
    """The option "histo.always" takes ops of any size. Inductor gets the rest."""
    options, notes = dict(options or {}), dict[str, None]()
    always = options.pop(_ALWAYS, False)
    options = private.get_inductor_options(mode, options)
    theirs = options.get(_PASS, private.get_inductor_default(_PASS))
    options[_PASS] = InductorPass(always, theirs)
    with _collect(notes):
        compiled = private.compile_with_inductor(
            graph, inputs, options, _collect(notes)
        )

    def run(*args: Any) -> Any:
        if (noted := code.notes.get()) is not None:
            # A backward that has yet to be compiled will add its own.
            noted.append(notes.keys())
        return compiled(*args)

    return run


# Going through PyTorch's dispatcher would double the host's time for each launch.
for _op, _kernel in library.KERNELS.items():
    private.call_directly(_op, _kernel)
# Neither of these changes what an op does, or how another backend traces `quantile`.
for _op in (torch.ops.aten.quantile.default, torch.ops.aten.quantile.scalar):
    private.decompose(_op, _decompose_quantile)
# Dynamo cannot trace `histogram` on CUDA, where PyTorch has no kernel for it.
for _op in (torch.ops.aten.histogram.bin_ct, torch.ops.aten.histogram.bins_tensor):
    private.teach_tracer(_op, make_fake_histogram)
