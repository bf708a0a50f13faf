import csv
import json

import networkx as nx
import numpy as np
import pytest
from scipy import ndimage
from typer.testing import CliRunner

from shapeyard.cli.app import app
from shapeyard.datasets.dataset import open_dataset
from shapeyard.datasets.decode import decode
from shapeyard.geometry.description import describe
from shapeyard.storage.model import load_model
from tests.datasets.making import (
    FLAG,
    HOOK,
    area_of,
    encoded,
    labels_of,
    only,
    outcomes,
    overlap,
    sampled,
    write,
)
from tests.jobs import run_here

LABELS = ["=1+1", "../x", '<b>, "c" 1 2']
MASKS = [np.pad(np.rot90(FLAG, n % 3), ((n, 0), (0, 0))) for n in range(9)]


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    folder = tmp_path_factory.mktemp("job")
    write(folder / "set", {f"{n}.png": encoded(mask) for n, mask in enumerate(MASKS)})
    with (folder / "set/labels.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows([("id", "label"), *enumerate(LABELS * 3)])
    run_here(folder / "set", folder / "result", methods=["prototypes"])
    return folder / "result"


def export(*arguments):
    return CliRunner().invoke(app, ["export", *map(str, arguments)])


@pytest.fixture(scope="module")
def exported(result, tmp_path_factory):
    out = tmp_path_factory.mktemp("exported")
    assert export(result, "--out", out).exception is None
    return out


def test_measures_are_a_row_for_each_shape(exported):
    with (exported / "measures.csv").open(newline="") as stream:
        rows = list(csv.DictReader(stream))
    assert [row["label"] for row in rows] == ["'=1+1", *LABELS[1:]] * 3
    for row, mask in zip(rows, MASKS, strict=True):
        assert (int(row["area"]), row["holes"]) == (mask.sum(), "1")
        for name, value in describe(mask).measures._asdict().items():
            assert json.loads(row[name]) == pytest.approx(value, rel=1e-5)


def test_chain_codes_read_back_as_a_dataset(exported):
    with open_dataset([exported / "chain-codes.txt"]) as dataset:
        assert [entry.label for entry in dataset.entries] == LABELS * 3
        for payload, mask in zip(dataset.payloads(dataset.entries), MASKS, strict=True):
            code = decode(payload, dataset.decoding).chain_code
            assert np.array_equal(code, describe(mask).chain_code)


def test_skeletons_open_in_networkx(exported):
    files = sorted((exported / "skeletons").iterdir())
    for file, mask, label in zip(files, MASKS, LABELS * 3, strict=True):
        graph, expected = nx.read_graphml(file, int), describe(mask).skeleton
        assert graph.graph["label"] == label
        assert dict(graph.nodes(data=True)) == dict(expected.nodes(data=True))
        assert graph.size("length") == pytest.approx(expected.size("length"))


def test_prototypes_are_a_line_each(result, exported):
    with (exported / "prototypes.txt").open(newline="") as stream:
        labels, members, directions = zip(*csv.reader(stream, delimiter="\t"), strict=True)
    assert set(labels) == set(LABELS)
    assert sum(map(int, members)) == len(MASKS)
    expected = load_model(result).classifiers.prototypes.prototypes.directions[0]
    turns = (np.array(directions[0].split(), float) - expected + 4) % 8 - 4
    assert np.abs(turns).max() < 0.001


def test_one_file_gives_what_it_holds_and_nothing_is_replaced_unasked(result, tmp_path):
    assert export(result / "model.h5", "--out", tmp_path).exception is None
    assert {path.stem for path in tmp_path.iterdir()} == {"prototypes"}
    assert "pass --overwrite" in str(export(result, "--out", tmp_path).exception)
    missing = export(result / "shapes.h5", "--out", tmp_path, "--only", "prototypes")
    assert "holds no prototypes" in str(missing.exception)
    assert "holds no job's result" in str(export(tmp_path, "--out", tmp_path).exception)


FORMATS = ("csv", "tps", "geojson")


@pytest.mark.parametrize("suffix", FORMATS)
def test_outlines_read_back_with_their_labels_holes_sides_and_sizes(exported, suffix):
    path = exported / f"outlines.{suffix}"
    assert list(labels_of(path).values()) == LABELS * 3
    for shape, mask in zip(outcomes(path).values(), MASKS, strict=True):
        assert overlap(shape.mask, mask) > 0.97
        assert (area_of(shape), shape.placement.unit) == (pytest.approx(mask.sum(), 0.01), "px")
        if suffix != "tps":
            assert np.array_equal(sampled(shape, *np.indices(mask.shape)[::-1]), mask)


@pytest.mark.parametrize("suffix", FORMATS)
def test_prototypes_read_back_as_shapes_of_their_classes(exported, suffix):
    path = exported / f"prototypes.{suffix}"
    filled = ndimage.binary_fill_holes(FLAG)
    for label, shape in zip(labels_of(path).values(), outcomes(path).values(), strict=True):
        assert overlap(shape.mask, np.rot90(filled, LABELS.index(label))) > 0.8


def test_an_export_within_a_dataset_is_no_part_of_it(result, tmp_path):
    before = outcomes(write(tmp_path, "a/1.png b/1.png")).keys()
    assert export(result, "--out", tmp_path, "--only", "outlines", "--format", "csv").exit_code == 0
    assert [path.name for path in tmp_path.glob("*.*")] == ["outlines.csv"]
    assert outcomes(tmp_path).keys() == before


def test_coordinates_come_out_where_they_went_in(tmp_path):
    rings = [[*(HOOK * 0.001 + (179.998, 60)).tolist()]]
    rings[0] = [[x - 360 * (x > 180), y] for x, y in rings[0]]
    points = "".join(f"{x} {y}\n" for x, y in HOOK * 50)
    files = {
        "map.geojson": json.dumps({"type": "Polygon", "coordinates": rings}),
        "scaled.tps": f"LM=0\nOUTLINES=1\nPOINTS={len(HOOK)}\n{points}SCALE=0.02\n",
    }
    run_here(write(tmp_path / "set", files), tmp_path / "result")
    assert export(tmp_path / "result", "--out", tmp_path / "out").exception is None
    for suffix in FORMATS:
        again = outcomes(tmp_path / f"out/outlines.{suffix}").values()
        for name, new in zip(files, again, strict=True):
            old = only(tmp_path / "set" / name)
            assert overlap(old.mask, new.mask) > 0.98
            assert area_of(new) == pytest.approx(area_of(old), rel=0.01)
            assert new.placement.unit == old.placement.unit
            if suffix != "tps":
                assert new.placement.x == pytest.approx(old.placement.x, abs=old.placement.x_step)
