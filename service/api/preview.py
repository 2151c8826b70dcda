"""`validate_only`: how an input would be read, without running the job."""

from typing import Any, BinaryIO

from flask import Response
from marshmallow import Schema, fields

from service.api.context import job_service
from service.api.schemas import ColumnSchema, WarningSchema
from service.api.tasks import run_task
from worker.jobs.files import RESULT, open_output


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


def preview(source: BinaryIO, work: dict[str, Any]) -> Response:
    with (
        run_task("preview", source, **work) as job,
        open_output(job_service().storage, job, RESULT) as file,
    ):
        return Response(file.read(), mimetype="application/json")
