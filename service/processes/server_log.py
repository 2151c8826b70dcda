"""Sends gunicorn's own messages to our log."""

import logging
from typing import Any

from gunicorn.glogging import Logger

from worker.logs import start_logging
from worker.settings import Settings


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
