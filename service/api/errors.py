"""Every failure leaves as application/problem+json."""

import logging
from contextlib import suppress
from typing import Any

import orjson
from flask import Flask, Response, request
from marshmallow import ValidationError
from redis import RedisError
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from clustering.errors import InputError
from clustering.options.declare import faults
from service.api.context import job_service
from worker.problems import ApiError, problem, problem_for
from worker.settings import variable

log = logging.getLogger(__name__)

PROBLEM_JSON = "application/problem+json"
RETRY_AFTER_SECONDS = 2


def register_errors(app: Flask) -> None:
    app.register_error_handler(HTTPException, _http_problem)
    app.register_error_handler(Exception, lambda error: _respond(_body(error)))


def _body(error: Exception) -> dict[str, Any]:
    with suppress(RedisError):
        error = job_service().explain(error)
    if isinstance(error, ValidationError):
        return problem(422, "invalid_request", " ".join(faults(error.messages)))
    if isinstance(error, RedisError | OSError):
        log.warning("Redis or storage failed: %s", error)
        return problem(503, "unavailable", "The job store is unavailable or full. Try again soon.")
    if not isinstance(error, InputError | ApiError):
        log.exception("A request failed.")
    return problem_for(error)


def _http_problem(error: HTTPException) -> Response:
    detail = error.description or error.name
    if messages := getattr(error, "data", {}).get("messages"):
        detail = " ".join(faults(messages))
    if isinstance(error, RequestEntityTooLarge):
        setting = variable("max_json_bytes" if request.is_json else "max_upload_bytes")
        detail = (
            f"The request is too large: this kind may have {request.max_content_length:,} bytes "
            f"({setting}), and each field {request.max_form_memory_size:,}. "
            "Send large tables as a file."
        )
    response = _respond(problem(error.code or 500, error.name.lower().replace(" ", "_"), detail))
    response.headers.extend(pair for pair in error.get_headers() if pair[0] != "Content-Type")
    return response


def _respond(body: dict[str, Any]) -> Response:
    headers = {"Retry-After": str(RETRY_AFTER_SECONDS)} if body["status"] in (429, 503) else {}
    if body["status"] == 401:
        headers["WWW-Authenticate"] = "Bearer"
    return Response(orjson.dumps(body), body["status"], headers, mimetype=PROBLEM_JSON)
