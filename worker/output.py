"""What a job hands back, and the files that it becomes."""

from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from clustering.arrays import Floats
from clustering.reporting import Notice


@dataclass(frozen=True)
class Output:
    # The result document, as plain values.
    summary: dict[str, Any]
    # A line for each input row or node: `id`, then `label` and whatever else is known per item.
    rows: pa.Table
    warnings: tuple[Notice, ...] = ()
    # "embedding" or "matrix", each with a line for each of `rows`.
    arrays: dict[str, Floats] = field(default_factory=dict)
    # Any further files, by name.
    documents: dict[str, bytes] = field(default_factory=dict)
