"""The default solver: rounds of two unlike cycles, fused with the best clustering so far."""

from functools import partial, reduce

import numpy as np

from clustering.arrays import Floats, Integers
from clustering.correlation.cycle import Cycle
from clustering.correlation.evidence import Evidence
from clustering.correlation.fusion import fuse
from clustering.correlation.network import Network, network_of, renumbered
from clustering.parallel import spread
from clustering.reporting import Progress, silent

# The starting temperatures of a round's two cycles, in median link weights, and their sweeps.
# Bare signs leave wide plateaus, which take longer and warmer walks than graded weights.
FOR_SIGNS, FOR_GRADES = ((1.0, 0.2), 11), ((0.2, 0.7), 5)
# Weights are bare signs when this share of them is one size.
ONE_SIZE = 0.8
# Once the search has stalled, a cycle may start this many times warmer.
REHEATING = 4.0
# Sweeps cool to this share of their start, and then run at zero until nothing moves.
COOLED, MOST_COLD_SWEEPS = 0.3, 20
# A round that lowers the cost by less than this share has stalled.
STALLED = 0.001
# The search ends at its first stall, but a small network may stall until it has visited this many
# pairs, or this often: such rounds take next to no time.
PATIENT_PAIRS, MOST_PATIENCE = 190_000, 16
# A new start that ends at the best cost is as good a sign as this many stalls.
CONFIRMATION = 4
MOST_GAINING_ROUNDS = 10
SAMPLED_WEIGHTS = 1000


def search(
    evidence: Evidence,
    rng: np.random.Generator,
    progress: Progress = silent,
    effort: int = 1,
    start: Integers | None = None,
) -> Integers:
    """Labels of low cost, and never of higher cost than `start`."""
    network, n_pairs = network_of(evidence), len(evidence.low)
    best = network.singletons() if start is None else renumbered(start)[0]
    if not n_pairs:
        return network.singletons()
    cost, schedules = evidence.cost(best), _schedules(evidence, rng)
    patience = effort * int(np.clip(PATIENT_PAIRS // n_pairs, 1, MOST_PATIENCE))
    # A thin network has the most levels for its pairs, and its first rounds gain the most.
    rounds = patience + int(np.clip(n_pairs / network.n_nodes - 0.5, 1, MOST_GAINING_ROUNDS))
    rivals: list[Integers] = []
    stalls = 0
    for turn in range(rounds):
        progress("search", 0.3 + 0.5 * turn / rounds)
        stuck = stalls % 2 == 1
        rivals = _round(network, best, rivals, turn, stuck, *map(Cycle, schedules, rng.spawn(2)))
        fused = reduce(partial(fuse, network), rivals, best)
        new_cost = evidence.cost(fused)
        stalls += turn > 0 and new_cost >= cost * (1 - STALLED)
        if stuck and new_cost == cost == evidence.cost(rivals[1]):
            stalls += CONFIRMATION
        if new_cost <= cost:
            best, cost = fused, new_cost
        if stalls >= patience or cost == 0:
            break
    # Parts of a cluster that nothing draws together cost no more apart, and mean more.
    return evidence.components(evidence.together(best) & (evidence.positive > evidence.negative))


def _round(
    network: Network,
    best: Integers,
    rivals: list[Integers],
    turn: int,
    stuck: bool,
    one: Cycle,
    other: Cycle,
) -> list[Integers]:
    """Two clusterings, found side by side. `rivals` are those of the round before."""
    if turn == 0:
        plans = [partial(one.by_moves, network), partial(other.by_contraction, network)]
    elif stuck:
        hot = Cycle(
            one.rng.uniform(1, REHEATING) * np.maximum(one.temperatures, other.temperatures),
            one.rng,
        )
        plans = [partial(hot.improve, network, best), partial(other.afresh, network)]
    else:
        rework = other.overmerge if turn % 2 else other.improve
        plans = [partial(one.cross, network, best, rivals), partial(rework, network, best)]
    return spread(lambda plan: plan(), plans)


def _schedules(evidence: Evidence, rng: np.random.Generator) -> list[Floats]:
    """The temperature of each sweep, for each of a round's two cycles."""
    pairs = rng.integers(len(evidence.low), size=SAMPLED_WEIGHTS)
    weights = np.abs(evidence.positive[pairs] - evidence.negative[pairs])
    typical = np.median(weights[weights > 0]) if weights.any() else 0.0
    starts, sweeps = FOR_SIGNS if np.mean(weights == typical) >= ONE_SIZE else FOR_GRADES
    cooling = np.append(np.linspace(1, COOLED, sweeps), np.zeros(MOST_COLD_SWEEPS))
    return [start * typical * cooling for start in starts]
