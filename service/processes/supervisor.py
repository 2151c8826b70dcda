"""Keeps a few processes running until told to stop."""

import logging
import os
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field

from worker.settings import SettingError

log = logging.getLogger(__name__)

POLL_SECONDS = 0.05
# A child that dies at once is not restarted in a tight loop.
RESTART_SECONDS = 1
STOP_SECONDS = 8
# Leads a child's process group, and kills the group when its input closes: that is, when the
# supervisor is gone, however it went.
GUARD = ("/bin/sh", "-c", "read line; kill -s KILL 0")


@dataclass
class ChildProcess:
    name: str
    command: Sequence[str]
    log: str = "the log above"
    process: subprocess.Popen[bytes] = field(init=False)
    guard: subprocess.Popen[bytes] = field(init=False)
    started: float = 0.0

    def start(self, environment: Mapping[str, str], inherited: Sequence[int]) -> None:
        """The child's own process group keeps Ctrl-C from it, and holds all of its children."""
        self.guard = subprocess.Popen(GUARD, stdin=subprocess.PIPE, process_group=0)
        self.process = subprocess.Popen(
            self.command,
            env=environment,
            stdin=subprocess.DEVNULL,
            process_group=self.guard.pid,
            pass_fds=inherited,
        )
        self.started = time.monotonic()

    def stop(self) -> None:
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(STOP_SECONDS)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.guard.pid, signal.SIGKILL)
        self.process.wait()
        self.guard.communicate()


def supervise(
    children: Sequence[ChildProcess],
    environment: Mapping[str, str],
    is_ready: Callable[[], bool],
    inherited: Sequence[int] = (),
) -> None:
    """Start the children in order, restart any that dies, and stop them in reverse on a signal.

    `is_ready` is polled until it is true. A child that fails before then raises SettingError.
    """
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        is_nohup = number == signal.SIGHUP and signal.getsignal(number) == signal.SIG_IGN
        if not is_nohup:
            signal.signal(number, lambda received, _: signals.append(received))
    with ExitStack() as stack:
        for child in children:
            child.start(environment, inherited)
            stack.callback(child.stop)
        ready = False
        while not signals:
            ready = ready or is_ready()
            for child in children:
                code = child.process.poll()
                if code is None or time.monotonic() - child.started < RESTART_SECONDS:
                    continue
                if code > 0 and not ready:
                    raise SettingError(f"Could not start {child.name}: see {child.log}.")
                log.warning("Restarting %s, which ended with status %d.", child.name, code)
                child.stop()
                child.start(environment, inherited)
            time.sleep(POLL_SECONDS)
