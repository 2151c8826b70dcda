"""`fiedler cluster` and `fiedler predict`, here and on a real service."""

import io
import json
import os
import pty
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from clustering.methods import METHODS
from service.cli import main
from tests.support.flaky import flaky
from tests.support.gallery import as_csv, mixed
from tests.support.service import FIEDLER

FRAME = mixed(150, seed=3)[0].assign(key=[f"{at:04}" for at in range(150)])
FIT = "in.csv -k 3 --id-column key"
EDGES = b"source,target,weight\n007,7,-2\n7,b,1\nb,c,1\n007,d,3\n"


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.csv").write_bytes(as_csv(FRAME))


@pytest.fixture(params=["here", "on a service"])
def where(request):
    return "" if request.param == "here" else f"--url {request.getfixturevalue('service').url}"


def fiedler(line, exit_code=0, **arguments):
    result = CliRunner().invoke(main, line, catch_exceptions=False, **arguments)
    assert result.exit_code == exit_code, result.output
    return result


def table(path, **arguments):
    return pd.read_csv(path, dtype={"id": str, "key": str}, **arguments)


def test_the_labels_and_the_embedding_are_those_of_http(service, where):
    job = service.run(as_csv(FRAME), n_clusters=3, id_column="key")
    printed = fiedler(
        f"cluster {FIT} -o out.csv --save-embedding map.npy --report r.html {where}"
    ).stdout
    expected = service.output(job, "labels")
    assert table("out.csv").to_dict("list") == {"id": expected["ids"], "label": expected["labels"]}
    assert np.allclose(np.load("map.npy"), service.output(job, "embedding")["embedding"])
    assert printed.startswith("150 rows in 3 clusters")
    assert service.output(job, "result")["clusters"][0]["description"] in printed
    assert "<html" in Path("r.html").read_text()


@pytest.mark.parametrize(
    ("method", "kind", "content", "columns"),
    [
        ("correlation", "edges", EDGES, ["id", "label"]),
        ("consensus", "labelings", b"p,q,r\n1,1,1\n1,1,2\n2,2,2\n2,2,2\n", ["id", "label"]),
        ("embedding", "distances", b"0,1,2\n1,0,1.5\n2,1.5,0\n", ["id", "x1"]),
        ("distances", "table", b"x\n1\n2\n4\n", ["id", "0", "1", "2"]),
    ],
)
def test_every_method_is_previewed_run_and_written(service, where, method, kind, content, columns):
    line = f"cluster - --method {method} --kind {kind} {where}"
    preview = json.loads(fiedler(f"{line} --dry-run --json", input=content).stdout)
    assert preview["kind"] == kind
    assert all(column["sample"] for column in preview["columns"])
    printed = fiedler(f"{line} -o out.parquet", input=content).stdout
    made, job = pd.read_parquet("out.parquet"), service.run(content, method=method, kind=kind)
    assert list(made)[: len(columns)] == columns
    name = {"embedding": "embedding", "distances": "matrix"}.get(method, "labels")
    expected = np.reshape(service.output(job, name)[name], (len(made), -1))
    assert np.allclose(made.drop(columns="id"), expected)
    assert ("Cost: " in printed) == (name == "labels")


def test_a_dry_run_shows_the_reading_and_writes_nothing(where):
    text = "Title\n\nnote;x;when\nNA;1,5;31.01.2024\nb;;01.02.2024\n"
    printed = fiedler(f"cluster - --dry-run -o out.csv {where}", input=text).stdout
    assert "2 rows by 3 columns" in printed
    assert "datetime" in printed
    assert "31.01.2024 | 01.02.2024" in printed
    assert "Warning: Passed over above the data: 'Title'" in printed
    assert not Path("out.csv").exists()


def test_every_option_has_a_flag():
    text = fiedler("cluster --help").stdout
    for method in METHODS.values():
        for name in method.options.schema()().fields:
            assert f"--{name.replace('_', '-')} " in text


def test_maps_are_typed_as_pairs_or_as_json():
    flags = (
        '--column-types c4=ignore,x1=ignore --column-types \'{"c5": "ignore"}\' '
        "--level-order c0=p2,p0,p1 --column-weights x0=2.5 --distance association --no-interaction"
    )
    options = json.loads(fiedler(f"cluster {FIT} {flags} --json").stdout)["options"]
    assert options["column_types"] == dict.fromkeys(["c4", "x1", "c5"], "ignore")
    assert options["level_order"] == {"c0": ["p2", "p0", "p1"]}
    assert options["column_weights"] == {"x0": 2.5}
    assert options["interaction"] is False


def test_the_input_is_written_back_as_it_was_with_its_clusters(where):
    text = (
        "Title\n\nid;x;cluster\n007;1,50;a\n\n-12;1,60;a\n=1+1;9,00 €;a\n9;9,10;a\nTotal;21,20;\n"
    )
    fiedler(f"cluster - -k 2 --write-back out.csv {where}", input=text)
    assert pd.read_csv("out.csv", sep=";", dtype=str).to_dict("list") == {
        "id": ["007", "-12", "'=1+1", "9"],
        "x": ["1,50", "1,60", "9,00 €", "9,10"],
        "cluster": ["a"] * 4,
        "cluster_2": ["0", "0", "1", "1"],
    }
    fiedler(f"cluster - --method correlation --write-back out.csv {where}", input=EDGES)
    assert table("out.csv")["source_cluster"].tolist() == [1, 0, 0, 1]
    assert table("out.csv")["target_cluster"].tolist() == [0, 0, 0, 1]


def test_standard_output_holds_only_the_file():
    result = fiedler(f"cluster {FIT} -o -")
    assert len(result.stdout.splitlines()) == 151
    assert "3 clusters" in result.stderr


