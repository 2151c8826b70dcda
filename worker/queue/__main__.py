"""A host's workers and janitor, each forked from this warm process, and again whenever it ends.

Forking is safe because the core leaves no threads behind and uses neither OpenMP nor numba's
pools, and because this process opens no connection.
"""

import gc
import multiprocessing
import secrets
import signal
import sys
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pkgutil import iter_modules

from worker import tasks
from worker.jobs.janitor import Janitor
from worker.jobs.service import JobService
from worker.jobs.storage import load_driver
from worker.logs import start_logging
from worker.queue.attempt import run_attempt
from worker.queue.broker import Broker, preload_worker
from worker.queue.reconciler import Reconciler
from worker.queue.watchdog import Watchdog
from worker.settings import Settings, container_name
from worker.warmup import warm_up

# A process that ends at once is not forked again in a tight loop.
REFORK_SECONDS = 0.1

Target = Callable[[JobService, Broker], None]


def main() -> None:
    settings = Settings.from_environment()
    start_logging(settings)
    load_driver(settings)
    preload_worker()
    warm_up()
    for task in iter_modules(tasks.__path__, f"{tasks.__name__}."):
        import_module(task.name).warm_up()
    # The collector would otherwise copy every shared page into every fork.
    gc.freeze()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    processes = {target: _fork(target, settings) for target in _targets(settings)}
    try:
        while True:
            wait([process.sentinel for process in processes.values()], timeout=1)
            time.sleep(REFORK_SECONDS)
            for target, process in processes.items():
                if not process.is_alive():
                    processes[target] = _fork(target, settings)
    finally:
        for process in processes.values():
            process.terminate()
        for process in processes.values():
            process.join()


def _targets(settings: Settings) -> list[Target]:
    queues = ["small"] * settings.small_workers + ["large"] * settings.large_workers
    # Containers may share both a host name and a process id.
    host = f"{container_name()}:{secrets.token_hex(4)}"
    workers = [partial(_work, queue, f"{host}:{at}") for at, queue in enumerate(queues)]
    return [*workers, lambda service, _: Janitor(service).run()]


def _work(queue: str, name: str, service: JobService, broker: Broker) -> None:
    watchdog = Watchdog(service, Reconciler(service, broker, queue, name), queue)
    broker.consume(queue, partial(run_attempt, service, queue), watchdog)


def _fork(target: Target, settings: Settings) -> BaseProcess:
    def start() -> None:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        broker = Broker(settings.redis_url)
        target(JobService(settings, broker.publish), broker)

    process = multiprocessing.get_context("fork").Process(target=start)
    process.start()
    return process


if __name__ == "__main__":
    main()
