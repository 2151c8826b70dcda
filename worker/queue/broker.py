"""The Celery application, and the messages on it."""

import logging
import secrets
from typing import Any

import orjson
from celery import Celery
from kombu.exceptions import OperationalError
from redis import RedisError

log = logging.getLogger(__name__)

TASK = "fiedler.run_job"
AHEAD, BEHIND = 0, 1
SEPARATOR = ":"


class Broker:
    def __init__(self, redis_url: str) -> None:
        self.celery = Celery("fiedler", broker=redis_url.replace("unix://", "redis+socket://", 1))
        self.celery.conf.update(
            # The record's lease brings a lost job back. Celery's own redelivery runs long jobs
            # twice, retries a poison job for ever, and stops the worker when Redis restarts.
            task_acks_late=False,
            broker_transport_options={
                "ack_emulation": False,
                "socket_timeout": 5,
                "socket_connect_timeout": 2,
                "max_retries": 0,
                "priority_steps": [AHEAD, BEHIND],
                "sep": SEPARATOR,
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
        """False if Redis took no message. The task's id becomes the attempt's fencing token."""
        try:
            self.celery.send_task(
                TASK,
                [job_id],
                task_id=secrets.token_hex(8),
                queue=_list(queue),
                priority=AHEAD if ahead else BEHIND,
                shadow=job_id,
            )
        except (OperationalError, RedisError):
            log.warning("Could not publish job %s; a reconciler will find its record.", job_id)
            return False
        return True

    def length(self, redis: Any, queue: str) -> int:
        return sum(redis.llen(lane) for lane in _lanes(queue))

    def published(self, redis: Any, queue: str) -> set[str]:
        """The ids of the jobs that have a message waiting."""
        messages = (message for lane in _lanes(queue) for message in redis.lrange(lane, 0, -1))
        return {orjson.loads(message)["headers"]["shadow"] for message in messages}

    def consume(self, queue: str) -> None:
        """Run a Celery worker with one pool child in this process."""
        self.celery.worker_main(
            [
                *("--quiet", "worker", f"--queues={_list(queue)}", "--concurrency=1"),
                *("--without-mingle", "--without-gossip", "--without-heartbeat"),
            ]
        )


def _list(queue: str) -> str:
    return f"fiedler.{queue}"


def _lanes(queue: str) -> tuple[str, str]:
    """The lists in which kombu keeps the messages of the two priorities."""
    return _list(queue), f"{_list(queue)}{SEPARATOR}{BEHIND}"
