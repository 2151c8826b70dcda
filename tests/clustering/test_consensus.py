import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score, rand_score

from clustering.consensus import search
from clustering.consensus.solve import merge
from clustering.consensus.votes import Votes
from clustering.errors import InputError
from clustering.options.correlation import ConsensusOptions
from tests.support.core import codes_of, reference, run
from tests.support.gallery import mixed
from tests.support.signed import noisy_labelings, pair_cost, partitions, vote_matrices


def consensus(data, **request):
    return run(data, method="consensus", **request)


def merged(votes, **given):
    labelings = {str(at): column.astype(np.int32) for at, column in enumerate(votes.T)}
    return merge(labelings, ConsensusOptions.load(given, "labelings"), np.random.default_rng(0))


@pytest.fixture(params=["pairs", "counts"])
def either_path(request, monkeypatch):
    if request.param == "counts":
        monkeypatch.setattr(search, "PAIRED_ROWS", 0)


def test_reference_optimum():
    given = reference("correlation")["consensus"]
    result = consensus(np.transpose(given["clusterings"]).tolist()).summary
    assert result["cost"] == pytest.approx(given["optimal_cost"])
    assert result["optimal"]
    mean = np.mean([labeling["agreement"] for labeling in result["labelings"]])
    assert mean == pytest.approx(given["mean_rand_index"], abs=1e-6)


@pytest.mark.usefixtures("either_path")
@pytest.mark.parametrize("n_clusters", ["auto", 2, 7])
@pytest.mark.parametrize("seed", range(4))
def test_every_figure_matches_the_pair_matrix(seed, n_clusters):
    votes, _ = noisy_labelings(70, 5, seed, n_clusters=4, noise=0.3, empty=0.2 * (seed % 2))
    weights = [1, 2, 0.5, 0, 3]
    result = merged(
        votes, n_clusters=n_clusters, weights={str(at): w for at, w in enumerate(weights)}
    )
    labels, (positive, negative) = result.labels, vote_matrices(votes, weights)
    assert n_clusters in ("auto", len(set(labels)))
    assert result.summary["cost"] == pytest.approx(pair_cost(positive, negative, labels))
    mates = (labels[:, None] == labels) & ~np.eye(70, dtype=bool)
    joining, whole = (positive * mates).sum(1), ((positive + negative) * mates).sum(1)
    assert result.agreement[whole > 0] == pytest.approx(joining[whole > 0] / whole[whole > 0])
    for column, about in zip(votes.T, result.summary["labelings"], strict=True):
        cast = column >= 0
        alone = np.where(cast, column, -1 - np.unique(votes, axis=0, return_inverse=True)[1])
        assert about["cost"] == pytest.approx(pair_cost(positive, negative, alone))
        assert about["agreement"] == pytest.approx(rand_score(column[cast], labels[cast]), abs=1e-6)
        adjusted = adjusted_rand_score(column[cast], labels[cast])
        assert about["adjusted_rand"] == pytest.approx(adjusted, abs=1e-6)
        assert about["missing"] == np.sum(~cast)
        assert n_clusters != "auto" or result.summary["cost"] <= about["cost"]


@pytest.mark.parametrize("n_clusters", [1, 2, 3, 5])
@pytest.mark.parametrize("seed", range(4))
def test_a_fixed_number_of_clusters_reaches_the_enumerated_optimum(seed, n_clusters):
    votes, _ = noisy_labelings(7, 9, seed, n_clusters=3, noise=0.5)
    matrices = vote_matrices(votes)
    best = min(pair_cost(*matrices, p) for p in partitions(7) if max(p) + 1 == n_clusters)
    assert merged(votes, n_clusters=n_clusters).summary["cost"] == pytest.approx(best)


@pytest.mark.parametrize("empty", [0, 0.5])
@pytest.mark.parametrize(("n_clusters", "noise"), [(3, 0.35), (8, 0.3), (60, 0.25)])
def test_counting_comes_as_low_as_the_pair_solver(n_clusters, noise, empty, monkeypatch):
    votes, _ = noisy_labelings(300, 12, 0, n_clusters, noise, empty)
    paired = merged(votes).summary["cost"]
    monkeypatch.setattr(search, "PAIRED_ROWS", 0)
    assert merged(votes).summary["cost"] <= 1.01 * paired


@pytest.mark.parametrize("fault", ["merges", "splits"])
def test_clusters_that_every_labeling_gets_wrong_are_mended(fault):
    rng = np.random.default_rng(0)
    truth = rng.integers(40, size=8000)
    votes = np.tile(truth[:, None], 10)
    for at, column in enumerate(votes.T):
        wrong = column // 4 == at
        column[wrong] = (
            4 * at if fault == "merges" else column[wrong] + 40 * rng.integers(2, size=wrong.sum())
        )
        column[rng.random(8000) < 0.03] = 99
    assert adjusted_rand_score(truth, merged(votes).labels) > 0.99


