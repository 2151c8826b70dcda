"""The default's special cases: how to switch each off, and a design that then goes wrong.

The tests check that each is needed, and the `ablation` benchmark says what each is worth.
"""

from contextlib import ExitStack
from dataclasses import dataclass
from math import inf
from unittest.mock import patch


@dataclass(frozen=True)
class Rule:
    # Replacements for names under `clustering`.
    off: dict
    # A design that goes wrong without it, with its seed, and whether it is told k. A rule with
    # none has a test of its own.
    design: str | None = None
    seed: int = 0
    told: bool = False

    def switched_off(self):
        stack = ExitStack()
        for name, value in self.off.items():
            stack.enter_context(patch(f"clustering.{name}", value))
        return stack


def _unchanged(em, fit):
    return fit


def _never(*arguments):
    return False


TABLE_RULES = {
    "Few columns get more nodes": Rule(
        {"spectral.kernels.SPATIAL_ROWS": 2000}, "fifteen blobs in a plane", 2
    ),
    "A second wide kernel": Rule({"spectral.kernels.UNEVEN_STRENGTH": inf}, "duplicates"),
    "Narrow kernels ignore noise levels": Rule(
        {"spectral.kernels.NOISE_WEIGHT": 0}, "a random flag", 1
    ),
    "Light landmarks are dropped": Rule(
        {"graph.landmarks.LEAST_SHARE": 0}, "spirals, by landmarks", 2
    ),
    "Stranded landmarks are dropped": Rule(
        {"graph.landmarks.STRANDED_ROWS": 0}, "blobs, by landmarks"
    ),
    "Every row has faint links": Rule({"graph.gaussian.FAINT": 0}, "unlike spreads", 101),
    "Sparse rows link further": Rule(
        {"graph.gaussian.LEAK": 0}, "blobs and stray rows", 3, told=True
    ),
    "Split and merge": Rule(
        {"spectral.candidates.split_merge": _unchanged}, "a tiny cluster", 1, told=True
    ),
    "A clump of outliers is a cluster": Rule(
        {"spectral.candidates.add_outlier_clusters": _unchanged}, "a tiny cluster", 1
    ),
    "A line needs a large eigengap": Rule({"spectral.shapes.LINE_GAP": 0}, "a line", 1, told=True),
    "Categories need a large eigengap": Rule(
        {"spectral.shapes.CATEGORY_GAP": 1e-9}, "blobs and related flags", 1, told=True
    ),
    "A cut must part equal levels": Rule(
        {"spectral.shapes.PARTED_SHARE": -1}, "unrelated columns", 2
    ),
    "A modest eigengap needs a dip": Rule({"spectral.shapes.SURE_GAP": 0}, "unlike spreads", 101),
    "Cheap cuts count groups": Rule(
        {"spectral.shapes.DECISIVE_CONDUCTANCE": inf}, "spirals, by landmarks", 1
    ),
    "But only in few dimensions": Rule(
        {"spectral.shapes.THIN_DIMENSIONS": inf}, "ten blobs in 16 columns", 3
    ),
    "Further groups need a dip": Rule({"spectral.shapes.DEEP_DIP": inf}, "moons and stray rows", 2),
    "Groups may hold clusters that touch": Rule(
        {"spectral.candidates.TOUCHING": 0}, "far groups of two"
    ),
    "If those gain more than slices": Rule({"spectral.candidates.EVEN_GAIN": -1e9}, "boxes"),
    "And the groups are of like spread": Rule(
        {"spectral.candidates.UNLIKE_SPREADS": 1e9}, "unlike spreads"
    ),
    "An elbow in the likelihood": Rule({"spectral.compact.SMALL_CLUSTERS": 0}, "mixed", 5),
    "If its clusters are as clear": Rule({"spectral.compact.AS_CLEAR": -1e9}, "the example"),
    "A clear gain is structure": Rule(
        {"spectral.diagnostics.CLEAR_GAIN": inf}, "categories", told=True
    ),
    "A far cheaper cut is structure": Rule({"spectral.diagnostics.CLEAR_CUT_RATIO": 1e99}),
    "Isolated clusters are structure": Rule({"spectral.diagnostics.CLEAR_ISOLATION": inf}),
    "A slightly cheaper cut is not": Rule({"spectral.diagnostics.CUT_RATIO": 1e99}, "a box"),
}
GRAPH_RULES = {
    "Many leaves skip the plain cut": Rule({"spectral.networks.adapt._is_leaf_heavy": _never}),
    "Uneven degrees are regularised": Rule(
        {"spectral.networks.adapt._is_uneven": _never}, "uneven degrees"
    ),
    "Dangling nodes are set aside": Rule(
        {"spectral.networks.adapt.TINY_SHARE": 1e-9}, "a chain", told=True
    ),
    "Trees are pruned": Rule({"spectral.networks.adapt.MOST_PRUNED": -1}, "trees", told=True),
    "A dense graph is sparsified": Rule(
        {"spectral.networks.adapt.FEWEST_SPARSIFIED": inf}, "a kernel of rings"
    ),
    "Borders move to bottlenecks": Rule(
        {"spectral.networks.borders.NARROWER": inf}, "neighbours of moons", 2
    ),
    "Nodes cross borders": Rule(
        {"spectral.method.moved_nodes": lambda graph, labels, _: labels},
        "planted faintly",
        1,
        told=True,
    ),
    "Later eigengaps are tried": Rule(
        {"spectral.networks.cuts.LEAST_GAP": inf}, "neighbours of blobs", 1
    ),
    "The search goes past 40": Rule(
        {"spectral.networks.separation.BUNCHED": 0}, "sixty communities"
    ),
    "Separated if only noise follows": Rule(
        {"spectral.networks.separation.SpectralTests._only_noise_follows": _never}, "noisy blocks"
    ),
    "Unless the cut falls short": Rule(
        {"spectral.networks.separation.LEAST_HELD": -1e9}, "neighbours in 30 dimensions", 1
    ),
    "Separated if a walk mixes inside": Rule(
        {"spectral.networks.separation.MIXING_GAP": 1e99}, "neighbours of blobs that touch"
    ),
    "Separated clusters are stable": Rule(
        {"spectral.networks.separation._is_stable": lambda *arguments: True},
        "a kernel of a cloud",
        1,
        told=True,
    ),
    "An even chain is chance": Rule(
        {"spectral.networks.separation.CHAIN_SLACK": 0}, "neighbours in a strip", 1, told=True
    ),
    "An open chain is chance": Rule(
        {"spectral.diagnostics.OPEN_CHAIN": inf}, "neighbours in an ellipse"
    ),
    "Low modularity is chance": Rule(
        {"spectral.diagnostics.CHANCE_MODULARITY": 0}, "a random graph with hubs"
    ),
}
