"""A slow request holds a thread, so each kind gets only some, and quick ones always find one."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import BoundedSemaphore

from flask import current_app


class Bulkhead:
    def __init__(self, size: int) -> None:
        self._free = BoundedSemaphore(size)

    @contextmanager
    def enter(self) -> Iterator[bool]:
        """Whether a slot was free. It never waits for one."""
        admitted = self._free.acquire(blocking=False)
        try:
            yield admitted
        finally:
            if admitted:
                self._free.release()


class ConcurrencyLimits:
    def __init__(self, threads: int) -> None:
        self.waiting = Bulkhead(threads // 2)
        self.uploading = Bulkhead(threads // 4)
        # Apart from those who wait by choice, since a task without a slot cannot be answered.
        self.tasks = Bulkhead(threads // 8)


def concurrency() -> ConcurrencyLimits:
    return current_app.extensions["concurrency"]
