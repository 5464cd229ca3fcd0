"""What the backend puts in a graph: custom ops, and functions that Inductor traces.

Samples are a list of tensors, a producer and its dtype. With no producer, the list
holds the samples themselves.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch

import histo
from histo._core.dtypes import Array
from histo._pytorch.switches import aten
from histo._pytorch.switches.producers import Produced

_SAMPLES = "Tensor[] inputs, str producer, ScalarType dtype"
_library = torch.library.Library("histo", "FRAGMENT")


def _define(
    name: str,
    schema: str,
    run: Callable[..., Any],
    fake: Callable[..., Any],
    waits: bool = False,
) -> Any:
    """`custom_op` would add several microseconds to each call."""
    _library.define(name + schema, tags=[torch.Tag.cudagraph_unsafe] * waits)
    _library.impl(name, run, "CompositeExplicitAutograd")
    torch.library.register_fake(f"histo::{name}", fake, lib=_library)
    return getattr(torch.ops.histo, name).default


def _get_samples(inputs: Sequence[Array], producer: str, dtype: torch.dtype) -> Array:
    return Produced(inputs, producer, dtype) if producer else inputs[0]


def _with_pytorchs_errors(
    ours: Callable[..., Array], theirs: Callable[..., Array]
) -> Callable[..., Array]:
    def run(
        inputs: Sequence[Array], producer: str, dtype: torch.dtype, *rest: Any
    ) -> Array:
        try:
            return ours(_get_samples(inputs, producer, dtype), *rest)
        except aten.REFUSALS as error:
            if producer:
                raise RuntimeError(str(error)) from None
        return theirs(inputs[0], *rest)

    return run


def _make_counts(
    inputs: Sequence[Array], producer: str, dtype: Any, bins: int, *rest: Any
) -> Array:
    return inputs[0].new_empty(bins, dtype=dtype)


def _make_any_counts(
    inputs: Sequence[Array], producer: str, dtype: Any, weights: Array, minlength: int
) -> Array:
    size = torch.library.get_ctx().new_dynamic_size(min=minlength)
    return inputs[0].new_empty(
        size, dtype=torch.int64 if weights is None else weights.dtype
    )


for _name, _waits in (("histc", False), ("histc_with_no_range", True)):
    _define(
        _name,
        f"({_SAMPLES}, int bins, Scalar min, Scalar max) -> Tensor",
        _with_pytorchs_errors(aten.histc, torch.histc),
        _make_counts,
        _waits,
    )
_define(
    "bincount",
    f"({_SAMPLES}, Tensor? weights, int minlength) -> Tensor",
    _with_pytorchs_errors(aten.bincount, torch.bincount),
    _make_any_counts,
    waits=True,
)
_define(
    "count_ids",
    f"({_SAMPLES}, SymInt bins, bool checks) -> Tensor",
    lambda inputs, producer, dtype, *rest: aten.count_ids(
        _get_samples(inputs, producer, dtype), *rest
    ),
    lambda inputs, producer, dtype, bins, checks: inputs[0].new_empty(
        bins, dtype=torch.int64
    ),
)


def _sort_ids(ids: Array, bins: int, checks: bool) -> Array:
    counts, _, order, _ = histo.sort_by_bin(ids, length=bins, only=("counts", "order"))
    if checks:
        aten.assert_all_counted(counts.sum(), len(ids))
    # The two are one allocation, and an op's results must not share any.
    return counts.as_strided((bins + len(order),), (1,))


_sort = _define(
    "sort_ids",
    "(Tensor ids, int bins, bool checks) -> Tensor",
    _sort_ids,
    lambda ids, bins, checks: ids.new_empty(bins + ids.shape[0], dtype=torch.int64),
)
_sum_rows = _define(
    "sum_rows",
    "(Tensor rows, Tensor ids, SymInt bins) -> Tensor",
    lambda rows, ids, bins: aten.sum_rows(rows.detach(), ids, bins),
    lambda rows, ids, bins: rows.new_empty(
        bins, *rows.shape[1:], dtype=aten.get_sum_dtype(rows.dtype)
    ),
)
torch.library.register_autograd(
    _sum_rows,
    lambda ctx, gradient: (gradient[ctx.saved_tensors[0]], None, None),
    setup_context=lambda ctx, inputs, output: ctx.save_for_backward(inputs[1]),
    lib=_library,
)
_sum_along = _define(
    "sum_along",
    "(Tensor src, Tensor index, int dim, SymInt bins) -> Tensor",
    lambda src, *rest: aten.sum_along(src.detach(), *rest).contiguous(),
    lambda src, index, dim, bins: src.new_empty(
        (*src.shape[:dim], bins, *src.shape[dim + 1 :]),
        dtype=aten.get_sum_dtype(src.dtype),
    ),
)


def _save_index(ctx: Any, inputs: tuple[Any, ...], output: Array) -> None:
    ctx.save_for_backward(inputs[1])
    ctx.dim = inputs[2]


torch.library.register_autograd(
    _sum_along,
    lambda ctx, gradient: (gradient.gather(ctx.dim, *ctx.saved_tensors), *[None] * 3),
    setup_context=_save_index,
    lib=_library,
)
quantile = _define(
    "quantile",
    "(Tensor input, Tensor? qs, float q, int? dim, bool keepdim, "
    "str interpolation) -> Tensor",
    lambda input, qs, q, *rest: aten.quantile(
        input, q if qs is None else qs, *rest
    ).contiguous(),
    lambda input, qs, q, dim, keepdim, interpolation: input.new_empty(
        (*(() if qs is None else qs.shape), *input.sum(dim, keepdim).shape)
    ),
)
_place_median = _define(
    "place_median",
    "(Tensor input, int dim) -> Tensor",
    lambda input, dim: aten.median_along(input, dim, keepdim=True)[1].contiguous(),
    lambda input, dim: input.new_empty(
        input.narrow(dim, 0, 1).shape, dtype=torch.int64
    ),
)


def make_fake_histogram(
    input: Array, bins: Any = 100, **rest: Any
) -> tuple[Array, ...]:
    bins = bins.shape[0] - 1 if isinstance(bins, torch.Tensor) else bins
    return input.new_empty(bins), input.new_empty(bins + 1)


histogram = _define(
    "histogram",
    "(Tensor input, Tensor? edges, int bins, float[]? range, "
    "Tensor? weight, bool density) -> (Tensor, Tensor)",
    lambda input, edges, bins, range, weight, density: aten.histogram(
        input,
        bins if edges is None else edges,
        range=range,
        weight=weight,
        density=density,
    ),
    lambda input, edges, bins, *rest: make_fake_histogram(
        input, bins if edges is None else edges
    ),
    waits=True,
)


def call(op: str, inputs: Sequence[Array], *rest: Any) -> Array:
    """Names an op on samples, which have no gradient."""
    return getattr(torch.ops.histo, op)([tensor.detach() for tensor in inputs], *rest)


def keep(value: Any) -> Any:
    return value


def name_parts(parts: Sequence[Array]) -> Any:
    return torch.return_types.histogram(parts)


def median_along(input: Array, dim: int, keepdim: bool) -> Any:
    places = _place_median(input.detach(), dim)
    parts = input.gather(dim, places), places
    return torch.return_types.median(
        parts if keepdim else [p.squeeze(dim) for p in parts]
    )


def count_rows(tensor: Array) -> Any:
    return tensor.shape[0]


def sort_ids(ids: Array, bins: int, checks: bool) -> tuple[Array, Array]:
    """The counts and the order."""
    packed = _sort(
        ids.reshape(-1).long() if ids.is_floating_point() else ids.reshape(-1),
        bins,
        checks,
    )
    return packed[:bins], packed[bins:]


def take_in_order(ids: Array, order: Array) -> Any:
    return torch.return_types.sort((ids[order], order))


def convert(counts: Array, dtype: torch.dtype, shape: Sequence[int] = (-1,)) -> Array:
    """A copy, since several ops may have the same counts."""
    return counts.to(dtype, copy=True).reshape(shape)


def sum_along(src: Array, index: Array, dim: int, like: Array) -> Array:
    return _sum_along(src, index, dim % like.ndim, like.shape[dim])


def sum_rows(rows: Array, ids: Array, like: Array) -> Array:
    return _sum_rows(rows.expand(ids.shape[0], *like.shape[1:]), ids, like.shape[0])
