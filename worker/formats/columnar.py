"""Formats whose columns carry their own types: Parquet, Arrow and npy."""

import base64
import io
import json
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from tokenize import TokenError

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from clustering.data.arrow import plain_table, transposed, without_empty_text
from clustering.data.raw import RawTable
from clustering.data.text import is_text
from clustering.errors import InputError
from worker.formats.spec import ReadSpec

NPY_HEADER_BYTES = 16_384
# As an Arrow schema stores them, after their length. The schema lies within the first bytes.
PANDAS_TYPES = (b"\x0d\0\0\0pandas.period", b"\x0f\0\0\0pandas.interval")
SCHEMA_BYTES = 8_000_000


def read_parquet(content: bytes, spec: ReadSpec) -> RawTable:
    with _undamaged("Parquet"):
        footer = pyarrow.parquet.read_metadata(pa.BufferReader(content))
        spec.check_size(footer.num_rows, footer.num_columns)
        groups = [footer.row_group(at) for at in range(footer.num_row_groups)]
        spec.check("max_input_bytes", sum(group.total_byte_size for group in groups))
        schema = footer.schema.to_arrow_schema()
        if any(map(pa.types.is_nested, schema.types)):
            parts = (group.column(at) for group in groups for at in range(footer.num_columns))
            spec.check("max_cells", sum(part.num_values for part in parts))
        texts = [field.name for field in schema if is_text(field.type)]
        file = pyarrow.parquet.ParquetFile(
            pa.BufferReader(content), metadata=footer, read_dictionary=texts
        )
        table = file.read()
        # The reader makes dictionaries only of text, and forgets which were ordered.
        for at, stored in enumerate(_stored_schema(footer).types[: table.num_columns]):
            if pa.types.is_dictionary(stored) and (stored.ordered or not is_text(stored)):
                cells = _as_categories(table.column(at), stored.ordered)
                table = table.set_column(at, table.field(at).with_type(cells.type), cells)
        return _raw_table(table, spec)


def read_arrow(content: bytes, spec: ReadSpec) -> RawTable:
    with _undamaged("Arrow"):
        # Once pandas has registered these types, Arrow misreads categoricals of them. Under
        # another name it leaves them in the metadata, as in a process without pandas.
        for name in PANDAS_TYPES:
            if content.find(name, 0, SCHEMA_BYTES) >= 0:
                content = content.replace(name, name.upper())
        batches: Iterable[pa.RecordBatch]
        if content[:6] == b"ARROW1":
            reader = pa.ipc.open_file(pa.py_buffer(content))
            batches = map(reader.get_batch, range(reader.num_record_batches))
        else:
            batches = reader = pa.ipc.open_stream(pa.py_buffer(content))
        kept, n_rows, size = [], 0, 0
        for batch in batches:
            spec.check_size(n_rows := n_rows + batch.num_rows, batch.num_columns)
            batch.validate(full=True)
            spec.check("max_input_bytes", size := size + batch.nbytes)
            kept.append(batch)
        return _raw_table(pa.Table.from_batches(kept, reader.schema), spec)


def read_npy(content: bytes, spec: ReadSpec) -> RawTable:
    with _undamaged("npy"):
        head, format = io.BytesIO(content[:NPY_HEADER_BYTES]), np.lib.format
        old = format.read_magic(head) == (1, 0)
        shape, by_column, dtype = (
            format.read_array_header_1_0 if old else format.read_array_header_2_0
        )(head)
        if dtype.hasobject or len(shape) not in ((1,) if dtype.names else (1, 2)):
            raise InputError(
                "invalid_data", "An npy file must hold a 1-D or 2-D array with no Python objects."
            )
        spec.check_size(shape[0], len(dtype.names or ()) or math.prod(shape[1:]))
        if not math.prod(shape):
            raise InputError("empty_input", "The array has no cells.")
        array = np.ndarray(shape, dtype, content, head.tell(), order="F" if by_column else "C")
        array = array.astype(dtype.newbyteorder("="), copy=False)
        if dtype.names:
            return _raw_table(pa.table({name: array[name] for name in dtype.names}), spec)
        array = array.reshape(len(array), -1)
        is_square = spec.is_matrix and len(array) == array.shape[1]
        as_rows = is_square and not (by_column or spec.copying or spec.options.id_column)
        columns = list(array if as_rows else transposed(array))
        cells = pa.table(columns, spec.position_names(len(columns)))
        return RawTable(without_empty_text(cells), has_header=False, is_transposed=as_rows)


@contextmanager
def _undamaged(format: str) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except (pa.ArrowException, OSError, ValueError, TypeError, SyntaxError, TokenError):
        raise InputError(
            "unreadable_file", f"The {format} file is damaged, or holds an unusual type."
        ) from None


def _stored_schema(footer: pyarrow.parquet.FileMetaData) -> pa.Schema:
    """The Arrow schema that the writer left in the file, or else the one that Parquet implies."""
    if stored := (footer.metadata or {}).get(b"ARROW:schema"):
        return pa.ipc.read_schema(pa.py_buffer(base64.b64decode(stored)))
    return footer.schema.to_arrow_schema()


def _as_categories(cells: pa.ChunkedArray, ordered: bool) -> pa.Array:
    """Parquet keeps the order of text levels alone. Others are ranked by their values."""
    if pa.types.is_dictionary(cells.type):
        whole = cells.combine_chunks()
        indices, levels = whole.indices, whole.dictionary
    else:
        levels = pc.unique(cells).drop_null().sort()
        indices = pc.index_in(cells, levels).combine_chunks()
    return pa.DictionaryArray.from_arrays(indices, levels, ordered=ordered, safe=False)


def _raw_table(table: pa.Table, spec: ReadSpec) -> RawTable:
    """With a pandas index first, where a CSV file would have it."""
    index = []
    with suppress(ValueError, KeyError, TypeError):
        index = list(json.loads((table.schema.metadata or {})[b"pandas"])["index_columns"])
    # An index of evenly spaced integers is stored as a range, and not as a column.
    for entry in [entry for entry in index if isinstance(entry, dict)]:
        if entry.get("name") in spec.known and entry["name"] not in table.column_names:
            numbers = entry["start"] + entry["step"] * np.arange(table.num_rows)
            table = table.add_column(0, entry["name"], [numbers])
    given = table.column_names
    table = table.select(sorted(range(len(given)), key=lambda at: given[at] not in index))
    names = spec.column_names(table.column_names)[: sum(name in index for name in given)]
    unnamed = tuple(name for name in names if name not in spec.known)
    cells = plain_table(table.column_names, table.columns, spec, table.schema)
    return RawTable(cells, index_columns=unnamed)
