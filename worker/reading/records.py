"""JSON tables: a list of records, a list of lists, or {"columns": [...], "data": [[...]]}."""

from collections.abc import Sequence
from typing import Any

import msgspec
import pyarrow as pa

from clustering.errors import InputError
from worker.reading.sheet import Sheet


def read_json(content: bytes) -> Sheet:
    rows: Any
    try:
        rows, names = msgspec.json.decode(content), None
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError("unreadable_file", f"The file is not valid JSON: {error}") from None
    if isinstance(rows, dict):
        rows, names = rows.get("data"), rows.get("columns")
    shapes = set(map(type, rows)) if isinstance(rows, list) else {None}
    if shapes <= {dict}:
        names = list(dict.fromkeys(name for row in rows for name in row))
        return Sheet(pa.table({name: _cells([row.get(name) for row in rows]) for name in names}))
    if shapes != {list}:
        raise InputError(
            "invalid_data",
            'The data must be a list of records, a list of lists, or {"columns", "data"}.',
        )
    width = len(names or rows[0])
    for number, row in enumerate(rows, start=1):
        if len(row) != width:
            raise InputError("ragged_rows", f"Row {number} has {len(row)} cells, not {width}.")
    columns = [_cells(column) for column in zip(*rows, strict=True)]
    return Sheet(pa.table(columns, list(map(str, names or range(width)))), has_header=bool(names))


def _cells(values: Sequence[Any]) -> pa.Array:
    try:
        return pa.array(values)
    except (pa.ArrowException, OverflowError):
        return pa.array([None if value is None else str(value) for value in values])
