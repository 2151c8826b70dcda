"""Adjustments to gunicorn: its pauses, how it closes connections, and its log."""

import gc
import logging
import socket
from contextlib import suppress
from typing import Any

from gunicorn.glogging import Logger
from gunicorn.util import close_graceful
from gunicorn.workers.gthread import ThreadWorker

from worker.logs import start_logging
from worker.settings import Settings


class Server(ThreadWorker):
    def run(self) -> None:
        """A full collection would otherwise walk every loaded library, while all requests wait."""
        gc.collect()
        gc.freeze()
        super().run()

    def handle(self, conn: Any) -> Any:
        """gunicorn waits up to 2 s for a client to hang up, in the loop that serves all clients.
        Waiting in the request's own thread leaves that loop nothing to wait for."""
        keep_open = super().handle(conn)
        if not keep_open:
            with suppress(OSError):
                close_graceful(conn.sock.dup())
                conn.sock.shutdown(socket.SHUT_RD)
        return keep_open


class ServerLog(Logger):
    def setup(self, cfg: Any) -> None:
        start_logging(Settings.from_environment())
        self.error_log.propagate = True
        self.error_log.addFilter(_without_request)


def _without_request(record: logging.LogRecord) -> bool:
    """gunicorn quotes a malformed request, which may hold a key or data."""
    if str(record.msg).startswith(("Invalid request", "Error handling request")):
        record.msg, record.args = "A request was malformed or broke off.", ()
    return True
