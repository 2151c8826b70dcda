"""Routes that serve what a job made."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
from flask import Response, send_file
from flask_smorest import Blueprint

from service.api import schemas
from service.api.context import job_service, succeeded_job
from service.api.spec import FILE
from worker.export import array_table, as_csv, as_parquet
from worker.jobs.files import RESULT, open_output, read_array, read_output, read_rows
from worker.jobs.record import Job
from worker.problems import ApiError

routes = Blueprint("outputs", __name__, url_prefix="/v1/jobs", description="Fetch what a job made.")

# Encoding holds the GIL, so a long array goes out in chunks of about this many values.
CHUNK_VALUES = 65_536
WRITERS = {"csv": as_csv, "parquet": as_parquet}
MEDIA = {"csv": "text/csv", "parquet": "application/vnd.apache.parquet", "npy": "application/x-npy"}
AS_FILES = {200: {"content": {MEDIA[format]: {"schema": FILE} for format in WRITERS}}}
AS_ARRAYS = {200: {"content": {type: {"schema": FILE} for type in MEDIA.values()}}}


@routes.get("/<job_id>/result")
@routes.response(200, schemas.ResultSchema)
def get_result(job_id: str) -> Response:
    """The clusters, how each column was read, and any warnings"""
    content = read_output(job_service().storage, succeeded_job(job_id), RESULT)
    return Response(content, mimetype="application/json")


@routes.get("/<job_id>/labels")
@routes.arguments(schemas.LabelsQuerySchema, location="query")
@routes.doc(responses=AS_FILES)
@routes.response(200, schemas.LabelsSchema)
def get_labels(query: dict[str, Any], job_id: str) -> Response:
    """A label for each input row or node, in input order"""
    job = succeeded_job(job_id)
    rows = read_rows(job_service().storage, job)
    if "label" not in rows.column_names:
        raise _not_made(job, "labels")
    if (format := query.get("format", "")) in WRITERS:
        return _download(rows.select(["id", "label"]), "labels", format)
    return json_response(labels_document(rows))


@routes.get("/<job_id>/embedding")
@routes.arguments(schemas.ArrayQuerySchema, location="query")
@routes.doc(responses=AS_ARRAYS)
@routes.response(200, schemas.EmbeddingSchema)
def get_embedding(query: dict[str, Any], job_id: str) -> Response:
    """The coordinates of each row or node"""
    return _array_response(succeeded_job(job_id), "embedding", query.get("format", ""))


@routes.get("/<job_id>/matrix")
@routes.arguments(schemas.ArrayQuerySchema, location="query")
@routes.doc(responses=AS_ARRAYS)
@routes.response(200, schemas.MatrixSchema)
def get_matrix(query: dict[str, Any], job_id: str) -> Response:
    """The pairwise matrix of a `distances` job"""
    return _array_response(succeeded_job(job_id), "matrix", query.get("format", ""))


def labels_document(rows: pa.Table) -> dict[str, Any]:
    plural = {"id": "ids", "label": "labels"}
    return {plural.get(name, name): rows[name] for name in rows.column_names}


def json_response(document: dict[str, Any]) -> Response:
    """Encodes NumPy and Arrow arrays without a Python object for each number."""
    is_long = any(_size(value) > CHUNK_VALUES for value in document.values())
    return Response(
        _chunks(document) if is_long else _encode(document), mimetype="application/json"
    )


def _chunks(document: dict[str, Any]) -> Iterator[bytes]:
    for at, (name, value) in enumerate(document.items()):
        yield (b"," if at else b"{") + _encode(name) + b":"
        if not _size(value):
            yield _encode(value)
            continue
        step = math.ceil(len(value) * CHUNK_VALUES / _size(value))
        for start in range(0, len(value), step):
            yield (b"," if start else b"[") + _encode(value[start : start + step])[1:-1]
        yield b"]"
    yield b"}"


def _size(value: Any) -> int:
    if isinstance(value, np.ndarray):
        return value.size
    return len(value) if isinstance(value, pa.ChunkedArray) else 0


def _encode(value: Any) -> bytes:
    return orjson.dumps(value, default=_listed, option=orjson.OPT_SERIALIZE_NUMPY)


def _listed(value: Any) -> Any:
    if not isinstance(value, pa.ChunkedArray):
        return str(value)
    numeric = pa.types.is_primitive(value.type) and not pa.types.is_temporal(value.type)
    return value.to_numpy() if numeric and not value.null_count else value.to_pylist()


def _array_response(job: Job, name: str, format: str) -> Response:
    if name not in job.arrays:
        raise _not_made(job, name)
    storage = job_service().storage
    if format == "npy":
        file = open_output(storage, job, f"{name}.npy")
        return send_file(file, MEDIA[format], as_attachment=True, download_name=f"{name}.npy")
    ids, array = read_rows(storage, job)["id"], read_array(storage, job, name)
    if format in WRITERS:
        return _download(array_table(name, ids, array), name, format)
    return json_response({"ids": ids, name: array})


def _download(table: pa.Table, name: str, format: str) -> Response:
    headers = {"Content-Disposition": f"attachment; filename={name}.{format}"}
    return Response(WRITERS[format](table), mimetype=MEDIA[format], headers=headers)


def _not_made(job: Job, name: str) -> ApiError:
    return ApiError(404, "no_such_output", f"This {job.method} job made no {name}.")
