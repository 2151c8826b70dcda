"""A sheet as a square matrix, for the kinds `distances`, `similarities` and `kernel`."""

import numpy as np
import pyarrow as pa

from clustering.arrays import Floats
from clustering.errors import InputError
from clustering.options.table import CommonOptions
from clustering.table.cells import LARGEST_NUMBER, read_column
from worker.reading.sheet import Sheet

# What pandas and R call a column of row names.
ROW_NAME_HEADERS = ("", "Unnamed: 0", "__index_level_0__")


def read_matrix(sheet: Sheet, options: CommonOptions) -> tuple[pa.ChunkedArray, Floats]:
    """The items' ids and their finite square matrix, which is not yet known to be symmetric.

    It is float32 if every column is, and otherwise float64.
    """
    cells, id_column = sheet.cells, options.id_column
    if id_column is None and _leads_with_row_names(cells):
        id_column = cells.column_names[0]
    ids = sheet.ids(id_column)
    if id_column is not None:
        cells = cells.drop_columns([id_column])
    if cells.num_columns != cells.num_rows:
        raise InputError(
            "matrix_not_square",
            f"A matrix of kind {options.kind!r} must be square, but this has {cells.num_rows:,} "
            f"rows and {cells.num_columns:,} columns. If a column names the rows, give it as "
            "id_column; if the rows are observations, the kind is 'table'.",
        )
    if sheet.has_header and id_column is None:
        ids = pa.chunked_array([cells.column_names])
    elif sheet.has_header and sorted(names := _names(ids)) == sorted(cells.column_names):
        cells = cells.select(names)
    return ids, _numbers(cells)


def _leads_with_row_names(cells: pa.Table) -> bool:
    """Whether there is one column too many, and the first cannot be part of the matrix."""
    if cells.num_columns != cells.num_rows + 1:
        return False
    first, (name, *others) = cells.column(0), cells.column_names
    numeric = pa.types.is_integer(first.type) or pa.types.is_floating(first.type)
    return not numeric or name in ROW_NAME_HEADERS or _names(first) == others


def _names(ids: pa.ChunkedArray) -> list[str]:
    return [str(name) for name in ids.to_pylist()]


def _numbers(cells: pa.Table) -> Floats:
    single = set(cells.schema.types) == {pa.float32()}
    columns = np.empty(cells.shape, np.float32 if single else np.float64)
    for at, (name, column) in enumerate(zip(cells.column_names, cells.columns, strict=True)):
        plain = pa.types.is_floating(column.type) or pa.types.is_integer(column.type)
        columns[at] = column.to_numpy() if plain else read_column(name, "numeric", column).values
    matrix = columns.T
    if not max(float(columns.max()), -float(columns.min())) <= LARGEST_NUMBER:
        row, at = np.argwhere(~(np.abs(matrix) <= np.float64(LARGEST_NUMBER)))[0]
        fault = "empty or not a number" if np.isnan(matrix[row, at]) else "infinite or too large"
        raise InputError(
            "invalid_cell",
            f"Column {cells.column_names[at]!r}, row {row + 1} of the matrix is {fault}.",
        )
    return matrix
