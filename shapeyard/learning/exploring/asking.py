"""Which shapes are most worth labelling.

A label speaks for the shapes that are similar to its own. Each next shape is the one that adds most
to how well the set is spoken for (greedy facility location), and a shape counts as much as the
model doubts it. With no model, all count alike, so the first shapes cover the set.
"""

import heapq
import math
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array, csr_array

from shapeyard.learning.answers import Answers
from shapeyard.learning.exploring.space import ShapeSpace, representatives
from shapeyard.learning.neighbourhoods import as_matrix
from shapeyard.learning.neighbours import nearest_neighbours
from shapeyard.ragged import Array

#: One shape in this many is ranked.
ASKED_ONE_IN = 10
# A large set is first covered through ever larger samples, so that its first ranks lie far apart.
_SMALLEST_SAMPLE, _SAMPLE_GROWTH = 1000, 4
_LINKS, _LEAST_NEIGHBOURS = 100_000, 25
_EXCHANGE_ROUNDS = 4
#: Of a sample that stands for a large set, one shape in this many is picked to cover it.
_COVERED_ONE_IN = 4
#: A model is often sure of a shape whose class it has never seen, so every shape counts a little.
_LEAST_WEIGHT = 0.01


def doubts(answers: Answers) -> Array:
    """Return how close each shape's second class comes to its first, from 0 to 1."""
    if answers.confidence.shape[1] < 2:
        return np.ones(len(answers))
    first, second = answers.confidence[:, 0], answers.confidence[:, 1]
    return np.asarray(np.nan_to_num(1 - first + second, nan=1.0))


def ask_ranks(space: ShapeSpace, labelled: Array, doubt: Array) -> Array:
    """Rank a tenth of the rows from 1, or all that are unlabelled. The others get 0.

    ``labelled`` and ``doubt`` have a value for each row of the set.
    """
    if not (wanted := _wanted(labelled)):
        return np.zeros(len(labelled), np.int32)
    known, weights = _known_and_weights(space.points, labelled, doubt)
    points = _worthiest(space, known, weights, min(wanted, int(np.sum(~known))))
    return _ranks(space.rows[points], labelled)


