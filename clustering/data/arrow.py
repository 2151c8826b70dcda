"""Arrow columns of any type as the few types that the rest reads, for files and frames alike."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clustering.data.raw import ColumnSpec
from clustering.data.text import is_text
from clustering.data.values import value_columns

BLANKS = ("", " ")
FLOAT = pa.float64()
# Few of Arrow's kernels take these two types, so they are cast.
WIDER = {pa.string_view(): pa.large_string(), pa.float16(): pa.float32()}
MONTH_CODES = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
WEEKDAY_CODES = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
# For pandas' codes of periods, old and new: the months in one, or else its unit in NumPy.
PERIOD_MONTHS = {"Y": 12, "A": 12, "Q": 3, "M": 1}
PERIOD_UNITS = {"H": "h", "T": "m", "min": "m", "S": "s", "L": "ms", "U": "us", "N": "ns"}


def plain_table(
    header: Sequence[str], columns: Iterable[Any], spec: ColumnSpec, schema: pa.Schema | None = None
) -> pa.Table:
    """Flat, uniquely named columns, each from Arrow cells or from a sequence of Python values.

    Pass the `schema` of an Arrow table's columns, since it may say what their numbers mean.
    """
    found: list[tuple[str, Any]] = []
    for at, (name, column) in enumerate(zip(spec.column_names(header), columns, strict=True)):
        if not isinstance(column, pa.Array | pa.ChunkedArray):
            found += value_columns(name, column, spec.keeps(name, at), spec)
        elif column.type == FLOAT:
            # Most columns of a wide table are, and need nothing.
            found.append((name, column))
        else:
            notes = _pandas_notes(schema.field(at) if schema else pa.field(name, column.type))
            cells = pa.chunked_array([column]) if isinstance(column, pa.Array) else column
            found += _plain(name, cells, spec, 0, notes)
        spec.check_size(len(column), len(found))
    names = spec.column_names([name for name, _ in found])
    return without_empty_text(pa.table([cells for _, cells in found], names))


def transposed(array: np.ndarray, block: int = 256) -> np.ndarray:
    """Contiguous columns, copied by blocks of rows so that the cache serves them."""
    if array.flags.f_contiguous:
        return array.T
    columns = np.empty(array.shape[::-1], array.dtype)
    for start in range(0, len(array), block):
        columns[:, start : start + block] = array[start : start + block].T
    return columns


def without_empty_text(cells: pa.Table) -> pa.Table:
    """With null for every cell of no characters, or of one space."""
    if not any(map(is_text, set(cells.schema.types))):
        return cells
    columns = [_with_nulls(column) if is_text(column.type) else column for column in cells.columns]
    return pa.table(columns, cells.column_names)


def _with_nulls(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if not pa.types.is_dictionary(cells.type):
        if (pc.min(pc.binary_length(cells)).as_py() or 0) > 1:
            return cells
        blank = pc.or_(*(pc.equal(cells, word) for word in BLANKS))
        return pc.if_else(blank, None, cells) if pc.any(blank).as_py() else cells
    # One dictionary for all chunks is needed later anyway, and is searched at once.
    whole = cells.combine_chunks()
    empty = pc.is_in(whole.dictionary, pa.array([*BLANKS, None]))
    if empty.true_count:
        indices = pc.if_else(empty.take(whole.indices), None, whole.indices)
        whole = pa.DictionaryArray.from_arrays(
            indices, whole.dictionary, ordered=cells.type.ordered, safe=False
        )
    return pa.chunked_array([whole])


def _plain(
    name: str, cells: pa.ChunkedArray, spec: ColumnSpec, depth: int, notes: dict[str, str]
) -> Iterator[tuple[str, pa.ChunkedArray]]:
    """The column; or, for structs and for lists of numbers of one length, one for each part."""
    type = cells.type
    spec.check("max_nesting", depth)
    if pa.types.is_struct(type):
        for field, part in zip(type, cells.flatten(), strict=True):
            yield from _plain(f"{name}.{field.name}", part, spec, depth + 1, _pandas_notes(field))
    elif length := _vector_length(cells):
        spec.check_size(len(cells), length)
        numbers = pc.list_flatten(cells).to_numpy().reshape(-1, length)
        if cells.null_count:
            present, numbers = numbers, np.full((len(cells), length), np.nan)
            numbers[cells.is_valid().to_numpy()] = present
        for at, part in enumerate(transposed(numbers)):
            yield f"{name}.{at}", _scalars(name, pa.chunked_array([part]), spec, {})
    elif isinstance(type, pa.BaseExtensionType):
        storage = pa.chunked_array([chunk.storage for chunk in cells.chunks], type.storage_type)
        yield from _plain(name, storage, spec, depth, notes)
    elif pa.types.is_dictionary(type):
        yield name, _categories(name, cells, spec, notes)
    else:
        yield name, _scalars(name, cells, spec, notes)


def _scalars(name: str, cells: Any, spec: ColumnSpec, notes: dict[str, str]) -> Any:
    if "freq" in notes and name not in spec.counted:
        return _period_starts(cells, notes["freq"])
    if pa.types.is_run_end_encoded(cells.type):
        cells = pc.run_end_decode(cells)
    return cells.cast(WIDER[cells.type]) if cells.type in WIDER else cells


def _categories(
    name: str, cells: pa.ChunkedArray, spec: ColumnSpec, notes: dict[str, str]
) -> pa.ChunkedArray:
    chunks = []
    for chunk in cells.chunks:
        levels = getattr(chunk.dictionary, "storage", chunk.dictionary)
        if "closed" in notes:
            levels = _interval_names(levels, notes["closed"])
        levels, indices = _scalars(name, levels, spec, notes), chunk.indices.cast(pa.int32())
        ordered = cells.type.ordered
        chunks.append(pa.DictionaryArray.from_arrays(indices, levels, ordered=ordered, safe=False))
    cells = pa.chunked_array(chunks) if chunks else cells
    if is_text(cells.type):
        spec.check_expansion(cells)
    return cells if spec.may_encode(name) else cells.cast(cells.type.value_type)


def _vector_length(cells: pa.ChunkedArray) -> int:
    """The length of each cell, if all are lists of numbers of the same length; or else 0."""
    lists = pa.ListType, pa.LargeListType, pa.FixedSizeListType, pa.ListViewType
    if not isinstance(cells.type, lists):
        return 0
    items = cells.type.value_type
    if not (pa.types.is_floating(items) or pa.types.is_integer(items)):
        return 0
    lengths = pc.unique(pc.list_value_length(cells)).drop_null()
    return lengths[0].as_py() if len(lengths) == 1 else 0


def _pandas_notes(field: pa.Field) -> dict[str, str]:
    """A period's `freq` or an interval's `closed`. Arrow keeps them in the column's type if
    pandas has registered that type, and otherwise in its metadata.
    """
    type = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
    metadata = field.metadata or {}
    if isinstance(type, pa.ExtensionType) and type.extension_name.startswith("pandas."):
        return json.loads(type.__arrow_ext_serialize__())
    if metadata.get(b"ARROW:extension:name", b"").lower().startswith(b"pandas."):
        return json.loads(metadata.get(b"ARROW:extension:metadata", "{}"))
    return {}


def _period_starts(cells: Any, freq: str) -> Any:
    """pandas counts periods from 1970. `freq` is such as "M", "Q-MAR" or "W-SUN"."""
    code, _, end = freq.lstrip("0123456789").partition("-")
    counts = np.asarray(cells.fill_null(0))
    if code in PERIOD_MONTHS:
        months = PERIOD_MONTHS[code] * counts + MONTH_CODES.index(end or "DEC") - 11
        starts = months.astype("datetime64[M]")
    elif code == "W":
        starts = (7 * counts + WEEKDAY_CODES.index(end) - 10).astype("datetime64[D]")
    elif code == "B":
        starts = np.busday_offset(np.datetime64("1970-01-01"), counts)
    else:
        starts = counts.astype(f"datetime64[{PERIOD_UNITS.get(code, code)}]")
    moments = pa.array(starts.astype("datetime64[us]"), mask=np.asarray(cells.is_null()))
    return pa.chunked_array([moments]) if isinstance(cells, pa.ChunkedArray) else moments


def _interval_names(intervals: pa.Array, closed: str) -> pa.Array:
    """As pandas prints the bins that `pandas.cut` makes."""
    opening, closing = "(["[closed in ("left", "both")], ")]"[closed in ("right", "both")]
    pairs = intervals.to_pylist()
    return pa.array([f"{opening}{p['left']}, {p['right']}{closing}" for p in pairs], pa.string())
