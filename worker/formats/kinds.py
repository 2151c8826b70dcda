"""What each kind of input needs of its sheet. A table's cells are left to `read_features`."""

from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from clustering.data.columns import require_column
from clustering.data.inference import ID_NAME, INDEX_NAME, ROWS_TO_JUDGE, is_running
from clustering.data.numbers import is_number
from clustering.data.origin import ParseHints
from clustering.data.parsing import is_opaque, parse, read_column
from clustering.data.words import is_text
from clustering.errors import InputError
from clustering.reporting import listing
from worker.formats.sheet import RawTable
from worker.formats.spec import ReadSpec


def shape_for_kind(sheet: RawTable, spec: ReadSpec) -> RawTable:
    id_column = spec.options.id_column
    if id_column in sheet.cells.column_names and is_opaque(sheet.cells[id_column].type):
        raise InputError("invalid_cell", f"Column {id_column!r} holds lists or bytes, not ids.")
    if spec.is_matrix:
        return _matrix(sheet, spec)
    if spec.options.kind == "table":
        origin = ParseHints(sheet.decimal_mark, spec.limits.max_levels)
        return replace(sheet, cells=origin.attach(sheet.cells))
    sheet = _without_row_labels(sheet, spec)
    if spec.options.kind == "labelings":
        return _noting_na(sheet, id_column)
    weight = "weight" if sheet.has_header else "2"
    if weight in sheet.cells.column_names and not spec.copying:
        return _with_numbers(sheet, [weight], spec)
    return sheet


def _without_row_labels(sheet: RawTable, spec: ReadSpec) -> RawTable:
    """An index is no node and no vote; nor is an id that the caller forgot to declare."""
    cells = sheet.cells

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
        return sheet
    message = f"Left out as labels of the rows: {', '.join(map(repr, names))}."
    return sheet.changed(cells.drop_columns(names), "identifier_column", message)


def _noting_na(sheet: RawTable, id_column: str | None) -> RawTable:
    """Labels stay as written, but R writes NA where it means no vote."""

    def has_na(cells: pa.ChunkedArray) -> bool:
        encoded = pa.types.is_dictionary(cells.type)
        words = (chunk.dictionary if encoded else chunk for chunk in cells.chunks)
        return is_text(cells.type) and any(pc.equal(part, "NA").true_count for part in words)

    names = [n for n in sheet.cells.column_names if n != id_column and has_na(sheet.cells[n])]
    message = f"'NA' was read as a label in {listing(names)}. Only an empty cell is no vote."
    return sheet.changed(sheet.cells, "na_level", message) if names else sheet


def _matrix(sheet: RawTable, spec: ReadSpec) -> RawTable:
    cells, id_column = sheet.cells, spec.options.id_column
    if id_column is not None:
        require_column(id_column, cells.column_names)
    elif _leads_with_names(sheet):
        id_column = cells.column_names[0]
    names = None
    if id_column is not None:
        names, cells = cells[id_column], cells.drop_columns([id_column])
        spelled = [str(name).strip() for name in names.to_pylist()]
        if sheet.has_header and sorted(spelled) == sorted(cells.column_names):
            cells = cells.select(spelled)
    elif sheet.has_header and cells.num_columns == cells.num_rows:
        names = pa.chunked_array([cells.column_names])
    sheet = replace(sheet, cells=cells, row_names=names)
    return sheet if spec.copying else _with_numbers(sheet, cells.column_names, spec)


def _leads_with_names(sheet: RawTable) -> bool:
    cells = sheet.cells
    first, (name, *others) = cells.column(0), cells.column_names
    if not others or is_opaque(first.type):
        return False
    parsed = parse(name, "numeric", first, None, settled=False)
    if INDEX_NAME.fullmatch(name) or 2 * len(parsed.strays) > len(first):
        return True
    if len(others) != cells.num_rows or not sheet.has_header:
        return False
    return sorted(map(str, first.to_pylist())) == sorted(others) or is_running(parsed.values)


def _with_numbers(sheet: RawTable, names: list[str], spec: ReadSpec) -> RawTable:
    """Turn the named columns from text into numbers, or name the cell that is not one."""
    given, wanted = spec.options.decimal_mark, set(names)
    columns = dict(zip(sheet.cells.column_names, sheet.cells.columns, strict=True))
    for name, column in columns.items():
        if name in wanted and is_text(column.type):
            read = read_column(name, "numeric", column, given or sheet.decimal_mark, bool(given))
            columns[name] = pa.array(read.values, from_pandas=True)
    return replace(sheet, cells=pa.table(columns))
