"""Prints the OpenAPI document: `python -m service.api > openapi.yaml`."""

from service.api.app import create_app
from worker.settings import Settings

# Nothing connects to Redis until a job is touched.
app = create_app(Settings(redis_url="redis://localhost"))
print(app.test_client().get("/openapi.yaml").text, end="")
