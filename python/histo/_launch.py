"""From a job and the layouts of its operands to a call of a compiled function."""

import functools
import math
import struct
from collections.abc import Sequence
from contextvars import ContextVar
from typing import NamedTuple

from histo import _core
from histo._job import Job, Shape
from histo._layout import Layout, collapse, pack_words
from histo._source import write_source

MOST_DIMENSIONS = 8


class Code(NamedTuple):
    source: str
    function: str = ""
    plan: str = ""

    def compile(self, device: int, explain: bool = False) -> _core.Program:
        return _core.Program(self.source, device, self.function, self.plan, explain)


get_program = functools.lru_cache(maxsize=1024)(Code.compile)


class Launch(NamedTuple):
    code: Code
    words: bytes
    """See `_core.Program`."""
    results: tuple[tuple[Shape, str], ...]
    """The shape and the dtype of each."""
    marks_faults: bool = False
    """Whether only a GPU can see a fault, which must then show in the results."""

    def with_bounds(self, bounds: Sequence[float]) -> "Launch":
        words = self.words + struct.pack(f"{len(bounds)}d", *bounds)
        return Launch(self.code, words, self.results, self.marks_faults)


launches: ContextVar[list[tuple[Launch, int]] | None] = ContextVar(
    "launches", default=None
)
"""While `explain` runs: the launches so far, each with its device."""


def prepare(job: Job, arrays: Sequence[Layout], tables: Sequence[Layout]) -> Launch:
    """The launch still lacks any bounds that are numbers."""
    shape = job.get_result_shape(arrays[0].shape)
    flat = shape[: len(job.batch)]
    if len(shape) > len(flat):
        flat += (math.prod(job.bins),)
    arrays, out, batch = collapse(arrays, Layout.dense(job.dtype, flat), job.batch)
    if max(len(arrays[0].shape), len(out.shape)) > MOST_DIMENSIONS:
        raise ValueError(
            f"`axis` and the strides of the samples leave more than {MOST_DIMENSIONS} "
            "axes that cannot be merged; make the counted axes contiguous"
        )
    source = write_source(job._replace(batch=batch), arrays, tables, out)
    words = b"".join(layout.pack() for layout in (*arrays, *tables, out))
    return Launch(Code(source), words + pack_words(job.bins), ((shape, job.dtype),))
