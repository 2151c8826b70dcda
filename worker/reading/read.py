"""The one reader, for every format and every kind of input."""

from typing import BinaryIO

import pyarrow as pa

from clustering.errors import InputError
from clustering.options.table import CommonOptions, TableOptions
from worker.reading.delimited import read_delimited
from worker.reading.records import read_json
from worker.reading.sheet import Sheet
from worker.settings import Settings


def read_sheet(source: BinaryIO, options: CommonOptions, limits: Settings) -> Sheet:
    """Read a file, telling its format from its content."""
    content = source.read()
    try:
        if content.startswith(b"\x1f\x8b"):
            content = pa.input_stream(pa.py_buffer(content), compression="gzip").read()
    except OSError:
        raise InputError("unreadable_file", "The gzip file is damaged or cut short.") from None
    start = content[:4096].lstrip()
    if not start:
        raise InputError("empty_input", "The file is empty.")
    if start.startswith((b"[", b"{")):
        sheet = read_json(content)
    else:
        sheet = read_delimited(content, _kept_as_text(options))
    if not sheet.cells.num_rows:
        raise InputError("empty_input", "The table has no rows.")
    return sheet


def _kept_as_text(options: CommonOptions) -> list[str]:
    names = [options.id_column] if options.id_column else []
    if options.kind == "edges":
        names += ["source", "target"]
    if isinstance(options, TableOptions):
        names += [n for n, type in (options.column_types or {}).items() if type == "categorical"]
    return names
