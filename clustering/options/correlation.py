"""Options of correlation and consensus clustering."""

from dataclasses import dataclass

from marshmallow import fields

from clustering.errors import OptionError
from clustering.options.declare import NameOr, by_column, choice, integer, number, option
from clustering.options.table import LARGEST_WEIGHT, TableOptions

MULTILEVEL = ("multilevel",)


@dataclass(frozen=True, kw_only=True)
class CorrelationOptions(TableOptions):
    n_clusters: int | str = option(
        NameOr(("auto",), integer(1)), "auto", "Always 'auto': the evidence settles the number."
    )
    threshold: float | None = option(
        number(),
        None,
        "Pairs this close or closer weigh +1, and all others -1. A table or distances need it.",
        kind=("table", "distances", "similarities"),
    )
    probabilities: bool = option(
        fields.Boolean(),
        False,
        "Read each weight or similarity as the probability that its pair belongs together.",
        kind=("edges", "similarities"),
    )
    absent_pairs: str | float = option(
        NameOr(("neutral", "repel"), number(0, LARGEST_WEIGHT)),
        "neutral",
        "What it costs to put together a pair that is not listed: nothing, 1, or this number.",
        kind=("edges",),
    )
    symmetrise: bool = option(
        fields.Boolean(),
        False,
        "Average a matrix with its transpose, however much they differ.",
        kind=("similarities", "distances"),
    )
    solver: str = option(
        choice("multilevel", "pivot"),
        "multilevel",
        "The search. Random pivot is a baseline, fit only for evidence on every pair.",
    )
    effort: int = option(
        integer(1, 1000), 1, "How long to go on once the search stops gaining.", solver=MULTILEVEL
    )
    exact_seconds: float = option(
        number(0, 3600),
        2.0,
        "The time allowed for proving a small input's optimum; 0 skips the proof.",
        solver=MULTILEVEL,
    )

    @property
    def repulsion(self) -> float:
        """The cost of putting together a pair that is not listed."""
        if isinstance(self.absent_pairs, str):
            return float(self.absent_pairs == "repel")
        return self.absent_pairs

    def check(self) -> None:
        super().check()
        if self.n_clusters != "auto":
            raise OptionError(
                "invalid_option",
                "n_clusters: correlation clustering finds the number of clusters itself. "
                "Leave it out, or use the method 'spectral'.",
            )
        if self.kind in ("table", "distances") and (self.threshold is None or self.threshold < 0):
            raise OptionError(
                "invalid_option",
                f"threshold: the kind {self.kind!r} needs a distance of 0 or more, "
                "within which a pair belongs together.",
            )
        if self.probabilities and self.threshold is not None:
            raise OptionError(
                "unused_option", "probabilities would be ignored: threshold sets the weights."
            )


@dataclass(frozen=True, kw_only=True)
class ConsensusOptions(TableOptions):
    n_clusters: int | str = option(
        NameOr(("auto",), integer(1)), "auto", "The number of clusters, or 'auto' to find it."
    )
    weights: dict[str, float] | None = option(
        by_column(number(0, LARGEST_WEIGHT)),
        None,
        "How much each named labeling counts; the others count 1.",
        kind=("labelings",),
    )
    n_runs: int = option(
        integer(2, 200), 10, "How many spectral clusterings to merge.", kind=("table",)
    )
