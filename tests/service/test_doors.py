"""HTTP, `fiedler cluster` and the estimators read the same data alike, and give one answer."""

import json
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from click.testing import CliRunner
from sklearn.metrics import adjusted_rand_score

from clustering import SpectralClustering
from clustering.methods import METHODS
from service.cli import main
from tests.support.files import written
from tests.support.inputs import ESTIMATORS, request_for

GROUP = np.arange(60) % 3
NOISE = np.random.default_rng(0).normal(size=(60, 4))
VECTORS = (NOISE[:, :3] + 9 * np.eye(3)[GROUP]).round(3)
SIZES = ["small", "middling", "large", "unused"]
SIZE = np.take(SIZES, GROUP)
WHOLE = 100 * GROUP + np.arange(60) ** 2 % 17
MOMENTS = [datetime(2020, 1, 1, tzinfo=UTC) + timedelta(days=3 * int(n)) for n in WHOLE]
KEYS = [f"k{at}" for at in range(60)]

RECORDS = [
    {"noise": noise, "vector": vector, "home": {"size": size, "rooms": None}, "tags": ["a"] * group}
    for noise, vector, size, group in zip(
        NOISE[:, 3].tolist(), VECTORS.tolist(), SIZE.tolist(), GROUP.tolist(), strict=True
    )
]
RECORDS[5] |= {"vector": None}
RECORDS[6] |= {"home": None}
RECORD_TYPES = {
    **dict.fromkeys(["noise", "vector.0", "vector.1", "vector.2"], "numeric"),
    "home.size": "categorical",
}
PANDAS = pd.DataFrame(
    {
        "size": pd.Categorical(SIZE, SIZES, ordered=True),
        "stars": pd.Categorical(GROUP * 5 + 1, ordered=True),
        "code": pd.Categorical(GROUP + 10),
        "month": pd.PeriodIndex.from_ordinals(600 + WHOLE, freq="M"),
        "moment": pd.to_datetime(MOMENTS).tz_convert("Asia/Tokyo"),
        "wait": pd.to_timedelta(WHOLE, "s"),
        "price": [Decimal(int(n)) / 4 for n in WHOLE],
        "half": WHOLE.astype(np.float16),
        "vector": list(VECTORS[:, :2].astype(np.float32)),
        "home": [{"size": size} for size in SIZE.tolist()],
        "blank": np.where(GROUP == 0, "", SIZE),
        "nothing": None,
    },
    index=pd.Index(NOISE[:, 3], name="position"),
)
PANDAS_TYPES = {
    **dict.fromkeys(["size", "stars"], "ordinal"),
    **dict.fromkeys(["code", "home.size", "blank"], "categorical"),
    **dict.fromkeys(["month", "moment"], "datetime"),
    **dict.fromkeys(["wait", "price", "half", "vector.0", "vector.1"], "numeric"),
}
POLARS = pl.DataFrame(
    {
        "key": pl.Series(KEYS, dtype=pl.Categorical),
        "size": pl.Series(SIZE, dtype=pl.Enum(SIZES)),
        "kind": pl.Series([None, *SIZE[1:].tolist()], dtype=pl.Categorical),
        "text": SIZE,
        "moment": MOMENTS,
        "wait": [moment - MOMENTS[0] for moment in MOMENTS],
        "price": pl.Series(WHOLE).cast(pl.Decimal(8, 2)),
        "array": VECTORS[:, :2],
        "list": [None, *VECTORS[1:, 2:].tolist()],
        "home": [{"size": size} for size in SIZE.tolist()],
        "nothing": [None] * 60,
    }
)
POLARS_TYPES = {
    **dict.fromkeys(["kind", "text", "home.size"], "categorical"),
    **dict.fromkeys(["wait", "price", "array.0", "array.1", "list.0"], "numeric"),
    "size": "ordinal",
    "moment": "datetime",
}
INDEXED = PANDAS[["code", "size", "vector"]].set_axis(pd.RangeIndex(100, 220, 2, name="key"))
INDEXED_TYPES = {name: PANDAS_TYPES[name] for name in ("code", "size", "vector.0", "vector.1")}
BY_KEY = {"id_column": "key"}
TABLES = {
    "records": (RECORDS, json.dumps(RECORDS).encode(), RECORD_TYPES, {}),
    "records in a frame": (pd.DataFrame(RECORDS), json.dumps(RECORDS).encode(), RECORD_TYPES, {}),
    "records in parquet": (RECORDS, pd.DataFrame(RECORDS).to_parquet(), RECORD_TYPES, {}),
    "pandas parquet": (PANDAS, PANDAS.to_parquet(), PANDAS_TYPES, {}),
    "pandas arrow": (PANDAS, written(PANDAS.to_feather), PANDAS_TYPES, {}),
    "pandas index": (INDEXED, INDEXED.to_parquet(), INDEXED_TYPES, BY_KEY),
    "polars parquet": (POLARS, written(POLARS.write_parquet), POLARS_TYPES, BY_KEY),
    "polars arrow": (POLARS, written(POLARS.write_ipc), POLARS_TYPES, BY_KEY),
    "arrow table": (pa.table(POLARS), written(POLARS.write_ipc_stream), POLARS_TYPES, BY_KEY),
}


