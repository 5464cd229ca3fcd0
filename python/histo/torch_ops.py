"""The custom op `histo::run`, through which PyTorch sees histo's functions.

histo imports this module when it needs it. Import it yourself before you load
an exported program that holds the op.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch.autograd import forward_ad

from histo._backends.torch import DTYPES, get_backend, has_tangents
from histo._job import Array, Job

_SCHEMA = (
    "(Tensor[] arrays, Tensor[] tables, float[] bounds, str operation, str rules,"
    " int[] bins, int[] batch, str dtype, bool flow, bool deterministic) -> Tensor"
)


def _get_job(
    operation: str, rules: str, bins: list[int], batch: list[int], *rest: Any
) -> Job:
    return Job(operation, tuple(rules.split()), tuple(bins), tuple(batch), *rest)


def _run(
    arrays: list[Array], tables: list[Array], bounds: list[float], *fields: Any
) -> Array:
    if any(tensor.device != arrays[0].device for tensor in (*arrays, *tables)):
        raise ValueError("the tensors are not all on one device")
    job = _get_job(*fields)
    # PyTorch would drop it in silence.
    if has_tangents() and job.is_weighted(arrays):
        if forward_ad.unpack_dual(arrays[-1]).tangent is not None:
            raise NotImplementedError(
                "histo::run has no forward derivative once it is in a graph; "
                "call histo's function itself"
            )
    return get_backend(arrays[0]).run_now(job, arrays, tables, bounds, bool(tables))


def _run_fake(
    arrays: list[Array], tables: list[Array], bounds: list[float], *fields: Any
) -> Array:
    job = _get_job(*fields)
    shape = job.get_result_shape(arrays[0].shape)
    return arrays[0].new_empty(shape, dtype=DTYPES[job.dtype])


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
    if job.rules and all(dim is None for dim in dims[1]):
        job = job._replace(batch=(0, *(axis + 1 for axis in job.batch)))
        return _call(job, arrays, tables, bounds), 0
    # Each entry has a range of its own.
    tables = put_first(tables, dims[1])
    results = [
        _call(job, [a[entry] for a in arrays], [t[entry] for t in tables], bounds)
        for entry in range(info.batch_size)
    ]
    return torch.stack(results), 0


def _save(
    ctx: Any, job: Job, arrays: Sequence[Array], tables: Sequence[Array], bounds: Any
) -> None:
    ctx.job, ctx.bounds = job, bounds
    ctx.save_for_backward(*arrays[: len(job.rules)], *tables)


def _get_gradient(ctx: Any, gradient: Array) -> Array:
    count = len(ctx.job.rules)
    samples, tables = ctx.saved_tensors[:count], ctx.saved_tensors[count:]
    backend = get_backend(gradient)
    return backend.get_gradient(ctx.job, samples, tables, ctx.bounds, gradient)


def _set_up(ctx: Any, inputs: tuple[Any, ...], output: Array) -> None:
    _save(ctx, _get_job(*inputs[3:]), *inputs[:3])
    ctx.counts = len(inputs[0]), len(inputs[1])


def _go_back(ctx: Any, gradient: Array) -> tuple[Any, ...]:
    arrays, tables = ([None] * count for count in ctx.counts)
    if ctx.job.is_weighted(arrays):
        arrays[-1] = _get_gradient(ctx, gradient)
    # PyTorch takes an empty list of numbers for one of tensors.
    rest: list[Any] = [[] if need == [] else None for need in ctx.needs_input_grad[2:]]
    return arrays, tables, *rest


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
    )


class _Weighted(torch.autograd.Function):  # type: ignore[misc]
    """For `torch.func` and forward mode, which cannot use a custom op's gradient."""

    generate_vmap_rule = True

    @staticmethod
    def forward(unpack: Any, *tensors: Array) -> Array:
        return _call(*unpack(tensors))

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Array) -> None:
        job, arrays, tables, bounds = inputs[0](inputs[1:])
        _save(ctx, job, arrays, tables, bounds)
        ctx.save_for_forward(*arrays[:-1], *tables)

    @staticmethod
    def jvp(ctx: Any, *tangents: Array) -> Array:
        # The sums are linear in the weights.
        count = len(ctx.job.rules)
        samples, tables = ctx.saved_tensors[:count], ctx.saved_tensors[count:]
        return dispatch(ctx.job, [*samples, tangents[1 + count]], tables, ctx.bounds)

    @staticmethod
    def backward(ctx: Any, gradient: Array) -> tuple[Any, ...]:
        gradients = [None] * len(ctx.needs_input_grad)
        gradients[1 + len(ctx.job.rules)] = _get_gradient(ctx, gradient)
        return tuple(gradients)


def dispatch(
    job: Job, arrays: Sequence[Array], tables: Sequence[Array], bounds: Sequence[float]
) -> Array:
    """Calls the op. Only weights get a gradient."""
    count = len(arrays)
    weights = arrays[-1:] if job.is_weighted(arrays) else []
    arrays = [*(array.detach() for array in arrays[: count - len(weights)]), *weights]
    tables = [table.detach() for table in tables]
    if not (
        weights and (torch._C._are_functorch_transforms_active() or has_tangents())
    ):
        return _call(job, arrays, tables, bounds)

    def unpack(tensors: Sequence[Array]) -> tuple[Any, ...]:
        return job, tensors[:count], tensors[count:], bounds

    return _Weighted.apply(unpack, *arrays, *tables)
