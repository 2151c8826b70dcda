"""Python values and Arrow types, as the columns that they are read as."""

import io
from datetime import date, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from clustering.data.column_types import COLUMN_TYPES, Field
from clustering.data.columns import match_rows, read_features
from clustering.errors import InputError
from clustering.estimators.inputs import read_input
from clustering.options.table import TYPE_NAMES
from tests.support.files import Read, dataset_of, options_for, values_of, written
from worker.formats.read import read_new_rows
from worker.settings import Settings

MONTHS = pd.DataFrame({"x": pd.PeriodIndex(["1970-03", None, "1971-01"], freq="M")})


def features_of(data, **options):
    options = options_for(**options)
    return read_features(read_input(data, options), options).table


def test_every_column_type_can_be_declared():
    assert (*COLUMN_TYPES, "ignore") == TYPE_NAMES


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([np.nan, "a", pd.NA, "b", pd.NaT], {"x": [None, "a", None, "b", None]}),
        ([np.int64(1), np.float32(2.5), None, 4], {"x": [1, 2.5, None, 4]}),
        ([np.True_, False, np.nan], {"x": ["true", "false", None]}),
        ([Decimal("1.5"), Decimal("NaN"), Decimal(2)], {"x": [1.5, None, 2]}),
        ([timedelta(seconds=3), pd.NaT, timedelta(1)], {"x": [3, None, 86_400]}),
        ([date(1970, 1, 2), np.nan, date(1970, 1, 1)], {"x": [86_400, None, 0]}),
        ([pd.Period("1970Q2"), pd.NaT, pd.Period("1970Q1")], {"x": [90 * 86_400, None, 0]}),
        (
            [(1, 2), np.nan, np.array([3, np.nan]), [5, 6]],
            {"x.0": [1, None, 3, 5], "x.1": [2, None, None, 6]},
        ),
        ([{"a": {7: 1}}, pd.NA, {}, {"a": {7: 2}}], {"x.a.7": [1, None, None, 2]}),
    ],
)
def test_python_values_are_read_alike_in_records_and_in_frames(cells, expected):
    frame = pd.DataFrame({"x": pd.Series(cells, dtype=object)})
    for data in ([{"x": cell} for cell in cells], frame):
        assert values_of(features_of(data)) == expected


@pytest.mark.parametrize(
    "cells",
    [
        pa.array(["a", "", "b"], pa.string_view()),
        pc.run_end_encode(pa.array(["a", None, "b"])),
        pa.DictionaryArray.from_arrays(pa.array([1, None, 0], pa.uint64()), ["b", "a"]),
        pa.DictionaryArray.from_arrays([1, 2, 0], ["b", "a", None]),
        pa.chunked_array([pa.array(part).dictionary_encode() for part in (["a", " "], ["b"])]),
    ],
    ids=lambda cells: str(cells.type),
)
def test_every_encoding_of_text_is_the_same_text(cells):
    table = pa.table({"x": cells})
    assert values_of(features_of(table)) == {"x": ["a", None, "b"]}
    assert read_input(table, options_for("labelings")).labels["x"].tolist() == [0, -1, 1]


@pytest.mark.parametrize(
    "freq", ["Y", "Y-JUN", "Q", "Q-MAR", "M", "2M", "W", "W-MON", "D", "h", "min", "s", "ms"]
)
def test_a_period_is_the_time_at_which_it_starts(freq):
    periods = pd.PeriodIndex(["1961-05-17 10:20:30", None, "2024-11-03"], freq=freq)
    starts = values_of(features_of(pd.DataFrame({"x": periods.to_timestamp()})))
    assert values_of(features_of(pd.DataFrame({"x": periods}))) == starts


@pytest.mark.parametrize(
    ("field", "values"),
    [
        (Field("x", "numeric"), [2, None, 12]),
        (Field("x", "datetime", spelling="counted"), [2, None, 12]),
        (Field("x", "categorical", ("2", "12")), ["2", None, "12"]),
        (Field("x", "datetime"), [59 * 86_400, None, 365 * 86_400]),
    ],
)
def test_a_model_that_was_fitted_on_the_counts_of_periods_gets_counts(field, values):
    raw = read_new_rows(io.BytesIO(MONTHS.to_parquet()), [field], Settings())
    assert values_of(match_rows(raw.cells, [field]).table) == {"x": values}


def test_bins_are_ranked_and_named_as_pandas_prints_them():
    bins = pd.cut([1, 50, 7, 200], [0, 5, 20, 100, 500], right=False)
    (field,) = features_of(pd.DataFrame({"x": bins})).fields
    assert (field.type, field.levels) == ("ordinal", tuple(map(str, bins.categories)))


def test_an_index_is_a_feature_only_if_it_is_named_in_the_options():
    frame = pd.DataFrame({"x": [1.5, 2.5, 4]}, pd.Index(["a", "b", "a"], name="region"))
    assert list(values_of(features_of(frame))) == list(Read(frame.to_parquet()).values) == ["x"]
    assert Read(frame.to_parquet()).columns["region"]["left_out"] == "index"
    declared = {"column_types": {"region": "categorical"}}
    assert values_of(features_of(frame, **declared)) == Read(frame.to_parquet(), **declared).values
    assert features_of(frame, **declared).fields[0].name == "region"


@pytest.mark.parametrize(
    ("kind", "frame", "ids"),
    [
        ("edges", pd.DataFrame({"From": ["a"], "To": pd.Categorical(["b"])}), ["a", "b"]),
        ("distances", pd.DataFrame({"a": [0, 1], "b": [1, 0]}), ["a", "b"]),
        ("distances", pd.DataFrame({"name": ["b", "a"], "a": [1, 0], "b": [0, 1]}), ["b", "a"]),
        ("distances", pd.DataFrame({"a": [0, 1], "b": [1, 0]}, pd.Index([9, 4], name="n")), [9, 4]),
        ("labelings", pd.DataFrame({"id": [7, 8], "run": [1, 1]}), [0, 1]),
    ],
)
def test_a_frame_of_another_kind_is_read_as_its_file(kind, frame, ids):
    direct = read_input(frame, options_for(kind))
    saved = dataset_of(written(frame.to_feather), kind)
    assert direct.ids.to_pylist() == saved.ids.to_pylist() == ids
    assert direct.cells.to_pydict() == saved.cells.to_pydict()
    assert direct.warnings == saved.warnings


def test_a_new_row_may_lack_a_whole_object_or_list():
    fields = features_of([{"a": {"b": at / 2}, "v": [at / 3]} for at in range(4)]).fields
    raw = read_new_rows(io.BytesIO(b'[{"a": null, "v": null}]'), fields, Settings())
    assert values_of(match_rows(raw.cells, fields).table) == {"a.b": [None], "v.0": [None]}


def test_a_type_that_arrow_lacks_is_refused_as_input():
    with pytest.raises(InputError, match="Int128"):
        features_of(pl.DataFrame({"x": pl.Series([1, 2], dtype=pl.Int128)}))


@pytest.mark.parametrize(
    "cells", [pd.cut([1, 2, 3, 4], 2), pd.Categorical(MONTHS["x"]), MONTHS["x"]]
)
def test_a_feather_file_is_read_in_the_process_that_wrote_it(cells):
    frame = pd.DataFrame({"x": cells})
    assert Read(written(frame.to_feather)).values == values_of(features_of(frame))
