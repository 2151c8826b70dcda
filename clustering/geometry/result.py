"""What the `embedding` and `distances` methods give, and how much of it they may."""

from dataclasses import dataclass
from typing import Any

from clustering.arrays import Floats
from clustering.errors import LimitError
from clustering.reporting import Notice

# Such a matrix takes 200 MB in memory and about 500 MB as JSON.
MOST_ITEMS = 5000


@dataclass(frozen=True)
class GeometryResult:
    # The coordinates or the matrix, with a row for each item.
    array: Floats
    # What the array is, and how it was made, as plain values.
    about: dict[str, Any]
    warnings: tuple[Notice, ...] = ()


def require_few_items(count: int, instead: str) -> None:
    if count > MOST_ITEMS:
        raise LimitError(
            "matrix_too_large",
            f"This needs a {count:,} by {count:,} matrix, and the limit is {MOST_ITEMS:,} items. "
            + instead,
        )
