"""The default: weighs narrow and wide kernels without labels, and says what it chose.

Wide kernels find compact clusters, and suit most tables. Narrow ones follow any shape, but are
misled by noise and by the gaps between categories. So the compact answer stands unless it cuts
through dense regions that a narrow graph can go round.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from clustering.affinity.build import ROWS_PER_LANDMARK, draw, is_exact
from clustering.affinity.local import NEIGHBOURS
from clustering.arrays import Integers
from clustering.distances.auto import AutoMetric
from clustering.distances.metric import Metric
from clustering.eigensolve.cut import normalised_cut
from clustering.options.spectral import SpectralOptions
from clustering.parallel import spread
from clustering.refinement.em import Fit
from clustering.reporting import Progress
from clustering.spectral.candidates import Candidate, narrow_candidates, wide_candidates
from clustering.spectral.compact import Sharpener
from clustering.spectral.gaps import category_groups, parted_share
from clustering.spectral.partition import Partition, cut, partition
from clustering.spectral.placers import Choice, GraphPlacer, graph_choice, place_rows
from clustering.table.distinct import DistinctRows
from clustering.trust.evidence import DECISIVE_GAP, Evidence, pairs_needed

# A wide kernel links every pair, so it sees this many rows, or this many for each cluster.
WIDE_ROWS, WIDE_ROWS_PER_CLUSTER = 1000, 15
LANDMARKS_PER_CLUSTER = 5
# Neighbours and mixtures mean little in a table with no more rows than this.
FEW_ROWS = NEIGHBOURS + 5
# The narrow graph wins when the compact clusters' normalised cut is this many times its own.
CUT_RATIO = 2
# Chance gaps in evenly spread data stay below this ratio.
CLEAR_CUT_RATIO = 5
# Categories always leave gaps, so beside them a narrow graph's eigengap must be this large,
STARK_GAP = np.log(50)
# and it must part this share of the rows from most of those with the same categories.
PARTED_SHARE = 0.05
# Clusters are not compact when a mixture relabels this share of their rows.
SHAPED_SHARE = 0.01


@dataclass(frozen=True)
class Entry:
    """One candidate's answer."""

    candidate: Candidate
    partition: Partition
    # The mixture that started from the partition.
    fit: Fit | None = None


def choose(
    rows: DistinctRows,
    metric: Metric,
    options: SpectralOptions,
    rng: np.random.Generator,
    progress: Progress,
) -> Choice:
    contest = Contest(rows, metric, options, rng, progress)
    progress("kmeans", 0.5)
    choice = (
        contest.at(options.n_clusters) if isinstance(options.n_clusters, int) else contest.best()
    )
    if _is_plain(options):
        return choice
    # The caller's own Laplacian or clusterer runs on the graph that won.
    placer, count = choice.placer, choice.partition.vectors.shape[1]
    assert isinstance(placer, GraphPlacer)
    redone = partition(choice.partition.graph, replace(options, n_clusters=count), rng, progress)[0]
    placed = graph_choice(placer.metric, placer.links, redone, choice.evidence, options.laplacian)
    return replace(placed, about=choice.about, structured=choice.structured)


