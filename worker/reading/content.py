"""The bytes of an input: mapped rather than copied, decompressed, and as UTF-8."""

import gzip
import io
import mmap
import zlib
from collections.abc import Iterator
from typing import BinaryIO, TypeAlias

import numpy as np
import pyarrow as pa

from clustering.errors import InputError
from clustering.reporting import Notice
from worker.reading.purpose import Purpose
from worker.settings import MEGABYTE

Content: TypeAlias = bytes | mmap.mmap

GZIP = b"\x1f\x8b"
# A stream is measured before more than this is held, so that refusing it takes little memory.
TRUSTED_BYTES = 128 * MEGABYTE
ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def load(source: BinaryIO, purpose: Purpose) -> Content:
    content: Content = source.read(MEGABYTE)
    if len(content) == MEGABYTE:
        if source.seekable():
            purpose.check_bytes(source.seek(0, io.SEEK_END))
            source.seek(0)
            content = _whole(source)
        else:
            content = bytes(content) + source.read()
    purpose.check_bytes(len(content))
    return _decompressed(content, purpose) if content[:2] == GZIP else content


def as_utf8(content: Content) -> tuple[Content, tuple[Notice, ...]]:
    """Text that is UTF-8 already, as nearly all is, is not copied."""
    if _is_utf8(content):
        return content, ()
    from charset_normalizer import from_bytes

    # No text is too odd to be data, so the threshold for oddness is out of reach.
    text = from_bytes(bytes(content), cp_isolation=ENCODINGS, threshold=np.inf).best()
    if text is None:
        raise not_a_table()
    guessed = [Notice("encoding", "The text is not UTF-8, and was read as Windows-1252.")]
    return str(text).encode(), tuple(guessed if text.encoding == "cp1252" else ())


def not_a_table() -> InputError:
    return InputError(
        "unreadable_file",
        "The file is not CSV, JSON, gzip, Parquet, Arrow, xlsx or npy; or it is text in an "
        "encoding other than UTF-8, UTF-16 with a byte-order mark, or Windows-1252.",
    )


def count_byte(content: Content, byte: bytes) -> int:
    view = np.frombuffer(content, np.uint8)
    pieces = (view[at : at + MEGABYTE // 4] for at in range(0, len(view), MEGABYTE // 4))
    return sum(int(np.count_nonzero(piece == ord(byte))) for piece in pieces)


def _is_utf8(content: Content) -> bool:
    if np.frombuffer(content, np.uint8).max(initial=0) < 128:
        return True
    buffers = [None, pa.py_buffer(np.array([0, len(content)], np.int64)), pa.py_buffer(content)]
    try:
        pa.Array.from_buffers(pa.large_string(), 1, buffers).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _whole(source: BinaryIO) -> Content:
    try:
        return mmap.mmap(source.fileno(), 0, access=mmap.ACCESS_READ)
    except (OSError, AttributeError):
        return source.read()


def _decompressed(content: Content, purpose: Purpose) -> bytes:
    def pieces() -> Iterator[bytes]:
        with gzip.GzipFile(fileobj=pa.BufferReader(content)) as stream:
            yield from iter(lambda: stream.read(MEGABYTE), b"")

    whole, size = io.BytesIO(), 0
    try:
        for piece in pieces():
            purpose.check_bytes(size := size + len(piece))
            if size <= TRUSTED_BYTES:
                whole.write(piece)
        if size > TRUSTED_BYTES:
            whole = io.BytesIO()
            whole.writelines(pieces())
    except (OSError, EOFError, zlib.error):
        raise InputError("unreadable_file", "The gzip file is damaged or cut short.") from None
    return whole.getvalue()
