"""The inputs of the stored models and jobs: small, generated, and awkward on purpose."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from tests.support.gallery import rings

SIZES = ["small", "medium", "large"]
# The new rows repeat this many training rows, and then have this many others.
N_REPEATED, N_NEW = 4, 24
# Each table's options, under every model of it.
READING = {"people": {"id_column": "id", "level_order": {"size": SIZES}, "n_clusters": 3}}
NUMERIC_DISTANCES = ("mahalanobis", "standardised", "range_scaled", "raw", "cosine")
# A model's name starts with its table's.
MODELS = {
    "people-mixture": {},
    "people-one_cluster": {"n_clusters": 1},
    "people-dense": {"graph": "dense"},
    "people-neighbours": {"graph": "neighbours", "laplacian": "random_walk"},
    "people-landmarks": {"graph": "landmarks", "n_landmarks": 30, "bandwidth": "self_tuning"},
    "people-ward": {"assign": "ward", "laplacian": "unnormalised", "graph": "dense"},
    "people-sign": {"assign": "sign", "n_clusters": 2},
    "people-gower": {"distance": "gower"},
    "people-wide_kernel": {"distance": "hamming_euclidean"},
    "people-hamming": {"distance": "hamming_euclidean", "numeric_distance": "range_scaled"},
    "people-weighted": {"distance": "association", "column_weights": {"height": 3, "plan": 2}},
    **{
        f"people-{name}": {"distance": "association", "numeric_distance": name, "graph": "dense"}
        for name in NUMERIC_DISTANCES
    },
    "rings-narrow": {"n_clusters": 2},
    "rings-landmarks": {"n_clusters": 2, "graph": "landmarks", "n_landmarks": 80},
    "rings-hamming": {"n_clusters": 2, "distance": "hamming_euclidean"},
    "answers-mixture": {"n_clusters": 3},
    "answers-wide_kernel": {"n_clusters": 3, "laplacian": "random_walk"},
    "answers-association": {"n_clusters": 3, "distance": "association"},
    "wide-mixture": {"n_clusters": 3},
    "wide-dense": {"n_clusters": 3, "graph": "dense"},
}


def tables():
    """For each table's name, the training rows and the new rows, both as CSV."""
    rng = np.random.default_rng(0)
    made = {"people": _people(rng), "rings": _rings(), "answers": _answers(rng), "wide": _wide(rng)}
    return {name: _split(frame, rng) for name, frame in made.items()}


def job_requests():
    """For each kind of input, a file and the options that every method reads it with."""
    rng = np.random.default_rng(0)
    truth = np.repeat([0, 1, 2], [10, 8, 6])
    ids = pd.Index([f"item{at}" for at in range(len(truth))], name="id")
    points = (4 * np.eye(3)[truth] + rng.normal(0, 0.6, (len(truth), 3))).round(2)
    distances = cdist(points, points)
    similarities = np.exp(-(distances**2) / 12)
    sources, targets = np.nonzero(np.triu(similarities > 0.12, 1))
    edges = {"source": ids[sources], "target": ids[targets]}
    edges["weight"] = similarities[sources, targets].round(3)
    votes = np.where(rng.random((4, len(truth))) < 0.1, 0, truth)
    frames = {
        "table": pd.DataFrame(points, ids, ["x", "y", "z"]).assign(plan=np.take(SIZES, truth)),
        "distances": pd.DataFrame(distances.round(6), ids, ids),
        "similarities": pd.DataFrame(similarities.round(3), ids, ids),
        "kernel": pd.DataFrame((points @ points.T).round(4), ids, ids),
        "labelings": pd.DataFrame(votes.T, ids, list("abcd")),
    }
    files = {kind: (frame.to_csv().encode(), {"id_column": "id"}) for kind, frame in frames.items()}
    return files | {"edges": (pd.DataFrame(edges).to_csv(index=False).encode(), {})}


