import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shapeyard import edit_distances
from shapeyard.distance.edit_sequence import edit_sequence
from shapeyard.learning.prototypes import regularity
from shapeyard.learning.prototypes.fusion import merge_pair, resample, similar_operations
from shapeyard.ragged import Ragged

UNKNOWN = np.nan
directions = st.integers(0, 31).map(lambda step: step / 4)
strings = st.lists(directions | st.just(UNKNOWN), min_size=1, max_size=20).map(np.array)


def plain_fusion(a, b):
    """Eq. 5, one weight at a time."""
    length = (len(a) + len(b)) // 2
    sums = np.zeros(length, complex)
    for string in (a, b):
        width = len(string) / length
        for i, j in np.ndindex(length, len(string)):
            weight = min(j + 1, (i + 1) * width) - max(j, i * width)
            if weight > 0 and not np.isnan(string[j]):
                sums[i] += weight * np.exp(1j * np.pi / 4 * string[j])
    return sums


def singles(*codes):
    return regularity.singles(Ragged.from_rows(codes, np.uint8), np.arange(len(codes)))


def test_the_papers_worked_example():
    a, b = [2, 2, 5, 1.5, 1.5, 1, 1, 1], [3, 2, 1.6, 1.5, 7, 0.3, 0.3]
    edits = edit_sequence(a, b)
    np.testing.assert_allclose(edits.costs, [1, 0, 2, 0.1, 0, 2, 0.7, 0.7])
    assert edits.costs.sum() == pytest.approx(6.5)
    assert np.flatnonzero(~similar_operations(edits.costs, 0.7)).tolist() == [5]
    expected = [2.44, 2.32, 1.76, 1.5, UNKNOWN, 0.65, 0.65]
    np.testing.assert_allclose(merge_pair(a, b, 0.7), expected, atol=0.01)


@given(strings, strings)
def test_fusion_follows_equations_4_and_5(a, b):
    sums, fused = plain_fusion(a, b), merge_pair(a, b, tolerance=1)
    clear = np.abs(sums) > 1e-3
    found = np.exp(1j * np.pi / 4 * fused[clear])
    np.testing.assert_allclose(found, sums[clear] / np.abs(sums[clear]), atol=1e-4)
    assert np.isnan(fused[np.abs(sums) < 1e-9]).all()


@pytest.mark.parametrize(
    ("a", "b", "fused"),
    [([7], [1], 0), ([UNKNOWN], [3], 3), ([0], [4], UNKNOWN), ([UNKNOWN], [UNKNOWN], UNKNOWN)],
)
def test_what_the_paper_leaves_undefined_in_fusion(a, b, fused):
    np.testing.assert_array_equal(merge_pair(a, b, tolerance=1), [fused])


@given(st.lists(st.sampled_from([0.0, 0.5, 1.0, 2.0]), min_size=1).map(np.array), st.floats(0, 1))
def test_similar_regions_cover_the_most_that_equation_6_allows(costs, tolerance):
    similar, budget = similar_operations(costs, tolerance), tolerance * costs.sum()
    assert costs[similar].sum() <= budget + 1e-6
    assert costs[similar].max(initial=0) <= costs[~similar].min(initial=np.inf)
    assert costs[similar].sum() + costs[~similar].min(initial=np.inf) > budget


def test_among_equal_costs_the_one_that_joins_two_regions_goes_first():
    assert similar_operations(np.array([2, 2, 0, 2, 0]), 0.4).tolist() == [0, 0, 1, 1, 1]


def test_tolerance_runs_from_only_what_is_equal_to_everything():
    a, b = [0, 0, 2, 4], [0, 0, 3, 4]
    np.testing.assert_array_equal(merge_pair(a, b, 0), [0, 0, UNKNOWN, 4])
    np.testing.assert_array_equal(merge_pair(a, b, 1), [0, 0, 2.5, 4])


def test_the_closest_pair_merges_first_and_prototypes_know_their_members():
    codes = [0] * 10, [4] * 10, [0] * 9 + [1], [4] * 7 + [6] * 3
    members = [
        [each.tolist() for each in regularity.merge(singles(*codes), size, 0.5).members]
        for size in (3, 2)
    ]
    assert members == [[[0, 2], [1], [3]], [[0, 2], [1, 3]]]


@pytest.mark.parametrize(("persistence", "left"), [(0.05, 3), (0.1, 2), (1, 1)])
def test_merging_stops_where_too_many_symbols_would_be_lost(persistence, left):
    three = singles([0] * 10, [0] * 9 + [1], [2] * 10)
    assert len(regularity.merge(three, 1, 0.5, persistence)) == left


def test_each_round_merges_every_string_once_and_the_closest_pair_first():
    random = np.random.default_rng(0)
    codes = [random.integers(0, 3, random.integers(20, 30)) for _ in range(16)]
    current, due = dict(enumerate(codes)), {}
    for step in regularity.steps(singles(*codes), 0.5, 15):
        due = due or dict(current)
        distances = edit_distances(due.values(), due.values())
        np.fill_diagonal(distances, np.inf)
        pair = edit_distances([due.pop(step.kept)], [due.pop(step.dropped)])
        assert pair.item() == distances.min()
        current[step.kept] = step.merged
        del current[step.dropped]


def test_resampling_keeps_the_run_of_a_code():
    assert resample(np.array([0, 0, 2, 2, 4, 6]), 3).tolist() == [0, 2, 5]
