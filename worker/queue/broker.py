"""The adapter for Celery. No other module imports Celery, kombu or billiard.

A message only wakes a worker: the job store chooses the job, and the message's task id becomes
the attempt's fencing token.

Celery has no public way to count waiting messages, to ask a worker what it has taken without a
round trip through Redis, or to pass options to redis-py. So this module reads kombu's list and
`celery.worker.state`, and overrides one private method.
"""

import logging
import secrets
import warnings
from collections.abc import Callable
from importlib import import_module
from typing import Any, Protocol

import billiard
from celery import Celery, Task, current_app, signals
from celery.exceptions import SecurityWarning
from celery.worker import state
from kombu.exceptions import OperationalError
from kombu.transport import redis as kombu_redis
from redis import Connection, RedisError

from worker.jobs.job_store import connection_options

log = logging.getLogger(__name__)

TASK = "fiedler.run_job"


class ChildObserver(Protocol):
    """Told of a worker's pool child, in the worker's main process."""

    def child_started(self, pid: int) -> None: ...

    def child_answered(self) -> None:
        """It has shown that it can run the task."""

    def child_failed(self, token: str | None) -> None:
        """It died during an attempt, or cannot run the task."""


class Transport(kombu_redis.Transport):
    """Connects as the job store does. kombu reads URLs in its own way, and by default accepts
    any certificate."""

    class Channel(kombu_redis.Channel):
        def _connparams(self, asynchronous: bool = False) -> dict[str, Any]:
            options = connection_options(self.connection.client.transport_options["url"])
            self.connection_class = options.pop("connection_class", Connection)
            kombus = super()._connparams(asynchronous)
            kept = ("connection_class", "db", "max_connections", "health_check_interval")
            timeouts = {"socket_timeout": 5, "socket_connect_timeout": 2}
            return {name: kombus[name] for name in kept} | timeouts | options


class Broker:
    def __init__(self, redis_url: str) -> None:
        # The broker's name is only for the log. Celery's one fixup would load any Django project
        # that the environment names.
        self._celery = Celery("fiedler", broker="FIEDLER_REDIS_URL", fixups=[])
        self._celery.set_default()
        self._celery.conf.update(
            # The record's lease brings a lost job back. Celery's own redelivery runs long jobs
            # twice, retries a poison job for ever, and stops the worker when Redis restarts.
            task_acks_late=False,
            broker_transport=f"{__name__}:Transport",
            broker_transport_options={"url": redis_url, "ack_emulation": False, "max_retries": 0},
            accept_content=["json"],
            task_ignore_result=True,
            broker_pool_limit=32,
            task_publish_retry=False,
            # A busy worker leaves messages for an idle one.
            worker_prefetch_multiplier=1,
            worker_disable_prefetch=True,
            worker_enable_remote_control=False,
            worker_proc_alive_timeout=60,
            broker_connection_max_retries=None,
            broker_connection_retry_on_startup=True,
            broker_channel_error_retry=True,
        )

    def publish(self, job_id: str, queue: str) -> bool:
        """Wake a worker on account of a job. False if Redis took no message."""
        try:
            self._celery.send_task(
                TASK, [job_id], task_id=secrets.token_hex(8), queue=_queue_name(queue)
            )
        except (OperationalError, RedisError):
            log.warning("Could not publish job %s; a reconciler will find its record.", job_id)
            return False
        return True

    def length(self, redis: Any, queue: str) -> int:
        return redis.llen(_queue_name(queue))

    def consume(self, queue: str, run: Callable[[str], None], observer: ChildObserver) -> None:
        """Run a worker in this process. Its one pool child calls `run(token)` for each message."""

        @self._celery.task(name=TASK, bind=True)
        def run_job(task: Task, _: str) -> None:
            run(task.request.id)

        @signals.task_failure.connect
        def failed(task_id: str, **_: object) -> None:
            observer.child_failed(task_id)

        @signals.setup_logging.connect
        def keep_our_logging(**_: object) -> None:
            """Celery leaves logging alone if anything listens for this signal."""
            # The pool's line about a dead child would not be JSON, and the watchdog logs its own.
            logging.getLogger("multiprocessing").addHandler(logging.NullHandler())

        @signals.worker_ready.connect
        def ready(sender: Any, **_: object) -> None:
            observer.child_started(*sender.pool.info["processes"])
            sender.pool.apply_async(
                _probe,
                callback=lambda _: observer.child_answered(),
                error_callback=lambda _: observer.child_failed(None),
            )

        # It warns of running as root, for fear of pickled messages, which are not accepted here.
        warnings.simplefilter("ignore", SecurityWarning)
        # On macOS billiard would spawn the child, with neither the task nor the warm kernels.
        billiard.set_start_method("fork", force=True)
        # Celery's command line would take options from variables such as BROKER_URL and APP.
        self._celery.Worker(
            queues=[_queue_name(queue)],
            concurrency=1,
            quiet=True,
            without_mingle=True,
            without_gossip=True,
            without_heartbeat=True,
        ).start()


def preload_worker() -> None:
    """Import what `consume` needs, which is slow, so that each fork finds it loaded."""
    for module in ("apps.worker", "concurrency.prefork", "worker.components", "worker.consumer"):
        import_module(f"celery.{module}")


def current_token() -> str | None:
    """Of the message that this worker has taken: its child is about to run it, or is running it."""
    return next((message.id for message in list(state.reserved_requests)), None)


def is_shutting_down() -> bool:
    return state.should_stop is not None


def _probe() -> str:
    """Raises in a pool child that lacks the task."""
    return current_app.tasks[TASK].name


def _queue_name(queue: str) -> str:
    return f"fiedler.{queue}"
