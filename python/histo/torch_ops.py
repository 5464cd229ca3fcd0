"""The custom ops through which PyTorch sees histo's functions and programs.

histo imports this module when it needs it. Import it yourself before you load
an exported program that holds `histo::run` or `histo::call`.
"""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.autograd import forward_ad

from histo import _derivatives
from histo._backends.base import Backend
from histo._backends.torch import TORCH_DTYPES, TorchBackend, get_backend
from histo._job import Array, Job
from histo._launch import Code
from histo._program import NAME_IN_ERRORS, Program
from histo._pytorch import autograd
from histo._pytorch.private import has_tangents, is_transformed

_SCHEMA = (
    "(Tensor[] arrays, Tensor[] tables, float[] bounds, str operation, str rules,"
    " int[] bins, int[] batch, str dtype, bool flow, bool deterministic,"
    ' str options="") -> Tensor'
)


def _get_job(
    operation: str,
    rules: str,
    bins: list[int],
    batch: list[int],
    dtype: str,
    flow: bool,
    deterministic: bool,
    options: str = "",
) -> Job:
    shapes = tuple(rules.split()), tuple(bins), tuple(batch)
    return Job(operation, *shapes, dtype, flow, deterministic, tuple(options.split()))


def _run(
    arrays: list[Array], tables: list[Array], bounds: list[float], *fields: Any
) -> Array:
    if any(tensor.device != arrays[0].device for tensor in (*arrays, *tables)):
        raise ValueError("the tensors are not all on one device")
    job = _get_job(*fields)
    # Version 1 gave edges no rule, and had histc's bounds in a table.
    if job.operation == "edges" and not job.rules:
        is_narrow = arrays[0].dtype == torch.float32 and job.dtype == "float32"
        job = job._replace(rules=("each-edges32" if is_narrow else "each-edges64",))
    elif tables and job.rules and job.rules[0].startswith("histc"):
        job = job._replace(rules=(f"each-{job.rules[0]}",))
        arrays, tables = [*arrays, *tables[0]], []
    # PyTorch would drop it in silence.
    for operand in job.find_differentiable(arrays, tables) if has_tangents() else ():
        if forward_ad.unpack_dual([*arrays, *tables][operand]).tangent is not None:
            raise NotImplementedError(
                "histo::run has no forward derivative once it is in a graph; "
                "call histo's function itself"
            )
    return get_backend(arrays[0]).start(job, arrays, tables, bounds)


def _run_fake(
    arrays: list[Array], tables: list[Array], bounds: list[float], *fields: Any
) -> Array:
    job = _get_job(*fields)
    shape = job.get_result_shape(arrays[0].shape)
    return arrays[0].new_empty(shape, dtype=TORCH_DTYPES[job.dtype])


def _run_batched(
    info: Any,
    dims: tuple[Any, ...],
    arrays: list[Array],
    tables: list[Array],
    bounds: list[float],
    *fields: Any,
) -> tuple[Array, int]:
    def put_first(tensors: list[Array], dims: list[int | None]) -> list[Array]:
        return [
            t.expand(info.batch_size, *t.shape) if dim is None else t.movedim(dim, 0)
            for t, dim in zip(tensors, dims)
        ]

    job = _get_job(*fields)
    arrays = put_first(arrays, dims[0])
    if all(dim is None for dim in dims[1]) and job.takes_batch():
        arrays = [a[(..., *[None] * (arrays[0].ndim - a.ndim))] for a in arrays]
        return _call(job.add_batch_axis(), arrays, tables, bounds), 0
    # Each entry is a job of its own.
    tables = put_first(tables, dims[1])
    results = [
        _call(job, [a[entry] for a in arrays], [t[entry] for t in tables], bounds)
        for entry in range(info.batch_size)
    ]
    return torch.stack(results), 0


def _has_messages(job: Job) -> bool:
    return "gather" in job.options or "scale" in job.options


def _save(
    ctx: Any,
    output: Array,
    job: Job,
    arrays: Sequence[Array],
    tables: Sequence[Array],
    bounds: Any,
) -> list[Array]:
    ctx.job, ctx.bounds, ctx.count = job, bounds, len(arrays)
    ctx.differentiable = job.find_differentiable(arrays, tables)
    # Their gradient stores a row for each id, which nothing else does.
    ctx.needs_factors = arrays[-1].requires_grad or is_transformed()
    saved = [*arrays, *tables, None if job.get_combiner() == "sum" else output]
    is_sum = job.operation != "quantiles" and job.get_combiner() == "sum"
    if is_sum and not _has_messages(job):
        # A sum is linear in its weights, so they need not be kept.
        saved = [None if i in ctx.differentiable else a for i, a in enumerate(saved)]
    ctx.save_for_backward(*saved)
    return saved


