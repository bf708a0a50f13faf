import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from scipy import ndimage
from sklearn.kernel_ridge import KernelRidge

from shapeyard.datasets.synthetic import figure_mask
from shapeyard.geometry.contour import trace
from shapeyard.learning.combined import model, ridge
from shapeyard.learning.combined.model import CombinedModel
from shapeyard.learning.combined.ridge import Solution
from shapeyard.learning.features.curves import Curves, turns
from shapeyard.learning.features.histogram import histograms
from shapeyard.learning.features.steps import Steps
from shapeyard.learning.features.vector import BLOCKS, LENGTH, Aspect, columns_of, feature_vectors
from shapeyard.learning.neighbours import squared_distances
from tests.shapes import disc, figures, hook, left_out, masks, table_of, training_of

pytestmark = pytest.mark.usefixtures("few_damaged_copies")


@pytest.fixture(scope="module")
def sample():
    shapes, labels = figures(20, classes=4)
    return table_of(shapes), np.unique(labels, return_inverse=True)[1]


def predicted(classifier, table):
    return classifier.probabilities(table).argmax(axis=1)


def features(mask, part=Aspect.INVARIANT):
    (vector,) = feature_vectors([trace(mask)])
    return vector[columns_of([b for b in BLOCKS if b.aspect is part])].astype(float)


def turned(mask, degrees, zoom=1):
    larger = ndimage.zoom(mask.astype(float), zoom, order=1)
    return ndimage.rotate(larger, degrees, order=1) > 0.5


@given(masks(), masks())
def test_any_mask_has_finite_features_whatever_lies_beside_it_in_a_batch(mask, other):
    (vector,) = feature_vectors([trace(mask)])
    assert vector.shape == (LENGTH,)
    assert np.isfinite(vector).all()
    assert np.array_equal(feature_vectors([trace(other)] * 6 + [trace(mask)])[-1], vector)


def test_a_sieve_with_thousands_of_holes_takes_little_memory():
    sieve = trace(np.tile(np.pad(~disc(4), 2, constant_values=True), (60, 60)))
    assert len(sieve) == 3601
    tracemalloc.start()
    try:
        assert np.isfinite(feature_vectors([sieve])).all()
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()


def test_rounding_undoes_a_tilted_view_and_leaves_a_line_alone():
    circle = np.exp(2j * np.pi * np.arange(200) / 200)
    ellipse = Steps.along(Curves.through((circle + 0.5 * circle.conj())[None] * np.exp(0.7j)), 200)
    assert np.ptp(np.abs(ellipse.middles)) > 0.9
    np.testing.assert_allclose(np.abs(ellipse.rounded().middles), 1, atol=0.03)
    line = Steps.along(Curves.through(circle.real[None] + 0j), 200)
    np.testing.assert_allclose(line.rounded().middles, line.middles, atol=1e-5)


def test_the_quick_arctangent_matches_numpys():
    vectors = np.exp(2j * np.pi * np.linspace(-0.499, 0.5, 4000)) * np.geomspace(1e-6, 1e6, 4000)
    np.testing.assert_allclose(turns(vectors), np.angle(vectors) / (2 * np.pi), atol=2e-6)


def test_a_soft_histogram_shares_a_sample_between_bins_and_wraps_or_clips():
    counts = 8 * histograms((3, -4, 2), *np.array([[0.25], [-0.125], [7.0]]))
    assert counts[:, :, 1].tolist() == [[2, 0, 0, 2], [2, 0, 0, 2], [0, 0, 0, 0]]
    assert counts.sum() == 8


def test_turning_mirroring_and_scaling_move_the_features_far_less_than_a_new_pose():
    mask = turned(figure_mask("horse", 1), 0, zoom=3)
    pose = np.linalg.norm(features(mask) - features(turned(figure_mask("horse", 2), 0, zoom=3)))
    for same in (mask[::-1], turned(mask, 33), turned(mask, 200, zoom=1.7)):
        assert np.linalg.norm(features(mask) - features(same)) < pose / 2


def test_mirroring_negates_the_handed_features():
    left, right = features(hook(0), Aspect.HANDED), features(hook(0)[::-1], Aspect.HANDED)
    assert np.linalg.norm(left + right) < np.linalg.norm(left) / 10