def job_options(method, kind):
    thresholds = {"table": 0.5, "distances": 3, "similarities": 0.4, "edges": None}
    if method != "correlation":
        return {}
    return {"threshold": thresholds[kind]} if thresholds[kind] else {"absent_pairs": "repel"}


def _people(rng, size=70 + N_NEW):
    """Every type of column, with skew both ways, a missing code and two-digit years."""
    truth = rng.choice(3, size, p=[0.45, 0.33, 0.22])

    def levels(names):
        return np.take(names, np.where(rng.random(size) < 0.8, truth, rng.integers(3, size=size)))

    days = pd.to_timedelta(7000 * truth + rng.integers(9000, size=size), "D")
    frame = pd.DataFrame(
        {
            "id": [f"P{at:03}" for at in range(size)],
            "height": (160 + 9 * truth + rng.normal(0, 3, size)).round(1),
            "income": np.exp(7 + truth + rng.normal(0, 1.5, size)).round(2),
            "debt": -np.exp(rng.normal(3, 1.3, size)).round(2),
            "score": (50 + 12 * (truth == 1) + rng.normal(0, 3, size)).round(1),
            "born": (pd.Timestamp("1955-01-01") + days).strftime("%d/%m/%y"),
            "size": levels(SIZES),
            "plan": levels(["free", "plus", "pro"]),
            "region": levels(["north", "south", "west"]),
        }
    )
    frame.loc[[3, 17, 40, size - 2], "score"] = -999
    for name in ("height", "born", "size", "region"):
        frame[name] = frame[name].mask(rng.random(size) < 0.06)
    return frame


def _rings():
    return rings(100 + N_NEW // 2, seed=0)[0].sample(frac=1, random_state=0).round(3)


def _answers(rng, size=70 + N_NEW):
    """Categories alone."""
    truth = rng.integers(3, size=(size, 1))
    codes = np.where(rng.random((size, 6)) < 0.75, truth, rng.integers(4, size=(size, 6)))
    return pd.DataFrame(np.take(["red", "green", "blue", "grey"], codes)).add_prefix("q")


def _wide(rng, size=24 + N_NEW):
    """Enough numbers that both the metric and the mixture project them."""
    centres = rng.normal(0, 1.5, (3, 130))[np.arange(size) % 3]
    return pd.DataFrame(centres + rng.normal(size=centres.shape)).round(1).add_prefix("x")


def _split(frame, rng):
    """The training rows and the new ones, of which most are made awkward."""
    training = frame[:-N_NEW]
    new = pd.concat([training[:N_REPEATED], frame[-N_NEW:]], ignore_index=True)
    numeric = new.select_dtypes("number").columns
    words = new.columns.difference([*numeric, "id", "born"])
    features = new.columns.difference(["id"])
    new = new.astype(object)
    new.loc[4:9, features] = new.loc[4:9, features].mask(rng.random((6, len(features))) < 0.35)
    new.loc[10, features] = None
    new.loc[11, words[:1]] = new.loc[12, words] = "unheard of"
    if len(numeric):
        first, second = training[numeric[0]], training[numeric[1]]
        for row, ranges in enumerate((0.6, 0.9, 1.1, 3, 40), 13):
            new.loc[row, first.name] = round(first.max() + ranges * (first.max() - first.min()), 3)
        new.loc[18, second.name] = round(3 * second.min() - 2 * second.max(), 3)
        new.loc[19, numeric[:2]] = [1e15, -1e8]
        new.loc[20, first.name], new.loc[21, first.name] = -1e40, 1e200
        new.loc[22, first.name] = "tall"
    if "born" in new:
        new.loc[23:25, "born"] = ["01/02/44", "01/02/45", "2001-02-03"]
        return _with_decimal_commas(training), _with_decimal_commas(new)
    return training.to_csv(index=False).encode(), new.to_csv(index=False).encode()


def _with_decimal_commas(frame):
    return frame.to_csv(index=False, sep=";").replace(".", ",").encode()
