"""A column of Python values, from JSON or a workbook, as Arrow cells."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import pyarrow as pa

from worker.formats.spec import ReadSpec

TYPES = {float: pa.float64(), int: pa.float64(), bool: pa.bool_(), str: pa.string()}
# Stands for cells that cannot be spread over columns, such as lists of unequal length.
OPAQUE = pa.list_(pa.null())


def columns_of(
    name: str, values: Sequence[Any], written: bool, spec: ReadSpec, depth: int = 0
) -> Iterator[tuple[str, pa.Array]]:
    """One column; or, for objects and for lists of numbers of one length, one for each part."""
    first = next((value for value in values if value is not None), None)
    if not isinstance(first, dict | list):
        yield name, _cells(values, first, written)
        return
    spec.check("max_nesting", depth + 1, "levels of nesting")
    present = [value for value in values if value is not None]
    shapes = set(map(type, present))
    if shapes == {dict}:
        keys = dict.fromkeys(key for value in present for key in value)
        spec.check_size(len(values), len(keys))
        for key in keys:
            part, cells = f"{name}.{key}", [value and value.get(key) for value in values]
            cells = [cell if value else None for cell, value in zip(cells, values, strict=True)]
            yield from columns_of(part, cells, spec.keeps(part, -1), spec, depth + 1)
    elif shapes == {list} and len(set(map(len, present))) == 1 and first and _is_number(first[0]):
        spec.check_size(len(values), len(first))
        lists = (value or [None] * len(first) for value in values)
        for at, part_cells in enumerate(zip(*lists, strict=True)):
            yield from columns_of(f"{name}.{at}", part_cells, False, spec, depth + 1)
    else:
        spec.check("max_nesting", depth + _depth(first), "levels of nesting")
        yield name, pa.array([None if value is None else [] for value in values], OPAQUE)


def as_text(value: Any) -> str:
    """A cell as a text file would have it."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)


def _cells(values: Sequence[Any], first: Any, written: bool) -> pa.Array:
    # Arrow would make 1.0 of an id 1 beside 2.5, and a date of a number beside dates.
    quick = type(first) in TYPES and not (written and _is_number(first))
    with suppress(pa.ArrowException, OverflowError):
        if quick:
            return pa.array(values, TYPES[type(first)])
        if len(set(map(type, values)) - {type(None)}) <= 1:
            return pa.array(values)
    spell = as_text if written else _unambiguous
    return pa.array([None if value is None else spell(value) for value in values], pa.string())


def _unambiguous(value: Any) -> str:
    """Among text, the number 1.234 must not pass for a thousand."""
    text = as_text(value)
    return (
        f"{text}0" if isinstance(value, float) and text[-4:-3] == "." and "e" not in text else text
    )


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [item for item in level if isinstance(item, dict | list)]:
        level = [
            part for item in level for part in (item.values() if isinstance(item, dict) else item)
        ]
        depth += 1
    return depth
