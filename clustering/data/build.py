"""The one way from cells and options to a Dataset, for files and estimators alike."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clustering.data.dataset import Dataset, Edges, Labelings, Matrix, Table
from clustering.data.edges import read_edges
from clustering.data.inference import ID_NAME, INDEX_NAME, ROWS_TO_JUDGE, is_running
from clustering.data.labelings import labeling_warnings, read_labelings
from clustering.data.matrix import require_square
from clustering.data.numbers import is_number
from clustering.data.parsing import is_opaque, parse_numeric, read_numbers
from clustering.data.raw import RawTable, require_column
from clustering.options.table import CommonOptions
from clustering.parallel import cached_blocks, parallel_map
from clustering.reporting import listing


def as_dataset(raw: RawTable, options: CommonOptions, max_levels: int | None = None) -> Dataset:
    """Read `raw` as the kind that the options name. A table's cells are left to `read_features`."""
    match options.kind:
        case "table":
            return _table(raw, options, max_levels)
        case "edges":
            return _edges(raw, options)
        case "labelings":
            return _labelings(raw, options)
        case _:
            return _matrix(raw, options)


def _table(raw: RawTable, options: CommonOptions, max_levels: int | None) -> Table:
    return Table(
        ids=raw.ids(options.id_column),
        cells=raw.cells,
        warnings=raw.warnings,
        decimal_mark=raw.decimal_mark,
        index_columns=raw.index_columns,
        max_levels=max_levels,
    )


def _edges(raw: RawTable, options: CommonOptions) -> Edges:
    raw = _without_row_labels(raw, list(filter(INDEX_NAME.fullmatch, raw.cells.column_names)))
    cells = _with_numbers(raw, ["weight" if raw.has_header else "2"], options)
    return replace(read_edges(cells, raw.has_header), cells=cells, warnings=raw.warnings)


def _labelings(raw: RawTable, options: CommonOptions) -> Labelings:
    names, id_column = raw.cells.column_names, options.id_column
    first = raw.cells.column(0)[0].as_py() if raw.cells.num_rows >= ROWS_TO_JUDGE else None
    suspects = {name for name in names if INDEX_NAME.fullmatch(name) or ID_NAME.fullmatch(name)}
    if isinstance(first, str) and not is_number(first):
        suspects.add(names[0])
    raw = _without_row_labels(raw, list(suspects - {id_column}))
    ids, labels = raw.ids(id_column), read_labelings(raw.cells, id_column)
    warnings = raw.warnings + labeling_warnings(raw.cells, labels)
    return Labelings(ids=ids, cells=raw.cells, warnings=warnings, labels=labels)


def _matrix(raw: RawTable, options: CommonOptions) -> Matrix:
    raw = with_row_names(raw, options.id_column)
    require_square(raw.cells.shape)
    cells = _with_numbers(raw, raw.cells.column_names, options)
    columns, lines = cells.columns, np.empty(cells.shape)

    def fill(block: slice) -> None:
        for column, line in zip(columns[block], lines[block], strict=True):
            line[:] = column.to_numpy()

    parallel_map(fill, cached_blocks(*lines.shape))
    values = lines if raw.is_transposed else lines.T
    return Matrix(
        ids=raw.ids(None), cells=cells, warnings=raw.warnings, values=values, kind=options.kind
    )


def with_row_names(raw: RawTable, id_column: str | None) -> RawTable:
    """A matrix's cells apart from the names of its rows, with its columns in the rows' order."""
    cells, names = raw.cells, raw.row_names
    if id_column is None and names is None and _leads_with_names(raw):
        id_column = cells.column_names[0]
    if id_column is not None:
        require_column(id_column, cells.column_names)
        names, cells = cells[id_column], cells.drop_columns([id_column])
    if raw.has_header and names is not None:
        spelled = [str(name).strip() for name in names.to_pylist()]
        if sorted(spelled) == sorted(cells.column_names):
            cells = cells.select(spelled)
    elif raw.has_header and cells.num_columns == cells.num_rows:
        names = pa.chunked_array([cells.column_names])
    return replace(raw, cells=cells, row_names=names)


def _leads_with_names(raw: RawTable) -> bool:
    cells = raw.cells
    first, (name, *others) = cells.column(0), cells.column_names
    if not others or is_opaque(first.type):
        return False
    parsed = parse_numeric(name, first, None, settled=False)
    is_index = name in raw.index_columns or INDEX_NAME.fullmatch(name)
    if is_index or 2 * len(parsed.unparsed_rows) > len(first):
        return True
    if len(others) != cells.num_rows or not raw.has_header:
        return False
    return sorted(map(str, first.to_pylist())) == sorted(others) or is_running(parsed.values)


def _without_row_labels(raw: RawTable, suspects: Sequence[str]) -> RawTable:
    """An index is no node and no vote; nor is a suspected id in which no value repeats."""
    cells = raw.cells

    def labels_rows(name: str) -> bool:
        if name not in suspects or is_opaque(cells[name].type):
            return False
        return len(pc.unique(cells[name])) == cells.num_rows

    names = [name for name in cells.column_names if name in raw.index_columns or labels_rows(name)]
    if not names or len(names) == cells.num_columns:
        return raw
    message = f"Left out as labels of the rows: {listing(names)}."
    return raw.changed(cells.drop_columns(names), "identifier_column", message)


def _with_numbers(raw: RawTable, names: Sequence[str], options: CommonOptions) -> pa.Table:
    """Turn the named columns into numbers, or name the cell that is not one."""
    given, wanted = options.decimal_mark, set(names)
    columns = dict(zip(raw.cells.column_names, raw.cells.columns, strict=True))
    for name, column in columns.items():
        if name in wanted and not _is_numbers(column.type):
            values = read_numbers(name, column, given or raw.decimal_mark, bool(given))
            columns[name] = pa.array(values, from_pandas=True)
    return pa.table(columns)


def _is_numbers(type: pa.DataType) -> bool:
    return pa.types.is_primitive(type) and not pa.types.is_temporal(type)
