"""Routes that serve what a job made."""

from typing import Any, BinaryIO

import pyarrow as pa
from flask import Response, request
from flask_smorest import Blueprint

from service.api import schemas
from service.api.context import job_service, succeeded_job
from service.api.downloads import JSON, Mapped, attached, file_response, json_chunks
from service.api.spec import FILE
from worker.export import array_csv_chunks, array_parquet_chunks, csv_chunks, parquet_chunks
from worker.jobs.files import RESULT, ROWS, open_output
from worker.jobs.record import Job
from worker.problems import ApiError

routes = Blueprint("outputs", __name__, url_prefix="/v1/jobs", description="Fetch what a job made.")

TABLE_WRITERS = {"csv": csv_chunks, "parquet": parquet_chunks}
ARRAY_WRITERS = {"csv": array_csv_chunks, "parquet": array_parquet_chunks}
TABLE_MEDIA = {"csv": "text/csv", "parquet": "application/vnd.apache.parquet"}
MEDIA = TABLE_MEDIA | {"npy": "application/x-npy"}
AS_FILES = {200: {"content": {type: {"schema": FILE} for type in TABLE_MEDIA.values()}}}
AS_ARRAYS = {200: {"content": {type: {"schema": FILE} for type in MEDIA.values()}}}


@routes.get("/<job_id>/result")
@routes.response(200, schemas.ResultSchema)
def get_result(job_id: str) -> Response:
    """The clusters, how each column was read, and any warnings"""
    return file_response(_open(succeeded_job(job_id), RESULT), JSON)


@routes.get("/<job_id>/labels")
@routes.arguments(schemas.LabelsQuerySchema, location="query")
@routes.doc(responses=AS_FILES)
@routes.response(200, schemas.LabelsSchema)
def get_labels(query: dict[str, Any], job_id: str) -> Response:
    """A label for each input row or node, in input order"""
    job, mapped = succeeded_job(job_id), Mapped()
    rows = mapped.table(_open(job, ROWS))
    if "label" not in rows.column_names:
        raise _not_made(job, "labels")
    if (format := _format(query, TABLE_MEDIA)) == "json":
        return mapped.response(json_chunks(labels_document(rows)), JSON)
    chunks = TABLE_WRITERS[format](rows.select(["id", "label"]))
    return attached(mapped.response(chunks, MEDIA[format]), f"labels.{format}")


@routes.get("/<job_id>/embedding")
@routes.arguments(schemas.ArrayQuerySchema, location="query")
@routes.doc(responses=AS_ARRAYS)
@routes.response(200, schemas.EmbeddingSchema)
def get_embedding(query: dict[str, Any], job_id: str) -> Response:
    """The coordinates of each row or node"""
    return _array_response(succeeded_job(job_id), "embedding", _format(query, MEDIA))


@routes.get("/<job_id>/matrix")
@routes.arguments(schemas.ArrayQuerySchema, location="query")
@routes.doc(responses=AS_ARRAYS)
@routes.response(200, schemas.MatrixSchema)
def get_matrix(query: dict[str, Any], job_id: str) -> Response:
    """The pairwise matrix of a `distances` job"""
    return _array_response(succeeded_job(job_id), "matrix", _format(query, MEDIA))


@routes.after_request
def _vary(response: Response) -> Response:
    response.vary.add("Accept")
    return response


def labels_document(rows: pa.Table) -> dict[str, Any]:
    plural = {"id": "ids", "label": "labels"}
    return {plural.get(name, name): rows[name] for name in rows.column_names}


def _format(query: dict[str, Any], media: dict[str, str]) -> str:
    """As the query says, or else as `Accept` does, or else JSON."""
    formats = {JSON: "json"} | {type: format for format, type in media.items()}
    return query.get("format") or formats[request.accept_mimetypes.best_match(formats, JSON)]


def _array_response(job: Job, name: str, format: str) -> Response:
    if name not in job.arrays:
        raise _not_made(job, name)
    file, mapped = _open(job, f"{name}.npy"), Mapped()
    if format == "npy":
        return attached(file_response(file, MEDIA[format]), f"{name}.npy")
    array, ids = mapped.array(file), mapped.table(_open(job, ROWS))["id"]
    if format == "json":
        return mapped.response(json_chunks({"ids": ids, name: array}), JSON)
    chunks = ARRAY_WRITERS[format](name, ids, array)
    return attached(mapped.response(chunks, MEDIA[format]), f"{name}.{format}")


def _open(job: Job, name: str) -> BinaryIO:
    return open_output(job_service().storage, job, name)


def _not_made(job: Job, name: str) -> ApiError:
    return ApiError(404, "no_such_output", f"This {job.method} job made no {name}.")
