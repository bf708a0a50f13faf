import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shapeyard import edit_distances
from shapeyard.learning.prototypes import merging, sizes
from shapeyard.learning.prototypes.classifier import PrototypeModel
from shapeyard.learning.prototypes.merging import unmerged
from tests.shapes import figures, hook, table_of, training_of

ONLY = PrototypeModel.needs


@pytest.fixture(scope="module")
def sample():
    shapes, labels = figures(20)
    return table_of(shapes, ONLY), np.unique(labels, return_inverse=True)[1]


def predicted(model, table):
    return model.nearest_class(table.chain_codes)


@given(st.lists(st.integers(1, 400), min_size=1, max_size=12).map(np.array), st.floats(0, 0.99))
def test_sizes_meet_the_compression_and_leave_no_class_empty(shapes, compression):
    kept = sizes.class_sizes(shapes, compression)
    assert (kept >= 1).all()
    assert (kept <= shapes).all()
    assert abs(kept.sum() - max(len(shapes), shapes.sum() * (1 - compression))) <= 0.5 + 1e-6


@pytest.mark.parametrize("merge", ["aligned", "regularity"])
@pytest.mark.parametrize("part", [256, 6])
def test_each_training_shape_is_in_one_prototype_of_its_class(sample, monkeypatch, merge, part):
    table, labels = sample
    monkeypatch.setattr(merging, "MERGE_PART", part)
    rows = np.flatnonzero(np.arange(60) % 4)
    model = PrototypeModel.fit(training_of(table, labels, rows, merge=merge, compression=0.8))
    members = model.prototypes.members
    assert sorted(members.values) == rows.tolist()
    np.testing.assert_array_equal(labels[members.values], model.labels[members.owners])
    assert model.compression == pytest.approx(0.8)


def test_aligned_prototypes_label_new_poses(sample):
    table, labels = sample
    model = PrototypeModel.fit(training_of(table, labels, range(0, 60, 2)))
    assert (predicted(model, table) == labels)[1::2].mean() > 0.9
    np.testing.assert_allclose(model.probabilities(table).sum(axis=1), 1)


def test_a_shape_and_its_upside_down_twin_are_told_apart():
    table = table_of([hook(n)[:: (-1) ** n, :: (-1) ** n] for n in range(60)], ONLY)
    labels = np.arange(60) % 2
    model = PrototypeModel.fit(training_of(table, labels, range(40)))
    assert model.matching.orientation == "upright"
    np.testing.assert_array_equal(predicted(model, table), labels)


def test_the_uncompressed_baseline_is_the_nearest_raw_chain_code(sample):
    table, labels = sample
    codes = list(table.chain_codes)
    distances = edit_distances(codes[1::2], codes[::2])
    model = unmerged(training_of(table, labels, range(0, 60, 2)))
    in_chosen_class = predicted(model, table)[1::2, None] == labels[::2]
    nearest = distances.min(axis=1, where=in_chosen_class, initial=np.inf)
    np.testing.assert_array_equal(nearest, distances.min(axis=1))


def test_leaving_one_out_gives_the_answers_of_fresh_fits_without_the_whole_group(sample):
    table, labels = sample
    training = training_of(table, labels, groups=np.arange(60) // 2)
    found = PrototypeModel.leave_one_out(training, np.array([2, 3, 45])).predictions
    for row, confidence in zip(found.rows, found.answers.confidence, strict=True):
        rest = training.without([row])
        assert len(rest.rows) == 58
        fresh = PrototypeModel.fit(rest).answer(table.take([row]))
        np.testing.assert_allclose(fresh.confidence[0], confidence, rtol=1e-5)
