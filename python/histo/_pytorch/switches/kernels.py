"""The ops that histo can take whole, as kernels that are planned once."""

import functools
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import torch

from histo import _native
from histo._core.code import notes
from histo._core.costs import Costs, Declined, say_too_few
from histo._core.eager import MOST_PLANS
from histo._pytorch.private import is_deterministic
from histo._pytorch.switches import counts, embeddings, scatters, selections
from histo._pytorch.switches.rules import REFUSALS, Rule, Taken
from histo._pytorch.switches.scatters import make_rule, read_index, read_scatter


class Op(NamedTuple):
    rule: Rule
    family: str = ""
    """That of its costs. Without one, the rule is asked however small the op is."""
    samples: int = 0
    """The argument that has an element for each that the costs count."""

    def list_fewest(self, costs: Costs) -> list[float]:
        # A scatter's first argument is its target.
        return costs.list_fewest(self.family, has_span=self.samples > 0)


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
    "_index_put_impl_": Op(make_rule(scatters.read_put, True)),
    "embedding_dense_backward": Op(embeddings.embedding_backward, "embedding"),
    "_embedding_bag_backward": Op(embeddings.bags_backward),
    "median": Op(functools.partial(selections.median, "propagate"), "median"),
    "nanmedian": Op(functools.partial(selections.median, "omit"), "median"),
    "median.dim": Op(selections.median_along, "median"),
    "kthvalue": Op(selections.kthvalue, "kthvalue"),
    "quantile": Op(selections.quantile),
    "quantile.scalar": Op(selections.quantile),
}


def get_aten_op(name: str) -> Any:
    packet, _, overload = name.partition(".")
    return getattr(getattr(torch.ops.aten, packet), overload or "default")


def _describe(values: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(
        [
            (own.shape, own.stride(), own.dtype, own.device, own.requires_grad)
            if isinstance(own, torch.Tensor)
            else (_describe(own) if type(own) is list else own)
            for own in values
        ]
    )


def _describe_call(args: Any, kwargs: Any) -> tuple[Any, ...]:
    """All that a rule may read. A gate's form is a hash of the same."""
    named = (*kwargs, _describe(kwargs.values())) if kwargs else ()
    return _describe(args), named, is_deterministic(), torch.is_grad_enabled()


def make_kernel(
    name: str, costs: Costs, left: Callable[..., Any]
) -> Callable[..., Any]:
    """The kernel and `left` take the dispatcher's keys, and then the op's arguments."""
    op, plans = OPS[name], dict[Any, Taken | str]()
    fewest, samples = op.list_fewest(costs), op.samples
    has_gate = not costs.is_compiled

    def plan(form: int, args: Any, kwargs: Any) -> Taken | str:
        """Or why the op is left."""
        if (elements := args[samples].numel()) < fewest[args[0].numel().bit_length()]:
            return say_too_few(elements)
        key = form or _describe_call(args, kwargs)
        if found := plans.get(key):
            return found
        if len(plans) >= MOST_PLANS:
            plans.clear()
        try:
            return plans.setdefault(key, op.rule(costs, *args, **kwargs))
        except Declined as refusal:
            return plans.setdefault(key, str(refusal))

    def kernel(keys: Any, *args: Any, **kwargs: Any) -> Any:
        noted, form = notes.get(), _native.get_form() if has_gate else 0
        found = plans.get(form) or plan(form, args, kwargs)
        if isinstance(found, Taken):
            try:
                result = found.run(*args, **kwargs)
            except REFUSALS as refusal:
                reason = str(refusal)
            else:
                if noted is not None and not costs.is_compiled:
                    noted.append(f"Took {name}: {found.reason}.")
                if form and found.record:
                    plans[form] = found._replace(record=None)
                    if replay := found.record(*args):
                        _native.replay_form(form, *replay)
                return result
        else:
            reason = found
            if form:
                _native.leave_form(form)
        if noted is not None:
            noted.append(f"Left {name} to PyTorch: {reason}.")
        return left(keys, *args, **kwargs)

    return kernel
