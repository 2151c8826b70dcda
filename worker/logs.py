"""The log: a JSON object a line on standard error, with no data and no keys in it."""

import logging
import traceback
import warnings
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

import orjson

from worker.settings import Settings

# The ids of the request and the job in hand. Each line written meanwhile carries them.
context: ContextVar[dict[str, Any]] = ContextVar("context")


class JsonFormatter(logging.Formatter):
    """Further members are given as `extra={"facts": {...}}`."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "logger": record.name,
            "pid": record.process,
            "message": record.getMessage().encode(errors="replace").decode(),
            **context.get({}),
            **getattr(record, "facts", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's own text may quote the data, so only its type and place are kept.
            frames = traceback.extract_tb(error.__traceback__)
            line["exception"] = type(error).__name__
            line["stack"] = [f"{at.filename}:{at.lineno} in {at.name}" for at in frames]
        return orjson.dumps(line).decode()


def start_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    # Libraries stay at WARNING: below it they log headers and messages.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for package in ("service", "worker", "__main__"):
        logging.getLogger(package).setLevel(settings.log_level.upper())
    warnings.showwarning = _log_warning  # type: ignore[assignment]


def _log_warning(_text: Any, category: type[Warning], file: str, line: int, *_: Any) -> None:
    logging.getLogger("warnings").warning("%s at %s:%d", category.__name__, file, line)
