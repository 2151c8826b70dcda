"""Many jobs, from clients that retry, while the service's processes are killed at random.

`make chaos` runs the full form, and the test suite a short one.
"""

import random
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import requests

from tests.support.faults import BRISK, SLOW, kill, metric, rigged, slow_csv, stray_files
from tests.support.gallery import as_csv, mixed
from tests.support.service import Client, eventually

SECONDS_BETWEEN_KILLS = 2
SLOW_SHARE, CANCELLED_SHARE = 0.1, 0.05
VICTIMS = {
    "large child": lambda processes: processes.child("large"),
    "small child": lambda processes: processes.child("small"),
    "large worker": lambda processes: processes.worker("large")[0],
    "small worker": lambda processes: processes.worker("small")[0],
    "all workers": lambda processes: processes.named("worker.queue"),
    "API": lambda processes: processes.named("gunicorn"),
    "Redis": lambda processes: processes.named("redis"),
}


def run_chaos(service, n_jobs, n_kills, seed):
    """Asserts that no job is lost, doubled or changed, and no file left. Counts the outcomes."""
    rng = random.Random(seed)
    kinds = [(as_csv(mixed(200, seed)[0]), {"n_clusters": 3}), (slow_csv(), SLOW)]
    expected = [service.output(service.run(data, **how), "labels") for data, how in kinds]
    plan = [(rng.random() < SLOW_SHARE, rng.random() < CANCELLED_SHARE) for _ in range(n_jobs)]
    ended_before = metric(service, "fiedler_jobs_finished_total")

    def submit(number):
        (data, how), headers = kinds[plan[number][0]], {"Idempotency-Key": f"{seed}-{number}"}
        time.sleep(rng.random() * SECONDS_BETWEEN_KILLS)
        with Client(service.url) as client:
            job = _retried(partial(client.submit, data, headers=headers, **how)).json()
            if plan[number][1]:
                _retried(partial(client.post, f"/v1/jobs/{job['id']}/cancel"))
        return job

    # Every victim has its turn before any has a second.
    victims = [name for _ in range(n_kills) for name in rng.sample(list(VICTIMS), len(VICTIMS))]
    submissions = []
    with ThreadPoolExecutor(n_jobs // n_kills + 1) as clients:
        for turn, name in enumerate(victims[:n_kills]):
            victim = VICTIMS[name](service.processes)
            batch = [clients.submit(submit, number) for number in range(turn, n_jobs, n_kills)]
            time.sleep(rng.uniform(0.2, 0.9) * SECONDS_BETWEEN_KILLS)
            kill(victim)
            submissions += zip(
                range(turn, n_jobs, n_kills), (job.result() for job in batch), strict=True
            )

    eventually(service.is_ready, 120)
    outcomes = Counter()
    for number, job in submissions:
        job = service.finished(service.current(job))
        outcomes[job["status"]] += 1
        outcomes["run again"] += job["attempt"] > 1
        if job["status"] == "succeeded":
            assert service.output(job, "labels") == expected[plan[number][0]]
        elif job["status"] == "failed":
            assert (job["error"]["code"], job["attempt"]) == ("worker_lost", 3)
        else:
            assert plan[number][1]
    assert len({job["id"] for _, job in submissions}) == n_jobs
    assert metric(service, "fiedler_jobs_finished_total") - ended_before == n_jobs
    eventually(lambda: not stray_files(service), 60)
    return outcomes


def _retried(call):
    def attempt():
        with suppress(requests.RequestException):
            answer = call()
            assert answer.status_code in (200, 202, 409, 503), answer.text
            return answer.status_code != 503 and [answer]
        return None

    return eventually(attempt, 120)[0]


if __name__ == "__main__":
    seed = random.randrange(10**6)
    print(f"1,000 jobs and 30 kills, seed {seed}", flush=True)
    with tempfile.TemporaryDirectory() as folder, rigged(folder, **BRISK) as service:
        print("None lost and no stray file:", dict(run_chaos(service, 1000, 30, seed)))
