"""Files as people save them: formats, encodings and layouts."""

import gzip
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from clustering.errors import InputError, LimitError
from tests.support.core import labels_of
from tests.support.files import FORMATS, Read, dataset_of, raw_of, written
from tests.support.gallery import mixed

CLEAN = "age,spend,city\n41,1234.5,Zürich\n23,99.25,Köln\n35,7.75,Zürich\n52,310.5,Köln\n"
VALUES = {
    "age": [41, 23, 35, 52],
    "spend": [1234.5, 99.25, 7.75, 310.5],
    "city": ["Zürich", "Köln", "Zürich", "Köln"],
}
HEADER, *ROWS = CLEAN.splitlines(keepends=True)
BODY = "".join(ROWS)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
BOXED = [f"|{line.replace(',', '|')}|\n" for line in CLEAN.splitlines()]
# Past the lines on which types are chosen.
LONG = "x,y\n" + "".join(f"{at}.5,{at % 7}.25\n" for at in range(400))


def short_id(value):
    # Archives hold the time of writing, and parallel runs need the same ids in every process.
    return "bytes" if isinstance(value, bytes) else repr(value)[:30]


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        (CLEAN, None),
        (EUROPEAN, None),
        (CLEAN.replace(",", "\t"), None),
        (CLEAN.replace(",", "|"), None),
        (CLEAN.replace(",", ", "), None),
        (CLEAN.encode("utf-8-sig"), None),
        (CLEAN.replace(",", "\t").encode("utf-16"), None),
        (EUROPEAN.encode("cp1252"), "encoding"),
        (CLEAN.replace("\n", "\r\n"), None),
        (CLEAN.replace("\n", "\r"), None),
        (CLEAN.rstrip(), None),
        (CLEAN + "\n\n \n", None),
        (CLEAN.replace("\n", ",\n"), None),
        (HEADER + BODY.replace("\n", ",\n"), None),
        ("".join(f",{line}" for line in CLEAN.splitlines(True)), None),
        ("Customers, by city\n\n" + CLEAN, "skipped_lines"),
        ("Customers,,\n,,\n" + CLEAN, "skipped_lines"),
        ("Exported,2024-01-31\nRows,4\n" + CLEAN, "skipped_lines"),
        ("Exported,2024-01-31,\nRows,4,\n,,\n" + CLEAN, "skipped_lines"),
        ("sep=;\n" + EUROPEAN, "skipped_lines"),
        ("Person,Person,Place\n" + CLEAN, "skipped_lines"),
        (HEADER + "years,EUR,\n" + BODY, "skipped_lines"),
        (HEADER + "-,-,\n" + BODY, "skipped_lines"),
        (CLEAN + "\nSource: the billing system\n", "skipped_lines"),
        (CLEAN + "(4 rows)\n", "skipped_lines"),
        (HEADER + "---,-----,----\n" + BODY + "\n(4 rows affected)\n", "skipped_lines"),
        (BOXED[0] + "|---|:---|---|\n" + "".join(BOXED[1:]), "skipped_lines"),
        ("+---+---+\n".join(["", BOXED[0], "".join(BOXED[1:]), ""]), "skipped_lines"),
        (HEADER + "How old?,How much?,Where?\nq,q,q\n" + BODY, "skipped_lines"),
        (pd.DataFrame(VALUES).to_csv(sep=" ", quoting=2, index=False), None),
        (pd.DataFrame(VALUES, list("pqrs")).to_csv(sep="\t")[1:], "identifier_column"),
        (pd.DataFrame(VALUES).to_json(orient="index"), None),
        (pd.DataFrame(VALUES, list("pqrs")).to_json(orient="index"), None),
        (pd.DataFrame(VALUES, list("pqrs")).to_json(orient="columns"), None),
        (CLEAN + "Total,1652,\n", "total_row"),
        (HEADER + ROWS[0] + "\n,,\n" + "".join(ROWS[1:]), "blank_lines"),
        (HEADER + "".join(ROWS[:2]) + HEADER + "".join(ROWS[2:]), "repeated_header"),
        (pd.DataFrame(VALUES).to_csv(), "identifier_column"),
        (HEADER + "".join(f"{at},{row}" for at, row in enumerate(ROWS, 1)), "identifier_column"),
        (pd.DataFrame(VALUES, index=[7, 3, 9, 1]).to_parquet(), "identifier_column"),
        (
            written(lambda f: pd.DataFrame(VALUES).to_excel(f, startrow=2, startcol=1)),
            "identifier_column",
        ),
        ([list(VALUES), *zip(*VALUES.values(), strict=True)], None),
        ({"rows": pd.DataFrame(VALUES).to_dict("records"), "count": 4}, None),
        (json.dumps(VALUES, indent=2), None),
    ],
    ids=short_id,
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(content, warning):
    read = Read(content)
    assert read.values == VALUES
    assert list(read.warnings) == ([warning] if warning else [])


