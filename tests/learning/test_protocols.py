import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import balanced_accuracy_score

from shapeyard.errors import DatasetError
from shapeyard.learning import metrics, protocols
from shapeyard.learning.sampling import balanced_sample

LABELS = np.repeat([0, 1, 2], [20, 10, 5])
ALONE = np.arange(len(LABELS))


def test_split_trains_on_n_of_each_class_in_ten_different_seeded_rounds():
    held = protocols.published("split:4", LABELS, ALONE, seed=0)
    assert [np.bincount(np.delete(LABELS, each)).tolist() for each in held] == [[4, 4, 4]] * 10
    assert len({each.tobytes() for each in held}) == 10
    assert np.array_equal(held, protocols.published("split:4", LABELS, ALONE, seed=0))
    assert not np.array_equal(held, protocols.published("split:4", LABELS, ALONE, seed=1))


def test_folds_are_stratified_and_test_each_shape_once():
    for held in (
        protocols.published("folds:5", LABELS, ALONE, seed=0),
        protocols.for_a_job(5, LABELS, ALONE, seed=0),
    ):
        assert [np.bincount(LABELS[each]).tolist() for each in held] == [[4, 2, 1]] * 5
        assert sorted(np.concatenate(held)) == ALONE.tolist()


@given(st.lists(st.integers(0, 11), min_size=35, max_size=35), st.integers(0, 9))
def test_no_group_is_ever_on_both_sides(groups, seed):
    groups = np.array(groups)
    assume(len(set(groups)) > 7)
    rounds = [protocols.published(p, LABELS, groups, seed) for p in ("folds:3", "split:1")]
    rounds += [protocols.for_a_job(count, LABELS, groups, seed) for count in (1, 5)]
    for held in (each for some in rounds for each in some):
        assert len(held) < len(groups)
        assert not set(groups[held]) & set(np.delete(groups, held))


@pytest.mark.parametrize(("protocol", "cause"), [("split:20", "nothing"), ("folds:21", "too few")])
def test_a_protocol_that_the_set_cannot_serve_is_refused(protocol, cause):
    with pytest.raises(DatasetError, match=cause):
        protocols.published(protocol, LABELS, ALONE, seed=0)


def test_a_sample_keeps_small_classes_whole():
    assert np.bincount(LABELS[balanced_sample(LABELS, 21, seed=0)]).tolist() == [8, 8, 5]


def test_the_metrics_agree_with_independent_ones():
    predicted = np.where(ALONE % 4 == 0, 0, LABELS)
    expected = balanced_accuracy_score(LABELS, predicted)
    assert metrics.balanced_accuracy(LABELS, predicted == LABELS) == pytest.approx(expected)
    interval = binomtest(204, 216).proportion_ci(method="wilson")
    assert metrics.wilson_interval(204 / 216, 216) == pytest.approx(interval, abs=1e-4)
    right, confidence = np.array([1, 0, 1, 1]), np.array([0.9, 0.9, 0.5, 0.5])
    assert metrics.calibration_error(right, confidence) == pytest.approx(0.45)