def test_closed_forms_match_refitting_with_scikit_learn():
    random = np.random.default_rng(0)
    points, labels, groups = random.normal(size=(24, 5)), np.arange(24) % 3, np.arange(24) // 2
    kernel, wanted = ridge.gaussian(squared_distances(points, points)), np.eye(3)[labels]

    def refitted(kept, row):
        fitted = KernelRidge(alpha=ridge.RIDGE, kernel="precomputed")
        return fitted.fit(kernel[kept][:, kept], wanted[kept]).predict(kernel[[row]][:, kept])[0]

    solution, rows = Solution.of(kernel, wanted), np.arange(24)
    expected = [refitted(groups != groups[row], row) for row in rows]
    np.testing.assert_allclose(solution.held_out(groups), expected, atol=1e-8)


@pytest.mark.parametrize(
    ("other", "random_turns", "view"),
    [
        (lambda mask: mask[::-1, ::-1], False, "upright"),
        (lambda mask: mask[:, ::-1], True, "handed"),
        (lambda mask: ndimage.binary_dilation(np.pad(mask, 5), iterations=5), False, "invariant"),
    ],
)
def test_invariance_is_given_up_only_where_that_clearly_pays(other, random_turns, view):
    shapes = [other(hook(seed)) if seed % 2 else hook(seed) for seed in range(80)]
    if random_turns:
        shapes = [turned(shape, 47 * number) for number, shape in enumerate(shapes)]
    table, labels = table_of(shapes), np.arange(80) % 2
    classifier = CombinedModel.fit(training_of(table, labels, rows=range(60)))
    assert classifier.view == view
    assert (predicted(classifier, table) == labels)[60:].all()
    forced = CombinedModel.fit(training_of(table, labels, orientation="invariant"))
    assert (forced.view, "as asked" in forced.notes[0]) == ("invariant", True)


def test_size_counts_only_on_request():
    table = table_of([turned(figure_mask("bird", n), 0, zoom=1 + n % 2) for n in range(30)])
    labels, doubled = np.arange(30) % 2, table.features.copy()
    doubled[:, -1] += np.log(2)
    for use_size in (False, True):
        classifier = CombinedModel.fit(training_of(table, labels, range(20), use_size=use_size))
        before, after = (
            classifier.probabilities(replace(table, features=each))
            for each in (table.features, doubled)
        )
        assert np.array_equal(before, after) != use_size
    assert (before.argmax(axis=1) == labels).all()
    assert (after[:, 1] > before[:, 1]).all()


def test_shuffled_labels_score_at_chance_and_with_little_confidence(sample):
    table, labels = sample
    accuracies, confidences = [], []
    for seed in range(5):
        shuffled = np.random.default_rng(seed).permutation(labels)
        accuracy, trial = left_out(CombinedModel, training_of(table, shuffled))
        accuracies.append(accuracy)
        confidences.append(trial.predictions.answers.confidence.mean())
    assert 0.15 < np.mean(accuracies) < 0.35
    assert np.mean(confidences) < 0.4


def test_a_fit_depends_on_no_row_outside_its_training_rows(sample):
    table, labels = sample
    rows = np.arange(0, 80, 2)
    spoiled = table.features.copy()
    spoiled[1::2] = np.nan
    fits = [
        CombinedModel.fit(training_of(each, labels, rows)).probabilities(table)
        for each in (table, replace(table, features=spoiled))
    ]
    np.testing.assert_array_equal(*fits)


def test_classes_of_one_shape_beside_large_ones_are_found(sample):
    table, labels = sample
    classifier = CombinedModel.fit(training_of(table, labels, rows=[*range(41), 60]))
    assert (predicted(classifier, table) == labels)[41:].mean() > 0.9


def test_a_foreign_shape_is_less_familiar_than_known_ones(sample):
    table, labels = sample
    classifier = CombinedModel.fit(training_of(table, labels, rows=range(0, 80, 2)))
    assert classifier.answer(table_of([disc(40), hook(0)])).unfamiliar.all()
    assert np.median(classifier.answer(table).familiarity[1::2]) > 0.3


def test_a_large_set_is_fitted_in_blocks_through_bounded_references(sample, monkeypatch):
    table, labels = sample
    monkeypatch.setattr(model, "MAX_REFERENCES", 16)
    training = training_of(table, labels, rows=np.flatnonzero(np.arange(80) % 4))
    whole = CombinedModel.fit(training)
    monkeypatch.setattr(model, "BLOCK_SHAPES", 20)
    blocks = CombinedModel.fit(training)
    assert len(whole.references) == 16
    np.testing.assert_allclose(blocks.coefficients, whole.coefficients, atol=1e-3)
    assert (predicted(whole, table) == labels).all()

    shuffled = replace(training, labels=np.random.default_rng(0).permutation(labels))
    for each, low, high in ((training, 0.95, 1), (shuffled, 0, 0.42)):
        assert low <= left_out(CombinedModel, each)[0] <= high
