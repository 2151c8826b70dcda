"""Short ways into the core and the worker, without a server."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from clustering import methods
from clustering.data.columns import read_features
from clustering.data.dataset import Table
from clustering.data.raw import positions
from clustering.estimators.inputs import read_input
from clustering.methods import load_request
from clustering.options.spectral import SpectralOptions
from clustering.reporting import silent
from tests.support.gallery import as_csv
from worker.execution import execute
from worker.settings import Settings

REFERENCE = Path(__file__).parents[1] / "reference"
# The reference values carry 12 significant digits.
CLOSE = {"rtol": 1e-9, "atol": 1e-10}


def reference(name):
    return json.loads((REFERENCE / f"{name}.json").read_text())


def reference_frame(name):
    return pd.read_csv(REFERENCE / name).drop(columns="truth", errors="ignore")


def spectral_options(**given):
    return SpectralOptions.load(given, "table")


def table_of(frame, **options):
    cells = pa.Table.from_pandas(frame, preserve_index=False)
    return read_features(
        Table(ids=positions(len(cells)), cells=cells), spectral_options(**options)
    ).table


def spectral_on(matrix, kind, **options):
    """Spectral clustering of a dense or sparse matrix."""
    options = SpectralOptions.load(options, kind)
    return methods.run(read_input(matrix, options), options)


def run(data, method=None, kind=None, threads=None, **options):
    """Run a job as a worker would, on bytes, a DataFrame (as CSV) or anything else (as JSON)."""
    if isinstance(data, pd.DataFrame):
        data = as_csv(data)
    content = data if isinstance(data, bytes) else json.dumps(data).encode()
    return execute(
        load_request(method, kind, options), io.BytesIO(content), silent, Settings(), threads
    )


def labels_of(data, **request):
    return np.asarray(run(data, **request).rows["label"])


def codes_of(output):
    return {warning.code for warning in output.warnings}
