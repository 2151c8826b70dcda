import re
import subprocess
from pathlib import Path

import yaml
from playwright.sync_api import expect

from tests.support.browser import chromium, visiting
from tests.support.faults import ROWS, program, rigged


def test_the_committed_spec_is_the_served_one(service):
    committed = (Path(__file__).parents[2] / "openapi.yaml").read_text()
    assert yaml.safe_load(service.get("/openapi.yaml").text) == yaml.safe_load(committed), (
        "run `make spec`"
    )


def test_a_job_can_be_run_from_the_docs_page_with_no_other_host(service):
    with chromium() as browser, visiting(browser, service.url) as tab:
        tab.goto(f"{service.url}/docs")
        tab.get_by_text("Submit a job", exact=True).click()
        tab.get_by_role("button", name="Try it out").click()
        tab.get_by_role("button", name="Execute").click()
        status = tab.locator(".live-responses-table tbody .response-col_status")
        expect(status).to_have_text(re.compile("20[02]"), timeout=30_000)


def test_schemathesis_finds_no_500_and_no_answer_outside_the_spec(tmp_path):
    promises = ("status_code", "content_type", "response_headers", "response_schema")
    checks = ",".join(["not_a_server_error", *(f"{name}_conformance" for name in promises)])
    with rigged(tmp_path, longest_wait_seconds=1) as service:
        # Random ids would only ever meet 404.
        job = service.run(ROWS, n_clusters=2)
        model = service.post("/v1/models", json={"job": job["id"]}).json()
        (tmp_path / "schemathesis.toml").write_text(
            f'[[operations]]\nexclude-method = "DELETE"\n'
            f'parameters = {{ job_id = "{job["id"]}", model_id = "{model["id"]}" }}\n'
        )
        command = [
            program("schemathesis"),
            "run",
            f"{service.url}/openapi.yaml",
            "--checks",
            checks,
        ]
        command += ["--seed", "0", "--max-examples", "25", "--phases", "examples,fuzzing"]
        outcome = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert outcome.returncode == 0, outcome.stdout
        assert service.processes.lines(route="/v1/jobs/<job_id>/labels", status=200)
        service.run(ROWS)
        assert not service.processes.lines(level="error")
