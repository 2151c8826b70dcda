"""What each kind of input needs of its raw. A table's cells are left to `read_features`."""

from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from clustering.data.columns import require_column
from clustering.data.inference import ID_NAME, INDEX_NAME, ROWS_TO_JUDGE, is_running
from clustering.data.numbers import is_number
from clustering.data.origin import ParseHints
from clustering.data.parsing import is_opaque, parse, read_column
from clustering.data.raw import RawTable
from clustering.data.words import is_text
from clustering.errors import InputError
from clustering.reporting import listing
from worker.formats.spec import ReadSpec


def shape_for_kind(raw: RawTable, spec: ReadSpec) -> RawTable:
    id_column = spec.options.id_column
    if id_column in raw.cells.column_names and is_opaque(raw.cells[id_column].type):
        raise InputError("invalid_cell", f"Column {id_column!r} holds lists or bytes, not ids.")
    if spec.is_matrix:
        return _matrix(raw, spec)
    if spec.options.kind == "table":
        origin = ParseHints(raw.decimal_mark, spec.limits.max_levels)
        return replace(raw, cells=origin.attach(raw.cells))
    raw = _without_row_labels(raw, spec)
    if spec.options.kind == "labelings":
        return _noting_na(raw, id_column)
    weight = "weight" if raw.has_header else "2"
    if weight in raw.cells.column_names and not spec.copying:
        return _with_numbers(raw, [weight], spec)
    return raw


def _without_row_labels(raw: RawTable, spec: ReadSpec) -> RawTable:
    """An index is no node and no vote; nor is an id that the caller forgot to declare."""
    cells = raw.cells

    def may_be_id(name: str) -> bool:
        leads = name == cells.column_names[0] and cells.num_rows >= ROWS_TO_JUDGE
        word = cells[name][0].as_py() if leads else None
        return bool(ID_NAME.fullmatch(name)) or (isinstance(word, str) and not is_number(word))

    def labels_rows(name: str) -> bool:
        if name == spec.options.id_column or is_opaque(cells[name].type):
            return False
        named = INDEX_NAME.fullmatch(name) or (spec.options.kind != "edges" and may_be_id(name))
        return bool(named) and len(pc.unique(cells[name])) == cells.num_rows

    names = list(filter(labels_rows, cells.column_names))
    if not names or len(names) == cells.num_columns or spec.copying:
        return raw
    message = f"Left out as labels of the rows: {', '.join(map(repr, names))}."
    return raw.changed(cells.drop_columns(names), "identifier_column", message)


def _noting_na(raw: RawTable, id_column: str | None) -> RawTable:
    """Labels stay as written, but R writes NA where it means no vote."""

    def has_na(cells: pa.ChunkedArray) -> bool:
        encoded = pa.types.is_dictionary(cells.type)
        words = (chunk.dictionary if encoded else chunk for chunk in cells.chunks)
        return is_text(cells.type) and any(pc.equal(part, "NA").true_count for part in words)

    names = [n for n in raw.cells.column_names if n != id_column and has_na(raw.cells[n])]
    message = f"'NA' was read as a label in {listing(names)}. Only an empty cell is no vote."
    return raw.changed(raw.cells, "na_level", message) if names else raw


def _matrix(raw: RawTable, spec: ReadSpec) -> RawTable:
    cells, id_column = raw.cells, spec.options.id_column
    if id_column is not None:
        require_column(id_column, cells.column_names)
    elif _leads_with_names(raw):
        id_column = cells.column_names[0]
    names = None
    if id_column is not None:
        names, cells = cells[id_column], cells.drop_columns([id_column])
        spelled = [str(name).strip() for name in names.to_pylist()]
        if raw.has_header and sorted(spelled) == sorted(cells.column_names):
            cells = cells.select(spelled)
    elif raw.has_header and cells.num_columns == cells.num_rows:
        names = pa.chunked_array([cells.column_names])
    raw = replace(raw, cells=cells, row_names=names)
    return raw if spec.copying else _with_numbers(raw, cells.column_names, spec)


def _leads_with_names(raw: RawTable) -> bool:
    cells = raw.cells
    first, (name, *others) = cells.column(0), cells.column_names
    if not others or is_opaque(first.type):
        return False
    parsed = parse(name, "numeric", first, None, settled=False)
    if INDEX_NAME.fullmatch(name) or 2 * len(parsed.strays) > len(first):
        return True
    if len(others) != cells.num_rows or not raw.has_header:
        return False
    return sorted(map(str, first.to_pylist())) == sorted(others) or is_running(parsed.values)


def _with_numbers(raw: RawTable, names: list[str], spec: ReadSpec) -> RawTable:
    """Turn the named columns from text into numbers, or name the cell that is not one."""
    given, wanted = spec.options.decimal_mark, set(names)
    columns = dict(zip(raw.cells.column_names, raw.cells.columns, strict=True))
    for name, column in columns.items():
        if name in wanted and is_text(column.type):
            read = read_column(name, "numeric", column, given or raw.decimal_mark, bool(given))
            columns[name] = pa.array(read.values, from_pandas=True)
    return replace(raw, cells=pa.table(columns))
