"""The graph that links each shape to its nearest others, and vectors that are smoothed along it."""

import math

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import reverse_cuthill_mckee

from shapeyard.compiled import kernel
from shapeyard.learning.neighbours import nearest_neighbours
from shapeyard.ragged import Array

_MOST_NEIGHBOURS = 15
#: The weight of a link that only one of its ends would choose, as those to a stray shape are.
_ONE_SIDED = 0.05
#: The share of a smoothed vector that comes from its neighbours rather than from its own shape.
_FROM_NEIGHBOURS = 0.9
_SMOOTHING_STEPS = 20


def neighbour_count(shapes: int) -> int:
    """Return how many neighbours each shape gets. A small set has small classes, so it gets few."""
    return min(_MOST_NEIGHBOURS, int(1.2 * math.sqrt(shapes)), shapes - 1)


def neighbour_graph(vectors: Array, seed: int) -> csr_array:
    """Return the symmetric weights of the links among the rows of ``vectors``."""
    return weighted_links(*nearest_neighbours(vectors, neighbour_count(len(vectors)), seed))


def weighted_links(neighbours: Array, distances: Array) -> csr_array:
    """Weigh each link by its length against the other links at both of its ends.

    So tight and loose classes hold together alike (Zelnik-Manor and Perona's local scaling).
    """
    scales = distances.sum(axis=1) / max(distances.shape[1], 1) + 1e-3
    links = as_matrix(
        neighbours, np.exp(-2 * distances**2 / (scales[:, None] * scales[neighbours]))
    )
    return (1 - _ONE_SIDED) * links.minimum(links.T) + _ONE_SIDED * links.maximum(links.T)


def as_matrix(neighbours: Array, values: Array) -> csr_array:
    """Return the square matrix that has ``values`` in the columns that ``neighbours`` names."""
    count, each = neighbours.shape
    starts = np.arange(count + 1) * each
    return csr_array((values.flatten(), neighbours.flatten(), starts), (count, count))


def smoothed(vectors: Array, graph: csr_array) -> Array:
    """Diffuse unit vectors along the graph, which draws each chain of similar shapes together."""
    scale = diags_array(1 / np.sqrt(graph.sum(axis=1) + np.float32(1e-12)))
    spread = (_FROM_NEIGHBOURS * scale @ graph @ scale).astype(np.float32).tocsr()
    # In this order linked rows lie close together, and so mostly in the processor's cache.
    order = reverse_cuthill_mckee(spread, symmetric_mode=True)
    spread, vectors = spread[order][:, order], vectors[order].astype(np.float32, copy=False)
    starts, others = spread.indptr.astype(np.int64), spread.indices.astype(np.uint32)
    found, spare = vectors.copy(), np.empty_like(vectors)
    for _ in range(_SMOOTHING_STEPS):
        _diffuse(starts, others, spread.data, vectors, found, spare)
        found, spare = spare, found
    spare[order] = found
    return unit_length(spare)


@kernel(fastmath={"contract"})
def _diffuse(
    starts: Array, others: Array, weights: Array, own: Array, before: Array, after: Array
) -> None:
    """SciPy's product of a sparse and a dense matrix does not vectorise."""
    for row in range(len(own)):
        for n in range(own.shape[1]):
            after[row, n] = np.float32(1 - _FROM_NEIGHBOURS) * own[row, n]
        for link in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            other, weight = others[link], weights[link]
            for n in range(own.shape[1]):
                after[row, n] += weight * before[other, n]


def unit_length(vectors: Array) -> Array:
    """Scale each row to a length of 1. A row of zeros stays as it is."""
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12))
