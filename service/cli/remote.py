"""Runs a job on a service, through the public API."""

import io
import json
import secrets
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, BinaryIO

import urllib3

from clustering.reporting import Progress
from service.cli.failure import BAD_USAGE, NO_SERVICE, Failure, failure_for
from worker.settings import MEGABYTE

if TYPE_CHECKING:
    import pyarrow as pa

RETRIED_STATUSES = (429, 502, 503, 504)
TIMEOUT = urllib3.Timeout(connect=10, read=300)
# Short enough for the progress bar to move.
WAIT = {"Prefer": "wait=1"}


class Upload:
    """A multipart body that streams its file, from the start again on each try."""

    def __init__(self, file: BinaryIO, parts: dict[str, str]) -> None:
        boundary, self._file = secrets.token_hex(16), file
        opening = f"--{boundary}\r\nContent-Disposition: form-data; name="
        texts = "".join(f'{opening}"{name}"\r\n\r\n{text}\r\n' for name, text in parts.items())
        self._head = f'{texts}{opening}"file"; filename="input"\r\n\r\n'.encode()
        self._tail = f"\r\n--{boundary}--\r\n".encode()
        self.headers = {
            "Content-Type": f"multipart/form-data; boundary={boundary}",
            "Content-Length": str(len(self._head) + file.seek(0, io.SEEK_END) + len(self._tail)),
            # A retry after a lost answer finds the same job.
            "Idempotency-Key": boundary,
        }

    def __iter__(self) -> Iterator[bytes]:
        self._file.seek(0)
        yield self._head
        yield from iter(lambda: self._file.read(MEGABYTE), b"")
        yield self._tail


class ApiClient:
    def __init__(self, url: str, api_key: str | None, retries: int) -> None:
        if not url.startswith(("http://", "https://")):
            raise Failure(f"--url must start with http:// or https://, unlike {url!r}.", BAD_USAGE)
        if api_key and not (api_key.isascii() and api_key.isprintable()):
            raise Failure("The API key has a character that a key cannot have.", BAD_USAGE)
        self.url = url.rstrip("/")
        self._headers = {"Authorization": f"Bearer {api_key}"} if api_key else {}
        retry = urllib3.Retry(
            retries,
            status_forcelist=RETRIED_STATUSES,
            allowed_methods=None,
            backoff_factor=0.25,
            raise_on_status=False,
        )
        self._pool = urllib3.PoolManager(retries=retry, timeout=TIMEOUT)

    def call(
        self, verb: str, path: str, headers: dict[str, str] | None = None, **more: Any
    ) -> bytes:
        try:
            # A redirect could carry the data and the key elsewhere.
            answer = self._pool.request(
                verb,
                self.url + path,
                headers=self._headers | (headers or {}),
                redirect=False,
                **more,
            )
        except urllib3.exceptions.HTTPError as error:
            cause = getattr(error, "reason", None) or error
            raise Failure(f"No answer from {self.url}: {cause}", NO_SERVICE) from None
        if answer.status < 300:
            return answer.data
        if "problem+json" in answer.headers.get("Content-Type", ""):
            raise failure_for(answer.json())
        raise Failure(f"{self.url} answered {answer.status}. Is it a Fiedler service?", NO_SERVICE)

    def document(self, verb: str, path: str, **more: Any) -> dict[str, Any]:
        content = self.call(verb, path, **more)
        try:
            return json.loads(content)
        except ValueError:
            raise Failure(f"{self.url} is not a Fiedler service.", NO_SERVICE) from None

    def upload(self, path: str, file: BinaryIO, **parts: str) -> dict[str, Any]:
        body = Upload(file, parts)
        return self.document("POST", path, headers=body.headers | WAIT, body=body)

    def follow(self, job: dict[str, Any], progress: Progress) -> "RemoteJob":
        """Wait for a job to succeed. Ctrl-C cancels it."""
        path = f"/v1/jobs/{job['id']}"
        try:
            while job["status"] in ("queued", "running"):
                progress(job["stage"], job["progress"])
                job = self.document("GET", path, headers=WAIT)
        except KeyboardInterrupt:
            with suppress(Failure):
                self.call("POST", f"{path}/cancel", retries=False)
            raise
        if job["status"] == "cancelled":
            raise Failure("The job was cancelled on the service.", NO_SERVICE)
        if job["status"] == "failed":
            raise failure_for(job["error"])
        return RemoteJob(self, job["id"])


@dataclass(frozen=True)
class RemoteJob:
    """A finished job. `local.LocalJob` has the same members."""

    service: ApiClient
    id: str

    def result(self) -> dict[str, Any]:
        return self.service.document("GET", f"/v1/jobs/{self.id}/result") | {"job": self.id}

    def table(self, name: str) -> "pa.Table":
        import pyarrow.parquet

        content = self.service.call("GET", f"/v1/jobs/{self.id}/{name}?format=parquet")
        return pyarrow.parquet.ParquetFile(io.BytesIO(content)).read()

    def report(self) -> bytes:
        return self.service.call("GET", f"/v1/jobs/{self.id}/report")

    def model(self) -> bytes:
        """The service keeps no model afterwards."""
        kept = self.service.document("POST", "/v1/models", json={"job": self.id})
        try:
            return self.service.call("GET", f"/v1/models/{kept['id']}/file")
        finally:
            self.service.call("DELETE", f"/v1/models/{kept['id']}")
