import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clustering.data.table import Column, FeatureTable, Field
from clustering.explanation.profile import MOST_EXPLAINED, PROFILED_ROWS
from clustering.explanation.reasons import explain
from clustering.explanation.wording import percent, shortened, spoken
from clustering.labels import largest_first
from tests.support.core import table_of
from tests.support.gallery import mixed, rings


def explained(frame, labels, confidence=None, **options):
    table = table_of(frame, **options)
    return explain(table, np.asarray(labels), confidence)


def first_reasons(explanation):
    return [cluster["reasons"][0] for cluster in explanation.clusters]


def test_figures_match_pandas():
    frame, truth = mixed(900, seed=1)
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.05)
    explanation = explained(frame, truth)
    assert explanation.explained_rows == 900
    for label, cluster in enumerate(explanation.clusters):
        separations = [reason["separation"] for reason in cluster["reasons"]]
        assert separations
        assert separations == sorted(separations, reverse=True)
        for reason in cluster["reasons"]:
            column = frame[reason["column"]]
            for name, cells in (("cluster", column[truth == label]), ("overall", column)):
                figures = reason[name]
                assert figures["missing"] == pytest.approx(cells.isna().mean(), abs=1e-6)
                if reason["type"] == "categorical":
                    for level, share in figures["levels"].items():
                        assert share == pytest.approx((cells == level).mean(), abs=1e-6)
                else:
                    expected = np.quantile(cells.dropna(), [0.25, 0.75, 0.5], method="inverted_cdf")
                    assert [*figures["quartiles"], figures["median"]] == expected.tolist()
                    assert figures["mean"] == pytest.approx(cells.mean())


def test_noise_columns_matter_least_and_are_never_reasons():
    explanation = explained(*mixed(2000, seed=2))
    assert {about["column"] for about in explanation.column_importance[-2:]} == {"c4", "c5"}
    named = {reason["column"] for about in explanation.clusters for reason in about["reasons"]}
    assert not named & {"c4", "c5"}


def test_arbitrary_labels_have_no_reasons():
    frame, _ = mixed(600, seed=3)
    explanation = explained(frame, np.random.default_rng(1).integers(3, size=600))
    descriptions = {cluster["description"] for cluster in explanation.clusters}
    assert descriptions == {"No single column sets these rows apart."}


def test_descriptions_speak_in_the_users_terms():
    labels = np.repeat([0, 1], [60, 40])
    frame = pd.DataFrame(
        {
            "income": np.where(labels, 91_250, 24_000),
            "joined": pd.to_datetime(np.where(labels, "2019-03-05", "2024-11-20")),
            "tier": np.where(labels, "gold", "bronze"),
            "plan": np.where(labels, "Pro", "Free"),
        }
    )
    _, rich = explained(frame, labels, level_order={"tier": ["bronze", "gold"]}).clusters
    assert rich["description"] == (
        "High income (around 91,250), joined early (around Mar 2019) "
        "and high tier (typically gold)."
    )
    assert rich["reasons"][3]["text"] == "plan always Pro"
    assert rich["reasons"][3]["overall"]["levels"] == {"Pro": 0.4}
    values = {"income": 91_250, "joined": "2019-03-05", "tier": "gold", "plan": "Pro"}
    assert rich["typical_rows"][0] == {"index": 60, "values": values}


def test_a_description_tells_a_cluster_from_its_neighbour():
    labels = np.repeat([0, 1, 2, 3], [300, 300, 50, 50])
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({name: 9 * (labels > 1) + rng.normal(size=700) for name in "abcd"})
    frame["sex"] = np.where(labels % 2, "male", "female")
    *_, females, males = explained(frame, labels).clusters
    assert males["reasons"][-1]["column"] == "sex"
    assert "sex always male" in males["description"]
    assert "sex always female" in females["description"]


@pytest.mark.parametrize(("usual", "word"), [("a", "a"), (None, "missing")])
def test_always_is_said_of_every_row_and_not_of_a_sample(usual, word):
    labels = np.repeat([0, 1], [200_000, 40])
    frame = pd.DataFrame({"c": np.where(labels, np.resize(["b", "c"], len(labels)), usual)})
    assert first_reasons(explained(frame, labels))[0]["text"] == f"c always {word}"
    frame.loc[0, "c"] = "b"
    assert first_reasons(explained(frame, labels))[0]["text"] == f"c nearly always {word}"


def test_long_names_that_begin_alike_stay_apart():
    names = [f"{'In the last year, ' * 4}how {end}?" for end in ("often", "much")]
    assert [shortened(name, 21) for name in names] == [
        "In the las…how often?",
        "In the las… how much?",
    ]


