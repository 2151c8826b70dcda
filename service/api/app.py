"""The Flask application, and the hooks that run around every request."""

import logging
import re
import secrets
import time
from functools import partial
from importlib.resources import files
from typing import Any

from flask import Flask, Response, g, request

from service.api import health, jobs, models, outputs, pages
from service.api.access import LOCAL, check_access, owner_of
from service.api.context import end_turn, take_turn
from service.api.errors import register_errors
from service.api.slots import Slots
from service.api.spec import FiedlerApi
from service.api.uploads import SpoolingRequest
from worker import logs
from worker.jobs.service import JobService
from worker.queue.broker import Broker
from worker.settings import Settings

log = logging.getLogger(__name__)

REQUEST_ID = "X-Request-ID"
# Asked every few seconds by machines, and so logged only at the debug level.
PROBES = ("/healthz", "/readyz", "/metrics")
# Each part of a multipart body may open a file.
MAX_FORM_PARTS = 16
# Anyone may send a prefix, so it must be a plain path: "//host" would make links lead elsewhere.
PATH_PREFIX = re.compile(r"(/[\w.~%@:+=-]+)+", re.ASCII)


def create_app(settings: Settings | None = None) -> Flask:
    settings = settings or Settings.from_environment()
    swagger_ui = str(files("flask_swagger_ui") / "dist")
    app = Flask(__name__, static_folder=swagger_ui, static_url_path="/docs/assets")
    app.wsgi_app = partial(_under_prefix, app.wsgi_app)  # type: ignore[method-assign]
    app.request_class = SpoolingRequest
    app.config.update(MAX_CONTENT_LENGTH=settings.max_upload_bytes, MAX_FORM_PARTS=MAX_FORM_PARTS)
    app.url_map.merge_slashes = False
    app.json.sort_keys = False  # type: ignore[attr-defined]
    owners = set(map(owner_of, settings.keys))
    app.extensions.update(
        job_service=JobService(settings, Broker(settings.redis_url).publish),
        slots=Slots(settings.api_threads, owners or {LOCAL}),
    )
    app.before_request(_open_request)
    app.before_request(partial(check_access, owners))
    app.before_request(take_turn)
    app.teardown_request(end_turn)
    app.after_request(_close_request)
    app.after_request(_forbid_sniffing)
    api = FiedlerApi(app)
    for routes in (jobs.routes, outputs.routes, models.routes, pages.routes, health.routes):
        api.register_blueprint(routes)
    register_errors(app)
    return app


def _under_prefix(app: Any, environ: dict[str, Any], start_response: Any) -> Any:
    """Put the nearest proxy's path prefix into links, which ProxyFix would do unchecked."""
    prefix = environ.get("HTTP_X_FORWARDED_PREFIX", "").rpartition(",")[2].strip().rstrip("/")
    if PATH_PREFIX.fullmatch(prefix):
        environ["SCRIPT_NAME"] = prefix
        # A link that is appended to the service's address has the prefix twice.
        if environ["PATH_INFO"].startswith(f"{prefix}/v1/"):
            environ["PATH_INFO"] = environ["PATH_INFO"].removeprefix(prefix)
    return app(environ, start_response)


def _open_request() -> None:
    given = request.headers.get(REQUEST_ID, "")
    request_id = given if re.fullmatch(r"[\w.-]{1,64}", given, re.A) else secrets.token_hex(8)
    logs.context.set({"request_id": request_id})
    g.start = time.monotonic()


def _close_request(response: Response) -> Response:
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


def _forbid_sniffing(response: Response) -> Response:
    """Answers quote users' text, which a browser must never take for a page."""
    response.headers["X-Content-Type-Options"] = "nosniff"
    return response