def test_an_encoding_is_told_from_the_whole_file_or_given():
    late = "x,city\n" + "1.5,Bonn\n2.5,Ulm\n" * 100_000 + "3.5,Köln\n"
    for encoding in ("utf-8", "cp1252", "utf-16"):
        assert dataset_of(late.encode(encoding)).cells["city"][-1].as_py() == "Köln"
    for encoding, city in (("windows-1250", "Łódź"), ("cp932", "東京"), ("utf-16-le", "Köln")):
        read = Read(
            CLEAN.replace("Zürich", "Bonn").replace("Köln", city).encode(encoding),
            encoding=encoding,
        )
        assert read.values["city"] == ["Bonn", city] * 2
    with pytest.raises(InputError, match="'rot13' is no encoding"):
        Read(CLEAN, encoding="rot13")


def test_spaces_part_numbers_but_not_the_words_of_one_column():
    assert Read(written(lambda f: np.savetxt(f, [[1.5, 2], [3, 4]]))).values == {
        "0": [1.5, 3],
        "1": [2, 4],
    }
    assert Read("home town\nNew York\nSan Jose\n").values == {"home town": ["New York", "San Jose"]}


def test_the_levels_of_a_pandas_header_are_not_rows():
    frame = pd.DataFrame({"k": list("aabbcc"), "x": np.arange(6) * 2}).groupby("k")
    assert Read(frame.agg(["mean", "max"]).to_csv()).values == {
        "mean": [1, 5, 9],
        "max": [2, 6, 10],
    }


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_gives_the_same_features_and_labels(format):
    frame, _ = mixed(120, seed=1)
    frame["joined"] = pd.Timestamp("2023-01-01") + pd.to_timedelta(np.arange(120) * 7 % 50, "D")
    frame["active"] = frame["x0"] > 0
    frame["visits"] = (frame["x1"] / 3).round().astype("int16")
    frame["c0"] = pd.Categorical(frame["c0"], ["unused", "p2", "p0", "p1"])
    frame["c1"] = pd.Categorical(frame["c1"].str[1].astype(int) + 8, [11, 10, 9, 8])
    frame.loc[::9, ["x2", "c2"]] = None
    options = {"n_clusters": 4, "column_types": {"c1": "categorical"}}
    content, plain = FORMATS[format](frame), FORMATS["csv"](frame)
    read, expected = (Read(data, column_types=options["column_types"]) for data in (content, plain))
    expected.values.pop("active")
    assert [word.lower() == "true" for word in read.values.pop("active")] == list(frame["active"])
    assert read.values == expected.values
    assert (labels_of(content, **options) == labels_of(plain, **options)).all()


@pytest.mark.parametrize("order", "CF")
def test_npy(order):
    array = np.random.default_rng(0).normal(size=(300, 3)).astype(">f4", order=order)
    read = Read(written(lambda file: np.save(file, array)))
    assert read.dataset.cells.column_names[0] == "0"
    assert np.array_equal(np.transpose(list(read.values.values())), array)


def test_objects_and_vectors_become_columns():
    rows = [{"a": {"b": at / 2}, "v": [at / 4, -at / 4], "tags": ["x"] * at} for at in range(3)]
    parquet = written(lambda f: pyarrow.parquet.write_table(pa.Table.from_pylist(rows), f))
    for read in (Read(rows), Read(parquet)):
        assert read.values == {"a.b": [0, 0.5, 1], "v.0": [0, 0.25, 0.5], "v.1": [0, -0.25, -0.5]}
        assert read.columns["tags"]["left_out"] == "nested"


