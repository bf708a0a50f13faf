import csv
import io
import json
import os
import shutil

import h5py
import numpy as np
import pytest
from PIL import Image

from shapeyard import ShapeClassifier, describe, open_shapes
from shapeyard.datasets.options import Reading
from shapeyard.datasets.synthetic import figure_mask
from shapeyard.errors import StoredFileError
from shapeyard.inference import describing, queries
from shapeyard.storage import header, unit_files
from shapeyard.storage.model import load_model
from tests.commands import error_of, json_of, shapeyard, table
from tests.shapes import disc


def test_unusable_files_are_listed_with_their_cause_and_the_job_goes_on(result):
    skipped = {row["source"]: row["cause"] for row in table(result / "skipped.csv")}
    assert list(skipped) == ["lizard/lizard-12.png", "lizard/lizard-13.png"]
    assert "blank" in skipped["lizard/lizard-12.png"]
    summary = json.loads((result / "summary.json").read_text(encoding="utf-8"))
    assert (summary["shapes"], summary["skipped"], summary["classes"]) == (32, 2, 3)
    assert list(summary["scores"]) == ["combined", "skeleton-paths", "prototypes"]


def test_cross_validation_finds_the_wrong_label_and_the_duplicate(result):
    rows = table(result / "predictions.csv")
    assert [r["source"] for r in rows if r["label"] != r["given_label"]] == ["lizard/lizard-11.png"]
    assert [r["source"] for r in rows if r["doubtful_label"] == "true"] == ["lizard/lizard-11.png"]
    duplicates = {row["source"]: row["duplicate_of"] for row in rows if row["duplicate_of"]}
    assert duplicates == {"person/person-11.png": "person/person-1.png"}


def test_stored_shapes_are_what_describe_gives(result):
    expected = describe(figure_mask("person", 2))
    with open_shapes(result / "shapes.h5") as shapes:
        assert (len(shapes), shapes[-1].source) == (32, "starfish/starfish-10.png")
        for shape in (shapes["person/person-2.png"], shapes["person-2.png"], shapes[12]):
            assert shape.label == "person"
            assert np.array_equal(shape.paths, expected.paths)
            assert np.array_equal(shape.chain_code, expected.chain_code)
            assert np.array_equal(shape.description.axis.points, expected.axis.points)
            assert shape.measures == expected.measures
        with pytest.raises(KeyError):
            shapes["nobody.png"]


def test_classify_answers_in_the_order_given_with_errors_in_their_place(result, untidy, tmp_path):
    Image.fromarray(~figure_mask("starfish", 77)).save(tmp_path / "z.png")
    Image.fromarray(np.pad(disc(40), 9)).save(tmp_path / "a.png")
    inputs = ["./z.png", "gone.png", str(untidy / "lizard/lizard-13.png"), "a.png"]
    rows = json_of("classify", result / "model.h5", *inputs, "--top", 2, cwd=tmp_path)
    assert [row["source"] for row in rows] == [each.replace(os.sep, "/") for each in inputs]
    assert ["error" in row and "label" not in row for row in rows] == [False, True, True, False]
    assert (rows[0]["label"], rows[0]["unfamiliar"], len(rows[0]["top"])) == ("starfish", False, 2)
    assert rows[3]["unfamiliar"]


@pytest.mark.parametrize("method", ["combined", "skeleton-paths", "prototypes"])
def test_one_model_holds_every_method(result, untidy, method):
    printed = shapeyard("classify", result / "model.h5", untidy / "person", "--method", method)
    assert [row["label"] for row in csv.DictReader(io.StringIO(printed.stdout))] == ["person"] * 11


def test_python_loads_a_jobs_model(result):
    assert (
        ShapeClassifier.load(result / "model.h5").predict([figure_mask("person", 99)]) == "person"
    )


