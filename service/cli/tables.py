"""A job's output as the table that a path's suffix asks for."""

import io
from itertools import count

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from clustering.data.parsing import is_opaque
from clustering.data.raw import RawTable
from clustering.errors import InputError
from service.cli.targets import suffix_of, write
from worker.export import as_csv, parquet_chunks


def write_rows(path: str, rows: pa.Table) -> None:
    """An npy file has no ids: it holds the labels alone, or else the array."""
    if suffix_of(path) != ".npy":
        _write_table(path, rows)
        return
    labelled = rows.column_names[1:2] == ["label"] and pa.types.is_integer(rows.column(1).type)
    array = rows["label"].to_numpy() if labelled else np.column_stack(rows.columns[1:])
    content = io.BytesIO()
    np.save(content, array, allow_pickle=False)
    write(path, content.getvalue())


def write_copy(path: str, raw: RawTable, kind: str, rows: pa.Table) -> None:
    """The input with a `cluster` column; for edges, with one for each end."""
    cells, added = raw.cells, {"cluster": rows["label"]}
    if kind == "edges":
        nodes = rows["id"].cast(pa.string()).combine_chunks()
        ends = ("source", "target") if raw.has_header else ("0", "1")
        added = {
            f"{end}_cluster": rows["label"].take(pc.index_in(cells[name].cast(pa.string()), nodes))
            for end, name in zip(("source", "target"), ends, strict=True)
        }
    elif raw.row_names is not None:
        cells = cells.add_column(0, _unused_name("id", cells), raw.row_names)
    for name, labels in added.items():
        if len(labels) != cells.num_rows:
            raise InputError("rows_differ", "The input no longer has the rows that were labelled.")
        cells = cells.append_column(_unused_name(name, cells), labels)
    _write_table(path, cells.replace_schema_metadata(), raw.delimiter)


def _unused_name(name: str, cells: pa.Table) -> str:
    """A name that no column has, so that an earlier clustering is kept."""
    names = (name if at == 1 else f"{name}_{at}" for at in count(1))
    return next(name for name in names if name not in cells.column_names)


def _write_table(path: str, table: pa.Table, delimiter: str = ",") -> None:
    suffix = suffix_of(path)
    if suffix == ".parquet":
        content = b"".join(parquet_chunks(table))
    elif suffix == ".json":
        content = orjson.dumps(table.to_pylist(), default=str)
    elif suffix == ".jsonl":
        content = b"".join(orjson.dumps(row, default=str) + b"\n" for row in table.to_pylist())
    elif nested := [field.name for field in table.schema if is_opaque(field.type)]:
        raise InputError("invalid_cell", f"CSV cannot hold the lists or bytes of {nested[0]!r}.")
    else:
        usual = delimiter if suffix != ".csv" or delimiter == ";" else ","
        content = as_csv(table, "\t" if suffix == ".tsv" else usual)
    write(path, content)