@pytest.mark.parametrize(
    ("content", "names"),
    [
        (BODY, None),
        ("1,2\n3,4\n5,6\n", None),
        ("0,1\n1,0\n2,2\n", None),
        ("1.5,oops,3\n2.5,1,4\n3.5,2,6\n", None),
        ("a,x\nb,y\na,y\nb,x\n", None),
        ("a,x\na,x\nb,y\nb,y\n", None),
        ("colour,size\nred,S\nblue,M\nred,M\n", ["colour", "size"]),
        ("0,1\n0.5,1.5\n2.5,0.25\n", ["0", "1"]),
        ("land,2021,2022\nA,1.5,3\nB,2.5,4\n", ["land", "2021", "2022"]),
        ("x,x, y ,x\n1,2,3,4\n5,6,7,8\n", ["x", "x.1", "y", "x.2"]),
        ("[id],[x]\n1,2\n3,4\n", ["[id]", "[x]"]),
        ("x\n1\n2\n", ["x"]),
    ],
)
def test_the_header_is_found(content, names):
    raw = raw_of(content)
    assert raw.has_header == (names is not None)
    assert raw.cells.num_rows == content.count("\n") - raw.has_header
    assert names is None or raw.cells.column_names == names


def test_the_caller_can_settle_the_header_and_the_sheet():
    assert dataset_of("7,9\n1,2\n3,4\n", header=True).cells.column_names == ["7", "9"]
    assert dataset_of("a,b\nc,d\n", header=False).cells.num_rows == 2

    def workbook(file):
        with pd.ExcelWriter(file) as sheets:
            pd.DataFrame({"x": [1.5, 2.5]}).to_excel(sheets, sheet_name="Cover", index=False)
            pd.DataFrame(VALUES).to_excel(sheets, sheet_name="Data", index=False)

    assert Read(written(workbook)).values == VALUES
    assert "'Cover'" in Read(written(workbook)).warnings["other_sheets"]
    assert Read(written(workbook), sheet="Cover").values == {"x": [1.5, 2.5]}


@pytest.mark.parametrize("last", [{"b": "z"}, {"a": 1, "late": 2}, {}, {"b": "},{"}])
def test_many_records_read_as_few_do(last):
    rows = [{"a": at / 2, "b": "xy"[at % 2]} for at in range(3000)] + [last]
    expected = pa.Table.from_pandas(pd.DataFrame(rows)).to_pydict()
    assert dataset_of(rows).cells.to_pydict() == expected
    assert dataset_of(json.dumps(rows, indent=1)).cells.to_pydict() == expected
    assert dataset_of("\n".join(map(json.dumps, rows))).cells.to_pydict() == expected


def test_many_records_keep_their_ids_and_their_surprises():
    rows = [{"key": 2**60 + at, "day": "2024-01-31", "x": at / 2} for at in range(3000)]
    assert dataset_of(rows, id_column="key").cells.to_pylist() == rows
    read = Read([*rows, {"key": "007", "x": "1,5"}], id_column="key")
    assert read.dataset.ids.to_pylist()[-2:] == [str(2**60 + 2999), "007"]
    assert read.values["x"][-2:] == [1499.5, 1.5]
    with pytest.raises(InputError, match="not valid JSON"):
        dataset_of(json.dumps(rows)[:-1])


def test_a_late_word_for_missing_stays_a_word_among_words():
    cells = dataset_of("x,region\n" + "1.5,EU\n" * 400 + "NA,NA\n,\n2,\n").cells
    assert cells.slice(400).to_pydict()["region"] == ["NA", None]
    assert Read(LONG + "NA,NULL\n").values["x"][-2:] == [399.5, None]


def test_only_blank_lines_are_not_rows():
    assert Read("a,b\n1.5,2\nNA,NA\n\n3,4\n").values["a"] == [1.5, None, 3]
    assert Read([{"a": 1.5}, {}, None, {"a": 2}]).values["a"] == [1.5, None, None, 2]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_row_of_empty_cells_is_kept_only_among_rows_with_many_gaps(end):
    lines = ["a,b,c,d", "1.5,2,x,4", ",,,", "", "2.5,3,y,5", "3.5,,,6", "4.5,1,x,7", ",,,", ""]
    sparse = Read(end.join(lines))
    assert sparse.values["a"] == [1.5, None, 2.5, 3.5, 4.5]
    assert {"blank_rows", "blank_lines"} <= sparse.warnings.keys()
    full = Read(end.join([*lines[:5], "3.5,1,y,6", "4.5,1,x,7", "Total,,,22"]))
    assert full.values["a"] == [1.5, 2.5, 3.5, 4.5]
    assert "blank_rows" not in full.warnings
    assert "2 were passed over" in full.warnings["blank_lines"]


