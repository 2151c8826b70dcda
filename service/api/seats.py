"""A slow request holds a thread, so each kind gets only some, and quick ones always find one."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import BoundedSemaphore

from flask import current_app


class Row:
    def __init__(self, size: int) -> None:
        self._free = BoundedSemaphore(size)

    @contextmanager
    def take(self) -> Iterator[bool]:
        """Whether there was a seat. It never waits for one."""
        seated = self._free.acquire(blocking=False)
        try:
            yield seated
        finally:
            if seated:
                self._free.release()


class Seats:
    def __init__(self, threads: int) -> None:
        self.waiting = Row(threads // 2)
        self.uploading = Row(threads // 4)
        # Apart from those who wait by choice, since an errand without a seat cannot be answered.
        self.errands = Row(threads // 8)


def seats() -> Seats:
    return current_app.extensions["seats"]
