"""Tables that punish a design tuned on one kind of data, over HTTP with k given"""

import numpy as np
from sklearn.metrics import adjusted_rand_score

from benchmarks import peers
from benchmarks.bench import ari, timed
from clustering import SpectralClustering
from tests.support import gallery, hard

# Each design's name, generator and larger size. The smaller is a quarter of it.
DESIGNS = {
    "1,000 numeric columns": (hard.embeddings, 20_000),
    "200 categorical columns": (hard.many_categories, 100_000),
    "A column of 5,000 levels": (hard.many_levels, 100_000),
    "100 clusters": (hard.hundred_clusters, 400_000),
    "A cluster of 0.1%": (hard.tiny_cluster, 1_000_000),
    "Thin spirals": (gallery.spirals, 1_000_000),
    "99% duplicates": (hard.duplicates, 1_000_000),
    "Half the cells missing": (hard.half_missing, 1_000_000),
    "Skewed columns": (hard.skewed, 400_000),
    "Outliers": (hard.outliers, 400_000),
    "26 more noise columns": (hard.noise_columns, 400_000),
}
# One-hot, this table would take the peer 4 GB and minutes.
TOO_WIDE_FOR_THE_PEER = hard.many_levels


def designs(bench):
    for name, (draw, n_rows) in DESIGNS.items():
        frame, truth = draw(n_rows, bench.seed)
        count, content = len(np.unique(truth)), gallery.as_csv(frame)
        bench.restart()
        quarter = bench.http(gallery.as_csv(frame[: n_rows // 4]), repeats=2, n_clusters=count)
        ours = bench.http(content, repeats=2, n_clusters=count)
        labels = np.array(ours.value["labels"])
        quality = ari(truth, labels)
        if draw is hard.tiny_cluster:
            quality += f", the small one {adjusted_rand_score(truth == 4, labels == 4):.3f}"
        quality += f", {ours.seconds / quarter.seconds:.1f} x the time of a quarter"
        race = ()
        if draw is not TOO_WIDE_FOR_THE_PEER:
            peer = timed(lambda content=content, count=count: peers.kmeans(content, count), 1)
            race = ("k-means", peer, ari(truth, peer.value))
        bench.row(f"{name}, {n_rows:,} rows", ours, quality, *race)


def inline_records(bench):
    """The body is encoded before the clock starts."""
    frame, truth = gallery.mixed(100_000, bench.seed)
    body = f'{{"options": {{"n_clusters": 6}}, "data": {frame.to_json(orient="records")}}}'.encode()
    headers, service = {"Content-Type": "application/json", "Prefer": "wait=30"}, bench.service

    def round_trip():
        job = service.finished(service.post("/v1/jobs", data=body, headers=headers).json())
        return service.output(job, "labels")["labels"]

    ours = timed(round_trip)
    bench.row("100,000 inline JSON records", ours, ari(truth, ours.value))


def landmarks(bench):
    """The same rows through landmarks and through a graph of every row, over five draws."""
    for draw, n_rows in (
        (gallery.mixed, 2000),
        (gallery.categories, 2000),
        (hard.skewed, 2000),
        (gallery.moons, 6000),
        (gallery.spirals, 6000),
    ):
        draws = [draw(n_rows, bench.seed + at) for at in range(5)]

        def mean_ari(graph, draws=draws):
            return np.mean([_score(frame, truth, graph) for frame, truth in draws])

        ours, exact = timed(lambda: mean_ari("landmarks"), 1), timed(lambda: mean_ari("auto"), 1)
        work = f"Landmarks, 5 draws of {n_rows:,} rows: {draw.__name__}"
        bench.row(work, ours, f"ARI {ours.value:.3f}", "every row", exact, f"ARI {exact.value:.3f}")


def _score(frame, truth, graph):
    model = SpectralClustering(len(np.unique(truth)), graph=graph)
    return adjusted_rand_score(truth, model.fit_predict(frame))


CASES = [designs, inline_records, landmarks]
