"""A stable sort by bin."""

import builtins
import functools
import math
from collections.abc import Collection
from typing import Any, Literal, NamedTuple, TypedDict, Unpack, overload

import numpy as np

from histo import _marks, _prepared
from histo._arguments import choose_backend, convert_plain, public, to_size
from histo._backends.base import Backend
from histo._counting import Counting, get_total_dtype
from histo._dimension import Dimension
from histo._edges import get_host_dtype
from histo._ids import convert_ids, find_length
from histo._job import FLOW_BINS, MOST_BINS, ORDER_PARTS, Array, Job
from histo._types import ArrayLike, Bins, Outliers, Range, Total


class Sorted(NamedTuple):
    """What `sort_by_bin` gives. A part that was not asked for is None."""

    counts: Array
    """The samples of each bin."""
    offsets: Array
    """Where each bin starts in `order`, and then where the last ends."""
    order: Array
    """The samples' flat indices, with -1 for padding."""
    position: Array
    """Each sample's place in `order`, or -1 if it is dropped."""


class SortedTiles(NamedTuple):
    """The same, with `tile_bins`."""

    counts: Array
    offsets: Array
    order: Array
    position: Array
    tile_bins: Array
    """The bin of each `align` places of `order`, and -1 after the last bin."""


def _find_ids(
    backend: Backend, samples: Array, bins: Any, range: Any, outliers: Outliers
) -> tuple[Array, int, Array]:
    """The bins that `histogram` would count them in, and their number.

    Last comes whether a GPU has found a fault, or None if it cannot have.
    """
    _prepared.forget()
    counting = Counting(backend, "ids", [samples], None, outliers=outliers)
    dtype = get_host_dtype(backend, "ids", samples)
    dimension = Dimension(counting, np.histogram_bin_edges, "ids", samples, dtype)
    binning = dimension.find_binning(bins, range, per_entry=False)
    length = binning.edges.shape[-1] - 1 + FLOW_BINS * counting.flow
    axes, options = tuple(builtins.range(samples.ndim)), ("clamp",) * counting.clamp
    job = Job(
        "locate",
        (binning.rule,),
        (length,),
        axes,
        "int32",
        counting.flow,
        options=options,
    )
    tables = [] if binning.bounds or binning.bound_arrays else [binning.edges]
    numbers = backend.run(job, [samples, *binning.bound_arrays], tables, binning.bounds)
    with backend.on_device():
        is_faulty = None
        if backend.marks_faults and not binning.is_checked and 0 not in samples.shape:
            is_faulty = _marks.find(backend, numbers.reshape(-1)[0])
        return numbers - 1, length, is_faulty


def _flatten(ids: Array) -> Array:
    return ids.reshape(-1)


def _split(
    backend: Backend, job: Job, packed: Array, ids: Array
) -> Sorted | SortedTiles:
    sizes = job.get_part_sizes(math.prod(ids.shape))
    parts = dict(zip(sizes, backend.split(packed, list(sizes.values()))))
    if ids.ndim != 1 and "position" in parts:
        parts["position"] = parts["position"].reshape(ids.shape)
    kind = SortedTiles if "tile_bins" in parts else Sorted
    return kind(*map(parts.get, kind._fields))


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
    ids: ArrayLike,
    /,
    *,
    tile_bins: Literal[False] = False,
    **keywords: Unpack[_Keywords],
) -> Sorted: ...
@overload
def sort_by_bin(
    ids: ArrayLike, /, *, tile_bins: Literal[True], **keywords: Unpack[_Keywords]
) -> SortedTiles: ...
@public
def sort_by_bin(
    ids: ArrayLike,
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
    `dtype` is int64 or int32. `only` names the parts that you need.

    It gives a `Sorted`. With `tile_bins`, it gives a `SortedTiles`, whose fifth part
    tells a grouped matmul the bin of each aligned tile.

    >>> counts, offsets, order, position = sort_by_bin([1, 0, 1, 5], length=2, align=2)
    >>> offsets.tolist(), order.tolist(), position.tolist()
    ([0, 2, 4], [1, -1, 0, 2, -1, -1], [2, 0, 3, -1])
    >>> sort_by_bin([1, 1, 1], length=3, align=2, tile_bins=True).tile_bins.tolist()
    [1, 1, -1]
    """
    backend = choose_backend(None, ids)
    align, total = (
        to_size("align", align),
        get_total_dtype("int64" if dtype is None else dtype),
    )
    wanted = set(
        ORDER_PARTS if only is None else [only] if isinstance(only, str) else only
    )
    if not (wanted or tile_bins) or not wanted.issubset(ORDER_PARTS):
        raise ValueError(f"`only` must name some of {', '.join(ORDER_PARTS)}")
    if "int" not in total:
        raise TypeError(f"`dtype` must be int32 or int64, not {total}")
    given: Array
    is_faulty = None
    if bins is None:
        if range is not None or outliers != "drop":
            raise ValueError("`range` and `outliers` need `bins`")
        given = convert_ids(backend, "ids", ids)
        count = find_length(backend, given, "length", length)
        count = max(count, length is None)
    elif length is None:
        given, count, is_faulty = _find_ids(
            backend, convert_plain(backend, "ids", ids)[0], bins, range, outliers
        )
    else:
        raise ValueError("`length` is for ids, and does not go with `bins`")
    if count < 1 or align < 1:
        raise ValueError("there must be a bin, and `align` must be at least 1")
    if count * (align - 1) > MOST_BINS:
        raise ValueError(f"`align` asks for over {MOST_BINS} places")

    omitted = tuple(f"no-{part}" for part in ORDER_PARTS if part not in wanted)
    job = Job(
        "order",
        (),
        (count, align),
        (),
        total,
        options=omitted + ("tiles",) * bool(tile_bins),
    )
    flat = given if given.ndim == 1 else _prepared.apply(_flatten, given)
    packed = _prepared.run(backend, job, [flat])
    if is_faulty is not None:
        with backend.on_device():
            packed = _marks.mark(
                backend, packed, is_faulty, ValueError(_marks.BAD_OPERANDS)
            )
    return _prepared.apply(functools.partial(_split, backend, job), packed, given)
