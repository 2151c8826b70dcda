"""Work on every core, with answers that do not depend on how many there are.

Work is cut into blocks of a fixed size and BLAS runs one thread inside each, so every sum is
taken in the same order whatever the number of threads.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import TypeVar

import numpy as np
import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that the controller finds it)
from threadpoolctl import ThreadpoolController

from clustering.machine import available_cores

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# A block of this many float32 cells stays in one core's second-level cache.
CACHED_CELLS = 200_000

# A number of threads, or a function asked at each step, so that a job can give cores back.
Threads = int | Callable[[], int] | None

_threads: ContextVar[Threads] = ContextVar("threads", default=None)
_controller = cache(ThreadpoolController)


@contextmanager
def use_threads(count: Threads = None) -> Iterator[None]:
    """Let the core use `count` threads: by default an enclosing block's, or else every core.

    Outside any such block it uses one.
    """
    token = _threads.set(count or _threads.get() or available_cores())
    try:
        with _controller().limit(limits=1):
            yield
    finally:
        _threads.reset(token)


def parallel_map(work: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
    """Map `work` over `items` on the allowed threads. Calls nested inside run serially."""
    items = list(items)
    allowed = _threads.get() if len(items) > 1 else 1
    threads = min(allowed() if callable(allowed) else allowed or 1, len(items))
    if threads <= 1:
        return [work(item) for item in items]
    with ThreadPoolExecutor(threads, initializer=_threads.set, initargs=(1,)) as pool:
        return list(pool.map(work, items))


def parallel_map_seeded(
    work: Callable[[Item, np.random.Generator], Outcome],
    items: Sequence[Item],
    rng: np.random.Generator,
) -> list[Outcome]:
    """`parallel_map`, with a random stream for each item, so that their timing cannot matter."""
    return parallel_map(lambda pair: work(*pair), zip(items, rng.spawn(len(items)), strict=True))


def blocks(count: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def cached_blocks(count: int, width: int) -> list[slice]:
    """Blocks of rows small enough that `width` numbers for each stay in cache."""
    return blocks(count, max(16, CACHED_CELLS // max(width, 1)))
