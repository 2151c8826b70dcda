"""Keeps a few processes running until told to stop."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from threading import Event

# A part that dies at once is not restarted in a tight loop.
RESTART_SECONDS = 1
STOP_SECONDS = 8


@dataclass
class Part:
    name: str
    command: Sequence[str]
    process: subprocess.Popen[bytes] | None = None
    started: float = 0.0

    def start(self, environment: Mapping[str, str]) -> None:
        # Its own process group keeps Ctrl-C from it, and lets its children be killed with it.
        self.process = subprocess.Popen(
            self.command, env=environment, stdin=subprocess.DEVNULL, start_new_session=True
        )
        self.started = time.monotonic()

    def stop(self) -> None:
        if self.process:
            self.process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(STOP_SECONDS)
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()


def supervise(
    parts: Sequence[Part], environment: Mapping[str, str], on_round: Callable[[], None]
) -> None:
    """Start the parts in order, restart any that dies, and stop them in reverse on a signal."""
    stopping = Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stopping.set())
    try:
        for part in parts:
            part.start(environment)
        while not stopping.wait(0.1):
            for part in parts:
                dead = part.process and part.process.poll() is not None
                if dead and time.monotonic() - part.started > RESTART_SECONDS:
                    print(f"fiedler: {part.name} stopped; starting it again.", file=sys.stderr)
                    part.stop()
                    part.start(environment)
            on_round()
    finally:
        for part in reversed(parts):
            part.stop()
