"""The one reader, for every format and every kind of input."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import BinaryIO

from clustering.data.build import as_dataset, with_row_names
from clustering.data.dataset import Dataset
from clustering.data.parsing import is_opaque
from clustering.data.raw import RawTable
from clustering.data.table import Field
from clustering.errors import InputError, OptionError
from clustering.options.table import CommonOptions
from worker.formats.delimited import read_delimited
from worker.formats.records import JSON_START, read_json
from worker.formats.spec import GZIP, ReadSpec, as_utf8, load
from worker.formats.tidying import tidy_grid
from worker.settings import Settings

PARQUET, WORKBOOK, NPY = b"PAR1\x15", b"PK\x03\x04", b"\x93NUMPY"
ARROW = (b"ARROW1", b"\xff\xff\xff\xff")
NOT_BLANK = re.compile(rb"\S")


def read_table(source: BinaryIO, options: CommonOptions, limits: Settings) -> RawTable:
    """Read a file, telling its format from its content."""
    return _read(source, ReadSpec.of(options, limits=limits))


def read_dataset(source: BinaryIO, options: CommonOptions, limits: Settings) -> Dataset:
    return as_dataset(read_table(source, options, limits), options, limits.max_levels)


def read_copy(source: BinaryIO, options: CommonOptions, limits: Settings) -> RawTable:
    """The rows of `read_table`, with every column and cell as written, to be written back."""
    spec = ReadSpec.of(options, limits=limits, copying=True)
    raw = _read(source, spec)
    return with_row_names(raw, options.id_column) if spec.is_matrix else raw


def read_new_rows(
    source: BinaryIO,
    fields: Sequence[Field],
    limits: Settings,
    id_column: str | None = None,
    names: Sequence[str] = (),
    copying: bool = False,
) -> RawTable:
    """Read rows for a model's fields. `names` are all the columns of its training input."""
    spec = ReadSpec.for_new_rows(fields, id_column, names, limits=limits, copying=copying)
    return _read(source, spec)


def is_plain_text(start: bytes) -> bool:
    """Whether a file with these first bytes is neither compressed nor in a binary format."""
    return not start.startswith((GZIP, PARQUET, WORKBOOK, NPY, *ARROW))


def _read(source: BinaryIO, spec: ReadSpec) -> RawTable:
    content = load(source, spec)
    start = content[:8]
    if spec.options.sheet is not None and not start.startswith(WORKBOOK):
        raise OptionError("unused_option", "sheet would be ignored: the file is not a workbook.")
    if spec.options.delimiter and (not is_plain_text(start) or JSON_START.match(content)):
        raise OptionError("unused_option", "delimiter would be ignored: the file is not CSV.")
    if spec.options.encoding and not is_plain_text(start):
        raise OptionError("unused_option", "encoding would be ignored: the file is not text.")
    if start.startswith(WORKBOOK):
        from worker.formats.workbook import read_workbook

        raw = tidy_grid(read_workbook(content, spec), spec)
    elif start.startswith((PARQUET, NPY, *ARROW)):
        from worker.formats.columnar import read_arrow, read_npy, read_parquet

        read = {PARQUET[0]: read_parquet, NPY[0]: read_npy}.get(start[0], read_arrow)
        raw = read(content, spec)
    else:
        raw = _read_text(content, spec)
    spec.check_size(*raw.cells.shape)
    if not raw.cells.num_rows:
        raise InputError("empty_input", "The table has no rows.")
    id_column = spec.options.id_column
    if id_column in raw.cells.column_names and is_opaque(raw.cells[id_column].type):
        raise InputError("invalid_cell", f"Column {id_column!r} holds lists or bytes, not ids.")
    return raw


def _read_text(content: bytes, spec: ReadSpec) -> RawTable:
    content, warnings = as_utf8(content, spec.options.encoding)
    if not NOT_BLANK.search(content):
        raise InputError("empty_input", "The file is empty.")
    if JSON_START.match(content):
        raw = read_json(content, spec)
    else:
        raw = tidy_grid(read_delimited(content, spec), spec)
    return replace(raw, warnings=warnings + raw.warnings)
