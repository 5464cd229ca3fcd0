"""The custom ops through which PyTorch sees histo's functions and programs.

histo imports this module when it needs it. Import it yourself before you load
an exported program that holds `histo::run` or `histo::call`.
"""

import functools
from collections.abc import Sequence
from typing import Any

import torch
from torch.autograd import forward_ad

from histo._backends.torch import TORCH_DTYPES, get_backend
from histo._job import Array, Job
from histo._launch import Code
from histo._program import Program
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
    elif tables and job.rules[0].startswith("histc"):
        job = job._replace(rules=(f"each-{job.rules[0]}",))
        arrays, tables = [*arrays, *tables[0]], []
    # PyTorch would drop it in silence.
    for position in job.find_summed(arrays) if has_tangents() else ():
        if forward_ad.unpack_dual(arrays[position]).tangent is not None:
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


def _save(
    ctx: Any,
    output: Array,
    job: Job,
    arrays: Sequence[Array],
    tables: Sequence[Array],
    bounds: Any,
) -> list[Array]:
    ctx.job, ctx.bounds, ctx.count = job, bounds, len(arrays)
    ctx.summed = job.find_summed(arrays)
    saved = [None if i in ctx.summed else a for i, a in enumerate([*arrays, *tables])]
    if job.operation == "rows":
        is_sum = job.get_combiner() == "sum"
        saved = [None, arrays[1], None] if is_sum else [*arrays, output]
    ctx.save_for_backward(*saved)
    return saved


def _scale(rows: Array, shares: Array) -> Array:
    """Where a share is 0, so is the result, even of NaN."""
    return torch.where(
        shares != 0, rows if shares.dtype == torch.bool else rows * shares, 0
    )


def _get_gradients(ctx: Any, gradient: Array) -> list[Array]:
    """One for each array and table. That of a weight is that of its sample's bin."""
    saved, gradients = ctx.saved_tensors, [None] * len(ctx.saved_tensors)
    if ctx.job.operation == "rows":
        bins, shares = get_backend(gradient).share_rows(ctx.job, *saved)
        return [_scale(gradient[bins], shares), None]
    if ctx.summed:
        places, is_kept = get_backend(gradient).locate(
            ctx.job, saved[: ctx.count], saved[ctx.count :], ctx.bounds
        )
        for position, row in zip(ctx.summed, gradient.reshape(-1, len(ctx.summed)).T):
            gradients[position] = torch.where(is_kept, row[places], 0)
    return gradients


def _set_up(ctx: Any, inputs: tuple[Any, ...], output: Array) -> None:
    _save(ctx, output, _get_job(*inputs[3:]), *inputs[:3])


def _go_back(ctx: Any, gradient: Array) -> tuple[Any, ...]:
    gradients = _get_gradients(ctx, gradient)
    # PyTorch takes an empty list of numbers for one of tensors.
    rest: list[Any] = [[] if need == [] else None for need in ctx.needs_input_grad[2:]]
    return gradients[: ctx.count], gradients[ctx.count :], *rest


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


class _Weighted(torch.autograd.Function):  # type: ignore[misc]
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
        if ctx.job.operation == "rows":
            backend = get_backend(tangents[0])
            bins, shares = backend.share_rows(ctx.job, *ctx.saved_tensors)
            return backend.run(
                ctx.job._replace(options=()), [_scale(tangents[0], shares), bins]
            )
        # The sums are linear in the weights.
        operands = [
            tangents[i] if i in ctx.summed else saved
            for i, saved in enumerate(ctx.saved_tensors)
        ]
        arrays, tables = operands[: ctx.count], operands[ctx.count :]
        return get_backend(arrays[0]).run(ctx.job, arrays, tables, ctx.bounds)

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
    """Runs a job where PyTorch can see it. Only weights get a gradient."""
    count, summed = len(arrays), job.find_summed(arrays)
    arrays = [a if i in summed else a.detach() for i, a in enumerate(arrays)]
    tables = [table.detach() for table in tables]
    if is_watched and not (summed and (is_transformed() or has_tangents())):
        return _call(job, arrays, tables, bounds)

    def unpack(tensors: Sequence[Array]) -> tuple[Any, ...]:
        return job, tensors[:count], tensors[count:], bounds, is_watched

    return _Weighted.apply(unpack, *arrays, *tables)


_get_program = functools.lru_cache(maxsize=16)(Program)


def _bind(
    tensors: list[Array], numbers: list[float], *code: str
) -> tuple[Program, list[Any]]:
    program = _get_program(Code(*code))
    arrays, scalars = iter(tensors), iter(numbers)
    return program, [next(scalars if s else arrays) for s in program._is_scalar]


def _call_program(*operands: Any) -> list[Array]:
    program, arguments = _bind(*operands)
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
