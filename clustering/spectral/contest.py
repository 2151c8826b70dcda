"""Weighs narrow and wide kernels without labels, and says what it chose.

Wide kernels find compact clusters, and suit most tables. Narrow ones follow any shape, but are
misled by noise and by the gaps between categories. So the compact answer stands unless it cuts
through dense regions that a narrow graph can go round.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from clustering.arrays import Integers
from clustering.data.distinct import DistinctRows
from clustering.distances.auto import AutoMetric, column_weights, fit_auto
from clustering.distances.metric import Metric
from clustering.graph.build import EXACT_ROWS, ROWS_PER_LANDMARK, draw, is_exact
from clustering.graph.local import NEIGHBOURS
from clustering.graph.objectives import normalised_cut
from clustering.graph.partition import Partition
from clustering.mixture.em import STEPS, EMResult
from clustering.mixture.split_merge import add_outlier_clusters, split_merge
from clustering.model.predictors import predict_in_blocks
from clustering.options.spectral import SpectralOptions
from clustering.parallel import parallel_map_seeded
from clustering.spectral.candidates import Candidate, Drafter, valleys
from clustering.spectral.choice import Choice, graph_choice
from clustering.spectral.compact import Mixtures
from clustering.spectral.evidence import Evidence, pairs_needed
from clustering.spectral.gaps import gapless, parted_share
from clustering.spectral.valleys import isolation

# A wide kernel links every pair, so it sees this many rows, or this many for each cluster.
WIDE_ROWS, WIDE_ROWS_PER_CLUSTER = 1000, 15
LANDMARKS_PER_CLUSTER = 5
# Neighbours and mixtures mean little in a table with no more rows than this.
FEW_ROWS = NEIGHBOURS + 5
# With so few columns neighbours are cheap, and up to this many rows are too few to draw thin
# shapes with landmarks.
SPATIAL_COLUMNS, SPATIAL_ROWS = 3, 6000
# The narrow graph wins when the compact clusters' normalised cut is this many times its own.
CUT_RATIO = 2
# Chance gaps in evenly spread data stay below this ratio.
CLEAR_CUT_RATIO = 5
# Categories always leave gaps, and chance leaves them on a line. There, a narrow graph's eigengap
# must be this large.
STARK_GAP, LINE_GAP = np.log(50), np.log(15)
# Beside categories, it must part this share of the rows from most with the same ones.
PARTED_SHARE = 0.05
# A cut that leaves all but this share of the rows together has found only outliers.
OUTLYING_SHARE = 0.005


@dataclass(frozen=True)
class Entry:
    """One candidate's answer."""

    candidate: Candidate
    partition: Partition
    # The mixture that started from the partition.
    fit: EMResult | None = None


