"""gunicorn's threaded worker, changed so that slow clients cannot keep others out.

Its threads block on their clients, with no time limit. Here each connection can have a thread, one
that overstays is cut, and so is one of the greediest caller's when few are left.
"""

import math
import socket
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from gunicorn.http.errors import ParseException
from gunicorn.util import close_graceful
from gunicorn.workers.gthread import ThreadWorker

from service.api.access import bearer, owner_of
from worker.settings import MEGABYTE, Settings

HEADER_SECONDS = 20
# A client that neither sends nor reads for this long is dropped.
STALL_SECONDS = 60
DISCARD_SECONDS = 5
# A connection that is cut takes a moment to close, so cutting starts before all are taken.
CROWDED = 7 / 8


@dataclass
class Client:
    deadline: float
    # None until a whole header with a valid key has come, and again once it is answered.
    owner: str | None = None


class Server(ThreadWorker):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.max_keepalived = self.worker_connections
        self._owners = set(map(owner_of, Settings.from_environment().keys))
        # By connection, oldest first. Only the main loop adds and removes.
        self._clients: dict[Any, Client] = {}
        self._next_sweep = 0.0

    def get_thread_pool(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(self.worker_connections)

    def enqueue_req(self, conn: Any) -> None:
        self._clients[conn] = Client(time.monotonic() + HEADER_SECONDS)
        # gunicorn would otherwise open one more file, to wait for the first byte.
        conn.data_ready = True
        super().enqueue_req(conn)

    def finish_request(self, conn: Any, fs: Any) -> None:
        self._clients.pop(conn, None)
        super().finish_request(conn, fs)

    def murder_pending(self) -> None:
        """The main loop calls this on every round, and at least once a second."""
        while len(self._clients) + len(self.keepalived_conns) > CROWDED * self.worker_connections:
            self._make_room()
        if (now := time.monotonic()) > self._next_sweep:
            self._next_sweep = now + 1
            for conn in [conn for conn, client in self._clients.items() if client.deadline < now]:
                self._cut(conn)

    def handle(self, conn: Any) -> Any:
        """gunicorn waits up to 2 s for a client to hang up, in the loop that serves all clients.
        This waits in the request's own thread instead."""
        keep_open = super().handle(conn)
        if not keep_open:
            with suppress(OSError):
                close_graceful(conn.sock.dup())
                conn.sock.shutdown(socket.SHUT_RD)
        return keep_open

    def handle_request(self, req: Any, conn: Any) -> bool:
        if (client := self._clients.get(conn)) is None:
            return False
        client.deadline = math.inf
        client.owner = bearer(dict(req.headers).get("AUTHORIZATION", ""), self._owners)
        conn.sock.settimeout(STALL_SECONDS)
        keep_open = super().handle_request(req, conn)
        # Most clients read no answer until they have sent everything, so a refused body is taken
        # in after the answer has gone. Closing at once would show them only a broken connection.
        client.deadline, client.owner = time.monotonic() + DISCARD_SECONDS, None
        with suppress(OSError, ParseException):
            while req.body.read(MEGABYTE // 16):
                pass
        return keep_open and conn in self._clients

    def _make_room(self) -> None:
        """An idle connection goes first, and then the oldest of the owner with most (longest
        queue drop). Those without a key count as one owner's."""
        if self.keepalived_conns:
            self.keepalived_conns[0].timeout = 0
            self.murder_keepalived()
            return
        owners = {conn: client.owner for conn, client in self._clients.items()}
        greediest, _ = Counter(owners.values()).most_common(1)[0]
        self._cut(next(conn for conn, owner in owners.items() if owner == greediest))

    def _cut(self, conn: Any) -> None:
        """Its thread wakes as if the client had hung up, and closes it."""
        del self._clients[conn]
        with suppress(OSError):
            conn.sock.shutdown(socket.SHUT_RDWR)
