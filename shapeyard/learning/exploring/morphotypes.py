"""Groups of similar shapes, and how many of them a set has.

Ward's method joins the smoothed vectors into a tree. The tree is cut where the modularity of the
neighbour graph is highest. That also cuts up an even cloud of shapes, so groups with no gap between
them are then joined again. Where that would join most of the set, it varies by degrees, and its
groups stay as regions of that continuum.
"""

import math

import numpy as np
from scipy.sparse import csr_array

from shapeyard.learning.exploring.space import ShapeSpace
from shapeyard.learning.neighbourhoods import neighbour_count, smoothed, weighted_links
from shapeyard.learning.neighbours import MAX_EXACT, nearest_neighbours
from shapeyard.learning.sampling import plain_sample
from shapeyard.ragged import Array

#: Above 1, so that the small classes of a large set are not lumped together.
_RESOLUTION = 4
#: Two groups have a gap between them where their normalised cut is below this.
_GAP = 0.09
_CLEAR_GAP = 0.003
#: Only this share of the neighbours tells a gap: the farther ones of a small group lie outside it.
_NEAR_SHARE = 2 / 3
_CUTS_TRIED = 100
_LEAST_MEAN_SIZE = 3
_BATCH = 2048


def morphotypes(space: ShapeSpace, count: int | None = None) -> Array:
    """Return the group of each point, numbered from 0 by falling size.

    There are ``count`` groups if the set has as many points. In a large set the groups are found
    among a sample, and every other point joins the group of the nearest sampled one.
    """
    if len(space) == 1:
        return np.zeros(1, np.int64)
    sample = plain_sample(np.arange(len(space)), MAX_EXACT, space.seed)
    found = _groups_of(space.vectors[sample], count)
    groups = np.empty(len(space), np.int64)
    if len(sample) < len(space):
        sampled = space.smoothed[sample].T
        for start in range(0, len(space), _BATCH):
            batch = slice(start, start + _BATCH)
            groups[batch] = found[(space.smoothed[batch] @ sampled).argmax(axis=1)]
    groups[sample] = found
    numbers = np.unique(groups, return_inverse=True)[1]
    sizes = np.bincount(numbers[space.points])
    return np.argsort(np.argsort(-sizes, kind="stable"))[numbers]


def typicality(space: ShapeSpace, groups: Array) -> Array:
    """Return each point's mean similarity to the members of its group."""
    members = _membership(groups)
    centres = (members.T @ space.vectors) / members.sum(axis=0)[:, None]
    return np.asarray(np.einsum("ij,ij->i", space.vectors, centres[groups]))


def _groups_of(vectors: Array, count: int | None) -> Array:
    neighbours, distances = nearest_neighbours(vectors, neighbour_count(len(vectors)))
    graph = weighted_links(neighbours, distances)
    tree = _ward_tree(smoothed(vectors, graph))
    if count:
        return _cut(tree, count)
    most = max(len(vectors) // _LEAST_MEAN_SIZE, 1)
    cuts = (_cut(tree, n) for n in np.unique(np.geomspace(1, most, _CUTS_TRIED).round()))
    groups = max(cuts, key=lambda cut: _modularity(_links_between(cut, graph)))
    near = math.ceil(_NEAR_SHARE * neighbours.shape[1])
    close = weighted_links(neighbours[:, :near], distances[:, :near])
    joined = _joined_where_no_gap(groups, _links_between(groups, close).toarray())
    bulk = joined == np.bincount(joined).argmax()
    return np.where(bulk, groups, joined) if _is_continuum(bulk, close) else joined


def _is_continuum(bulk: Array, graph: csr_array) -> bool:
    """Tell whether one group holds most of the set without lying clearly apart from the rest."""
    if bulk.all() or bulk.mean() <= 0.5:
        return bool(bulk.all())
    outside = _links_between(bulk.astype(int), graph).toarray()[0]
    return bool(outside[1] > _CLEAR_GAP * outside.sum())


def _ward_tree(vectors: Array) -> Array:
    from scipy.cluster.hierarchy import linkage

    tree: Array = linkage(vectors, "ward")
    tree[:, 2] = np.arange(len(tree))  # With no two joins at one height, any count can be cut.
    return tree


def _cut(tree: Array, count: int) -> Array:
    from scipy.cluster.hierarchy import fcluster

    return np.asarray(fcluster(tree, len(tree) - count + 0.5, "distance") - 1)


def _modularity(links: csr_array) -> float:
    shares = links.sum(axis=1) / links.sum()
    return float(links.trace() / links.sum() - _RESOLUTION * shares @ shares)


def _joined_where_no_gap(groups: Array, links: Array) -> Array:
    while True:
        shares = links / links.sum(axis=1, keepdims=True).clip(1e-12)
        cuts = np.triu(shares + shares.T, 1)
        kept, gone = np.unravel_index(cuts.argmax(), cuts.shape)
        if cuts[kept, gone] < _GAP:
            return groups
        links[kept] += links[gone]
        links[:, kept] += links[:, gone]
        links[gone] = links[:, gone] = 0
        groups = np.where(groups == gone, kept, groups)


def _links_between(groups: Array, graph: csr_array) -> csr_array:
    members = _membership(groups)
    return members.T @ graph @ members


def _membership(groups: Array) -> csr_array:
    return csr_array((np.ones(len(groups), np.float32), (np.arange(len(groups)), groups)))
