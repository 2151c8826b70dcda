import io
import json

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from clustering.methods import METHODS
from examples.make_customers import write
from tests.support.core import run
from tests.support.gallery import as_csv, mixed, rings
from tests.support.reports import EXAMPLE, report_of
from worker.report.page import draw_report
from worker.settings import Settings

EVERY_REQUEST = [(name, kind) for name, method in METHODS.items() for kind in method.kinds]
AWKWARD = [
    "<script>alert(1)</script>",
    r"$\frac{a$ or $5",
    "_hidden",
    "顧客の種類",
    "مرحبا",
    "bell\x07&{{ 7 * 7 }}",
]


@pytest.fixture(scope="module")
def example():
    return report_of(EXAMPLE.read_bytes(), id_column="customer")


def input_for(method, kind, count):
    """Items in three clear groups, as bytes of any kind, and the options that it needs."""
    rng, groups = np.random.default_rng(0), np.arange(count) % 3
    points = 8 * np.eye(3)[groups] + rng.normal(size=(count, 3))
    distances, shift = cdist(points, points), 0.3 * (method == "correlation")
    similarities = np.exp(-((distances / 6) ** 2)) - shift
    sources, targets = np.triu_indices(count, 1)
    data = {
        "table": points,
        "distances": distances,
        "similarities": similarities,
        "kernel": points @ points.T,
        "labelings": np.column_stack([groups, (groups + 1) % 3, np.roll(groups, 1) // 2]),
    }
    options = (
        {"threshold": 1.0} if method == "correlation" and kind in ("table", "distances") else {}
    )
    if kind == "edges":
        edges = {"source": sources, "target": targets, "weight": similarities[sources, targets]}
        return as_csv(pd.DataFrame(edges)), options
    return json.dumps(data[kind].tolist()).encode(), options


def test_the_example_is_what_its_generator_writes(tmp_path):
    write(tmp_path / "customers.csv")
    assert (tmp_path / "customers.csv").read_bytes() == EXAMPLE.read_bytes()


def test_a_table_report_opens_with_words_and_has_every_part(example):
    result, report = example
    parts = [
        *(cluster["description"] for cluster in result["clusters"]),
        "A map of the rows",
        "Which columns mattered",
        "Each cluster against the whole",
        "Typical rows",
        result["clusters"][0]["typical_rows"][0]["id"],
        "The evidence for each number",
        "Stability of each cluster",
        "Confidence of each row",
        result["warnings"][0]["message"],
        result["choice"]["summary"],
    ]
    places = [report.lines.index(part) for part in parts]
    assert places == sorted(places)
    assert report.dots_in("A map of the rows") == 400
    assert "2022" in report.words_in("joined")


def test_a_report_is_self_contained(example):
    _, report = example
    assert not report.tags & {"script", "link", "iframe"}
    assert {address.partition(",")[0] for address in report.addresses} == {
        "data:image/svg+xml;base64"
    }


def test_the_same_job_gives_the_same_page():
    content = as_csv(mixed(120, seed=0)[0][["x0", "x1", "c0"]])
    output = run(content, n_clusters=2)
    assert len({draw_report(output, io.BytesIO(content), Settings()) for _ in range(2)}) == 1


def test_two_columns_are_their_own_map():
    _, report = report_of(rings(100, seed=0)[0], n_clusters=2)
    assert {"x", "y"} <= set(report.words_in("A map of the rows"))


def test_no_structure_is_said_before_the_clusters():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 3)), columns=list("abc"))
    result, report = report_of(frame)
    (warning,) = (w["message"] for w in result["warnings"] if w["code"] == "no_structure")
    assert "No clear clusters in 400 rows" in report.lines
    assert report.lines.index(warning) < report.lines.index(result["clusters"][0]["description"])


def test_a_large_table_gives_a_light_page_that_says_it_is_sampled():
    _, report = report_of(mixed(100_000, seed=0)[0], n_clusters=6)
    assert report.size < 500_000
    assert f"It shows {report.dots_in('A map of the rows')} of the 100,000 rows." in report.text


def test_users_text_stays_text():
    rng, codes = np.random.default_rng(0), np.arange(180) % 6
    columns = {name: codes + rng.normal(0, 0.3, 180) for name in [*AWKWARD[1:], "long" * 500]}
    frame = pd.DataFrame(columns | {AWKWARD[0]: np.array(AWKWARD)[codes]})
    _, report = report_of(
        frame.to_json(orient="records").encode(), n_clusters=3, distance="association"
    )
    assert "script" not in report.tags
    assert set(AWKWARD) <= set(report.lines)
    assert max(map(len, report.lines)) < 500


