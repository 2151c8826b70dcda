"""Proves the optimum of a small input by integer programming (Grötschel and Wakabayashi 1989)."""

from itertools import combinations

import numpy as np
from scipy import optimize, sparse

from clustering.arrays import Floats, Integers
from clustering.correlation.signed_graph import SignedGraph

# The programme has up to three rows for each triple of nodes; past this it seldom ends in seconds.
EXACT_NODES = 50
# HiGHS stops within 1e-6 of its bound, so the known cost is scaled to this.
SCALED_COST = 1e5


def solve_exactly(graph: SignedGraph, labels: Integers, seconds: float) -> tuple[Integers, float]:
    """The optimal labels and their cost; or, if time runs out, `labels` and a lower bound.

    `graph` has no repulsion, and `labels` contradict some of it. A clustering found before
    time ran out is not used, so that the labels do not depend on how far the solver got.
    """
    count, net = graph.n_nodes, graph.positive - graph.negative
    unavoidable = float(np.minimum(graph.positive, graph.negative).sum())
    known = float(np.abs(net) @ (graph.together(labels) != (net > 0)))
    # No better clustering contradicts a pair that is heavier than the known cost.
    scaled = np.clip(net, -2 * known, 2 * known) / known * SCALED_COST
    variables = np.zeros((count, count), int)
    variables[np.triu_indices(count, 1)] = np.arange(count * (count - 1) // 2)
    listed = variables[graph.low, graph.high]
    gains = np.bincount(listed, scaled, variables.max() + 1)
    # A variable is 1 for a pair that is together. The last is always 1, and carries the constant.
    solved = optimize.milp(
        np.append(-gains, gains[gains > 0].sum()),
        integrality=1,
        bounds=optimize.Bounds(np.append(np.zeros(len(gains)), 1), 1),
        constraints=_transitivity(variables, gains),
        options={"time_limit": seconds, "mip_rel_gap": 0},
    )
    bound = solved.get("mip_dual_bound") or 0.0
    if solved.success and solved.fun < SCALED_COST * (1 - 1e-9):
        labels = graph.components((solved.x[listed] > 0.5) & (net > 0))
    return labels, unavoidable + max(bound, 0.0) / SCALED_COST * known


def _transitivity(variables: Integers, gains: Floats) -> optimize.LinearConstraint:
    """If two sides of a triangle are together, so is the third.

    Rows in which neither of the two sides is positive can be left out, if the clusters are then
    read as the components of the positive pairs (Miyauchi, Sonobe and Sukegawa 2018).
    """
    a, b, c = np.array(list(combinations(range(len(variables)), 3))).T
    sides = np.column_stack([variables[a, b], variables[b, c], variables[a, c]])
    rows = np.concatenate([np.roll(sides, turn, axis=1) for turn in range(3)])
    rows = rows[(gains[rows[:, :2]] > 0).any(axis=1)]
    matrix = sparse.csr_array(
        (np.tile([1.0, 1.0, -1.0], len(rows)), rows.ravel(), np.arange(0, rows.size + 1, 3)),
        shape=(len(rows), len(gains) + 1),
    )
    return optimize.LinearConstraint(matrix, ub=1)
