"""The caller's own distances between the levels of a column, in the shape that results show."""

from collections import Counter
from itertools import combinations
from math import isclose

from marshmallow import Schema, fields, validate

from clustering.errors import OptionError
from clustering.options.declare import number

MOST_BLOCK_LEVELS = 256
# Sums of larger distances could overflow when they are squared.
LARGEST_DELTA = 1e100


class DeltaBlock(Schema):
    levels = fields.List(
        fields.String(), required=True, validate=validate.Length(1, MOST_BLOCK_LEVELS)
    )
    matrix = fields.List(fields.List(number(0, LARGEST_DELTA)), required=True)


def check_block(column: str, levels: list[str], matrix: list[list[float]]) -> None:
    """Refuse a matrix that is not a dissimilarity between `levels`, naming the cell at fault."""

    def refusal(fault: str) -> OptionError:
        return OptionError("invalid_option", f"delta_blocks: the block of {column!r} {fault}.")

    size = len(levels)
    level, times = Counter(levels).most_common(1)[0]
    if times > 1:
        raise refusal(f"lists the level {level!r} more than once")
    if len(matrix) != size or any(len(row) != size for row in matrix):
        raise refusal(f"has {size} levels, so its matrix must be {size} by {size}")
    for at, level in enumerate(levels):
        if matrix[at][at]:
            raise refusal(f"needs a zero diagonal, but has {matrix[at][at]} at {level!r}")
    for a, b in combinations(range(size), 2):
        if not isclose(matrix[a][b], matrix[b][a], rel_tol=1e-6):
            raise refusal(
                f"is not symmetric: {levels[a]!r} to {levels[b]!r} is {matrix[a][b]},"
                f" but the reverse is {matrix[b][a]}"
            )
