"""The default: holds a contest of kernels at the caller's number of clusters, or finds its own."""

from dataclasses import replace

import numpy as np

from clustering.arrays import Integers
from clustering.data.distinct import DistinctRows
from clustering.distances.metric import Metric
from clustering.model.predictors import predict_in_blocks
from clustering.options.spectral import SpectralOptions
from clustering.reporting import Progress
from clustering.spectral.candidates import valleys
from clustering.spectral.choice import Choice
from clustering.spectral.compact import Mixtures
from clustering.spectral.contest import Contest
from clustering.spectral.evidence import DECISIVE_GAP
from clustering.spectral.stability import stability

# A decisive eigengap this large, or half as large as any, needs no second opinion.
SURE_GAP = np.log(10)
# Valleys are sought up to this many clusters, or this many past the last decisive eigengap.
MOST_VALLEYS, FURTHER_VALLEYS = 7, 2
# Clusters are not compact when a mixture fitted to them mislabels this share of their rows.
SHAPED_SHARE = 0.02
# This many compact clusters beyond the groups may simply touch. More must prove stable.
TOUCHING = 2
# Shapes give way to other clusters this stable. The pieces of one shape stay below 0.4.
STABLE = 0.5
# Smaller clusters than this have too few rows near their borders to tell.
JUDGED_ROWS = 20


def choose(
    rows: DistinctRows,
    metric: Metric,
    options: SpectralOptions,
    rng: np.random.Generator,
    progress: Progress,
) -> Choice:
    contest, wanted = Contest(rows, metric, options, rng), options.n_clusters
    progress("kmeans", 0.5)
    return contest.at(wanted) if isinstance(wanted, int) else _at_own_count(contest)


def _at_own_count(contest: Contest) -> Choice:
    """Groups that narrow graphs part decisively are the answer, unless they hold further compact
    clusters that touch."""
    gaps, least, mixtures = contest.gaps(), _parted_count(contest), contest.mixtures
    if not mixtures:
        evidence = gaps if least else contest.wide[0].evidence
        return replace(contest.at(least or evidence.best), evidence=evidence)
    # Categories leave gaps inside clusters too, so beside them the groups are no lower bound.
    bounded = contest.categories is None
    counts = range(max(least * bounded, 2), contest.most + 1)
    evidence = mixtures.evidence(contest.wide, counts, gaps.best)
    compact = replace(contest.at(evidence.best), evidence=evidence)
    if not least or not contest.narrow:
        return compact
    if bounded and evidence.best <= least + TOUCHING and not _is_shaped(contest, mixtures, least):
        return compact
    if evidence.best != least and _is_stable(contest, compact, evidence.best):
        return compact
    shapes = contest.at(least)
    return replace(shapes, structured=True) if bounded or not shapes.about["compact"] else compact


def _parted_count(contest: Contest) -> int:
    """The most groups that the narrow graphs part decisively, or 0."""
    scores = contest.gaps().scores
    decisive = [k for k, gap in scores.items() if gap > max(contest.idle_gap, DECISIVE_GAP)]
    sure = min(SURE_GAP, max(scores.values()) / 2)
    least = max((k for k in decisive if scores[k] >= sure), default=0)
    if not contest.narrow or contest.idle_gap or least >= contest.most:
        return least
    last = min(max(least + FURTHER_VALLEYS, MOST_VALLEYS), contest.most)
    finer = {*decisive, *valleys(contest.narrow, max(least + 1, 2), last, contest.rng)}
    for count in sorted(count for count in finer if count > least):
        # Beyond the first groups, a gap may be chance, which leaves no trough in the density.
        if not (least and contest.mixtures) or contest.mixtures.has_troughs(
            _groups(contest, least), _groups(contest, count)
        ):
            least = count
    return least


def _groups(contest: Contest, count: int) -> Integers:
    """The sample's labels under the narrow graph that is clearest at `count`."""
    narrow = contest.clearest(count)
    return narrow.cut(count, contest.rng).labels[narrow.nodes]


def _is_shaped(contest: Contest, mixtures: Mixtures, count: int) -> bool:
    labels = _groups(contest, count)
    described = mixtures.em.fit(labels, count, steps=1).labels
    return bool(np.mean(described != labels) > SHAPED_SHARE)


def _is_stable(contest: Contest, choice: Choice, count: int) -> bool:
    if contest.sample.sample_weight.sum() < JUDGED_ROWS * count:
        return False
    if contest.is_spatial and not choice.about["compact"]:
        # A narrow graph's embedding would flatter the pieces of a strand.
        choice = contest.at(count, compact_only=True)
    labels, embedding, _, _ = predict_in_blocks(choice.predictor, contest.sample.table)
    labels = np.unique(labels, return_inverse=True)[1]
    return bool(stability(embedding, labels, contest.rng).mean() > STABLE)
