"""What cells mean: numbers, dates, categories and identifiers, in training and in prediction."""

import io
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clustering.data.categories import MISSING, Words, find_levels
from clustering.data.columns import match_rows
from clustering.data.parsing import read_numbers
from clustering.errors import InputError
from tests.support.files import Read, as_bytes, values_of
from worker.formats.read import read_new_rows
from worker.settings import Settings


def column(cells, name="x", **options):
    return Read([{name: cell, "other": at % 3 / 2} for at, cell in enumerate(cells)], **options)


def moment(*parts):
    return datetime(*parts, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1", "NA", "N/A", "null", "?", "-", "#DIV/0!", " 2 "], [1, *[None] * 6, 2]),
        (["1,234.5", "999", "1,000,000", "1,234"], [1234.5, 999, 1e6, 1234]),
        (["1.234,5", "999", "1.234"], [1234.5, 999, 1234]),
        (["1,5", "1,234", "2"], [1.5, 1.234, 2]),
        (["0,125", "1,234", "2"], [0.125, 1.234, 2]),
        (["1,234", "999"], [1234, 999]),
        (["1\u00a0234,5", "1'000", "12,34,567.5"], [1234.5, 1000, 1234567.5]),
        (["12.5%", "7 %", "-100%"], [0.125, 0.07, -1]),
        (["$1,200.50", "-$3", "($4.25)", "$ .5"], [1200.5, -3, -4.25, 0.5]),
        ([" $1,200.50 ", " $-   ", " $(4.25)", " -   € "], [1200.5, 0, -4.25, 0]),
        (["1,5 €", "\u22122 €", "1e3"], [1.5, -2, 1000]),
        (["\uff11\uff0e\uff15", "2-"], [1.5, -2]),
        ([1.234, "2,5", 3], [1.234, 2.5, 3]),
    ],
)
def test_numbers(cells, numbers):
    read = column(cells)
    assert read.values["x"] == numbers
    assert "stray_cells" not in read.warnings


@given(st.lists(st.floats(-1e9, 1e9), min_size=1), st.sampled_from([",.", ".,", " ,"]))
def test_numbers_by_shape_match_a_plain_parser(numbers, marks):
    texts = [f"{number:,.2f}" for number in numbers]
    spelled = [text.translate(str.maketrans(",.", marks)) for text in texts]
    cells = pa.chunked_array([["skipped", *spelled]]).slice(1)
    values = read_numbers("x", cells)
    assert values.tolist() == [float(text.replace(",", "")) for text in texts]


def test_a_number_that_reads_both_ways_follows_the_file_or_stops_the_job():
    assert Read("x;y\n1.234;1,5\n999;2\n").values["x"] == [1234, 999]
    assert Read("x;y\n1.234;1.5\n999;2\n").values["x"] == [1.234, 999]
    doubtful = "x;y\n1.234;1\n999;2\n"
    with pytest.raises(InputError, match=r"'x', row 1: '1.234'.*decimal_mark"):
        Read(doubtful)
    assert Read(doubtful, decimal_mark="comma").values["x"] == [1234, 999]
    assert Read("x\n1,5\n2,25\n", delimiter="semicolon").values["x"] == [1.5, 2.25]


def test_a_stray_word_leaves_a_column_numeric():
    cells = [*map(str, np.arange(50) / 4), "see note"]
    read = column(cells)
    assert read.values["x"][-2:] == [12.25, None]
    assert "'x', row 51: 'see note'" in read.warnings["stray_cells"]
    with pytest.raises(InputError, match="'x', row 51"):
        column(cells, column_types={"x": "numeric"})
    assert column(["2", "3", "4", "5more"] * 9).columns["x"]["type"] == "categorical"


def test_one_measure_is_a_number_and_several_are_categories():
    assert column(["52 kg", "103kg", "7.5 kg"]).values["x"] == [52, 103, 7.5]
    assert column(["52 kg", "900 g", "7 kg"]).values["x"] == ["52 kg", "900 g", "7 kg"]


@pytest.mark.parametrize(
    ("others", "read_as"), [([3, 5000, 70], None), ([-5, 2, 9], None), ([-900, 2, 400], -999)]
)
def test_a_code_far_below_the_rest_is_missing_in_new_rows_too(others, read_as):
    read = column([-999, *others])
    assert read.values["x"] == [read_as, *others]
    assert ("missing_code" in read.warnings) == (read_as is None)
    new = match_rows(pa.table({"x": [-999.0], "other": [0.5]}), read.fields).table
    assert values_of(new)["x"] == [read_as]


