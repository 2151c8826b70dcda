import csv
import io

import pyarrow as pa

from worker.export import as_csv

FORMULAS = ["=1+1", "+cmd", "-2+3", "@SUM(A1)", "\t=1", "\r=1", " =1", "\uff1d1", "-1\n=2"]
HARMLESS = ["-12", "+3.5", "-1e-3", "-1,5", "007", "a=b", 'say "hi", ok', "-"]


def test_text_stays_text_in_a_spreadsheet_and_numbers_stay_numbers():
    cells = pa.array(FORMULAS + HARMLESS)
    table = pa.table({"=name": cells, 'b,"c': cells.dictionary_encode()})
    header, *rows = csv.reader(io.StringIO(as_csv(table).decode(), newline=""))
    assert header == ["'=name", 'b,"c']
    assert rows == [[word, word] for word in [*(f"'{f}" for f in FORMULAS), *HARMLESS]]
