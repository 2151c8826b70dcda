"""What the core refuses. Messages are written for the caller and name the cause."""


class InputError(ValueError):
    """The data cannot give an answer as it stands."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        return type(self), (self.code, str(self))


class OptionError(InputError):
    """An option is unknown, out of range, or at odds with another or with the data."""


class LimitError(InputError):
    """The input is past a stated limit."""
