"""Runs the code of docs/models.md and docs/python.md as it is printed."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from tests.support.service import FIEDLER, environment

ROOT = Path(__file__).parents[2]


def examples(page):
    return re.findall(r"```\w+\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


@pytest.fixture(autouse=True)
def _beside_the_customers(tmp_path, monkeypatch):
    shutil.copy(ROOT / "examples" / "customers.csv", tmp_path)
    monkeypatch.chdir(tmp_path)


def shell(code, **settings):
    path = f"{Path(FIEDLER).parent}{os.pathsep}{os.environ['PATH']}"
    variables = environment(**settings) | {"no_proxy": "127.0.0.1", "PATH": path}
    subprocess.run(["bash", "-e", "-o", "pipefail", "-c", code], env=variables, check=True)


def test_curl_the_command_line_and_python_give_the_same_labels(service):
    curl, command_line, python = examples("models.md")
    shell(curl, url=service.url)
    shell(command_line)
    one, everyone = (json.loads(Path(name).read_text()) for name in ("answer.json", "answers.json"))
    assert (one["ids"], one["unseen"], one["missing"]) == (["C9001"], [True], [True])
    assert pd.read_csv("labelled.csv")["label"].tolist() == everyone["labels"]
    exec(python, scope := {})
    assert scope["labels"].tolist() == everyone["labels"]
    shell("fiedler predict mine.zip customers.csv -o mine.csv")
    mine = pd.read_csv("mine.csv")
    assert mine["label"].tolist() == scope["fitted"].labels_.tolist()
    assert mine["id"].tolist() == scope["customers"]["customer"].tolist()


@pytest.mark.parametrize("code", examples("python.md"), ids=lambda _: "example")
def test_the_python_examples_hold(code):
    """They make their own assertions."""
    exec(code, {})
