"""An option does what it says, and nothing else."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score as ari

from clustering.errors import OptionError
from tests.support import gallery
from tests.support.core import labels_of, run


def rival_groupings(seed, n_rows=900, spare_columns=0):
    """Two unrelated ways to halve the rows. Four numbers show one, and the others one each."""
    rng = np.random.default_rng(seed)
    common, by_number, by_level = rng.integers(2, size=(3, n_rows))
    columns = {f"x{at}": 4 * common + rng.normal(size=n_rows) for at in range(4)}
    columns |= {f"noise{at}": rng.normal(size=n_rows) for at in range(spare_columns)}
    columns["number"] = 5 * by_number + rng.normal(size=n_rows)
    columns["level"] = np.array(["a", "b"])[by_level]
    return pd.DataFrame(columns), {"x": common, "number": by_number, "level": by_level}


@pytest.mark.parametrize("n_clusters", [6, "auto"])
@pytest.mark.parametrize("name", ["x0", "c0", "c5"])
def test_a_weight_of_one_changes_nothing(name, n_clusters):
    frame, _ = gallery.mixed(600, 101, separation=0.6)
    plain, named = (run(frame, n_clusters=n_clusters, column_weights=w) for w in (None, {name: 1}))
    assert named.rows == plain.rows
    assert named.summary["choice"] == plain.summary["choice"]


@pytest.mark.parametrize("weight", [0.99, 1.01])
@pytest.mark.parametrize("name", ["x0", "c5"])
def test_a_weight_near_one_changes_little(name, weight):
    frame, _ = gallery.mixed(1500, 101, separation=0.8)
    weighted = labels_of(frame, n_clusters=6, column_weights={name: weight})
    assert ari(labels_of(frame, n_clusters=6), weighted) > 0.98


@pytest.mark.parametrize("spare_columns", [0, 110])
@pytest.mark.parametrize("name", ["number", "level"])
def test_a_heavy_column_decides_inside_the_mixture(name, spare_columns):
    frame, truths = rival_groupings(101, spare_columns=spare_columns)
    assert ari(truths["x"], labels_of(frame, n_clusters=2)) > 0.95
    output = run(frame, n_clusters=2, column_weights={name: 30})
    assert output.summary["choice"]["refined"]
    assert ari(truths[name], output.rows["label"]) > 0.9


def test_a_weight_moves_the_mixtures_border_towards_its_column():
    """Both columns show the same two groups, and disagree about the rows between them."""
    rng = np.random.default_rng(101)
    frame = pd.DataFrame(rng.normal(size=(2000, 2)) + 2.5 * rng.integers(2, size=(2000, 1)))
    frame = frame.add_prefix("x")
    agreements = [
        ari(frame["x0"] > 1.25, labels_of(frame, n_clusters=2, column_weights={"x0": weight}))
        for weight in (0.2, 1, 2, 10)
    ]
    assert (np.diff(agreements) > 0.05).all()


def test_light_columns_are_as_good_as_left_out():
    frame, _ = rival_groupings(101)
    light, out = ({f"x{at}": weight for at in range(4)} for weight in (1e-6, 0))
    labels = [labels_of(frame, n_clusters=2, column_weights=weights) for weights in (light, out)]
    assert ari(*labels) > 0.98


NAMED = [
    {},
    {"laplacian": "unnormalised"},
    {"laplacian": "random_walk"},
    {"assign": "ward"},
    {"distance": "gower"},
    {"distance": "association"},
    {"bandwidth": "median"},
    {"graph": "dense"},
    {"graph": "landmarks"},
    {"column_weights": {"x0": 2}},
]


@pytest.mark.parametrize("refine", [None, True, False])
@pytest.mark.parametrize("options", NAMED, ids=str)
def test_only_refine_switches_the_mixture_and_the_result_says_so(options, refine):
    frame, truth = gallery.mixed(600, 101, separation=2)
    output = run(frame, n_clusters=6, refine=refine, **options)
    assert output.summary["choice"]["refined"] is output.summary["options"]["refine"]
    assert output.summary["options"]["refine"] is (refine is not False)
    assert ari(truth, output.rows["label"]) > 0.9


@pytest.mark.parametrize("options", [{}, {"graph": "neighbours"}, {"bandwidth": 0.03}])
def test_a_refinement_that_cuts_through_a_shape_is_not_kept(options):
    frame, truth = gallery.moons(500, 101, noise=0.05)
    output = run(frame, n_clusters=2, **options)
    assert not output.summary["choice"]["refined"]
    assert ari(truth, output.rows["label"]) == 1


def test_the_results_options_give_the_same_answer_again():
    frame, _ = gallery.mixed(400, 101, separation=0.6)
    first = run(frame, distance="gower", refine=False)
    assert run(frame, **first.summary["options"]).rows == first.rows != run(frame).rows


def test_refine_is_refused_where_there_is_no_mixture():
    with pytest.raises(OptionError, match="refine would be ignored"):
        run([[0, 1], [1, 0]], kind="distances", refine=True)
