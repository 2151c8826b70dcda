"""A job and a model as a service keeps them, frozen so that later versions must open them.

`make stored` writes tests/stored/format-N. Run it when a format number rises, and keep the rest.
"""

import json
import shutil
import tempfile
import time
from pathlib import Path

from redis import Redis

from tests.support.gallery import as_csv, mixed
from tests.support.service import serving
from worker.jobs.files import OUTPUT_FORMAT
from worker.jobs.record import RECORD_FORMAT
from worker.models.codec import MODEL_FORMAT

STORED = Path(__file__).parents[1] / "stored"
CURRENT = STORED / f"format-{max(RECORD_FORMAT, OUTPUT_FORMAT, MODEL_FORMAT)}"


def freeze(service, folder):
    """Copy a new job and its model out of an empty service, with the answers that it gives."""
    frame, _ = mixed(150, seed=0, separation=2, shares=(3, 2, 1))
    job = service.run(as_csv(frame[:120]))
    model = service.post("/v1/models", json={"job": job["id"]}).json()
    new_rows = frame[120:].to_dict("records")
    predicted = service.post(f"/v1/models/{model['id']}/predict", json={"data": new_rows})
    answers = {name: service.output(job, name) for name in ("result", "labels", "embedding")}
    answers |= {"job": job, "model": model, "new_rows": new_rows, "predicted": predicted.json()}
    with _redis(service) as redis:
        keys = (f"fiedler:job:{job['id']}", "fiedler:models:local")
        records = {key: redis.hgetall(key) for key in keys}
    for name in ("jobs", "models"):
        shutil.copytree(service.data_dir / "files" / name, folder / "files" / name)
    for name, document in (("records", records), ("answers", answers)):
        (folder / f"{name}.json").write_text(json.dumps(document) + "\n")


def thaw(service, folder):
    """Put a frozen job and model into a service, and give the answers that they had."""
    answers = json.loads((folder / "answers.json").read_text())
    shutil.copytree(folder / "files", service.data_dir / "files", dirs_exist_ok=True)
    with _redis(service) as redis:
        for key, record in json.loads((folder / "records.json").read_text()).items():
            redis.hset(key, mapping=record)
        redis.hset(f"fiedler:job:{answers['job']['id']}", "expires_at", time.time() + 3600)
    return answers


def _redis(service):
    return Redis.from_url(f"unix://{service.data_dir}/redis.sock", decode_responses=True)


if __name__ == "__main__":
    if CURRENT.exists():
        raise SystemExit(f"{CURRENT} is there already, and later versions must open it as it is.")
    with tempfile.TemporaryDirectory() as data_dir, serving(data_dir) as service:
        freeze(service, CURRENT)
    print(f"Wrote {CURRENT}.")
