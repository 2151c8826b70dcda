"""What a file is read for, and the limits on its size."""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from clustering.data.raw import ColumnSpec
from clustering.errors import LimitError
from worker.settings import Settings, variable

# For each setting, the error's code and what it counts.
LIMITS = {
    "max_input_bytes": ("input_too_large", "bytes, uncompressed"),
    "max_rows": ("too_many_rows", "rows"),
    "max_columns": ("too_many_columns", "columns"),
    "max_cells": ("too_many_cells", "cells"),
    "max_nesting": ("too_deeply_nested", "levels of nesting"),
}


@dataclass(frozen=True, kw_only=True)
class ReadSpec(ColumnSpec):
    limits: Settings

    @property
    def presumes_header(self) -> bool:
        """Whether a first row of words is a header when nothing shows if it is one."""
        return not (self.is_edges or self.by_position)

    def check(self, limit: str, count: int) -> None:
        if count > (most := getattr(self.limits, limit)):
            code, noun = LIMITS[limit]
            raise LimitError(
                code, f"The input has more than the limit of {most:,} {noun} ({variable(limit)})."
            )

    def check_expansion(self, cells: pa.ChunkedArray) -> None:
        """A long word that is stored once may stand in a million cells."""
        lengths = [pc.binary_length(chunk.dictionary) for chunk in cells.chunks]
        longest = max((pc.max(length).as_py() or 0 for length in lengths), default=0)
        if longest * len(cells) > self.limits.max_input_bytes:
            pairs = zip(lengths, cells.chunks, strict=True)
            size = sum(pc.sum(n.take(chunk.indices)).as_py() or 0 for n, chunk in pairs)
            self.check("max_input_bytes", size)
