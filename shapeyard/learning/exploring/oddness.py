"""How unlike the rest of its set each shape is: clumps, fragments, bad cuts and strays."""

import numpy as np
from scipy.sparse import csr_array

from shapeyard.learning.exploring.space import ShapeSpace
from shapeyard.learning.gallery import Embedding
from shapeyard.learning.neighbourhoods import neighbour_count
from shapeyard.learning.neighbours import nearest_neighbours
from shapeyard.ragged import Array

_NEIGHBOURS = 8
_HASHED_DIMENSIONS = 512
_BATCH = 1024


def oddness(space: ShapeSpace, features: Array, embedding: Embedding) -> Array:
    """Return each point's distance from its neighbours, as a multiple of the set's median.

    The short vectors keep only the ways in which the set commonly varies, and an odd shape differs
    in other ways. So the distance is mostly that of all the features. It is weighed against the
    neighbours' own distances, lest every member of a loose class count as odd.
    """
    if len(space) < 3:
        return np.ones(len(space))
    hashed = _hashed(features, embedding, space.seed)[space.rows]
    count = min(_NEIGHBOURS, neighbour_count(len(space)))
    neighbours, distances = nearest_neighbours(hashed, count, space.seed)
    apart = distances.mean(axis=1) + 1e-6
    found = apart / np.sqrt(apart[neighbours].mean(axis=1))
    found *= (space.distances.mean(axis=1) + 1e-6) ** 0.25
    return np.asarray(found / np.median(found))


def _hashed(features: Array, embedding: Embedding, seed: int) -> Array:
    """Add the scaled features into a few columns with random signs, which keeps their distances."""
    random, width = np.random.default_rng(seed), len(embedding.projection)
    places = np.arange(width), random.permutation(width) % _HASHED_DIMENSIONS
    hashing = csr_array((random.choice(np.array([-1, 1], np.float32), width), places))
    hashed = np.empty((len(features), hashing.shape[1]), np.float32)
    for start in range(0, len(features), _BATCH):
        batch = slice(start, start + _BATCH)
        hashed[batch] = embedding.points(features[batch]) @ hashing
    return hashed
