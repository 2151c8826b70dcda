"""The top of the report: what was found, in words."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from clustering.explanation.wording import counted, joined, percent, shortened, spoken
from worker.report.subject import Subject

# A card that only names some members says less than one with reasons.
MOST_CARDS, MOST_PLAIN_CARDS, NAMED_MEMBERS = 24, 12, 6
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
    "positive_cut": "For parting alike pairs",
    "negative_within": "For joining unlike pairs",
    "lower_bound": "No clustering costs less than",
    "optimal": "Proved the best",
    "exact": "Exact",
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
    known = subject.result | subject.result.get("cost_parts", {})
    figures = [(name, _figure(known[k])) for k, name in FIGURES.items() if known.get(k) is not None]
    shown = subject.clusters[: MOST_CARDS if subject.kind == "table" else MOST_PLAIN_CARDS]
    return Opening(
        _headline(subject),
        f"{METHODS[subject.method]} {KINDS[subject.kind]}.",
        figures,
        [_card(subject, cluster) for cluster in shown],
        _remainder(subject, len(shown)),
    )


def _remainder(subject: Subject, shown: int) -> str:
    if shown == subject.n_clusters:
        return ""
    share = 1 - sum(cluster["size"] for cluster in subject.clusters[:shown]) / subject.count
    alone = subject.result.get("n_singletons")
    return (
        f"The other {percent(share)} of the {subject.noun}s are in "
        f"{counted(subject.n_clusters - shown, 'cluster')} of at most "
        f"{counted(subject.clusters[shown]['size'], subject.noun)}."
    ) + (f" Clusters of one: {alone:,}." if alone else "")


def _headline(subject: Subject) -> str:
    items = counted(subject.count, subject.noun)
    if subject.clusters:
        return f"{counted(subject.n_clusters, 'cluster')} in {items}"
    if "embedding" in subject.arrays:
        return f"{items} in {counted(subject.arrays['embedding'].shape[1], 'dimension')}"
    return f"The pairwise matrix of {items}"


def _figure(value: Any) -> str:
    return ("Yes" if value else "No") if isinstance(value, bool) else spoken(value, 10)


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
