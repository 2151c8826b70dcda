import csv
import io

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest

from worker import export
from worker.export import array_csv_chunks, array_parquet_chunks, array_table, as_csv

FORMULAS = ["=1+1", "+cmd", "-2+3", "@SUM(A1)", "\t=1", "\r=1", " =1", "\uff1d1", "-1\n=2"]
HARMLESS = ["-12", "+3.5", "-1e-3", "-1,5", "007", "a=b", 'say "hi", ok', "-"]


def test_text_stays_text_in_a_spreadsheet_and_numbers_stay_numbers():
    cells = pa.array(FORMULAS + HARMLESS)
    table = pa.table({"=name": cells, 'b,"c': cells.dictionary_encode()})
    header, *rows = csv.reader(io.StringIO(as_csv(table).decode(), newline=""))
    assert header == ["'=name", 'b,"c']
    assert rows == [[word, word] for word in [*(f"'{f}" for f in FORMULAS), *HARMLESS]]


@pytest.mark.parametrize("name", ["matrix", "embedding"])
@pytest.mark.parametrize(
    "ids",
    [
        pa.array([*FORMULAS, *HARMLESS, "", None]),
        pa.array(HARMLESS).dictionary_encode(),
        pa.array([*range(9), None]),
        pa.array([0.5, 2.0, 1e30]),
    ],
    ids=lambda ids: str(ids.type),
)
def test_an_array_in_chunks_is_the_same_as_its_whole_table(monkeypatch, name, ids):
    ids = pa.chunked_array([ids[:2], ids[2:]])
    array = np.random.default_rng(0).normal(size=(len(ids), len(ids)))
    array[0, :3] = np.nan, np.inf, 0
    table = array_table(name, ids, array)
    whole = as_csv(table)
    for constant, value in {"CHUNK_VALUES": 7, "GROUP_VALUES": 2, "GROUP_ROWS": 2}.items():
        monkeypatch.setattr(export, constant, value)
    assert b"".join(array_csv_chunks(name, ids, array)) == as_csv(table) == whole
    for chunks in (array_parquet_chunks(name, ids, array), export.parquet_chunks(table)):
        content = b"".join(chunks)
        assert (
            pyarrow.parquet.ParquetFile(io.BytesIO(content)).read().to_pydict() == table.to_pydict()
        )
