"""The shapes of requests and answers. openapi.yaml is generated from these."""

from datetime import UTC, datetime
from typing import Any

from flask import url_for
from marshmallow import INCLUDE, Schema, fields, validate

from clustering.methods import METHODS
from clustering.options.declare import choice
from worker.jobs.record import STATUSES, Job


class Timestamp(fields.DateTime):
    """Seconds since 1970, shown as an RFC 3339 time."""

    def _serialize(self, value: Any, attr: str | None, obj: Any, **kwargs: Any) -> str | None:
        return value and datetime.fromtimestamp(value, UTC).isoformat(timespec="milliseconds")


class Cursor(fields.String):
    """A page's `next_cursor`: text to callers, and a whole number to the stores."""

    def _deserialize(self, value: Any, attr: str | None, data: Any, **kwargs: Any) -> Any:
        return fields.Integer(validate=validate.Range(1, 2**53)).deserialize(value)


def job_path(job: Job) -> str:
    return url_for("jobs.get_job", job_id=job.id)


class OpenSchema(Schema):
    """A shape to which each method may add its own members."""

    class Meta:
        unknown = INCLUDE


class ProblemSchema(Schema):
    title = fields.String()
    status = fields.Integer(required=True)
    code = fields.String(metadata={"description": "A stable name for the cause."})
    detail = fields.String(required=True)


class SubmissionSchema(Schema):
    method = fields.String(load_default=None)
    kind = fields.String(load_default=None)
    options = fields.Dict(load_default=None)


class JobSchema(Schema):
    id = fields.String(required=True)
    status = fields.String(required=True, validate=validate.OneOf(STATUSES))
    stage = fields.String(required=True)
    progress = fields.Float(required=True, validate=validate.Range(0, 1))
    method = fields.String()
    kind = fields.String()
    attempt = fields.Integer()
    created_at = Timestamp()
    started_at = Timestamp(allow_none=True)
    finished_at = Timestamp(allow_none=True)
    expires_at = Timestamp()
    error = fields.Nested(ProblemSchema, allow_none=True)
    links = fields.Method(
        "link", metadata={"type": "object", "additionalProperties": {"type": "string"}}
    )

    def link(self, job: Job) -> dict[str, str]:
        names = ["result", "labels"] if METHODS[job.method].gives_labels else ["result"]
        if job.status == "succeeded":
            names += [*job.arrays, *([] if job.task_type else ["report"])]
        else:
            names = [] if job.is_final else [*names, "cancel"]
        own = job_path(job)
        return {"self": own} | {name: f"{own}/{name}" for name in names}


class PageQuerySchema(Schema):
    limit = fields.Integer(load_default=50, validate=validate.Range(1, 500))
    cursor = Cursor(load_default=None, metadata={"description": "The last page's `next_cursor`."})


class JobPageSchema(Schema):
    jobs = fields.List(fields.Nested(JobSchema), required=True)
    next_cursor = fields.String(allow_none=True)


class WarningSchema(Schema):
    code = fields.String(required=True)
    message = fields.String(required=True)


class ClusterSchema(OpenSchema):
    label = fields.Integer(required=True)
    size = fields.Integer(required=True)


class ColumnSchema(OpenSchema):
    name = fields.String(required=True)
    type = fields.String(required=True)
    declared = fields.Boolean()
    missing = fields.Integer()
    n_levels = fields.Integer()
    left_out = fields.String(metadata={"description": "Why the column is not a feature."})


class ResultSchema(OpenSchema):
    format = fields.Integer(required=True)
    method = fields.String(required=True)
    kind = fields.String(required=True)
    n_rows = fields.Integer(required=True)
    n_clusters = fields.Integer()
    clusters = fields.List(fields.Nested(ClusterSchema))
    columns = fields.List(fields.Nested(ColumnSchema))
    warnings = fields.List(fields.Nested(WarningSchema), required=True)
    options = fields.Dict(required=True)
    timings = fields.Dict(values=fields.Float(), metadata={"description": "Seconds by stage."})


class LabelsQuerySchema(Schema):
    format = choice("json", "csv", "parquet")


class ArrayQuerySchema(Schema):
    format = choice("json", "csv", "parquet", "npy")


class IdsSchema(OpenSchema):
    ids = fields.List(fields.Raw(allow_none=True), required=True)


def _shares(description: str) -> fields.Field:
    return fields.List(fields.Float(allow_none=True), metadata={"description": description})


class LabelsSchema(IdsSchema):
    labels = fields.List(fields.Integer(), required=True)
    confidence = _shares("From 0, on the border between two clusters, to 1.")
    agreement = _shares("From 0 to 1: how well the evidence or the votes support the label.")


class EmbeddingSchema(IdsSchema):
    embedding = fields.List(fields.List(fields.Float()), required=True)


class MatrixSchema(IdsSchema):
    matrix = fields.List(fields.List(fields.Float(allow_none=True)), required=True)


class HealthSchema(Schema):
    status = fields.String(required=True)


class PreviewQuerySchema(Schema):
    validate_only = fields.Boolean(
        load_default=False, metadata={"description": "Answer with how the input would be read."}
    )


class PreviewColumnSchema(ColumnSchema):
    sample = fields.List(fields.String(), required=True)


class PreviewSchema(Schema):
    method = fields.String(required=True)
    kind = fields.String(required=True)
    n_rows = fields.Integer(required=True)
    n_columns = fields.Integer(required=True)
    format = fields.Integer()
    columns = fields.List(fields.Nested(PreviewColumnSchema), required=True)
    warnings = fields.List(fields.Nested(WarningSchema), required=True)


class KeepSchema(Schema):
    job = fields.String(required=True, metadata={"description": "A spectral job on a table."})


class ModelColumnSchema(Schema):
    name = fields.String(required=True)
    type = fields.String(required=True)


class ListedModelSchema(Schema):
    id = fields.String(required=True)
    job = fields.String(required=True)
    created_at = Timestamp(required=True)
    n_clusters = fields.Integer(required=True)
    size_bytes = fields.Integer(required=True)


class ModelSchema(ListedModelSchema):
    columns = fields.List(fields.Nested(ModelColumnSchema), required=True)
    id_column = fields.String(allow_none=True)


class ModelPageSchema(Schema):
    models = fields.List(fields.Nested(ListedModelSchema), required=True)
    next_cursor = fields.String(allow_none=True)


def _flag(description: str) -> fields.Field:
    return fields.List(fields.Boolean(), required=True, metadata={"description": description})


class PredictionSchema(LabelsSchema):
    confidence = fields.List(fields.Float(), required=True)
    unseen = _flag("Whether the row has a level that the training rows lacked.")
    missing = _flag("Whether the row has a missing cell.")
    far = _flag("Whether the row is far from all the training rows.")
    warnings = fields.List(fields.Nested(WarningSchema), required=True)