def test_mixed_currencies_are_reported():
    assert "'$', '€'" in column(["$5", "€6", "$7"]).warnings["mixed_units"]


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%m/%d/%y", "%d-%b-%y"),
        *("%d %B %Y", "%b %d, %Y", "%A, %B %d, %Y", "%Y-%m-%dT%H:%M:%SZ", "%m/%d/%Y %I:%M %p"),
    ],
)
def test_dates(spelling):
    days = [datetime(2024, 2, 1), datetime(1999, 12, 31), datetime(2024, 2, 29)]
    read = column([*(day.strftime(spelling) for day in days), "N/A"])
    assert read.columns["x"]["type"] == "datetime"
    assert read.values["x"] == [*(day.replace(tzinfo=UTC).timestamp() for day in days), None]


def test_times_zones_and_impossible_days():
    cells = ["2024-03-01 01:30:00.25+02:00", "2024-03-01T01:30-03:30", "1/3/2024 1:05 PM"]
    assert column([*cells, "2023-02-29"], day_first=True).values["x"] == [
        moment(2024, 2, 29, 23, 30) + 0.25,
        moment(2024, 3, 1, 5),
        moment(2024, 3, 1, 13, 5),
        None,
    ]
    packed = column([20240131, 20240201], column_types={"x": "datetime"})
    assert packed.values["x"] == [moment(2024, 1, 31), moment(2024, 2, 1)]


def test_a_date_that_reads_both_ways_follows_the_file_or_stops_the_job():
    with pytest.raises(InputError, match=r"row 1: '01/02/2024'.*day_first"):
        column(["01/02/2024", "03/04/2024"])
    with pytest.raises(InputError, match=r"row 1.*day first.*row 2.*month first"):
        column(["31/01/2024", "01/31/2024"])
    read = Read("a,b\n01/02/2024,12/31/2024\n03/04/2024,11/30/2024\n")
    assert read.values["a"] == [moment(2024, 1, 2), moment(2024, 3, 4)]


@pytest.mark.parametrize(
    ("cells", "levels", "warning"),
    [
        (["Pro", " pro. ", "Pro", "Free"], ["Pro", "Pro", "Pro", "Free"], "merged_levels"),
        (["caf\u00e9", "cafe\u0301", "caf\u00e9", "b"], [*["café"] * 3, "b"], "merged_levels"),
        (["yes", "yes", "TRUE", "no", "N", "no"], [*["yes"] * 3, *["no"] * 3], "merged_levels"),
        (["NA", "EU", "APAC", "EU"], ["NA", "EU", "APAC", "EU"], "na_level"),
        (["NA", "male", "female", "?"], [None, "male", "female", None], "missing_cells"),
        (["None", "Some", "None"], ["None", "Some", "None"], None),
        (["01234", "90210", "01234"], ["01234", "90210", "01234"], None),
    ],
)
def test_categories(cells, levels, warning):
    read = column(cells)
    assert read.values["x"] == levels
    assert list(read.warnings) == ([warning] if warning else [])


def test_ordinal_levels_follow_numbers_a_usual_scale_or_the_caller():
    ordinal = {"column_types": {"x": "ordinal"}}
    assert column(["10", "9", "100"], **ordinal).values["x"] == [1, 0, 2]
    assert column(["High", "Low", "Medium"], **ordinal).values["x"] == [2, 0, 1]
    assert column(["b", "A ", None], level_order={"x": ["b", "c", "a"]}).values["x"] == [0, 2, None]
    with pytest.raises(InputError, match="lacks 'z'"):
        column(["b", "z"], level_order={"x": ["b"]})


SCATTERED = (np.arange(60) * 7919 % 10007).tolist()


