"""The one reader, for every format and every kind of input."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import BinaryIO

from clustering.errors import InputError, OptionError
from clustering.options.table import CommonOptions
from clustering.table.cells import COUNTED, NOUNS
from clustering.table.columns import Field
from worker.reading.content import GZIP, as_utf8, load
from worker.reading.delimited import read_delimited
from worker.reading.kinds import shape_for_kind
from worker.reading.purpose import Purpose
from worker.reading.records import JSON_START, read_json
from worker.reading.sheet import Sheet
from worker.reading.tidying import tidy_grid
from worker.settings import Settings

PARQUET, WORKBOOK, NPY = b"PAR1\x15", b"PK\x03\x04", b"\x93NUMPY"
ARROW = (b"ARROW1", b"\xff\xff\xff\xff")
NOT_BLANK = re.compile(rb"\S")


def read_sheet(source: BinaryIO, options: CommonOptions, limits: Settings) -> Sheet:
    """Read a file, telling its format from its content."""
    return _read(source, Purpose.of(options, limits))


def read_copy(source: BinaryIO, options: CommonOptions, limits: Settings) -> Sheet:
    """The rows of `read_sheet`, with every column and cell as written, to be written back."""
    return _read(source, replace(Purpose.of(options, limits), copying=True))


def read_new_rows(
    source: BinaryIO,
    fields: Sequence[Field],
    limits: Settings,
    id_column: str | None = None,
    names: Sequence[str] = (),
    copying: bool = False,
) -> Sheet:
    """Read rows for a model's fields. Rows with no header are matched by position: to `names`,
    the columns of the training input, or else to the fields alone.
    """
    own = [field.name for field in fields]
    # Numbers in text stay text too, so that they are read with the training rows' decimal mark.
    written = [f.name for f in fields if f.type not in NOUNS or f.spelling not in ("", COUNTED)]
    ids = [id_column] if id_column else []
    options = CommonOptions(id_column=id_column)
    purpose = Purpose(options, limits, (*own, *ids), frozenset(written + ids), False, copying)
    return _read(source, replace(purpose, by_position=(tuple(names), tuple(own))))


def is_plain_text(start: bytes) -> bool:
    """Whether a file with these first bytes is neither compressed nor in a binary format."""
    return not start.startswith((GZIP, PARQUET, WORKBOOK, NPY, *ARROW))


def _read(source: BinaryIO, purpose: Purpose) -> Sheet:
    content = load(source, purpose)
    start = content[:8]
    if purpose.options.sheet is not None and not start.startswith(WORKBOOK):
        raise OptionError("unused_option", "sheet would be ignored: the file is not a workbook.")
    if purpose.options.delimiter and (not is_plain_text(start) or JSON_START.match(content)):
        raise OptionError("unused_option", "delimiter would be ignored: the file is not CSV.")
    if purpose.options.encoding and not is_plain_text(start):
        raise OptionError("unused_option", "encoding would be ignored: the file is not text.")
    if start.startswith(WORKBOOK):
        from worker.reading.workbook import read_workbook

        sheet = tidy_grid(read_workbook(content, purpose), purpose)
    elif start.startswith((PARQUET, NPY, *ARROW)):
        from worker.reading.columnar import read_arrow, read_npy, read_parquet

        read = {PARQUET[0]: read_parquet, NPY[0]: read_npy}.get(start[0], read_arrow)
        sheet = read(content, purpose)
    else:
        sheet = _read_text(content, purpose)
    purpose.check_size(*sheet.cells.shape)
    if not sheet.cells.num_rows:
        raise InputError("empty_input", "The table has no rows.")
    return shape_for_kind(sheet, purpose)


def _read_text(content: bytes, purpose: Purpose) -> Sheet:
    content, warnings = as_utf8(content, purpose.options.encoding)
    if not NOT_BLANK.search(content):
        raise InputError("empty_input", "The file is empty.")
    if JSON_START.match(content):
        sheet = read_json(content, purpose)
    else:
        sheet = tidy_grid(read_delimited(content, purpose), purpose)
    return replace(sheet, warnings=warnings + sheet.warnings)