def ask_ranks_by_sample(
    vectors: Array, originals: Array, labelled: Array, doubt: Array, size: int, seed: int
) -> Array:
    """Give the `ask_ranks` of a large set, from samples of ``size`` points with and without labels.

    The first ranks cover the sample, and the later ones are drawn at random, favouring doubt.
    """
    if not (wanted := _wanted(labelled)):
        return np.zeros(len(labelled), np.int32)
    rows, points = np.unique(representatives(originals), return_inverse=True)
    known, weights = _known_and_weights(points, labelled, doubt)
    free, settled = _shuffled(known, weights, seed)
    sample = np.union1d(free[:size], settled[:size])
    space = ShapeSpace(vectors[rows[sample]], np.arange(len(sample)), seed)
    count = min(wanted, len(free), size // _COVERED_ONE_IN)
    first = sample[_worthiest(space, known[sample], weights[sample], count)]
    return _ranks(rows[np.concatenate([first, free[~np.isin(free, first)]])], labelled)


def ranked_rows(ranks: Array) -> Array:
    """Return the rows that `ask_ranks` ranked, the worthiest first."""
    rows = np.flatnonzero(ranks)
    return rows[np.argsort(ranks[rows])]


def _wanted(labelled: Array) -> int:
    return min(math.ceil(len(labelled) / ASKED_ONE_IN), int(np.sum(~labelled)))


def _known_and_weights(points: Array, labelled: Array, doubt: Array) -> tuple[Array, Array]:
    """Return whether each point has a label, and how much it counts."""
    known = np.bincount(points, labelled) > 0
    return known, np.bincount(points, _LEAST_WEIGHT + doubt) * ~known


def _ranks(rows: Array, labelled: Array) -> Array:
    ranks, wanted = np.zeros(len(labelled), np.int32), _wanted(labelled)
    # A copy teaches nothing new, so it is asked for only when no other shape is left.
    is_left = ~labelled
    is_left[rows] = False
    ranks[np.concatenate([rows, np.flatnonzero(is_left)])[:wanted]] = np.arange(1, wanted + 1)
    return ranks


def _shuffled(known: Array, weights: Array, seed: int) -> tuple[Array, Array]:
    """Return the points without a label, and those with one.

    Any first part of the former is a sample in which a point's chance follows its weight.
    """
    random, free = np.random.default_rng(seed), np.flatnonzero(~known)
    free = free[np.argsort(random.exponential(size=len(free)) / weights[free], kind="stable")]
    return free, random.permutation(np.flatnonzero(known))


def _worthiest(space: ShapeSpace, known: Array, weights: Array, count: int) -> Array:
    (free, labelled), picks = _shuffled(known, weights, space.seed), np.empty(0, np.int64)
    for size in _sample_sizes(len(free)):
        wanted = count if size == len(free) else min(count, size // ASKED_ONE_IN)
        settled = np.concatenate([labelled[: max(size, _SMALLEST_SAMPLE)], picks])
        points = np.union1d(free[:size], settled)
        is_settled = np.isin(points, settled)
        vectors = np.hstack([space.vectors[points], space.smoothed[points]]) / math.sqrt(2)
        cover = _Cover.of(vectors, weights[points], is_settled, space.seed)
        found = cover.greedy(np.flatnonzero(~is_settled), wanted - len(picks))
        if not len(labelled):
            found = cover.greedy(cover.centred(found), len(found))
        picks = np.concatenate([picks, points[found]])
        if len(picks) == count:
            break
    return picks


def _sample_sizes(count: int) -> list[int]:
    smaller = count // _SAMPLE_GROWTH
    return [*(_sample_sizes(smaller) if smaller >= _SMALLEST_SAMPLE else []), count]


@dataclass(frozen=True)
class _Cover:
    #: Column c holds what a label on point c would add for each point, on top of the settled ones.
    gains: csc_array

    @classmethod
    def of(cls, vectors: Array, weights: Array, settled: Array, seed: int) -> _Cover:
        count = max(_LEAST_NEIGHBOURS, _LINKS // len(vectors))
        neighbours, distances = nearest_neighbours(vectors, count, seed)
        neighbours = np.column_stack([np.arange(len(vectors), dtype=np.int32), neighbours])
        # This is the cosine of two unit vectors at that distance.
        similarities = 1 - np.pad(distances, ((0, 0), (1, 0))) ** 2 / 2
        reached = similarities.max(axis=1, where=settled[neighbours], initial=0)
        gains = (similarities - reached[:, None]).clip(0) * weights[:, None].astype(np.float32)
        return cls(as_matrix(neighbours, gains).tocsc())

    def greedy(self, candidates: Array, count: int) -> Array:
        """Pick in turn. A gain only ever falls, so only the best is worked out anew."""
        gains, reached = self.gains, np.zeros(self.gains.shape[0], np.float32)
        heap = list(
            zip((-gains.sum(axis=0)[candidates]).tolist(), candidates.tolist(), strict=True)
        )
        heapq.heapify(heap)
        picks: list[int] = []
        while len(picks) < count:
            _, point = heapq.heappop(heap)
            span = slice(gains.indptr[point], gains.indptr[point + 1])
            served = gains.indices[span]
            added = np.maximum(gains.data[span] - reached[served], 0)
            if heap and (gain := float(added.sum())) < -heap[0][0]:
                heapq.heappush(heap, (-gain, point))
            else:
                picks.append(point)
                reached[served] += added
        return np.array(picks, np.int64)

    def centred(self, picks: Array) -> Array:
        """Move each pick to the middle of the points that it serves best, as k-medoids does.

        An early pick often lies between two groups, of which a later pick has taken one.
        """
        for _ in range(_EXCHANGE_ROUNDS if len(picks) else 0):
            offers = self.gains[:, picks].tocsr()
            served, owners = _largest_in_rows(offers)
            members = csr_array((np.ones(len(served)), (owners, served)), offers.shape[::-1])
            serving, middles = _largest_in_rows((members @ self.gains).multiply(members).tocsr())
            moved = picks.copy()
            moved[serving] = middles
            if len(np.unique(moved)) < len(picks):
                break
            picks = moved
        return picks


def _largest_in_rows(matrix: csr_array) -> tuple[Array, Array]:
    """Return the rows that hold a positive value, and the first column of each one's largest.

    SciPy's own `argmax` loops over the rows in Python.
    """
    cells = matrix.sorted_indices().tocoo()
    is_largest = (cells.data > 0) & (cells.data == matrix.max(axis=1).toarray()[cells.row])
    rows, firsts = np.unique(cells.row[is_largest], return_index=True)
    return rows, cells.col[is_largest][firsts]
