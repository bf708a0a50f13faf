import itertools

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from scipy import ndimage
from skimage.measure import euler_number

from shapeyard import describe
from shapeyard.datasets.synthetic import figure_mask
from shapeyard.geometry import medial_axis
from shapeyard.geometry.distance_transform import distance_transform, runs_of
from shapeyard.geometry.drawing import draw_body
from tests.shapes import disc, drawn, masks

EIGHT = np.ones((3, 3))


def image_of(description, shape):
    image = np.zeros(shape, bool)
    image[*description.axis.points.T] = True
    return image


def topology(image):
    return ndimage.label(image, EIGHT)[1], euler_number(image, connectivity=2)


@given(masks())
def test_the_distance_transform_is_exact_and_names_a_nearest_contour_pixel(mask):
    mask = np.pad(mask, 1)
    numbered = np.arange(mask.size, dtype=np.uint16).reshape(mask.shape)
    radii, nearest = distance_transform(mask, runs_of(mask), numbered)
    np.testing.assert_allclose(radii, ndimage.distance_transform_edt(mask), rtol=1e-6)
    assert (radii.ravel()[nearest[mask]] == 1).all()
    away = np.hypot(*(np.argwhere(mask).T - np.divmod(nearest[mask], mask.shape[1])))
    assert (away < radii[mask]).all()


@settings(max_examples=300)
@given(masks())
def test_a_skeleton_is_connected_keeps_the_holes_and_ends_on_the_contour(mask):
    description = describe(mask)
    body, chains = draw_body(description.outlines)
    assert topology(image_of(description, mask.shape)) == topology(body.mask)
    graph = description.paper_skeleton
    assert nx.is_connected(graph)
    assert graph.number_of_edges() - len(graph) + 1 == len(chains) - 1
    ends = {tuple(point) for point in description.axis.points[description.axis.ends]}
    assert ends <= {tuple(point) for point in description.polygon}
    assert np.isfinite(description.paths).all()
    assert description.paths.shape == (max(len(ends) * (len(ends) - 1), 2), 50)


@given(masks(largest=16))
def test_only_its_ends_could_be_taken_from_a_skeleton(mask):
    description = describe(mask)
    image = image_of(description, mask.shape)
    for point in map(tuple, np.delete(description.axis.points, description.axis.ends, axis=0)):
        without = image.copy()
        without[point] = False
        assert topology(without) != topology(image)


@given(masks())
def test_path_lengths_are_those_of_networkx(mask):
    description = describe(mask)
    lengths = dict(nx.all_pairs_dijkstra_path_length(description.paper_skeleton, weight="length"))
    pairs = list(itertools.combinations(range(len(description.axis.ends)), 2))
    found = description.routes.lengths[: len(pairs)] * description.axis.mean_distance
    np.testing.assert_allclose(found, [lengths[a][b] for a, b in pairs], rtol=1e-5)


def test_paths_follow_equations_1_and_2():
    mask = figure_mask("horse", 1)
    description = describe(mask, samples=20)
    graph, depth = description.paper_skeleton, ndimage.distance_transform_edt(mask)
    pixels = nx.Graph()
    for *_, points in graph.edges(data="points"):
        for a, b in itertools.pairwise(map(tuple, points)):
            pixels.add_edge(a, b, weight=np.hypot(a[0] - b[0], a[1] - b[1]))
    ends = [(n["row"], n["column"]) for _, n in graph.nodes(data=True) if n["kind"] == "end"]
    expected = []
    for start, stop in itertools.combinations(ends, 2):
        route = np.array(nx.shortest_path(pixels, start, stop, weight="weight"))
        along = np.r_[0, np.cumsum(np.hypot(*np.diff(route, axis=0).T))]
        samples = np.abs(along[:, None] - np.linspace(0, along[-1], 20)).argmin(axis=0)
        expected.append(depth[*route[samples].T] / depth[mask].mean())
    np.testing.assert_allclose(description.paths, [*expected, *np.fliplr(expected)], rtol=1e-5)


def test_the_skeleton_lies_on_the_medial_axis_and_its_ends_run_clockwise():
    description = describe(np.ones((41, 101)))
    rows, columns = description.axis.points.T
    sides = np.sort([rows, 40 - rows, columns, 100 - columns], axis=0)
    assert (sides[1] - sides[0] <= 1).all()
    corners = description.axis.points[description.axis.ends]
    assert corners.tolist() == [[0, 0], [0, 100], [40, 100], [40, 0]]
    assert description.measures.junctions == 2


def test_a_disc_has_spokes_and_no_loop():
    description = describe(disc(40))
    assert nx.is_tree(description.paper_skeleton)
    assert len(description.axis.ends) == 14
    assert description.measures.max_width == pytest.approx(80, abs=3)


def test_a_thick_ring_has_one_loop_with_spokes():
    description = describe(disc(40) & ~np.pad(disc(25), 15))
    assert len(nx.cycle_basis(nx.Graph(description.paper_skeleton))) == 1
    assert (len(description.axis.ends), description.measures.holes) == (14, 1)


@pytest.mark.parametrize(
    ("picture", "kinds", "length"),
    [
        ("#", ["point"], 0),
        ("#######", ["end", "end"], 6),
        ("#... .#.. ..#. ...#", ["end", "end"], 3 * 2**0.5),
        ("..#.. .#.#. #...# .#.#. ..#..", ["point"], 4 * 2**0.5),
    ],
)
def test_a_shape_one_pixel_thin_has_one_flat_path_each_way(picture, kinds, length):
    description = describe(drawn(picture))
    assert [kind for _, kind in description.paper_skeleton.nodes(data="kind")] == kinds
    assert np.array_equal(description.paths, np.ones((2, 50)))
    assert description.routes.lengths[0] == pytest.approx(length)


def test_the_frame_and_smaller_components_change_nothing():
    mask = figure_mask("hand", 2)
    tight = mask[ndimage.find_objects(mask.astype(int))[0]]
    crowded = mask.copy()
    crowded[:9, :9] = True
    assert np.array_equal(describe(tight).paths, describe(mask).paths)
    assert np.array_equal(describe(crowded).paths, describe(mask).paths)
    assert describe(crowded).measures.components == 2


def test_a_huge_shape_gets_nearly_the_same_skeleton_on_a_coarser_grid(monkeypatch):
    mask = np.kron(figure_mask("starfish", 3), np.ones((6, 6), bool))
    exact = describe(mask, vertices=10)
    monkeypatch.setattr(medial_axis, "MAX_GRID_PIXELS", 200_000)
    coarse = describe(mask, vertices=10)
    assert coarse.axis.spacing > 1
    assert np.array_equal(coarse.chain_code, exact.chain_code)
    assert mask[*coarse.axis.points.T].mean() > 0.98
    np.testing.assert_allclose(coarse.measures, exact.measures, rtol=0.06, atol=1)
