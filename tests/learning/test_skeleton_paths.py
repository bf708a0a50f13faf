import numpy as np
import pytest

from shapeyard import describe
from shapeyard.learning import skeleton_paths
from shapeyard.learning.skeleton_paths import SkeletonPathModel
from tests.shapes import figures, table_of, training_of

MASKS, LABELS = figures(4)
MASKS, LABELS = MASKS[1:], LABELS[1:]


@pytest.fixture(scope="module")
def table():
    return table_of(MASKS)


def as_in_the_paper(query, references, labels, alpha):
    """Eqs. 3 to 9, term by term, on the paths of every ordered pair of ends."""
    classes = np.unique(labels)
    total = np.zeros(len(classes))
    for path in query.astype(float):
        given_class = []
        for name in classes:
            paths = np.concatenate(
                [r for r, own in zip(references, labels, strict=True) if own == name]
            )
            distances = ((path - paths) ** 2 / (path + paths)).sum(axis=1)
            likelihoods = np.exp(-(distances**2) / (2 * alpha)) / np.sqrt(2 * np.pi * alpha)
            given_class.append(likelihoods.sum() / len(paths) / len(classes))
        total += np.array(given_class) / sum(given_class)
    return total


def test_leaving_one_out_follows_the_papers_equations(table):
    model = SkeletonPathModel.fit(training_of(table, LABELS, alpha=0.15))
    found = model.votes(table, without=np.arange(len(table)))[0]
    paths = [describe(mask).paths for mask in MASKS]
    for row, query in enumerate(paths):
        others = paths[:row] + paths[row + 1 :]
        expected = as_in_the_paper(query, others, np.delete(LABELS, row), 0.15)
        np.testing.assert_allclose(found[row] * len(query), expected, rtol=1e-3, atol=1e-3)


def test_confidence_follows_the_accuracy_and_changes_no_answer():
    masks, labels = figures(30, classes=5)
    table, held = table_of(masks), np.arange(0, len(masks), 2)
    training = training_of(table, labels, rows=held + 1, alpha=5)
    model, shapes = SkeletonPathModel.fit(training), table.take(held)
    votes, found = model.votes(shapes)[0], model.probabilities(shapes)
    assert found.argmax(axis=1).tolist() == votes.argmax(axis=1).tolist()
    accuracy = np.mean(found.argmax(axis=1) == training.labels[held])
    assert found.max(axis=1).mean() == pytest.approx(accuracy, abs=0.08)
    assert votes.max(axis=1).mean() < accuracy - 0.2


def test_a_shape_far_from_every_path_still_gets_probabilities(table):
    model = SkeletonPathModel.fit(training_of(table, LABELS, alpha=1e-6))
    assert model.probabilities(table_of([np.ones((90, 90))])).sum() == pytest.approx(1)


def test_only_the_length_term_tells_a_short_line_from_a_long_one():
    lines = table_of([np.ones((1, length)) for length in (10, 11, 40, 41)])
    for weight, expected in ((0, 0.5), (1, 1)):
        training = training_of(lines, [0, 0, 1, 1], rows=[0, 2], length_weight=weight)
        found = SkeletonPathModel.fit(training).votes(lines.take([1, 3]))[0]
        np.testing.assert_allclose(np.diag(found), expected)


def test_a_large_set_keeps_an_even_sample_of_paths_and_says_so(table, monkeypatch):
    monkeypatch.setattr(skeleton_paths, "MAX_REFERENCES", 90)
    model = SkeletonPathModel.fit(training_of(table, LABELS))
    assert np.bincount(model.labels).tolist() == [30, 30, 30]
    assert "sample of 90" in model.notes[0]
