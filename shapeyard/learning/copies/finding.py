"""Which shapes are copies of each other: moved, mirrored, turned, rescaled or saved again.

Copies agree to within the noise of their pixels, and are clearly nearer to each other than to any
other shape. The second test keeps small or plain specimens apart, which differ by little anyway.
"""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import minimum_spanning_tree

from shapeyard.learning.copies.signature import aligned_distances, magnitudes, pixel_noise
from shapeyard.learning.descriptors import Descriptors
from shapeyard.learning.half_floats import as_float32
from shapeyard.learning.neighbours import nearest_neighbours
from shapeyard.ragged import Array

#: How far the outlines of copies may lie apart, in pixels.
TOLERANCE = 0.6
#: Any other shape lies this many times farther from a set of copies than its longest link.
CLEARANCE = 1.6
#: More than the eight ways to turn and mirror a pixel grid, so that those do not hide the others.
_NEIGHBOURS = 12
_BATCH = 256


def originals(shapes: Descriptors) -> Array:
    """Return, for each row, the first row that holds the same shape. An original names itself."""
    return originals_among(shapes.digests[:], shapes.signatures[:])


def originals_among(digests: Array, signatures: Array) -> Array:
    """Return the `originals` of the shapes that have these digests and signatures."""
    _, firsts, identical = np.unique(digests, return_index=True, return_inverse=True)
    signatures, found = signatures[firsts], firsts.copy()
    taken = np.zeros(len(firsts), bool)
    # A set that holds smaller ones comes after them, and goes first here.
    for members, longest_link in reversed(list(_isolated_sets(signatures))):
        if not taken[members[0]] and _is_compact(signatures[members], longest_link):
            found[members], taken[members] = firsts[members].min(), True
    return np.asarray(found[identical])


def _isolated_sets(signatures: Array) -> Iterator[tuple[list[int], float]]:
    """Join shapes by ever longer links, and yield each set that no other shape comes close to."""
    first, second, lengths = _links(signatures)
    noise = pixel_noise(signatures)
    short = lengths <= _tolerance(noise[first], noise[second])
    sets: dict[int, list[int]] = {}
    # By a set's first member. A set with a link beyond the tolerance has none.
    longest: dict[int, float | None] = {}
    links = zip(first.tolist(), second.tolist(), lengths.tolist(), short.tolist(), strict=True)
    for a, b, length, is_short in links:
        smaller, larger = sorted((sets.setdefault(a, [a]), sets.setdefault(b, [b])), key=len)
        inner = [longest.pop(members[0], 0.0) for members in (smaller, larger)]
        for members, link in zip((smaller, larger), inner, strict=True):
            if link and length >= CLEARANCE * link:
                yield members.copy(), link
        larger += smaller
        sets.update(dict.fromkeys(smaller, larger))
        longest[larger[0]] = length if is_short and None not in inner else None
    yield from ((sets[member], link) for member, link in longest.items() if link)


def _links(signatures: Array) -> tuple[Array, Array, Array]:
    """Return the spanning tree of the possible copies and their neighbours, short links first."""
    neighbours, least = nearest_neighbours(magnitudes(signatures), _NEIGHBOURS)
    noise, size = pixel_noise(signatures), (len(signatures),) * 2
    suspects = np.flatnonzero((least <= _tolerance(noise[:, None], noise[neighbours])).any(axis=1))
    ends = suspects.repeat(neighbours.shape[1]), neighbours[suspects].ravel()
    # Many neighbours name each other, and such a pair is aligned once.
    pairs = coo_array((np.ones(len(ends[0]), bool), np.sort(ends, axis=0)), size).tocsr().tocoo()
    first, second = np.array(pairs.coords, np.int64)
    lengths = _lengths(signatures, first, second)
    # SciPy takes a length of 0 for no link.
    graph = coo_array((lengths + 1e-6, (first, second)), size)
    tree = minimum_spanning_tree(graph).tocoo()
    order = np.lexsort((tree.col, tree.row, tree.data))
    return tree.row[order], tree.col[order], tree.data[order]


def _lengths(signatures: Array, first: Array, second: Array) -> Array:
    lengths = np.empty(len(first))
    for start in range(0, len(first), _BATCH):
        batch = slice(start, start + _BATCH)
        lengths[batch] = aligned_distances(
            as_float32(signatures, first[batch]), as_float32(signatures, second[batch])
        )
    return lengths


def _is_compact(signatures: Array, longest_link: float) -> bool:
    """Tell copies, which all lie round one original, from a chain of gradually changing shapes."""
    if len(signatures) == 2:
        return True
    sharpest = signatures[[pixel_noise(signatures).argmin()]]
    distances = aligned_distances(signatures, sharpest.repeat(len(signatures), axis=0))
    return bool(distances.max() <= 2 * longest_link + 1e-3)


def _tolerance(noise: Array, other_noise: Array) -> Array:
    return np.asarray(TOLERANCE * np.hypot(noise, other_noise))
