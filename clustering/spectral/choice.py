"""A finished fit."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from clustering.arrays import Floats, Integers
from clustering.distances.metric import Metric
from clustering.graph.nystrom import NystromExtension, inverse_eigenvalues
from clustering.graph.partition import Partition
from clustering.mixture.model import Mixture
from clustering.model.predictors import GraphPredictor, Predictor
from clustering.spectral.evidence import Evidence
from clustering.spectral.stability import stability

# A row is far at this many times the spacing of the sparsest nodes, judged on this many.
FAR, SPACED_NODES = 2.5, 300


@dataclass(frozen=True)
class Choice:
    """A finished fit, before the pass over all the rows."""

    predictor: Predictor
    # The squared distance from the fitted data beyond which a row is far.
    reach: float
    # The cut of the graph that the labels come from or started from.
    partition: Partition
    evidence: Evidence
    # Why the default chose it.
    about: dict[str, Any] = field(default_factory=dict)
    # Whether the data has clusters at all, or None to let their stability say.
    structured: bool | None = None
    # A narrow graph's embedding flatters its own clusters. These cap their stability.
    ceilings: Floats | None = None

    def stability(
        self, embedding: Floats, labels: Integers, numbering: Integers, rng: np.random.Generator
    ) -> Floats:
        """`labels` are the placer's after `numbering`."""
        log_odds = self.predictor.log_odds if isinstance(self.predictor, Mixture) else None
        found = stability(embedding, labels, rng, log_odds)
        if self.ceilings is None:
            return found
        return np.minimum(found, self.ceilings[np.argsort(numbering)[: len(found)]])


def graph_choice(
    metric: Metric, links: NystromExtension, cut: Partition, evidence: Evidence, laplacian: str
) -> Choice:
    gains = inverse_eigenvalues(cut.graph, cut.vectors)
    predictor = GraphPredictor(metric, links, cut.vectors, gains, laplacian, cut.assignment)
    some = links.nodes[:: -(-len(links.nodes) // SPACED_NODES)]
    spacings = metric.nearest(some, links.nodes, min(2, len(links.nodes)))[1][:, -1]
    return Choice(predictor, float(FAR**2 * np.quantile(spacings, 0.99)), cut, evidence)
