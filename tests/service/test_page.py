import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from clustering.methods import METHODS
from tests.support.browser import chromium, visiting
from tests.support.gallery import as_csv, mixed
from tests.support.reports import EXAMPLE
from tests.support.service import serving

MARKUP = "<img src=x onerror=alert(1)>"
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def tab(browser, service):
    with visiting(browser, service.url) as opened:
        yield opened


def button(tab, name):
    return tab.get_by_role("button", name=name, exact=True)


def headline(tab):
    return tab.frame_locator("#report").locator("h1")


def choose_file(tab, name, content):
    tab.set_input_files("#file", {"name": name, "mimeType": "text/csv", "buffer": content})


def try_example(tab):
    button(tab, "Try the example").click()
    expect(tab.get_by_label("Read customer as")).to_have_value("id")


def run(tab, n_clusters):
    tab.get_by_label("Clusters", exact=True).fill(str(n_clusters))
    button(tab, "Run").click()
    expect(headline(tab)).to_contain_text(f"{n_clusters} clusters")


def downloaded(tab, name):
    with tab.expect_download() as download:
        button(tab, name).click()
    return download.value.suggested_filename, Path(download.value.path()).read_bytes()


def shown_job(tab):
    return {"id": tab.url.partition("#")[2]}


def test_from_the_example_to_a_report_and_labels(tab, service):
    try_example(tab)
    expect(tab.get_by_label("Read joined as")).to_have_value("datetime")
    run(tab, 4)
    expect(tab.frame_locator("#report").locator("img").first).not_to_have_js_property(
        "naturalWidth", 0
    )
    name, content = downloaded(tab, "Download labels")
    labels = pd.read_csv(io.BytesIO(content))
    assert name == "customers-labels.csv"
    assert labels["id"].tolist() == pd.read_csv(EXAMPLE)["customer"].tolist()
    assert labels["label"].tolist() == service.output(shown_job(tab), "labels")["labels"]
    assert b"4 clusters in 400 rows" in downloaded(tab, "Save report")[1]


def test_changes_to_columns_and_options_reach_the_job(tab, service):
    try_example(tab)
    tab.get_by_label("Read region as").select_option("ignore")
    tab.get_by_label("Read plan as").select_option("ordinal")
    tab.get_by_label("Levels of plan").fill("Free, Plus, Business")
    tab.get_by_text("More options").click()
    tab.locator("[name=seed]").fill("7")
    tab.locator("[name=distance]").select_option("gower")
    run(tab, 3)
    options = service.output(shown_job(tab), "result")["options"]
    assert options["column_types"] == {"region": "ignore", "plan": "ordinal"}
    assert options["level_order"] == {"plan": ["Free", "Plus", "Business"]}
    assert (options["seed"], options["distance"]) == (7, "gower")


def test_every_method_and_kind_can_be_chosen(tab):
    try_example(tab)
    for name, method in METHODS.items():
        tab.select_option("#method", name)
        kinds = tab.locator("#kind option").evaluate_all("all => all.map(one => one.value)")
        assert kinds == list(method.kinds)


def test_a_dropped_graph_is_clustered(tab):
    pairs = ("ab", "bc", "ca", "cd", "de", "ef", "fd")
    content = "source,target,weight\n" + "".join(f"{a},{b},1\n" for a, b in pairs)
    transfer = tab.evaluate_handle(
        "csv => { const t = new DataTransfer(); t.items.add(new File([csv], 'g.csv')); return t }",
        content,
    )
    tab.dispatch_event("#drop", "drop", {"dataTransfer": transfer})
    tab.get_by_label("The file holds").select_option("edges")
    run(tab, 2)
    expect(headline(tab)).to_have_text("2 clusters in 6 nodes")


def test_a_job_without_labels_offers_what_it_made(tab):
    try_example(tab)
    tab.select_option("#method", "embedding")
    button(tab, "Run").click()
    expect(headline(tab)).to_contain_text("400 rows in")
    expect(tab.locator("#downloads button")).to_have_text(["Download embedding", "Save report"])
    assert len(json.loads(downloaded(tab, "Download embedding")[1])["embedding"]) == 400


def test_older_jobs_come_a_page_at_a_time(tab, service):
    oldest, *_ = (service.run([[1], [2], [9]]) for _ in range(11))
    tab.reload()
    expect(tab.locator("#jobs li")).to_have_count(10)
    button(tab, "Show older jobs").click()
    expect(tab.locator(f"a[href='#{oldest['id']}']")).to_be_focused()


