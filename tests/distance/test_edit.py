import numpy as np
import pytest
from Bio.Align import PairwiseAligner, substitution_matrices
from hypothesis import given
from hypothesis import strategies as st

from shapeyard import edit_distances
from shapeyard.distance.edit import Targets
from shapeyard.distance.edit_sequence import edit_sequence
from shapeyard.errors import ShapeyardError
from shapeyard.ragged import Ragged

on_grid = st.integers(0, 255).map(lambda step: step / 32)
strings = st.lists(on_grid | st.just(np.nan), max_size=40)
real_strings = st.lists(st.floats(0, 8, exclude_max=True) | st.just(np.nan), max_size=25)


def reference(a, b, unknown_cost=2.0):
    """Wagner and Fischer's table with the costs of eq. 2."""
    row = [2.0 * j for j in range(len(b) + 1)]
    for x in a:
        above, row = row, [row[0] + 2]
        for j, y in enumerate(b):
            cost = unknown_cost if np.isnan(x - y) else min(abs(x - y), 8 - abs(x - y))
            row.append(min(above[j] + cost, above[j + 1] + 2, row[j] + 2))
    return row[-1]


def biopython(a, b):
    costs = substitution_matrices.Array("01234567", dims=2)
    for x, y in np.ndindex(8, 8):
        costs[x, y] = -min(abs(x - y), 8 - abs(x - y))
    aligner = PairwiseAligner(mode="global", substitution_matrix=costs, gap_score=-2)
    return -aligner.score("".join(map(str, a)), "".join(map(str, b)))


def wandering(rng, lengths):
    return [rng.choice([-1, 0, 0, 1], length).cumsum() % 8 for length in lengths]


@given(st.lists(strings, max_size=3), st.lists(strings, max_size=5), st.sampled_from([0, 0.5, 2]))
def test_distances_equal_the_plain_table(a, b, cost):
    expected = np.reshape([reference(x, y, cost) for x in a for y in b], (len(a), len(b)))
    np.testing.assert_array_equal(edit_distances(a, b, unknown_cost=cost), expected)


@pytest.mark.parametrize(
    ("a_lengths", "b_lengths"),
    [
        (range(1, 10), range(1, 71)),
        ([1, 31, 32, 33, 64, 700], [1500, 900, 400, 33, 32, 1]),
        ([3, 250], [4000, *range(60, 100)]),
        (range(5, 12), [4000, *range(60, 100)]),
        ([9000], [8000]),
        ([130, 5, 33, 70, 71, 2, 64], range(20, 120, 10)),  # Three queries go side by side.
    ],
)
def test_whole_number_codes_agree_with_biopython(a_lengths, b_lengths):
    rng = np.random.default_rng(0)
    a, b = wandering(rng, a_lengths), wandering(rng, b_lengths)
    expected = np.array([[biopython(x, y) for y in b] for x in a])
    np.testing.assert_array_equal(edit_distances(a, b), expected)
    np.testing.assert_array_equal(edit_distances(b, a), expected.T)


def test_a_long_target_alone_handles_unknown_directions():
    rng = np.random.default_rng(1)
    a, b = (np.where(rng.random(n) < 0.2, np.nan, rng.integers(0, 256, n) / 32) for n in (90, 400))
    assert edit_distances([a], [b], unknown_cost=0.5)[0, 0] == reference(a, b, 0.5)


def test_long_codes_do_not_overflow():
    east, west = np.zeros(70_000), np.full(70_000, 4)
    assert edit_distances([east], [east, west, []]).tolist() == [[0, 280_000, 140_000]]


@pytest.mark.parametrize("seed", range(5))
def test_the_search_for_the_nearest_finds_what_the_full_matrix_does(seed):
    rng = np.random.default_rng(seed)
    targets = wandering(rng, [0, 900, *rng.integers(1, 120, 300)])
    near = [np.r_[t[rng.integers(9) :], rng.integers(0, 8, rng.integers(9))] for t in targets]
    queries = Ragged.from_rows(near + wandering(rng, range(0, 150, 5)), np.uint8)
    packed = Targets(Ragged.from_rows(targets, np.uint8))
    full = packed.distances(queries)
    expected = np.where(full == full.min(axis=1, keepdims=True), full, np.inf)
    np.testing.assert_array_equal(packed.distances(queries, nearest_only=True), expected)


@given(real_strings, real_strings)
def test_the_grid_moves_each_substitution_by_at_most_a_thirty_second(a, b):
    error = abs(edit_distances([a], [b])[0, 0] - reference(a, b))
    assert error <= min(len(a), len(b)) / 32 + 1e-9


def test_a_question_mark_is_nan_and_costs_two_even_against_itself():
    assert edit_distances([[1, "?"]], [[1, np.nan], [1, "?"], [1, 5]]).tolist() == [[2, 2, 2]]


def test_directions_wrap_around():
    assert edit_distances([[7.999], [8]], [[0], [7.5], [4]]).tolist() == [[0, 0.5, 4]] * 2


@pytest.mark.parametrize(
    "bad", [[0, 1], [[-1]], [[9]], [[np.inf]], [["x"]], [[[0, 1]]], ["012"], [[None]], [[1j]]]
)
def test_what_is_not_a_list_of_chain_codes_is_refused_by_name(bad):
    with pytest.raises(ShapeyardError, match=r"^b\[0\]"):
        edit_distances([[0]], bad)


@given(real_strings, real_strings, st.sampled_from([0.5, 2]))
def test_the_edit_sequence_uses_every_symbol_in_order_at_the_least_cost(a, b, cost):
    edits = edit_sequence(a, b, cost)
    assert edits.first[edits.first >= 0].tolist() == list(range(len(a)))
    assert edits.second[edits.second >= 0].tolist() == list(range(len(b)))
    assert edits.costs.sum() == pytest.approx(reference(a, b, cost), abs=1e-6)


def test_ties_in_the_edit_sequence_go_to_the_last_substitution():
    assert edit_sequence([0, 0], [0]).second.tolist() == [-1, 0]
    assert edit_sequence([0], [4]).costs.tolist() == [4]
