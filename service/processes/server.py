"""gunicorn's configuration module. Its lower-case names are gunicorn's settings and hooks."""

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

worker_class, logger_class = f"{__name__}.Server", f"{__name__}.ServerLog"
loglevel = "warning"
control_socket_disable = True
# The first start compiles kernels. A request's own time is not bound by this.
timeout = 600
graceful_timeout = 5
keepalive = 75


def post_worker_init(worker: Any) -> None:
    """A full collection would otherwise walk every loaded library, while all requests wait."""
    gc.collect()
    gc.freeze()


class Server(ThreadWorker):
    def handle(self, conn: Any) -> Any:
        """gunicorn waits up to 2 s for a client to hang up, in the loop that serves all clients.
        This waits in the request's own thread instead. No setting turns that wait off, and the
        `post_request` hook never sees a malformed request, so a subclass is the only way."""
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
