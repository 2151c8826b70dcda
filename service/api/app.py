"""The Flask application."""

from importlib.resources import files

from flask import Flask

from service.api import health, jobs, models, outputs, pages
from service.api.errors import register_errors
from service.api.spec import FiedlerApi
from service.api.waiting import Waiters
from worker.jobs.desk import Desk
from worker.settings import Settings


def create_app(settings: Settings | None = None) -> Flask:
    settings = settings or Settings.from_environment()
    swagger_ui = str(files("flask_swagger_ui") / "dist")
    app = Flask(__name__, static_folder=swagger_ui, static_url_path="/docs/assets")
    app.config["MAX_CONTENT_LENGTH"] = settings.max_upload_bytes
    app.json.sort_keys = False  # type: ignore[attr-defined]
    app.extensions["desk"] = Desk(settings)
    app.extensions["waiters"] = Waiters(settings)
    api = FiedlerApi(app)
    for routes in (jobs.routes, outputs.routes, models.routes, pages.routes, health.routes):
        api.register_blueprint(routes)
    register_errors(app)
    return app
