"""With no options: the clusters, their number, and how far they can be trusted."""

from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score as ari

from clustering.linalg.assignment import Assignment
from examples.make_customers import customers
from tests.support import gallery, hard
from tests.support.core import codes_of, labels_of, run

SEEDS = (101, 102)
# Each design, and the ARI that it must reach.
DESIGNS = {
    "mixed": (lambda seed: gallery.mixed(1500, seed, separation=1.3), 0.9),
    "mixed, by landmarks": (lambda seed: gallery.mixed(30_000, seed, separation=1.3), 0.9),
    "numbers": (lambda seed: gallery.blobs(900, seed, count=5, width=6), 0.98),
    "one column": (lambda seed: gallery.blobs(400, seed, count=3, width=1), 0.98),
    "categories": (lambda seed: gallery.categories(800, seed, fidelity=0.7), 0.9),
    "unlike spreads": (hard.unlike_spreads, 0.98),
    "money": (hard.money, 0.98),
    "a random flag": (hard.random_flag, 0.98),
    "a few moons": (lambda seed: gallery.moons(500, seed, noise=0.05), 0.98),
    "rings": (lambda seed: gallery.rings(100, seed), 1),
    "moons, by landmarks": (lambda seed: gallery.moons(20_000, seed), 0.98),
    "moons with bands": (gallery.banded_moons, 0.98),
}
DERAILERS = [hard.skewed, hard.outliers, hard.noise_columns, hard.half_missing, hard.duplicates]
NULLS = {
    "one Gaussian": lambda rng: pd.DataFrame(rng.normal(size=(800, 4))),
    "a slanted Gaussian": lambda rng: pd.DataFrame(rng.normal(size=(3000, 5)) @ rng.random((5, 5))),
    "a box": lambda rng: pd.DataFrame(rng.random((800, 2))),
    "a line": lambda rng: pd.DataFrame(rng.random((500, 1))),
    "independent categories": lambda rng: pd.DataFrame(rng.choice(list("abc"), (800, 6))),
    "unrelated columns": lambda rng: pd.DataFrame(
        {"x": rng.normal(size=800), "y": rng.random(800), "c": rng.choice(list("abc"), 800)}
    ),
}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("design", DESIGNS)
def test_clear_clusters_are_found_and_counted(design, seed):
    draw, least = DESIGNS[design]
    frame, truth = draw(seed)
    count = len(set(truth))
    told, untold = run(frame, n_clusters=count), run(frame)
    assert untold.summary["n_clusters"] == count
    for output in (told, untold):
        assert ari(truth, output.rows["label"]) >= least
        assert "no_structure" not in codes_of(output)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("draw", DERAILERS)
def test_dirty_tables_do_not_derail_it(draw, seed):
    frame, truth = draw(60_000 if draw is hard.duplicates else 3000, seed)
    assert ari(truth, labels_of(frame, n_clusters=6)) > 0.8


@pytest.mark.parametrize("seed", SEEDS)
def test_a_far_cluster_of_one_row_in_a_thousand_is_found(seed):
    for frame, truth in (
        hard.tiny_cluster(40_000, seed),
        gallery.blobs(40_000, seed, count=5, width=2, separation=12, shares=(40, 30, 20, 9.9, 0.1)),
    ):
        for count in (5, "auto"):
            labels = labels_of(frame, n_clusters=count)
            assert ari(truth == 4, labels == labels.max()) > 0.9


@pytest.mark.parametrize("seed", [0, 4])
def test_a_landmark_on_a_few_outliers_is_no_cluster(seed):
    assert run(gallery.blobs(6500, seed, width=2)[0]).summary["n_clusters"] == 3


@pytest.mark.parametrize("n_points", [3, 4, 20])
def test_a_few_rows_that_are_often_repeated_are_a_cluster_each(n_points):
    truth = np.arange(300) % n_points
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(n_points, 4))[truth])
    assert ari(truth, labels_of(frame.add_prefix("x"))) == 1


def test_a_cut_that_leaves_its_last_cluster_empty_is_reported():
    """As happens, by rounding, under a kernel so narrow that it links no two items."""
    places = np.arange(4.0)
    distances = np.abs(places[:, None] - places).tolist()
    with patch("clustering.graph.partition.fit_assignment") as fit:
        fit.return_value = Assignment(np.array([[1.0, 0], [9, 0]]), np.arange(2))
        output = run(distances, kind="distances", n_clusters=2, bandwidth=0.001)
    assert output.summary["n_clusters"] == 1
    assert "fewer_clusters" in codes_of(output)


