"""In a new process, since this one has already compiled whatever other tests used."""

import subprocess
import sys

SCRIPT = """
import gc
import numpy as np
import pandas as pd
from numba.core.dispatcher import Dispatcher
from tests.support.core import run
from tests.support.gallery import mixed
from tests.support.signed import mosaic, noisy_labelings, planted
from worker.warmup import warm_up

def compiled():
    kernels = [item for item in gc.get_objects() if issubclass(type(item), Dispatcher)]
    return {f"{k.py_func.__name__}{s}" for k in kernels for s in k.signatures}

warm_up()
before = compiled()
signs, table = planted(3000, 0), mixed(100, 0)[0]
matrix = np.random.default_rng(0).normal(size=(12, 12))
run(mosaic(3000, 0), "correlation")
run(signs, "correlation", absent_pairs="repel")
run(signs.assign(weight=0.7), "correlation", probabilities=True, solver="pivot")
run((matrix + matrix.T).tolist(), "correlation", "similarities")
run(table, "correlation", "table", threshold=1)
run(table, "consensus", "table", n_runs=2)
for n_items in (30, 1000):
    votes = pd.DataFrame(noisy_labelings(n_items, 6, 0, empty=0.3)[0]).add_prefix("run")
    for n_clusters in ("auto", 3, 25):
        run(votes.mask(votes < 0), "consensus", n_clusters=n_clusters)
print(sorted(compiled() - before))
"""


def test_correlation_and_consensus_jobs_compile_nothing():
    assert subprocess.check_output([sys.executable, "-c", SCRIPT], text=True) == "[]\n"
