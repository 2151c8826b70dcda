"""How a command fails: one line on standard error, and an exit code that tells the kind."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from clustering.errors import InputError
from service.cli.summary import printable
from worker.problems import problem_for
from worker.settings import SettingError

BAD_INPUT, BAD_USAGE, PAST_LIMIT, NO_SERVICE, CANNOT_WRITE, INTERRUPTED = 1, 2, 3, 4, 5, 130
EXIT_CODES = (
    "Exit codes: 0 done, 1 bad input, 2 bad usage or option, 3 past a limit, 4 the service is "
    "away or refuses, 5 a file cannot be read or written, 130 interrupted."
)
BY_STATUS = {400: BAD_INPUT, 422: BAD_INPUT, 413: PAST_LIMIT}
OPTION_FAULTS = ("_option", "unknown_method", "unknown_kind", "unknown_column", "unknown_sheet")


class Failure(click.ClickException):
    def __init__(self, message: str, exit_code: int) -> None:
        super().__init__(printable(message))
        self.exit_code = exit_code  # type: ignore[misc]


def failure_for(problem: dict[str, Any]) -> Failure:
    """A problem gives the same exit code whether the job ran here or on a service."""
    is_option_fault = str(problem.get("code")).endswith(OPTION_FAULTS)
    code = BAD_USAGE if is_option_fault else BY_STATUS.get(problem["status"], NO_SERVICE)
    return Failure(problem["detail"], code)


@contextmanager
def plain_failures() -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError) as error:
        raise failure_for(problem_for(error)) from None
    except SettingError as error:
        raise Failure(str(error), BAD_USAGE) from None
    except BrokenPipeError:
        raise
    except OSError as error:
        raise Failure(str(error), CANNOT_WRITE) from None
    except KeyboardInterrupt:
        raise Failure("Interrupted.", INTERRUPTED) from None
