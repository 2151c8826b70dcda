"""Jobs and models as a service keeps them, frozen so that later versions must open them.

`make stored` writes tests/stored/format-N/models for a new model format, and format-N/jobs for a
new format of records or outputs. Run it when a format number rises, and keep the rest.
"""

import gzip
import json
import shutil
import tempfile
import time
from dataclasses import asdict
from pathlib import Path

import orjson
from redis import Redis

from clustering.methods import METHODS
from clustering.model.file import MODEL_FORMAT, decode_model
from tests.support.models import details
from tests.support.service import serving
from tests.support.stored_cases import MODELS, READING, job_options, job_requests, tables
from worker.jobs.files import OUTPUT_FORMAT
from worker.jobs.record import RECORD_FORMAT

STORED = Path(__file__).parents[1] / "stored"
CURRENT_MODELS = STORED / f"format-{MODEL_FORMAT}" / "models"
CURRENT_JOBS = STORED / f"format-{max(RECORD_FORMAT, OUTPUT_FORMAT)}" / "jobs"
STORED_MODELS = sorted(STORED.glob("format-*/models/*.zip"))
OUTPUTS = ("result", "labels", "embedding", "matrix")


def model_name(path):
    return f"{path.parents[1].name}-{path.stem}"


def new_rows(path):
    """The new rows of the stored model at `path`, as CSV."""
    return path.with_name(f"{path.stem.split('-')[0]}.csv").read_bytes()


def answers(model, rows):
    """All that a model says of new rows, with each member as an array or a plain value."""
    prediction = details(model, rows)
    arrays = {name: getattr(prediction, name) for name in ("labels", "confidence", "embedding")}
    return arrays | prediction.flags | {"warnings": list(map(asdict, prediction.warnings))}


def freeze_models(service, folder):
    folder.mkdir(parents=True)
    made = tables()
    for name, options in MODELS.items():
        table = name.split("-")[0]
        training, rows = made[table]
        job = service.run(training, **READING.get(table, {}) | options)
        model = service.post("/v1/models", json={"job": job["id"]}).json()
        content = service.get(f"/v1/models/{model['id']}/file").content
        (folder / f"{table}.csv").write_bytes(rows)
        (folder / f"{name}.zip").write_bytes(content)
        _write(folder / f"{name}.json", answers(decode_model(content), rows))


def freeze_jobs(service, folder):
    """Copy a job of every method and kind, and a prediction, out of an empty service."""
    files, jobs = job_requests(), {}
    for method, declared in METHODS.items():
        for kind in declared.kinds:
            content, options = files[kind]
            options = options | job_options(method, kind)
            jobs[f"{method}-{kind}"] = service.run(content, method=method, kind=kind, **options)
    model = service.post("/v1/models", json={"job": jobs["spectral-table"]["id"]}).json()
    # A compressed batch always becomes a job.
    batch = {"file": gzip.compress(files["table"][0], mtime=0)}
    started = service.post(f"/v1/models/{model['id']}/predict", files=batch)
    jobs["prediction"] = service.finished(started.json())
    given = {}
    for name, job in jobs.items():
        fetched = {output: service.get(f"/v1/jobs/{job['id']}/{output}") for output in OUTPUTS}
        given[name] = {"job": job} | {key: got.json() for key, got in fetched.items() if got.ok}
    with _redis(service) as redis:
        keys = [*(f"fiedler:job:{job['id']}" for job in jobs.values()), "fiedler:models:local"]
        records = {key: redis.hgetall(key) for key in keys}
    for name in ("jobs", "models"):
        shutil.copytree(service.data_dir / "files" / name, folder / "files" / name)
    _write(folder / "records.json", records)
    _write(folder / "answers.json", given)


def thaw(service, folder):
    """Put frozen jobs and kept models into a service, and give the answers that they had."""
    shutil.copytree(folder / "files", service.data_dir / "files", dirs_exist_ok=True)
    with _redis(service) as redis:
        for key, record in json.loads((folder / "records.json").read_text()).items():
            renewed = {"expires_at": time.time() + 3600} if "expires_at" in record else {}
            redis.hset(key, mapping=record | renewed)
    return json.loads((folder / "answers.json").read_text())


def _write(path, document):
    flags = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE
    path.write_bytes(orjson.dumps(document, option=flags))


def _redis(service):
    return Redis.from_url(f"unix://{service.data_dir}/redis.sock", decode_responses=True)


if __name__ == "__main__":
    for folder, freeze in ((CURRENT_JOBS, freeze_jobs), (CURRENT_MODELS, freeze_models)):
        if folder.exists():
            print(f"{folder} is there already, and later versions must open it as it is.")
            continue
        with tempfile.TemporaryDirectory() as data_dir, serving(data_dir) as service:
            freeze(service, folder)
        print(f"Wrote {folder}.")