def test_by_keyboard_alone_on_a_narrow_screen(browser, service):
    def tab_to(target):
        for _ in range(40):
            tab.keyboard.press("Tab")
            if tab.locator(f"{target}:focus").count():
                return
        pytest.fail(f"Tab never reaches {target}")

    with visiting(browser, service.url, width=360) as tab:
        tab_to("#example")
        tab.keyboard.press("Enter")
        expect(tab.get_by_label("Read customer as")).to_have_value("id")
        tab_to("[name=n_clusters]")
        assert tab.evaluate("document.documentElement.scrollWidth") == 360
        tab.keyboard.type("4\n")
        expect(headline(tab)).to_have_text("4 clusters in 400 rows")
        tab_to("#downloads .primary")
        for frame in tab.frames:
            assert frame.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_an_earlier_job_is_found_again_and_deleted(tab, service):
    choose_file(tab, "spring.csv", EXAMPLE.read_bytes())
    run(tab, 2)
    job = shown_job(tab)
    tab.goto(service.url)
    tab.get_by_role("link", name="spring.csv").click()
    expect(headline(tab)).to_have_text("2 clusters in 400 rows")
    tab.once("dialog", lambda dialog: dialog.accept())
    button(tab, "Delete spring.csv").click()
    expect(tab.locator("#job")).to_be_hidden()
    assert service.get(f"/v1/jobs/{job['id']}").status_code == 404


def test_a_running_job_shows_its_progress_and_can_be_cancelled(tab, service):
    slow = {"graph": "neighbours", "n_neighbours": 200, "n_clusters": 50, "distance": "gower"}
    job = service.submit(as_csv(mixed(60_000, seed=0)[0]), **slow).json()
    tab.goto(f"{service.url}/#{job['id']}")
    tab.wait_for_function("() => document.getElementById('progress').value > 0")
    button(tab, "Cancel").click()
    expect(tab.get_by_role("alert")).to_have_text("The job was cancelled.")


def test_problems_are_shown_and_can_be_put_right(tab):
    choose_file(tab, "days.csv", b"day,x\n01/02/2024,1\n03/04/2024,2\n05/06/2024,9\n")
    expect(tab.get_by_role("alert")).to_contain_text("day_first")
    tab.locator("[name=day_first]").select_option("true")
    expect(tab.get_by_label("Read day as")).to_have_value("datetime")
    tab.get_by_label("Clusters", exact=True).fill("9")
    button(tab, "Run").click()
    expect(tab.get_by_role("alert")).to_contain_text("n_clusters is 9")
    run(tab, 2)
    expect(tab.get_by_role("alert")).to_be_empty()


def test_one_files_options_are_not_kept_for_the_next(tab):
    days = b"day,x\n01/02/2024,1\n03/04/2024,2\n05/06/2024,9\n"
    choose_file(tab, "london.csv", days)
    tab.locator("[name=day_first]").select_option("true")
    expect(tab.get_by_label("Read day as")).to_have_value("datetime")
    choose_file(tab, "boston.csv", days)
    expect(tab.get_by_role("alert")).to_contain_text("day_first")


def test_users_text_stays_text(tab):
    group = np.arange(40) % 2
    frame = pd.DataFrame({MARKUP: np.where(group, MARKUP, "b"), "__proto__": group * 9.5})
    choose_file(tab, f"{MARKUP}.csv", as_csv(frame))
    expect(tab.get_by_role("rowheader")).to_have_text([MARKUP, "__proto__"])
    run(tab, 2)
    expect(tab.locator("#job-title")).to_have_text(f"{MARKUP}.csv")
    expect(tab.frame_locator("#report").locator(".cards")).to_contain_text(MARKUP)
    assert [frame.locator("img[src=x]").count() for frame in tab.frames] == [0, 0]


def test_the_key_is_asked_for_and_then_sent(browser, tmp_path):
    key = "a-long-enough-key-for-this-test"
    with serving(tmp_path, api_keys=key) as service, visiting(browser, service.url) as tab:
        field = tab.get_by_label("API key")
        expect(field).to_be_focused()
        field.fill("wrong")
        field.press("Enter")
        expect(tab.get_by_role("alert")).to_contain_text("does not accept")
        field.fill(key)
        field.press("Enter")
        try_example(tab)
        run(tab, 4)
        assert downloaded(tab, "Download labels")[1].startswith(b"id,label")
