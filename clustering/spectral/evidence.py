"""The evidence for each number of clusters, and that which a spectrum gives."""

from dataclasses import dataclass

import numpy as np

from clustering.graph.laplacian import Spectrum

MOST_AUTO_CLUSTERS = 40
# An eigengap is decisive when the next eigenvalue is this many times the last. Evenly spread data
# gives ratios up to 4, since the eigenvalues of a line grow as 1, 4, 9.
DECISIVE_GAP = np.log(6)
# This is added to each eigenvalue, so that rounding near zero makes no eigengap.
EIGENVALUE_FLOOR = 2e-5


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
        return sorted(self.scores, key=lambda n_clusters: -self.scores[n_clusters])

    @property
    def best(self) -> int:
        return self.ranking[0]


def most_clusters(n_items: int) -> int:
    """The largest automatic k: a cluster of a few items is no finding."""
    return int(np.clip(n_items // 3, 2, MOST_AUTO_CLUSTERS))


def eigenpairs_needed(n_clusters: int | str, n_items: int) -> int:
    return (n_clusters if isinstance(n_clusters, int) else most_clusters(n_items)) + 1


def eigengaps(spectrum: Spectrum) -> Evidence:
    """For each k, the logarithm of eigenvalue k + 1 over eigenvalue k.

    Under a wide kernel, normalised eigenvalues crowd towards 1, so there their odds are compared.
    """
    values, floor = spectrum.eigenvalues, EIGENVALUE_FLOOR
    if spectrum.is_normalised:
        rest = 1 - values
        # Those that explain a tenth as much as the first that is not trivial are all noise.
        odds = (values + floor) / np.maximum(rest, max(float(rest[1:2].sum()) / 10, floor))
    else:
        floor = floor * values[-1] or 1
        odds = values + floor
    scores = dict(enumerate(np.diff(np.log(odds))[1:].tolist(), start=2))
    decisive = (np.diff(np.log(values[1:] + floor)) > DECISIVE_GAP).any()
    return Evidence("eigengap", scores or {len(odds): 0.0}, bool(decisive))