def fiedler(*words, content=None):
    result = CliRunner().invoke(main, list(map(str, words)), content, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def flags(options):
    return [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]


def used_columns(result):
    columns = (column for column in result["columns"] if "left_out" not in column)
    return {column["name"]: (column["type"], column["missing"]) for column in columns}


@pytest.mark.parametrize("name", TABLES)
def test_a_table_has_the_same_types_labels_and_predictions(service, tmp_path, name):
    data, content, types, options = TABLES[name]
    options = options | {"n_clusters": 3}
    fitted = SpectralClustering(**options).fit(data)
    assert {name: type for name, (type, _) in used_columns(fitted.result_).items()} == types
    assert adjusted_rand_score(GROUP, fitted.labels_) == 1
    expected = {"ids": fitted.ids_.tolist(), "labels": fitted.labels_.tolist()}
    assert fitted.predict(data[:7]).tolist() == expected["labels"][:7]

    job = service.run(content, **options)
    assert expected.items() <= service.output(job, "labels").items()
    model, out = tmp_path / "model.zip", tmp_path / "out.json"
    words = "--json", "-o", out, "--save-model", model, *flags(options)
    printed = json.loads(fiedler("cluster", "-", *words, content=content))
    rows = [{"id": id, "label": label} for id, label in zip(*expected.values(), strict=True)]
    assert json.loads(out.read_text()) == rows
    for result in (service.output(job, "result"), printed):
        assert used_columns(result) == used_columns(fitted.result_)
        assert result["clusters"] == fitted.clusters_
    fiedler("predict", model, "-", "-o", out, content=content)
    assert [row["label"] for row in json.loads(out.read_text())] == expected["labels"]


@pytest.mark.parametrize(
    ("method", "kind"), [(name, kind) for name in METHODS for kind in METHODS[name].kinds]
)
def test_every_method_and_kind_has_one_answer(service, tmp_path, method, kind):
    data, options = request_for(method, kind)
    data = data[:80] if kind == "table" else data
    is_array = isinstance(data, np.ndarray)
    content = json.dumps(data.tolist()).encode() if is_array else data.to_csv(index=False).encode()
    fitted = ESTIMATORS[method](kind=kind, **options).fit(data)
    name = {"embedding": "embedding", "distances": "matrix"}.get(method, "labels")
    expected = getattr(fitted, f"{name}_")

    job = service.run(content, method=method, kind=kind, **options)
    answer, out = service.output(job, name), tmp_path / "out.npy"
    assert answer["ids"] == fitted.ids_.tolist()
    np.testing.assert_allclose(answer[name], expected, atol=1e-5)
    words = "--json", "-o", out, *flags(options | {"method": method, "kind": kind})
    printed = json.loads(fiedler("cluster", "-", *words, content=content))
    np.testing.assert_allclose(np.load(out), expected, atol=1e-5)
    for result in (service.output(job, "result"), printed):
        assert result.keys() - {"format", "timings"} == fitted.result_.keys()
        for member in ("n_rows", "columns", "options", "warnings"):
            assert result.get(member) == fitted.result_.get(member)
