import re

import numpy as np
import pytest

from shapeyard.datasets.synthetic import figure_mask, write_sample
from shapeyard.storage.summary import Summary
from tests.commands import shapeyard, table
from tests.report.sample import LABELS


def sections(page):
    found = page.locator("section").evaluate_all("all => all.map(each => each.id)")
    links = page.locator("a").evaluate_all("all => all.map(each => each.getAttribute('href'))")
    assert {link.removeprefix("#") for link in links} == set(found)
    assert not re.search(r"\b(nan|inf)\b|\bNone\b(?![.:])", page.locator("body").text_content())
    return found


def names_in(locator):
    return locator.locator("svg > title").all_text_contents()


def test_the_page_leads_with_each_methods_accuracy_interval_and_protocol(result, visit):
    page, summary = visit(result), Summary.of(result)
    assert summary.protocol in page.inner_text("header")
    rows = page.locator(".scores tbody tr")
    for row, (method, score) in zip(rows.all(), summary.scores.items(), strict=True):
        assert row.inner_text().startswith(method)
        for share in (score.accuracy, *score.interval):
            assert f"{share:.1%}" in row.inner_text()
        assert row.bounding_box()["y"] < 600
    assert sections(page) == [
        *("classes", "mistakes", "labelled", "map", "gallery"),
        *("prototypes", "compression", "checks", "job"),
    ]


def test_the_confusion_matrix_counts_the_rows_of_the_predictions(result, visit):
    matrix = visit(result).locator(".matrix").first
    labels = sorted(LABELS.values())
    expected = np.zeros((3, 3), int)
    for row in table(result / "predictions.csv"):
        if row["given_label"]:
            expected[labels.index(row["given_label"]), labels.index(row["label"])] += 1
    ground, drawn = matrix.locator(".ground").bounding_box(), np.zeros((3, 3), int)
    for number in matrix.locator("g text").all():
        box = number.bounding_box()
        row, column = (int(3 * (box[axis] - ground[axis]) / ground["width"]) for axis in "yx")
        drawn[row, column] = int(number.text_content())
    assert drawn.tolist() == expected.tolist()
    assert expected[2, 1] == 1


def test_a_mistake_stands_beside_other_shapes_of_both_classes(result, visit):
    card = visit(result).locator(".mistake:has(.own:has-text('starfish50.png'))")
    assert names_in(card.locator(".own")) == ["starfish50.png"]
    assert [name[:-5] for name in names_in(card.locator(".right"))] == ["lizard"] * 2
    assert [name[:-5] for name in names_in(card.locator(".wrong"))] == ["starfish"] * 2


def test_the_checks_name_the_duplicate_and_the_skipped_file_and_the_job_its_settings(result, visit):
    page = visit(result)
    assert re.search("z<u>copy.png.*person0.png", page.inner_text(".duplicates"), re.DOTALL)
    (skipped,) = table(result / "skipped.csv")
    assert page.locator(".skipped td").all_inner_texts() == ["<b>broken.png", skipped["cause"]]
    doubted = [
        r["source"] for r in table(result / "predictions.csv") if r["doubtful_label"] == "true"
    ]
    assert sorted(names_in(page.locator(".doubtful"))) == sorted(doubted)
    assert page.locator(".settings mark").all_inner_texts() == ["3"]
    assert re.search(r"extract.*?\d s", page.inner_text(".stages"), re.DOTALL)
    assert str(result.parent) not in page.content()


def test_users_text_stays_text(result, visit):
    page = visit(result)
    assert page.inner_text("h1") == "<i>shapes"
    for place in ("#gallery h4 bdi", "#prototypes h4 bdi", ".by-class tbody th"):
        assert sorted(page.locator(place).all_inner_texts()) == sorted(LABELS.values())
    assert page.locator("script, u, h1 i, bdi *").count() == 0


def test_skeletons_lie_on_their_shapes(result, visit):
    shares = (
        visit(result)
        .locator("#gallery .shape")
        .evaluate_all(
            """shapes => shapes.map(shape => {
            const [body, skeleton] = shape.querySelectorAll("path");
            const along = i => skeleton.getPointAtLength(skeleton.getTotalLength() * i / 50);
            const points = Array.from({length: 50}, (_, i) => along(i));
            return points.filter(p => body.isPointInFill(p) || body.isPointInStroke(p)).length / 50;
        })"""
        )
    )
    assert len(shares) == 26
    assert min(shares) > 0.9