def test_one_wild_row_adds_no_cluster():
    frame, truth = gallery.blobs(450, 101, width=2, separation=10)
    frame.iloc[0] = 1e6
    assert ari(truth[1:], labels_of(frame)[1:]) > 0.99


def test_thin_spirals_are_followed_through_landmarks():
    frame, truth = gallery.spirals(40_000, 101)
    assert ari(truth, labels_of(frame, n_clusters=3)) > 0.98


def test_landmarks_lose_little_against_every_row():
    frame, truth = gallery.mixed(2000, 101)
    exact = ari(truth, labels_of(frame, n_clusters=6))
    assert ari(truth, labels_of(frame, n_clusters=6, graph="landmarks")) > exact - 0.02


def test_the_example_has_its_four_segments():
    segments, rows = zip(*customers(), strict=True)
    labels = labels_of(pd.DataFrame(rows).astype(str), id_column="customer")
    assert ari(segments, labels) > 0.98


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("null", NULLS)
@pytest.mark.parametrize("count", ["auto", 3])
def test_data_without_clusters_says_so(null, seed, count):
    frame = NULLS[null](np.random.default_rng(seed)).add_prefix("c")
    assert "no_structure" in codes_of(run(frame, n_clusters=count))


def test_the_result_says_what_was_chosen_and_why():
    table = run(gallery.mixed(600, 101, separation=1.5)[0]).summary
    scores = {entry["n_clusters"]: entry["score"] for entry in table["k_evidence"]}
    ranking = sorted(scores, key=lambda count: -scores[count])
    assert ranking[:4] == [table["n_clusters"], *table["runners_up"]]
    assert table["choice"]["refined"]
    assert [entry["chosen"] for entry in table["choice"]["candidates"]].count(True) == 1

    shape = run(gallery.rings(100, 101)[0]).summary["choice"]
    assert not shape["compact"]
    assert shape["cuts"]["narrow"] < shape["cuts"]["compact"] / 2


@pytest.mark.parametrize(
    ("frame", "truth"), [gallery.mixed(4000, 101, separation=0.6), gallery.moons(1500, 101, 0.12)]
)
def test_rows_of_low_confidence_are_wrong_more_often(frame, truth):
    rows = run(frame, n_clusters=len(set(truth))).rows.to_pandas().assign(truth=truth)
    wrong = rows["truth"] != rows.groupby("label")["truth"].transform(lambda own: own.mode()[0])
    doubtful = rows["confidence"] <= rows["confidence"].quantile(0.1)
    assert wrong[doubtful].mean() > 3 * wrong[~doubtful].mean()


@pytest.mark.parametrize("seed", SEEDS)
def test_the_halves_of_a_cluster_are_unstable_and_a_whole_one_is_not(seed):
    frame, truth = gallery.blobs(1500, seed, count=3, width=4)
    output = run(frame, n_clusters=4)
    for cluster in output.summary["clusters"]:
        own = np.asarray(output.rows["label"]) == cluster["label"]
        is_whole = own.sum() > 0.95 * np.sum(truth == truth[own][0])
        assert cluster["stability"] > 0.9 if is_whole else cluster["stability"] < 0.3


@pytest.mark.parametrize("distance", ["auto", "association"])
@pytest.mark.parametrize("n_rows", [700, 30_000])
def test_threads_change_nothing(n_rows, distance):
    frame = gallery.with_gaps(gallery.mixed(n_rows, 101, separation=0.7)[0], 0.02, 0)
    one, three = (run(frame, threads=threads, distance=distance) for threads in (1, 3))
    assert one.rows == three.rows
    np.testing.assert_array_equal(one.arrays["embedding"], three.arrays["embedding"])


@given(st.integers(0, 10**6), st.integers(-12, 12), st.permutations("0123456789"))
def test_row_order_level_names_and_units_leave_the_partition_alone(seed, power, digits):
    frame, _ = gallery.mixed(240, seed, separation=5, shares=(1, 1, 1))
    order = np.random.default_rng(seed).permutation(len(frame))
    renaming = str.maketrans("0123456789", "".join(digits))
    changed = frame.assign(x0=frame["x0"] * 10.0**power, c2=frame["c2"].str.translate(renaming))
    before, after = labels_of(frame, n_clusters=3), labels_of(changed.iloc[order], n_clusters=3)
    assert ari(before[order], after) == 1
