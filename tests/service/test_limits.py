"""Each limit is a setting that its refusal names, and the defaults lie above real use."""

import gzip
import re
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.support.gallery import as_csv
from tests.support.service import serving
from worker.settings import MEGABYTE, Settings, variable

LIMITS = {
    "max_upload_bytes": 4 * MEGABYTE,
    "max_json_bytes": MEGABYTE,
    "max_input_bytes": 8 * MEGABYTE,
    "max_rows": 1000,
    "max_columns": 20,
    "max_cells": 5000,
    "max_levels": 50,
    "max_nesting": 3,
    "max_clusters": 5,
    "max_job_memory_bytes": 700 * MEGABYTE,
}


def table(n_rows, n_columns):
    cells = np.arange(n_rows * n_columns).reshape(n_rows, n_columns) ** 2 % 997 / 10
    return as_csv(pd.DataFrame(cells).add_prefix("x"))


def beyond(setting):
    """A request that is past this limit alone."""
    return {
        "max_upload_bytes": (b"1\n" * 3 * MEGABYTE, {}),
        "max_json_bytes": ([["x" * MEGABYTE], ["y"]], {}),
        # 3 GB once unpacked, which is far more than the job may hold.
        "max_input_bytes": (gzip.compress(b"x" * 10 * MEGABYTE) * 300, {}),
        "max_rows": (table(1001, 1), {}),
        "max_columns": (table(10, 21), {}),
        "max_cells": (table(501, 10), {}),
        "max_levels": (
            [{"name": f"n{row % 51}", "x": row % 7} for row in range(510)],
            {"column_types": {"name": "categorical"}},
        ),
        "max_nesting": ([{"a": {"b": {"c": {"d": {"e": row}}}}} for row in range(5)], {}),
        "max_clusters": (table(100, 2), {"n_clusters": 6}),
    }[setting]


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("limits"), **LIMITS) as service:
        yield service


@pytest.mark.parametrize("setting", list(LIMITS)[:-1])
def test_input_past_a_limit_is_refused_with_the_settings_name(strict, setting):
    data, options = beyond(setting)
    problem = strict.problem(data, **options)
    assert problem["status"] == (422 if setting == "max_clusters" else 413)
    assert variable(setting) in problem["detail"]


@pytest.mark.parametrize("shape", [(1000, 5), (250, 20)])
def test_input_at_the_limits_passes(strict, shape):
    assert strict.run(table(*shape), n_clusters=5)


def test_a_million_rows_by_fifty_columns_pass_by_default(service):
    rng = np.random.default_rng(0)
    truth = rng.random(1_000_000) < 0.3
    cells = rng.integers(100, size=(50, len(truth)), dtype=np.int16) + truth * np.int16(100)
    job = service.run(as_csv(pd.DataFrame(cells.T).add_prefix("x")), n_clusters=2)
    assert np.array_equal(service.output(job, "labels")["labels"], truth)
    service.delete(job["links"]["self"])


def test_the_manual_lists_every_setting_and_no_other():
    manual = (Path(__file__).parents[2] / "docs/operations.md").read_text()
    listed = re.findall(r"FIEDLER_\w+", " ".join(re.findall(r"^\| `FIEDLER[^|]*", manual, re.M)))
    assert sorted(listed) == sorted(variable(setting.name) for setting in fields(Settings))
