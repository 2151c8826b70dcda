"""The `correlation` method: a search, a lower bound or a proof, and the violated pairs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from clustering.arrays import Floats, Integers, group_sums
from clustering.correlation.bound import EXACT_NODES, lower_bound, solve_exactly, with_absent_pairs
from clustering.correlation.moves import pivot
from clustering.correlation.multilevel import search
from clustering.correlation.problems import Problem, read_problem
from clustering.correlation.signed_graph import SignedGraph
from clustering.data.dataset import Pairwise
from clustering.explanation.reasons import explain
from clustering.labels import largest_first
from clustering.options.correlation import CorrelationOptions
from clustering.reporting import Notice, Progress, silent
from clustering.result import Result

# A bound within this share of the cost differs from it only by rounding.
COST_ROUNDING = 1e-9
LISTED_VIOLATIONS = 20
# Matching a million records leaves about as many clusters. The labels hold them all.
MOST_LISTED_CLUSTERS = 10_000


@dataclass(frozen=True)
class Solution:
    # For each node, in no particular numbering.
    labels: Integers
    cost_parts: tuple[float, float]
    lower_bound: float
    # The pairs that the bound was drawn from.
    listed: SignedGraph

    @property
    def optimal(self) -> bool:
        return self.lower_bound >= sum(self.cost_parts) * (1 - COST_ROUNDING)


def correlate(
    dataset: Pairwise, options: CorrelationOptions, rng: np.random.Generator, progress: Progress
) -> Result:
    problem = read_problem(dataset, options, rng, progress)
    graph = problem.graph
    progress("search", 0.3)
    if options.solver == "pivot":
        found = bounded(graph, pivot(graph, rng), 0, progress)
    else:
        labels = search(graph, rng, progress, options.effort)
        found = bounded(graph, labels, options.exact_seconds, progress)
    progress("explaining", 0.9)
    labels = largest_first(found.labels[problem.nodes])
    agreement = _agreement(graph, found.labels)[problem.nodes]
    summary = cluster_agreements(labels, agreement) | {
        **costs(found.cost_parts),
        "lower_bound": sum(found.cost_parts) if found.optimal else found.lower_bound,
        "optimal": found.optimal,
        "n_pairs": len(graph.low),
        "violated_pairs": _violations(problem, dataset.ids, found),
        **problem.summary,
    }
    if problem.table is not None:
        summary = explain(problem.table, labels, agreement).added_to(summary, dataset.ids)
    warnings = problem.warnings + _one_sided(graph)
    return Result(summary=summary, warnings=warnings, labels=labels, agreement=agreement)


def bounded(
    graph: SignedGraph, labels: Integers, exact_seconds: float, progress: Progress = silent
) -> Solution:
    """`labels` with their cost and a lower bound, or the optimum if there is time to prove it."""
    progress("bound", 0.8)
    listed = with_absent_pairs(graph)
    found = Solution(labels, graph.cost_parts(labels), lower_bound(listed, labels), listed)
    if found.optimal or graph.n_nodes > EXACT_NODES or not exact_seconds:
        return found
    progress("exact", 0.85)
    labels, bound = solve_exactly(listed, labels, exact_seconds)
    return Solution(labels, graph.cost_parts(labels), max(bound, found.lower_bound), listed)


def costs(parts: tuple[float, float]) -> dict[str, Any]:
    cut, within = parts
    return {"cost": cut + within, "cost_parts": {"positive_cut": cut, "negative_within": within}}


def cluster_agreements(labels: Integers, agreement: Floats) -> dict[str, Any]:
    """The `n_clusters` of a result, and its largest `clusters` with their mean agreement."""
    sizes = np.bincount(labels)
    means = (np.bincount(labels, agreement) / sizes)[:MOST_LISTED_CLUSTERS].round(6).tolist()
    clusters = [
        {"label": at, "size": int(sizes[at]), "agreement": mean} for at, mean in enumerate(means)
    ]
    return {"n_clusters": len(sizes), "n_singletons": int(np.sum(sizes == 1)), "clusters": clusters}


def _agreement(graph: SignedGraph, labels: Integers) -> Floats:
    """The share of each node's weight that the labels satisfy; 1 for a node that has none.

    Absent pairs count only within the node's cluster, or those outside would swamp the rest.
    """
    low, high, sample_weight = graph.low, graph.high, graph.sample_weight

    def by_node(values: Floats) -> Floats:
        return group_sums(low, values, len(labels)) + group_sums(high, values, len(labels))

    together = graph.together(labels)
    lost = by_node(np.where(together, graph.negative, graph.positive))
    kept = by_node(np.where(together, graph.positive, graph.negative))
    if graph.repulsion:
        mates = sample_weight * (np.bincount(labels, sample_weight)[labels] - sample_weight)
        listed = by_node(together * sample_weight[low] * sample_weight[high])
        lost = lost + graph.repulsion * (mates - listed)
        kept = kept + sample_weight * (sample_weight - 1)
    return np.divide(kept, kept + lost, out=np.ones(len(labels)), where=lost > 0)


def _violations(problem: Problem, ids: pa.ChunkedArray, found: Solution) -> list[dict[str, Any]]:
    """The pairs that most oppose the labels, heaviest first."""
    listed = found.listed
    net, together = listed.net, listed.together(found.labels)
    pairs = np.flatnonzero((together != (net > 0)) & (net != 0))
    pairs = pairs[np.argsort(-np.abs(net[pairs]), kind="stable")[:LISTED_VIOLATIONS]]
    first_items = np.empty(listed.n_nodes, int)
    first_items[problem.nodes[::-1]] = np.arange(len(problem.nodes))[::-1]
    return [
        {
            "source": ids[first_items[listed.low[pair]]].as_py(),
            "target": ids[first_items[listed.high[pair]]].as_py(),
            "weight": float(net[pair]),
            "together": bool(together[pair]),
        }
        for pair in pairs
    ]


def _one_sided(graph: SignedGraph) -> tuple[Notice, ...]:
    count = graph.n_nodes
    repelled = graph.repulsion and len(graph.low) < count * (count - 1) // 2
    if count > 1 and not (graph.positive > graph.negative).any():
        message = "No two distinct items attract, so each is alone. Check the signs or threshold."
        return (Notice("no_positive_pairs", message),)
    if count > 1 and not repelled and not (graph.negative > graph.positive).any():
        message = (
            "No pair repels, so all that is connected is one cluster. If that is not meant, "
            "see the options probabilities, absent_pairs and threshold."
        )
        return (Notice("no_negative_pairs", message),)
    return ()