def _share(ctx: Any, backend: Backend) -> tuple[Array, Array]:
    """Where each weight or row goes, and its share in the total there."""
    *operands, totals = ctx.saved_tensors
    if ctx.job.operation == "rows":
        rows, ids = operands
        return _derivatives.share_rows(backend, ctx.job, rows, ids, totals)
    arrays, tables = operands[: ctx.count], operands[ctx.count :]
    return _derivatives.share_weights(
        backend, ctx.job, arrays, tables, ctx.bounds, totals
    )


def _share_quantiles(ctx: Any, backend: TorchBackend) -> _derivatives.QuantileShares:
    *operands, _ = ctx.saved_tensors
    arrays, tables = operands[: ctx.count], operands[ctx.count :]
    fractions = tables[0] if tables else backend.convert_table(np.array(ctx.bounds))
    return _derivatives.share_quantiles(backend, ctx.job, arrays, fractions)


def _pull_quantiles(ctx: Any, gradient: Array) -> list[Array]:
    """For the samples, and any table of fractions."""
    backend, job = get_backend(gradient), ctx.job
    samples, tables = ctx.saved_tensors[0], ctx.saved_tensors[ctx.count : -1]
    if 0 in samples.shape:
        return [torch.zeros_like(operand) for operand in (samples, *tables)]
    found = _share_quantiles(ctx, backend)
    shape = gradient.shape if job.bins else (*gradient.shape, 1)
    gradient = gradient.reshape(found.slopes.shape)
    rows = torch.zeros_like(
        _derivatives.to_rows(backend, job, samples), dtype=gradient.dtype
    )
    for places, shares in zip(found.places, found.shares):
        rows = rows.scatter_add(
            -1, places, _derivatives.scale(backend, gradient, shares)
        )
    axes = _derivatives.get_row_axes(job, samples.ndim)
    moved = rows.reshape([samples.shape[axis] for axis in axes])
    by_fraction = _derivatives.scale(backend, found.slopes, gradient).reshape(shape)
    return [
        moved.permute([axes.index(axis) for axis in range(samples.ndim)]),
        *(by_fraction.sum_to_size(table.shape) for table in tables),
    ]


def _pull_messages(ctx: Any, gradient: Array) -> list[Array]:
    """For rows that are gathered or scaled, and for their factors."""
    backend, job = get_backend(gradient), ctx.job
    rows, ids, *others, _ = ctx.saved_tensors
    # The gradient goes the other way along each edge.
    sources = others[0] if "gather" in job.options else backend.arange(len(rows))
    scales = others[-1:] * ("scale" in job.options)
    options = ("gather", *["scale"] * len(scales))
    back = job._replace(bins=(len(rows),), options=options)
    gradients = [backend.run(back, [gradient, sources, ids, *scales])]
    if scales and ctx.needs_factors:
        take = job._replace(options=("gather",))
        sent, _ = _derivatives.make_messages(backend, take, [rows, ids, sources])
        bins, is_kept = _derivatives.confine_ids(backend, ids, job.bins[0])
        gradients.append(torch.where(is_kept, (sent * gradient[bins]).sum(-1), 0))
    return gradients


def _get_gradients(ctx: Any, gradient: Array) -> list[Array]:
    """One for each array and table. That of a weight is that of its sample's bin."""
    gradients = [None] * (len(ctx.saved_tensors) - 1)
    if not ctx.differentiable:
        return gradients
    if ctx.job.operation == "quantiles" or _has_messages(ctx.job):
        pull = _pull_messages if _has_messages(ctx.job) else _pull_quantiles
        for position, found in zip(ctx.differentiable, pull(ctx, gradient)):
            gradients[position] = found
        return gradients
    backend = get_backend(gradient)
    places, shares = _share(ctx, backend)
    is_rows = ctx.job.operation == "rows"
    lanes = [gradient] if is_rows else gradient.reshape(-1, len(ctx.differentiable)).T
    for position, lane in zip(ctx.differentiable, lanes):
        gradients[position] = _derivatives.scale(backend, lane[places], shares)
    return gradients


def _set_up(ctx: Any, inputs: tuple[Any, ...], output: Array) -> None:
    _save(ctx, output, _get_job(*inputs[3:]), *inputs[:3])


def _get_rest(ctx: Any, first: int) -> list[Any]:
    """No gradients. PyTorch takes an empty list of numbers for one of tensors."""
    return [[] if need == [] else None for need in ctx.needs_input_grad[first:]]


def _go_back(ctx: Any, gradient: Array) -> tuple[Any, ...]:
    gradients = _get_gradients(ctx, gradient)
    return gradients[: ctx.count], gradients[ctx.count :], *_get_rest(ctx, 2)


run = torch.library.custom_op("histo::run", _run, mutates_args=(), schema=_SCHEMA)
run.register_fake(_run_fake)
run.register_vmap(_run_batched)
run.register_autograd(_go_back, setup_context=_set_up)


