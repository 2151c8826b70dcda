"""Runs the code of docs/recipes.md as it is printed."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from tests.support.flaky import flaky
from tests.support.service import environment

ROOT = Path(__file__).parents[2]
CUSTOMERS = ROOT / "examples" / "customers.csv"
BLOCKS = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs" / "recipes.md").read_text(), re.DOTALL)
PREVIEW, CURL, PANDAS, POLLING = BLOCKS
RUNNERS = {"sh": ["bash", "-e", "-o", "pipefail", "-c"], "python": [sys.executable, "-c"]}


@pytest.fixture(scope="module")
def labels(service):
    job = service.run(CUSTOMERS.read_bytes(), n_clusters=4, id_column="customer")
    return service.output(job, "labels")["labels"]


def follow(block, url, folder):
    language, code = block
    shutil.copy(CUSTOMERS, folder)
    settings = environment(url=url) | {"no_proxy": "127.0.0.1"}
    subprocess.run([*RUNNERS[language], code], cwd=folder, env=settings, check=True)


def test_curl(service, labels, tmp_path):
    follow(PREVIEW, service.url, tmp_path)
    follow(CURL, service.url, tmp_path)
    assert json.loads((tmp_path / "preview.json").read_text())["n_rows"] == len(labels)
    assert pd.read_csv(tmp_path / "labels.csv")["label"].tolist() == labels
    assert "<html" in (tmp_path / "report.html").read_text()


def test_pandas(service, labels, tmp_path):
    follow(PANDAS, service.url, tmp_path)
    assert pd.read_csv(tmp_path / "segmented.csv")["cluster"].tolist() == labels


def test_the_polling_client_makes_one_job_through_faults(service, labels, tmp_path):
    with flaky(service) as proxy:
        follow(POLLING, proxy.url, tmp_path)
    assert json.loads((tmp_path / "labels.json").read_text())["labels"] == labels
    assert proxy.jobs == [proxy.jobs[0]] * 2
