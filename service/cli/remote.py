"""Runs a job on a service, through the public API."""

import json
from typing import Any, BinaryIO

import click
import urllib3

from clustering.reporting import Progress
from worker.methods.catalogue import Request


def run_remotely(
    url: str, request: Request, options: dict[str, Any], file: BinaryIO, progress: Progress
) -> tuple[dict[str, Any], bytes]:
    """The result document, and the labels as CSV."""

    def call(verb: str, path: str, **arguments: Any) -> Any:
        try:
            answer = urllib3.request(
                verb, url.rstrip("/") + path, headers={"Prefer": "wait=1"}, timeout=300, **arguments
            )
        except urllib3.exceptions.HTTPError:
            raise click.ClickException(f"No answer from {url}.") from None
        if answer.status >= 400:
            raise click.ClickException(answer.json()["detail"])
        return answer

    form = {
        "method": request.method.name,
        "kind": request.options.kind,
        "options": json.dumps(options),
        "file": ("input", file.read()),
    }
    job = call("POST", "/v1/jobs", fields=form).json()
    while job["status"] in ("queued", "running"):
        progress(job["stage"], job["progress"])
        job = call("GET", job["links"]["self"]).json()
    own = job["links"]["self"]
    return call("GET", f"{own}/result").json(), call("GET", f"{own}/labels?format=csv").data
