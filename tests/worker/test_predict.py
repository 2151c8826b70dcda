import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from clustering.distances.fit import FITTERS
from clustering.errors import InputError
from tests.support.core import codes_of
from tests.support.gallery import mixed, rings
from tests.support.models import fit, predicted

NEW_ROWS = 3000
FRAME = mixed(400, seed=1, separation=2)[0]


def labels(output):
    return np.asarray(output.rows["label"])


def flagged(output, flag):
    return np.flatnonzero(output.rows[flag]).tolist()


@pytest.fixture(scope="module")
def saved():
    return fit(FRAME, n_clusters=6)[1]


@pytest.mark.parametrize("distance", FITTERS)
@pytest.mark.parametrize(
    ("graph", "n_rows"),
    [
        ("auto", 800),
        ("dense", 800),
        ("neighbours", 800),
        ("landmarks", 800),
        ("neighbours", 3000),
        ("auto", 25_000),
    ],
)
def test_training_rows_keep_their_labels_and_new_rows_do_as_well(distance, graph, n_rows):
    losses = []
    # The ARI of 800 rows strays by about 0.015 from chance alone, so it is averaged over draws.
    for seed in range(4 if n_rows < NEW_ROWS else 1):
        frame, truth = mixed(n_rows + NEW_ROWS, seed)
        output, saved = fit(frame[:n_rows], n_clusters=6, distance=distance, graph=graph)
        again, new = np.split(labels(predicted(saved, frame)), [n_rows])
        assert np.mean(again == labels(output)) >= 0.99
        fitted = adjusted_rand_score(truth[:n_rows], labels(output))
        losses.append(fitted - adjusted_rand_score(truth[n_rows:], new))
    assert np.mean(losses) <= 0.03


@pytest.mark.parametrize(
    "options",
    [{}, {"laplacian": "random_walk"}, {"laplacian": "unnormalised"}, {"assign": "sign"}],
    ids=str,
)
def test_new_rows_follow_curved_clusters(options):
    output, saved = fit(rings(200, seed=0)[0], n_clusters=2, **options)
    assert (labels(predicted(saved, rings(200, seed=1)[0])) == labels(output)).all()
    assert np.bincount(labels(output)[:200]).max() == 200


def test_columns_are_matched_by_name(saved):
    shuffled = FRAME[FRAME.columns[::-1]].assign(note="extra", more=np.arange(len(FRAME)))
    assert predicted(saved, shuffled).rows == predicted(saved, FRAME).rows


def test_a_row_gets_the_same_label_alone_as_in_a_batch(saved):
    alone = [labels(predicted(saved, [row]))[0] for row in FRAME[:30].to_dict("records")]
    assert alone == labels(predicted(saved, FRAME))[:30].tolist()


def test_an_absent_column_is_named(saved):
    with pytest.raises(InputError, match="'x3'"):
        predicted(saved, FRAME.drop(columns="x3"))


def test_a_column_that_the_fit_left_out_is_not_needed():
    output, saved = fit(FRAME.assign(same=1), n_clusters=6, column_types={"c5": "ignore"})
    assert (labels(predicted(saved, FRAME.drop(columns="c5"))) == labels(output)).all()


@pytest.mark.parametrize("distance", FITTERS)
def test_doubtful_rows_are_labelled_and_flagged(distance):
    saved = fit(FRAME, n_clusters=6, distance=distance)[1]
    rows = FRAME[:8].to_dict("records")
    usual = predicted(saved, rows)
    rows[1]["c4"] = "brand new"
    rows[2]["c5"] = None
    del rows[3]["x0"]
    rows[4] = {}
    rows[5] |= {f"x{at}": 1e9 for at in range(8)}
    rows[6] |= {f"x{at}": -1e149 for at in range(8)}
    output = predicted(saved, rows)

    assert flagged(output, "unseen") == [1]
    assert flagged(output, "missing") == [2, 3, 4]
    assert set(flagged(output, "far")) - {4} == {5, 6}
    assert (labels(output)[:3] == labels(usual)[:3]).all()
    assert set(labels(output)) <= set(range(6))
    assert all(0 <= value <= 1 for value in output.rows["confidence"].to_pylist())
    messages = {warning.code: warning.message for warning in output.warnings}
    assert "'c4': 1 of 8 rows" in messages["unseen_levels"]
    assert {"missing_cells", "far_rows"} <= messages.keys()
    assert not codes_of(usual)


@pytest.mark.parametrize("graph", ["auto", "neighbours"])
@pytest.mark.parametrize("distance", FITTERS)
def test_one_wild_number_makes_a_row_far_whatever_the_distance(distance, graph):
    saved = fit(FRAME, n_clusters=6, distance=distance, graph=graph)[1]
    small = FRAME["x6"]
    output = predicted(saved, FRAME[:3].assign(x6=[small[0], *(small.std() * np.array([20, -20]))]))
    assert flagged(output, "far") == [1, 2]
    assert "'x6': 2 of 3 rows" in output.warnings[-1].message


def test_a_row_between_the_clusters_is_far():
    saved = fit(rings(200, seed=0)[0], n_clusters=2)[1]
    assert flagged(predicted(saved, [{"x": x, "y": 0} for x in (0, 1, 2.5)]), "far") == [0]


@pytest.mark.parametrize("n_rows", [500, 10_000])
def test_ordinary_new_rows_are_seldom_far(n_rows):
    frame = mixed(n_rows + NEW_ROWS, seed=3)[0]
    saved = fit(frame[:n_rows], n_clusters=6)[1]
    assert len(flagged(predicted(saved, frame[n_rows:]), "far")) <= 0.01 * NEW_ROWS


def test_every_column_type_is_read_as_in_the_fit():
    late = np.arange(40) >= 20
    frame = pd.DataFrame(
        {
            "zip": np.where(late, "007", "7"),
            "size": np.where(late, "large", "small"),
            "day": [f"{2020 + 4 * is_late}-01-{at % 20 + 1:02}" for at, is_late in enumerate(late)],
            "paid": late,
        }
    )
    output, saved = fit(
        frame,
        n_clusters=2,
        column_types={"zip": "categorical"},
        level_order={"size": ["small", "large"]},
    )
    assert [field.type for field in saved.fields][1:3] == ["ordinal", "datetime"]
    for batch in (frame[25:], frame[25:].to_dict("records")):
        again = predicted(saved, batch)
        assert (labels(again) == labels(output)[25:]).all()
        assert not codes_of(again)

    row = frame.to_dict("records")[0]
    odd = predicted(saved, [row | {"size": "huge"}, row | {"size": None}, row | {"day": None}])
    assert (flagged(odd, "unseen"), flagged(odd, "missing")) == ([0], [1, 2])
    assert flagged(predicted(saved, [dict.fromkeys(row)]), "missing") == [0]


def test_ids_come_back_when_their_column_is_there():
    named = FRAME.assign(customer=[f"{at:04}" for at in range(len(FRAME))])
    saved = fit(named, n_clusters=6, id_column="customer")[1]
    assert predicted(saved, named[7:9]).rows["id"].to_pylist() == ["0007", "0008"]
    assert predicted(saved, FRAME[7:9]).rows["id"].to_pylist() == [0, 1]


def test_a_table_without_names_is_matched_by_position():
    output, saved = fit([[0, 0], [0, 1], [1, 0], [9, 9], [9, 8], [8, 9]], n_clusters=2)
    assert labels(predicted(saved, [[9, 9], [0, 0]])).tolist() == labels(output)[[3, 0]].tolist()
