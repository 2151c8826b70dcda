"""The one way in which loops are compiled."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    """Compile a serial loop that releases the GIL; `clustering.parallel` spreads it over cores.

    numba's own thread pools are avoided: they are unsafe after a fork and under a threaded server.
    """
    return cast(Function, numba.njit(cache=True, nogil=True)(function))
