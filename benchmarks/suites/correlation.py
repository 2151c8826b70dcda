"""Correlation clustering

A "solve" row is the search alone beside each peer's solve alone, both with the pairs already in
memory. The other rows include reading, the lower bound and the rest of the result.
"""

import multiprocessing

import numpy as np
import pandas as pd

from benchmarks.bench import Measure, timed
from benchmarks.signed_peers import PEERS
from clustering.correlation.multilevel import search
from clustering.parallel import use_threads
from tests.support.core import run
from tests.support.gallery import as_csv
from tests.support.signed import evidence_of, factions, matches, mosaic, network_cost, planted

PUBLIC = ("highland_tribes.csv", "bitcoin_alpha.csv", "wiki_elections.csv.gz")
# GAEC + KL and leidenalg take minutes on some networks.
PEER_SECONDS = 15


def peer_solve(name, network):
    solve = PEERS[name](network)
    measure = timed(solve, repeats=1)
    if measure.seconds < 1:
        measure = timed(solve)
    return Measure(measure.seconds, network_cost(network, np.asarray(measure.value)))


def peer_rows(network):
    """Each peer's measure, in a process of its own so that a slow one can be stopped."""
    for name in PEERS:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            # Loads this module there before the clock starts.
            pool.apply(ready)
            try:
                yield name, pool.apply_async(peer_solve, (name, network)).get(PEER_SECONDS)
            except multiprocessing.TimeoutError:
                yield name, None


def ready():
    return True


def against_peers(bench, work, network):
    evidence = evidence_of(network)
    with use_threads():
        ours = bench.python(lambda: search(evidence, np.random.default_rng(0)))
    cost, peers = network_cost(network, ours.value), dict(peer_rows(network))
    best = min((peer.value for peer in peers.values() if peer), default=None)
    for name, peer in peers.items():
        quality = f"stopped at {PEER_SECONDS} s"
        if peer:
            quality = f"cost {peer.value:,.0f}{', best peer' if peer.value == best else ''}"
        bench.row(f"{work}, solve", ours, f"cost {cost:,.0f}", name, peer, quality)


def bounded_cost(result):
    return f"cost {result['cost']:,.0f}, bound {result['lower_bound']:,.0f}"


def over_http(bench, work, content, repeats=3, **options):
    ours = bench.http(content, repeats=repeats, method="correlation", **options)
    bench.row(f"{work}, HTTP", ours, bounded_cost(ours.value["result"]))


def public_networks(bench):
    for file in PUBLIC if bench.datasets else ():
        network = pd.read_csv(bench.datasets / file)
        work = f"{file.split('.')[0]}, {len(network):,} edges"
        against_peers(bench, work, network)
        over_http(bench, work, as_csv(network))


def generated_networks(bench):
    for make, n_edges in (
        (planted, 100_000),
        (factions, 110_000),
        (matches, 130_000),
        (mosaic, 101_000),
    ):
        network = make(n_edges, bench.seed)
        against_peers(bench, f"{make.__name__}, {len(network):,} edges", network)


def planted_million(bench):
    network = planted(1_000_000, bench.seed)
    work, content = "planted, 1M edges, 4,000 clusters, 15% flipped", as_csv(network)
    against_peers(bench, work, network)
    over_http(bench, work, content, repeats=2)
    ours = bench.command(content, "--method", "correlation")
    labels = ours.value.sort_values("id")["label"].to_numpy()
    bench.row(f"{work}, command", ours, f"cost {network_cost(network, labels):,.0f}")


def growth(bench):
    for millions in (1, 3, 10):
        content = as_csv(planted(millions * 1_000_000, bench.seed))
        ours = bench.python(lambda content=content: run(content, "correlation").summary, repeats=1)
        each = f"{ours.seconds / millions:.2f} s and {ours.megabytes / millions:.0f} MB per million"
        bench.row(f"planted, {millions}M edges, Python", ours, each)


def repelling(bench):
    network = planted(1_000_000, bench.seed, degree=12, size=12, inside=0.9, flipped=0.02)
    content = as_csv(network[network["weight"] > 0])
    over_http(bench, "positive edges of 1M, absent pairs repel", content, 2, absent_pairs="repel")


CASES = [public_networks, generated_networks, planted_million, growth, repelling]
