"""The default solver: in each round, two rival clusterings are found and then combined."""

from collections.abc import Callable
from functools import partial, reduce
from operator import call

import numpy as np

from clustering.arrays import Floats, Integers
from clustering.correlation.cycle import Cycle
from clustering.correlation.evidence import Evidence
from clustering.correlation.fusion import fuse
from clustering.correlation.network import network_of, renumbered
from clustering.parallel import parallel_map
from clustering.reporting import Progress, silent

# The temperatures that the two rivals cool from, in median link weights.
TEMPERATURES = (0.75, 0.45)
# Cooling takes a sweep for each pair per node and three more, up to a limit. Bare signs leave wide
# plateaus, which take longer to walk than graded weights.
MOST_SWEEPS_FOR_SIGNS, MOST_SWEEPS_FOR_GRADES = 11, 6
# Cooling ends at this share of its start, and sweeps then run at zero until nothing moves.
COOLED, MOST_COLD_SWEEPS = 0.3, 20
# Weights are bare signs when this share of a sample of them is one size.
ONE_SIZE, SAMPLED_WEIGHTS = 0.8, 1000
# A round has stalled if it saves less than this share of the cost, times its number.
STALLED = 0.002
# The search ends at its first stall, but a small network first gets the rounds in which to visit
# this many pairs, up to this number: they take next to no time.
PATIENT_PAIRS, MOST_PATIENCE = 120_000, 8


def search(
    evidence: Evidence,
    rng: np.random.Generator,
    progress: Progress = silent,
    effort: int = 1,
    start: Integers | None = None,
) -> Integers:
    """Labels of low cost, and never of higher cost than `start`."""
    network, n_pairs = network_of(evidence), len(evidence.low)
    if not n_pairs:
        return network.singletons()
    best = network.singletons() if start is None else renumbered(start)[0]
    cost = evidence.cost(best)

    def attempt(*plans: Callable[[], Integers]) -> list[Integers]:
        """Run the plans side by side, and take what they do better into `best`."""
        nonlocal best, cost
        found = parallel_map(call, plans)
        fused = reduce(partial(fuse, network), found, best)
        if (fused_cost := evidence.cost(fused)) <= cost:
            best, cost = fused, fused_cost
        return found

    typical, bare_signs = _typical_weight(evidence, rng)
    pairs_per_node = n_pairs // network.n_nodes
    one, other = map(Cycle, typical * _schedules(pairs_per_node, bare_signs), rng.spawn(2))
    least_rounds = effort * int(np.clip(PATIENT_PAIRS // n_pairs, 1, MOST_PATIENCE))
    # A thin network has the most levels for its pairs, and its first rounds gain the most.
    most_rounds = least_rounds + pairs_per_node
    # Bare signs have no strong links to contract first.
    second_start = other.by_moves if bare_signs else other.by_contraction
    rivals = attempt(partial(one.by_moves, network), partial(second_start, network))
    # Starts that end far apart show that more is to be had, even if the first round saves little.
    before = sum(map(evidence.cost, rivals)) / 2
    for turn in range(1, most_rounds + 1):
        progress("search", 0.3 + 0.5 * turn / max(turn + 1, least_rounds))
        attempt(partial(one.cross, network, best, rivals), partial(other.overmerge, network, best))
        stalled = cost >= before * (1 - STALLED * turn)
        if cost == 0 or turn >= (least_rounds if stalled else most_rounds):
            break
        before = cost
        # After a stall, a new start may find what no change to the best can reach.
        second = partial(other.split_merge, network, best)
        if stalled and turn % 2 == 0:
            second = partial(other.by_contraction, network)
        rivals = attempt(partial(one.split_merge, network, best), second)
    # Parts of a cluster that nothing draws together cost no more apart, and mean more.
    return evidence.components(evidence.together(best) & (evidence.positive > evidence.negative))


def _typical_weight(evidence: Evidence, rng: np.random.Generator) -> tuple[float, bool]:
    """The median size of a net weight, and whether most have just that size."""
    pairs = rng.integers(len(evidence.low), size=SAMPLED_WEIGHTS)
    weights = np.abs(evidence.positive[pairs] - evidence.negative[pairs])
    typical = float(np.median(weights[weights > 0])) if weights.any() else 0.0
    return typical, bool(np.mean(weights == typical) >= ONE_SIZE)


def _schedules(pairs_per_node: int, bare_signs: bool) -> Floats:
    """For each rival, the temperature of each sweep."""
    most = MOST_SWEEPS_FOR_SIGNS if bare_signs else MOST_SWEEPS_FOR_GRADES
    cooling = np.linspace(1, COOLED, min(pairs_per_node + 3, most))
    return np.outer(TEMPERATURES, np.append(cooling, np.zeros(MOST_COLD_SWEEPS)))
