"""Arrow cells of any type as the NumPy values of a numeric or datetime column."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa

from clustering.arrays import Floats, Integers
from clustering.data.dates import parse_dates, shown_order
from clustering.data.numbers import parse_numbers
from clustering.data.parsed import Parsed
from clustering.data.table import Column, Field
from clustering.data.words import is_text
from clustering.errors import InputError

# Squares of larger numbers overflow when they are summed.
LARGEST_NUMBER = 1e150
NOUNS = {"numeric": "a number", "datetime": "a date"}
TICKS = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
# The order of day and month in new rows is looked for in this many.
DATES_SEEN = 300
# Whole numbers in this range are dates such as 20240131.
PACKED_DATES = (10_000_101, 29_991_231)
# The spelling of times that came as other numbers, in a unit that only their owner knows.
COUNTED = "counted"


def read_column(
    name: str, type: str, cells: pa.ChunkedArray, spelling: str | None = None, settled: bool = False
) -> Column:
    """Read cells as "numeric" or "datetime", or name the first cell that is neither that nor
    missing.
    """
    parsed = parse(name, type, cells, spelling, settled)
    if len(parsed.strays):
        raise InputError(
            "invalid_cell", f"{first_stray(name, cells, parsed)} is not {NOUNS[type]}."
        )
    refuse_huge(name, parsed.values)
    return Column(Field(name, type, spelling=parsed.spelling), parsed.values)


def parse_as_trained(field: Field, cells: pa.ChunkedArray) -> Parsed:
    """New cells, of which one that is infinite or reads two ways is stray."""
    spelling = field.spelling or None
    if field.type == "datetime" and spelling != COUNTED:
        if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
            # They may count days or milliseconds, and must not pass for seconds.
            cells = cells.cast(pa.string())
        if spelling is None and is_text(cells.type):
            spelling = shown_order(filter(None, cells.slice(0, DATES_SEEN).to_pylist()))
    parsed = parse(field.name, field.type, cells, spelling if spelling != COUNTED else None, True)
    if field.missing_code:
        parsed = parsed.without(field.missing_code)
    if not len(huge := huge_rows(parsed.values)):
        return parsed
    values = parsed.values.copy()
    values[huge] = np.nan
    return replace(parsed, values=values, strays=np.union1d(parsed.strays, huge))


def parse(
    name: str, type: str, cells: pa.ChunkedArray, spelling: str | None, settled: bool
) -> Parsed:
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    if is_opaque(cells.type):
        return Parsed(np.full(len(cells), np.nan), np.flatnonzero(cells.is_valid().to_numpy()))
    if not is_text(cells.type):
        values = _typed_values(cells)
        if type == "numeric" or pa.types.is_temporal(cells.type):
            return Parsed(values, spelling=spelling if spelling == "comma" else "")
        low, high = extremes(values)
        if not PACKED_DATES[0] <= low <= high <= PACKED_DATES[1]:
            return Parsed(values, spelling=COUNTED)
        cells = cells.cast(pa.string())
    if type == "datetime":
        return parse_dates(name, cells, spelling, settled)
    if spelling in (None, "point"):
        with suppress(pa.ArrowInvalid):
            # A failing cast is slow, so it is tried on a few cells first.
            cells.slice(0, 100).cast(pa.float64())
            return Parsed(cells.cast(pa.float64()).to_numpy())
    return parse_numbers(name, cells, spelling, settled)


def is_opaque(type: pa.DataType) -> bool:
    """Whether cells of this type are lists, objects or bytes rather than single values."""
    type = type.value_type if pa.types.is_dictionary(type) else type
    kinds = pa.types.is_primitive, pa.types.is_decimal, pa.types.is_null, is_text
    return pa.types.is_interval(type) or not any(test(type) for test in kinds)


def first_stray(name: str, cells: pa.ChunkedArray, parsed: Parsed) -> str:
    row = int(parsed.strays[0])
    return f"Column {name!r}, row {row + 1}: {str(cells[row])[:60]!r}"


def extremes(values: Floats) -> tuple[float, float]:
    """The least and the greatest of the values that are present; NaN if none is."""
    return np.fmin.reduce(values, initial=np.nan), np.fmax.reduce(values, initial=np.nan)


def huge_rows(values: Floats) -> Integers:
    return np.flatnonzero(np.abs(values) > LARGEST_NUMBER)


def refuse_huge(name: str, values: Floats) -> tuple[float, float]:
    """Gives the extremes, which it has had to find."""
    low, high = extremes(values)
    if max(-low, high) > LARGEST_NUMBER:
        row = huge_rows(values)[0]
        raise InputError(
            "invalid_cell",
            f"Column {name!r}, row {row + 1}: {values[row]} is infinite or too large to use.",
        )
    return low, high


def _typed_values(cells: pa.ChunkedArray) -> Floats:
    """Numbers as they are, and times in seconds."""
    if cells.type == pa.float64():
        return cells.to_numpy()
    if not pa.types.is_temporal(cells.type):
        return cells.cast(pa.float64(), safe=False).to_numpy()
    if pa.types.is_date(cells.type):
        cells = cells.cast(pa.timestamp("ms"), safe=False)
    ticks = cells.cast(pa.int32() if cells.type.bit_width == 32 else pa.int64())
    return ticks.cast(pa.float64(), safe=False).to_numpy() / TICKS[cells.type.unit]
