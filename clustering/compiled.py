"""The one way in which loops are compiled."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    """Compile a serial loop that releases the GIL; `clustering.parallel` spreads it over cores.

    numba's own thread pools are avoided: they are unsafe after a fork and under a threaded server.
    A function that a kernel calls takes numba's `register_jitable` instead.
    """

    @cache
    def compiled() -> Any:
        # Imported at the first call, which a small job may never make.
        import numba

        return numba.njit(cache=True, nogil=True)(function)

    return cast(Function, lambda *arguments: compiled()(*arguments))
