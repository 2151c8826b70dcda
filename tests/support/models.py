"""Short ways to a stored model and its predictions, without a server."""

import io
import json
import math
import zipfile

import numpy as np
import pandas as pd

from clustering.model import schema
from clustering.model.file import ARRAY_BYTES, MODEL, TREE, decode_model
from clustering.model.members import Many, OneOf, Record
from clustering.model.model import predict_rows
from clustering.reporting import silent
from tests.support.core import run
from tests.support.gallery import as_csv
from worker.execution import predict, read_batch
from worker.settings import Settings


def fit(data, **options):
    """A job's output, and its model after the trip through a file."""
    output = run(data, **options)
    return output, decode_model(output.documents[MODEL])


def predicted(model, data):
    """The output for bytes, a DataFrame (as CSV) or anything else (as JSON)."""
    if isinstance(data, pd.DataFrame):
        data = as_csv(data)
    content = data if isinstance(data, bytes) else json.dumps(data).encode()
    return predict(model, io.BytesIO(content), silent, Settings())


def details(model, content):
    """The core's whole prediction for the bytes of a file."""
    return predict_rows(model, read_batch(model, io.BytesIO(content), Settings()).cells)


def records():
    """Every record of the model file's schema."""

    def within(member):
        if isinstance(member, Record):
            return [member, *(found for own in member.members.values() for found in within(own))]
        if isinstance(member, OneOf):
            return [found for record in member.records for found in within(record)]
        return within(member.item) if isinstance(member, Many) else []

    return list({record.name: record for record in within(schema.ROOT)}.values())


def unpacked(content):
    """The file's tree, with arrays in place of the pointers."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        text, arrays = archive.read(TREE), archive.read(ARRAY_BYTES)

    def resolve(node):
        if "offset" not in node:
            return node
        flat = np.frombuffer(arrays, node["dtype"], math.prod(node["shape"]), node["offset"])
        return flat.reshape(node["shape"])

    return json.loads(text, object_hook=resolve)


def packed(tree):
    """A file with valid checksums and offsets, so that only the schema can refuse it."""
    arrays, content = io.BytesIO(), io.BytesIO()

    def pointer(array):
        offset = arrays.tell()
        arrays.write(array.tobytes())
        return {"dtype": array.dtype.str, "shape": array.shape, "offset": offset}

    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(TREE, json.dumps(tree, default=pointer))
        archive.writestr(ARRAY_BYTES, arrays.getvalue())
    return content.getvalue()


def slots(node):
    """Each object or list in a tree, with each of its keys."""
    if isinstance(node, dict | list):
        for key in list(node) if isinstance(node, dict) else range(len(node)):
            yield node, key
            yield from slots(node[key])
