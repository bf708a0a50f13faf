"""Pages from made-up results, as large and as awkward as a job's can be."""

from dataclasses import replace

import h5py
import numpy as np
import pytest

from shapeyard.datasets.options import Reading
from shapeyard.geometry.contour import trace
from shapeyard.learning.answers import Answers
from shapeyard.learning.descriptors import UNLABELLED, Drawings
from shapeyard.learning.methods import BUILT_IN
from shapeyard.report.page import write_report
from shapeyard.report.results import Results
from shapeyard.report.sections.mistakes import MAX_SEARCHED, mistakes
from shapeyard.storage.model import load_model, open_model
from shapeyard.storage.model_records import Examples, read_examples
from shapeyard.storage.names import Names
from shapeyard.storage.predictions import Findings
from shapeyard.storage.summary import Summary

# Of all characters, a quotation mark takes the most bytes in a page.
LONG = b'"' * 90


class Repeated:
    """Stands in for the drawings of any number of shapes."""

    def __init__(self, mask):
        self._drawings = Drawings.of([trace(mask)])

    def outlines(self, row):
        return self._drawings.outlines(0)


def sieve():
    """A ragged edge and as many holes as a shape can keep."""
    mask = np.tile(np.pad(np.zeros((6, 6), bool), 1, constant_values=True), (11, 11))
    rim = np.random.default_rng(0).random((92, 92)) < 0.5
    rim[2:-2, 2:-2] = mask
    return rim


def made_up(result, shapes, classes, unlabelled, wrong):
    """A small job's model and summary, with other shapes and answers."""
    random, rows = np.random.default_rng(0), np.arange(shapes)
    names = np.array([LONG + b"%04d" % number for number in range(classes)])
    truth = rows % classes
    given = np.where(rows < shapes - unlabelled, truth, UNLABELLED)
    chosen = np.where(random.random(shapes) < wrong, random.integers(classes, size=shapes), truth)
    answers = Answers(chosen[:, None], random.random((shapes, 1)), random.random(shapes))
    long = np.broadcast_to(LONG, shapes)
    findings = Findings(
        Names(long, long, names[truth], long, long),
        names,
        given,
        np.where(rows % 7 == 3, rows - 1, rows),
        dict.fromkeys(BUILT_IN, answers),
        np.ones(shapes, bool),
        np.ones(shapes, bool),
    )
    counts = {
        "shapes": shapes,
        "classes": classes,
        "skipped": shapes,
        "labelled_by_model": unlabelled,
        "unfamiliar": np.sum(findings.unfamiliar & findings.labelled_by_model),
        "duplicates": findings.duplicate.sum(),
        "doubtful_labels": findings.doubtful.sum(),
    }
    summary = Summary.of(result).model_copy(update=counts)
    for score in summary.scores.values():
        score.total, score.correct = shapes - unlabelled, np.sum(given == chosen)

    with open_model(result) as file:
        gallery = read_examples(file, lazy=False).gallery
    gallery = replace(gallery, vectors=gallery.vectors[rows % len(gallery.vectors), :8])
    model = load_model(result).classifiers.prototypes
    fullest = np.full(4 * classes, model.prototypes.members.lengths.argmax())
    labels = np.arange(classes).repeat(4)
    model = replace(model, prototypes=model.prototypes.take(fullest), labels=labels)
    drawings, skipped = Repeated(sieve()), (long, long, np.full(shapes, LONG * 3))
    examples = Examples(findings.names, drawings, gallery)
    return Results(summary, Reading(), findings, drawings, skipped, examples, model, [], {}, {})


def test_a_huge_awkward_job_stays_under_ten_megabytes_and_says_what_it_left_out(
    result, visit, tmp_path
):
    write_report(tmp_path / "report.html", made_up(result, 200_000, 1200, 100_000, wrong=0.9))
    assert (tmp_path / "report.html").stat().st_size < 10_000_000
    page = visit(tmp_path, width=380)
    for section in ("classes", "gallery", "prototypes"):
        assert "Left out: 1," in page.inner_text(f"#{section}")
    for section in ("classes", "mistakes", "labelled", "checks"):
        assert "has the rest" in page.inner_text(f"#{section}")
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_neighbours_in_large_classes_come_from_a_sample_that_the_page_admits(result, tmp_path):
    results = made_up(result, 20 * MAX_SEARCHED, 2, 0, wrong=0.1)
    given, gallery = results.findings.given, results.examples.gallery
    with h5py.File(tmp_path / "vectors.h5", "w") as file:
        stored = replace(gallery, vectors=file.create_dataset("vectors", data=gallery.vectors))
        found = mistakes(replace(results, examples=replace(results.examples, gallery=stored)))
    assert len(found) == 48
    for mistake in found:
        assert given[mistake.like_given].tolist() == [given[mistake.row]] * 2
        assert given[mistake.like_chosen].tolist() == [1 - given[mistake.row]] * 2
    write_report(tmp_path / "report.html", results)
    assert "a seeded sample of at most 1,000 a class" in (tmp_path / "report.html").read_text(
        encoding="utf-8"
    )


@pytest.mark.parametrize("width", [380, 1280])
def test_seventy_classes_can_be_read_in_the_matrix(result, visit, tmp_path, width):
    results = made_up(result, 140, 70, 0, wrong=0.1)
    results.findings.classes[:] = [b"species number %d" % number for number in range(70)]
    write_report(tmp_path / "report.html", results)
    page = visit(tmp_path, width)
    boxes = (
        page.locator(".matrix")
        .first.locator(".row")
        .evaluate_all("all => all.map(each => each.getBoundingClientRect().toJSON())")
    )
    tops, heights = np.array([(box["top"], box["height"]) for box in boxes]).T
    assert len(boxes) == 70
    assert heights.min() >= 9
    assert np.diff(tops).min() >= heights.max() - 1

    assert page.locator(".commonest").first.inner_text().count("taken for") == 5
    assert page.locator(".by-class tbody tr:visible").count() == 12
    page.click("#classes .more summary")
    assert page.locator(".by-class tbody tr:visible").count() == 70
