"""Consensus clustering"""

import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage

from benchmarks.bench import ari, timed
from tests.support.core import run
from tests.support.gallery import as_csv, mixed
from tests.support.signed import noisy_labelings


def labelings_file(votes):
    frame = pd.DataFrame(votes).add_prefix("run").astype("Int32")
    return as_csv(frame.mask(frame < 0))


def over_http(bench, work, content, truth, **request):
    ours = bench.http(content, repeats=2, method="consensus", **request)
    result = ours.value["result"]
    share = result["cost"] / (min(labeling["cost"] for labeling in result["labelings"]) or 1)
    quality = f"{ari(truth, ours.value['labels'])}, {share:.2f} of the best input's cost"
    bench.row(f"{work}, HTTP", ours, quality)


def small(bench):
    votes, truth = noisy_labelings(5000, 20, bench.seed)
    content = labelings_file(votes)
    ours = bench.python(lambda: run(content, "consensus").rows["label"])
    peer = timed(lambda: fcluster(linkage(votes, "average", "hamming"), 0.5, "distance"))
    against = "SciPy average linkage of the pair matrix", peer, ari(truth, peer.value)
    bench.row("5,000 x 20, 20% noise, Python", ours, ari(truth, ours.value), *against)
    over_http(bench, "5,000 x 20, 20% noise", content, truth)


def million(bench):
    votes, truth = noisy_labelings(1_000_000, 20, bench.seed)
    work, content = "1M x 20, 20% noise", labelings_file(votes)
    over_http(bench, work, content, truth)
    ours = bench.command(content, "--method", "consensus", repeats=1)
    bench.row(f"{work}, command", ours, ari(truth, ours.value["label"]))


def empty_cells(bench):
    for n_items in (100_000, 300_000, 1_000_000):
        votes, truth = noisy_labelings(n_items, 20, bench.seed, empty=0.3)
        over_http(bench, f"{n_items:,} x 20, 20% noise, 30% empty", labelings_file(votes), truth)


def many_clusters(bench):
    votes, truth = noisy_labelings(300_000, 20, bench.seed, n_clusters=60_000, noise=0.1)
    over_http(bench, "300,000 x 20, 60,000 clusters, 10% noise", labelings_file(votes), truth)


def ensemble(bench):
    for n_rows in (2000, 100_000):
        frame, truth = mixed(n_rows, bench.seed)
        over_http(bench, f"10 spectral runs on {n_rows:,} x 14", as_csv(frame), truth, kind="table")


CASES = [small, million, empty_cells, many_clusters, ensemble]
