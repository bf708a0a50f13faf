import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.spatial import KDTree

from shapeyard import find_copies
from shapeyard.datasets.dataset import open_dataset
from shapeyard.datasets.synthetic import figure_mask
from shapeyard.geometry.contour import trace
from shapeyard.inference.describing import describe_dataset
from shapeyard.learning import grouping, neighbours
from shapeyard.learning.copies.finding import CopySearch, originals
from shapeyard.learning.copies.signature import aligned_distances, magnitudes, signatures
from shapeyard.learning.descriptors import Descriptor, Descriptors
from shapeyard.parameters import Extraction
from tests.shapes import disc, masks, table_of, turned_copy


def as_jpeg(mask, random):
    saved = io.BytesIO()
    Image.fromarray(mask).convert("L").save(saved, "JPEG", quality=25)
    return np.asarray(Image.open(saved)) > 127


COPIES = {
    "identical": lambda mask, random: np.pad(mask, 3),
    "mirrored": lambda mask, random: mask[::-1],
    "turned": lambda mask, random: turned_copy(mask, random.uniform(0, 360)),
    "rescaled": lambda mask, random: turned_copy(mask, 0, random.choice([0.6, 0.8, 1.3, 3])),
    "saved again": as_jpeg,
    "all at once": lambda mask, random: as_jpeg(turned_copy(mask.T, 50, 1.4), random),
}


@pytest.mark.parametrize("kind", COPIES)
def test_copies_are_found_and_other_poses_are_not(kind):
    random, poses = np.random.default_rng(0), [figure_mask("horse", n) for n in range(20)]
    copies = [COPIES[kind](mask, random) for _ in range(2) for mask in poses[:15]]
    assert find_copies(poses + copies).tolist() == [*range(20), *range(15), *range(15)]


def test_one_search_finds_the_copies_within_a_set_and_those_of_known_shapes():
    poses = [figure_mask("horse", n) for n in range(6)]
    known = [trace(mask) for mask in poses[:3]]
    new = [poses[3], poses[0][::-1], poses[4], poses[3].T, np.pad(poses[1], 5), poses[0].T]
    table = table_of(new)
    found = CopySearch.among(table.digests, table.signatures, known).copies()
    assert found.originals.tolist() == [0, 1, 2, 0, 4, 1]
    assert found.of_known.tolist() == [False, True, False, False, True, True]


def test_one_shape_at_every_angle_is_one_set():
    turns = [turned_copy(figure_mask("hand", 1), angle) for angle in range(0, 360, 7)]
    assert set(find_copies([*turns, figure_mask("hand", 2)])) == {0, len(turns)}


def test_shapes_that_change_gradually_are_no_copies():
    rows, columns = np.ogrid[-90:91, -90:91]
    ellipses = [(rows / 60) ** 2 + (columns / wide) ** 2 <= 1 for wide in np.arange(62, 88, 0.5)]
    assert len(set(find_copies(ellipses))) >= 0.9 * len(ellipses)


def test_a_hole_makes_another_shape():
    plate, holed = np.ones((2, 120, 200), bool)
    holed[30:51, 30:51] = ~disc(10)
    assert find_copies([plate, holed, plate.T]).tolist() == [0, 1, 0]


@given(masks(), st.integers(0, 3), st.booleans())
def test_turning_and_mirroring_the_grid_leaves_the_signature(mask, quarters, mirrored):
    other = np.rot90(mask.T if mirrored else mask, quarters)
    a, b = (signatures([trace(each)]) for each in (mask, other))
    assert np.isfinite(a).all()
    if len(trace(mask)) < 50:  # Beyond its limit of outlines, `trace` keeps an arbitrary choice.
        assert aligned_distances(a, b) < 0.02 * np.linalg.norm(a[0, :-1]) + 1e-3


@given(masks(), masks())
def test_the_magnitudes_bound_the_distance(one, other):
    a, b = (signatures([trace(each)]) for each in (one, other))
    assert np.linalg.norm(magnitudes(a) - magnitudes(b)) <= aligned_distances(a, b) + 1e-2


@pytest.mark.parametrize(("name", "most"), [("leaves33", 0), ("hearts.zip", 0)])
def test_distinct_specimens_stay_distinct(data, name, most):
    with open_dataset([data / name]) as dataset:
        batches = describe_dataset(dataset, Extraction(), {Descriptor.SIGNATURES})
        found = originals(Descriptors.concatenate([shapes for *_, shapes in batches]))
    assert np.count_nonzero(found != np.arange(len(found))) <= most


@pytest.mark.parametrize(("most_exact", "least"), [(4000, 1), (100, 0.95)])
def test_neighbours_agree_with_a_k_d_tree(monkeypatch, most_exact, least):
    monkeypatch.setattr(neighbours, "MAX_EXACT", most_exact)
    points = np.random.default_rng(0).normal(size=(3000, 6))
    rows, distances = neighbours.nearest_neighbours(points, 5)
    expected, expected_rows = KDTree(points).query(points, 6)
    assert np.mean(rows[:, 0] == expected_rows[:, 1]) >= least
    assert np.mean(np.isclose(distances, expected[:, 1:], atol=1e-3)) >= least
    assert all(len(set(each)) == 5 for each in rows.tolist())


def grouped(labels, stated="", images="", firsts=None, split_copies=False):
    count = len(labels)
    stated, images = (np.array(list(each.ljust(count)), "S1") for each in (stated, images))
    stated[stated == b" "] = images[images == b" "] = b""
    firsts = np.arange(count) if firsts is None else np.array(firsts)
    found = grouping.group(np.array(labels), stated, images, firsts, split_copies=split_copies)
    return found.numbers.tolist(), found.of_one_image.tolist(), found.of_one_shape.tolist()


def test_groups_join_through_any_link_but_not_through_an_empty_text():
    assert grouped([0] * 6, "aa", "  bb", [0, 1, 1, 3, 4, 5]) == ([0, 0, 0, 0, 1, 2], [], [])
    assert grouped([0] * 3, firsts=[0, 0, 2], split_copies=True) == ([0, 1, 2], [], [])


def test_only_a_class_that_could_not_be_tested_is_parted():
    labels = [0, 0, 0, 1, 1, 1]
    assert grouped(labels, "", "aaabbc", [0, 0, 2, 3, 4, 5]) == ([0, 0, 1, 2, 2, 3], [0], [])
    assert grouped(labels, firsts=[0, 0, 0, 3, 3, 5]) == ([0, 1, 2, 3, 3, 4], [], [0])
    assert grouped(labels, "aaabbb") == ([0, 0, 0, 1, 1, 1], [], [])
