"""The top of the report: what was found, in words."""

import re
from typing import Any

import numpy as np

from clustering.explanation.wording import counted, joined, percent, shortened
from worker.report.sections.maps import MATRIX_VALUES
from worker.report.subject import Subject

# A card that only names some members says less than one with reasons.
MOST_CARDS, MOST_PLAIN_CARDS, NAMED_MEMBERS = 40, 12, 6
METHOD_PHRASES = {
    "spectral": "Spectral clustering of",
    "correlation": "Correlation clustering of",
    "consensus": "Consensus clustering of",
    "embedding": "An embedding of",
    "distances": "Computed from",
}
KINDS = {
    "table": "a table",
    "distances": "a matrix of distances",
    "similarities": "a matrix of similarities",
    "kernel": "a kernel matrix",
    "edges": "a list of edges",
    "labelings": "several labelings",
}
COST = " The cost is the weight of the evidence that the clusters go against."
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


def opening(subject: Subject) -> dict[str, Any]:
    """The template's values for the page's header and the clusters' cards."""
    known = subject.result | subject.result.get("cost_parts", {})
    figures = [(name, _figure(known[k])) for k, name in FIGURES.items() if known.get(k) is not None]
    shown = subject.clusters[: MOST_CARDS if subject.is_table else MOST_PLAIN_CARDS]
    note = COST if "cost" in known else ""
    return {
        "headline": _headline(subject),
        "lead": f"{METHOD_PHRASES[subject.method]} {KINDS[subject.kind]}.{note}",
        "figures": figures,
        "cards": [_card(subject, cluster) for cluster in shown],
        "remainder": _remainder(subject, len(shown)),
    }


def _remainder(subject: Subject, shown: int) -> str:
    if shown == subject.n_clusters:
        return ""
    share = 1 - sum(cluster["size"] for cluster in subject.clusters[:shown]) / subject.count
    rest = f"The other {percent(share)} of the {subject.noun}s"
    if (largest := subject.clusters[shown]["size"]) == 1:
        return f"{rest} are each alone in a cluster."
    alone = subject.result.get("n_singletons")
    return (
        f"{rest} are in {counted(subject.n_clusters - shown, 'cluster')} of at most "
        f"{counted(largest, subject.noun)}."
    ) + (f" Clusters of one: {alone:,}." if alone else "")


def _headline(subject: Subject) -> str:
    items = counted(subject.count, subject.noun)
    codes = {warning["code"] for warning in subject.result["warnings"]}
    if "no_structure" in codes and subject.result["options"].get("n_clusters") == "auto":
        return f"No clear clusters in {items}"
    if subject.clusters:
        return f"{counted(subject.n_clusters, 'cluster')} in {items}"
    if "embedding" in subject.arrays:
        return f"{items} in {counted(subject.arrays['embedding'].shape[1], 'dimension')}"
    return f"{MATRIX_VALUES[subject.result['output']]}s between {items}"


def _figure(value: Any) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    return f"{value:,.0f}" if value >= 1e5 else f"{value:,.6g}"


def _card(subject: Subject, cluster: dict[str, Any]) -> dict[str, Any]:
    """Its `description` alternates between plain text and the names of columns."""
    label, size = cluster["label"], cluster["size"]
    items, share = counted(size, subject.noun), size / subject.count
    description = cluster.get("description") or _members(subject, label)
    names = [shortened(reason["column"]) for reason in cluster.get("reasons", [])]
    either = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    # A name is followed by a figure in brackets or by a word of the phrase, never by "or" or "and".
    pattern = rf"(?<!\S)({either})(?= (?!or |and ))"
    parts = re.split(pattern, description) if names else [description]
    return {"label": label, "size": items, "share": share, "description": parts}


def _members(subject: Subject, label: int) -> str:
    """With no columns to describe it by, a cluster is known by its most certain members."""
    rows = np.flatnonzero(subject.labels == label)
    if subject.certainty is not None:
        rows = rows[np.argsort(-subject.certainty[rows], kind="stable")]
    names = [shortened(str(name), 24) for name in subject.ids(rows[:NAMED_MEMBERS])]
    more = [f"{len(rows) - len(names):,} more"] if len(rows) > len(names) else []
    return f"Holds {joined(names + more, 'and')}."
