"""One Celery worker: a main process that takes messages from one queue, and a pool child."""

import logging
import warnings
from threading import Thread
from typing import Any

from celery import Task, signals
from celery.exceptions import SecurityWarning

from worker.jobs.service import JobService
from worker.queue.attempt import attempt
from worker.queue.broker import TASK, Broker
from worker.queue.reconciler import Reconciler
from worker.queue.watchdog import Watchdog

log = logging.getLogger(__name__)


def consume(service: JobService, broker: Broker, queue: str, name: str) -> None:
    @broker.celery.task(name=TASK, bind=True)
    def run_job(task: Task, job_id: str) -> None:
        attempt(service, job_id, task.request.id)

    @signals.setup_logging.connect
    def keep_our_logging(**_: object) -> None:
        """Celery leaves logging alone if anything listens for this signal."""
        # The pool's line about a dead child would not be JSON, and the watchdog writes its own.
        logging.getLogger("multiprocessing").addHandler(logging.NullHandler())

    @signals.worker_ready.connect
    def start_watchdog(sender: Any, **_: object) -> None:
        (child,) = sender.pool.info["processes"]
        watchdog = Watchdog(service, Reconciler(service, broker, queue, name), queue, child)
        signals.task_failure.connect(watchdog.note_death, weak=False)
        Thread(target=watchdog.run, daemon=True).start()
        log.info("Worker ready", extra={"facts": {"queue": queue, "child": child}})

    # It warns of running as root, for fear of pickled messages, which are not accepted here.
    warnings.simplefilter("ignore", SecurityWarning)
    broker.consume(queue)