def test_similar_puts_the_shape_itself_first_and_its_class_next(result, untidy):
    (row,) = json_of("similar", result / "model.h5", untidy / "person/person-3.png", "--top", 5)
    assert row["similar"][0]["source"] == "person/person-3.png"
    assert {each["label"] for each in row["similar"]} == {"person"}


def test_a_job_labels_a_set_with_a_model_as_classify_does(result, untidy, tmp_path):
    model = result / "model.h5"
    summary = json_of("run", untidy, "--model", model, "--out", tmp_path, "--methods", "combined")
    expected = [row for row in json_of("classify", model, untidy) if "label" in row]
    rows = table(tmp_path / "predictions.csv")
    assert summary["labelled_by_model"] == 32
    assert [(r["source"], r["label"]) for r in rows] == [
        (r["source"], r["label"]) for r in expected
    ]
    assert "label_by_prototypes" not in rows[0]


def test_a_foreign_or_newer_model_gets_one_line(result, untidy, tmp_path, monkeypatch):
    image = untidy / "person/person-1.png"
    assert "not a Shapeyard model" in error_of("classify", result / "shapes.h5", image)
    assert "not a Shapeyard model" in error_of("classify", image, image)
    monkeypatch.setattr(header, "FORMAT_VERSION", 99)
    with unit_files.writing(tmp_path / "newer.h5") as file:
        header.write_header(file, "model")
    assert "upgrade" in error_of("classify", tmp_path / "newer.h5", image, spawned=True)


def test_any_flipped_bit_or_cut_in_a_model_is_noticed(result, tmp_path):
    whole = (result / "model.h5").read_bytes()
    for place in [0, 20, 400, 520, *np.random.default_rng(0).integers(len(whole), size=10)]:
        flipped = whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :]
        for name, content in (("flipped", flipped), ("cut", whole[:place])):
            (tmp_path / f"{name}{place}").write_bytes(content)
            with pytest.raises(StoredFileError):
                load_model(tmp_path / f"{name}{place}")


def test_a_flipped_bit_in_stored_paths_is_noticed(result, tmp_path):
    path = shutil.copy(result / "shapes.h5", tmp_path / "shapes.h5")
    with h5py.File(path) as file:
        radii = file["paths/values"][0].tobytes()
    path.write_bytes(path.read_bytes().replace(radii, radii[::-1]))
    with open_shapes(path) as shapes, pytest.raises(StoredFileError, match="damaged"):
        shapes[0]


def test_labelling_removes_no_model(result, untidy, tmp_path):
    out = shutil.copytree(result, tmp_path / "out")
    labelling = "run", untidy / "person", "--out", out, "--overwrite", "--model"
    shapeyard(*labelling, out / "model.h5")
    assert (out / "model.h5").read_bytes() == (result / "model.h5").read_bytes()
    ShapeClassifier.load(result / "model.h5").save(tmp_path / "other.h5")
    shapeyard(*labelling, tmp_path / "other.h5")
    assert (out / "model.h5").read_bytes() == (result / "model.h5").read_bytes()
    assert "--use-size applies to training" in error_of(*labelling, result, "--use-size")


def test_a_picture_from_show_is_no_shape(result, untidy, tmp_path):
    shapeyard("show", untidy / "person/person-1.png", cwd=tmp_path)
    assert "Shapeyard drew" in error_of("classify", result, tmp_path)


def test_a_shape_that_runs_out_of_memory_takes_no_other_answer_with_it(result, untidy, monkeypatch):
    files = [str(untidy / f"person/person-{number}.png") for number in (1, 2, 3)]
    greedy, extract = figure_mask("person", 2).sum(), describing.extract

    def short_of_memory(shape, *rest):
        if np.count_nonzero(shape.mask) == greedy:
            raise MemoryError
        return extract(shape, *rest)

    monkeypatch.setattr(describing, "extract", short_of_memory)
    rows = queries.classify(result, files, Reading())
    assert [row.get("label") for row in rows] == ["person", None, "person"]
    assert "not enough memory" in rows[1]["error"]
