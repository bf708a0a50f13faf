import io
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from matplotlib.figure import Figure
from PIL import Image
from scipy.spatial.distance import pdist

from shapeyard import describe
from shapeyard.datasets.options import Reading
from shapeyard.datasets.synthetic import figure_mask
from shapeyard.errors import ShapeyardError
from shapeyard.geometry.contour import trace
from shapeyard.geometry.drawing import draw
from shapeyard.learning.descriptors import Drawings
from shapeyard.learning.methods import BUILT_IN
from shapeyard.parameters import Extraction
from shapeyard.report.explanation import explanation
from shapeyard.report.figures.explanation import explanation_picture
from shapeyard.report.influence import PIECES, influence
from shapeyard.report.one_shape import read_one
from shapeyard.report.sketches import Sketchbook
from shapeyard.storage.names import Names
from tests.commands import error_of, json_of, shapeyard
from tests.report.sample import LABELS
from tests.shapes import disc, masks

ODD_MASKS = {
    "dot": np.ones((1, 1), bool),
    "line": np.ones((1, 30), bool),
    "ring": disc(12) & ~np.pad(disc(11), 1),
}


@pytest.fixture
def image(tmp_path):
    Image.fromarray(figure_mask("starfish", 99)).save(tmp_path / "new.png")
    return tmp_path / "new.png"


def words_in(svg):
    return [text.text for text in ElementTree.parse(svg).findall(".//{*}text")]


def test_show_writes_a_png_named_after_the_image(image):
    assert shapeyard("show", image.name, cwd=image.parent).stdout == "new-show.png\n"
    with Image.open(image.with_name("new-show.png")) as picture:
        assert picture.format == "PNG"
        assert len(picture.getcolors(1 << 20)) > 100


def test_show_draws_the_item_and_the_vertices_that_were_asked_for(tmp_path):
    stack, out = tmp_path / "$a_$.npy", tmp_path / "new folder" / "shape.SVG"
    np.save(stack, [figure_mask("person", 1), figure_mask("starfish", 1)])
    assert "holds 2 shapes; pass --item, such as 0" in error_of("show", stack, "--out", out)
    shapeyard("show", stack, "--item", 1, "--vertices", 10, "--out", out)
    assert {"$a_$.npy#1", "0 to 4"} <= set(words_in(out))
    assert any(words.startswith("vertices kept: 10;") for words in words_in(out))


def test_show_never_writes_over_its_image_or_in_another_format(image):
    before = image.read_bytes()
    assert "would overwrite" in error_of("show", image, "--out", image)
    assert ".png or .svg" in error_of("show", image, "--out", image.with_suffix(".jpg"))
    assert image.read_bytes() == before


def test_an_unusable_input_is_named_with_its_cause(tmp_path, image):
    Image.new("L", (9, 9)).save(tmp_path / "blank.png")
    for path, item, words in [
        (tmp_path / "blank.png", None, "blank.png: .*blank"),
        (tmp_path / "absent.png", None, "absent.png: "),
        (image, "4", "0 shapes with item 4; leave out --item"),
    ]:
        with pytest.raises(ShapeyardError, match=words):
            read_one(str(path), item, Reading())


@pytest.mark.parametrize("method", BUILT_IN)
def test_explain_agrees_with_classify(result, image, method):
    found = explanation(result, str(image), None, Reading(), method)
    (row,) = json_of("classify", result, image, "--method", method)
    assert found.labels[0] == row["label"] == LABELS["starfish"]
    assert found.answers.confidence[0, 0] == pytest.approx(row["confidence"], abs=1e-4)
    assert all(each.name.startswith("starfish") for each in found.nearest)
    assert found.influence.stretches.max() > 0


def test_explain_keeps_labels_as_text(result, image):
    out = image.with_suffix(".svg")
    assert shapeyard("explain", result / "model.h5", image, "--out", out).stderr == ""
    assert any(words.startswith(f"new.png: {LABELS['starfish']} (") for words in words_in(out))


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.parametrize("name", ODD_MASKS)
def test_odd_shapes_can_be_shown_and_explained(result, tmp_path, name):
    Image.fromarray(np.pad(ODD_MASKS[name], 3)).save(path := tmp_path / "odd.png")
    explained = explanation_picture(explanation(result, str(path), None, Reading(), None))
    for picture in (describe(ODD_MASKS[name]), explained):
        assert Image.open(io.BytesIO(picture._repr_png_())).width > 1000


def test_a_limb_speaks_for_what_it_adds_and_a_bay_against():
    mask = np.zeros((160, 200), bool)
    mask[:, :170], mask[70:90, 170:], mask[70:90, :30] = True, True, False
    outlines = trace(mask)
    # Only their rows count, or cutting off a corner would outweigh the limb.
    found = influence(outlines, lambda changed: changed[71:91].sum())
    contour = outlines.points(0)
    limb, bay = (contour[found.points(best(found.stretches))] for best in (np.argmax, np.argmin))
    assert limb[:, 1].max() == 199
    assert bay[:, 1].max() == 30
    assert found.stretches.min() == pytest.approx(-20 * 30, rel=0.1)
    assert found.stretches[0] == 0  # The top edge is straight already.


def test_straightening_keeps_holes_and_other_components():
    mask = np.zeros((90, 130), bool)
    mask[:, :90], mask[40:50, 40:50], mask[40:50, 120:] = True, False, True
    seen = []
    influence(trace(mask), lambda changed: seen.append(changed[1:-1, 1:-1]) or 0.0)
    assert len(seen) == PIECES + 1
    assert all((each[35:55, 35:55] == mask[35:55, 35:55]).all() for each in seen)
    assert all((each[:, 100:] == mask[:, 100:]).all() for each in seen)


@given(masks())
def test_any_mask_has_an_influence_and_a_small_sketch(mask):
    outlines = trace(mask)
    found = influence(outlines, lambda changed: float(changed.sum()))
    assert found.pieces.shape == (PIECES,)
    assert found.stretches.max() < draw(outlines).mask.sum()
    name = np.array([b"shape"])
    book = Sketchbook(Names(*[name] * 5), Drawings.of([outlines]))
    sketch = book.with_skeleton(0, Extraction())
    assert sketch.outline.count("M") == min(len(outlines), 30)
    assert len(sketch.outline) < 2500
    assert sketch.skeleton.startswith("M")


def test_a_description_plots_into_given_axes_in_the_masks_coordinates():
    mask, figure = np.pad(disc(10), ((100, 0), (0, 0))), Figure()
    axes = figure.add_subplot()
    assert describe(mask).plot(axes) is figure
    bottom, top = axes.get_ylim()
    assert 90 < top < 100 < 120 < bottom < 130


def test_the_numbers_of_ends_that_lie_close_together_do_not_hide_each_other():
    axes = Figure().add_subplot()
    describe(np.ones((4, 200), bool), vertices=4).plot(axes, paper_skeleton=True)
    places = [text.get_position() for text in axes.texts]
    assert len(places) == 4
    assert pdist(places).min() > 10


def test_plotting_leaves_matplotlib_as_it_was():
    program = """if True:
        import sys, numpy, shapeyard
        description = shapeyard.describe(numpy.tri(20))
        assert "matplotlib" not in sys.modules
        import matplotlib
        before = dict(dict.items(matplotlib.rcParams))
        assert len(description.plot().axes) == 4
        assert description._repr_png_().startswith(b"\\x89PNG")
        assert dict(dict.items(matplotlib.rcParams)) == before
        assert "matplotlib.pyplot" not in sys.modules
    """
    subprocess.run([sys.executable, "-c", program], check=True)
