"""Many flat JSON records of one form, which Arrow parses on every core with no Python objects."""

import re
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.json

from clustering.data.values import ARROW_TYPES
from worker.formats.content import count_byte
from worker.formats.spec import ReadSpec

# Below this, Python's objects cost no more than Arrow's start.
FEWEST_BYTES = 50_000
# The keys and their types are taken from the records in this many bytes.
SAMPLED_BYTES = 40_000
FLAT_START = re.compile(rb'\s*(?P<list>\[)?\s*(?P<record>\{\s*"[^{}]+\})\s*[,{]')
# Inside a string or a nested list, a line break for this comma gives an error, never a misread.
BETWEEN_RECORDS = re.compile(rb"\}\s*,\s*\{")
RECORDS = msgspec.json.Decoder(dict)


def read_flat_records(content: bytes, spec: ReadSpec) -> pa.Table | None:
    """None unless each key has one type throughout, and is among those of the first records."""
    start = FLAT_START.match(content, 0, SAMPLED_BYTES) if len(content) > FEWEST_BYTES else None
    if start is None:
        return None
    lines = memoryview(content)
    if start["list"]:
        parted = BETWEEN_RECORDS.sub(b"}\n{", content)
        end = parted.rfind(b"}") + 1
        if parted[end:].strip() != b"]":
            return None
        lines = memoryview(parted)[start.start("record") : end]
    head = bytes(lines[:SAMPLED_BYTES])
    try:
        types = _types(RECORDS.decode_lines(head[: head.rfind(b"}") + 1]), spec)
        if not types:
            return None
        # Each record gets a cell for every key, however few it has. Some braces are in text.
        spec.check_size(count_byte(content, b"{") // 10, len(types))
        form = pyarrow.json.ParseOptions(
            explicit_schema=pa.schema(types),
            newlines_in_values=b"\n" in start["record"],
            unexpected_field_behavior="error",
        )
        cells = pyarrow.json.read_json(pa.BufferReader(lines), parse_options=form)
        cells.validate(full=True)
    except (msgspec.DecodeError, RecursionError, pa.ArrowException):
        return None
    return cells.rename_columns(spec.column_names(cells.column_names))


def _types(records: list[dict[str, Any]], spec: ReadSpec) -> dict[str, pa.DataType] | None:
    firsts: dict[str, Any] = {}
    for record in records:
        firsts |= {key: value for key, value in record.items() if firsts.get(key) is None}
    types = {}
    for at, (key, name) in enumerate(zip(firsts, spec.column_names(list(firsts)), strict=True)):
        python_type = str if firsts[key] is None else type(firsts[key])
        if python_type not in ARROW_TYPES:
            return None
        # The id 12 must not become 12.0.
        whole = python_type in (int, float) and spec.keeps(name, at)
        types[key] = pa.int64() if whole else ARROW_TYPES[python_type]
    return types
