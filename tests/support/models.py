"""Short ways to a stored model and its predictions, without a server."""

import io
import json

import pandas as pd

from clustering.model.prediction import predict_rows
from clustering.reporting import silent
from tests.support.core import run
from tests.support.gallery import as_csv
from worker.models.codec import MODEL, decode_model
from worker.models.predict import predict, read_batch
from worker.settings import Settings


def fit(data, **options):
    """A job's output, and its model after the trip through a file."""
    output = run(data, **options)
    return output, decode_model(output.documents[MODEL])


def predicted(saved, data):
    """The output for bytes, a DataFrame (as CSV) or anything else (as JSON)."""
    if isinstance(data, pd.DataFrame):
        data = as_csv(data)
    content = data if isinstance(data, bytes) else json.dumps(data).encode()
    return predict(saved, io.BytesIO(content), silent, Settings())


def details(saved, content):
    """The core's whole prediction for the bytes of a file."""
    return predict_rows(saved.model, read_batch(saved, io.BytesIO(content), Settings()).cells)
