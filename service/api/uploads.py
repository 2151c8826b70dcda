"""Receives a request's body without holding it in memory."""

import io
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from typing import Any, BinaryIO

from flask import Request, request

from service.api.context import caller, idle, job_service, slots
from worker.problems import ApiError
from worker.settings import MEGABYTE

# A body up to this size stays in memory. A larger one goes straight to storage's spool.
IN_MEMORY_BYTES = MEGABYTE


class SpoolingRequest(Request):
    in_memory = False

    @cached_property
    def _spools(self) -> ExitStack:
        return ExitStack()

    @cached_property
    def stream(self) -> Any:
        """gunicorn copies its whole buffer at each read, so a large body is read in big blocks."""
        return io.BufferedReader(super().stream, MEGABYTE) if self.is_large else super().stream

    @property
    def is_large(self) -> bool:
        return self.content_length is None or self.content_length > IN_MEMORY_BYTES

    def spool(self) -> BinaryIO:
        """An empty file for some of this request's body, closed when the request ends."""
        if self.in_memory:
            return io.BytesIO()
        return self._spools.enter_context(job_service().storage.spool())

    def close(self) -> None:
        # On a full disk, closing fails to flush bytes that nobody wants, and would lose the answer.
        with suppress(OSError):
            self._spools.close()

    def _get_file_stream(self, *_: Any, **__: Any) -> BinaryIO:
        return self.spool()


upload: SpoolingRequest = request  # type: ignore[assignment]


@contextmanager
def receiving() -> Iterator[None]:
    """The block in which the body is read. Only so many large ones may come at once, and only so
    many small ones stay in memory."""
    bulkhead = slots().uploading if upload.is_large else slots().buffering
    with bulkhead.enter(caller()) as admitted:
        if upload.is_large and not admitted:
            raise ApiError(429, "too_many_uploads", "Too many uploads are under way. Try again.")
        upload.in_memory = admitted and not upload.is_large
        if not upload.in_memory:
            size = min(upload.content_length or 0, upload.max_content_length or 0)
            job_service().storage.require_room(size)
        with idle():
            yield


def spooled_body() -> BinaryIO:
    spool = upload.spool()
    shutil.copyfileobj(upload.stream, spool, MEGABYTE if upload.is_large else MEGABYTE // 16)
    spool.flush()
    return spool
