"""Draws the report of another job, the target."""

from typing import BinaryIO

import orjson
import pyarrow as pa

from clustering.reporting import Progress
from worker.jobs.files import RESULT, input_path, read_array, read_output, read_rows
from worker.jobs.record import Job
from worker.jobs.service import JobService, no_such_job
from worker.output import Output
from worker.report import REPORT, charts
from worker.report.page import draw_report, template


def run(service: JobService, job: Job, source: BinaryIO, progress: Progress) -> Output:
    target, storage = service.store.get(job.target_id or ""), service.storage
    if target is None:
        raise no_such_job()
    progress("drawing", 0.1)
    result = orjson.loads(read_output(storage, target, RESULT))
    arrays = {name: read_array(storage, target, name) for name in target.arrays}
    output = Output(result, read_rows(storage, target), arrays=arrays)
    with storage.read(input_path(target.id)) as content:
        page = draw_report(output, content, service.settings)
    return Output({}, pa.table({}), documents={REPORT: page})


def warm_up() -> None:
    """Loads the template, the fonts and the SVG writer."""
    template()
    charts.series([1, 2], [1, 2], [1], "x", "y")
