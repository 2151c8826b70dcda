"""Shares an API process between keys. Each request has a thread, so slots bound all else."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from threading import Lock, Semaphore

# However many keys there are, each may do this many things at once.
MIN_TURNS = 4


class Bulkhead:
    """An owner may take any free slot, and can always have an equal share. A borrowed slot
    cannot be taken back, so the shares may come on top of `size`."""

    def __init__(self, size: int, owners: Collection[str]) -> None:
        self._size, self._share = size, max(1, size // len(owners))
        self._held: Counter[str] = Counter()
        self._lock = Lock()

    @contextmanager
    def enter(self, owner: str) -> Iterator[bool]:
        """Yields whether there was a slot, without waiting for one."""
        with self._lock:
            admitted = self._held.total() < self._size or self._held[owner] < self._share
            self._held[owner] += admitted
        try:
            yield admitted
        finally:
            with self._lock:
                self._held[owner] -= admitted


class Slots:
    def __init__(self, threads: int, owners: Collection[str]) -> None:
        # A request waits for these, and only behind its own owner's.
        self.working = _turns(threads, owners)
        self.downloading = _turns(threads // 4, owners)
        self.waiting = Bulkhead(threads // 2, owners)
        self.buffering = Bulkhead(threads // 2, owners)
        self.uploading = Bulkhead(threads // 4, owners)
        # Not shared with `waiting`: a wait can be skipped, but a task without a slot is refused.
        self.tasks = Bulkhead(threads // 8, owners)


def _turns(size: int, owners: Collection[str]) -> dict[str, Semaphore]:
    return {owner: Semaphore(max(MIN_TURNS, size // len(owners))) for owner in owners}
