"""Corrections, tables of predictions, and stored shapes as a dataset."""

import shutil

import numpy as np
import pytest
from PIL import Image

from shapeyard import open_shapes
from shapeyard.datasets.dataset import open_dataset
from shapeyard.datasets.entry import Entry
from shapeyard.datasets.labels.corrections import corrected
from shapeyard.datasets.options import Reading
from shapeyard.errors import DatasetError
from shapeyard.learning.descriptors import Descriptors
from shapeyard.storage.export.text import write_measures
from tests.commands import table
from tests.explore.figures import KINDS, Result, figure_mask, write_figures, write_rows
from tests.stored.conftest import released  # noqa: F401

HEADER = ("source", "item", "label", "exclude")
PREDICTIONS = ("source", "item", "given_label", "label", "confidence", "familiarity")
ENTRIES = [
    Entry(f"{kind}/{number}.png", label=kind) for kind in ("oak", "elm") for number in (1, 2)
]


def labels_after(tmp_path, *tables, entries=ENTRIES):
    paths = [write_rows(tmp_path / f"{number}.csv", *rows) for number, rows in enumerate(tables)]
    return [entry.label for entry in corrected(entries, paths).entries]


def test_corrections_change_only_their_rows_and_need_no_image(trained, tmp_path, monkeypatch):
    monkeypatch.setattr(Descriptors, "described", None)
    fixes = write_rows(
        tmp_path / "fixes.csv",
        HEADER,
        ("person/1.png", "", "starfish", ""),
        ("lizard/2.png", "", "", "true"),
        ("lizard/3.png", "", "", ""),
        ("gone.png", "", "person", ""),
    )
    result = Result(trained.shapes, tmp_path / "next", corrections=fixes)
    expected = trained.column("given_label") | {"person/1.png": "starfish"}
    del expected["lizard/2.png"]
    assert result.column("given_label") == expected
    assert "match no shape: 1. They are gone.png (fixes.csv, line 5)" in result.notes
    assert [row["source"] for row in table(result.folder / "skipped.csv")] == ["lizard/2.png"]


def test_a_later_table_wins_and_one_table_may_not_contradict_itself(tmp_path):
    first, second = ([("file", "label"), ("oak/1", label)] for label in ("ash", "'=yew"))
    assert labels_after(tmp_path, first, second) == ["=yew", "oak", "elm", "elm"]
    with pytest.raises(DatasetError, match=r"line 3\) contradicts"):
        labels_after(tmp_path, first + second[1:])
    with pytest.raises(DatasetError, match=r"could be oak/1\.png or elm/1\.png"):
        labels_after(tmp_path, [("file", "label"), ("1.png", "ash")])
    with pytest.raises(DatasetError, match="needs the headings source and label"):
        labels_after(tmp_path, [("oak/1.png", "ash")])


def test_a_title_and_the_empty_cells_of_r_do_no_harm(tmp_path):
    rows = [("Checked in May",), HEADER[:3], ("oak/2.png", "NA", "ash"), ("elm/1.png", "NA", "NA")]
    assert labels_after(tmp_path, rows) == ["oak", "ash", "elm", "elm"]


def test_a_table_of_corrections_within_the_set_unlabels_nothing(tmp_path):
    truth = write_figures(tmp_path / "set", "{kind}/{seed}.png", range(2))
    fixes = write_rows(tmp_path / "set/labels.csv", ("file", "label"), ("person/0.png", "lizard"))
    result = Result(tmp_path / "set", tmp_path / "result", corrections=fixes)
    assert result.column("given_label") == truth | {"person/0.png": "lizard"}


def test_the_objects_of_a_scan_are_corrected_by_their_items(tmp_path):
    scan = np.block([[figure_mask(kind, seed) for kind in KINDS] for seed in range(2)])
    Image.fromarray(scan).save(tmp_path / "scan.png")
    rows = [("1", "a", ""), ("2", "b", ""), ("3", "", "true"), ("9", "a", "")]
    fixes = write_rows(tmp_path / "fixes.csv", HEADER, *(("scan.png", *row) for row in rows))
    result = Result(tmp_path / "scan.png", tmp_path / "result", corrections=fixes, objects="each")
    given = {row["item"]: row["given_label"] for row in result.rows}
    assert given == {"1": "a", "2": "b", "4": "", "5": "", "6": ""}
    assert "match no shape: 1. They are scan.png#9" in result.notes


