"""Sends outputs a chunk at a time, so that the API's memory does not grow with them."""

import math
import mmap
import os
from collections.abc import Iterator
from threading import Semaphore
from typing import Any, BinaryIO

import numpy as np
import orjson
import pyarrow as pa
from flask import Response, request
from werkzeug.wsgi import wrap_file

from clustering.arrays import Floats
from service.api.context import caller, slots
from worker.export import CHUNK_VALUES, chunk_rows
from worker.settings import MEGABYTE

JSON = "application/json"


def file_response(file: BinaryIO, mimetype: str) -> Response:
    """The kernel sends the file, which is closed afterwards."""
    response = Response(wrap_file(request.environ, file), mimetype=mimetype)
    response.direct_passthrough = True
    response.content_length = os.fstat(file.fileno()).st_size
    return response


def attached(response: Response, name: str) -> Response:
    response.headers["Content-Disposition"] = f"attachment; filename={name}"
    return response


class Mapped:
    """Stored arrays, read in place. Their pages are given back after each chunk."""

    def __init__(self) -> None:
        self._maps: list[mmap.mmap] = []

    def table(self, file: BinaryIO) -> pa.Table:
        with file:
            return pa.ipc.open_file(pa.py_buffer(self._map(file))).read_all()

    def array(self, file: BinaryIO) -> Floats:
        with file:
            np.lib.format.read_magic(file)
            shape, _, dtype = np.lib.format.read_array_header_1_0(file)
            return np.ndarray(shape, dtype, self._map(file), file.tell())

    def response(self, chunks: Iterator[bytes], mimetype: str) -> Response:
        if sum(map(len, self._maps)) <= CHUNK_VALUES * 8:
            return Response(b"".join(chunks), mimetype=mimetype)
        return Response(self._stream(chunks, slots().downloading[caller()]), mimetype=mimetype)

    def _map(self, file: BinaryIO) -> mmap.mmap:
        self._maps.append(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        return self._maps[-1]

    def _stream(self, chunks: Iterator[bytes], turn: Semaphore) -> Iterator[bytes]:
        with turn:
            for chunk in chunks:
                for pages in self._maps:
                    pages.madvise(mmap.MADV_DONTNEED)
                # The time limit on a stalled client is for each write.
                for start in range(0, len(chunk), MEGABYTE):
                    yield chunk[start : start + MEGABYTE]


def json_response(document: dict[str, Any]) -> Response:
    return Response(_encode(document), mimetype=JSON)


def json_chunks(arrays: dict[str, Any]) -> Iterator[bytes]:
    for at, (name, array) in enumerate(arrays.items()):
        yield (b"," if at else b"{") + _encode(name) + b":["
        step = chunk_rows(math.prod(getattr(array, "shape", ())[1:]))
        for start in range(0, len(array), step):
            yield (b"," if start else b"") + _encode(array[start : start + step])[1:-1]
        yield b"]"
    yield b"}"


def _encode(value: Any) -> bytes:
    """Encodes NumPy and Arrow arrays without a Python object for each number."""
    return orjson.dumps(value, default=_listed, option=orjson.OPT_SERIALIZE_NUMPY)


def _listed(value: Any) -> Any:
    if not isinstance(value, pa.ChunkedArray):
        return str(value)
    numeric = pa.types.is_primitive(value.type) and not pa.types.is_temporal(value.type)
    return value.to_numpy() if numeric and not value.null_count else value.to_pylist()
