"""One Celery worker for one queue: `python -m worker.queue small`."""

import sys
from threading import Thread

from celery import Task, signals

from worker.jobs.desk import Desk
from worker.queue.attempt import attempt
from worker.queue.broker import TASK
from worker.queue.keeper import Keeper
from worker.settings import Settings
from worker.warmup import warm_up


def main(queue: str) -> None:
    desk = Desk(Settings.from_environment())

    @desk.broker.celery.task(name=TASK, bind=True)
    def run_job(task: Task, job_id: str) -> None:
        attempt(desk, job_id, task.request.id)

    @signals.worker_ready.connect
    def start_keeper(**_: object) -> None:
        Thread(target=Keeper(desk, queue).run, daemon=True).start()

    # Pool children, replacements included, are forked with everything loaded. That is safe
    # because the core leaves no threads behind and uses neither OpenMP nor numba's pools.
    warm_up()
    desk.broker.consume(queue, slots=1)


if __name__ == "__main__":
    main(sys.argv[1])