def test_users_text_stays_text_in_pictures():
    edges = [{"source": AWKWARD[0], "target": name, "weight": 1} for name in AWKWARD[1:]]
    _, report = report_of(json.dumps(edges).encode(), method="correlation")
    assert {"<script>…</script>", *AWKWARD[1:5]} <= set(report.words_in("Every pair"))


def test_right_to_left_names_leave_a_sentence_in_order():
    frame = pd.DataFrame({"ערוץ": np.repeat(["موقع ويب", "هاتف"], [30, 20])})
    _, report = report_of(frame, n_clusters=2)
    assert "ערוץ\u200e always موقع ويب\u200e." in report.lines


def test_profiles_of_a_sampled_table_have_the_figures_of_its_result():
    result, report = report_of(mixed(20_000, seed=1)[0][["x0", "c0", "c1"]], n_clusters=2)
    assert f"Figures are from {result['explained_rows']:,} rows" in report.text


@pytest.mark.parametrize("count", [8, 40])
def test_alike_levels_are_the_closest_of_the_common_ones(count):
    rng, codes = np.random.default_rng(0), np.arange(1600) % count
    frame = pd.DataFrame({"town": [f"t{c}" for c in codes], "x": codes + rng.normal(size=1600)})
    frame["coast"] = np.where(codes < count / 2, "east", "west")
    frame.loc[:3, "town"] = ["rare", "rarer", None, None]
    _, report = report_of(frame, n_clusters=2, distance="association")
    start = report.lines.index("Distance") + 1
    listed = np.reshape(report.lines[start : start + 18], (6, 3))
    for first, second, _ in listed:
        assert (int(first[1:]) < count / 2) == (int(second[1:]) < count / 2)
    assert listed[:, 2].astype(float).tolist() == sorted(listed[:, 2].astype(float))


def test_a_profile_shows_the_commonest_level_of_every_cluster():
    rng, groups = np.random.default_rng(0), np.repeat([0, 1], [900, 300])
    # The larger cluster is spread so thinly that each level of the smaller outweighs its commonest.
    codes = np.where(groups, np.arange(1200) % 10, 10 + np.arange(1200) % 30)
    codes[:30] = 10
    frame = pd.DataFrame({"town": [f"t{code}" for code in codes]})
    frame["x"], frame["y"] = 30 * groups + rng.normal(size=(2, 1200))
    _, report = report_of(frame, n_clusters=2)
    profiles = report.lines[report.lines.index("All") : report.lines.index("Typical rows")]
    assert {"t10", "(other)"} <= set(profiles)


def test_a_correlation_report_names_the_evidence_that_lost():
    edges = b"source,target,weight\na,b,5\nb,c,4\na,c,-1.5\nc,d,-7"
    _, report = report_of(edges, method="correlation")
    assert "Cost\n1.5" in report.text
    assert "a\nc\n-1.5\ntogether" in report.text
    assert report.words_in("Total weight")[-4:] == ["7.5", "-7", "-7", "0"]


def test_more_clusters_than_the_result_lists_are_all_counted():
    pairs = pd.DataFrame({"source": np.arange(12_000), "target": np.arange(12_000, 24_000)})
    _, report = report_of(pairs.assign(weight=1), method="correlation")
    assert "12,000 clusters in 24,000 nodes" in report.lines
    assert "in 11,988 clusters of at most 2 nodes" in report.text
    assert "The size of every cluster" in report.pictures


@pytest.mark.parametrize("output", ["distances", "squared_distances", "kernel"])
def test_items_that_are_all_equally_far_apart_are_drawn(output):
    kernel = json.dumps((np.eye(12) + 1e-16 * np.diag(np.arange(12))).tolist()).encode()
    _, report = report_of(kernel, method="distances", kind="kernel", output=output)
    assert report.dots_in("A map of the items") == 12
    assert len(report.pictures) == 3


@pytest.mark.parametrize("count", [2, 45])
@pytest.mark.parametrize(("method", "kind"), EVERY_REQUEST)
def test_every_method_and_kind_has_its_pictures(method, kind, count):
    content, options = input_for(method, kind, count)
    result, report = report_of(content, method=method, kind=kind, **options)
    noun = {"table": "row", "edges": "node"}.get(kind, "item")
    assert report.dots_in(f"A map of the {noun}s") >= count
    pairwise = method == "distances" or kind not in ("table", "labelings")
    assert ("Every pair" in report.pictures) == pairwise
    assert ("How each clustering voted" in report.pictures) == (kind == "labelings")
    assert ("Cost" in report.lines) == ("cost" in result)
    assert any("oordinate" in title for title in report.pictures) == (method == "embedding")
