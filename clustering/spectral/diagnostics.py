"""How far the chosen clustering can be believed, for every kind of input. Nothing here steers."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from clustering.arrays import Floats, Integers
from clustering.graph.graph import conductances, modularity
from clustering.graph.partition import rough_labels
from clustering.reporting import Notice
from clustering.spectral.networks.cuts import GraphCandidate
from clustering.spectral.selection import CUT_RATIO, Candidate
from clustering.spectral.stability import stability

# A mixture that gains this many nats for each nat of its labels has found more than the shape of
# one cloud: the whole gain from cutting up a uniform column is 0.18.
CLEAR_GAIN = 0.3
# Chance cuts of evenly spread data are cheaper than the compact one by less than this ratio.
CLEAR_CUT_RATIO = 5
# In such data, a finer cut usually has this many times the conductance.
CHANCE_CONDUCTANCE = 1.2
# Clusters are this isolated where any finer cut has three times the conductance.
CLEAR_ISOLATION = 0.84
# A random graph's modularity may stray this factor past its limit.
CHANCE_MODULARITY = 1.15
# An uneven chain's first two eigenvalues differ by this factor. With no bottleneck, its halves'
# squared leak passes OPEN_CHAIN of the first.
CHAIN_GROWTH, OPEN_CHAIN = 2.5, 0.2
# Below this mean stability, and with no other sign, the data might as well be evenly spread.
LEAST_STABILITY = 0.5
RUNNERS_UP = 3
NO_STRUCTURE = Notice(
    "no_structure",
    "The data shows no sign of clusters. The labels divide it, but others would do as well.",
)


def diagnose(
    chosen: Candidate,
    candidates: Sequence[Candidate],
    labels: Integers,
    embedding: Floats,
    rng: np.random.Generator,
    log_odds: Callable[[Floats], Floats] | None = None,
    isolation: Floats | None = None,
) -> tuple[dict[str, Any], tuple[Notice, ...]]:
    """The result's clusters, their stability, the evidence for their number, and any warnings.

    `labels` are numbered largest first, and `isolation` caps each one's stability.
    """
    stabilities = stability(embedding, labels, rng, log_odds)
    if isolation is not None:
        stabilities = np.minimum(stabilities, isolation[: len(stabilities)])
    sizes, structured = np.bincount(labels), _has_structure(chosen, candidates, isolation)
    if structured is None:
        structured = bool(stabilities @ sizes >= LEAST_STABILITY * len(labels))
    elif not structured:
        # The levels of independent categories, or the ends of a chain, would seem stable.
        stabilities[:] = 0
    evidence, spectrum = chosen.evidence, chosen.partition.spectrum
    summary = {
        "n_clusters": len(sizes),
        "clusters": [
            {"label": label, "size": int(sizes[label]), "stability": round(value, 3)}
            for label, value in enumerate(stabilities.tolist())
        ],
        "k_measure": evidence.measure,
        "k_evidence": [{"n_clusters": k, "score": round(s, 4)} for k, s in evidence.scores.items()],
        "runners_up": [k for k in evidence.ranking if k != len(sizes)][:RUNNERS_UP],
        **spectrum.summary,
        "affinity": spectrum.graph.summary,
    }
    return summary, (*([] if structured else [NO_STRUCTURE]), *spectrum.warnings)


def _has_structure(
    chosen: Candidate, candidates: Sequence[Candidate], isolation: Floats | None
) -> bool | None:
    """Whether there are clusters at all, or None where only their stability can say."""
    scores, graph = chosen.scores, chosen.partition.spectrum.graph
    rivals = [one.scores for one in candidates if one.n_clusters == chosen.n_clusters]
    if any(one.separated and not one.spurious for one in rivals):
        return True
    if isinstance(chosen, GraphCandidate):
        # A dense graph's strongest links can show that it is one cloud.
        others = [c for c in candidates if isinstance(c, GraphCandidate) and not c.scores.spurious]
        sparsified = [one for one in others if one.tests.spectrum.graph.is_sparsified]
        if any(map(_is_chance, [chosen, *sparsified])):
            return False
        if chosen.at_bottlenecks or graph.regularisation:
            return True
    worst_cut = max(one.cut for one in rivals)
    gains = scores.gain is not None and scores.gain > CLEAR_GAIN * np.log(chosen.n_clusters)
    isolated = isolation is not None and isolation.min() > CLEAR_ISOLATION
    if gains or isolated or chosen.evidence.decisive or worst_cut > CLEAR_CUT_RATIO * scores.cut:
        return True
    # A cut that won by being cheap lies where the data is thin, and so always seems stable.
    won_by_cut = worst_cut > CUT_RATIO * scores.cut
    return False if won_by_cut or (scores.gain is not None and scores.gain <= 0) else None


def _is_chance(candidate: GraphCandidate) -> bool:
    """Whether a chain or a random graph would give this cut and spectrum."""
    tests, spectrum, labels = candidate.tests, candidate.tests.spectrum, candidate.partition.labels
    graph, values = spectrum.graph, spectrum.eigenvalues[1:3]
    if candidate.at_bottlenecks or tests.is_chain:
        return tests.is_chain
    if not spectrum.is_normalised or len(values) < 2:
        return False
    if graph.regularisation:
        # About the most that chance allows these degrees (Reichardt and Bornholdt 2006).
        shares = graph.weights / spectrum.degrees.sum()
        chance = np.sqrt(shares**2 @ np.ones(len(labels))).sum()
        return bool(modularity(graph, labels) <= CHANCE_MODULARITY * chance)
    if labels.max() == 1 and values[1] > CHAIN_GROWTH * values[0]:
        return bool(tests.leak(labels) ** 2 > OPEN_CHAIN * values[0])
    # No sparse graph's weights have a smaller second eigenvalue (Alon and Boppana).
    return bool((1 - values[0]) ** 2 < 4 * tests.row_square * (1 - tests.row_square))


def isolation(chosen: Candidate, rng: np.random.Generator) -> Floats:
    """For each cluster, from 1 if cutting it off is free to 0 if a finer cut is as cheap.

    A narrow graph's embedding flatters its own clusters, so stability alone would be too high.
    """
    spectrum = chosen.partition.spectrum
    finer = conductances(spectrum.graph, rough_labels(spectrum, chosen.n_clusters + 1, rng))
    ratios = conductances(spectrum.graph, chosen.partition.labels, floor=0) / finer.max()
    # The cut may have left its last clusters empty.
    ratios = np.pad(ratios, (0, chosen.n_clusters - len(ratios)))
    return np.maximum(1 - (CHANCE_CONDUCTANCE * ratios) ** 2, 0)