@pytest.mark.parametrize("copies", [1, 70])
def test_a_saved_model_predicts_as_the_service_does(service, where, copies):
    job = service.run(as_csv(FRAME), n_clusters=3, id_column="key")
    model = service.post("/v1/models", json={"job": job["id"]}).json()["id"]
    expected = service.post(f"/v1/models/{model}/predict", files={"file": as_csv(FRAME)}).json()
    Path("new.csv").write_bytes(as_csv(pd.concat([FRAME] * copies)))
    fiedler(f"cluster {FIT} --save-model model.zip {where}")
    for source in ("model.zip", f"{model} --url {service.url}"):
        printed = fiedler(f"predict {source} new.csv -o out.csv --write-back back.tsv").stdout
        assert printed.startswith(f"{150 * copies:,} rows in 3 clusters")
        assert table("out.csv")["label"].tolist() == expected["labels"] * copies
        assert table("out.csv")["id"].tolist() == list(FRAME["key"]) * copies
        assert table("back.tsv", sep="\t")["cluster"].tolist() == expected["labels"] * copies


@pytest.mark.parametrize(
    ("line", "content", "exit_code", "words"),
    [
        ("-", "a,b\n1,2\n3\n", 1, "Line 3"),
        ("-", "[" * 99 + "]" * 99, 3, "nesting"),
        ("in.csv --id-column kee", None, 2, "Did you mean 'key'"),
        ("in.csv -k 0", None, 2, "n_clusters"),
        ("in.csv --method spectrall", None, 2, "Did you mean 'spectral'"),
        ("in.csv --column-types zip", None, 2, "COLUMN=VALUE"),
        ("in.csv -o out.xlsx", None, 2, "cannot write .xlsx"),
        ("in.csv -o a.csv --write-back ./a.csv", None, 2, "both name"),
        ("in.csv --method embedding --save-model m.zip", None, 2, "spectral on a table"),
        ("in.csv -o nowhere/out.csv", None, 5, "no such folder"),
    ],
)
def test_failures_name_the_cause_and_set_the_exit_code(where, line, content, exit_code, words):
    assert words in fiedler(f"cluster {line} {where}", exit_code, input=content).stderr


@pytest.mark.parametrize("flag", ["-o", "--write-back", "--report", "--save-model"])
def test_the_input_is_never_overwritten(flag):
    os.symlink("in.csv", "link.csv")
    os.link("in.csv", "twin.csv")
    for path in ("in.csv", "link.csv", "twin.csv"):
        assert "overwrite" in fiedler(f"cluster in.csv {flag} {path}", 2).stderr
    assert Path("in.csv").read_bytes() == as_csv(FRAME)


def test_retries_carry_the_key_and_make_one_job(service):
    with flaky(service) as proxy:
        fiedler(f"cluster {FIT} -o out.csv --url {proxy.url}", env={"FIEDLER_API_KEY": "sesame"})
    assert len(table("out.csv")) == 150
    assert set(proxy.keys) == {"Bearer sesame"}
    assert proxy.jobs == [proxy.jobs[0]] * 2


def test_a_service_that_is_away():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        assert "No answer" in fiedler(f"cluster in.csv --url {url} --retries 1", 4).stderr


def test_a_terminal_gets_a_bar_and_no_control_codes_from_the_file():
    Path("in.csv").write_text("x,\x1b[31mred\n1,a\n2,a\n8,b\n9,b\n")
    screen, terminal = pty.openpty()
    printed = subprocess.check_output([FIEDLER, "cluster", "in.csv", "-k", "2"], stderr=terminal)
    os.close(terminal)
    bar = b""
    with open(screen, "rb", buffering=0) as shown, suppress(OSError):
        while piece := shown.read(4096):
            bar += piece
    assert b"reading" in bar
    assert b"100%" in bar
    assert b"\x1b" not in printed


@pytest.mark.parametrize(
    ("line", "heavy"),
    [
        ("cluster --help", {"numpy", "pyarrow", "flask", "celery"}),
        ("cluster in.csv -o out.csv", {"sklearn", "matplotlib", "flask", "celery"}),
    ],
)
def test_a_command_loads_only_what_it_needs(line, heavy):
    command = [sys.executable, "-X", "importtime", FIEDLER, *line.split()]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    # A module that was only looked for is listed too, but its parts are not.
    assert not heavy & {name.split(".")[0] for n in lines if "." in (name := n.split()[-1])}


def test_a_command_needs_no_pandas(tmp_path, monkeypatch):
    """Arrow imports pandas wherever it is installed, so here it is made to look absent."""
    (tmp_path / "pandas.py").write_text("raise ModuleNotFoundError('pandas')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    subprocess.run([FIEDLER, "cluster", "in.csv", "-o", "out.csv"], check=True)
    assert len(pd.read_csv("out.csv")) == len(FRAME)


@pytest.mark.parametrize("name", ["embedding", "matrix"])
def test_an_array_is_downloaded_in_every_format(service, name):
    method = {"embedding": "spectral", "matrix": "distances"}[name]
    job = service.run(as_csv(FRAME), method=method, id_column="key")
    expected = service.output(job, name)
    for format, read in (("csv", table), ("parquet", pd.read_parquet)):
        answer = service.get(f"/v1/jobs/{job['id']}/{name}?format={format}")
        assert answer.headers["Content-Disposition"] == f"attachment; filename={name}.{format}"
        made = read(io.BytesIO(answer.content))
        assert made.pop("id").tolist() == expected["ids"]
        assert np.allclose(made, expected[name])
    stored = service.get(f"/v1/jobs/{job['id']}/{name}?format=npy").content
    assert np.allclose(np.load(io.BytesIO(stored)), expected[name])
