"""Receives a request's body without holding it in memory, or holding a thread for ever."""

import io
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from typing import Any, BinaryIO

from flask import Request, Response, request
from gunicorn.http.errors import ParseException

from service.api.context import concurrency, job_service
from worker.problems import ApiError
from worker.settings import MEGABYTE

# A body up to this size stays in memory. A larger one goes straight to storage's spool.
IN_MEMORY_BYTES = MEGABYTE
# A client that neither sends nor reads for this long is dropped.
STALL_SECONDS = 60
DISCARD_SECONDS = 5


class SpoolingRequest(Request):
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
        return (
            self._spools.enter_context(job_service().storage.spool())
            if self.is_large
            else io.BytesIO()
        )

    def close(self) -> None:
        self._spools.close()

    def _get_file_stream(self, *_: Any, **__: Any) -> BinaryIO:
        return self.spool()


upload: SpoolingRequest = request  # type: ignore[assignment]


def limit_stalls() -> None:
    if connection := request.environ.get("gunicorn.socket"):
        connection.settimeout(STALL_SECONDS)


def discard_unread(response: Response) -> Response:
    """Most clients read no answer until they have sent everything, so a refused body is taken
    in after the answer has gone. Closing at once would show them only a broken connection."""
    connection: Any = request.environ.get("gunicorn.socket")
    body = request.input_stream

    def discard() -> None:
        deadline = time.monotonic() + DISCARD_SECONDS
        with suppress(OSError, ParseException):
            connection.settimeout(DISCARD_SECONDS)
            while body.read(IN_MEMORY_BYTES // 16) and time.monotonic() < deadline:
                pass

    if connection and response.status_code >= 400:
        response.call_on_close(discard)
    return response


@contextmanager
def receiving() -> Iterator[None]:
    """The block in which the body is read. It limits how many large ones come at once."""
    if not upload.is_large:
        yield
        return
    job_service().require_room(min(upload.content_length or 0, upload.max_content_length or 0))
    with concurrency().uploading.enter() as admitted:
        if not admitted:
            raise ApiError(429, "too_many_uploads", "Too many uploads are under way. Try again.")
        yield


def spooled_body() -> BinaryIO:
    spool = upload.spool()
    shutil.copyfileobj(upload.stream, spool, MEGABYTE)
    spool.flush()
    return spool
