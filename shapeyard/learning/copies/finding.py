"""Which shapes are copies of each other: moved, mirrored, turned, rescaled or saved again.

Copies agree to within the noise of their pixels, and are clearly nearer to each other than to any
other shape. The second test keeps small or plain specimens apart, which differ by little anyway.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import batched
from typing import Self

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import minimum_spanning_tree

from shapeyard.geometry.contour import Outlines
from shapeyard.learning.copies import signature
from shapeyard.learning.copies.links import Links, tolerance
from shapeyard.learning.copies.signature import aligned_distances, pixel_noise
from shapeyard.learning.descriptors import Descriptors, digest_of
from shapeyard.ragged import Array

#: Any other shape lies this many times farther from a set of copies than its longest link.
CLEARANCE = 1.6
_KNOWN_AT_A_TIME = 4096


@dataclass(frozen=True, eq=False)
class Copies:
    #: The first row that holds the same shape as each row. An original names itself.
    originals: Array
    #: Whether each row is a copy of one of the known shapes.
    of_known: Array


@dataclass(frozen=True, eq=False)
class CopySearch:
    """The shapes of a set, and after them the known shapes of another. Identical ones are one."""

    #: How many rows are the set's own.
    count: int
    #: The signature and the first row of each distinct shape.
    signatures: Array
    firsts: Array
    #: Which distinct shape each row holds.
    held: Array

    @classmethod
    def among(cls, digests: Array, signatures: Array, known: Iterable[Outlines] = ()) -> Self:
        all_digests, all_signatures = [digests], [signatures]
        for some in batched(known, _KNOWN_AT_A_TIME, strict=False):
            all_digests.append(np.array([digest_of(each) for each in some], np.uint64))
            all_signatures.append(signature.signatures(some).astype(np.float16))
        _, firsts, held = np.unique(np.concat(all_digests), return_index=True, return_inverse=True)
        return cls(len(digests), np.concat(all_signatures)[firsts], firsts, held)

    def copies(self, links: Links | None = None) -> Copies:
        """Find the copies. A job gives the ``links`` among the signatures, if it has them."""
        if not self.count:
            return Copies(np.empty(0, np.int64), np.empty(0, bool))
        signatures, found = self.signatures, self.firsts.copy()
        links = Links.among(signatures) if links is None else links.distinct()
        taken = np.zeros(len(found), bool)
        # A set that holds smaller ones comes after them, and goes first here.
        for members, longest_link in reversed(list(_isolated_sets(signatures, links))):
            if not taken[members[0]] and _is_compact(signatures[members], longest_link):
                found[members], taken[members] = self.firsts[members].min(), True
        own, known = np.split(found[self.held], [self.count])
        return Copies(own, np.isin(own, known))


def originals(shapes: Descriptors) -> Array:
    """Return, for each row, the first row that holds the same shape."""
    return CopySearch.among(shapes.digests[:], shapes.signatures[:]).copies().originals


def _isolated_sets(signatures: Array, links: Links) -> Iterator[tuple[list[int], float]]:
    """Join shapes by ever longer links, and yield each set that no other shape comes close to."""
    first, second, lengths = _spanning_tree(links, len(signatures))
    noise = pixel_noise(signatures)
    short = lengths <= tolerance(noise[first], noise[second])
    sets: dict[int, list[int]] = {}
    # By a set's first member. A set with a link beyond the tolerance has none.
    longest: dict[int, float | None] = {}
    tree = zip(first.tolist(), second.tolist(), lengths.tolist(), short.tolist(), strict=True)
    for a, b, length, is_short in tree:
        smaller, larger = sorted((sets.setdefault(a, [a]), sets.setdefault(b, [b])), key=len)
        inner = [longest.pop(members[0], 0.0) for members in (smaller, larger)]
        for members, link in zip((smaller, larger), inner, strict=True):
            if link and length >= CLEARANCE * link:
                yield members.copy(), link
        larger += smaller
        sets.update(dict.fromkeys(smaller, larger))
        longest[larger[0]] = length if is_short and None not in inner else None
    yield from ((sets[member], link) for member, link in longest.items() if link)


def _spanning_tree(links: Links, count: int) -> tuple[Array, Array, Array]:
    """Return the ends and the lengths of the tree's links, the short ones first."""
    # SciPy takes a length of 0 for no link.
    graph = coo_array((links.lengths + 1e-6, (links.first, links.second)), (count, count))
    tree = minimum_spanning_tree(graph).tocoo()
    order = np.lexsort((tree.col, tree.row, tree.data))
    return tree.row[order], tree.col[order], tree.data[order]


def _is_compact(signatures: Array, longest_link: float) -> bool:
    """Tell copies, which all lie round one original, from a chain of gradually changing shapes."""
    if len(signatures) == 2:
        return True
    sharpest = signatures[[pixel_noise(signatures).argmin()]]
    distances = aligned_distances(signatures, sharpest.repeat(len(signatures), axis=0))
    return bool(distances.max() <= 2 * longest_link + 1e-3)
