import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from skimage.measure import regionprops
from skimage.morphology import convex_hull_image

from shapeyard import describe
from shapeyard.datasets.synthetic import FIGURES, figure_mask
from shapeyard.geometry.contour import trace
from shapeyard.geometry.drawing import draw_body
from shapeyard.geometry.measures import measure
from shapeyard.geometry.silhouette import Placement
from tests.geometry import known
from tests.shapes import disc, masks


def turned(corners):
    return [measure(trace(known.rasterised(corners, angle))) for angle in known.ANGLES]


@pytest.mark.parametrize(
    "corners",
    [
        known.rectangle(100, 100),
        known.rectangle(200, 12),
        known.ellipse(16, 16),
        known.ellipse(100, 100),
        known.ellipse(120, 30),
        known.rod(80, 20),
        known.regular(3, 60),
        known.plus(120, 20),
        known.star(5, 100),
    ],
)
def test_the_perimeter_is_within_two_percent_at_any_angle(corners):
    found = [each.perimeter for each in turned(corners)]
    np.testing.assert_allclose(found, known.true_perimeter(corners), rtol=0.02)


@pytest.mark.parametrize(
    ("corners", "length", "width"),
    [
        (known.rectangle(80, 20), np.hypot(80, 20), 20),
        (known.rod(80, 20), 80, 20),
        (known.ellipse(120, 50), 120, 50),
    ],
)
def test_the_calipers_hold_at_any_angle(corners, length, width):
    for each in turned(corners):
        assert each.length == pytest.approx(length, abs=1.4)
        assert each.width == pytest.approx(width, abs=0.7)
        assert each.max_width == pytest.approx(width, abs=1.1)
        assert each.solidity == 1


def test_circularity_and_solidity_are_those_of_the_true_figure():
    for each in turned(known.rectangle(90, 90)):
        assert each.circularity == pytest.approx(np.pi / 4, abs=0.015)
    for each in turned(known.ellipse(90, 90)):
        assert 0.99 < each.circularity <= 1
    for each in turned(known.plus(120, 40)):
        assert each.solidity == pytest.approx(5 / 7, abs=0.012)


@pytest.mark.parametrize("size", [1, 2.5])
@pytest.mark.parametrize(
    ("corners", "ends", "junctions"),
    [
        (known.rod(80, 20), 2, 0),
        (known.ellipse(90, 30), 2, 0),
        (known.ellipse(40, 40), 0, 0),
        (known.rectangle(80, 20), 4, 2),
        (known.rectangle(40, 40), 4, 1),
        (known.plus(100, 16), 8, 5),
        (known.star(7, 50), 7, 1),
    ],
)
def test_only_significant_branches_count_at_any_angle_and_size(corners, ends, junctions, size):
    assert {(each.ends, each.junctions) for each in turned(corners * size)} == {(ends, junctions)}


def test_a_rod_is_measured_from_tip_to_tip():
    for each in turned(known.rod(80, 20)):
        assert each.skeleton_length == pytest.approx(79, abs=1.5)
        assert 17.5 < each.mean_width < 20


def test_a_stroke_one_pixel_wide_keeps_both_whole_skeletons_at_every_angle():
    for angle in range(0, 180, 3):
        for lines in ([angle], [angle, angle + 90]):
            shape = describe(known.strokes(100, *lines))
            assert shape.measures.ends == len(shape.axis.ends) == 2 * len(lines)
            assert shape.measures.junctions == len(lines) - 1
            assert shape.measures.skeleton_length == pytest.approx(100 * len(lines), rel=0.02)


def test_a_ring_is_one_loop_and_a_ring_with_a_gap_one_stroke():
    ring = disc(60) & ~np.pad(disc(30), 30)
    whole = describe(ring).measures
    assert (whole.ends, whole.junctions, whole.holes) == (0, 0, 1)
    assert whole.skeleton_length == pytest.approx(2 * np.pi * 45, rel=0.03)
    assert whole.perimeter == pytest.approx(2 * np.pi * 60, rel=0.01)
    ring[59:61, :40] = False
    assert describe(ring).measures.skeleton_length > 2 * np.pi * 45


@settings(max_examples=300)
@given(masks())
def test_the_graph_is_connected_keeps_the_holes_and_agrees_with_the_measures(mask):
    shape = describe(mask)
    graph, measures = shape.skeleton, shape.measures
    assert nx.is_connected(graph)
    assert graph.number_of_edges() - len(graph) + 1 == len(draw_body(shape.outlines)[1]) - 1
    degrees = [degree for _, degree in graph.degree]
    assert (measures.ends, measures.junctions) == (degrees.count(1), sum(d > 2 for d in degrees))
    assert measures.skeleton_length == pytest.approx(graph.size("length"))
    assert np.isfinite(measures).all()
    assert 1 <= measures.mean_width <= measures.max_width + 1e-9
    assert measures.width <= measures.length + 1e-9


@given(masks(largest=18))
def test_the_centroid_and_the_hull_are_those_of_the_pixels(mask):
    measures, points = measure(trace(mask)), np.argwhere(mask)
    assert (measures.row, measures.column) == pytest.approx(points.mean(axis=0))
    if np.linalg.matrix_rank(points - points[0]) == 2:
        hull = convex_hull_image(mask, offset_coordinates=False)
        assert measures.solidity == pytest.approx(mask.sum() / hull.sum())


@pytest.mark.parametrize("kind", list(FIGURES))
def test_the_measures_agree_with_scikit_image(kind):
    mask = figure_mask(kind, 1)
    ours, theirs = measure(trace(mask)), regionprops(mask.astype(int))[0]
    assert ours.area == pytest.approx(theirs.area, rel=0.003)
    assert ours.perimeter == pytest.approx(theirs.perimeter_crofton, rel=0.04)
    assert ours.length == pytest.approx(theirs.feret_diameter_max, abs=1.4)
    assert ours.solidity == pytest.approx(theirs.solidity, rel=0.03)


def test_a_shape_in_pieces_has_the_area_and_the_perimeter_of_them_all():
    one, two = measure(trace(disc(20))), measure(trace(np.tile(np.pad(disc(20), 2), 2)))
    assert (two.area, two.perimeter) == pytest.approx((2 * one.area, 2 * one.perimeter))


def test_a_pixel_size_scales_lengths_and_areas_and_nothing_else():
    outlines = trace(known.rasterised(known.star(5, 30)))
    plain, scaled = measure(outlines), measure(outlines, Placement(pixel_size=0.5, unit="mm"))
    lengths = ("perimeter", "skeleton_length", "mean_width", "max_width", "length", "width")
    halved = {name: getattr(plain, name) / 2 for name in lengths}
    assert scaled == plain._replace(area=plain.area / 4, **halved)