def test_prototypes_are_closed_and_tell_regular_from_irregular_stretches(result, visit):
    lengths = (
        visit(result)
        .locator(".family figure svg")
        .evaluate_all(
            "all => all.map(svg => [...svg.querySelectorAll('path')].map(p => p.getTotalLength()))"
        )
    )
    whole, regular, irregular = np.transpose(lengths)
    assert regular + irregular == pytest.approx(whole, rel=1e-3)
    assert 0 < irregular.sum() < regular.sum()


def test_errors_against_compression_are_those_of_held_out_shapes(result, visit):
    rows = [
        row.split("\t") for row in visit(result).locator("#compression tbody tr").all_inner_texts()
    ]
    assert rows[0][0] == "0%"
    assert rows[-1][1] == "3"
    # Had it been trained on, the wrongly labelled shape would be its own nearest prototype.
    assert float(rows[0][2].rstrip("%")) >= round(100 / 26, 1)


@pytest.mark.parametrize("width", [340, 800, 1280])
def test_nothing_is_wider_than_the_window(result, visit, width):
    assert visit(result, width).evaluate("document.documentElement.scrollWidth") <= width


def test_on_paper_the_page_keeps_every_column_and_drops_its_menu(result, visit):
    page = visit(result, width=730)
    page.emulate_media(media="print")
    assert page.locator(".scores thead th:visible").count() == 7
    assert not page.is_visible("nav")
    assert page.evaluate("document.documentElement.scrollWidth") <= 730


def test_a_labelling_job_shows_what_the_model_called_the_shapes(result, visit, tmp_path):
    masks = [figure_mask(kind, 70 + n) for n, kind in enumerate(["person"] * 3 + ["lizard"])]
    np.save(tmp_path / "new.npy", masks)
    shapeyard(
        "run", tmp_path / "new.npy", "--model", result / "model.h5", "--out", tmp_path / "out"
    )
    page = visit(tmp_path / "out")
    assert sections(page) == ["labelled", "map", "gallery", "prototypes", "checks", "job"]
    tallies = [row.split("\t")[:2] for row in page.locator(".tallies tbody tr").all_inner_texts()]
    assert tallies == [[LABELS["person"], "3"], [LABELS["lizard"], "1"]]
    members = names_in(page.locator(".family"))
    assert "person0.png" in members
    assert not any("new.npy" in name for name in members)


@pytest.mark.parametrize(
    ("classes", "options", "expected", "words"),
    [
        (2, ["--labels-from", "none"], ["morphotypes", "odd"], "no labels"),
        (1, ["--label-pattern", "([a-z]+)-"], ["prototypes"], "one class"),
        (2, ["--methods", "combined"], ["classes"], "by the combined classifier"),
        (
            2,
            ["--methods", "prototypes", "--merge", "regularity", "--compression", 0.5],
            ["classes", "prototypes", "compression"],
            "by the prototypes classifier",
        ),
    ],
)
def test_a_job_gets_the_sections_that_make_sense_for_it(
    visit, tmp_path, classes, options, expected, words
):
    folder = write_sample(tmp_path / "shapes", per_class=5, classes=classes)
    shapeyard("run", folder, "--out", tmp_path / "out", *options)
    page = visit(tmp_path / "out")
    assert set(sections(page)) - {"mistakes"} == {*expected, "map", "gallery", "checks", "job"}
    assert words in page.inner_text(".verdict")
    assert page.locator("#gallery .skeleton").count() == 5 * classes


def test_without_the_combined_method_mistakes_still_have_neighbours(result, visit, tmp_path):
    shapeyard("run", result.parent / "<i>shapes", "--out", tmp_path, "--methods", "skeleton-paths")
    card = visit(tmp_path).locator(".mistake:has(.own:has-text('starfish50.png'))")
    assert [name[:-5] for name in names_in(card.locator(".wrong"))] == ["starfish"] * 2


def test_unfamiliar_shapes_are_counted_by_label_whatever_the_method(result, tmp_path):
    shapeyard("run", result.parent / "<i>shapes", "--out", tmp_path, "--methods", "skeleton-paths")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "unfamiliar shape" in page
    assert ">Unfamiliar</th>" in page