@pytest.mark.parametrize("format", ["parquet", "arrow", "json"])
def test_a_program_s_empty_rows_keep_their_place(format):
    frame = pd.DataFrame({"a": [None, 1.5, None, 2, None], "b": [None, "x", None, "y", None]})
    assert Read(FORMATS[format](frame)).values["a"] == [None, 1.5, None, 2, None]


def test_a_surprise_past_the_first_lines_is_met():
    read = Read(LONG + "n/a,soon\n  \n2.5,1\n")
    assert read.values["x"][-3:] == [399.5, None, 2.5]
    assert "row 401: 'soon'" in read.warnings["stray_cells"]


def test_a_long_quoted_cell_is_one_cell():
    frame = pd.DataFrame({"x": [1.5, 2.5, 3.5] * 3, "vector": str([0.125, -0.5] * 1500)})
    assert dataset_of(frame.to_csv(index=False)).cells.to_pydict() == frame.to_dict("list")


def test_a_cell_may_run_over_lines():
    assert Read('x,t\n1.5,"a\n\nb c"\n2,d\n3,"a\n\nb c"\n').values["t"] == ["a b c", "d", "a b c"]


@pytest.mark.parametrize("format", ["csv", "european", "json", "parquet", "xlsx"])
def test_ids_stay_as_written(format):
    ids = ["007", "7", " 7", "NA", "1e3", "-12"]
    frame = pd.DataFrame({"x": np.arange(6) / 4, "key": ids})
    assert dataset_of(FORMATS[format](frame), id_column="key").ids.to_pylist() == ids


@pytest.mark.parametrize(
    ("content", "code", "words"),
    [
        (" \n", "empty_input", "empty"),
        ("a,b\n", "empty_input", "no rows"),
        ("a,b\n,\n", "empty_input", "no rows"),
        ("a,b\n1,2\n3\n", "ragged_rows", "Line 3 has 1"),
        ("Title\n\na;b;c\n1;2;3\n4;5\n6;7;8\n", "ragged_rows", "Line 5 has 2"),
        ("a,b\n1,5,2,5\n3,5,4,5\n", "ragged_rows", "Line 2 has 4"),
        ("x\n1,5\n2,5\n3,5\n", "ragged_rows", "set delimiter"),
        (LONG + "1,2,3\n", "ragged_rows", "Line 402 has 3"),
        ('x,t\n1,a\n2,"b\n3,c\n4,d\n', "unclosed_quote", "Line 3"),
        ('// Export\n{"a": 1, "b": 2}\n{"a": 3, "b": 4}\n', "unreadable_file", "JSON"),
        ("<html>\n<p>1</p>\n</html>\n", "unreadable_file", "not CSV"),
        ([[1, 2], [3]], "ragged_rows", "Row 2"),
        ('[{"a": NaN}]', "unreadable_file", "null for NaN"),
        (CLEAN.encode("utf-16-le"), "unreadable_file", "set encoding"),
        (gzip.compress(CLEAN.encode())[:-9], "unreadable_file", "gzip"),
        (pd.DataFrame(VALUES).to_parquet()[:-9], "unreadable_file", "Parquet"),
        (FORMATS["xlsx"](pd.DataFrame(VALUES))[:-30], "unreadable_file", "workbook"),
        (written(lambda f: np.save(f, np.array([{}, {}]))), "invalid_data", "objects"),
        (written(lambda f: np.save(f, np.ones((9, 9))))[:-9], "unreadable_file", "npy"),
    ],
    ids=short_id,
)
def test_a_bad_file_is_refused_with_its_cause(content, code, words):
    with pytest.raises(InputError, match=words) as refusal:
        dataset_of(content)
    assert refusal.value.code == code


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(
    ("setting", "enough"),
    [("max_rows", 300), ("max_columns", 3), ("max_cells", 900), ("max_levels", 2)],
)
def test_limits_are_exact(format, setting, enough):
    content = FORMATS[format](pd.concat([pd.DataFrame(VALUES)] * 75, ignore_index=True))
    assert Read(content, {setting: enough}).dataset.cells.shape == (300, 3)
    with pytest.raises(LimitError, match=setting.upper()):
        Read(content, {setting: enough - 1})


