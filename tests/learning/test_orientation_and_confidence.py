import numpy as np
import pytest

from shapeyard.learning import metrics, orientation
from shapeyard.learning.confidence import Calibration, Evidence, softmax

LABELS = np.arange(1000) % 50


def answers(right):
    """The mistakes are spread over all pairs of classes."""
    others = (LABELS + 1 + np.arange(1000) // 50) % 50
    return np.where(np.arange(1000) < right, LABELS, others)


@pytest.mark.parametrize(
    ("invariant", "upright", "chosen"),
    [
        (900, 915, "invariant"),
        (900, 960, "upright"),
        (500, 560, "invariant"),
        (100, 160, "upright"),
    ],
)
def test_only_a_clear_gain_gives_up_invariance(invariant, upright, chosen):
    found = {"invariant": answers(invariant), "upright": answers(upright)}
    assert orientation.choose(found, LABELS) == chosen


def test_parting_two_classes_that_are_each_others_turn_is_a_clear_gain():
    upright = answers(800)
    invariant = np.where((LABELS == 6) | (LABELS == 9), 15 - LABELS, upright)
    assert orientation.choose({"invariant": invariant, "upright": upright}, LABELS) == "upright"


@pytest.mark.parametrize("sharpness", [0.7, 3, 40])
def test_calibration_recovers_the_sharpness_that_made_the_labels(sharpness):
    random = np.random.default_rng(0)
    scores = random.normal(0, 2 / sharpness, (3000, 6))
    labels = (softmax(sharpness * scores).cumsum(axis=1) < random.random((3000, 1))).sum(axis=1)
    evidence = Evidence(scores, np.full(3000, np.nan))
    calibration = Calibration.usual(6).fitted(evidence, labels)
    assert calibration.sharpness == pytest.approx(sharpness, rel=0.12)
    confidence = calibration.probabilities(evidence).max(axis=1)
    assert metrics.calibration_error(scores.argmax(axis=1) == labels, confidence) < 0.03
