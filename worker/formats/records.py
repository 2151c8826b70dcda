"""JSON and JSON Lines: records, lists, {"columns", "data"}, or a list for each column."""

import gc
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any

import msgspec

from clustering.data.arrow import plain_table, without_empty_text
from clustering.data.raw import RawTable
from clustering.data.values import as_text, record_columns, transposed_rows
from clustering.errors import InputError
from worker.formats.content import count_byte
from worker.formats.flat_records import read_flat_records
from worker.formats.grid import JUDGED_ROWS
from worker.formats.layout import has_names_first
from worker.formats.spec import ReadSpec

# A CSV header such as [id],[name] starts with a bracket too.
JSON_START = re.compile(rb'\s*(\{\s*(["}]|$)|\[\s*([\[\]{"\d-]|null|true|false|$))')
DECODER = msgspec.json.Decoder()

Columns = Sequence[Sequence[Any]]


def read_json(content: bytes, spec: ReadSpec) -> RawTable:
    if len(content) > 2 * spec.limits.max_cells:
        # Nearly every cell has a comma, though some commas are in text.
        spec.check("max_cells", count_byte(content, b",") // 2)
    if (cells := read_flat_records(content, spec)) is not None:
        return RawTable(without_empty_text(cells))
    with _no_collection():
        header, n_rows, columns = _table_of(_decode(content, spec), spec)
        cells = plain_table(header or spec.position_names(len(columns)), columns, spec)
    if not cells.num_columns:
        raise InputError("empty_input", f"The table has no {'columns' if n_rows else 'rows'}.")
    return RawTable(cells, has_header=header is not None)


@contextmanager
def _no_collection() -> Iterator[None]:
    """JSON has no cycles, and looking for them among its objects would double the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _decode(content: bytes, spec: ReadSpec) -> Any:
    try:
        documents = DECODER.decode_lines(content)
    except RecursionError:
        spec.check("max_nesting", spec.limits.max_nesting + 1)
    except (msgspec.DecodeError, UnicodeError) as error:
        hint = " Write null for NaN." if b"NaN" in content else ""
        raise InputError("unreadable_file", f"The file is not valid JSON: {error}.{hint}") from None
    return documents[0] if len(documents) == 1 else documents


def _table_of(document: Any, spec: ReadSpec) -> tuple[list[str] | None, int, Columns]:
    """The header if there is one, the number of rows, and the columns."""
    header = None
    if isinstance(document, dict):
        lists = [name for name, value in document.items() if isinstance(value, list)]
        records = [name for name in lists if any(isinstance(v, dict) for v in document[name][:1])]
        if "data" in lists and ("columns" in lists or _is_rows(document["data"])):
            header = list(map(as_text, document["columns"])) if "columns" in lists else None
            document = document["data"]
        elif len(records) == 1:
            document = document[records[0]]
        elif _is_records_by_key(document):
            document = list(document.values())
        else:
            return _by_column(document, spec)
    shapes = set(map(type, document)) - {type(None)}
    if shapes <= {dict}:
        rows = document if None not in document else [row or {} for row in document]
        header = header or list(dict.fromkeys(chain.from_iterable(rows)))
        spec.check_size(len(rows), len(header))
        return header, len(rows), record_columns(rows, header)
    if shapes == {list}:
        return _by_row(document, header, spec)
    if shapes & {dict, list}:
        raise InputError(
            "invalid_data",
            'The data must be a list of records, a list of lists, or {"columns", "data"}.',
        )
    return _by_row([[value] for value in document], header, spec)


def _is_rows(values: list[Any]) -> bool:
    return not values or isinstance(values[0], dict | list)


def _is_records_by_key(document: dict[str, Any]) -> bool:
    """Whether an object of objects has one for each row, rather than one for each column."""
    parts = list(document.values())
    if len(parts) < 2 or not all(isinstance(part, dict) and part for part in parts):
        return False
    if any(part.keys() != parts[0].keys() for part in parts):
        # Unless it is one record, of nested parts.
        return bool(parts[0].keys() & parts[1].keys())
    # A column has one type, rows may be numbered, and failing that there are more rows.
    inner, outer = parts[0], {key: next(iter(part.values())) for key, part in document.items()}

    def as_rows(line: dict[str, Any]) -> tuple[bool, bool, int]:
        is_text = {isinstance(cell, str) for cell in line.values() if cell is not None}
        return len(is_text) < 2, all(map(str.isdecimal, line)), len(line)

    return as_rows(outer) > as_rows(inner)


def _by_row(
    rows: list[Any], header: list[str] | None, spec: ReadSpec
) -> tuple[list[str] | None, int, Columns]:
    width = len(header or next(filter(None, rows), ()))
    spec.check_size(len(rows), width)
    if not all(rows):
        rows = [row or [None] * width for row in rows]
    if set(map(len, rows)) != {width}:
        at = next(at for at, row in enumerate(rows) if len(row) != width)
        raise InputError("ragged_rows", f"Row {at + 1} has {len(rows[at])} cells, not {width}.")
    if header is None and len(rows) > 1 and width:
        could_name = spec.options.header or any(isinstance(cell, str) for cell in rows[0])
        first = [list(map(as_text, row)) for row in rows[: JUDGED_ROWS + 1] if could_name]
        if any(map(str.strip, chain(*first))) and has_names_first(first, spec):
            header, rows = first[0], rows[1:]
    return header, len(rows), transposed_rows(rows, width)


def _by_column(document: dict[str, Any], spec: ReadSpec) -> tuple[list[str], int, Columns]:
    """A list for each column, or pandas's object for each column; or else one record."""
    header, columns = list(document), list(document.values())
    shapes = set(map(type, columns))
    if shapes == {dict} and all(column.keys() == columns[0].keys() for column in columns):
        columns = [[column[key] for key in columns[0]] for column in columns]
    elif shapes != {list}:
        columns = [[value] for value in columns]
    n_rows = len(columns[0]) if columns else 0
    for name, column in zip(header, columns, strict=True):
        if len(column) != n_rows:
            raise InputError(
                "ragged_rows", f"Column {name!r} has {len(column)} cells, not {n_rows}."
            )
    return header, n_rows, columns
