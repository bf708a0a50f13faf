import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from benchmarks.damage import DAMAGE, crack, cut
from shapeyard import PrototypeClassifier, ShapeClassifier, SkeletonPathClassifier
from shapeyard.datasets.options import Reading
from shapeyard.datasets.synthetic import figure_mask
from shapeyard.geometry.contour import trace
from shapeyard.learning.combined import damage
from shapeyard.learning.features.mending import mended
from shapeyard.learning.prototypes.fragments import PlacedFragment, place
from shapeyard.report.explanation import explanation
from shapeyard.report.figures.explanation import explanation_picture
from tests.jobs import run_here, two_folds
from tests.shapes import disc, figures, hook, masks, table_of, training_of, turned_copy, write_set

MASKS, LABELS = figures(8, classes=6)
NEW, NEW_LABELS = figures(6, classes=6, first=100)


@pytest.fixture(scope="module")
def fitted():
    return ShapeClassifier().fit(MASKS, LABELS)


@pytest.mark.parametrize("kind", DAMAGE)
def test_damaged_shapes_keep_their_label(fitted, kind):
    random = np.random.default_rng(0)
    damaged = [DAMAGE[kind](mask, random) for mask in NEW]
    assert fitted.score(damaged, NEW_LABELS) >= (0.75 if kind.startswith("40%") else 0.85)


def test_damage_alone_is_mostly_not_unfamiliar(fitted):
    random = np.random.default_rng(0)
    assert np.mean(fitted.familiarity([cut(mask, random) for mask in NEW]) < 0.02) < 0.35


def test_a_set_of_fragments_can_be_trained_on():
    random = np.random.default_rng(0)
    trained, tested = ([cut(mask, random) for mask in some] for some in (MASKS, NEW))
    assert ShapeClassifier().fit(trained, LABELS).score(tested, NEW_LABELS) >= 0.8


@given(st.integers(0, 1000))
@settings(max_examples=20)
def test_a_crack_is_closed_and_adds_nothing(seed):
    whole = np.pad(disc(80), 5)
    closed = mended(trace(crack(whole, np.random.default_rng(seed))))
    assert closed.areas.tolist() == [pytest.approx(whole.sum(), rel=0.003)]


def test_pieces_that_lie_well_apart_stay_apart():
    apart = trace(np.hstack([disc(30), np.zeros((61, 20), bool), disc(30)]))
    assert mended(apart) is apart


@given(masks())
@settings(max_examples=25)
def test_any_mask_can_be_damaged(mask):
    training = training_of(table_of([mask]), [0])
    copies = damage.damaged_copies(training, *damage.orders(training))
    assert np.isfinite(copies.features).all()


@given(masks(), st.floats(0.1, 0.9))
def test_shrinking_averages_the_area(mask, zoom):
    cover = np.zeros([int(side * zoom) + 2 for side in mask.shape], np.float32)
    damage._cover(mask, zoom, np.empty(mask.shape[1] + 1, np.float32), cover)
    assert cover.sum() == pytest.approx(mask.sum() * zoom**2, rel=1e-3)
    assert cover.max() <= 1.001


def test_a_large_set_spends_less_on_each_shape():
    table = table_of([disc(3)])
    for shapes, classes, most in ((700, 70, 10_000), (100_000, 10, 4000), (100_000, 1000, 10_000)):
        labels = np.arange(shapes) % classes
        orders = damage.orders(training_of(table, labels))
        assert 0.9 * most < sum(len(each.rows) * each.kinds for each in orders) <= most
        assert len(set(labels[np.concatenate([each.rows for each in orders])])) == classes


FOREIGN = [disc(20 + n) for n in range(6)] + [hook(n) for n in range(6)]


@pytest.mark.parametrize("per_class", [3, 8])
def test_one_bad_training_mask_does_not_switch_the_unfamiliar_flag_off(per_class):
    shapes, labels = figures(per_class)
    fitted = ShapeClassifier().fit([*shapes, np.ones((2, 90), bool)], [*labels, labels[0]])
    assert np.mean(fitted.familiarity(FOREIGN) < 0.02) >= 0.9
    assert np.mean(fitted.familiarity(NEW[:18]) < 0.02) <= 0.2


@pytest.mark.parametrize("kind", [ShapeClassifier, SkeletonPathClassifier, PrototypeClassifier])
def test_no_method_is_sure_of_a_dot(kind):
    fitted, dot = kind().fit(MASKS[:24], LABELS[:24]), [np.ones((1, 1), bool)]
    assert fitted.predict_proba(dot).max() < 0.9
    assert fitted.familiarity(dot) < 0.02
    assert np.mean(fitted.familiarity(NEW[:18]) < 0.02) <= 0.2


def test_with_one_example_a_class_orientation_counts_unless_a_shape_looks_turned():
    others, labels = figures(1, classes=6)
    fitted = ShapeClassifier().fit([hook(0), hook(1)[::-1, ::-1], *others], ["6", "9", *labels])
    assert fitted.predict([hook(2), hook(3)[::-1, ::-1]]).tolist() == ["6", "9"]
    assert fitted.score(NEW, NEW_LABELS) >= 0.9  # These lie at every angle.


def test_resolution_is_no_short_cut():
    """In training, each class has a resolution of its own. In the test they have swapped."""

    def at(zooms, shapes):
        return [turned_copy(mask, 10, zooms[n * 2 // len(shapes)]) for n, mask in enumerate(shapes)]

    fitted = ShapeClassifier().fit(at((0.5, 3), MASKS[24:40]), LABELS[24:40])
    assert fitted.score(at((3, 0.5), NEW[18:30]), NEW_LABELS[18:30]) == 1


@pytest.mark.parametrize("seed", range(4))
def test_a_turned_fragment_finds_its_place(seed):
    whole = figure_mask("horse", seed)
    piece = turned_copy(cut(whole, np.random.default_rng(seed)).T, 70 * seed, 1.5)
    placed = place(trace(piece).points(0), trace(whole).points(0))
    assert placed.share_of_area == pytest.approx(0.75, abs=0.08)
    assert 0.45 < placed.present.mean() < 0.9


@two_folds()
def test_explain_shows_a_fragment_on_its_prototype(tmp_path):
    folder = write_set(tmp_path / "set", MASKS[:24], label=LABELS[:24])
    run_here(folder, tmp_path / "o", methods="combined,prototypes")
    Image.fromarray(cut(NEW[7], np.random.default_rng(0), 0.3)).save(tmp_path / "piece.png")
    part, whole = (
        explanation(tmp_path / "o", str(path), None, Reading(), None)
        for path in (tmp_path / "piece.png", folder / "9.png")
    )
    assert isinstance(part.prototype.alignment, PlacedFragment)
    assert not isinstance(whole.prototype.alignment, PlacedFragment)
    assert part.prototype.label == NEW_LABELS[7]
    picture = explanation_picture(part)
    assert any("% of starfish" in axes.get_title() for axes in picture.get_axes())
