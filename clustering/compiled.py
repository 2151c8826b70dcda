"""The one way in which loops are compiled."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    """Compile a serial loop that releases the GIL; `clustering.parallel` spreads it over cores.

    numba's own thread pools are avoided: they are unsafe after a fork and under a threaded server.
    """
    return cast(Function, _Kernel(function))


class _Kernel:
    """Imports numba at the first call, which a small job may never make."""

    def __init__(self, function: Callable[..., object]) -> None:
        self._function = function

    def __call__(self, *arguments: object) -> object:
        return self._compiled(*arguments)

    @cached_property
    def _compiled(self) -> Any:
        import numba

        return numba.njit(cache=True, nogil=True)(self._function)

    @property
    def _numba_type_(self) -> object:
        """What numba reads when one kernel calls another."""
        return self._compiled._numba_type_
