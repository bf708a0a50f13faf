import time

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from shapeyard import ShapeClassifier
from shapeyard.datasets.in_memory import silhouette_of
from shapeyard.datasets.options import Decoding
from shapeyard.datasets.outlines.drawing import draw_polygons
from shapeyard.datasets.outlines.filling import fill
from shapeyard.datasets.outlines.polygons import Axes, Polygons
from shapeyard.errors import UnusableShapeError
from tests.datasets.making import HOOK, area_of, is_hook, labels_of, only, outcomes, sampled

SEEDS = st.integers(0, 10_000)


def star(seed, count=12):
    random = np.random.default_rng(seed)
    angles = (np.arange(count) + random.uniform(0, 0.9, count)) * 2 * np.pi / count
    return np.column_stack([np.cos(angles), np.sin(angles)]) * random.uniform(5, 14, (count, 1))


def drawn(points, **decoding):
    return silhouette_of(points, Decoding(**decoding))


@given(SEEDS)
def test_polygons_with_holes_cover_the_pixel_centres_that_shapely_says(seed):
    parts = [
        [np.add(star(seed + n), (9 + 12 * n, 14)), star(seed) / 4 + (9 + 12 * n, 14)]
        for n in (0, 1)
    ]
    polygons = Polygons.of(parts)
    union = shapely.union_all([shapely.Polygon(outer, [hole]) for outer, hole in parts])
    rows, columns = np.indices((25, 30)) + 0.5
    expected = shapely.contains_xy(union, columns, rows)
    assert np.array_equal(fill(polygons.rings, polygons.owners, (25, 30)), expected)


@given(SEEDS, st.booleans(), st.sampled_from([1e-6, 0.3048, 25.4, 1e5]))
def test_closing_direction_start_repeats_and_unit_change_no_pixel(seed, whole, unit):
    points = np.rint(star(seed)) if whole else star(seed)
    expected = drawn(points)
    for form in (
        np.vstack([points, points[:1]]),
        points[::-1],
        np.roll(points, 5, axis=0),
        np.repeat(points, 3, axis=0),
        np.vstack([points, points]),
        (points + 1000) * unit,
    ):
        assert np.array_equal(drawn(form).mask, expected.mask)
    area = shapely.Polygon(points).area
    assert area_of(drawn(points * unit)) == pytest.approx(area * unit**2, rel=0.005)


def test_y_points_up_unless_asked_and_the_placement_leads_back():
    assert is_hook(drawn(HOOK))
    assert is_hook(drawn(HOOK, y_axis="down"), upside_down=True)
    x, y = np.array([(4.9, 0.9), (4.9, 1.1), (2.9, 3.9), (2.1, 2.9)]).T + 70
    for way in ("up", "down"):
        assert sampled(drawn(HOOK + 70, y_axis=way), x, y).tolist() == [True, False, True, False]


@pytest.mark.parametrize("width", [0, 0.001, 0.1])
@pytest.mark.parametrize("angle", [0, 0.3, np.pi / 4])
def test_a_neck_of_any_width_holds_a_shape_together(width, angle):
    upper = np.array([0 + 10j, 20 + 10j, 20 + width * 1j, 60 + width * 1j, 60 + 10j, 80 + 10j])
    points = np.r_[upper, upper[::-1].conj()] * np.exp(1j * angle)
    mask = drawn(np.column_stack([points.real, points.imag])).mask
    assert ndimage.label(mask, np.ones((3, 3)))[1] == 1


def test_a_thin_shape_is_drawn_large_enough_to_measure():
    assert area_of(drawn(HOOK * (100, 1))) == pytest.approx(1200, rel=0.03)


def test_rings_within_rings_are_holes_and_islands_and_overlapping_ones_join():
    square = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    rings = [square, square * 5, square * 3, square * 2 + (6, 0), square * 5]
    shape = draw_polygons(Polygons.nested(rings), Axes(), Decoding())
    assert area_of(shape) == pytest.approx(100 - 36 + 4 + 12, rel=0.01)


RING = np.exp(2j * np.pi * np.arange(40) / 40).view(float).reshape(-1, 2) + 9


@pytest.mark.parametrize("filler", [np.nan, 0, -1])
def test_the_padding_of_a_stack_is_no_point(filler):
    padded = np.vstack([RING, np.full((7, 2), filler)])
    assert np.array_equal(drawn(padded).mask, drawn(RING).mask)


def test_rows_of_nan_part_rings():
    points = np.vstack([RING, [(np.nan, np.nan)], (RING - 9) / 2 + 9])
    assert area_of(drawn(points)) == pytest.approx(0.75 * np.pi, rel=0.01)


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        (np.arange(10.0).reshape(5, 2), "encloses no area"),
        (np.vstack([HOOK, [(np.inf, 0)]]), "not a number"),
        (np.random.default_rng(0).permutation(RING), "do not follow an outline"),
        (np.resize(RING, (1_000_001, 2)), "over the limit"),
        (np.resize([(0, 0), (3, 500), (1, 0), (4, 499.0)], (900_000, 2)), "limit|do not follow"),
    ],
    ids=range(5),
)
def test_what_is_no_outline_is_refused_quickly(points, cause):
    start = time.process_time()
    with pytest.raises(UnusableShapeError, match=cause):
        drawn(points)
    assert time.process_time() - start < 10


@pytest.mark.parametrize("array", [HOOK, HOOK.astype("i4")[:, None], np.asfortranarray(HOOK)])
def test_an_array_of_points_is_an_outline(tmp_path, array):
    np.save(tmp_path / "a.npy", array)
    assert is_hook(only(tmp_path))
    assert is_hook(drawn(array))


def test_a_mask_two_pixels_wide_is_no_outline():
    mask = np.array([[0, 1], [1, 1], [1, 1], [1, 1], [1, 0], [1, 0]])
    assert np.array_equal(drawn(mask).mask, mask)
    assert area_of(drawn([[0, 0], [1, 0], [1, 1], [0, 1]])) == pytest.approx(1, rel=0.001)


def test_a_stack_of_outlines_takes_labels_as_a_stack_of_images_does(tmp_path):
    np.savez(tmp_path / "a.npz", outlines=[HOOK, HOOK + 1, HOOK - 3], labels=list("aab"))
    assert labels_of(tmp_path) == {"a.npz:0": "a", "a.npz:1": "a", "a.npz:2": "b"}
    assert all(map(is_hook, outcomes(tmp_path).values()))
    np.savez(tmp_path / "a.npz", np.zeros((100, 2, 40)))
    assert "save it as (points, 2) or (count, points, 2)" in only(tmp_path)


def test_an_estimator_takes_outlines_as_arrays_and_as_files(tmp_path):
    outlines = np.array(
        [star(seed, 40) / 20 + (RING - 9) * (9, 3 + seed % 2 * 5) for seed in range(12)]
    )
    labels = np.arange(12) % 2
    model = ShapeClassifier().fit(outlines[:8], labels[:8])
    for number, outline in enumerate(outlines[8:]):
        np.savetxt(tmp_path / f"{number}.txt", outline[::-1] * 25.4)
    from_files = model.predict_proba(sorted(tmp_path.iterdir()))
    assert np.array_equal(model.predict(outlines[8:]), labels[8:])
    assert np.allclose(from_files, model.predict_proba(outlines[8:]))
