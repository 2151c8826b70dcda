"""The Flask application."""

from importlib.resources import files

from flask import Flask, Response

from service.api import health, jobs, models, outputs, pages
from service.api.access import Access
from service.api.context import ConcurrencyLimits
from service.api.errors import register_errors
from service.api.spec import FiedlerApi
from service.api.tracing import close_request, open_request
from service.api.uploads import SpoolingRequest, discard_unread, limit_stalls
from worker.jobs.service import JobService
from worker.queue.broker import Broker
from worker.settings import Settings

# Each part of a multipart body may open a file.
MAX_FORM_PARTS = 16


def create_app(settings: Settings | None = None) -> Flask:
    settings = settings or Settings.from_environment()
    swagger_ui = str(files("flask_swagger_ui") / "dist")
    app = Flask(__name__, static_folder=swagger_ui, static_url_path="/docs/assets")
    app.request_class = SpoolingRequest
    app.config.update(MAX_CONTENT_LENGTH=settings.max_upload_bytes, MAX_FORM_PARTS=MAX_FORM_PARTS)
    app.url_map.merge_slashes = False
    app.json.sort_keys = False  # type: ignore[attr-defined]
    access = Access(settings)
    app.extensions.update(
        access=access,
        job_service=JobService(settings, Broker(settings.redis_url).publish),
        concurrency=ConcurrencyLimits(settings.api_threads),
    )
    app.before_request(open_request)
    app.before_request(limit_stalls)
    app.before_request(access.check)
    app.after_request(close_request)
    app.after_request(discard_unread)
    app.after_request(_forbid_sniffing)
    api = FiedlerApi(app)
    for routes in (jobs.routes, outputs.routes, models.routes, pages.routes, health.routes):
        api.register_blueprint(routes)
    register_errors(app)
    return app


def _forbid_sniffing(response: Response) -> Response:
    """Answers quote users' text, which a browser must never take for a page."""
    response.headers["X-Content-Type-Options"] = "nosniff"
    return response
