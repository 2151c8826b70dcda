"""The top of the report: what was found, in words."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from clustering.explanation.wording import counted, joined, percent, shortened, spoken
from worker.report.subject import Subject

MOST_CARDS, NAMED_MEMBERS = 24, 6
METHODS = {
    "spectral": "Spectral clustering of",
    "correlation": "Correlation clustering of",
    "consensus": "The consensus of",
    "embedding": "Coordinates from",
    "distances": "Every pair, from",
}
KINDS = {
    "table": "a table",
    "distances": "a matrix of distances",
    "similarities": "a matrix of similarities",
    "kernel": "a kernel matrix",
    "edges": "a list of edges",
    "labelings": "several clusterings",
}
# The members of a result that are worth a headline, when it has them.
FIGURES = {
    "cost": "Cost",
    "lower_bound": "No clustering costs less than",
    "negative_type": "Of negative type",
}


@dataclass(frozen=True)
class Card:
    label: int
    size: str
    share: float
    description: str


@dataclass(frozen=True)
class Opening:
    headline: str
    lead: str
    figures: list[tuple[str, str]]
    cards: list[Card]
    remainder: str


def opening(subject: Subject) -> Opening:
    result, rest = subject.result, subject.clusters[MOST_CARDS:]
    figures = [(name, _figure(result[key])) for key, name in FIGURES.items() if key in result]
    remainder = ""
    if rest:
        share = sum(cluster["size"] for cluster in rest) / subject.count
        remainder = (
            f"The other {percent(share)} of the {subject.noun}s are in "
            f"{counted(len(rest), 'smaller cluster')}, of at most "
            f"{counted(rest[0]['size'], subject.noun)}."
        )
    return Opening(
        _headline(subject),
        f"{METHODS[subject.method]} {KINDS[subject.kind]}.",
        figures,
        [_card(subject, cluster) for cluster in subject.clusters[:MOST_CARDS]],
        remainder,
    )


def _headline(subject: Subject) -> str:
    items = counted(subject.count, subject.noun)
    if subject.clusters:
        return f"{counted(len(subject.clusters), 'cluster')} in {items}"
    if "embedding" in subject.arrays:
        return f"{items} in {counted(subject.arrays['embedding'].shape[1], 'dimension')}"
    return f"The pairwise matrix of {items}"


def _figure(value: Any) -> str:
    return ("Yes" if value else "No") if isinstance(value, bool) else spoken(value, 1)


def _card(subject: Subject, cluster: dict[str, Any]) -> Card:
    label, size = cluster["label"], cluster["size"]
    description = cluster.get("description") or _members(subject, label)
    return Card(label, counted(size, subject.noun), size / subject.count, description)


def _members(subject: Subject, label: int) -> str:
    """With no columns to describe it by, a cluster is known by its surest members."""
    rows = np.flatnonzero(subject.labels == label)
    if subject.sureness is not None:
        rows = rows[np.argsort(-subject.sureness[rows], kind="stable")]
    names = [shortened(str(name), 24) for name in subject.ids(rows[:NAMED_MEMBERS])]
    more = [f"{len(rows) - len(names):,} more"] if len(rows) > len(names) else []
    return f"Holds {joined(names + more, 'and')}."
