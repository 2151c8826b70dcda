"""Arrays and DataFrames as Arrow cells, which is what a file becomes once it is read."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from clustering.errors import InputError, LimitError
from clustering.reporting import listing

# A sparse table is made dense, and this many cells take 2 GB.
MOST_DENSE_CELLS = 250_000_000


def is_frame(data: Any) -> bool:
    """Whether it has named columns, as pandas' and Polars' DataFrames and Arrow's tables do."""
    return hasattr(data, "columns") and hasattr(data, "__arrow_c_stream__")


def is_records(data: Any) -> bool:
    return isinstance(data, list) and bool(data) and all(isinstance(row, Mapping) for row in data)


def record_cells(records: Sequence[Mapping[Any, Any]]) -> pa.Table:
    """A name that a record lacks is a missing cell."""
    names = dict.fromkeys(name for record in records for name in record)
    columns = [np.fromiter((record.get(name) for record in records), object) for name in names]
    return pa.table(list(map(_cells, columns)), list(map(str, names)))


def frame_cells(frame: Any) -> pa.Table:
    if hasattr(frame, "iloc"):
        cells = pa.table([_series(s) for _, s in frame.items()], list(map(str, frame.columns)))
    else:
        cells = pa.table(frame)
    if not cells.num_rows:
        raise InputError("empty_input", f"X has no {'rows' if cells.num_columns else 'columns'}.")
    if repeated := [name for name, count in Counter(cells.column_names).items() if count > 1]:
        raise InputError("duplicate_column", f"Columns share a name: {listing(repeated)}.")
    return cells


def index_cells(frame: Any) -> pa.ChunkedArray:
    return pa.chunked_array([_series(frame.index.to_series())])


def array_cells(array: Any) -> pa.Table:
    """The columns are named "0", "1" and so on."""
    columns = [_cells(column) for column in np.asfortranarray(dense(array)).T]
    return pa.table(columns, list(map(str, range(len(columns)))))


def dense(array: Any) -> Any:
    if not sparse.issparse(array):
        return array
    if (cells := array.shape[0] * array.shape[1]) > MOST_DENSE_CELLS:
        raise LimitError(
            "too_many_cells",
            f"The sparse input would have {cells:,} cells once dense; the limit is "
            f"{MOST_DENSE_CELLS:,}. Reduce a table's columns, or give a graph as 'edges'.",
        )
    return array.toarray(order="F")


def level_orders(cells: pa.Table) -> dict[str, list[str]]:
    """The levels of each ordered categorical column, lowest first."""
    return {
        name: column.combine_chunks().dictionary.cast(pa.string()).to_pylist()
        for name, column in zip(cells.column_names, cells.columns, strict=True)
        if pa.types.is_dictionary(column.type) and column.type.ordered
    }


def _series(series: Any) -> pa.Array:
    """A pandas column, in a type that Arrow knows without pandas' extensions."""
    name = series.dtype.name
    if name.startswith("period"):
        series = series.dt.to_timestamp()
    elif name.startswith("Sparse"):
        series = series.sparse.to_dense()
    elif name == "category" and series.cat.categories.dtype.kind == "O":
        # Such as the intervals that `pandas.cut` makes.
        series = series.cat.rename_categories(str)
    return _cells(series)


def _cells(values: Any) -> pa.Array:
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, TypeError, OverflowError):
        if values.dtype.kind == "c":
            raise InputError("invalid_cell", "Complex data not supported.") from None
        # Values of several types are read as text, as they are in JSON.
        gaps = values.isna() if hasattr(values, "isna") else [v is None or v != v for v in values]
        return pa.array(list(map(str, values)), mask=np.asarray(gaps))
