"""Gives each request an id, and a line in the log."""

import logging
import re
import secrets
import time

from flask import Response, g, request

from worker import logs

log = logging.getLogger(__name__)

REQUEST_ID = "X-Request-ID"
# Asked every few seconds by machines, and so logged only at the debug level.
PROBES = ("/healthz", "/readyz", "/metrics")


def open_request() -> None:
    given = request.headers.get(REQUEST_ID, "")
    request_id = given if re.fullmatch(r"[\w.-]{1,64}", given, re.A) else secrets.token_hex(8)
    logs.context.set({"request_id": request_id})
    g.start = time.monotonic()


def note_job(job_id: str) -> None:
    logs.context.set(logs.context.get({}) | {"job_id": job_id})


def close_request(response: Response) -> Response:
    response.headers[REQUEST_ID] = logs.context.get()["request_id"]
    # The route's pattern is logged, since the path and query hold whatever the caller put there.
    route = request.url_rule and request.url_rule.rule
    facts = {
        "method": route and request.method,
        "route": route,
        "status": response.status_code,
        "seconds": round(time.monotonic() - g.start, 4),
    }
    log.log(logging.DEBUG if route in PROBES else logging.INFO, "Request", extra={"facts": facts})
    return response
