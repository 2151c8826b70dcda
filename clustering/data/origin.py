"""What a file's reader knows that its cells no longer show. It travels in their schema."""

import json
from dataclasses import dataclass
from typing import Self

import pyarrow as pa

KEY = b"fiedler"


@dataclass(frozen=True)
class ParseHints:
    # The mark shown by columns that are numbers already, or `numbers.DOUBTFUL`.
    decimal_mark: str | None = None
    max_levels: int | None = None

    @classmethod
    def of(cls, cells: pa.Table) -> Self:
        return cls(**json.loads((cells.schema.metadata or {}).get(KEY, "{}")))

    def attach(self, cells: pa.Table) -> pa.Table:
        return cells.replace_schema_metadata({KEY: json.dumps(vars(self))})
