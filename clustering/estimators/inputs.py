"""An estimator's `X` as the cells that a file would give, and so as a Dataset."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from clustering.data.arrow import plain_table, transposed
from clustering.data.build import as_dataset
from clustering.data.dataset import Dataset, Matrix
from clustering.data.matrix import dense, require_square
from clustering.data.raw import ColumnSpec, RawTable, positions
from clustering.data.values import record_columns, value_cells
from clustering.errors import InputError
from clustering.options.table import CommonOptions
from clustering.reporting import listing


def column_labels(X: Any) -> list[Any] | None:
    """The keys of a list of records, or the columns of a pandas, Polars or Arrow table."""
    if isinstance(X, list):
        is_records = X and all(isinstance(row, Mapping) for row in X)
        return list(dict.fromkeys(chain.from_iterable(X))) if is_records else None
    if hasattr(X, "columns") and hasattr(X, "__arrow_c_stream__"):
        return list(X.column_names if isinstance(X, pa.Table | pa.RecordBatch) else X.columns)
    return None


def are_names(labels: list[Any]) -> bool:
    """False for a DataFrame that merely numbers its columns."""
    return any(str(label) != str(at) for at, label in enumerate(labels))


def read_input(X: Any, options: CommonOptions) -> Dataset:
    """`X` is a DataFrame, a list of records, a two-dimensional array or a sparse matrix."""
    spec, is_sparse = ColumnSpec.of(options), sparse.issparse(X)
    is_numbers = (is_sparse or isinstance(X, np.ndarray)) and X.dtype.kind in "biuf"
    if (spec.kind == "edges" and is_sparse) or (spec.is_matrix and is_numbers and not spec.known):
        require_square(X.shape)
        return Matrix(ids=positions(X.shape[0]), values=X, kind=options.kind)
    raw = raw_table(X, spec)
    if spec.kind == "edges" and not raw.has_header:
        # An array with weights in it has made floats of the nodes' numbers.
        columns = [*map(_whole_if_possible, raw.cells.columns[:2]), *raw.cells.columns[2:]]
        raw = replace(raw, cells=pa.table(columns, raw.cells.column_names))
    elif spec.is_matrix and not spec.known and hasattr(X, "iloc") and _index_names_rows(X):
        names = pa.chunked_array([value_cells(X.index.tolist(), written=True)])
        raw = replace(raw, row_names=names, has_header=True)
    return as_dataset(raw, options)


def raw_table(X: Any, spec: ColumnSpec) -> RawTable:
    if (labels := column_labels(X)) is None:
        columns = map(_column, transposed(dense(X)))
        return RawTable(
            plain_table(spec.position_names(X.shape[1]), columns, spec), has_header=False
        )
    header = list(map(str, labels))
    if not (header and len(X)):
        raise InputError("empty_input", f"X has no {'rows' if header else 'columns'}.")
    if repeated := [name for name, count in Counter(header).items() if count > 1]:
        raise InputError("duplicate_column", f"Columns share a name: {listing(repeated)}.")
    parts: list[Any]
    schema = None
    if isinstance(X, list):
        parts = record_columns(X, labels)
    elif hasattr(X, "iloc"):
        # The index is no column, unless the options or the model name it.
        named = [name for name in X.index.names if name in spec.known and name not in header]
        index = [X.index.get_level_values(name).to_series() for name in named]
        header, parts = named + header, [*map(_series, chain(index, (s for _, s in X.items())))]
    else:
        try:
            table = pa.table(X)
        except pa.ArrowException as error:
            message = f"A column has a type that Arrow lacks, such as Int128; cast it. {error}"
            raise InputError("invalid_cell", message) from None
        parts, schema = table.columns, table.schema
    return RawTable(plain_table(header, parts, spec, schema), has_header=are_names(header))


def _series(series: Any) -> Any:
    # Told by name, since pandas need not be installed.
    dtype = type(series.dtype).__name__
    if dtype == "SparseDtype":
        series = series.sparse.to_dense()
    elif dtype == "CategoricalDtype" and series.cat.categories.dtype == object:
        # Arrow needs the levels to be of one type.
        series = series.cat.rename_categories(str)
    # Arrow takes a bare array several times as quickly as a Series.
    return _column(series.to_numpy() if isinstance(series.dtype, np.dtype) else series)


def _column(values: Any) -> Any:
    """An array or a Series as `plain_table` takes it."""
    if values.dtype.kind == "c":
        raise InputError("invalid_cell", "Complex data not supported.")
    if values.dtype != object:
        with suppress(pa.ArrowException, TypeError):
            return pa.array(values, from_pandas=True)
    return np.asarray(values, object)


def _index_names_rows(frame: Any) -> bool:
    """The default index leaves that to the columns' names, as in a file."""
    index, columns = list(map(str, frame.index)), sorted(map(str, frame.columns))
    return len(index) == len(columns) and (are_names(index) or sorted(index) == columns)


def _whole_if_possible(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_floating(cells.type):
        with suppress(pa.ArrowInvalid):
            return cells.cast(pa.int64())
    return cells
