"""In a new process, since this one has already imported and compiled whatever other tests used."""

import json
import subprocess
import sys

from clustering.distances.fit import FITTERS
from clustering.model.file import MODEL
from tests.support.core import run
from tests.support.gallery import as_csv, mixed

SCRIPT = """
import gc, io, sys
from pathlib import Path
from numba.core.dispatcher import Dispatcher
from clustering.reporting import silent
from worker.tasks.predict import warm_up
from clustering.model.file import decode_model
from worker.execution import predict
from worker.settings import Settings

def loaded():
    kernels = [item for item in gc.get_objects() if issubclass(type(item), Dispatcher)]
    return {*sys.modules, *(f"{k.py_func.__name__}{s}" for k in kernels for s in k.signatures)}

warm_up()
before = loaded()
for model in Path(sys.argv[1]).glob("*.zip"):
    saved = decode_model(model.read_bytes())
    for batch in Path(sys.argv[1]).glob("*.rows"):
        predict(saved, io.BytesIO(batch.read_bytes()), silent, Settings())
print(sorted(loaded() - before))
"""


def test_a_prediction_imports_and_compiles_nothing(tmp_path):
    frame = mixed(300, seed=0)[0]
    frame = frame.assign(day=[f"2024-03-{at % 28 + 1:02}" for at in frame.index])
    incomplete = frame.assign(x0=frame["x0"].mask(frame.index % 9 == 0))
    shapes = incomplete, frame[["x0"]], frame[["c0", "c1", "c2", "c3"]]
    for distance in FITTERS:
        for graph in ("auto", "neighbours", "landmarks"):
            for at, shape in enumerate(shapes):
                output = run(shape, n_clusters=3, distance=distance, graph=graph)
                (tmp_path / f"{distance}{graph}{at}.zip").write_bytes(output.documents[MODEL])
    row = frame.to_dict("records")[0]
    batches = [
        json.dumps([row]).encode(),
        json.dumps([row | {"x0": None, "x1": "none", "c0": "new"}, {}]).encode(),
        f"{json.dumps(row)}\n{json.dumps(row)}\n".encode(),
        as_csv(incomplete),
        b"New rows\n\n" + as_csv(frame[:5]).replace(b",", b";"),
    ]
    for at, batch in enumerate(batches):
        (tmp_path / f"{at}.rows").write_bytes(batch)
    printed = subprocess.check_output([sys.executable, "-c", SCRIPT, tmp_path], text=True)
    assert printed == "[]\n"
