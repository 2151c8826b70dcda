"""Routes that submit, follow and end jobs."""

from typing import Any

from flask import Response
from flask_smorest import Blueprint

from clustering.methods import DEFAULT_METHOD, METHODS, load_request
from clustering.options.table import ReadingOptions
from service.api import schemas
from service.api.body import read_body
from service.api.context import caller, job_service, own_job
from service.api.spec import IDEMPOTENCY_KEY, PREFER, submission_body
from service.api.submission import run_task, submit, wait_as_preferred
from worker.jobs.files import RESULT, read_output
from worker.jobs.record import Job
from worker.jobs.service import no_such_job
from worker.limits import check_clusters
from worker.problems import ApiError

routes = Blueprint("jobs", __name__, url_prefix="/v1/jobs", description="Submit and follow jobs.")

# Parameters that are listed by hand replace those that flask-smorest finds.
PREVIEW = {"in": "query", "schema": schemas.PreviewQuerySchema}
# The options that describe an input, and not what to do with it.
INHERITED_ALWAYS = set(ReadingOptions.schema()().fields)
INHERITED_WITH_KIND = {"id_column", "column_types", "level_order", "squared", "symmetrise"}


@routes.post("")
@routes.arguments(schemas.PreviewQuerySchema, location="query")
@routes.doc(requestBody=submission_body(), parameters=[PREVIEW, PREFER, IDEMPOTENCY_KEY])
@routes.response(
    202, schemas.JobSchema, description="The job is stored, and will reach a final state."
)
@routes.alt_response(
    200,
    schema={"anyOf": [schemas.JobSchema, schemas.PreviewSchema]},
    description="The job ended within the wait; or, for validate_only, how the input is read.",
    success=True,
)
def submit_job(query: dict[str, Any]) -> tuple[Job, int, dict[str, str]] | Response:
    """Submit a job"""
    body = read_body(schemas.SubmissionSchema())
    with body.source:
        parameters = _inherited(body.parameters, body.earlier) if body.earlier else body.parameters
        request = load_request(**parameters)
        check_clusters(request, job_service().settings)
        work = {
            "method": request.method.name,
            "kind": request.options.kind,
            "options": parameters["options"] or {},
        }
        if query["validate_only"]:
            with run_task("preview", body.source, queue="small", **work) as job:
                preview = read_output(job_service().storage, job, RESULT)
            return Response(preview, mimetype="application/json")
        job = submit(body.source, **work)
    return job, 200 if job.is_final else 202, {"Location": schemas.job_path(job)}


@routes.get("")
@routes.arguments(schemas.PageQuerySchema, location="query")
@routes.response(200, schemas.JobPageSchema)
def list_jobs(query: dict[str, Any]) -> dict[str, Any]:
    """List your jobs, newest first"""
    jobs, cursor = job_service().store.page(caller(), query["cursor"], query["limit"])
    return {"jobs": jobs, "next_cursor": cursor}


@routes.get("/<job_id>")
@routes.doc(parameters=[PREFER])
@routes.response(200, schemas.JobSchema)
def get_job(job_id: str) -> Job:
    """Follow a job"""
    return wait_as_preferred(own_job(job_id))


@routes.post("/<job_id>/cancel")
@routes.response(200, schemas.JobSchema)
def cancel_job(job_id: str) -> Job:
    """Stop a job"""
    job = job_service().store.cancel(own_job(job_id).id)
    if job is None:
        raise no_such_job()
    if job.status != "cancelled":
        raise ApiError(409, "already_final", f"The job has already {job.status}.")
    return job


@routes.delete("/<job_id>")
@routes.response(204)
def delete_job(job_id: str) -> None:
    """Stop a job, and erase its input and output"""
    job_service().erase(own_job(job_id).id)


def _inherited(parameters: dict[str, Any], earlier: Job) -> dict[str, Any]:
    """With `{"job": id}` as data, that job's reading options are the defaults."""
    kind = earlier.kind if parameters["kind"] is None else parameters["kind"]
    # An unknown method is refused later, with the rest of the request.
    method = METHODS.get(parameters["method"], METHODS[DEFAULT_METHOD])
    accepted = method.options.declared()
    names = INHERITED_ALWAYS | INHERITED_WITH_KIND if kind == earlier.kind else INHERITED_ALWAYS
    kept = {
        name: given for name, given in earlier.options.items() if name in names & accepted.keys()
    }
    return parameters | {"kind": kind, "options": kept | (parameters["options"] or {})}