def test_gaps_are_a_reason():
    labels = np.repeat([0, 1], 100)
    values = np.where(labels, np.nan, np.random.default_rng(0).random(200))
    filled, incomplete = first_reasons(explained(pd.DataFrame({"score": values}), labels))
    assert filled["text"] == "score always filled in"
    assert incomplete["text"] == "score always missing"
    assert incomplete["cluster"]["median"] is None
    assert incomplete["overall"]["missing"] == 0.5


def test_clusters_with_one_centre_differ_in_spread():
    inner, outer = first_reasons(explained(*rings(300, seed=0)))
    assert (inner["trait"], outer["trait"]) == ("middle", "extremes")


@pytest.mark.parametrize("usual", [0, 1])
def test_a_rare_flag_is_seen_on_either_side_of_the_usual_value(usual):
    labels = np.repeat([0, 1], [970, 30])
    frame = pd.DataFrame({"flag": np.where(labels, 1 - usual, usual)})
    rare = first_reasons(explained(frame, labels))[1]
    assert (rare["separation"], rare["trait"]) == (1, "low" if usual else "high")


def test_a_tiny_cluster_in_a_large_table_is_covered():
    rng, labels = np.random.default_rng(0), np.zeros(200_000, int)
    labels[rng.choice(200_000, 8, replace=False)] = 1
    frame = pd.DataFrame({"noise": rng.random(200_000), "x": rng.random(200_000) + 50 * labels})
    explanation = explained(frame, labels)
    tiny = first_reasons(explanation)[1]
    assert explanation.explained_rows < PROFILED_ROWS
    assert (tiny["column"], tiny["trait"]) == ("x", "high")
    assert tiny["cluster"]["mean"] == pytest.approx(frame.x[labels == 1].mean())
    assert tiny["overall"]["median"] == pytest.approx(0.5, abs=0.05)


def test_typical_rows_are_central_and_confident():
    labels = np.repeat([0, 1], 51)
    frame = pd.DataFrame({"x": np.tile(np.arange(51.0), 2) + 100 * labels})
    confidence = np.where(np.arange(102) == 76, 0.1, 1)
    summary = {"clusters": [{"label": 0}, {"label": 1}]}
    ids = pa.array([f"r{row}" for row in range(102)])
    first, second = explained(frame, labels, confidence).added_to(summary, ids)["clusters"]
    assert [row["id"] for row in first["typical_rows"]] == ["r25", "r24", "r26"]
    assert [row["id"] for row in second["typical_rows"]] == ["r75", "r77", "r74"]


def test_many_clusters_and_levels_stay_bounded():
    rng, labels = np.random.default_rng(0), np.repeat(np.arange(250), 40)
    codes = np.where(labels < 100, labels + 4000, rng.integers(4000, size=10_000)).astype(np.int32)
    field = Field("shop", "categorical", tuple(f"s{code}" for code in range(5000)))
    explanation = explain(FeatureTable((Column(field, codes),), 10_000), labels, None)
    assert len(explanation.clusters) == MOST_EXPLAINED
    assert explanation.clusters[7]["description"] == "shop always s4007."


@given(st.integers(1, 40), st.integers(1, 6), st.sampled_from([1e-300, 1, 1e149]), st.randoms())
def test_any_table_gives_plain_json(n_rows, count, unit, random):
    rng = np.random.default_rng(random.getrandbits(32))
    gaps = np.where(rng.random((3, n_rows)) < rng.random((3, 1)), np.nan, 0)
    columns = (
        Column(Field("x", "numeric"), rng.integers(-2, 3, n_rows) * float(unit) + gaps[0]),
        Column(Field("when", "datetime"), rng.normal(0, 1e12, n_rows) + gaps[1]),
        Column(Field("size", "ordinal", ("S", "L")), rng.integers(2, size=n_rows) + gaps[2]),
        Column(Field("c", "categorical", tuple("abcdef")), rng.integers(-1, 3, n_rows, np.int32)),
    )
    labels = largest_first(rng.integers(count, size=n_rows))
    explanation = explain(FeatureTable(columns, n_rows), labels, None)
    assert len(json.loads(json.dumps(explanation.clusters, allow_nan=False))) == labels.max() + 1


@pytest.mark.parametrize(
    ("value", "spread", "text"),
    [
        (0, 0, "0"),
        (2019, 30, "2019"),
        (0.04567, 1, "0.0457"),
        (-123456.7, 1e6, "-123,457"),
        (2.5e9, 1e9, "2.5 billion"),
        (1_000_250, 500, "1.00025 million"),
        (51.50735, 0.2, "51.51"),
        (3.2e-9, 0, "3.2e-09"),
    ],
)
def test_numbers_are_rounded_for_reading(value, spread, text):
    assert spoken(value, spread) == text


def test_percentages_never_round_to_none_or_all():
    assert [percent(s) for s in (0, 0.001, 0.5, 0.999, 1)] == ["0%", "<1%", "50%", ">99%", "100%"]