class Contest:
    """The candidates for one table, which share a sample and are cut at any number of clusters."""

    def __init__(
        self, rows: DistinctRows, metric: Metric, options: SpectralOptions, rng: np.random.Generator
    ) -> None:
        size, total = rows.table.n_rows, int(rows.sample_weight.sum())
        pairs = pairs_needed(options.n_clusters, total)
        landmarks = max(options.n_landmarks, LANDMARKS_PER_CLUSTER * pairs)
        self.is_spatial = len(rows.table.columns) <= SPATIAL_COLUMNS
        exact = is_exact(rows, options, SPATIAL_ROWS if self.is_spatial else EXACT_ROWS)
        sample = draw(rows, metric, size if exact else landmarks * ROWS_PER_LANDMARK, rng)
        few = sample.fewer(max(WIDE_ROWS, WIDE_ROWS_PER_CLUSTER * pairs), rng)
        enough = max(FEW_ROWS, 2 * pairs)

        self.rng, self.sample, self.most = rng, sample, min(pairs - 1, sample.table.n_rows)
        smooth, self.categories = gapless(sample.table, metric)
        self._assign, self.mixtures = options.assign, None
        if total > enough:
            own = smooth if isinstance(smooth, AutoMetric) else fit_auto(sample.table, options, rng)
            weights = column_weights(rows.table, options)
            self.mixtures = Mixtures(own, sample, few, rng, weights if np.ptp(weights) else None)
        # A mixture would undo whatever the caller asked for by name, so then it only judges.
        named = (options.laplacian, options.assign) != ("symmetric", "kmeans")
        named = named or not isinstance(metric, AutoMetric)
        self._refines = self.mixtures is not None and not named
        self._may_grow = options.n_clusters == "auto"
        drafter = Drafter(options.laplacian, pairs, rng)
        self.wide = drafter.wide(metric, few, as_starts=self._refines)
        self.narrow = []
        if smooth is not metric:
            sample = replace(sample, points=smooth.encode(sample.table))
        is_line = self._refines and np.count_nonzero(sample.points.any(axis=0)) == 1
        # The eigengap that means nothing in this table.
        self.idle_gap = STARK_GAP if self.categories is not None else LINE_GAP * is_line
        if size > enough:
            # Beside categories only a stark gap counts, and one width is enough to see that.
            only = None if self.categories is None else "medium"
            self.narrow = drafter.narrow(smooth, sample, None if exact else landmarks, only)

    def at(self, count: int, compact_only: bool = False) -> Choice:
        found = [*self.wide, *([self.clearest(count)] if self.narrow else [])]
        entries = parallel_map_seeded(partial(self._enter, count), found, self.rng)
        fitted = [(entry.fit.log_likelihood, at) for at, entry in enumerate(entries) if entry.fit]
        winner = entries[max(fitted)[1] if fitted else 0]
        structured = None
        if self.mixtures:
            if self._refines and winner.fit:
                winner = replace(winner, fit=split_merge(self.mixtures.em, winner.fit))
            structured = self.mixtures.has_structure(winner.fit, self.categories is not None)
        cuts, ceilings = {}, None
        if self.narrow and not compact_only:
            narrow, labels = found[-1], entries[-1].partition.labels
            own = normalised_cut(narrow.graph, labels)
            compact = normalised_cut(narrow.graph, narrow.on_nodes(self._labels(winner)))
            cuts = {"narrow": own, "compact": compact}
            if compact > CUT_RATIO * own and self._is_credible(narrow, labels, count):
                winner = replace(entries[-1], fit=None)
                finer = narrow.rough_labels(count + 1, self.rng)
                ceilings = isolation(narrow.graph, labels, finer)
                structured = structured or compact > CLEAR_CUT_RATIO * own
                structured = structured or bool(valleys(self.narrow, count, count, self.rng))
            if not self.idle_gap and any(one.evidence.decisive for one in self.narrow):
                structured = True
        if self._may_grow and self.mixtures and self._refines and winner.fit:
            winner = replace(winner, fit=add_outlier_clusters(self.mixtures.em, winner.fit))
        about = _describe(winner, bool(winner.fit and self._refines), entries) | {"cuts": cuts}
        return replace(self._choice(winner), about=about, structured=structured, ceilings=ceilings)

    def clearest(self, count: int) -> Candidate:
        return max(self.narrow, key=lambda found: found.gap(count))

    def gaps(self) -> Evidence:
        """For each k, the largest eigengap of any narrow graph."""
        found = self.narrow or self.wide
        counts = found[0].evidence.scores
        return Evidence("eigengap", {k: max(one.gap(k) for one in found) for k in counts})

    def _enter(self, count: int, found: Candidate, rng: np.random.Generator) -> Entry:
        parts = found.cut(count, rng, self._assign)
        if not self.mixtures or len(np.unique(parts.labels)) < count:
            return Entry(found, parts)
        fit = self.mixtures.refine(found, parts.labels, count, STEPS if self._refines else 1)
        return Entry(found, parts, None if fit.has_empty_cluster else fit)

    def _labels(self, entry: Entry) -> Integers:
        """A compact entry's labels for the whole sample."""
        if entry.fit and self._refines:
            return entry.fit.labels
        if len(entry.candidate.nodes) == self.sample.table.n_rows:
            return entry.partition.labels[entry.candidate.nodes]
        return predict_in_blocks(self._choice(entry).predictor, self.sample.table)[0]

    def _is_credible(self, narrow: Candidate, labels: Integers, count: int) -> bool:
        shares = (
            np.bincount(labels, narrow.graph.sample_weight, count)
            / narrow.graph.sample_weight.sum()
        )
        if not shares.all() or (self._refines and shares.max() > 1 - OUTLYING_SHARE):
            return False
        if narrow.gap(count) < self.idle_gap:
            return False
        if self.categories is None:
            return True
        parted = parted_share(self.categories, labels[narrow.nodes], self.sample.sample_weight)
        return parted > PARTED_SHARE

    def _choice(self, entry: Entry) -> Choice:
        found = entry.candidate
        if entry.fit and self.mixtures and self._refines:
            return Choice(*self.mixtures.em.mixture(entry.fit), entry.partition, self.gaps())
        return graph_choice(
            found.metric, found.links, entry.partition, self.gaps(), found.laplacian
        )


def _describe(winner: Entry, refined: bool, entries: list[Entry]) -> dict[str, Any]:
    name, count = winner.candidate.name, winner.partition.vectors.shape[1]
    compact = refined or winner.candidate.graph.damped
    if refined:
        summary = f"Compact clusters: started from the {name}, and refined by a mixture model."
    elif compact:
        summary = f"Compact clusters, from the {name}."
    else:
        summary = f"Clusters that follow the shape of the data, from the {name}."
    candidates = [
        {
            "name": entry.candidate.name,
            "chosen": entry.candidate is winner.candidate,
            "eigengap": entry.candidate.gap(count),
            "log_likelihood": entry.fit and entry.fit.log_likelihood,
        }
        for entry in entries
    ]
    return {"summary": summary, "compact": compact, "refined": refined, "candidates": candidates}
