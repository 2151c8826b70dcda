"""The service behind a reverse proxy that serves it under a path prefix."""

import subprocess
from threading import Thread
from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect
from werkzeug.exceptions import NotFound
from werkzeug.middleware.http_proxy import ProxyMiddleware
from werkzeug.serving import make_server

from tests.support.browser import chromium, visiting
from tests.support.faults import ROWS
from tests.support.service import FIEDLER, Client, environment

PREFIX = "/tools/fiedler"
CSV = b"x\n1\n2\n3\n11\n12\n13\n"


@pytest.fixture(scope="module")
def proxied(service):
    target = {"target": service.url, "remove_prefix": True, "host": None}
    target["headers"] = {"X-Forwarded-Prefix": PREFIX}
    proxy = ProxyMiddleware(NotFound(), {PREFIX: target}, timeout=120)
    with make_server("127.0.0.1", 0, proxy, threaded=True) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        with Client(f"http://127.0.0.1:{server.port}{PREFIX}") as client:
            yield client
        server.shutdown()


def test_links_and_locations_lead_back_through_the_proxy(proxied):
    submitted = proxied.submit(ROWS, wait=60, n_clusters=2)
    kept = proxied.post("/v1/models", json={"job": submitted.json()["id"]})
    locations = [answer.headers["Location"] for answer in (submitted, kept)]
    with Client(urljoin(proxied.url, "/").rstrip("/")) as host:
        assert all(host.get(path).ok for path in [*locations, *submitted.json()["links"].values()])
        assert host.delete(kept.headers["Location"]).ok


def test_a_link_may_also_be_appended_to_the_services_address(proxied):
    links = proxied.submit(ROWS, wait=60, n_clusters=2).json()["links"]
    assert links["labels"].startswith(PREFIX)
    assert len(proxied.get(links["labels"]).json()["labels"]) == len(ROWS)


@pytest.mark.parametrize("prefix", ["//a.invalid", "https://a.invalid", "/\\a.invalid", '/"><b>'])
def test_a_prefix_that_is_no_plain_path_is_ignored(service, prefix):
    headers = {"X-Forwarded-Prefix": prefix}
    answer = service.post("/v1/jobs", json={"data": ROWS}, headers=headers)
    job = answer.json()
    assert answer.headers["Location"] == job["links"]["self"] == f"/v1/jobs/{job['id']}"
    assert service.get("/docs", headers=headers).text == service.get("/docs").text


def test_the_command_line_works_through_it(proxied, tmp_path):
    (tmp_path / "in.csv").write_bytes(CSV)
    command = [FIEDLER, "cluster", "in.csv", "-k", "2", "-o", "out.csv", "--url", proxied.url]
    subprocess.run(command, cwd=tmp_path, env=environment(), check=True)
    assert len((tmp_path / "out.csv").read_text().splitlines()) == len(CSV.splitlines())


def test_the_page_and_a_file_upload_from_the_docs_work_through_it(proxied):
    file = {"name": "in.csv", "mimeType": "text/csv", "buffer": CSV}
    job = proxied.submit(CSV, wait=60, n_clusters=2).json()
    with chromium() as browser, visiting(browser, f"{proxied.url}/") as tab:
        tab.goto(f"{proxied.url}/#{job['id']}")
        expect(tab.locator("#report")).to_be_visible(timeout=90_000)

        tab.goto(f"{proxied.url}/docs")
        tab.get_by_text("Submit a job", exact=True).click()
        tab.get_by_role("button", name="Try it out").click()
        tab.get_by_label("Request content type").select_option("multipart/form-data")
        tab.locator("input[type=file]").set_input_files(file)
        with tab.expect_response(f"{proxied.url}/v1/jobs*", timeout=60_000) as sent:
            tab.get_by_role("button", name="Execute").click()
        assert sent.value.json()["status"] == "succeeded"
