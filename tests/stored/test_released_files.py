"""The files of every release open whole, through every command and class that took them."""

import logging

import h5py
import numpy as np
import pytest

import shapeyard
from shapeyard.datasets.options import Reading
from shapeyard.inference import queries
from shapeyard.learning import descriptors
from shapeyard.learning.prototypes.classifier import PrototypeModel
from shapeyard.storage import migration, unit_files
from shapeyard.storage.model import load_model
from shapeyard.storage.summary import Summary
from tests.commands import shapeyard as command
from tests.commands import table
from tests.jobs import run_here


def unseen(released):
    return sorted((released / "unseen").iterdir())


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("result", ["aligned", "regularity"])
def test_a_jobs_model_answers_as_it_did_and_stays_untouched(released, answers, result):
    before = contents(released)
    for method, expected in answers[result].items():
        inputs = [str(released / row["source"]) for row in expected]
        found = queries.classify(released / result, inputs, Reading(), method)
        assert [row["label"] for row in found] == [row["label"] for row in expected]
        if method == "prototypes":
            confidences = [[row["confidence"] for row in rows] for rows in (found, expected)]
            np.testing.assert_allclose(*confidences, atol=2e-3)
    assert contents(released) == before


@pytest.mark.parametrize(
    "name", ["ShapeClassifier", "SkeletonPathClassifier", "PrototypeClassifier"]
)
def test_an_estimators_model_loads_and_saves_again(released, answers, tmp_path, name):
    kind = getattr(shapeyard, name)
    loaded = kind.load(released / "estimators" / f"{name}.h5")
    assert loaded.classes_.tolist() == [2, 7, 10]
    found = loaded.predict_proba(unseen(released))
    truth = np.repeat([0, 2, 1], 4)  # Lizards, persons and starfish.
    before = np.argmax(answers["estimators"][name], axis=1)
    assert np.sum(found.argmax(axis=1) == truth) >= np.sum(before == truth) >= 11
    loaded.save(tmp_path / "again.h5")
    again = kind.load(tmp_path / "again.h5").predict_proba(unseen(released))
    np.testing.assert_array_equal(again, found)


def test_a_model_is_migrated_once_and_says_what_was_fitted_again(released, monkeypatch, caplog):
    with caplog.at_level(logging.WARNING):
        assert "combined" in load_model(released / "aligned").migration_note
    assert "fitted again from its stored outlines" in caplog.text
    assert not load_model(released / "regularity").migration_note
    monkeypatch.setattr(migration, "_migrated", None)
    assert list(load_model(released / "aligned").classifiers)[-1] == "prototypes"


def test_a_model_opens_where_no_cache_can_be_made(released, monkeypatch):
    monkeypatch.setattr(migration, "user_cache_path", lambda *_, **__: released / "answers.json")
    assert load_model(released / "regularity").classifiers.prototypes


def test_similar_and_a_labelling_job_take_an_old_model(released, answers, tmp_path):
    inputs = [str(released / row["source"]) for row in answers["similar"]]
    found = queries.similar(released / "aligned", inputs, Reading(), 3)
    for row, expected in zip(found, answers["similar"], strict=True):
        assert row["similar"][0]["label"] == expected["similar"][0]["label"]
    run_here(released / "unseen", tmp_path / "o", model=released / "aligned")
    now, then = (
        table(each / "predictions.csv") for each in (tmp_path / "o", released / "labelled")
    )
    assert [row["label"] for row in now] == [row["label"] for row in then]
    assert any("fitted again" in note for note in Summary.of(tmp_path / "o").notes)


def test_explain_and_export_take_an_old_result(released, answers, tmp_path):
    command("explain", released / "aligned", unseen(released)[0], "--out", tmp_path / "why.png")
    assert (tmp_path / "why.png").stat().st_size > 10_000
    command("export", released / "aligned", "--out", tmp_path / "e")
    areas = [float(row["area"]) for row in table(tmp_path / "e/measures.csv")]
    assert areas == [shape["measures"]["area"] for shape in answers["shapes"]]
    assert len((tmp_path / "e/prototypes.txt").read_text(encoding="utf-8").splitlines()) == 9


def test_old_shapes_keep_their_values(released, answers):
    with shapeyard.open_shapes(released / "aligned/shapes.h5") as shapes:
        for shape, expected in zip(shapes, answers["shapes"], strict=True):
            assert (shape.source, shape.label) == (expected["source"], expected["label"])
            assert expected["measures"].items() <= shape.measures._asdict().items()
            assert "".join(map(str, shape.chain_code)) == expected["chain_code"]
            assert [*shape.paths.shape, shape.paths.sum()] == pytest.approx(expected["paths"])
            assert shape.description.skeleton.number_of_nodes() > 1
    for result in ("aligned", "regularity", "labelled"):
        with shapeyard.open_shapes(released / result / "shapes.h5") as shapes:
            assert len(list(shapes)) == Summary.of(released / result).shapes


@pytest.mark.parametrize("changed", ["a descriptor", "the classifier"])
def test_todays_model_is_refitted_once_what_it_depends_on_changes(
    released, tmp_path, monkeypatch, changed
):
    fitted = shapeyard.PrototypeClassifier().fit(unseen(released), np.repeat([0, 1, 2], 4))
    fitted.save(tmp_path / "model.h5")
    assert not load_model(tmp_path / "model.h5").migration_note
    if changed == "a descriptor":
        monkeypatch.setitem(descriptors.VERSIONS, descriptors.Descriptor.CHAIN_CODES, 99)
    else:
        monkeypatch.setattr(PrototypeModel, "version", 99)
    assert "prototypes had to be fitted again" in load_model(tmp_path / "model.h5").migration_note


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda group: group.pop("labels"), "lacks /classifiers/prototypes/labels"),
        (lambda group: group.attrs.update(version=99), "upgrade Shapeyard"),
        (lambda group: group.attrs.update(method="newer"), "no method 'newer'"),
    ],
)
def test_a_model_of_no_release_gets_a_message(released, tmp_path, edit, cause):
    shapeyard.PrototypeClassifier.load(released / "regularity").save(tmp_path / "model.h5")
    with h5py.File(tmp_path / "model.h5") as old, unit_files.writing(tmp_path / "odd.h5") as new:
        new.attrs.update(old.attrs)
        for name in old:
            old.copy(name, new)
        edit(new["classifiers/prototypes"])
    with pytest.raises(shapeyard.ShapeyardError, match=cause):
        load_model(tmp_path / "odd.h5")