def _call(
    job: Job, arrays: Sequence[Array], tables: Sequence[Array], bounds: Sequence[float]
) -> Array:
    fields = (job.operation, " ".join(job.rules), list(job.bins), list(job.batch))
    return run(
        list(arrays),
        list(tables),
        list(bounds),
        *fields,
        job.dtype,
        job.flow,
        job.deterministic,
        " ".join(job.options),
    )


class _Differentiable(torch.autograd.Function):  # type: ignore[misc]
    """Derivatives without the op's, whose first use imports Dynamo for seconds, and
    which `torch.func` and forward mode cannot use."""

    generate_vmap_rule = True

    @staticmethod
    def forward(unpack: Any, *tensors: Array) -> Array:
        job, arrays, tables, bounds, is_watched = unpack(tensors)
        start = _call if is_watched else get_backend(arrays[0]).start
        return start(job, arrays, tables, bounds)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Array) -> None:
        ctx.save_for_forward(*_save(ctx, output, *inputs[0](inputs[1:])[:-1]))

    @staticmethod
    def jvp(ctx: Any, _: None, *tangents: Array) -> Array:
        *operands, _ = ctx.saved_tensors
        backend, job = get_backend(tangents[ctx.differentiable[0]]), ctx.job
        if job.operation == "quantiles":
            if 0 in operands[0].shape:
                shape = job.get_result_shape(operands[0].shape)
                return backend.zeros(shape, job.dtype)
            found, fractions = _share_quantiles(ctx, backend), None
            if len(tangents) > ctx.count:
                # Zeros stand for no tangent, and must not meet an infinite slope.
                fractions = tangents[ctx.count]
                moves = (fractions != 0).repeat(math.prod(job.bins[:-1]))
                found = found._replace(
                    slopes=_derivatives.scale(backend, found.slopes, moves)
                )
            return _derivatives.push_quantiles(
                backend, job, found, tangents[0], fractions
            )
        if _has_messages(job):
            # The totals are linear in the rows, and in the factors.
            return sum(
                backend.run(
                    job,
                    [tangents[i] if i == moved else a for i, a in enumerate(operands)],
                )
                for moved in ctx.differentiable
            )
        # The totals are sums of the weights, each times its share.
        for position in ctx.differentiable:
            operands[position] = tangents[position]
            if job.get_combiner() != "sum":
                _, shares = _share(ctx, backend)
                operands[position] = _derivatives.scale(
                    backend, tangents[position], shares
                )
        arrays, tables = operands[: ctx.count], operands[ctx.count :]
        return backend.run(job.as_sum(), arrays, tables, ctx.bounds)

    @staticmethod
    def backward(ctx: Any, gradient: Array) -> tuple[Any, ...]:
        return None, *_get_gradients(ctx, gradient)


def dispatch(
    job: Job,
    arrays: Sequence[Array],
    tables: Sequence[Array],
    bounds: Sequence[float],
    is_watched: bool,
) -> Array:
    """Runs a job where PyTorch can see it."""
    count, kept = len(arrays), job.find_differentiable(arrays, tables)
    operands = [
        a if i in kept else a.detach() for i, a in enumerate([*arrays, *tables])
    ]
    arrays, tables = operands[:count], operands[count:]
    if is_watched and not (kept and (is_transformed() or has_tangents())):
        return _call(job, arrays, tables, bounds)

    def unpack(tensors: Sequence[Array]) -> tuple[Any, ...]:
        return job, tensors[:count], tensors[count:], bounds, is_watched

    return _Differentiable.apply(unpack, *arrays, *tables)


_get_program = functools.lru_cache(maxsize=16)(Program)


def _bind(
    tensors: list[Array], numbers: list[float], *code: str
) -> tuple[Program, list[Any]]:
    program = _get_program(Code(*code))
    arrays, scalars = iter(tensors), iter(numbers)
    return program, [next(scalars if s else arrays) for s in program._is_scalar]


def _call_program(*operands: Any) -> list[Array]:
    program, arguments = _bind(*operands)
    with torch.no_grad():
        return program._run(arguments)


def _call_fake(*operands: Any) -> list[Array]:
    program, arguments = _bind(*operands)
    _, arrays, launch = program._prepare(arguments)
    return [arrays[0].new_empty(s, dtype=TORCH_DTYPES[d]) for s, d in launch.results]


call = torch.library.custom_op(
    "histo::call",
    _call_program,
    mutates_args=(),
    schema="(Tensor[] tensors, Scalar[] numbers, str source, str function, str plan)"
    " -> Tensor[]",
)
call.register_fake(_call_fake)


def _save_forms(ctx: Any, inputs: tuple[Any, ...], output: list[Array]) -> None:
    ctx.forms = autograd.get_forms(inputs[0])


def _refuse_call(ctx: Any, gradients: list[Array]) -> tuple[Any, ...]:
    return autograd.refuse(gradients, NAME_IN_ERRORS, ctx.forms), *_get_rest(ctx, 1)


call.register_autograd(_refuse_call, setup_context=_save_forms)
