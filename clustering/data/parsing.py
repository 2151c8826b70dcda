"""Arrow cells of any type as the NumPy values of a numeric or datetime column."""

from contextlib import suppress

import numpy as np
import pyarrow as pa

from clustering.arrays import Floats
from clustering.data.dates import CENTURY_PIVOT, parse_dates
from clustering.data.numbers import parse_numbers
from clustering.data.text import Parsed, is_text
from clustering.errors import InputError

# Squares of larger numbers overflow when they are summed.
LARGEST_NUMBER = 1e150
TICKS_PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
# Whole numbers in this range are dates such as 20240131.
PACKED_DATES = (10_000_101, 29_991_231)
# The spelling of times that came as plain numbers, in an unknown unit.
COUNTED = "counted"


def read_numbers(
    name: str, cells: pa.ChunkedArray, mark: str | None = None, settled: bool = False
) -> Floats:
    """Read cells as numbers, or name the first that is neither a finite number nor missing."""
    parsed = parse_numeric(name, cells, mark, settled)
    if len(parsed.unparsed_rows):
        raise InputError("invalid_cell", f"{first_fault(name, cells, parsed, 'a number')}.")
    finite_range(name, parsed.values)
    return parsed.values


def parse_numeric(name: str, cells: pa.ChunkedArray, mark: str | None, settled: bool) -> Parsed:
    cells = decoded(cells)
    if not is_text(cells.type):
        return _typed(cells, "comma" if mark == "comma" else "")
    if mark in (None, "point"):
        with suppress(pa.ArrowInvalid):
            # A failing cast is slow, so it is tried on a few cells first.
            cells.slice(0, 100).cast(pa.float64())
            return Parsed(cells.cast(pa.float64()).to_numpy())
    return parse_numbers(name, cells, mark, settled)


def parse_datetime(
    name: str, cells: pa.ChunkedArray, order: str | None, settled: bool, pivot: int = CENTURY_PIVOT
) -> Parsed:
    cells = decoded(cells)
    if pa.types.is_temporal(cells.type):
        return _typed(cells, "")
    if not is_text(cells.type):
        parsed = _typed(cells, COUNTED)
        low, high = extremes(parsed.values)
        if not PACKED_DATES[0] <= low <= high <= PACKED_DATES[1]:
            return parsed
        cells = cells.cast(pa.string())
    return parse_dates(name, cells, order, settled, pivot)


def decoded(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return cells.cast(cells.type.value_type) if pa.types.is_dictionary(cells.type) else cells


def is_opaque(type: pa.DataType) -> bool:
    """Whether cells of this type are lists, objects or bytes rather than single values."""
    type = type.value_type if pa.types.is_dictionary(type) else type
    if pa.types.is_primitive(type):
        return pa.types.is_interval(type)
    return not (is_text(type) or pa.types.is_decimal(type) or pa.types.is_null(type))


def first_fault(name: str, cells: pa.ChunkedArray, parsed: Parsed, wanted: str) -> str:
    row = int(parsed.unparsed_rows[0])
    return f"Column {name!r}, row {row + 1}: {str(cells[row])[:60]!r} is not {wanted}"


def finite_range(name: str, values: Floats) -> tuple[float, float]:
    """The extremes. Refuses a value that is infinite or too large."""
    low, high = extremes(values)
    if max(-low, high) > LARGEST_NUMBER:
        row = (np.abs(values) > LARGEST_NUMBER).argmax()
        raise InputError(
            "invalid_cell",
            f"Column {name!r}, row {row + 1}: {values[row]} is infinite or too large to use.",
        )
    return low, high


def extremes(values: Floats) -> tuple[float, float]:
    """The least and the greatest of the values that are present; NaN if none is."""
    return np.fmin.reduce(values, initial=np.nan), np.fmax.reduce(values, initial=np.nan)


def _typed(cells: pa.ChunkedArray, spelling: str) -> Parsed:
    """Cells that are not text: numbers as they are, and times in seconds."""
    if is_opaque(cells.type):
        return Parsed(np.full(len(cells), np.nan), np.flatnonzero(cells.is_valid().to_numpy()))
    if not pa.types.is_temporal(cells.type):
        return Parsed(cells.cast(pa.float64(), safe=False).to_numpy(), spelling=spelling)
    if pa.types.is_date(cells.type):
        cells = cells.cast(pa.timestamp("ms"), safe=False)
    ticks = cells.cast(pa.int32() if cells.type.bit_width == 32 else pa.int64())
    seconds = ticks.cast(pa.float64(), safe=False).to_numpy() / TICKS_PER_SECOND[cells.type.unit]
    return Parsed(seconds, spelling=spelling)
