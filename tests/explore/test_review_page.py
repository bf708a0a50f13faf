"""The review page in a real browser, from the first label to the retrained model."""

import shlex
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from shapeyard.learning.exploring.overview import Overview, Structure
from shapeyard.report.review.page import write_review
from shapeyard.report.sketches import Sketchbook
from tests.commands import table
from tests.explore.figures import Result, write_figures
from tests.report.test_large_jobs import made_up

HOSTILE = '=1+1,"</script><img src=x onerror=alert(1)>'


@pytest.fixture
def review(browser):
    """Opens a folder's review page, which must neither fetch anything nor raise a complaint."""
    contexts, complaints = [], []

    def opened(folder, width=1366, height=768, **options):
        size = {"width": width, "height": height}
        contexts.append(browser.new_context(offline=True, viewport=size, **options))
        page, address = contexts[-1].new_page(), (folder / "review.html").as_uri()
        page.on("request", lambda sent: sent.url == address or complaints.append(sent.url))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, complaints.append)
        page.goto(address)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert not complaints


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def type_label(page, label):
    page.keyboard.insert_text(label)
    press(page, "Enter")


def current(page):
    return page.locator("#current > bdi").inner_text()


def saved(page, folder, action):
    with page.expect_download() as download:
        action()
    download.value.save_as(folder / download.value.suggested_filename)
    path = folder / "corrections.csv"
    return path, [tuple(line.split(",")) for line in path.read_text("utf-8-sig").splitlines()[1:]]


def test_the_keyboard_labels_the_asked_shapes_and_the_command_labels_the_rest(
    unlabelled, review, tmp_path
):
    explored, truth = unlabelled
    page = review(explored.folder)
    for _ in range(3):
        press(page, "l")
        type_label(page, truth[current(page)])
    press(page, "x")
    expect(page.locator("#progress")).to_have_text("3 labelled, 1 excluded")
    page.reload()
    press(page, "u")
    expect(page.locator("#progress")).to_have_text("3 labelled, 0 excluded")
    press(page, "t", "ArrowDown", "ArrowRight", "1")
    path, rows = saved(page, tmp_path, lambda: press(page, "s"))
    assert [label for _, _, label, _ in rows] == [truth[row[0]] for row in rows]
    assert len(rows) == 4

    _, run, dataset, option, corrections, *_ = shlex.split(page.inner_text("#command"))
    assert (run, option, corrections) == ("run", "--corrections", path.name)
    result = Result(explored.folder / dataset, tmp_path / "next", corrections=path)
    assert all(truth[r["source"]] == (r["given_label"] or r["label"]) for r in result.rows)
    page = review(result.folder)
    press(page, "a", "Enter")
    _, rows = saved(page, tmp_path, lambda: press(page, "Control+s"))
    assert {row[0]: row[2] for row in rows} == {
        name: truth[name] for name, rank in result.column("ask").items() if rank
    }


def test_the_mouse_labels_a_morphotype_and_selects_many(unlabelled, review, tmp_path):
    explored, _ = unlabelled
    page, groups = review(explored.folder), explored.column("morphotype")
    page.get_by_role("button", name="Morphotypes").click()
    cards = page.locator(".card")
    cards.nth(1).click()
    cards.nth(3).click(modifiers=["Shift"])
    cards.nth(2).locator("input").click()
    expect(page.locator("#targets")).to_have_text("2 shapes selected")
    page.click("#exclude")
    page.get_by_role("button", name="Label all").first.click()
    page.fill("#label", "first")
    page.click("#naming button")
    cards.last.click()
    page.click("#exclude")
    page.click("#undo")
    _, rows = saved(page, tmp_path, lambda: page.click("#save"))
    excluded = {cards.nth(place).get_attribute("title") for place in (1, 3)}
    assert {name: (label, gone) for name, _, label, gone in rows} == {
        name: ("", "true") if name in excluded else ("first", "")
        for name, group in groups.items()
        if group == "1"
    }


def test_a_doubtful_label_is_corrected_on_a_tablet_and_text_stays_text(review, tmp_path):
    write_figures(tmp_path / "set", "{kind}/{seed}.png", range(4))
    name = "person/-é&amp;,x.png"
    write_figures(tmp_path / "set", name, [9], ["starfish"])
    first = Result(tmp_path / "set", tmp_path / "first")
    page = review(first.folder, 768, 1024, has_touch=True)
    assert current(page) == name
    expect(page.locator("#suggestions button").first).to_contain_text("starfish")
    assert page.evaluate("document.documentElement.scrollWidth") <= 768
    page.fill("#label", HOSTILE)
    page.tap("#naming button")
    expect(page.locator(".card .state").first).to_have_text(HOSTILE)
    path, _ = saved(page, tmp_path, lambda: page.tap("#save"))
    assert table(path)[0]["label"] == "'" + HOSTILE
    second = Result(first.shapes, tmp_path / "second", corrections=path)
    assert second.column("given_label")[name] == "'" + HOSTILE
    expect(review(second.folder).locator("#classes option").first).to_have_attribute(
        "value", HOSTILE
    )


def test_a_huge_job_stays_small_and_says_what_it_leaves_out(trained, review, tmp_path, monkeypatch):
    small = Result(trained.shapes, tmp_path / "small", methods="combined,prototypes")
    count, random = 150_000, np.random.default_rng(0)
    rows, results = np.arange(count), made_up(small.folder, count, 1200, 100_000, 0.9)
    structure = Structure(rows % 400, random.random(count), random.random(count))
    neighbours = random.integers(count, size=(count, 5))
    overview = Overview(
        np.zeros((count, 2)), np.where(rows < 15_000, rows + 1, 0), neighbours, structure
    )
    results = replace(results, findings=replace(results.findings, overview=overview))
    results.summary.morphotypes = 400
    # All the shapes have one outline, so thousands of sketches would only repeat the first.
    sketch = results.book[0]
    monkeypatch.setattr(Sketchbook, "__getitem__", lambda *_: sketch)
    write_review(tmp_path / "review.html", results, "key", "command")
    assert (tmp_path / "review.html").stat().st_size < 20e6
    page = review(tmp_path)
    expect(page.locator("#about")).to_contain_text("of 15,000 shapes; predictions.csv has the rest")
    press(page, "t")
    expect(page.locator("#about")).to_contain_text("300 of 400 morphotypes")
    expect(page.locator(".title button").first).to_contain_text("most typical")
