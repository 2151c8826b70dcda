"""JSON and JSON Lines: records, lists, {"columns", "data"}, or a list for each column."""

import gc
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.json

from clustering.data.arrow import plain_table, without_empty_text
from clustering.data.raw import RawTable
from clustering.data.values import ARROW_TYPES, as_text, record_columns, transposed_rows
from clustering.errors import InputError
from worker.formats.layout import TYPED_ROWS, has_names_first
from worker.formats.spec import ReadSpec, count_byte

# A CSV header such as [id],[name] starts with a bracket too.
JSON_START = re.compile(rb'\s*(\{\s*(["}]|$)|\[\s*([\[\]{"\d-]|null|true|false|$))')
DECODER = msgspec.json.Decoder()
# Below this, making Python's objects is as quick as starting Arrow's parser.
FEWEST_BYTES = 50_000
# The keys and their types are taken from the records in this many bytes.
SAMPLED_BYTES = 40_000
FLAT_START = re.compile(rb'\s*(?P<list>\[)?\s*(?P<record>\{\s*"[^{}]+\})\s*[,{]')
# Inside a string or a nested list, a line break for this comma gives an error, never a misread.
BETWEEN_RECORDS = re.compile(rb"\}\s*,\s*\{")
RECORD_DECODER = msgspec.json.Decoder(dict)

# The header if there is one, the number of rows, and the columns.
Columns = tuple[list[str] | None, int, Sequence[Sequence[Any]]]


def read_json(content: bytes, spec: ReadSpec) -> RawTable:
    if len(content) > 2 * spec.limits.max_cells:
        # Nearly every cell has a comma, though some commas are in text.
        spec.check("max_cells", count_byte(content, b",") // 2)
    if (cells := _flat_records(content, spec)) is not None:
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


def _table_of(document: Any, spec: ReadSpec) -> Columns:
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


def _by_row(rows: list[Any], header: list[str] | None, spec: ReadSpec) -> Columns:
    width = len(header or next(filter(None, rows), ()))
    spec.check_size(len(rows), width)
    if not all(rows):
        rows = [row or [None] * width for row in rows]
    if set(map(len, rows)) != {width}:
        at = next(at for at, row in enumerate(rows) if len(row) != width)
        raise InputError("ragged_rows", f"Row {at + 1} has {len(rows[at])} cells, not {width}.")
    if header is None and len(rows) > 1 and width:
        could_name = spec.options.header or any(isinstance(cell, str) for cell in rows[0])
        first = [list(map(as_text, row)) for row in rows[: TYPED_ROWS + 1] if could_name]
        if any(map(str.strip, chain(*first))) and has_names_first(first, spec):
            header, rows = first[0], rows[1:]
    return header, len(rows), transposed_rows(rows, width)


def _by_column(document: dict[str, Any], spec: ReadSpec) -> Columns:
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


def _flat_records(content: bytes, spec: ReadSpec) -> pa.Table | None:
    """Many flat records of one form, which Arrow parses on every core with no Python objects.

    None unless each key has one type throughout, and is among those of the first records.
    """
    start = FLAT_START.match(content, 0, SAMPLED_BYTES) if len(content) > FEWEST_BYTES else None
    if start is None:
        return None
    lines = memoryview(content)
    if start["list"]:
        parted = BETWEEN_RECORDS.sub(b"}\n{", content)
        end = parted.rfind(b"}") + 1
        if parted[end:].strip() != b"]":
            return None
        lines = memoryview(parted)[start.start("record") : end]
    head = bytes(lines[:SAMPLED_BYTES])
    try:
        types = _types(RECORD_DECODER.decode_lines(head[: head.rfind(b"}") + 1]), spec)
        if not types:
            return None
        # Each record gets a cell for every key, however few it has. Some braces are in text.
        spec.check_size(count_byte(content, b"{") // 10, len(types))
        form = pyarrow.json.ParseOptions(
            explicit_schema=pa.schema(types),
            newlines_in_values=b"\n" in start["record"],
            unexpected_field_behavior="error",
        )
        cells = pyarrow.json.read_json(pa.BufferReader(lines), parse_options=form)
        cells.validate(full=True)
    except (msgspec.DecodeError, RecursionError, pa.ArrowException):
        return None
    return cells.rename_columns(spec.column_names(cells.column_names))


def _types(records: list[dict[str, Any]], spec: ReadSpec) -> dict[str, pa.DataType] | None:
    firsts: dict[str, Any] = {}
    for record in records:
        firsts |= {key: value for key, value in record.items() if firsts.get(key) is None}
    types = {}
    for at, (key, name) in enumerate(zip(firsts, spec.column_names(list(firsts)), strict=True)):
        python_type = str if firsts[key] is None else type(firsts[key])
        if python_type not in ARROW_TYPES:
            return None
        # The id 12 must not become 12.0.
        whole = python_type in (int, float) and spec.keeps(name, at)
        types[key] = pa.int64() if whole else ARROW_TYPES[python_type]
    return types
