"""Reads files as a job would, and saves one table in every format."""

import gzip
import io
import json

import numpy as np
import pyarrow as pa

from clustering.data.columns import read_features
from clustering.methods import METHODS, load_request
from worker.formats.read import read_dataset, read_table
from worker.settings import Settings


def as_bytes(data):
    data = data if isinstance(data, str | bytes) else json.dumps(data)
    return data.encode() if isinstance(data, str) else data


def options_for(kind="table", **options):
    method = next(name for name, method in METHODS.items() if kind in method.kinds)
    return load_request(method, kind, options).options


def raw_of(data, kind="table", **options):
    return read_table(io.BytesIO(as_bytes(data)), options_for(kind, **options), Settings())


def dataset_of(data, kind="table", limits=None, **options):
    settings = Settings(**limits or {})
    return read_dataset(io.BytesIO(as_bytes(data)), options_for(kind, **options), settings)


class Read:
    """A table's features as plain values: `values` by column, with None for a missing cell."""

    def __init__(self, data, limits=None, **options):
        self.dataset = dataset_of(data, limits=limits, **options)
        features = read_features(self.dataset, options_for(**options))
        self.fields = features.table.fields
        self.values = values_of(features.table)
        self.columns = {about["name"]: about for about in features.columns}
        self.warnings = {w.code: w.message for w in self.dataset.warnings + features.warnings}


def values_of(table):
    def plain(column):
        if column.field.is_categorical:
            return [column.field.levels[code] if code >= 0 else None for code in column.values]
        return [None if np.isnan(value) else value for value in column.values.tolist()]

    return {column.field.name: plain(column) for column in table.columns}


def written(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def _arrow_stream(frame):
    table, sink = pa.Table.from_pandas(frame), pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as stream:
        stream.write_table(table, max_chunksize=len(frame) // 2)
    return sink.getvalue().to_pybytes()


FORMATS = {
    "csv": lambda frame: frame.to_csv(index=False).encode(),
    "tsv": lambda frame: frame.to_csv(index=False, sep="\t").encode(),
    "european": lambda frame: frame.to_csv(index=False, sep=";", decimal=",").encode("cp1252"),
    "gzip": lambda frame: gzip.compress(frame.to_csv(index=False).encode(), 1),
    "json": lambda frame: frame.to_json(orient="records", date_format="iso").encode(),
    "json_split": lambda frame: frame.to_json(orient="split", date_format="iso").encode(),
    "json_columns": lambda frame: frame.to_json(date_format="iso").encode(),
    "jsonl": lambda frame: frame.to_json(orient="records", lines=True, date_format="iso").encode(),
    "parquet": lambda frame: frame.to_parquet(),
    "arrow": lambda frame: written(frame.to_feather),
    "arrow_stream": _arrow_stream,
    "xlsx": lambda frame: written(
        lambda file: frame.to_excel(file, index=False, engine="openpyxl")
    ),
}
