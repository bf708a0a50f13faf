import pickle
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline

from shapeyard import (
    PrototypeClassifier,
    ShapeClassifier,
    ShapeFeatures,
    ShapeyardError,
    SkeletonPathClassifier,
)
from tests.commands import json_of
from tests.shapes import figures

MASKS, LABELS = figures(6)
NEW, NEW_LABELS = figures(2, first=100)
GRIDS = {
    ShapeClassifier: {"orientation": ["invariant", "upright"]},
    SkeletonPathClassifier: {"alpha": [0.005, 0.05]},
    PrototypeClassifier: {"compression": [0.3, 0.6]},
}
every_kind = pytest.mark.parametrize("kind", GRIDS)


@every_kind
def test_it_fits_and_predicts_masks(kind):
    fitted = kind().fit(MASKS, LABELS)
    probabilities = fitted.predict_proba(NEW)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert fitted.classes_[probabilities.argmax(axis=1)].tolist() == NEW_LABELS.tolist()
    assert fitted.score(np.stack(NEW), NEW_LABELS) == 1
    np.testing.assert_allclose(fitted.predict_proba(NEW[3:4]), probabilities[3:4], atol=1e-4)
    assert fitted.predict([]).shape == (0,)


@every_kind
def test_model_selection_works(kind):
    search = GridSearchCV(clone(kind()), GRIDS[kind], cv=2, error_score="raise").fit(MASKS, LABELS)
    assert search.best_score_ > 0.9
    assert cross_val_score(kind(), MASKS, LABELS, cv=2).mean() > 0.9
    # Parallel searches send estimators between processes this way.
    assert pickle.loads(pickle.dumps(search)).score(NEW, NEW_LABELS) == 1


@every_kind
def test_a_saved_model_serves_python_and_the_command_line_alike(kind, tmp_path):
    numbers = np.array([10, 9, 200]).repeat(6)
    fitted = kind(seed=3).fit(MASKS, numbers)
    fitted.save(tmp_path / "model.h5")
    loaded = kind.load(tmp_path / "model.h5")
    assert loaded.get_params() == fitted.get_params()
    assert loaded.classes_.tolist() == [9, 10, 200]
    np.testing.assert_array_equal(loaded.predict_proba(NEW), fitted.predict_proba(NEW))

    loaded.save(tmp_path / "model.h5")
    Image.fromarray(~NEW[2]).save(tmp_path / "new.png")
    (row,) = json_of("classify", tmp_path / "model.h5", tmp_path / "new.png")
    assert row["label"] == "9"
    assert row["confidence"] == pytest.approx(fitted.predict_proba(NEW)[2].max(), abs=1e-3)


@every_kind
def test_misuse_gets_a_clear_error(kind):
    with pytest.raises(NotFittedError):
        kind().predict(NEW)
    with pytest.raises(ValueError, match="inconsistent"):
        kind().fit(MASKS, LABELS[1:])
    with pytest.raises(ValueError, match="mask 1: the mask is blank"):
        kind().fit([MASKS[0], np.zeros((3, 3))], ["a", "b"])
    with pytest.raises(ValueError, match="seed"):
        kind(seed=-1).fit(MASKS, LABELS)


@every_kind
def test_one_shape_in_one_class_is_enough_to_fit(kind):
    assert kind().fit(MASKS[:1], ["only"]).predict(NEW[:1]).tolist() == ["only"]


def test_files_give_what_their_masks_give_in_the_order_given(tmp_path):
    files = [tmp_path / f"{len(NEW) - number}.png" for number in range(len(NEW))]
    for mask, file in zip(NEW, files, strict=True):
        Image.fromarray(mask).save(file)
    features = ShapeFeatures()
    expected = features.transform([*NEW, NEW[0]])
    np.testing.assert_array_equal(features.transform([*files, files[0]]), expected)
    with pytest.raises(ShapeyardError, match=r"gone\.png"):
        features.transform([files[0], tmp_path / "gone.png"])


PICTURES = {
    "0 and 255": lambda mask: mask * np.uint8(255),
    "dark on white": lambda mask: ~mask * np.uint8(255),
    "probabilities": lambda mask: 0.01 + 0.98 * mask,
    "noise on the ground": lambda mask: mask * 200 + np.indices(mask.shape).sum(axis=0) % 3,
    "colour": lambda mask: np.where(mask[..., None], (30, 140, 20), 255).astype(np.uint8),
    "numbered parts": lambda mask: mask * (1 + 2 * np.indices(mask.shape)[0] // len(mask)),
}


@pytest.mark.parametrize("form", PICTURES)
def test_a_picture_in_an_array_gives_what_its_mask_gives(form):
    features = ShapeFeatures()
    found = features.transform(list(map(PICTURES[form], NEW)))
    np.testing.assert_array_equal(found, features.transform(NEW))


@pytest.mark.parametrize("kind", [bool, np.uint8, float])
def test_a_mask_is_taken_as_it_is_even_where_it_looks_inverted(kind):
    plate, features = ~NEW[0], ShapeFeatures()
    found = features.transform([plate.astype(kind)])
    np.testing.assert_array_equal(found, features.transform([np.pad(plate, 30)]))


def test_0_is_the_ground_of_an_array_that_is_ambiguous():
    stroke = np.ones((16, 10), bool)
    plate = np.pad(np.pad(np.zeros((30, 30), bool), 40, constant_values=True), 2)
    stroke[:4, :4] = False
    features = ShapeFeatures()
    for mask in (stroke, plate):
        found = features.transform([mask * np.uint8(255)])
        np.testing.assert_array_equal(found, features.transform([mask]))


def test_a_model_without_the_method_says_what_it_holds(tmp_path):
    SkeletonPathClassifier().fit(MASKS, LABELS).save(tmp_path / "model.h5")
    with pytest.raises(ShapeyardError, match="holds skeleton-paths"):
        ShapeClassifier.load(tmp_path / "model.h5")


def test_the_features_serve_a_pipeline():
    pipeline = make_pipeline(ShapeFeatures(), RidgeClassifier()).fit(MASKS, LABELS)
    assert pipeline.score(NEW, NEW_LABELS) == 1
    assert len(pipeline[0].get_feature_names_out()) == pipeline[1].n_features_in_


def test_importing_the_package_loads_nothing_heavy_and_using_it_changes_no_global_state():
    script = """
import os, sys, threading
import shapeyard
assert not {"numpy", "celery", "redis"} & set(sys.modules)
import numpy, sklearn.base
state = lambda: (dict(os.environ), numpy.geterr(), threading.active_count(), os.getcwd())
before = state()
for name in shapeyard.__all__:
    getattr(shapeyard, name)
shapeyard.ShapeFeatures().transform([numpy.ones((5, 5))])
assert state() == before
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_common_slips_get_a_message(tmp_path):
    fitted = ShapeClassifier().fit(MASKS, LABELS)
    with pytest.raises(TypeError, match=r"pass \[path\]"):
        fitted.predict("horse.png")
    with pytest.raises(ShapeyardError, match="is a folder"):
        fitted.predict([tmp_path])
    for missing in (None, np.nan, ""):
        with pytest.raises(ValueError, match="missing label"):
            ShapeClassifier().fit(MASKS, [*LABELS[:-1], missing])


def test_one_shape_a_class_gives_a_usable_confidence_and_claims_no_familiarity():
    fitted = ShapeClassifier().fit(*figures(1))
    assert fitted.predict_proba(NEW).max(axis=1).mean() > 0.6
    assert np.isnan(fitted.familiarity(NEW)).all()