@pytest.mark.parametrize(
    ("name", "cells", "fate"),
    [
        ("n", list(range(1, 61)), "identifier"),
        ("customer", [5000 + at * 7 % 60 for at in range(60)], "identifier"),
        ("rank", [at * 7 % 60 for at in range(60)], "numeric"),
        ("customer_id", SCATTERED, "identifier"),
        ("OrderID", SCATTERED[:5], "identifier"),
        ("invoice_no", SCATTERED, "identifier"),
        ("phone", [f"+4917{number:07}" for number in SCATTERED], "identifier"),
        ("zip_code", [90210 + at % 4 * 1111 for at in range(60)], "categorical"),
        ("email", [f"u{at}@example.com" for at in range(60)], "identifier"),
        ("note", [f"the parcel came {at % 40} days too late" for at in range(60)], "free_text"),
        ("store_id", [at % 4 for at in range(60)], "categorical"),
        ("income", SCATTERED, "numeric"),
        ("paid", SCATTERED, "numeric"),
        ("year", list(range(1960, 2020)), "numeric"),
        ("x", [0, 1, 2, 3], "numeric"),
    ],
)
def test_identifiers_are_left_out_and_measurements_kept(name, cells, fate):
    read = column(cells, name)
    assert read.columns[name].get("left_out", read.columns[name]["type"]) == fate
    assert ("identifier_column" in read.warnings) == (name not in read.values)
    assert name in column(cells, name, column_types={name: "categorical"}).values


def test_a_lone_running_number_is_the_data():
    assert Read([[at] for at in range(30)]).values == {"0": list(range(30))}


TRAINING = "key;spend;day;zip;ok\na;1.234,5;31/01/2024;007;yes\nb;7,5;01/02/2024;7;no\n"


def new_rows(data):
    fields = Read(TRAINING, id_column="key").fields
    names = ["key", "spend", "day", "zip", "ok"]
    raw = read_new_rows(io.BytesIO(as_bytes(data)), fields, Settings(), "key", names)
    return match_rows(raw.cells, fields)


@pytest.mark.parametrize(
    "data",
    [
        [{"ok": True, "zip": "007", "day": "03/04/2024", "spend": "2.500", "more": [1, "x"]}],
        {"ok": " YES", "zip": "007", "day": "2024-04-03", "spend": 2500},
        [["c", 2500, "03/04/2024", "007", "yes"]],
        [[2500, "03/04/2024", "007", "yes"]],
        "Spend,Day,Zip,OK\n2.500,03/04/2024,007,Yes\n",
        "c;2.500;03/04/2024;007;yes\n",
    ],
)
def test_new_rows_are_read_as_the_training_rows_were(data):
    expected = {"spend": [2500], "day": [moment(2024, 4, 3)], "zip": ["007"], "ok": ["yes"]}
    assert values_of(new_rows(data).table) == expected


def test_a_bad_cell_in_new_rows_counts_as_missing():
    good = {"key": "009", "spend": 1, "day": None, "zip": 7.0, "ok": "no"}
    rows = new_rows([good, good | {"spend": "soon", "zip": "8"}, good | {"spend": "inf"}])
    assert values_of(rows.table)["spend"] == [1, None, None]
    assert values_of(rows.table)["zip"] == ["7", None, "7"]
    assert rows.unseen["zip"].tolist() == [False, True, False]
    assert "row 2: 'soon'" in rows.warnings[0].message


@pytest.mark.parametrize(
    ("trained", "new", "seconds"),
    [
        (["2024-01-31", "2024-02-01"], ["03/04/2024", "13/04/2024"], moment(2024, 4, 3)),
        (["2024-01-31", "2024-02-01"], ["03.04.2024"], moment(2024, 4, 3)),
        (["2024-01-31", "2024-02-01"], [20240403], moment(2024, 4, 3)),
        (["2024-01-31", "2024-02-01"], ["03/04/2024"], None),
        (["2024-01-31", "2024-02-01"], [1712102400000], None),
        ([45000, 45100], [45050], 45050),
    ],
)
def test_new_dates_in_another_spelling_are_read_or_reported(trained, new, seconds):
    fields = column(trained, column_types={"x": "datetime"}).fields
    for data in (
        [{"x": x, "other": 1} for x in new],
        "x,other\n" + "".join(f"{x},1\n" for x in new),
    ):
        rows = match_rows(
            read_new_rows(io.BytesIO(as_bytes(data)), fields, Settings()).cells, fields
        )
        assert values_of(rows.table)["x"][0] == seconds
        assert bool(rows.warnings) == (seconds is None)


@pytest.mark.parametrize("invisible", ["\ufeff", "\x00", "\ufeff "])
def test_a_cell_of_invisible_characters_is_missing(invisible):
    words = Words.of(pa.chunked_array([["a", invisible, "b"]]))
    levels = list(find_levels("x", dict.fromkeys(words.words.to_pylist(), 1), declared=False))
    assert words.codes(levels).tolist() == [0, MISSING, 1]
