"""Testing a given model, and keeping a set's own training and test parts."""

import numpy as np
import pytest
from PIL import Image

from shapeyard.datasets.entry import Entry
from shapeyard.datasets.labels.parts import own_split, part_of
from shapeyard.errors import DatasetError
from shapeyard.storage.model import open_model
from shapeyard.storage.model_records import read_examples
from tests.explore.figures import Result, figure_mask, write_figures, write_rows

pytestmark = pytest.mark.usefixtures("few_damaged_copies")


def test_a_model_is_scored_on_labels_with_strangers_and_copies_apart(trained, tmp_path):
    folder = tmp_path / "test"
    write_figures(folder, "{kind}/{seed}.png", [10, 11], ["person", "lizard", "bird"])
    Image.fromarray(figure_mask("starfish", 12)).save(folder / "person/misfiled.png")
    Image.fromarray(np.rot90(figure_mask("lizard", 1))).save(folder / "lizard/turned.png")
    result = Result(folder, tmp_path / "result", model=trained.model)
    summary, score = result.summary, result.summary.scores["combined"]
    assert all(row["given_label"] == row["source"].split("/")[-2] for row in result.rows)
    assert (score.correct, score.total) == (4, 5)
    assert (summary.of_unknown_classes, summary.copies_of_training, summary.classes) == (2, 1, 3)
    assert [(c.given_label, c.label, c.shapes) for c in score.confusions] == [
        ("person", "starfish", 1)
    ]
    assert [each.source for each in summary.mistakes] == [
        (folder / "person/misfiled.png").as_posix()
    ]
    page = (result.folder / "report.html").read_text(encoding="utf-8")
    assert all(text in page for text in ("80.0%", "Confusion matrix", "misfiled", "lacks: 1"))
    counted = Result(
        result.shapes, tmp_path / "all", model=trained.model, split_copies=True
    ).summary
    assert (counted.scores["combined"].total, counted.optimistic) == (6, True)


def test_a_table_gives_the_labels_to_test_on(trained, tmp_path):
    truth = write_figures(tmp_path / "test", "{number}.png", [10])
    labels = write_rows(tmp_path / "truth.csv", ("file", "label"), *list(truth.items())[:2])
    result = Result(tmp_path / "test", tmp_path / "result", model=trained.model, labels=labels)
    assert [row["given_label"] for row in result.rows] == ["person", "starfish", ""]
    assert result.summary.scores["combined"].correct == 2


@pytest.mark.parametrize(
    "pattern", ["tray{number}/x.png", "site{seed}/{number}/x.png", "{number}.png"]
)
def test_names_that_are_no_classes_of_the_model_are_no_labels(pattern, trained, tmp_path):
    truth = write_figures(tmp_path / "new", pattern, [10, 11])
    result = Result(tmp_path / "new", tmp_path / "result", model=trained.model)
    assert [(r["given_label"], r["label"]) for r in result.rows] == [
        ("", k) for k in truth.values()
    ]
    assert not result.summary.scores


def test_the_training_set_itself_gives_no_accuracy(trained, tmp_path):
    summary = Result(trained.shapes, tmp_path / "result", model=trained.model).summary
    assert (summary.copies_of_training, summary.scores) == (15, {})


def test_a_sets_own_folders_are_kept_unless_they_are_pooled(tmp_path):
    for part, seeds in {"train": range(3), "val": [3], "test": [4, 5]}.items():
        write_figures(tmp_path / "set" / part, "{kind}/{seed}.png", seeds)
    write_figures(tmp_path / "set/test", "{kind}/{seed}.png", [0], ["bird", "person"])
    result = Result(tmp_path / "set", tmp_path / "kept")
    summary = result.summary
    assert (summary.scores["combined"].correct, summary.scores["combined"].total) == (6, 6)
    assert (summary.of_unknown_classes, summary.copies_of_training) == (1, 1)
    assert "val is neither learned from nor scored" in result.notes
    with open_model(result.model) as file:
        names = read_examples(file, lazy=False).names
    assert {name.split(b"/")[0] for name in names.source[names.label != b""]} == {b"train"}
    assert Result(result.shapes, tmp_path / "again").summary.scores == summary.scores
    pooled = Result(result.shapes, tmp_path / "pooled", split="none").summary
    assert (pooled.scores["combined"].total, pooled.classes) == (20, 4)


def test_a_column_names_the_parts(tmp_path):
    truth = write_figures(tmp_path / "set", "{number}.png", range(3))
    rows = [(*row, "Train" if n < 6 else "Test", n % 4) for n, row in enumerate(truth.items())]
    write_rows(tmp_path / "set/labels.csv", ("file", "label", "use", "plant"), *rows)
    summary = Result(tmp_path / "set", tmp_path / "result", split="use", groups="plant").summary
    assert (summary.scores["combined"].total, summary.protocol) == (
        3,
        "the set's own test part (column use); optimistic",
    )
    with pytest.raises(DatasetError, match="no column 'usage' for --split; the columns are use"):
        Result(tmp_path / "set", tmp_path / "wrong", split="usage")


@pytest.mark.parametrize(
    ("shapes", "parts"),
    [
        (["train/bus/1.png", "train/train/1.png", "test/train/2.png"], "train train test"),
        (["training_data/Train2017/a/1.png", "training_data/val2017/a/1.png"], "train val"),
        (["a/train/1.png", "a/test/2.png", "b/train/1.png"], "train test train"),
        (["train/1.png", "test/2.png", "bus/3.png"], None),
        (["contest/a/1.png", "strain/a/1.png"], None),
    ],
)
def test_a_folder_is_a_part_unless_it_is_the_class(shapes, parts):
    def label(source):
        return source[0] if source[1] == "/" else source.split("/")[-2]

    entries = [Entry(source, label=label(source)) for source in shapes]
    split, _ = own_split(entries, "auto")
    assert (split and " ".join(part_of(entry.properties, split) for entry in entries)) == parts
