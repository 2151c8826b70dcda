"""What a report is made of. Every string here is plain text, which the template escapes."""

from collections.abc import Sequence
from dataclasses import dataclass

# Petroff's sequence (2021), made to stay distinct under colour blindness, with its greys last.
# Colours repeat after ten, so a cluster's number always goes with its colour.
PALETTE = (
    *("#3f90da", "#ffa90e", "#bd1f01", "#832db6", "#92dadd"),
    *("#a96b59", "#e76300", "#b9ac70", "#94a4a2", "#717581"),
)
DARK = ("#bd1f01", "#832db6", "#a96b59", "#717581")
INK, QUIET, PALE, NEUTRAL = "#1c2430", "#586273", "#dde2e9", "#8892a1"


def colour(label: int | None) -> str:
    """A cluster's colour. None stands for all the rows."""
    return NEUTRAL if label is None else PALETTE[label % len(PALETTE)]


def ink_on(label: int) -> str:
    return "white" if colour(label) in DARK else "black"


@dataclass(frozen=True)
class Badge:
    """A cell that names a cluster."""

    label: int


@dataclass(frozen=True)
class Bar:
    """A cell that shows a share, in a cluster's colour."""

    share: float
    text: str
    label: int | None = None


@dataclass(frozen=True)
class Tint:
    """A narrow cell that shows a share by the depth of a cluster's colour."""

    share: float
    label: int | None


Cell = str | Badge | Bar | Tint


@dataclass(frozen=True)
class DataTable:
    header: Sequence[Cell]
    rows: Sequence[Sequence[Cell]]


@dataclass(frozen=True)
class Panel:
    title: str
    # A table, or a picture as a data URL.
    content: DataTable | str
    caption: str = ""
    wide: bool = False


@dataclass(frozen=True)
class Section:
    """Left out of the page when it has no panels."""

    title: str
    panels: Sequence[Panel]
    lead: str = ""
