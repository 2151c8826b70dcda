"""Routes for people: the upload page and a job's report."""

from flask_smorest import Blueprint

routes = Blueprint("pages", __name__, description="Pages for people.")
