"""The Celery application, and the messages on it."""

import secrets
from typing import Any

import orjson
from celery import Celery

TASK = "fiedler.run_job"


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
            },
            task_ignore_result=True,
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

    def publish(self, job_id: str, queue: str) -> None:
        """The task's id is new for each message, and becomes the attempt's fencing token."""
        self.celery.send_task(
            TASK, [job_id], task_id=secrets.token_hex(8), queue=_list(queue), shadow=job_id
        )

    def published(self, redis: Any, queue: str) -> set[str]:
        """The ids of the jobs that have a message waiting."""
        messages = redis.lrange(_list(queue), 0, -1)
        return {orjson.loads(message)["headers"]["shadow"] for message in messages}

    def consume(self, queue: str, slots: int) -> None:
        """Run a Celery worker in this process until it is told to stop."""
        self.celery.worker_main(
            [
                *("--quiet", "worker", "--loglevel=WARNING"),
                *(f"--queues={_list(queue)}", f"--concurrency={slots}"),
                *("--without-mingle", "--without-gossip", "--without-heartbeat"),
            ]
        )


def _list(queue: str) -> str:
    return f"fiedler.{queue}"
