from dataclasses import replace

import numpy as np
import pytest

from shapeyard.learning.combined import model, narrowing
from shapeyard.learning.combined.anchoring import anchored
from shapeyard.learning.combined.model import CombinedModel
from shapeyard.storage import unit_files
from shapeyard.storage.records import read_record, write_record
from tests.shapes import figures, table_of, training_of

pytestmark = pytest.mark.usefixtures("few_damaged_copies")


@pytest.fixture(scope="module")
def training():
    shapes, labels = figures(30, classes=4)
    return training_of(table_of(shapes), labels, orientation="upright")


@pytest.fixture(scope="module")
def exact(training):
    return anchored(training, training.rows[::2])


@pytest.fixture(autouse=True)
def _few_directions(monkeypatch):
    monkeypatch.setattr(narrowing, "_BLIND_DIRECTIONS", 12)
    monkeypatch.setattr(narrowing, "_POSED_DIRECTIONS", 6)


def scores(regression, training):
    return regression.evidence_of(regression.inputs(training.descriptors, training.rows)).scores


def test_a_few_directions_give_nearly_the_scores_of_all_features(exact, training):
    narrow = narrowing.narrowed(exact, training, training.rows[1::2])
    assert [half.points.shape[1] for half in narrow.halves] == [12 + 4, 6 + 4]
    assert 0 < np.abs(scores(narrow, training) - scores(exact, training)).max() < 0.05


def test_a_hard_set_keeps_all_features(exact, training):
    hard = replace(exact, accuracy=0.9)
    assert narrowing.narrowed(hard, training, training.rows[1::2]) is hard


def test_all_features_stay_where_a_few_directions_change_answers(exact, training, monkeypatch):
    monkeypatch.setattr(narrowing, "_directions", lambda points, *_: np.zeros_like(points[:1].T))
    assert narrowing.narrowed(exact, training, training.rows[1::2]) is exact


def test_a_narrow_model_answers_alike_once_it_is_stored(training, monkeypatch, tmp_path):
    monkeypatch.setattr(model, "MAX_REFERENCES", 60)
    fitted = CombinedModel.fit(training)
    with unit_files.writing(tmp_path / "model.h5") as file:
        write_record(file, fitted)
    with unit_files.open_hdf5(tmp_path / "model.h5") as file:
        found = read_record(file, CombinedModel).probabilities(training.descriptors)
    assert fitted.subspaces
    np.testing.assert_array_equal(found, fitted.probabilities(training.descriptors))
    assert (found.argmax(axis=1) == training.labels).all()
