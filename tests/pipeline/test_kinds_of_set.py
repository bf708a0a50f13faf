import numpy as np
import pytest

from shapeyard.learning import protocols
from shapeyard.learning.combined import model
from shapeyard.storage.model import load_model
from shapeyard.storage.summary import Summary
from tests.commands import error_of, json_of, table
from tests.jobs import run_here, two_folds
from tests.shapes import figures, write_set

pytestmark = pytest.mark.usefixtures("few_damaged_copies")


@two_folds()
def test_in_a_partly_labelled_set_every_unlabelled_shape_gets_a_prediction(tmp_path):
    masks, labels = figures(8)
    given = np.where(np.arange(24) % 2, "", labels)
    summary = json_of(
        "run", write_set(tmp_path / "set", masks, label=given), "--out", tmp_path / "o"
    )
    rows = table(tmp_path / "o/predictions.csv")
    assert (summary["labelled_by_model"], summary["scores"]["combined"]["total"]) == (12, 12)
    assert [row["given_label"] for row in rows] == given.tolist()
    assert [row["label"] for row in rows] == labels.tolist()


def test_a_set_without_labels_gets_descriptors_and_similar(tmp_path):
    folder = write_set(tmp_path / "set", figures(3)[0])
    assert json_of("run", folder, "--out", tmp_path / "o")["scores"] == {}
    (row,) = json_of("similar", tmp_path / "o/model.h5", folder / "4.png", "--top", 3)
    assert {each["source"] for each in row["similar"]} == {"3.png", "4.png", "5.png"}
    assert "no labels" in error_of("classify", tmp_path / "o/model.h5", folder / "4.png")


def test_classes_of_one_shape_train_and_their_labels_stay_text(tmp_path):
    labels = ["=1+1", "../x", "<b>葉"]
    folder = write_set(tmp_path / "set", figures(1)[0], label=labels)
    assert "No accuracy" in json_of("run", folder, "--out", tmp_path / "o")["notes"][-1]
    given = [row["given_label"] for row in table(tmp_path / "o/predictions.csv")]
    assert given == ["'=1+1", "../x", "<b>葉"]
    assert [
        row["label"] for row in json_of("classify", tmp_path / "o", folder) if "label" in row
    ] == labels


@pytest.mark.parametrize(
    ("method", "protocol", "total"),
    [("combined", "split:3", 60), ("skeleton-paths", "folds:2", 15), ("prototypes", "loo", 15)],
)
def test_evaluate_counts_its_predictions(untidy, method, protocol, total):
    found = json_of(
        "evaluate", untidy, "--method", method, "--protocol", protocol, "--per-class", 5
    )
    assert (found["total"], found["classes"]) == (total, 3)
    assert found["accuracy"] == found["correct"] / total > 0.9
    assert ({"compression", "uncompressed_accuracy"} <= set(found)) == (method == "prototypes")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--protocol", "folds:1"], "use loo, folds:K"),
        (["--protocol", "split:11"], "leaves nothing to test"),
        (["--compression", "90"], "--compression"),
    ],
)
def test_evaluate_refuses_in_one_line(untidy, options, cause):
    assert cause in error_of("evaluate", untidy, *options)


def test_a_large_set_is_fitted_in_units_and_scored_on_a_stated_sample(tmp_path, monkeypatch):
    monkeypatch.setattr(model, "MAX_REFERENCES", 12)
    monkeypatch.setattr(model, "BLOCK_SHAPES", 20)
    monkeypatch.setattr(protocols, "MAX_CROSS_VALIDATED", 30)
    monkeypatch.setattr(protocols, "HELD_OUT_SAMPLE", 9)
    masks, labels = figures(15)
    job = run_here(write_set(tmp_path / "set", masks, label=labels), tmp_path / "o")
    assert len(job.plan.units("combined-accumulate")) == 6
    summary = Summary.of(tmp_path / "o")
    assert summary.protocol == "a seeded sample of 9 shapes held out"
    assert [(score.correct, score.total) for score in summary.scores.values()] == [(9, 9)] * 3
    combined = load_model(tmp_path / "o").classifiers["combined"]
    assert len(combined.references) == 12
    assert "Fitted on all shapes, through 12 references." in combined.notes
