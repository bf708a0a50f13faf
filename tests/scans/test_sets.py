import csv
import json
import re

import numpy as np
import pytest
from PIL import Image, ImageDraw

from shapeyard import ShapeClassifier, find_objects, open_shapes
from shapeyard.cli.inspect import inspect
from shapeyard.datasets.dataset import open_dataset
from shapeyard.datasets.inspection import inspect_dataset
from shapeyard.datasets.options import Reading
from shapeyard.datasets.synthetic_scan import write_scan
from shapeyard.errors import DatasetError, ShapeyardError
from shapeyard.inference.queries import classify
from shapeyard.report.one_shape import read_one
from tests.geometry import known
from tests.jobs import run_here, two_folds
from tests.scans.sheets import SEED, SEEDS, grid, laid, photographed, save

STAR = known.star(5, 26)


def inspected(folder, **reading):
    with open_dataset([folder], Reading(**reading)) as dataset:
        return inspect_dataset(dataset, 100)


def written(*strokes, width=9):
    picture = Image.new("1", (120, 120))
    for stroke in strokes:
        ImageDraw.Draw(picture).line(stroke, 1, width)
    return np.array(picture)


def cracked():
    mask = laid((160, 200), (known.ellipse(150, 90), 80, 100, 15))
    mask[:, 90:93] = False
    return mask


WHOLE = {
    "equals": written((20, 40, 100, 40), (20, 75, 100, 75)),
    "three": written((25, 25, 95, 25), (35, 60, 85, 60), (15, 95, 105, 95)),
    "divide": written((20, 60, 100, 60), (55, 30, 64, 30), (55, 90, 64, 90)),
    "i": written((60, 45, 60, 105), (55, 25, 64, 25)),
    "cracked": cracked(),
}


@pytest.mark.parametrize("name", WHOLE)
def test_a_character_or_a_cracked_specimen_stays_whole(tmp_path, name):
    save(tmp_path, {"mask.png": WHOLE[name], "photograph.png": photographed(WHOLE[name])})
    for file in tmp_path.iterdir():
        mask = read_one(str(file), None, Reading()).silhouette.mask
        assert mask.sum() == pytest.approx(WHOLE[name].sum(), rel=0.05)


@pytest.mark.parametrize("figure", [SEED, STAR, known.ellipse(60, 10), known.rod(60, 7)])
@pytest.mark.parametrize("size", [(1, 2), (1, 4), (3, 4)])
def test_like_objects_are_split_or_asked_about(tmp_path, figure, size):
    save(tmp_path, {"a.png": grid(figure, *size, pitch=110)})
    try:
        assert inspected(tmp_path).shapes == np.prod(size)
    except DatasetError as error:
        assert "--objects each" in str(error)  # noqa: PT017
    assert inspected(tmp_path, objects="each").shapes == np.prod(size)
    assert inspected(tmp_path, objects="one").shapes == 1


def test_one_sheet_among_single_shapes_is_split_and_an_unclear_image_is_named(tmp_path):
    singles = {f"{n}.png": grid(known.star(4 + n, 26), 1, 1) for n in range(5)}
    found = inspected(save(tmp_path, singles | {"sheet.png": SEEDS, "pair.png": grid(SEED, 1, 2)}))
    assert found.shapes == 5 + 12
    assert [(each.source, "--objects" in each.cause) for each in found.skipped] == [
        ("pair.png", True)
    ]


@pytest.mark.parametrize("white", [1, 255])
def test_a_plain_mask_of_many_objects_is_one_shape_only_on_request(tmp_path, white):
    save(tmp_path, {"a.png": SEEDS * np.uint8(white)})
    assert inspected(tmp_path, instances="yes").shapes == 12
    assert inspected(tmp_path, instances="no").shapes == 1


def test_inspect_lists_the_objects_and_draws_them(tmp_path, capsys):
    folder = save(tmp_path / "scans", {"a.png": photographed(SEEDS), "a.tif": SEEDS})
    options = dict(Reading(), sheet=tmp_path / "sheet.png", overlay=folder, sample=9, as_json=True)
    inspect(dataset=[str(folder)], **options, as_list=True, overwrite=False)
    items = [row["item"] for row in json.loads(capsys.readouterr().out)]
    assert items == [str(number) for number in range(1, 13)] * 2
    drawn = np.array(Image.open(folder / "a-overlay.png")).astype(int)
    coloured = drawn[..., 0] - drawn[..., 1] > 200
    assert coloured.sum() > 12 * 70
    assert SEEDS[coloured].mean() > 0.9
    assert inspected(folder).shapes == 24
    with pytest.raises(ShapeyardError, match="--overwrite"):
        inspect(dataset=[str(folder)], **options | {"sheet": None}, as_list=True, overwrite=False)


