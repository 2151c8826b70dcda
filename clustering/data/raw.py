"""An input once it is read. Every kind of input is a table."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from clustering.data.columns import require_column
from clustering.reporting import Notice


@dataclass(frozen=True)
class RawTable:
    # Column names are unique, and an empty cell is null.
    cells: pa.Table
    warnings: tuple[Notice, ...] = ()
    # False when the input had no column names, so that they are "0", "1" and so on.
    has_header: bool = True
    # The names of a matrix's rows, which are not among its cells.
    row_names: pa.ChunkedArray | None = None
    # Of a text file: what parts its cells, and the decimal mark that its numbers show.
    delimiter: str = ","
    decimal_mark: str | None = None
    # Whether the columns of `cells` are the rows of a square matrix, which then needed no copy.
    is_transposed: bool = False

    def ids(self, id_column: str | None) -> pa.ChunkedArray:
        """Each row's id as it was written, or its number from 0."""
        if self.row_names is not None:
            return self.row_names
        if id_column is None:
            return pa.chunked_array([np.arange(self.cells.num_rows)])
        require_column(id_column, self.cells.column_names)
        return self.cells[id_column]

    def changed(self, cells: pa.Table, code: str, message: str) -> Self:
        """With other cells, and a warning that says why."""
        return replace(self, cells=cells, warnings=(*self.warnings, Notice(code, message)))
