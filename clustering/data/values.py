"""Python values as Arrow cells: those of JSON, workbooks, records and columns of objects."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from clustering.data.raw import ColumnSpec

ARROW_TYPES = {float: pa.float64(), int: pa.float64(), bool: pa.bool_(), str: pa.string()}
# Stands for cells that cannot be spread over columns, such as lists of unequal length.
OPAQUE = pa.list_(pa.null())
_PLAIN_TYPES = {str, int, bool, dict, list, type(None)}
_NUMPY_TIMES = (np.datetime64, np.timedelta64)
_MAY_BE_NAN = (float, Decimal, datetime, *_NUMPY_TIMES)


def transposed_rows(rows: Iterable[Iterable[Any]], width: int) -> list[list[Any]]:
    """Each row is visited once, which is far kinder to the cache than once for each column."""
    cells = list(chain.from_iterable(rows))
    return [cells[at::width] for at in range(width)]


def record_columns(records: Iterable[Mapping[Any, Any]], keys: Sequence[Any]) -> list[list[Any]]:
    """A key that a record lacks is a missing cell."""
    return transposed_rows((map(record.get, keys) for record in records), len(keys))


def value_columns(
    name: str, values: Sequence[Any], written: bool, spec: ColumnSpec, depth: int = 0
) -> Iterator[tuple[str, pa.Array]]:
    """One column; or, for objects and for lists of numbers of one length, one for each part."""
    first = _first(values)
    if not isinstance(first, dict | list):
        yield name, value_cells(values, written)
        return
    spec.check("max_nesting", depth + 1)
    if not set(map(type, values)) <= _PLAIN_TYPES:
        values = list(map(_plain, values))
    present = [value for value in values if value is not None]
    shapes = set(map(type, present))
    if shapes == {dict}:
        keys = list(dict.fromkeys(chain.from_iterable(present)))
        spec.check_size(len(values), len(keys))
        parts = record_columns((value or {} for value in values), keys)
        for key, part in zip(keys, parts, strict=True):
            part_name = f"{name}.{key}"
            yield from value_columns(part_name, part, spec.keeps(part_name), spec, depth + 1)
    elif shapes == {list} and len(set(map(len, present))) == 1 and _is_number(_first(first)):
        spec.check_size(len(values), len(first))
        parts = transposed_rows((value or [None] * len(first) for value in values), len(first))
        for at, part in enumerate(parts):
            yield from value_columns(f"{name}.{at}", part, False, spec, depth + 1)
    else:
        _check_nesting([first], spec, depth)
        yield name, pa.array([None if value is None else [] for value in values], OPAQUE)


def value_cells(values: Sequence[Any], written: bool) -> pa.Array:
    """Values of one type keep it, and a mixture becomes text."""
    if (cells := _of_one_type(values, written)) is not None:
        return cells
    # Missing values and NumPy's scalars only look like a mixture.
    values = list(map(_plain, values))
    if (cells := _of_one_type(values, written)) is not None:
        return cells
    spell = as_text if written else _unambiguous
    return pa.array([None if value is None else spell(value) for value in values], pa.string())


def as_text(value: Any) -> str:
    """A cell as a text file would have it."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)


def _of_one_type(values: Sequence[Any], written: bool) -> pa.Array | None:
    # Arrow would make 1.0 of an id 1 beside 2.5, and a date of a number beside dates.
    first = _first(values)
    with suppress(pa.ArrowException, OverflowError, TypeError):
        if type(first) in ARROW_TYPES and not (written and _is_number(first)):
            return pa.array(values, ARROW_TYPES[type(first)], from_pandas=True)
        if len(set(map(type, values)) - {type(None)}) <= 1:
            return pa.array(values, from_pandas=True)
    return None


def _plain(value: Any) -> Any:
    """A value of NumPy or pandas as Python's own, and None for every form of missing."""
    if type(value) in _PLAIN_TYPES:
        return value
    if hasattr(value, "tolist") and not isinstance(value, _NUMPY_TIMES):
        value = value.tolist()
    if isinstance(value, _MAY_BE_NAN):
        return value if value == value else None
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, tuple | list):
        return list(value)
    # Told by name, since pandas need not be installed.
    name = type(value).__name__
    return None if name == "NAType" else value.start_time if name == "Period" else value


def _first(values: Iterable[Any]) -> Any:
    return next((value for value in map(_plain, values) if value is not None), None)


def _unambiguous(value: Any) -> str:
    """Among text, the number 1.234 must not pass for a thousand."""
    text = as_text(value)
    has_three_decimals = isinstance(value, float) and text[-4:-3] == "." and "e" not in text
    return f"{text}0" if has_three_decimals else text


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _check_nesting(level: Iterable[Any], spec: ColumnSpec, depth: int) -> None:
    if nested := [item for item in level if isinstance(item, dict | list)]:
        spec.check("max_nesting", depth + 1)
        parts = (item.values() if isinstance(item, dict) else item for item in nested)
        _check_nesting(chain.from_iterable(parts), spec, depth + 1)
