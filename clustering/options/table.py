"""Options that say how to read an input and how to measure between the rows of a table."""

from collections import Counter
from dataclasses import dataclass
from itertools import combinations
from math import isclose
from typing import Any

from marshmallow import Schema, ValidationError, fields, validate

from clustering.errors import OptionError
from clustering.options.declare import Options, by_column, choice, integer, number, option

DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}
MATRIX_KINDS = ("distances", "similarities", "kernel")
# What a column may be declared as: a key of `data.column_types.COLUMN_TYPES`, or "ignore".
TYPE_NAMES = ("numeric", "categorical", "ordinal", "datetime", "ignore")
TABLE_KIND = ("table",)
ASSOCIATION = ("association",)
# The distances that are a convex combination of a numeric and a categorical block.
TWO_BLOCKS = ("association", "hamming_euclidean")
# Weights are ratios. Past this, the lighter column is lost in rounding.
LARGEST_WEIGHT = 1e6
MOST_BLOCK_LEVELS = 256
# Sums of larger distances could overflow when they are squared.
LARGEST_DELTA = 1e100


def _require_codec(name: str) -> None:
    try:
        b"a".decode(name, "ignore")
    except (LookupError, ValueError):
        raise ValidationError(f"{name!r} is no encoding; cp1250 and shift_jis are.") from None


@dataclass(frozen=True, kw_only=True)
class ReadingOptions(Options):
    """These settle what a file leaves open. Most files need none."""

    header: bool | None = option(
        fields.Boolean(), None, "Whether the first row names the columns; judged unless given."
    )
    delimiter: str | None = option(
        choice(*DELIMITERS), None, "What parts the cells of a text file; sniffed unless given."
    )
    encoding: str | None = option(
        fields.String(validate=_require_codec),
        None,
        "The encoding of a text file that is not UTF-8, UTF-16 or Windows-1252, such as cp1250.",
    )
    sheet: str | None = option(
        fields.String(), None, "The sheet of a workbook to read; else its first table."
    )
    decimal_mark: str | None = option(
        choice("point", "comma"),
        None,
        "The decimal mark, for numbers such as 1.234 that read both ways.",
        kind=("table", "edges", "distances", "similarities", "kernel"),
    )
    day_first: bool | None = option(
        fields.Boolean(),
        None,
        "Whether the day comes first, for dates such as 01/02/2024 that read both ways.",
        kind=("table",),
    )


class DeltaBlock(Schema):
    # The caller's own distances between the levels of a column, in the shape that results show.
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


@dataclass(frozen=True, kw_only=True)
class CommonOptions(ReadingOptions):
    seed: int = option(integer(0, 2**63 - 1), 0, "The same seed gives the same answer.")
    id_column: str | None = option(
        fields.String(),
        None,
        "The column that names each row. Without one, ids count rows from 0.",
        kind=("table", "labelings", *MATRIX_KINDS),
    )


@dataclass(frozen=True, kw_only=True)
class TableOptions(CommonOptions):
    column_types: dict[str, str] | None = option(
        by_column(choice(*TYPE_NAMES)), None, "Types that override inference.", kind=TABLE_KIND
    )
    level_order: dict[str, list[str]] | None = option(
        by_column(fields.List(fields.String())),
        None,
        "The levels of each ordinal column, lowest first.",
        kind=TABLE_KIND,
    )
    column_weights: dict[str, float] | None = option(
        by_column(number(0, LARGEST_WEIGHT)),
        None,
        "How much each named column counts; the others count 1, and 0 leaves a column out.",
        kind=TABLE_KIND,
    )
    distance: str = option(
        choice("auto", "association", "hamming_euclidean", "gower"),
        "auto",
        "How rows are compared.",
        kind=TABLE_KIND,
    )
    numeric_distance: str | None = option(
        choice("mahalanobis", "standardised", "range_scaled", "raw", "cosine"),
        None,
        "How numbers are compared: mahalanobis for association and raw for hamming_euclidean,"
        " unless given.",
        distance=TWO_BLOCKS,
    )
    categorical_weight: float | None = option(
        number(0, 1),
        None,
        "The share of the distance given to the categorical columns. Unless given, association"
        " takes 0.25 and hamming_euclidean searches for it.",
        distance=TWO_BLOCKS,
    )
    delta: str = option(
        choice("tvd", "gifi_chi2", "matching", "eskin", "iof", "of", "lin"),
        "tvd",
        "How the levels of a categorical column are compared.",
        distance=ASSOCIATION,
    )
    delta_blocks: dict[str, dict[str, Any]] | None = option(
        by_column(fields.Nested(DeltaBlock)),
        None,
        "Your own distances between the levels of the named columns, used as they are.",
        distance=ASSOCIATION,
    )
    scale_blocks: bool = option(
        fields.Boolean(),
        True,
        "Divide the numeric and the categorical distance by their means before combining them.",
        distance=ASSOCIATION,
    )
    interaction: bool = option(
        fields.Boolean(),
        True,
        "Also set levels apart by how well the numeric columns separate them.",
        distance=ASSOCIATION,
    )
    prop_nn: float = option(
        number(0, 1, above=True),
        0.1,
        "The share of two levels' rows that vote in the interaction.",
        interaction=(True,),
    )
    interaction_rule: str = option(
        choice("prior_corrected", "posterior"),
        "prior_corrected",
        "Whether the interaction's vote allows for the sizes of the two levels.",
        interaction=(True,),
    )

    def check(self) -> None:
        super().check()
        for name, block in (self.delta_blocks or {}).items():
            check_block(name, block["levels"], block["matrix"])

    def named_columns(self) -> list[str]:
        """Every column that an option names, each of which the table must have."""
        naming = (self.column_types, self.level_order, self.column_weights, self.delta_blocks)
        names = [name for by_name in naming for name in by_name or {}]
        return [*names, self.id_column] if self.id_column else names

    def declared_types(self) -> dict[str, str]:
        return dict.fromkeys(self.level_order or (), "ordinal") | (self.column_types or {})

    def weight_of(self, column: str) -> float:
        return (self.column_weights or {}).get(column, 1.0)
