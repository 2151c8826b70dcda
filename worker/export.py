"""The per-row output in the formats that users download."""

import io

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet


def as_csv(rows: pa.Table) -> bytes:
    buffer = io.BytesIO()
    pyarrow.csv.write_csv(rows, buffer, pyarrow.csv.WriteOptions(quoting_header="none"))
    return buffer.getvalue()


def as_parquet(rows: pa.Table) -> bytes:
    buffer = io.BytesIO()
    pyarrow.parquet.write_table(rows, buffer)
    return buffer.getvalue()
