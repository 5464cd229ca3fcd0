"""A stable sort by bin."""

import builtins
from collections.abc import Collection
from typing import Any, Generic, Literal, NamedTuple, TypedDict, Unpack, overload

from histo._core import marks, requests, stages
from histo._core.arguments import check_dtype, convert_plain, to_integer
from histo._core.backend import Backend, Plan
from histo._core.dtypes import Array
from histo._core.frameworks import get_backend
from histo._core.requests import ORDER_PARTS, Call, Locate, Order, Outliers
from histo._functions.counting import IGNORED, Counting, get_total_dtype
from histo._functions.histograms import plan_histogram
from histo._functions.ids import convert_ids, find_length
from histo._functions.public import public
from histo._functions.types import A, Bins, Range, Samples, Total


class Sorted(NamedTuple, Generic[A]):
    """What `sort_by_bin` gives. A part that was not asked for is None."""

    counts: A
    """The samples of each bin."""
    offsets: A
    """Where each bin starts in `order`, and then where the last ends."""
    order: A
    """The samples' flat indices, with -1 for padding."""
    position: A
    """Each sample's place in `order`, or -1 if it is dropped."""


class SortedTiles(NamedTuple, Generic[A]):
    """The same, with `tile_bins`."""

    counts: A
    offsets: A
    order: A
    position: A
    tile_bins: A
    """The bin of each `align` places of `order`, and -1 after the last bin."""


def _find_ids(
    backend: Backend, samples: Array, bins: Any, range: Any, outliers: Outliers
) -> tuple[Array, int, Array]:
    """The bins that `histogram` would count them in, and their number.

    Last comes whether a GPU has found a fault, or None if it cannot have.
    """
    check_dtype(backend, "ids", samples.dtype)
    counting = Counting(("ids",), (samples,), None, False, {"outliers": outliers})
    binners, _ = backend.plan(plan_histogram, counting.spec, "ids")
    found = binners.each[0].bin(counting, bins, range, per_entry=False)
    length = found.bins + requests.FLOW_BINS * (outliers == "flow")
    axes = tuple(builtins.range(samples.ndim))
    binnings = (found.binning._replace(edges=""),)
    request = Locate(dtype="int32", batch=axes, binnings=binnings, outliers=outliers)
    arrays = [samples, *found.bounds]
    call = Call(request, arrays, (length,), found.numbers, found.tables)
    numbers, is_faulty = stages.run(backend, call), None
    with backend.on_device():
        if backend.marks_faults and found.faults != IGNORED and 0 not in samples.shape:
            is_faulty = marks.find(backend, numbers.reshape(-1)[0])
        return numbers - 1, length, is_faulty


def _plan_order(
    backend: Backend, dtype: str, wanted: tuple[str, ...], tile_bins: bool
) -> tuple[Order, Plan]:
    if not (wanted or tile_bins) or not set(wanted).issubset(ORDER_PARTS):
        raise ValueError(f"`only` must name some of {', '.join(ORDER_PARTS)}")
    if "int" not in dtype:
        raise TypeError(f"`dtype` must be int32 or int64, not {dtype}")
    parts = [part for part in ORDER_PARTS if part in wanted] + ["tile_bins"] * tile_bins
    request = Order(dtype=dtype, parts=tuple(parts))
    return request, stages.plan(backend, request)


def _reads_samples(given: dict[str, Any]) -> bool:
    return given.get("length") is None and isinstance(given.get("bins"), str | None)


_Parts = Collection[Literal["counts", "offsets", "order", "position"]] | None


class _Keywords(TypedDict, total=False):
    length: int | None
    align: int
    bins: Bins | None
    range: Range
    outliers: Outliers
    dtype: Total
    only: _Parts


@overload
def sort_by_bin(
    ids: Samples[A], /, *, tile_bins: Literal[False] = False, **rest: Unpack[_Keywords]
) -> Sorted[A]: ...
@overload
def sort_by_bin(
    ids: Samples[A], /, *, tile_bins: Literal[True], **rest: Unpack[_Keywords]
) -> SortedTiles[A]: ...
@public(waits=_reads_samples)
def sort_by_bin(
    ids: Samples[A],
    /,
    *,
    length: int | None = None,
    align: int = 1,
    bins: Bins | None = None,
    range: Range = None,
    outliers: Outliers = "drop",
    dtype: Total = None,
    only: _Parts = None,
    tile_bins: bool = False,
) -> Any:
    """Puts samples in the order of their bins, and those of a bin in their own order.

    Ids outside the `length` bins are dropped. With `bins`, and perhaps `range` and
    `outliers`, the samples are binned as `histogram` does instead. Each bin starts at
    a multiple of `align`, and `order` has `ids.size + length * (align - 1)` elements.
    `dtype` is int64 or int32. `only` names the parts that you need: they are views of
    one array, so tracing does not remove the others. Without `length`, the call waits
    for the GPU. Masked ids are refused, and those in parts are gathered first.

    It gives a `Sorted`. With `tile_bins`, it gives a `SortedTiles`, whose fifth part
    tells a grouped matmul the bin of each aligned tile.

    >>> counts, offsets, order, position = sort_by_bin([1, 0, 1, 5], length=2, align=2)
    >>> offsets.tolist(), order.tolist(), position.tolist()
    ([0, 2, 4], [1, -1, 0, 2, -1, -1], [2, 0, 3, -1])
    >>> sort_by_bin([1, 1, 1], length=3, align=2, tile_bins=True).tile_bins.tolist()
    [1, 1, -1]
    """
    backend, align = get_backend(ids), to_integer("align", align)
    total = "int64" if dtype is None else get_total_dtype(dtype)
    wanted = ORDER_PARTS if only is None else [only] if isinstance(only, str) else only
    request, plan = backend.plan(_plan_order, total, tuple(wanted), bool(tile_bins))
    is_faulty = None
    if bins is None:
        if range is not None or outliers != "drop":
            raise ValueError("`range` and `outliers` need `bins`")
        given = convert_ids(backend, "ids", ids)
        count = find_length(backend, given, "length", length) or int(length is None)
    elif length is None:
        samples = convert_plain(backend, "ids", ids)
        given, count, is_faulty = _find_ids(backend, samples, bins, range, outliers)
    else:
        raise ValueError("`length` is for ids, and does not go with `bins`")
    if count < 1 or align < 1:
        raise ValueError("there must be a bin, and `align` must be at least 1")
    if count * (align - 1) > requests.MOST_BINS:
        raise ValueError(f"`align` asks for over {requests.MOST_BINS} places")

    flat = given if given.ndim == 1 else given.reshape(-1)
    packed = plan([flat], (count, align), (), ())
    if is_faulty is not None:
        with backend.on_device():
            error = ValueError(marks.BAD_OPERANDS)
            packed = marks.mark(backend, packed, is_faulty, error)
    sizes = request.get_part_sizes(flat.shape[0], count, align)
    parts = dict(zip(request.parts, backend.split(packed, sizes)))
    if given.ndim != 1 and "position" in parts:
        parts["position"] = parts["position"].reshape(given.shape)
    kind = SortedTiles if tile_bins else Sorted
    return kind._make(map(parts.get, kind._fields))
