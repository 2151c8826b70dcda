"""Formats whose columns carry their own types: Parquet, Arrow and npy."""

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

from clustering.data.raw import RawTable
from clustering.data.words import is_text
from clustering.errors import InputError
from worker.formats.spec import ReadSpec
from worker.formats.tidying import without_empty_text

NPY_HEADER_BYTES = 16_384


def read_parquet(content: bytes, spec: ReadSpec) -> RawTable:
    with _undamaged("Parquet"):
        about = pyarrow.parquet.read_metadata(pa.BufferReader(content))
        spec.check_size(about.num_rows, about.num_columns)
        groups = [about.row_group(at) for at in range(about.num_row_groups)]
        spec.check_bytes(sum(group.total_byte_size for group in groups))
        schema = about.schema.to_arrow_schema()
        if any(map(pa.types.is_nested, schema.types)):
            parts = (group.column(at) for group in groups for at in range(about.num_columns))
            spec.check("max_cells", sum(part.num_values for part in parts), "cells")
        texts = [field.name for field in schema if is_text(field.type)]
        file = pyarrow.parquet.ParquetFile(
            pa.BufferReader(content), metadata=about, read_dictionary=texts
        )
        return _sheet(file.read(), spec)


def read_arrow(content: bytes, spec: ReadSpec) -> RawTable:
    with _undamaged("Arrow"):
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
            spec.check_bytes(size := size + batch.nbytes)
            kept.append(batch)
        return _sheet(pa.Table.from_batches(kept, reader.schema), spec)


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
            return _sheet(pa.table({name: array[name] for name in dtype.names}), spec)
        array = array.reshape(len(array), -1)
        is_square = spec.is_matrix and len(array) == array.shape[1]
        as_rows = is_square and not (by_column or spec.copying or spec.options.id_column)
        columns = list(array if as_rows else _transposed(array))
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


def _transposed(array: np.ndarray, block: int = 256) -> np.ndarray:
    """Contiguous columns, copied by blocks of rows so that the cache serves them."""
    if array.flags.f_contiguous:
        return array.T
    columns = np.empty(array.shape[::-1], array.dtype)
    for start in range(0, len(array), block):
        columns[:, start : start + block] = array[start : start + block].T
    return columns


def _sheet(table: pa.Table, spec: ReadSpec) -> RawTable:
    """Plain columns, with a pandas index first, where a CSV file would have it."""
    index = []
    with suppress(ValueError, KeyError, TypeError):
        index = list(json.loads((table.schema.metadata or {})[b"pandas"])["index_columns"])
    named = sorted(
        zip(table.column_names, table.columns, strict=True), key=lambda c: c[0] not in index
    )
    found = [part for name, column in named for part in _plain(name, column, spec, 0)]
    names = spec.column_names([name for name, _ in found])
    cells = pa.table([column for _, column in found], names)
    return RawTable(without_empty_text(cells))


def _plain(
    name: str, cells: pa.ChunkedArray, spec: ReadSpec, depth: int
) -> Iterator[tuple[str, pa.ChunkedArray]]:
    """The column; or, for structs and for lists of numbers of one length, one for each part."""
    type = cells.type
    spec.check("max_nesting", depth, "levels of nesting")
    if pa.types.is_struct(type):
        for field, part in zip(type, cells.flatten(), strict=True):
            yield from _plain(f"{name}.{field.name}", part, spec, depth + 1)
    elif length := _vector_length(cells):
        spec.check_size(len(cells), length)
        numbers = pc.list_flatten(cells).to_numpy().reshape(-1, length)
        for at, part in enumerate(_transposed(numbers)):
            yield f"{name}.{at}", pa.chunked_array([part])
    elif isinstance(type, pa.BaseExtensionType):
        storage = pa.chunked_array([chunk.storage for chunk in cells.chunks], type.storage_type)
        yield from _plain(name, storage, spec, depth)
    elif pa.types.is_dictionary(type):
        words = is_text(type) and spec.options.kind == "table" and not spec.keeps(name, -1)
        if is_text(type):
            _check_expansion(cells, spec)
        yield name, cells if words else cells.cast(type.value_type)
    else:
        yield name, cells.cast(pa.large_string()) if type == pa.string_view() else cells


def _vector_length(cells: pa.ChunkedArray) -> int:
    """The length of each cell, if all are lists of numbers of the same length; or else 0."""
    lists = pa.types.is_list, pa.types.is_large_list, pa.types.is_fixed_size_list
    if not any(test(cells.type) for test in lists) or cells.null_count:
        return 0
    if not (
        pa.types.is_floating(cells.type.value_type) or pa.types.is_integer(cells.type.value_type)
    ):
        return 0
    lengths = pc.unique(pc.list_value_length(cells))
    return lengths[0].as_py() if len(lengths) == 1 else 0


def _check_expansion(cells: pa.ChunkedArray, spec: ReadSpec) -> None:
    """A long word that is stored once may stand in a million cells."""
    lengths = [pc.binary_length(chunk.dictionary) for chunk in cells.chunks]
    longest = max((pc.max(length).as_py() or 0 for length in lengths), default=0)
    if longest * len(cells) > spec.limits.max_input_bytes:
        pairs = zip(lengths, cells.chunks, strict=True)
        spec.check_bytes(sum(pc.sum(n.take(chunk.indices)).as_py() or 0 for n, chunk in pairs))
