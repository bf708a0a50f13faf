from dataclasses import replace

import numpy as np
import pytest

from shapeyard.learning.combined import damage, mixing, model, ridge
from shapeyard.learning.combined.mixing import RIDGE, Errors
from shapeyard.learning.combined.model import CombinedModel
from shapeyard.learning.combined.ridge import NormalEquations, Solution
from shapeyard.learning.features.vector import LENGTH
from shapeyard.learning.neighbours import squared_distances
from tests.shapes import disc, left_out, table_of, training_of

LABELS = np.arange(576) % 64
TRAINING, NEW = np.arange(320), np.arange(320, 576)


def table(features):
    return replace(
        table_of([disc(9)]).take([0] * len(LABELS)), features=features.astype(np.float16)
    )


@pytest.fixture(scope="module")
def pairs():
    """Each class is two of eight parts, as a word is made of letters."""
    random = np.random.default_rng(0)
    first, second = random.normal(size=(2, 8, 200))
    points = first[LABELS // 8] + second[LABELS % 8] + random.normal(0, 2.8, (len(LABELS), 200))
    return table(points @ random.normal(size=(200, LENGTH)) / 100)


def accuracy(classifier, shapes):
    return np.mean(classifier.probabilities(shapes)[NEW].argmax(axis=1) == LABELS[NEW])


@pytest.fixture(autouse=True)
def _no_damage(monkeypatch):
    """These features belong to no outline that could be damaged."""
    monkeypatch.setattr(damage._Specimen, "of", lambda *_: None)


@pytest.fixture(params=[3000, 200], ids=["exact", "through references"])
def _references(request, monkeypatch):
    monkeypatch.setattr(model, "MAX_REFERENCES", request.param)


@pytest.mark.usefixtures("_references")
def test_classes_that_share_their_parts_share_their_evidence(pairs, monkeypatch):
    training = training_of(pairs, LABELS, TRAINING, orientation="invariant")
    mixed = CombinedModel.fit(training)
    left_out_accuracy, trial = left_out(CombinedModel, training)
    assert mixing.NOTE in mixed.notes
    assert mixing.NOTE.encode() in trial.notes

    monkeypatch.setattr(mixing, "improved", lambda *_: None)
    plain, best = accuracy(CombinedModel.fit(training), pairs), accuracy(mixed, pairs)
    assert best > plain + 0.1
    assert left_out(CombinedModel, training)[0] < left_out_accuracy < best + 0.05


@pytest.mark.usefixtures("_references")
def test_mixing_finds_nothing_in_shuffled_labels(pairs, monkeypatch):
    shuffled = np.random.default_rng(0).permutation(LABELS)
    training = training_of(pairs, shuffled, TRAINING, orientation="invariant")
    assert not CombinedModel.fit(training).mixed
    monkeypatch.setattr(mixing, "is_clear_gain", lambda *_: True)
    left_out_accuracy, trial = left_out(CombinedModel, training)
    assert mixing.NOTE.encode() in trial.notes
    assert left_out_accuracy < 0.045  # Chance is 0.016.


def test_errors_without_some_shapes_match_a_fit_that_never_saw_them():
    points, labels = np.random.default_rng(0).normal(size=(24, 5)), np.arange(24) % 5
    kernel, wanted = (
        ridge.gaussian(squared_distances(points, points)),
        ridge.targets(labels, 5),
    )
    whole, rest = Solution.of(kernel, wanted, RIDGE), Solution.of(kernel[4:, 4:], wanted[4:], RIDGE)
    found = Errors.of_exact(whole, labels).without(
        labels[:4], RIDGE * whole.coefficients[:4], RIDGE * whole.inverse[:4, :4]
    )
    np.testing.assert_allclose(found.mixing(), Errors.of_exact(rest, labels[4:]).mixing())

    from_sums = Errors.of_sums(NormalEquations.of(kernel, wanted), whole.coefficients, labels)
    np.testing.assert_allclose(from_sums.scatter, Errors.of_exact(whole, labels).scatter)


def test_folds_keep_groups_whole_and_spread_each_class():
    groups = np.arange(576) % 192
    folds = list(mixing.folds(LABELS, groups))
    assert sorted(np.concatenate(folds)) == list(range(576))
    for fold in folds:
        assert set(np.bincount(groups[fold])) <= {0, 3}
        assert np.bincount(LABELS[fold]).max() == 3
