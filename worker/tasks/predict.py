"""Labels a batch that is too large for the API, with the model that is the job's target."""

import io
from dataclasses import replace
from typing import BinaryIO

from clustering.model.file import MODEL, decode_model
from clustering.reporting import Progress, silent
from worker.execution import Stopwatch, predict
from worker.jobs.model_store import ModelStore
from worker.jobs.record import Job
from worker.jobs.service import JobService
from worker.output import Output
from worker.settings import Settings
from worker.warmup import run_case, table_cases


def run(service: JobService, job: Job, source: BinaryIO, progress: Progress) -> Output:
    """A model that is deleted before the job starts fails it; afterwards, it is in memory."""
    models, watch = ModelStore(service), Stopwatch(progress)
    model = models.load(models.get(job.owner, str(job.target_id)))
    output = predict(model, source, watch, service.settings)
    request = {"method": job.method, "kind": job.kind, "model": job.target_id}
    rest = {"options": {}, "timings": watch.timings()}
    return replace(output, summary=request | output.summary | rest)


def warm_up() -> None:
    """Predict with a stored model of every distance and graph. The API does this too."""
    for case in table_cases():
        model = decode_model(run_case(case).documents[MODEL])
        predict(model, io.BytesIO(case[-1]), silent, Settings())
