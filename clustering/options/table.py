"""Options that say how to read a table and how to measure between its rows."""

from dataclasses import dataclass

from marshmallow import fields

from clustering.options.declare import Options, by_column, choice, integer, number, option

COLUMN_TYPES = ("numeric", "categorical", "ordinal", "datetime", "ignore")
TABLE = ("table",)
ASSOCIATION = ("association",)


@dataclass(frozen=True, kw_only=True)
class CommonOptions(Options):
    seed: int = option(integer(0, 2**63 - 1), 0, "The same seed gives the same answer.")
    id_column: str | None = option(
        fields.String(),
        None,
        "The column that names each row. Without one, ids count rows from 0.",
        kind=("table", "labelings", "distances", "similarities", "kernel"),
    )


@dataclass(frozen=True, kw_only=True)
class TableOptions(CommonOptions):
    column_types: dict[str, str] | None = option(
        by_column(choice(*COLUMN_TYPES)), None, "Types that override inference.", kind=TABLE
    )
    level_order: dict[str, list[str]] | None = option(
        by_column(fields.List(fields.String())),
        None,
        "The levels of each ordinal column, lowest first.",
        kind=TABLE,
    )
    distance: str = option(
        choice("auto", "association"), "auto", "How rows are compared.", kind=TABLE
    )
    categorical_weight: float | None = option(
        number(0, 1),
        None,
        "The share of the distance given to the categorical columns; 0.25 unless given.",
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