@pytest.mark.parametrize("column", [None, "label"])
def test_a_models_guesses_never_become_labels(column, tmp_path):
    names = list(write_figures(tmp_path / "set", "{number}.png", range(1)))
    rows = [
        (names[0], "", "given", "guess", "0.9", "0.5"),
        (names[1], "", "", "guess", "0.9", "0.5"),
        (names[2], "", "", "typed", "", ""),
    ]
    path = write_rows(tmp_path / "edited.csv", PREDICTIONS, *rows)
    with open_dataset([tmp_path / "set"], Reading(labels=path, label_column=column)) as dataset:
        assert [entry.label for entry in dataset.entries] == ["given", None, "typed"]
        assert "guesses, and are not used: 2" in " ".join(dataset.notes)
    entries = [Entry(name) for name in names]
    assert labels_after(tmp_path, [PREDICTIONS, *rows], entries=entries) == ["given", None, "typed"]


def test_what_classify_prints_is_refused_as_labels(tmp_path):
    names = list(write_figures(tmp_path / "set", "{number}.png", range(1)))
    rows = [("source", "item", "label", "confidence"), *((n, "", "oak", "0.7") for n in names)]
    with pytest.raises(DatasetError, match="only a model's guesses"):
        open_dataset([tmp_path / "set"], Reading(labels=write_rows(tmp_path / "t.csv", *rows)))
    with pytest.raises(DatasetError, match="only a model's guesses"):
        labels_after(tmp_path, rows)


def test_stored_shapes_give_the_result_of_their_images(trained, tmp_path):
    assert Result(trained.shapes, tmp_path / "again").rows == trained.rows


def test_a_few_labels_for_stored_shapes_label_the_rest(unlabelled, tmp_path):
    explored, truth = unlabelled
    asked = [(name, truth[name]) for name, rank in explored.column("ask").items() if rank]
    labels = write_rows(tmp_path / "labels.csv", ("source", "label"), *asked)
    result = Result(explored.shapes, tmp_path / "next", labels=labels)
    rest = [row for row in result.rows if not row["given_label"]]
    assert [row["label"] for row in rest] == [truth[row["source"]] for row in rest]
    assert (len(rest), sum(bool(row["ask"]) for row in rest), result.summary.asked) == (40, 5, 5)


def test_a_new_class_and_clashing_names_join_stored_shapes(trained, tmp_path):
    write_figures(tmp_path / "new", "{kind}/{seed}.png", range(3), ["bird"])
    grown = Result([trained.shapes, tmp_path / "new"], tmp_path / "grown")
    assert (grown.summary.shapes, grown.summary.classes) == (18, 4)
    write_figures(tmp_path / "batch", "{kind}/{number}.png", [7])
    batch = Result(tmp_path / "batch", tmp_path / "second")
    joined = Result([trained.shapes, grown.shapes, batch.shapes], tmp_path / "joined")
    assert len(joined.column("label")) == joined.summary.shapes == 21
    assert joined.column("given_label")["second/person/0.png"] == "person"


def test_what_a_stored_file_lacks_is_computed_from_its_outlines(trained, tmp_path):
    lean = Result(trained.folder.parent / "set", tmp_path / "lean", methods="prototypes")
    assert Result(lean.shapes, tmp_path / "full").rows == trained.rows


def test_the_shapes_file_of_the_first_release_trains_a_model(released, tmp_path):  # noqa: F811
    stored = released / "aligned/shapes.h5"
    with open_shapes(stored) as shapes:
        count = len(shapes)
    result = Result(shutil.copy(stored, tmp_path / "old.h5"), tmp_path / "result")
    assert result.summary.shapes == count
    assert result.summary.scores["combined"].accuracy > 0.8


def test_two_folders_of_class_folders_are_one_set(tmp_path):
    write_figures(tmp_path / "spring", "{kind}/{seed}.png", range(2))
    write_figures(tmp_path / "far/autumn", "{kind}/{seed}.png", range(2), ["person", "bird"])
    with open_dataset([tmp_path / "spring", tmp_path / "far/autumn"]) as dataset:
        assert len(dataset.entries) == 10
        assert all(entry.label == entry.source.split("/")[-2] for entry in dataset.entries)


def test_the_tables_other_columns_reach_the_measures_through_retraining(tmp_path):
    truth = write_figures(tmp_path / "set", "{number}.png", range(2))
    rows = [(name, f"=pond {name}", kind, "1,5") for name, kind in truth.items()]
    write_rows(tmp_path / "set/labels.csv", ("file", "site", "species", "length"), *rows)
    first = Result(tmp_path / "set", tmp_path / "first")
    with open_shapes(Result(first.shapes, tmp_path / "second").shapes) as shapes:
        assert shapes["3.png"].properties == {"site": "=pond 3.png", "length": "1,5"}
        write_measures(shapes, tmp_path / "measures.csv")
    for row in table(tmp_path / "measures.csv"):
        assert (row["site"], row["table_length"]) == (f"'=pond {row['source']}", "1,5")
        assert float(row["length"]) > 50
