"""What labels a row once the fit is done."""

from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from clustering.affinity.build import ENCODED_ROWS
from clustering.affinity.links import Links, gains_of
from clustering.arrays import Floats, Integers
from clustering.distances.metric import Metric
from clustering.kmeans.assignment import Assignment
from clustering.parallel import blocks, spread
from clustering.refinement.mixture import Mixture
from clustering.reporting import Progress, silent
from clustering.spectral.partition import Partition, as_embedding
from clustering.table.columns import Table
from clustering.trust.evidence import Evidence
from clustering.trust.stability import stability

# A block of a wide table is cut down to about this many cells.
ENCODED_CELLS = 500_000
# A row is far at this many times the spacing of the sparsest nodes, judged on this many.
FAR, SPACED_NODES = 2.5, 300


class Placer(Protocol):
    def place(self, table: Table) -> tuple[Integers, Floats, Floats, Floats]:
        """Each row's label, embedding, confidence, and squared distance from the fitted data."""


@dataclass(frozen=True)
class GraphPlacer:
    """Extends a graph's eigenvectors to any row, and labels it as the nodes were."""

    metric: Metric
    links: Links
    vectors: Floats
    gains: Floats
    laplacian: str
    assignment: Assignment

    def place(self, table: Table) -> tuple[Integers, Floats, Floats, Floats]:
        points = self.metric.encode(table)
        extended, squares = self.links.extend(self.metric, points, self.vectors, self.gains)
        embedding = as_embedding(extended, self.laplacian)
        labels, confidence = self.assignment.label(embedding)
        return labels, embedding, confidence, squares


@dataclass(frozen=True)
class Everyone:
    """Puts every row in one cluster."""

    def place(self, table: Table) -> tuple[Integers, Floats, Floats, Floats]:
        ones = np.ones(table.n_rows, np.float32)
        return np.zeros(table.n_rows, np.int32), ones[:, None], ones, 0 * ones


@dataclass(frozen=True)
class Choice:
    """A finished fit, before the pass over all the rows."""

    placer: Placer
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
        log_odds = self.placer.log_odds if isinstance(self.placer, Mixture) else None
        found = stability(embedding, labels, rng, log_odds)
        if self.ceilings is None:
            return found
        return np.minimum(found, self.ceilings[np.argsort(numbering)[: len(found)]])


def graph_choice(
    metric: Metric, links: Links, cut: Partition, evidence: Evidence, laplacian: str
) -> Choice:
    gains = gains_of(cut.graph, cut.vectors)
    placer = GraphPlacer(metric, links, cut.vectors, gains, laplacian, cut.assignment)
    some = links.nodes[:: -(-len(links.nodes) // SPACED_NODES)]
    spacings = metric.nearest(some, links.nodes, min(2, len(links.nodes)))[1][:, -1]
    return Choice(placer, float(FAR**2 * np.quantile(spacings, 0.99)), cut, evidence)


def place_rows(placer: Placer, table: Table, progress: Progress = silent) -> tuple[Floats, ...]:
    """`placer.place` on a table of any size: the one pass over all the rows."""

    def place(rows: slice) -> tuple[Floats, ...]:
        progress("labelling", 0.6 + 0.3 * rows.start / table.n_rows)
        labels, *numbers = placer.place(table.take(rows))
        return labels.astype(np.int32), *(part.astype(np.float32, order="C") for part in numbers)

    size = int(
        np.clip(ENCODED_CELLS // max(len(table.columns), 1), ENCODED_ROWS // 4, ENCODED_ROWS)
    )
    return tuple(map(np.concatenate, zip(*spread(place, blocks(table.n_rows, size)), strict=True)))
