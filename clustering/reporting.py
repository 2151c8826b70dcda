"""How the core talks back: coded warnings in results, and one progress callback."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from difflib import get_close_matches

# Called with the stage's name and the share of the whole work that is done.
Progress = Callable[[str, float], None]


@dataclass(frozen=True)
class Notice:
    """A warning: `code` is for programs and stays stable, `message` is for people."""

    code: str
    message: str


def silent(stage: str, done: float) -> None:
    """The progress callback of a caller who is not watching."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the known name nearest to a mistyped one."""
    names = list(known)
    nearest = get_close_matches(word, names, n=1, cutoff=0.6)
    return f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from {listing(names, 30)}."


def listing(names: Iterable[object], most: int = 8) -> str:
    """Quoted names for a message, cut short so that a wide table cannot flood it."""
    quoted = [repr(name) for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest
