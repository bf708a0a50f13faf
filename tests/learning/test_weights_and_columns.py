import numpy as np
import pytest
from scipy.optimize import approx_fprime

from shapeyard import PrototypeClassifier, ShapeClassifier
from shapeyard.datasets.synthetic import figure_mask
from shapeyard.learning.combined.weighting import Objective
from shapeyard.learning.neighbours import squared_distances
from tests.jobs import run_here, two_folds
from tests.shapes import write_set

pytestmark = pytest.mark.usefixtures("few_damaged_copies")


@pytest.fixture(scope="module")
def objective():
    """Three blocks, of which only the first knows the classes."""
    random, labels = np.random.default_rng(0), np.arange(60) % 3
    blocks = random.normal(size=(3, 60, 4)) / 2
    blocks[0, :, 0] += labels
    distances = np.array([squared_distances(each, each) for each in blocks])
    return Objective(distances, labels, np.r_[np.arange(40) // 2, 20:40])


def test_the_gradient_of_the_held_out_loss_matches_differences(objective):
    def loss(values):
        return objective._loss(values[:3], *values[3:])

    at = np.array([1.0, 0.5, 2.0, 0.3, 4.0])
    expected = approx_fprime(at, lambda values: loss(values)[0], 1e-3)
    np.testing.assert_allclose(loss(at)[1], expected, rtol=0.03, atol=0.03)


def test_the_block_that_knows_the_classes_gains_weight_up_to_its_bound(objective):
    free = objective.learned(np.ones(3), np.full(3, np.inf), np.ones(3)).weights
    assert free[0] > 2 * free[1:].max()
    assert objective.learned(np.ones(3), np.full(3, 1.0), np.ones(3)).weights.max() <= 1 + 1e-9


# One kind of figure, so that only the columns can tell the classes apart.
SHAPES, LABELS = [figure_mask("bird", n) for n in range(90)], np.arange(90) % 3
RANDOM = np.random.default_rng(0)
COLUMNS = {
    "length": np.where(LABELS == 0, 1e3, 4e3) + RANDOM.normal(0, 400, 90),
    "site": np.where(LABELS == 1, "north", "south").astype(object),
    "noise": RANDOM.normal(size=90),
}
COLUMNS["length"][::17], COLUMNS["site"][5::19] = np.nan, None


def part(rows, names=COLUMNS):
    return {name: COLUMNS[name][rows] for name in names}


def test_numbers_words_and_empty_cells_count_and_survive_saving(tmp_path):
    old, new = slice(60), slice(60, 90)
    fitted = ShapeClassifier().fit(SHAPES[old], LABELS[old], columns=part(old))
    assert np.mean(fitted.predict(SHAPES[new], part(new)) == LABELS[new]) >= 0.85
    fitted.save(tmp_path / "model.h5")
    loaded = ShapeClassifier.load(tmp_path / "model.h5")
    np.testing.assert_array_equal(
        *(m.predict_proba(SHAPES[new], part(new)) for m in (fitted, loaded))
    )
    with pytest.raises(ValueError, match="fitted with column 'length'"):
        loaded.predict(SHAPES[new])
    with pytest.raises(ValueError, match="held numbers in training, but here it holds '3 cm'"):
        loaded.predict(SHAPES[:1], part(slice(1)) | {"length": ["3 cm"]})


def test_a_useless_column_changes_no_answer():
    old, new = slice(18), slice(60, 70)
    plain = ShapeClassifier().fit(SHAPES[old], LABELS[old]).predict_proba(SHAPES[new])
    fitted = ShapeClassifier().fit(SHAPES[old], LABELS[old], columns=part(old, ["noise"]))
    np.testing.assert_allclose(
        fitted.predict_proba(SHAPES[new], part(new, ["noise"])), plain, atol=0.01
    )
    assert "noise adds nothing" in fitted.model_.classifiers["combined"].notes[-1]
    with pytest.raises(ValueError, match="cannot learn from columns"):
        PrototypeClassifier().fit(SHAPES[old], LABELS[old], columns=part(old))


@two_folds()
def test_a_job_reports_what_each_column_adds(tmp_path):
    folder = write_set(tmp_path / "set", SHAPES[:36], label=LABELS[:36], **part(slice(36)))
    run_here(
        folder, tmp_path / "o", methods="combined", columns="length,site", label_column="label"
    )
    page = (tmp_path / "o/report.html").read_text(encoding="utf-8")
    assert "shape alone gets" in page
    assert "site adds" in page
