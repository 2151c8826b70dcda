"""gunicorn's configuration module. Its lower-case names are gunicorn's settings and hooks."""

import gc
import logging
import resource
from typing import Any

from gunicorn.glogging import Logger

from worker.logs import start_logging
from worker.settings import Settings

# Each may have a thread, and containers often allow only a few thousand of those.
MAX_CONNECTIONS = 2500
# Its socket, a file that it sends or receives, and a share of Redis's sockets and the rest.
FILES_PER_CONNECTION = 3

_soft, _hard = resource.getrlimit(resource.RLIMIT_NOFILE)
_open_files = min(_hard, MAX_CONNECTIONS * FILES_PER_CONNECTION)

worker_class = "service.processes.connections.Server"
worker_connections = _open_files // FILES_PER_CONNECTION
logger_class = f"{__name__}.ServerLog"
loglevel = "warning"
control_socket_disable = True
# The first start compiles kernels. A request's own time is not bound by this.
timeout = 600
graceful_timeout = 5
keepalive = 75


def on_starting(arbiter: Any) -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(_soft, _open_files), _hard))


def post_worker_init(worker: Any) -> None:
    """A full collection would otherwise walk every loaded library, while all requests wait."""
    gc.collect()
    gc.freeze()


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
