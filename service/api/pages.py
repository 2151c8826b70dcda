"""Routes for people: the upload page and a job's report."""

import io
from contextlib import suppress

from flask import Response
from flask_smorest import Blueprint

from service.api.context import job_service, succeeded_job
from service.api.downloads import file_response
from service.api.submission import run_task
from worker.jobs.files import job_folder, open_output, output_folder, read_output
from worker.jobs.record import Job
from worker.jobs.service import no_such_job
from worker.jobs.storage import StorageError
from worker.problems import ApiError
from worker.report import POLICY, REPORT

routes = Blueprint(
    "pages",
    __name__,
    static_folder="page",
    static_url_path="/page",
    description="Pages for people.",
)

HTML = {200: {"description": "A page.", "content": {"text/html": {"schema": {"type": "string"}}}}}
# The framed report inherits this policy, and needs its inline styles and pictures.
PAGE_POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


@routes.get("/")
@routes.doc(responses=HTML, security=[])
def get_page() -> Response:
    """The upload page"""
    return routes.send_static_file("index.html")


@routes.get("/v1/jobs/<job_id>/report")
@routes.doc(responses=HTML)
def get_report(job_id: str) -> Response:
    """One self-contained page about a job, drawn when it is first asked for"""
    headers = {
        "Content-Security-Policy": f"{POLICY}; frame-ancestors 'none'",
        "Cache-Control": "private, no-store",
    }
    response = _report(succeeded_job(job_id))
    response.headers.update(headers)
    return response


@routes.after_request
def _add_policy(response: Response) -> Response:
    response.headers.setdefault("Content-Security-Policy", PAGE_POLICY)
    return response


def _report(job: Job) -> Response:
    if job.task_type:
        raise ApiError(404, "no_such_output", f"A {job.task_type} job has no report.")
    storage = job_service().storage
    with suppress(FileNotFoundError):
        return file_response(open_output(storage, job, REPORT), "text/html")
    work = {"method": job.method, "kind": job.kind, "options": {}}
    with run_task("report", io.BytesIO(), target_id=job.id, queue="small", **work) as drawn:
        page = read_output(storage, drawn, REPORT)
    # Only a cache, whose folder a deletion may take away.
    with suppress(StorageError), storage.write(f"{output_folder(job)}/{REPORT}") as file:
        file.write(page)
    if job_service().store.get(job.id) is None:
        # Deleted while it was being drawn: the page must not outlive it.
        storage.remove(job_folder(job.id))
        raise no_such_job()
    return Response(page, mimetype="text/html")