class Contest:
    """The candidates for one table, which share a sample and are cut at any number of clusters."""

    def __init__(
        self,
        rows: DistinctRows,
        metric: Metric,
        options: SpectralOptions,
        rng: np.random.Generator,
        progress: Progress,
    ) -> None:
        size, total = rows.table.n_rows, int(rows.masses.sum())
        self._rng, self._pairs = rng, pairs_needed(options.n_clusters, total)
        landmarks = max(options.n_landmarks, LANDMARKS_PER_CLUSTER * self._pairs)
        exact = is_exact(rows, options)
        self._sample = sample = draw(
            rows, metric, size if exact else landmarks * ROWS_PER_LANDMARK, rng
        )
        few = sample.fewer(max(WIDE_ROWS, WIDE_ROWS_PER_CLUSTER * self._pairs), rng)
        enough = max(FEW_ROWS, 2 * self._pairs)

        # Column weights, or a Laplacian or clusterer asked for by name, would be undone by it.
        self._sharpener = None
        may_refine = _is_plain(options) and not options.column_weights and total > enough
        if isinstance(metric, AutoMetric) and may_refine:
            self._sharpener = Sharpener(metric, sample, few, rng)
        self._categories = category_groups(sample.table, metric)
        self._narrow = []
        # On one line every cluster is an interval, and chance gaps would mislead a narrow graph.
        if size > enough and not (self._sharpener and sample.points.shape[1] == 1):
            self._narrow = narrow_candidates(
                metric, sample, None if exact else landmarks, self._pairs, rng
            )
        progress("eigensolve", 0.45)
        emphasise = self._sharpener is not None
        self._wide = wide_candidates(metric, few, self._pairs, emphasise, rng)

    def best(self) -> Choice:
        """Groups that a narrow graph parts decisively are the answer, unless they are compact:
        then they may hold further clusters that touch."""
        gaps = self._gaps()
        needed = DECISIVE_GAP if self._categories is None else STARK_GAP
        least = max((count for count, gap in gaps.scores.items() if gap > needed), default=0)
        if least:
            choice = self.at(least)
            if not self._sharpener or (not choice.about["refined"] and self._is_shaped(least)):
                return choice
        if self._sharpener:
            most = min(self._pairs - 1, self._sample.table.n_rows)
            counts = range(max(least, 2), most + 1)
            evidence = self._sharpener.evidence(self._wide, counts, gaps.best)
        else:
            evidence = self._wide[0].evidence
        return replace(self.at(evidence.best), evidence=evidence)

    def at(self, count: int) -> Choice:
        narrow = self._clearest(count) if self._narrow else None
        found = [*self._wide, *([narrow] if narrow else [])]
        entries = spread(
            lambda work: self._enter(*work, count),
            zip(found, self._rng.spawn(len(found)), strict=True),
        )
        fitted = [(entry.fit.log_likelihood, at) for at, entry in enumerate(entries) if entry.fit]
        winner = compact = entries[max(fitted)[1] if fitted else 0]
        structured = self._sharpener.has_structure(compact.fit, self._categories is not None) if self._sharpener else None
        cuts = {}
        if narrow:
            own = entries[-1].partition.labels
            cuts["narrow"] = normalised_cut(narrow.graph, own)
            cuts["compact"] = normalised_cut(narrow.graph, narrow.on_nodes(self._labels(compact)))
            if cuts["compact"] > CUT_RATIO * cuts["narrow"] and self._is_credible(narrow, own, count):
                winner = replace(entries[-1], fit=None)
                # Its own embedding flatters it, so its stability is no evidence.
                structured = bool(structured) or cuts["compact"] > CLEAR_CUT_RATIO * cuts["narrow"]
            if self._categories is None and any(one.evidence.decisive for one in self._narrow):
                structured = True
        return replace(self._choice(winner), about=_describe(winner, entries, cuts), structured=structured)

    def _is_shaped(self, count: int) -> bool:
        """Whether the narrow graph's clusters are lost when a mixture tries to describe them."""
        narrow = self._clearest(count)
        entry = self._enter(narrow, self._rng, count)
        changed = entry.fit.labels != entry.partition.labels[narrow.nodes] if entry.fit else 1
        return bool(np.mean(changed) > SHAPED_SHARE)

    def _clearest(self, count: int) -> Candidate:
        return max(self._narrow, key=lambda found: found.gap(count))

    def _enter(self, found: Candidate, rng: np.random.Generator, count: int) -> Entry:
        parts = cut(found.graph, found.spectrum, count, rng)
        if not self._sharpener:
            return Entry(found, parts)
        if found.graph.damped:
            fit = self._sharpener.from_wide(parts.labels, count)
        else:
            fit = self._sharpener.refiner.refine(parts.labels[found.nodes], count)
        return Entry(found, parts, fit if fit.is_whole else None)

    def _labels(self, entry: Entry) -> Integers:
        """A compact entry's labels for the whole sample."""
        if entry.fit:
            return entry.fit.labels
        if len(entry.partition.labels) == self._sample.table.n_rows:
            return entry.partition.labels
        return place_rows(self._choice(entry).placer, self._sample.table)[0]

    def _is_credible(self, narrow: Candidate, labels: Integers, count: int) -> bool:
        if len(np.unique(labels)) < count:
            return False
        if self._categories is None:
            return True
        parted = parted_share(self._categories, labels[narrow.nodes], self._sample.masses)
        return narrow.gap(count) > STARK_GAP and parted > PARTED_SHARE

    def _gaps(self) -> Evidence:
        """For each k, the largest eigengap of any narrow graph."""
        found = self._narrow or self._wide
        counts = found[0].evidence.scores
        return Evidence("eigengap", {k: max(one.gap(k) for one in found) for k in counts})

    def _choice(self, entry: Entry) -> Choice:
        found = entry.candidate
        if entry.fit and self._sharpener:
            return Choice(*self._sharpener.refiner.mixture(entry.fit), entry.partition, self._gaps())
        return graph_choice(found.metric, found.links, entry.partition, self._gaps(), "symmetric")


def _describe(winner: Entry, entries: list[Entry], cuts: dict[str, float]) -> dict[str, Any]:
    name, count = winner.candidate.name, winner.partition.vectors.shape[1]
    if winner.fit:
        summary = f"Compact clusters: started from the {name}, and refined by a mixture model."
    elif winner.candidate.graph.damped:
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
    return {"summary": summary, "refined": bool(winner.fit), "candidates": candidates, "cuts": cuts}


def _is_plain(options: SpectralOptions) -> bool:
    return (options.laplacian, options.assign) == ("symmetric", "kmeans")
