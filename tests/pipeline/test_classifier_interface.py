import os
from pathlib import Path

import numpy as np
import pytest

from shapeyard import PrototypeClassifier, ShapeClassifier, SkeletonPathClassifier
from shapeyard.estimators.base import ShapeEstimator
from shapeyard.learning import methods
from shapeyard.learning.combined import model as combined
from shapeyard.storage.model import load_model
from tests.commands import error_of, json_of
from tests.jobs import run_here, two_folds
from tests.shapes import disc, figures, write_set
from tests.stored.contents import arrays_of

pytestmark = pytest.mark.usefixtures("few_damaged_copies")


@pytest.mark.parametrize("most_references", [3000, 10], ids=["exact", "through references"])
@two_folds()
def test_an_estimator_and_a_job_give_the_same_model(tmp_path, monkeypatch, most_references):
    monkeypatch.setattr(combined, "MAX_REFERENCES", most_references)
    monkeypatch.setattr(combined, "BLOCK_SHAPES", 9)
    masks, labels = figures(7)
    masks, labels = [*masks, masks[0][::-1]], [*labels, labels[0]]
    run_here(write_set(tmp_path / "set", masks, label=labels), tmp_path / "job")
    from_the_job = load_model(tmp_path / "job").classifiers
    for kind in (ShapeClassifier, SkeletonPathClassifier, PrototypeClassifier):
        fitted = kind().fit(masks, labels).model_.classifiers[kind.method]
        np.testing.assert_equal(arrays_of(fitted), arrays_of(from_the_job[kind.method]))


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """The one registration: an entry point, as a package's metadata has it."""
    metadata = tmp_path / "site" / "raggedness-1.0.dist-info"
    metadata.mkdir(parents=True)
    (metadata / "METADATA").write_text("Name: raggedness\nVersion: 1.0\n")
    entry = "[shapeyard.classifiers]\nnearest-raggedness = raggedness:NearestRaggedness\n"
    (metadata / "entry_points.txt").write_text(entry)
    folders = [str(metadata.parent), str(Path(__file__).with_name("plugin"))]
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(folders))
    for folder in folders:
        monkeypatch.syspath_prepend(folder)
    methods._installed.cache_clear()
    yield "nearest-raggedness"
    methods._installed.cache_clear()


def test_a_fourth_classifier_works_through_every_interface(installed, tmp_path):
    class Estimator(ShapeEstimator):
        method = installed

    masks = [*figures(6, classes=1)[0], *(np.pad(disc(20 + 3 * n)[n:], 4) for n in range(6))]
    labels = ["person"] * 6 + ["round"] * 6
    folder, out = write_set(tmp_path / "set", masks, label=labels), tmp_path / "out"

    both = f"{installed},prototypes"
    summary = json_of(
        "run", folder, "--out", out, "--methods", both, "--processes", 1, spawned=True
    )
    assert summary["scores"][installed]["accuracy"] == 1
    assert "label_by_nearest_raggedness" in (out / "predictions.csv").read_text(encoding="utf-8")
    assert "averaging each class" in (out / "report.html").read_text(encoding="utf-8")
    found = json_of("classify", out, folder / "0.png", folder / "7.png", "--method", installed)
    assert [row["label"] for row in found] == ["person", "round"]
    assert json_of("evaluate", folder, "--method", installed, "--protocol", "loo")["correct"] == 12

    Estimator().fit(masks, labels).save(tmp_path / "saved.h5")
    for path in (tmp_path / "saved.h5", out):
        assert Estimator.load(path).predict(masks).tolist() == labels


def test_an_unknown_method_is_refused_with_the_known_ones(untidy):
    assert "the methods are combined" in error_of("evaluate", untidy, "--method", "combine")
