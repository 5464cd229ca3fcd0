"""The ops that histo can take whole, as kernels that are planned once."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import torch

from histo._core.code import notes
from histo._pytorch.switches import counts, embeddings, scatters, selections
from histo._pytorch.switches.costs import Costs
from histo._pytorch.switches.rules import REFUSALS, Declined, Rule, Taken
from histo._pytorch.switches.scatters import make_rule, read_index, read_scatter

_MOST_PLANS = 1024


class Op(NamedTuple):
    rule: Rule
    family: str = ""
    """That of its costs. Without one, the rule is asked however small the op is."""
    samples: int = 0
    """The argument that has an element for each that the costs count."""


OPS = {
    "histc": Op(counts.histc, "histc"),
    "histc.out": Op(counts.histc, "histc"),
    "bincount": Op(counts.bincount, "bincount"),
    "_unique2": Op(counts.unique, "unique"),
    "scatter_add": Op(make_rule(read_scatter, False), "scatter", 3),
    "scatter_add_": Op(make_rule(read_scatter, True), "scatter", 3),
    "scatter_reduce.two": Op(make_rule(read_scatter, False), "scatter", 3),
    "scatter_reduce_.two": Op(make_rule(read_scatter, True), "scatter", 3),
    "index_add": Op(make_rule(read_index, False), "scatter", 3),
    "index_add_": Op(make_rule(read_index, True), "scatter", 3),
    "index_reduce": Op(make_rule(read_index, False), "scatter", 3),
    "index_reduce_": Op(make_rule(read_index, True), "scatter", 3),
    "index_put": Op(make_rule(scatters.read_put, False)),
    "_index_put_impl_": Op(make_rule(scatters.read_put, True), "scatter", 2),
    "embedding_dense_backward": Op(embeddings.embedding_backward, "embedding"),
    "_embedding_bag_backward": Op(embeddings.bags_backward),
    "median": Op(functools.partial(selections.median, "propagate"), "median"),
    "nanmedian": Op(functools.partial(selections.median, "omit"), "median"),
    "median.dim": Op(selections.median_along, "median"),
    "kthvalue": Op(selections.kthvalue, "kthvalue"),
    "quantile": Op(selections.quantile),
    "quantile.scalar": Op(selections.quantile),
}


def _describe(value: Any) -> Any:
    """All that a rule may read of an argument."""
    if isinstance(value, torch.Tensor):
        return (
            value.shape,
            value.stride(),
            value.dtype,
            value.device,
            value.requires_grad,
        )
    return tuple(map(_describe, value)) if type(value) is list else value


def make_kernel(
    name: str, costs: Costs, left: Callable[..., Any]
) -> Callable[..., Any]:
    """The kernel and `left` take the dispatcher's keys, and then the op's arguments."""
    op, plans = OPS[name], dict[Any, Taken | str]()
    fewest, samples = costs.get_fewest(op.family) if op.family else 0, op.samples
    is_ordered, get_notes = torch.are_deterministic_algorithms_enabled, notes.get

    def plan(args: Any, kwargs: Any) -> Taken | str:
        key = is_ordered(), torch.is_grad_enabled(), *map(_describe, args)
        key += (*kwargs, *map(_describe, kwargs.values())) if kwargs else ()
        if (found := plans.get(key)) is None:
            try:
                found = op.rule(costs, *args, **kwargs)
            except Declined as refusal:
                found = str(refusal)
            if len(plans) >= _MOST_PLANS:
                plans.clear()
            plans[key] = found
        return found

    def kernel(keys: Any, *args: Any, **kwargs: Any) -> Any:
        noted = get_notes()
        if args[samples].numel() < fewest and noted is None:
            return left(keys, *args, **kwargs)
        found = plan(args, kwargs)
        if isinstance(found, Taken):
            try:
                result = found.run(*args, **kwargs)
            except REFUSALS as refusal:
                found = str(refusal)
            else:
                if noted is not None and not costs.is_compiled:
                    noted.append(f"Took {name}: {found.reason}.")
                return result
        if noted is not None:
            noted.append(f"Left {name} to PyTorch: {found}.")
        return left(keys, *args, **kwargs)

    return kernel
