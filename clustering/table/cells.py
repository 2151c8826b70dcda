"""Arrow cells as the NumPy values of a column of a given type."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clustering.arrays import Floats
from clustering.errors import InputError
from clustering.table.columns import MISSING, UNSEEN, Column, Field

# Squares of larger numbers overflow when they are summed.
LARGEST_NUMBER = 1e150


def read_column(
    name: str, type: str, cells: pa.ChunkedArray, levels: Sequence[str] | None = None
) -> Column:
    """Read cells as `type`. Without `levels`, those present are taken in sorted order."""
    if type == "numeric":
        return Column(Field(name, type), _numbers(name, cells))
    if type == "datetime":
        return Column(Field(name, type), _seconds(name, cells))
    encoded = pc.dictionary_encode(_without_nan(cells)).unify_dictionaries().combine_chunks()
    words = pc.cast(encoded.dictionary, pa.string()).to_pylist()
    indices = pc.fill_null(pc.cast(encoded.indices, pa.int32()), len(words)).to_numpy()
    if levels is None:
        used = np.bincount(indices, minlength=len(words) + 1)
        order = pc.sort_indices(encoded.dictionary).to_pylist()
        levels = [words[at] for at in order if used[at] and words[at]]
    code_of = {level: code for code, level in enumerate(levels)}
    codes = [code_of.get(word, UNSEEN) if word else MISSING for word in words]
    field = Field(name, type, tuple(levels))
    values = np.array([*codes, MISSING], np.int32)[indices]
    return Column(field, values if field.is_categorical else np.where(values < 0, np.nan, values))


def _without_nan(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(pc.is_nan(cells), None, cells) if pa.types.is_floating(cells.type) else cells


def _numbers(name: str, cells: pa.ChunkedArray) -> Floats:
    values = _cast(name, cells, pa.float64(), "a number").to_numpy()
    too_large = np.abs(values) > LARGEST_NUMBER
    if too_large.any():
        row = int(too_large.argmax())
        raise InputError(
            "invalid_cell",
            f"Column {name!r}, row {row + 1}: {values[row]} is infinite or too large to use.",
        )
    return values


def _seconds(name: str, cells: pa.ChunkedArray) -> Floats:
    if not pa.types.is_timestamp(cells.type):
        cells = _cast(name, cells, pa.timestamp("ms"), "a date")
    ticks = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[cells.type.unit]
    return cells.cast(pa.int64()).cast(pa.float64(), safe=False).to_numpy() / ticks


def _cast(name: str, cells: pa.ChunkedArray, target: pa.DataType, noun: str) -> pa.ChunkedArray:
    """Cast, or name the first cell that will not."""

    def attempt(count: int) -> pa.ChunkedArray | None:
        try:
            return cells.slice(0, count).cast(target, safe=False)
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return None

    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    if (cast := attempt(len(cells))) is not None:
        return cast
    row = bisect_left(range(len(cells)), True, key=lambda last: attempt(last + 1) is None)
    raise InputError(
        "invalid_cell", f"Column {name!r}, row {row + 1}: {str(cells[row])[:60]!r} is not {noun}."
    )
