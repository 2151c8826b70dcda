"""Labels a batch that is too large for the API, with the model that is the job's subject."""

import io
from dataclasses import replace
from typing import BinaryIO

from clustering.reporting import Progress, silent
from worker.execution import Stopwatch, execute
from worker.jobs.desk import Desk
from worker.jobs.record import Job
from worker.methods import spectral_table
from worker.methods.catalogue import load_request
from worker.methods.output import Output
from worker.models.codec import MODEL, decode_model
from worker.models.predict import predict
from worker.models.shelf import Shelf
from worker.settings import Settings


def run(desk: Desk, job: Job, source: BinaryIO, progress: Progress) -> Output:
    """A model that is deleted before the job starts fails it; afterwards, it is in memory."""
    shelf, watch = Shelf(desk), Stopwatch(progress)
    saved = shelf.load(shelf.get(job.owner, str(job.subject)))
    output = predict(saved, source, watch, desk.settings)
    request = {"method": job.method, "kind": job.kind, "model": job.subject}
    rest = {"options": {}, "timings": watch.timings()}
    return replace(output, summary=request | output.summary | rest)


def warm_up() -> None:
    """Predict with a stored model of every distance and graph. The API does this too."""
    for kind, options, content in spectral_table.rehearsals():
        request = load_request("spectral", kind, options)
        fitted = execute(request, io.BytesIO(content), silent, Settings())
        predict(decode_model(fitted.documents[MODEL]), io.BytesIO(content), silent, Settings())
