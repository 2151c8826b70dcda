"""The one choice among candidate clusterings, and so of their number. It sees only scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import Any, Self, TypeVar

from clustering.arrays import Integers
from clustering.graph.partition import Partition
from clustering.spectral.evidence import Evidence

# A candidate displaces a better-fitting one whose cut is this many times its own.
CUT_RATIO = 2


@dataclass(frozen=True, kw_only=True)
class Scores:
    # Higher is better: the evidence for its number of clusters, or a graph's modularity.
    fit: float = 0.0
    # Its normalised cut of the graph of near neighbours, where there is such a graph.
    cut: float = inf
    # Whether a graph falls into just these clusters, as that of evenly spread data would not.
    separated: bool = False
    # Whether it is known to follow something other than clusters, such as one column's levels.
    spurious: bool = False
    # What a mixture with as many clusters gains over one cluster, in nats a row.
    gain: float | None = None


@dataclass(frozen=True, kw_only=True)
class Candidate:
    n_clusters: int
    # For each row of the sample, or each node of a given graph.
    labels: Integers
    scores: Scores
    # The spectral cut that the labels come from, or started from.
    partition: Partition
    # How its family scored each number of clusters.
    evidence: Evidence

    def scored(self, **scores: Any) -> Self:
        return replace(self, scores=replace(self.scores, **scores))


AnyCandidate = TypeVar("AnyCandidate", bound=Candidate)


def select(candidates: Sequence[AnyCandidate]) -> AnyCandidate:
    """The finest clustering that is separated, or else the best fit. Ties go to the earliest."""
    sound = [one for one in candidates if not one.scores.spurious] or candidates
    winners = [
        _best_of_one_size([one for one in sound if one.n_clusters == n_clusters])
        for n_clusters in dict.fromkeys(one.n_clusters for one in sound)
    ]
    if separated := [one for one in winners if one.scores.separated]:
        return max(separated, key=lambda one: one.n_clusters)
    return max(winners, key=lambda one: one.scores.fit)


def _best_of_one_size(rivals: Sequence[AnyCandidate]) -> AnyCandidate:
    """The best fit, unless it cuts through dense regions that a rival goes round."""
    fittest = max(rivals, key=lambda one: one.scores.fit)
    cleanest = min(rivals, key=lambda one: one.scores.cut)
    return cleanest if fittest.scores.cut > CUT_RATIO * cleanest.scores.cut else fittest
