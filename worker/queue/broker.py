"""The adapter for Celery. No other module imports Celery, kombu or billiard.

Celery has no public way to list waiting messages, or to ask a worker what it has taken without
a round trip through Redis. So this module reads kombu's lists and `celery.worker.state`.
"""

import logging
import secrets
import warnings
from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple

import orjson
from celery import Celery, Task, signals
from celery.exceptions import SecurityWarning
from celery.worker import state
from kombu.exceptions import OperationalError
from redis import RedisError

log = logging.getLogger(__name__)

TASK = "fiedler.run_job"
AHEAD, BEHIND = 0, 1
PRIORITY_SEPARATOR = ":"


class Attempt(NamedTuple):
    """A delivered message. Its task id is the attempt's fencing token."""

    job_id: str
    token: str


class Broker:
    def __init__(self, redis_url: str) -> None:
        self._celery = Celery("fiedler", broker=redis_url.replace("unix://", "redis+socket://", 1))
        self._celery.conf.update(
            # The record's lease brings a lost job back. Celery's own redelivery runs long jobs
            # twice, retries a poison job for ever, and stops the worker when Redis restarts.
            task_acks_late=False,
            broker_transport_options={
                "ack_emulation": False,
                "socket_timeout": 5,
                "socket_connect_timeout": 2,
                "max_retries": 0,
                "priority_steps": [AHEAD, BEHIND],
                "sep": PRIORITY_SEPARATOR,
            },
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

    def publish(self, job_id: str, queue: str, ahead: bool) -> bool:
        """False if Redis took no message."""
        try:
            self._celery.send_task(
                TASK,
                [job_id],
                task_id=secrets.token_hex(8),
                queue=_queue_name(queue),
                priority=AHEAD if ahead else BEHIND,
                shadow=job_id,
            )
        except (OperationalError, RedisError):
            log.warning("Could not publish job %s; a reconciler will find its record.", job_id)
            return False
        return True

    def length(self, redis: Any, queue: str) -> int:
        return sum(redis.llen(key) for key in _list_keys(queue))

    def published(self, redis: Any, queue: str) -> set[str]:
        """The ids of the jobs that have a message waiting."""
        messages = (message for key in _list_keys(queue) for message in redis.lrange(key, 0, -1))
        return {orjson.loads(message)["headers"]["shadow"] for message in messages}

    def consume(
        self, queue: str, run: Callable[[str, str], None], on_ready: Callable[[int], None]
    ) -> None:
        """Run a worker in this process. Its one pool child calls `run(job_id, token)` for each
        message, and `on_ready` is called here with that child's process id."""

        @self._celery.task(name=TASK, bind=True)
        def run_job(task: Task, job_id: str) -> None:
            run(job_id, task.request.id)

        @signals.setup_logging.connect
        def keep_our_logging(**_: object) -> None:
            """Celery leaves logging alone if anything listens for this signal."""
            # The pool's line about a dead child would not be JSON, and the watchdog logs its own.
            logging.getLogger("multiprocessing").addHandler(logging.NullHandler())

        @signals.worker_ready.connect
        def ready(sender: Any, **_: object) -> None:
            on_ready(*sender.pool.info["processes"])

        # It warns of running as root, for fear of pickled messages, which are not accepted here.
        warnings.simplefilter("ignore", SecurityWarning)
        self._celery.worker_main(
            [
                *("--quiet", "worker", f"--queues={_queue_name(queue)}", "--concurrency=1"),
                *("--without-mingle", "--without-gossip", "--without-heartbeat"),
            ]
        )


def preload_worker() -> None:
    """Import what `consume` needs, which is slow, so that each fork finds it loaded."""
    import_module("celery.bin.celery")


def current_attempt() -> Attempt | None:
    """The message that this worker has taken: its child is about to run it, or is running it."""
    taken = (Attempt(message.args[0], message.id) for message in list(state.reserved_requests))
    return next(taken, None)


def is_shutting_down() -> bool:
    return state.should_stop is not None


def on_child_death(callback: Callable[[Attempt], None]) -> None:
    """Call back in the worker's main process when its child dies during an attempt."""

    @signals.task_failure.connect(weak=False)
    def failed(task_id: str, args: list[str], **_: object) -> None:
        callback(Attempt(args[0], task_id))


def _queue_name(queue: str) -> str:
    return f"fiedler.{queue}"


def _list_keys(queue: str) -> tuple[str, str]:
    """The Redis lists in which kombu keeps the messages of the two priorities."""
    return _queue_name(queue), f"{_queue_name(queue)}{PRIORITY_SEPARATOR}{BEHIND}"
