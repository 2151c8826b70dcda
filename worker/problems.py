"""RFC 9457 problem bodies, for refused requests and failed jobs alike."""

from http import HTTPStatus
from typing import Any

from clustering.errors import InputError, LimitError


class ApiError(Exception):
    """A request or a job that is refused for a reason of the service's, not of the data's."""

    def __init__(self, status: int, code: str, detail: str) -> None:
        super().__init__(detail)
        self.body = problem(status, code, detail)


def problem(status: int, code: str, detail: str) -> dict[str, Any]:
    return {"title": HTTPStatus(status).phrase, "status": status, "code": code, "detail": detail}


def problem_for(error: Exception) -> dict[str, Any]:
    """What the caller is told. Only our own messages are shown: others may quote the data."""
    if isinstance(error, ApiError):
        return error.body
    if isinstance(error, InputError):
        return problem(413 if isinstance(error, LimitError) else 422, error.code, str(error))
    if isinstance(error, MemoryError):
        return problem(413, "out_of_memory", "The job needs more memory than the worker has.")
    return problem(500, "internal_error", "Fiedler met a fault of its own, which it has logged.")
