"""The methods for sets without labels, on points whose groups are known and on figures."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.metrics import adjusted_mutual_info_score

from shapeyard import ShapeClassifier, ShapeExplorer
from shapeyard.learning.exploring.asking import ask_ranks, ranked_rows
from shapeyard.learning.exploring.morphotypes import morphotypes
from shapeyard.learning.exploring.shape_map import map_coordinates
from shapeyard.learning.exploring.space import ShapeSpace
from shapeyard.learning.neighbourhoods import unit_length
from shapeyard.learning.neighbours import MAX_EXACT, nearest_neighbours
from tests.explore.figures import KINDS, figure_mask


def clouds(sizes, spread=0.25, originals=None):
    random, groups = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    points = random.normal(size=(len(sizes), 24))[groups]
    points += spread * random.normal(size=points.shape)
    originals = np.arange(len(groups)) if originals is None else originals
    return ShapeSpace(unit_length(points), originals, seed=0), groups


def first_asked(space):
    count = len(space.points)
    return ranked_rows(ask_ranks(space, np.zeros(count, bool), np.ones(count)))


@pytest.mark.parametrize("sizes", [[150] * 3, [12] * 30, [300, 60, 20, 10], [900] * 4 + [450, 60]])
def test_the_number_of_groups_is_found_whatever_their_sizes(sizes):
    space, groups = clouds(sizes)
    found = morphotypes(space)
    assert adjusted_mutual_info_score(groups, found) == pytest.approx(1)
    assert np.bincount(found).tolist() == sizes


@pytest.mark.parametrize("count", [1, 2, 7, 60])
def test_a_number_that_is_asked_for_is_given(count):
    assert len(set(morphotypes(clouds([20] * 3)[0], count))) == count


def test_classes_that_are_one_shape_many_times_are_morphotypes():
    space, groups = clouds([50] * 25, spread=0, originals=np.arange(25).repeat(50) * 50)
    assert adjusted_mutual_info_score(groups, morphotypes(space)[space.points]) == pytest.approx(1)
    assert len(set(groups[first_asked(space)[:25]])) == 25


def test_the_map_keeps_neighbours_together():
    space, groups = clouds([40] * 12)
    places = map_coordinates(space)
    assert (places.min(), places.max()) == (0, 1)
    assert (groups[nearest_neighbours(places, 5)[0]] == groups[:, None]).mean() > 0.99


def test_the_first_shapes_to_ask_for_cover_the_small_groups_too():
    space, groups = clouds([200] + [10] * 20)
    assert set(groups[first_asked(space)[:25]]) == set(groups)


def test_the_first_ranks_of_a_large_set_lie_far_apart():
    space, groups = clouds([MAX_EXACT // 16] * 20)
    asked = first_asked(space)
    assert len(asked) == len(groups) // 10
    assert len(set(groups[asked[:30]])) == 20


def test_later_rounds_ask_where_the_model_doubts():
    space, groups = clouds([50] * 6)
    labelled = np.arange(300) % 50 == 0
    asked = ranked_rows(ask_ranks(space, labelled, (groups == 4) * 1.0))
    assert set(groups[asked[:3]]) == {4}


@settings(max_examples=30)
@given(st.lists(st.tuples(st.integers(0, 40), st.booleans()), min_size=1, max_size=90))
def test_any_set_gets_a_tenth_of_its_unlabelled_shapes_ranked(shapes):
    kinds, labelled = map(np.array, zip(*shapes, strict=True))
    _, firsts, same = np.unique(kinds, return_index=True, return_inverse=True)
    space = ShapeSpace(unit_length(np.cos(np.outer(kinds, range(5)))), firsts[same], seed=0)
    ranks = ask_ranks(space, labelled, np.zeros(len(kinds)))
    wanted = min(-(-len(kinds) // 10), np.sum(~labelled))
    assert sorted(ranks[ranks > 0]) == list(range(1, wanted + 1))
    assert not ranks[labelled].any()
    assert np.isfinite(map_coordinates(space)).all()
    assert morphotypes(space).shape == (len(space),)


@pytest.fixture(scope="module")
def explored():
    masks = [figure_mask(kind, seed) for kind in KINDS for seed in range(15)]
    person, starfish = figure_mask("person", 20), figure_mask("starfish", 20)
    clump = np.pad(person, ((0, 0), (0, 60))) | np.pad(starfish, ((0, 0), (60, 0)))
    fragment = starfish & (np.arange(256) < 118)
    masks += [clump, fragment, figure_mask("hand", 0)]
    return clone(ShapeExplorer()).fit(masks), masks, np.repeat(KINDS, 15)


def test_a_clump_a_fragment_and_a_stray_are_the_oddest(explored):
    explorer, _, kinds = explored
    assert set(np.argsort(-explorer.oddness_)[:3]) == {45, 46, 47}
    assert adjusted_mutual_info_score(kinds, explorer.labels_[:45]) > 0.85
    assert explorer.embedding_.shape == (48, 2)
    assert all(line.shape[1] == 2 for line in explorer.prototypes(0))


def test_a_fitted_shape_is_most_like_itself_and_a_new_one_like_its_kind(explored):
    explorer, masks, _ = explored
    rows, similarities = explorer.similar([masks[3], figure_mask("lizard", 99)], top=12)
    assert (rows[0, 0], round(float(similarities[0, 0]), 3)) == (3, 1)
    assert set(rows[0] // 15) == {0}
    assert set(rows[1] // 15) == {2}


def test_the_asked_shapes_train_a_classifier_for_the_rest(explored):
    explorer, masks, kinds = explored
    asked = [row for row in explorer.ask() if row < 45]
    classifier = ShapeClassifier().fit([masks[row] for row in asked], kinds[asked])
    assert classifier.score(masks[:45], kinds) == 1
    assert not set(explorer.ask(asked, classifier.predict_proba(masks))) & set(asked)
