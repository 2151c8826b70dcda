"""The evidence for each number of clusters."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from clustering.arrays import Floats

MOST_AUTO_CLUSTERS = 40
# A gap is decisive when the next eigenvalue is this many times the last. Evenly spread data gives
# ratios up to 4, since the eigenvalues of a line grow as 1, 4, 9.
DECISIVE_GAP = np.log(6)
# Eigenvalues are measured from this, so that rounding near zero makes no gap.
ZERO = 2e-5
RUNNERS_UP = 3


@dataclass(frozen=True)
class Evidence:
    # What the scores measure.
    measure: str
    # For each number of clusters tried; higher is better.
    scores: dict[int, float]
    # Whether some eigenvalue is far above the one before it.
    decisive: bool = False

    @property
    def ranking(self) -> list[int]:
        return sorted(self.scores, key=lambda count: -self.scores[count])

    @property
    def best(self) -> int:
        return self.ranking[0]

    def about(self, chosen: int) -> dict[str, Any]:
        scores = [{"n_clusters": k, "score": round(score, 4)} for k, score in self.scores.items()]
        others = [count for count in self.ranking if count != chosen]
        return {"k_measure": self.measure, "k_evidence": scores, "runners_up": others[:RUNNERS_UP]}


def most_clusters(n_items: int) -> int:
    """The largest automatic k: a cluster of a few items is no finding."""
    return int(np.clip(n_items // 3, 2, MOST_AUTO_CLUSTERS))


def pairs_needed(n_clusters: int | str, n_nodes: int) -> int:
    return (n_clusters if isinstance(n_clusters, int) else most_clusters(n_nodes)) + 1


def eigengaps(eigenvalues: Floats, normalised: bool = True) -> Evidence:
    """For each k, the logarithm of eigenvalue k + 1 over eigenvalue k.

    Under a wide kernel, normalised eigenvalues crowd towards 1, so there their odds are compared.
    """
    if normalised:
        rest = 1 - eigenvalues
        # Those that explain a tenth as much as the first that is not trivial are all noise.
        odds = (eigenvalues + ZERO) / np.maximum(rest, max(rest[1:2].sum() / 10, ZERO))
    else:
        odds = eigenvalues + (ZERO * eigenvalues[-1] or 1)
    scores = dict(enumerate(np.diff(np.log(odds))[1:].tolist(), start=2))
    plain = np.diff(np.log(eigenvalues[1:] + (ZERO if normalised else odds[0])))
    return Evidence("eigengap", scores or {len(odds): 0.0}, bool((plain > DECISIVE_GAP).any()))
