"""What a file is read for, the limits on its size, and its bytes within those limits."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from charset_normalizer import from_bytes

from clustering.data.raw import ColumnSpec
from clustering.errors import InputError, LimitError
from clustering.reporting import Notice
from worker.settings import MEGABYTE, Settings, variable

# For each setting, the error's code and what it counts.
LIMITS = {
    "max_input_bytes": ("input_too_large", "bytes, uncompressed"),
    "max_rows": ("too_many_rows", "rows"),
    "max_columns": ("too_many_columns", "columns"),
    "max_cells": ("too_many_cells", "cells"),
    "max_nesting": ("too_deeply_nested", "levels of nesting"),
}
GZIP = b"\x1f\x8b"
# A stream is measured before more than this is held, so that refusing it takes little memory.
TRUSTED_BYTES = 128 * MEGABYTE
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
WINDOWS = Notice("encoding", "The text was read as Windows-1252. Set encoding if it is another.")


@dataclass(frozen=True, kw_only=True)
class ReadSpec(ColumnSpec):
    limits: Settings

    @property
    def presumes_header(self) -> bool:
        """Whether a first row of words is a header when nothing shows if it is one."""
        return self.kind != "edges" and not self.by_position

    def check(self, limit: str, count: int) -> None:
        if count > (most := getattr(self.limits, limit)):
            code, noun = LIMITS[limit]
            raise LimitError(
                code, f"The input has more than the limit of {most:,} {noun} ({variable(limit)})."
            )

    def check_expansion(self, cells: pa.ChunkedArray) -> None:
        """A long word that is stored once may stand in a million cells."""
        lengths = [pc.binary_length(chunk.dictionary) for chunk in cells.chunks]
        longest = max((pc.max(length).as_py() or 0 for length in lengths), default=0)
        if longest * len(cells) > self.limits.max_input_bytes:
            pairs = zip(lengths, cells.chunks, strict=True)
            size = sum(pc.sum(n.take(chunk.indices)).as_py() or 0 for n, chunk in pairs)
            self.check("max_input_bytes", size)


def load(source: BinaryIO, spec: ReadSpec) -> bytes:
    spec.check("max_input_bytes", source.seek(0, io.SEEK_END))
    source.seek(0)
    content = source.read()
    return _decompressed(content, spec) if content.startswith(GZIP) else content


def as_utf8(content: bytes, encoding: str | None) -> tuple[bytes, tuple[Notice, ...]]:
    """The text with no byte-order mark."""
    # A table is not prose, so the library is given next to none of it to judge as language, and
    # takes the first encoding that decodes it all.
    text = from_bytes(
        content,
        steps=1,
        chunk_size=1,
        threshold=np.inf,
        cp_isolation=[codecs.lookup(encoding).name.removesuffix("-sig")] if encoding else ENCODINGS,
        preemptive_behaviour=False,
    ).best()
    if text is None:
        raise not_a_table()
    utf8 = content if text.encoding == "utf_8" and not text.bom else text.output()
    return utf8, (WINDOWS,) if text.encoding == "cp1252" and not encoding else ()


def not_a_table() -> InputError:
    return InputError(
        "unreadable_file",
        "The file is not CSV, JSON, gzip, Parquet, Arrow, xlsx or npy. If it is text, set encoding "
        "to the one that it was saved in, such as cp1250, shift_jis or utf-16-le.",
    )


def count_byte(content: bytes, byte: bytes) -> int:
    """Several times as fast as `bytes.count`."""
    view = np.frombuffer(content, np.uint8)
    chunks = (view[at : at + MEGABYTE // 4] for at in range(0, len(view), MEGABYTE // 4))
    return sum(int(np.count_nonzero(chunk == ord(byte))) for chunk in chunks)


def _decompressed(content: bytes, spec: ReadSpec) -> bytes:
    def chunks() -> Iterator[bytes]:
        with gzip.GzipFile(fileobj=io.BytesIO(content)) as stream:
            yield from iter(lambda: stream.read(MEGABYTE), b"")

    whole, size = io.BytesIO(), 0
    try:
        for chunk in chunks():
            spec.check("max_input_bytes", size := size + len(chunk))
            if size <= TRUSTED_BYTES:
                whole.write(chunk)
        if size > TRUSTED_BYTES:
            whole = io.BytesIO()
            whole.writelines(chunks())
    except (OSError, EOFError, zlib.error):
        raise InputError("unreadable_file", "The gzip file is damaged or cut short.") from None
    return whole.getvalue()
