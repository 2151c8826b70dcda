"""Routes that keep a job's fitted model and label new rows with it."""

import io
from dataclasses import asdict, replace
from typing import Any, BinaryIO

from flask import Response, current_app, request, url_for
from flask.blueprints import BlueprintSetupState
from flask_smorest import Blueprint
from marshmallow import Schema

from clustering.data.raw import RawTable
from clustering.errors import InputError, LimitError
from clustering.model.file import MODEL
from clustering.model.model import SpectralModel
from service.api import schemas
from service.api.body import read_body, read_parameters
from service.api.context import caller, job_service, succeeded_job
from service.api.downloads import attached, file_response, json_response
from service.api.outputs import labels_document
from service.api.spec import FILE, IDEMPOTENCY_KEY, KEEP_BODY, PREDICTION_BODY, PREFER
from service.api.submission import submit
from worker.execution import label_rows, read_batch
from worker.formats.read import is_plain_text
from worker.jobs.files import read_output
from worker.jobs.model_store import ModelRecord, ModelStore
from worker.settings import MEGABYTE
from worker.tasks.predict import warm_up

routes = Blueprint("models", __name__, url_prefix="/v1/models", description="Label new rows.")

# A batch past any of these goes to a worker, so that it cannot hold up other requests.
INLINE_ROWS = 10_000
INLINE_BYTES = 8 * MEGABYTE
INLINE_CELLS = 2_000_000
# Client generators know only the second.
MODEL_MEDIA = ("application/zip", "application/octet-stream")


@routes.record_once
def prepare(setup: BlueprintSetupState) -> None:
    """Give the app its model store, and load all that a prediction would otherwise wait for."""
    setup.app.extensions["model_store"] = ModelStore(setup.app.extensions["job_service"])
    warm_up()


@routes.post("")
@routes.doc(requestBody=KEEP_BODY)
@routes.response(201, schemas.ModelSchema)
def keep_model() -> tuple[dict[str, Any], int, dict[str, str]]:
    """Keep a job's fitted model until it is deleted"""
    job = succeeded_job(read_parameters(schemas.KeepSchema())["job"])
    if MODEL not in (job.files or ()):
        raise InputError("no_model", "Only a job that fits 'spectral' to a 'table' leaves a model.")
    record = _models().keep(caller(), job.id, read_output(job_service().storage, job, MODEL))
    return _described(record), 201, {"Location": url_for(".get_model", model_id=record.id)}


@routes.get("")
@routes.arguments(schemas.PageQuerySchema, location="query")
@routes.response(200, schemas.ModelPageSchema)
def list_models(query: dict[str, Any]) -> dict[str, Any]:
    """List your models, newest first"""
    records, cursor = _models().page(caller(), query["cursor"], query["limit"])
    return {"models": records, "next_cursor": cursor}


@routes.get("/<model_id>")
@routes.response(200, schemas.ModelSchema)
def get_model(model_id: str) -> dict[str, Any]:
    """A model, and the columns that it needs"""
    return _described(_models().get(caller(), model_id))


@routes.get("/<model_id>/file")
@routes.doc(responses={200: {"content": {type: {"schema": FILE} for type in MODEL_MEDIA}}})
@routes.response(200)
def download_model(model_id: str) -> Response:
    """The model as a file, for `fiedler predict`"""
    file = _models().open(_models().get(caller(), model_id))
    mimetype = request.accept_mimetypes.best_match(MODEL_MEDIA, MODEL_MEDIA[0])
    return attached(file_response(file, mimetype), MODEL)


@routes.delete("/<model_id>")
@routes.response(204)
def delete_model(model_id: str) -> None:
    """Erase a model"""
    _models().delete(caller(), model_id)


@routes.post("/<model_id>/predict")
@routes.doc(requestBody=PREDICTION_BODY, parameters=[PREFER, IDEMPOTENCY_KEY])
@routes.response(200, schemas.PredictionSchema)
@routes.alt_response(
    202,
    schema=schemas.JobSchema,
    description="The batch is large, so a job labels it.",
    success=True,
)
def predict(model_id: str) -> Response:
    """Label new rows"""
    record = _models().get(caller(), model_id)
    model = _models().load(record)
    with read_body(Schema()).source as source:
        if (raw := _small_batch(model, source)) is None:
            return _as_job(record, source)
    output = label_rows(model, raw)
    return json_response(labels_document(output.rows) | {"warnings": output.summary["warnings"]})


def _models() -> ModelStore:
    return current_app.extensions["model_store"]


def _described(record: ModelRecord) -> dict[str, Any]:
    model = _models().load(record)
    needs = {"columns": model.fields, "id_column": model.id_column}
    return asdict(record) | {"created_at": record.created_at} | needs


def _small_batch(model: SpectralModel, source: BinaryIO) -> RawTable | None:
    """The rows, unless they are too many or too costly to count here."""
    content = source.read(INLINE_BYTES + 1)
    if len(content) > INLINE_BYTES or not is_plain_text(content):
        return None
    limits = job_service().settings
    limits = replace(
        limits,
        max_rows=min(limits.max_rows, INLINE_ROWS),
        max_cells=min(limits.max_cells, INLINE_CELLS),
    )
    try:
        return read_batch(model, io.BytesIO(content), limits)
    except LimitError as error:
        if error.code in ("too_many_rows", "too_many_cells"):
            return None
        raise


def _as_job(record: ModelRecord, source: BinaryIO) -> Response:
    work = {"method": "spectral", "kind": "table", "options": {}}
    job = submit(source, task_type="predict", target_id=record.id, **work)
    # Always 202, even for a job that ends within the wait: 200 means that the body has labels.
    response = json_response(schemas.JobSchema().dump(job))
    response.status_code, response.location = 202, schemas.job_path(job)
    return response