def test_one_object_of_a_sheet_can_be_shown(tmp_path):
    path = str(save(tmp_path, {"a.png": SEEDS}) / "a.png")
    assert read_one(path, "7", Reading()).silhouette.origin == find_objects(path)[6].origin
    with pytest.raises(ShapeyardError, match="holds 12 shapes; pass --item, such as 1"):
        read_one(path, None, Reading())


def varied(figure, seed):
    """Twelve figures, no two of which are copies."""
    random = np.random.default_rng(seed)
    placed = []
    for number in range(12):
        stretched = figure.real * random.uniform(0.7, 1.1) + 1j * figure.imag
        bent = stretched + 1j * random.uniform(-0.012, 0.012) * stretched.real**2
        placed.append((bent, 70 + 70 * (number // 4), 70 + 70 * (number % 4), 31 * number))
    return photographed(laid((280, 350), *placed))


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sheets")
    figures = {"seed": SEED, "star": STAR}
    scans = {f"{kind}/{n}.png": varied(figures[kind], n) for kind in figures for n in range(2)}
    options = {"objects": "each", "min_area": 200, "pixel_size": "0.1mm", "methods": ["combined"]}
    with two_folds():
        run_here(save(folder / "scans", scans), folder / "result", **options)
    return folder / "result"


def test_a_job_has_a_measured_row_for_each_object(result):
    with open_shapes(result / "shapes.h5") as shapes:
        assert len(shapes) == 48
        expected = find_objects(result.parent / "scans/star/1.png", pixel_size="0.1mm")[4]
        assert shapes["star/1.png", "5"].measures == expected.measures
        assert shapes["star/1.png", "5"].label == "star"
        assert len(set(shapes.names.image[:])) == 4
    summary = json.loads((result / "summary.json").read_text(encoding="utf-8"))
    assert any(note.startswith("Objects: 48 in 4 images") for note in summary["notes"])


def test_a_model_remembers_how_its_set_was_cut_and_an_estimator_answers_once(result, tmp_path):
    speck = (known.ellipse(13, 13), 30, 30, 0)
    pair = photographed(laid((140, 220), (STAR, 70, 70, 5), (SEED, 70, 150, 5), speck))
    path = str(save(tmp_path, {"pair.png": pair}) / "pair.png")
    rows = classify(result / "model.h5", [path], Reading())
    assert [(row["item"], row["label"]) for row in rows] == [("1", "star"), ("2", "seed")]
    assert len(classify(result / "model.h5", [path], Reading(min_area=50))) == 3
    classifier = ShapeClassifier.load(result / "model.h5")
    assert len(classifier.predict([path])) == len(classifier.predict([pair])) == 1
    assert classifier.predict(find_objects(pair, min_area=200)).tolist() == ["star", "seed"]


@two_folds()
def test_a_table_labels_objects_by_item_and_the_report_shows_doubtful_cuts(tmp_path):
    mixed = np.hstack([varied(SEED, 0), varied(STAR, 1)[:, :-70]])
    folder = save(tmp_path / "scans", {"a.png": mixed})
    rows = [f"a.png,{item},{'seed' if (item - 1) % 8 < 4 else 'star'}" for item in range(1, 17)]
    (folder / "labels.csv").write_text("\n".join(["file,item,label", *rows]))
    run_here(folder, tmp_path / "result", methods=["combined"])
    with (tmp_path / "result/predictions.csv").open(newline="") as stream:
        found = list(csv.DictReader(stream))
    assert [bool(row["given_label"]) for row in found] == [True] * 16 + [False] * 8
    assert [row["label"] for row in found[16:23]] == ["seed"] * 4 + ["star"] * 3
    page = (tmp_path / "result/report.html").read_text(encoding="utf-8")
    assert re.search(r'src="data:image/jpeg[^>]*><figcaption><bdi>a\.png\W+24</bdi>', page)


def test_the_demos_scan_gives_its_twelve_figures(tmp_path):
    found = inspected(write_scan(tmp_path / "scan.jpg"))
    assert found.shapes == 12
    assert "1 scale bar" in found.notes[-1]
