"""JSON from NumPy and Arrow arrays, without a Python object for each number."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
from flask import Response

# Encoding holds the GIL, so a long array goes out in pieces of about this many values.
PIECE_VALUES = 65_536


def json_response(document: dict[str, Any]) -> Response:
    is_long = any(_size(value) > PIECE_VALUES for value in document.values())
    return Response(
        _pieces(document) if is_long else _encode(document), mimetype="application/json"
    )


def _pieces(document: dict[str, Any]) -> Iterator[bytes]:
    for at, (name, value) in enumerate(document.items()):
        yield (b"," if at else b"{") + _encode(name) + b":"
        if not _size(value):
            yield _encode(value)
            continue
        step = math.ceil(len(value) * PIECE_VALUES / _size(value))
        for start in range(0, len(value), step):
            yield (b"," if start else b"[") + _encode(value[start : start + step])[1:-1]
        yield b"]"
    yield b"}"


def _size(value: Any) -> int:
    if isinstance(value, np.ndarray):
        return value.size
    return len(value) if isinstance(value, pa.ChunkedArray) else 0


def _encode(value: Any) -> bytes:
    return orjson.dumps(value, default=_listed, option=orjson.OPT_SERIALIZE_NUMPY)


def _listed(value: Any) -> Any:
    if not isinstance(value, pa.ChunkedArray):
        return str(value)
    numeric = pa.types.is_primitive(value.type) and not pa.types.is_temporal(value.type)
    return value.to_numpy() if numeric and not value.null_count else value.to_pylist()
