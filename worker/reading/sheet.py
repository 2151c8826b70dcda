"""An input once it is read. Every kind of input is a table."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from clustering.reporting import Notice
from clustering.table.features import require_column


@dataclass(frozen=True)
class Sheet:
    # Column names are unique, and an empty cell is null.
    cells: pa.Table
    warnings: tuple[Notice, ...] = ()
    # False when the input had no column names, so that they are "0", "1" and so on.
    has_header: bool = True

    def ids(self, id_column: str | None) -> pa.ChunkedArray:
        """Each row's id as it was written, or its number from 0."""
        if id_column is None:
            return pa.chunked_array([np.arange(self.cells.num_rows)])
        require_column(id_column, self.cells.column_names)
        return self.cells[id_column]
