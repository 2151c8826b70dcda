"""Comma-separated text."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.csv

from clustering.errors import InputError
from worker.reading.sheet import Sheet


def read_delimited(content: bytes, kept_as_text: Sequence[str]) -> Sheet:
    conversion = pyarrow.csv.ConvertOptions(
        column_types=dict.fromkeys(kept_as_text, pa.string()),
        null_values=[""],
        strings_can_be_null=True,
    )
    try:
        cells = pyarrow.csv.read_csv(pa.py_buffer(content), convert_options=conversion)
    except pa.ArrowInvalid as error:
        raise InputError("unreadable_file", f"The file is not a table: {error}") from None
    return Sheet(cells)
