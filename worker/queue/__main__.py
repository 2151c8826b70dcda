"""A host's workers and janitor, each forked from this warm process, and again whenever it ends.

Forking is safe because the core leaves no threads behind and uses neither OpenMP nor numba's
pools, and because this process opens no connection.
"""

import gc
import multiprocessing
import secrets
import signal
import socket
import sys
import time
from collections.abc import Callable
from functools import partial
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

import celery.bin.celery  # noqa: F401  (slow to import, so each fork should find it loaded)

from worker.jobs.desk import Desk
from worker.jobs.janitor import keep_tidy
from worker.jobs.storage import load_driver
from worker.logs import start_logging
from worker.queue.consumer import consume
from worker.settings import Settings
from worker.warmup import warm_up

# A process that ends at once is not forked again in a tight loop.
REFORK_SECONDS = 0.1

Duty = Callable[[Desk], None]


def main() -> None:
    settings = Settings.from_environment()
    start_logging(settings)
    load_driver(settings)
    warm_up()
    # The collector would otherwise copy every shared page into every fork.
    gc.freeze()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    processes = {duty: _fork(duty, settings) for duty in _duties(settings)}
    try:
        while True:
            wait([process.sentinel for process in processes.values()], timeout=1)
            time.sleep(REFORK_SECONDS)
            for duty, process in processes.items():
                if not process.is_alive():
                    processes[duty] = _fork(duty, settings)
    finally:
        for process in processes.values():
            process.terminate()
        for process in processes.values():
            process.join()


def _duties(settings: Settings) -> list[Duty]:
    queues = ["small"] * settings.small_workers + ["large"] * settings.large_workers
    # Containers may share both a host name and a process id.
    host = f"{socket.gethostname()}:{secrets.token_hex(4)}"
    workers = [
        partial(consume, queue=queue, name=f"{host}:{at}") for at, queue in enumerate(queues)
    ]
    return [*workers, keep_tidy]


def _fork(duty: Duty, settings: Settings) -> BaseProcess:
    def start() -> None:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        duty(Desk(settings))

    process = multiprocessing.get_context("fork").Process(target=start)
    process.start()
    return process


if __name__ == "__main__":
    main()
