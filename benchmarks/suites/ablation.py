"""What each rule of the default is worth: the change in mean ARI without it, told k and not"""

from functools import partial

import numpy as np

from benchmarks.public import public_sets
from clustering import use_threads
from clustering.data.columns import read_features
from clustering.estimators.inputs import read_input
from clustering.methods import run
from clustering.options.spectral import SpectralOptions
from clustering.spectral.tables import cluster_table
from tests.support import designs, rules

HEADER = ("Without the rule", "Public sets", "Designs", "Worst public set", "Worst design")
GROUPS = ("mixed", "categorical", "numeric", "shape", "wide")


def table_rules(bench):
    _ablate(bench, rules.TABLE_RULES, GROUPS, designs.TABLES, "table")


def graph_rules(bench):
    _ablate(bench, rules.GRAPH_RULES, ["graph"], designs.GRAPHS, "similarities")


def _ablate(bench, switches, groups, draws, kind):
    sources = [_public_trials(bench, groups, kind), _design_trials(draws, kind, bench.seed)]
    sources = [list(trials) for trials in sources]
    before = list(map(_scores, sources))
    for name, rule in switches.items():
        with rule.switched_off():
            changes = [_scores(trials) - was for trials, was in zip(sources, before, strict=True)]
        means = [f"{change.mean():+.3f}" if len(change) else "" for change in changes]
        worst = [
            f"{trials[change.argmin()][0]} {change.min():+.2f}" if (change < -0.005).any() else ""
            for trials, change in zip(sources, changes, strict=True)
        ]
        bench.print_cells(name, *means, *worst)


def _scores(trials):
    with use_threads(1):
        return np.array([score(fit()) for _, fit, score in trials])


def _public_trials(bench, groups, kind):
    for public in public_sets(bench.datasets, *groups):
        for told in (True, False):
            request = {"kind": kind, "n_clusters": public.entry["k"] if told else "auto"}
            fit, ids = _prepared(public.frame, **request | public.request)

            def score(result, public=public, ids=ids, told=told):
                return public.score(ids, result.labels, told)

            yield public.entry["name"], fit, score


def _design_trials(draws, kind, seed):
    for name, draw in draws.items():
        data, truth = draw(seed)
        for n_clusters in (designs.n_clusters(truth), "auto"):
            fit, _ = _prepared(data, kind, n_clusters=n_clusters)
            yield name, fit, partial(designs.score, truth)


def _prepared(data, kind, **given):
    """The fit as a function, and the items' ids. A table's columns are typed only once."""
    options = SpectralOptions.load(given, kind)
    dataset = read_input(data, options)
    if kind != "table":
        return partial(run, dataset, options), dataset.ids.to_pylist()
    table = read_features(dataset, options).table
    return lambda: cluster_table(table, options, np.random.default_rng(0)), dataset.ids.to_pylist()


CASES = [table_rules, graph_rules]
