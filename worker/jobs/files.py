"""Where a job's files lie, and what is in them.

jobs/ID/input is the upload as it came. Each attempt writes under jobs/ID/TOKEN/, and the record
names the one that counts, so a reader never sees half an output.
"""

from typing import BinaryIO

import numpy as np
import orjson
import pyarrow as pa

from clustering.arrays import Floats
from worker.jobs.record import Job
from worker.jobs.storage import Storage
from worker.output import Output

OUTPUT_FORMAT = 1
JOBS = "jobs"
RESULT = "result.json"
ROWS = "rows.arrow"


def job_folder(job_id: str) -> str:
    return f"{JOBS}/{job_id}"


def job_of(path: str) -> str:
    """The id of the job that a path belongs to."""
    return path.split("/")[1]


def input_path(job_id: str) -> str:
    return f"{job_folder(job_id)}/input"


def output_folder(job: Job) -> str:
    return f"{job_folder(job.id)}/{job.token}"


def write_output(storage: Storage, job: Job, output: Output) -> list[str]:
    """Store an attempt's output, and give the names of its files."""
    folder, document = output_folder(job), {"format": OUTPUT_FORMAT} | output.summary
    result = orjson.dumps(document, option=orjson.OPT_SERIALIZE_NUMPY)
    size = sum(part.nbytes for part in (output.rows, *output.arrays.values()))
    size += sum(map(len, (result, *output.documents.values())))
    # An output that cannot fit would otherwise fill the disk at each try.
    storage.require_room(size, accepted=True)
    with storage.write(f"{folder}/{RESULT}") as file:
        file.write(result)
    with (
        storage.write(f"{folder}/{ROWS}") as file,
        pa.ipc.new_file(file, output.rows.schema) as ipc,
    ):
        ipc.write_table(output.rows)
    for name, array in output.arrays.items():
        with storage.write(f"{folder}/{name}.npy") as file:
            np.save(file, np.ascontiguousarray(array), allow_pickle=False)
    for name, content in output.documents.items():
        with storage.write(f"{folder}/{name}") as file:
            file.write(content)
    return [RESULT, ROWS, *(f"{name}.npy" for name in output.arrays), *output.documents]


def open_output(storage: Storage, job: Job, name: str) -> BinaryIO:
    return storage.read(f"{output_folder(job)}/{name}")


def read_output(storage: Storage, job: Job, name: str) -> bytes:
    with open_output(storage, job, name) as file:
        return file.read()


def read_rows(storage: Storage, job: Job) -> pa.Table:
    return pa.ipc.open_file(read_output(storage, job, ROWS)).read_all()


def read_array(storage: Storage, job: Job, name: str) -> Floats:
    with open_output(storage, job, f"{name}.npy") as file:
        return np.load(file, allow_pickle=False)
