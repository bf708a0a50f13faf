import numpy as np
import pytest

from shapeyard import ShapeClassifier
from shapeyard.datasets.dataset import open_dataset
from shapeyard.learning.combined import pose
from shapeyard.learning.combined.turned import TurnedShapes

LABELS = np.arange(200) % 4


def noisy_scores(seed):
    return np.eye(4)[LABELS] + np.random.default_rng(seed).normal(0, 0.5, (200, 4))


def test_a_hint_changes_close_calls_only_and_keeps_the_best_score():
    blind, posed = np.array([[0.5, 0.45], [0.9, 0.1]]), np.array([[0.2, 0.8], [0.2, 0.8]])
    blended = pose.blend(blind, posed)
    assert blended.argmax(axis=1).tolist() == [1, 0]
    np.testing.assert_allclose(blended.max(axis=1), [0.5, 0.9])


def test_a_hint_is_taken_only_where_it_mends_mistakes():
    blind, right = noisy_scores(0), np.eye(4)[LABELS]
    assert pose.helps(blind, pose.blend(blind, noisy_scores(1)), LABELS)
    assert not pose.helps(blind, pose.blend(blind, np.roll(noisy_scores(1), 1, axis=1)), LABELS)
    assert not pose.helps(0.01 * right, right, LABELS)


@pytest.mark.usefixtures("few_damaged_copies")
@pytest.mark.parametrize("orientation", ["auto", "invariant"])
def test_leaves_that_lie_alike_get_a_hint_that_is_saved(data, tmp_path, orientation):
    with open_dataset([data / "leaves33"]) as dataset:
        paths = np.array([data / "leaves33" / entry.source for entry in dataset.entries])
        labels = np.array([entry.label for entry in dataset.entries])
    order = np.argsort(labels, kind="stable")
    old, new = order[np.arange(len(order)) % 10 < 3], order[9::30]
    fitted = ShapeClassifier(orientation=orientation).fit(list(paths[old]), labels[old])
    assert (pose.NOTE in fitted.model_.classifiers["combined"].notes) == (orientation == "auto")
    fitted.save(tmp_path / "model.h5")
    both = fitted, ShapeClassifier.load(tmp_path / "model.h5")
    np.testing.assert_array_equal(*(each.predict_proba(list(paths[new])) for each in both))


def test_the_fallback_for_turned_shapes_may_not_double_an_easy_sets_few_mistakes():
    labels = np.zeros(3000, int)
    posed = np.tile([1.0, 0.0, 0.0], (3000, 1))
    posed[:2] = [0, 1, 0]
    blind, nearest = posed.copy(), np.ones(3000)
    # Two shapes lie unusually, and the blind regression gets them wrong.
    blind[2:4], nearest[2:4] = [0, 1, 0], np.exp(1.25)
    chosen = TurnedShapes(np.empty(0), usual_distance=1.0).at_no_cost(posed, blind, nearest, labels)
    assert chosen.reluctance == 3