@pytest.mark.parametrize("format", ["gzip", "xlsx", "parquet", "arrow"])
def test_bytes_are_counted_after_decompression(format):
    content = FORMATS[format](pd.DataFrame({"t": [f"{at}{'x' * 9000}" for at in range(100)]}))
    assert len(content) < 200_000
    with pytest.raises(LimitError, match="MAX_INPUT_BYTES"):
        dataset_of(content, limits={"max_input_bytes": 200_000})


def test_a_far_cell_does_not_blow_up_a_workbook():
    from openpyxl import Workbook

    workbook = Workbook()
    workbook.active["A1"] = workbook.active["XFD1000000"] = 1
    with pytest.raises(LimitError, match="MAX_CELLS"):
        dataset_of(written(workbook.save))


def workbook_with_far_cell(place, value="oops", sheet="Sheet"):
    from openpyxl import Workbook

    workbook = Workbook()
    for row in [("x", "y"), *((at / 7, at / 3) for at in range(100))]:
        workbook.active.append(row)
    workbook.create_sheet("Other")
    workbook[sheet][place].value, workbook[sheet][place].number_format = value, "0.00"
    workbook["Other"]["A1"] = 1
    return written(workbook.save)


@pytest.mark.parametrize("place", ["Z1048576", "A1048576", "XFD100", "ZZ20000"])
@pytest.mark.parametrize("value", ["oops", 1])
def test_a_stray_cell_is_refused_before_the_sheet_is_loaded(place, value):
    with pytest.raises(
        LimitError, match=f"'Sheet' .* column {place.rstrip('0123456789')}|column B"
    ):
        dataset_of(workbook_with_far_cell(place, value))


@pytest.mark.parametrize("far", [{"value": None}, {"sheet": "Other"}])
def test_a_far_cell_that_is_not_loaded_does_no_harm(far):
    assert dataset_of(workbook_with_far_cell("Z1048576", **far)).cells.shape == (100, 2)


@pytest.mark.parametrize("blank", [b"\n", b"\r", b"\r\n", b" \n", b",\n", b'"",""\n'])
def test_millions_of_blank_lines_are_never_parsed(blank):
    rows = b"".join(b"%d.5,%d\n" % (at, at % 7) for at in range(300))
    text = b"x,y\n" + rows + blank * 8_000_000
    read = Read(text)
    assert read.values == Read(b"x,y\n" + rows).values
    assert "8,000,000" in read.warnings["blank_lines"]
    for content, kind in ((text + rows, "table"), (text, "labelings")):
        with pytest.raises(LimitError, match="blank lines"):
            dataset_of(content, kind)


@pytest.mark.parametrize("depth", [20, 100_000])
@pytest.mark.parametrize(("opening", "closing"), ["[]", ('{"a":', "}")])
def test_deep_nesting_is_refused(depth, opening, closing):
    with pytest.raises(LimitError, match="MAX_NESTING"):
        dataset_of(f"[{opening * depth}1{closing * depth}]")


def test_an_identifier_is_not_held_to_the_limit_on_levels():
    rows = [{"who": f"u{at}", "x": at / 7} for at in range(50)]
    assert list(Read(rows, {"max_levels": 10}).values) == ["x"]


@pytest.mark.parametrize("seed", range(40))
def test_the_dialect_is_found_whatever_the_width_and_the_prose(seed):
    rng = np.random.default_rng(seed)
    words = ["the", "parcel", "late;", "we", "paid,", "1,5", "it's", "a|b", "\n", '"fine"']
    n_rows, width, length = (rng.choice(sizes) for sizes in ([4, 60], [1, 5, 400], [1, 8, 200]))
    frame = pd.DataFrame(rng.normal(size=(n_rows, width)).round(rng.choice([1, 9]))).add_prefix("v")
    used = words[: rng.integers(2, len(words) + 1)]
    notes = ["a " + " ".join(rng.choice(used, length)) for _ in range(n_rows)]
    frame.insert(int(rng.integers(width + 1)), "note", notes)
    delimiter, mark = rng.choice([",.", ";,", "\t.", "\t,"])
    cells = dataset_of(frame.to_csv(index=False, sep=delimiter, decimal=mark)).cells
    assert cells.to_pydict() == frame.to_dict("list")
