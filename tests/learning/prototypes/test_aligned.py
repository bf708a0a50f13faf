import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist

from shapeyard.datasets.synthetic import figure_mask
from shapeyard.geometry.contour import trace
from shapeyard.learning.prototypes import aligned
from shapeyard.learning.prototypes.alignment import Aligner, warp_distances
from shapeyard.learning.prototypes.alignment_kernels import PENALTY, POINTS, REACH
from shapeyard.learning.prototypes.contours import features_of
from shapeyard.parameters import Orientation
from shapeyard.ragged import Ragged
from tests.shapes import figures, masks


def codes_of(*shapes):
    return Ragged.from_rows([trace(mask).codes[0] for mask in shapes], np.uint8)


def distance(a, b, orientation):
    query, prototype = features_of(codes_of(a, b))[:, None]
    return Aligner(prototype, Orientation(orientation)).distances(query).item()


@given(masks(), st.integers(0, 500))
def test_any_contour_has_finite_features_and_a_finite_distance_from_any_start(mask, start):
    code = trace(mask).codes[0]
    features = features_of(Ragged.from_rows([code, np.roll(code, start)], np.uint8))
    assert np.isfinite(features).all()
    assert np.isfinite(Aligner(features, Orientation.INVARIANT).distances(features)).all()


def test_the_start_point_changes_nothing():
    code = trace(figure_mask("horse", 0)).codes[0]
    first, second = features_of(Ragged.from_rows([code, np.roll(code, 123)], np.uint8))
    np.testing.assert_allclose(first, second, atol=1e-4)


@pytest.mark.parametrize(
    ("orientation", "turned_is_same", "mirrored_is_same"),
    [("invariant", True, True), ("handed", True, False), ("upright", False, False)],
)
def test_orientation_says_what_may_be_done_to_match(orientation, turned_is_same, mirrored_is_same):
    mask = figure_mask("horse", 0)
    same = [distance(mask, other, orientation) < 0.01 for other in (np.rot90(mask), mask[::-1])]
    assert same == [turned_is_same, mirrored_is_same]


def test_the_warp_matches_a_plain_dynamic_programme():
    features = features_of(codes_of(*figures(2)[0]))
    poses = Aligner(features, Orientation.UPRIGHT).poses(features)
    found, lags = warp_distances(features, features, poses), np.arange(-REACH, REACH + 1)
    for query, prototype in np.ndindex(found.shape):
        best = np.zeros(len(lags))
        for point in range(POINTS):
            met = features[query][:, (poses.start[query, prototype] + point + lags) % POINTS]
            beside = np.pad(best, 1, constant_values=np.inf)
            best = np.minimum(best, np.minimum(beside[:-2], beside[2:]) + PENALTY)
            best += ((met - features[prototype][:, [point]]) ** 2).sum(axis=0)
        assert found[query, prototype] == pytest.approx(best.min() / POINTS, abs=1e-4)


def test_warping_only_a_shortlist_finds_the_same_nearest_prototype():
    prototypes, queries = (features_of(codes_of(*figures(n, 5, n)[0])) for n in (20, 6))
    aligner = Aligner(prototypes, Orientation.INVARIANT)
    every = aligner.distances(queries, shortlist=len(prototypes))
    np.testing.assert_array_equal(aligner.distances(queries).argmin(axis=1), every.argmin(axis=1))


@given(st.integers(0, 1000), st.integers(1, 19))
def test_groups_are_those_of_scipys_ward_clustering(seed, size):
    points = np.random.default_rng(seed).normal(size=(20, 3))
    ours = aligned.ward_groups(cdist(points, points, "sqeuclidean"), np.ones(20), size)
    theirs = hierarchy.fcluster(hierarchy.ward(points), size, "maxclust")
    np.testing.assert_array_equal(ours[:, None] == ours, theirs[:, None] == theirs)


def test_each_member_weighs_the_same_however_the_merges_went():
    wide, tall = (np.ones((40, width), bool) for width in (60, 50))
    singles = aligned.singles(codes_of(wide, wide, wide, tall), np.arange(4))
    at_once = aligned.merge(singles, 1, Orientation.UPRIGHT)
    two = aligned.merge(singles, 2, Orientation.UPRIGHT)
    assert [each.tolist() for each in two.members] == [[0, 1, 2], [3]]
    in_steps = aligned.merge(two, 1, Orientation.UPRIGHT)
    np.testing.assert_allclose(in_steps.features, at_once.features, atol=1e-5)


def test_variation_is_high_only_where_the_members_differ():
    plain = np.zeros((90, 120), bool)
    plain[30:] = True
    shapes = [plain.copy() for _ in range(4)]
    for number, shape in enumerate(shapes[1:]):
        shape[18:30, 30 + 22 * number : 42 + 22 * number] = True
    merged = aligned.merge(aligned.singles(codes_of(*shapes), np.arange(4)), 1, Orientation.UPRIGHT)
    height, variation = merged.features[0, 1], merged.variation[0]
    assert variation[height > 0.3].max() > 0.4
    assert np.median(variation[height < -0.3]) < 0.1
