"""Tables in the formats that users download, whole or a chunk at a time."""

import csv
import io
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from clustering.arrays import Floats
from clustering.data.text import is_text
from worker.settings import MEGABYTE

# A spreadsheet runs a cell that starts like this as a formula.
FORMULA = r"^([\t\r]|\s*[=+\-@＝＋－＠])"  # noqa: RUF001
# Except a number, which must stay as it is for joins to work, and a lone dash.
NUMBER = r"^ *([-+][$€£]?[0-9.,]+([eE][-+]?[0-9]+)? ?[%€]?|-) *$"
# Encoding holds the GIL and several copies, so it takes about this many values at a time.
CHUNK_VALUES = 65_536
# Parquet's writer keeps a record of each column of each row group, so groups cannot be small.
GROUP_VALUES, GROUP_ROWS = 2**20, 1024


def as_csv(rows: pa.Table, delimiter: str = ",") -> bytes:
    return b"".join(csv_chunks(rows, delimiter))


def chunk_rows(width: int) -> int:
    return max(1, CHUNK_VALUES // max(1, width))


def csv_chunks(rows: pa.Table, delimiter: str = ",") -> Iterator[bytes]:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    yield _header(rows.column_names, delimiter)
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter=delimiter, batch_size=16_384)
    for start in range(0, len(rows), CHUNK_VALUES):
        part, buffer = rows.slice(start, CHUNK_VALUES), pa.BufferOutputStream()
        columns = [_inert(column) if is_text(column.type) else column for column in part.columns]
        pyarrow.csv.write_csv(pa.table(columns, rows.column_names), buffer, options)
        yield buffer.getvalue().to_pybytes()


def parquet_chunks(rows: pa.Table) -> Iterator[bytes]:
    starts = range(0, len(rows), GROUP_VALUES)
    return _row_groups(rows.schema, (rows.slice(start, GROUP_VALUES) for start in starts))


def array_table(name: str, ids: pa.ChunkedArray, array: Floats) -> pa.Table:
    return pa.table([ids, *_columns(array)], _names(name, ids, array))


def array_csv_chunks(name: str, ids: pa.ChunkedArray, array: Floats) -> Iterator[bytes]:
    """`array_table` as CSV. Arrow's writer works by column, which is slow for a few long rows."""
    yield _header(_names(name, ids, array), ",")
    step = chunk_rows(array.shape[1])
    for start in range(0, len(array), step):
        first, block = ids[start : start + step], array[start : start + step]
        if is_text(first.type):
            escaped = pc.replace_substring(_inert(first), '"', '""')
            first = pc.binary_join_element_wise('"', escaped, '"', "")
        cells = pa.array(block.ravel(), from_pandas=True).cast(pa.string()).fill_null("")
        rows = pa.ListArray.from_arrays(np.arange(len(block) + 1) * block.shape[1], cells)
        first, rest = first.cast(pa.string()).fill_null(""), pc.binary_join(rows, ",")
        lines = pc.binary_join_element_wise(first, ",", rest, "\n", "")
        whole = pa.ListArray.from_arrays([0, len(lines)], lines.combine_chunks())
        yield pc.binary_join(whole, "")[0].as_buffer().to_pybytes()


def array_parquet_chunks(name: str, ids: pa.ChunkedArray, array: Floats) -> Iterator[bytes]:
    """`array_table` as Parquet."""
    types = [ids.type, *[pa.from_numpy_dtype(array.dtype)] * array.shape[1]]
    schema = pa.schema(zip(_names(name, ids, array), types, strict=True))
    step = max(GROUP_ROWS, GROUP_VALUES // len(types))
    groups = (
        pa.table([ids[start : start + step], *_columns(array[start : start + step])], schema=schema)
        for start in range(0, len(array), step)
    )
    return _row_groups(schema, groups)


def _names(name: str, ids: pa.ChunkedArray, array: Floats) -> list[str]:
    """Beside `id`, an "embedding" has columns x1, x2 and so on, and a "matrix" one for each id."""
    if name == "matrix":
        return ["id", *map(str, ids.to_pylist())]
    return ["id", *(f"x{at + 1}" for at in range(array.shape[1]))]


def _columns(array: Floats) -> list[pa.Array]:
    cells = pa.array(array.ravel(order="F"), from_pandas=True)
    height, width = array.shape
    return [cells.slice(at * height, height) for at in range(width)]


def _row_groups(schema: pa.Schema, groups: Iterable[pa.Table]) -> Iterator[bytes]:
    from pyarrow.parquet import ParquetWriter

    # Dictionaries of ids or coordinates, and statistics of floats, would take most of the time.
    repeating = [f.name for f in schema if is_text(f.type) or f.name == "label"]
    exact = [f.name for f in schema if not pa.types.is_floating(f.type)]
    sink = _Sink()
    with (
        pa.output_stream(sink, buffer_size=MEGABYTE) as stream,
        ParquetWriter(stream, schema, use_dictionary=repeating, write_statistics=exact) as writer,
    ):
        for group in groups:
            writer.write_table(group)
            yield from sink.take()
    yield from sink.take()


class _Sink(io.RawIOBase):
    """Keeps what is written as it came, without the copies of a growing buffer."""

    def __init__(self) -> None:
        self._chunks: list[bytes] = []

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._chunks.append(bytes(data))
        return len(data)

    def take(self) -> list[bytes]:
        chunks, self._chunks = self._chunks, []
        return chunks


def _header(names: list[str], delimiter: str) -> bytes:
    line = io.StringIO()
    names = _inert(pa.chunked_array([names], pa.string())).to_pylist()
    # With this line end, a name that holds either of its characters is quoted.
    csv.writer(line, delimiter=delimiter, lineterminator="\r\n").writerow(names)
    return f"{line.getvalue()[:-2]}\n".encode()


def _inert(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    cells = cells.cast(pa.string())
    formulas = pc.match_substring_regex(cells, FORMULA)
    if not pc.any(formulas).as_py():
        return cells
    formulas = pc.and_not(formulas, pc.match_substring_regex(cells, NUMBER))
    return pc.if_else(formulas, pc.binary_join_element_wise("'", cells, ""), cells)
