"""A loopback proxy that loses and refuses some of a service's answers."""

import json
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread


@contextmanager
def flaky(service):
    """The first request is served but its answer is lost, and the second gets a 503. The proxy has
    `url`, the `keys` that it was sent, and the ids of the `jobs` that submissions were given.
    """

    class Handler(BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            proxy.keys.append(self.headers["Authorization"])
            if len(proxy.keys) == 2:
                return self.answer(503, b"", {"Retry-After": "0"})
            passed = {k: v for k, v in self.headers.items() if k not in ("Host", "Authorization")}
            answer = service.request(self.command, self.path, data=body, headers=passed)
            if self.command == "POST":
                proxy.jobs.append(json.loads(answer.content)["id"])
            if len(proxy.keys) > 1:
                type = {"Content-Type": answer.headers["Content-Type"]}
                self.answer(answer.status_code, answer.content, type)
            return None

        def answer(self, status, content, headers):
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(content)}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *arguments):
            pass

        do_GET = do_POST = relay

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as proxy:
        proxy.url, proxy.keys, proxy.jobs = f"http://127.0.0.1:{proxy.server_port}", [], []
        Thread(target=proxy.serve_forever, args=(0.02,)).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
