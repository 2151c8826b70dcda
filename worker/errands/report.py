"""Draws the report of the job that is the errand's subject."""

from typing import BinaryIO

import orjson
import pyarrow as pa

from clustering.reporting import Progress
from worker.jobs.desk import Desk
from worker.jobs.files import RESULT, input_path, open_output, read_array, read_rows
from worker.jobs.record import Job
from worker.methods.output import Output
from worker.problems import Refusal
from worker.report import REPORT, charts
from worker.report.page import draw_report, template


def run(desk: Desk, job: Job, source: BinaryIO, progress: Progress) -> Output:
    subject, storage = desk.ledger.get(job.subject or ""), desk.storage
    if subject is None:
        raise Refusal(404, "no_such_job", "The job was deleted before its report was drawn.")
    progress("drawing", 0.1)
    with open_output(storage, subject, RESULT) as file:
        result = orjson.loads(file.read())
    names = [name.removesuffix(".npy") for name in subject.files or () if name.endswith(".npy")]
    arrays = {name: read_array(storage, subject, name) for name in names}
    output = Output(result, read_rows(storage, subject), arrays=arrays)
    with storage.read(input_path(subject.id)) as content:
        page = draw_report(output, content, desk.settings)
    return Output({}, pa.table({}), documents={REPORT: page})


def warm_up() -> None:
    """Loads the template, the fonts and the SVG writer."""
    template()
    charts.series([1, 2], [1, 2], [1], "x", "y")
