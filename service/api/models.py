"""Routes that keep a job's fitted model and label new rows with it."""

from flask_smorest import Blueprint

routes = Blueprint("models", __name__, url_prefix="/v1/models", description="Label new rows.")
