"""A real S3-compatible server, SeaweedFS, on loopback, and a proxy that injects faults."""

import json
import os
import subprocess
import tempfile
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import botocore.session
from botocore.config import Config

from tests.support.faults import program
from tests.support.service import eventually, free_port, running

BUCKET, ACCESS_KEY, SECRET_KEY = "fiedler", "test-access", "test-secret"


@contextmanager
def s3_server(folder):
    """The server's process, a client, and the variables that point others at it alone."""
    identity = {
        "name": "fiedler",
        "credentials": [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}],
        "actions": ["Admin"],
    }
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    names = [
        f"{part}.port{kind}"
        for part in ("master", "volume", "filer", "s3")
        for kind in ("", ".grpc")
    ]
    ports = set()
    while len(ports) < len(names):
        ports.add(free_port())
    flags = dict(zip(names, ports, strict=True))
    url = f"http://127.0.0.1:{flags['s3.port']}"
    variables = {
        "AWS_ENDPOINT_URL": url,
        "AWS_ACCESS_KEY_ID": ACCESS_KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "no_proxy": "127.0.0.1",
    }
    with tempfile.TemporaryDirectory(dir="/tmp") as sockets, (folder / "log").open("w") as log:
        flags |= {
            "dir": folder,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "master.peers": "none",
            "master.volumeSizeLimitMB": 64,
            "volume.max": 30,
            "volume.minFreeSpace": 0,
            "filer.localSocket": f"{sockets}/filer",
            "s3": "true",
            "s3.config": folder / "s3.json",
            "s3.localSocket": f"{sockets}/s3",
            "s3.port.iceberg": 0,
        }
        command = [
            program("weed"),
            "server",
            *(f"-{name}={value}" for name, value in flags.items()),
        ]
        with (
            running(command, cwd=folder, stdout=log, stderr=subprocess.STDOUT) as process,
            closing(_client(url)) as client,
        ):
            try:
                eventually(lambda: _has_bucket(client), 120)
                yield process, client, variables
            finally:
                process.kill()


@contextmanager
def faulty_proxy(url):
    """A proxy to `url`. Its `fault(method, path)` may give a status and a body to answer with."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if fault := proxy.fault(self.command, self.path):
                status, content = fault
                headers = [("Content-Length", len(content))]
            else:
                with closing(HTTPConnection(url.removeprefix("http://"))) as server:
                    server.request(self.command, self.path, body, dict(self.headers))
                    answer = server.getresponse()
                    status, content = answer.status, answer.read()
                headers = dict(answer.getheaders())
                if headers.pop("Transfer-Encoding", None):
                    headers["Content-Length"] = len(content)
                headers = headers.items()
            self.send_response_only(status)
            for header in [*headers, ("Connection", "close")]:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else content)

        do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as proxy:
        proxy.url, proxy.fault = f"http://127.0.0.1:{proxy.server_port}", lambda *_: None
        Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()


def _client(url):
    config = Config(proxies={}, retries={"total_max_attempts": 1}, read_timeout=10)
    return botocore.session.Session().create_client(
        "s3",
        "us-east-1",
        endpoint_url=url,
        aws_access_key_id=ACCESS_KEY,
        aws_secret_access_key=SECRET_KEY,
        config=config,
    )


def _has_bucket(client):
    with suppress(Exception):
        client.create_bucket(Bucket=BUCKET)
    with suppress(Exception):
        # The first write can pass while the volumes are still being made.
        return [client.put_object(Bucket=BUCKET, Key=key, Body=b"1") for key in "abc"]
    return False