def test_40_000_items_by_100_labelings_need_no_pair_matrix():
    votes, truth = noisy_labelings(40_000, 100, 0)
    merged(votes[:1000])
    tracemalloc.start()
    labels = merged(votes).labels
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert adjusted_rand_score(truth, labels) > 0.99
    assert peak < 8 * votes.nbytes


@pytest.mark.usefixtures("either_path")
@pytest.mark.parametrize("n_clusters", ["auto", 3])
def test_2_000_labelings_do_not_each_take_a_pass_over_all_the_votes(n_clusters, monkeypatch):
    votes, _ = noisy_labelings(200, 2000, 0, n_clusters=4, noise=0.3, empty=0.1)
    passes, tally = [], Votes.tally
    monkeypatch.setattr(Votes, "tally", lambda *given: passes.append(1) or tally(*given))
    merged(votes, n_clusters=n_clusters)
    assert 0 < len(passes) < 200


def test_each_cost_matches_the_pair_matrix_when_labelings_outnumber_rows():
    votes, _ = noisy_labelings(12, 40, 0, n_clusters=3, noise=0.3, empty=0.2)
    votes, weights = np.vstack([votes, votes[:5]]), [at % 3 for at in range(40)]
    result = merged(votes, weights={str(at): w for at, w in enumerate(weights)})
    positive, negative = vote_matrices(votes, weights)
    rows = np.unique(votes, axis=0, return_inverse=True)[1]
    for column, summary in zip(votes.T, result.summary["labelings"], strict=True):
        alone = np.where(column >= 0, column, -1 - rows)
        assert summary["cost"] == pytest.approx(pair_cost(positive, negative, alone))


def test_labels_are_any_values_and_an_empty_cell_is_no_vote():
    content = b"name,a,b,c\nu,x,01,\nv,x,01,NA\nw,y,1,\nx,y,1,NA\ny,,,\nz,y,,\n"
    output = consensus(content, id_column="name")
    assert output.rows["label"].to_pylist() == [1, 1, 0, 0, 2, 0]
    assert output.rows["agreement"].to_pylist()[4] == 0
    assert "empty_rows" in codes_of(output)


def test_an_item_alone_agrees_as_far_as_the_labelings_leave_it_alone():
    output = consensus([[0, 0, 0, 0], [0, 0, 0, 0], [1, 1, 1, 0]])
    assert output.rows["agreement"].to_pylist() == [1, 1, 0.75]
    assert [cluster["agreement"] for cluster in output.summary["clusters"]] == [1, 0.75]


def test_a_heavy_labeling_outvotes_the_others():
    rows = [dict(zip("abc", row, strict=True)) for row in ("xxp", "xxq", "yyp", "yyq")]
    assert consensus(rows).rows["label"].to_pylist() == [0, 0, 1, 1]
    assert consensus(rows, weights={"c": 5}).rows["label"].to_pylist() == [0, 1, 0, 1]


def test_labels_do_not_depend_on_threads():
    votes = pd.DataFrame(noisy_labelings(30_000, 8, 0, noise=0.3)[0]).add_prefix("run")
    assert consensus(votes, threads=1).rows == consensus(votes, threads=3).rows


@pytest.mark.parametrize("n_clusters", ["auto", 3])
def test_an_ensemble_of_spectral_runs_finds_a_table_s_clusters(n_clusters):
    frame, truth = mixed(400, 0, separation=2, shares=(0.4, 0.3, 0.3))
    output = consensus(frame, kind="table", n_clusters=n_clusters, n_runs=5)
    assert adjusted_rand_score(truth, np.asarray(output.rows["label"])) > 0.95
    assert len(output.summary["labelings"]) == 5
    assert output.summary["clusters"][0]["description"]


@pytest.mark.parametrize("values", [[1, 1, 1], [1, 2], [1] * 60 + [2]])
def test_an_ensemble_takes_tables_with_few_distinct_rows(values):
    result = consensus([{"x": value} for value in values], kind="table").summary
    assert result["n_clusters"] <= len(set(values))


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([{"a": 1}, {"a": 2}], {"weights": {"b": 1}}, "no column 'b'"),
        ([{"a": 1}, {"a": 2}], {"weights": {"a": 0}}, "weights"),
        ([{"a": 1}, {"a": 1}], {"n_clusters": 2}, "n_clusters is 2"),
        ([{"a": None}, {"a": None}], {}, "holds a label"),
    ],
)
def test_bad_labelings_are_refused_by_name(rows, options, message):
    with pytest.raises(InputError, match=message):
        consensus(rows, **options)
