"""The command line and the estimators, in a Python that lacks what Windows lacks."""

import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from tests.support.service import FIEDLER, environment

ROOT = Path(__file__).parents[2]
TABLE = "x,city\n" + "".join(f"{at % 2 * 9 + at / 99},{'東西'[at % 2]}\n" for at in range(40))
LABELS = [0, 1] * 20
ESTIMATORS = """
import clustering

rows = [[at % 2 * 9 + at / 99] for at in range(40)]
clustering.save_model(clustering.SpectralClustering(n_clusters=2).fit(rows), "model.zip")
print(clustering.load_model("model.zip").predict(rows).tolist())
print(clustering.SpectralEmbedding(n_dimensions=2).fit_transform(rows).shape)
print(clustering.PairwiseMatrix().fit_transform(rows).shape)
print(clustering.ConsensusClustering().fit_predict([[0, 1], [0, 1], [1, 0]]).tolist())
signs = [[0, 1, -1], [1, 0, -1], [-1, -1, 0]]
print(clustering.CorrelationClustering(kind="similarities").fit_predict(signs).tolist())
"""


@pytest.fixture
def on_windows(tmp_path):
    path = os.pathsep.join(map(str, [ROOT / "tests/support/windows", ROOT]))
    (tmp_path / "in.csv").write_bytes(TABLE.encode())

    def run(*command, exit_code=0):
        ended = subprocess.run(
            command,
            cwd=tmp_path,
            env=environment() | {"PYTHONPATH": path},
            input=TABLE.encode(),
            capture_output=True,
        )
        assert ended.returncode == exit_code, ended.stderr.decode()
        return (ended.stderr if exit_code else ended.stdout).decode("cp1252")

    return run


def test_cluster_and_predict_work(on_windows, tmp_path):
    outputs = ("--write-back", "copy.csv", "--report", "report.html", "--save-model", "model.zip")
    printed = on_windows(FIEDLER, "cluster", "-", "-k", "2", *outputs)
    assert printed.startswith("40 rows in 2 clusters")
    assert pd.read_csv(tmp_path / "copy.csv")["cluster"].tolist() == LABELS
    assert "東" in (tmp_path / "report.html").read_text("utf-8")
    on_windows(FIEDLER, "predict", "model.zip", "in.csv", "-o", "new.parquet")
    assert pd.read_parquet(tmp_path / "new.parquet")["label"].tolist() == LABELS


def test_cluster_works_on_a_service(on_windows, service):
    printed = on_windows(FIEDLER, "cluster", "in.csv", "-k", "2", "--url", service.url)
    assert printed.startswith("40 rows in 2 clusters")


def test_the_estimators_work(on_windows):
    printed = on_windows(sys.executable, "-c", ESTIMATORS).splitlines()
    assert printed == [str(LABELS), "(40, 2)", "(40, 40)", "[0, 0, 1]", "[0, 0, 1]"]


@pytest.mark.parametrize("role", ["serve", "api", "worker"])
def test_the_service_says_where_it_runs(on_windows, role):
    assert "needs Linux or macOS" in on_windows(FIEDLER, role, exit_code=1)
