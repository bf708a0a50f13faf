"""Discrete curve evolution (Latecki and Lakämper): a contour's most relevant vertices."""

import math

import numpy as np

from shapeyard.compiled import kernel
from shapeyard.ragged import Array


def evolve(contour: Array, vertices: int, least_relevance: float = 0.0) -> Array:
    """Return the indices, in order, of at most ``vertices`` points of a closed (n, 2) contour.

    Removes, again and again, the vertex of least relevance β·l₁·l₂ / (l₁ + l₂), with β the turn
    and l₁, l₂ the lengths of the two edges. Among equals the earliest goes first. Only vertices
    above ``least_relevance`` stay, so a rectangle keeps four.
    """
    count = len(contour)
    links, tree = np.empty((3, count), np.int64), np.empty(2 << count.bit_length(), np.uint32)
    points, relevance = np.empty((2, count)), np.empty(count + 1)
    corners = _list_corners(contour, links[2], points[0], points[1])
    kept = _evolve(
        points[0, :corners], points[1, :corners], vertices, least_relevance, relevance, links, tree
    )
    return links[2, :kept]


def convex(contour: Array, kept: Array) -> Array:
    """Return which of the ``kept`` points of a clockwise contour are convex in their polygon.

    The polygon's own signed area would not do, since a simplified polygon can cross itself.
    The tip of a stroke one pixel wide is always convex, even where the stroke's sides cross.
    """
    found = np.empty(len(kept), bool)
    _convex(contour, kept, found)
    return found


@kernel()
def _convex(contour: Array, kept: Array, found: Array) -> None:
    rows, columns = contour[:, 0], contour[:, 1]
    for n in range(len(kept)):
        # Negative indices wrap round the closed contour.
        before, vertex, after = kept[n - 1], kept[n], kept[n + 1 - len(kept)]
        left, right = vertex - 1, vertex + 1 - len(contour)
        is_tip = rows[left] == rows[right] and columns[left] == columns[right]
        one = (columns[vertex] - columns[before]) * (rows[after] - rows[vertex])
        other = (rows[vertex] - rows[before]) * (columns[after] - columns[vertex])
        found[n] = is_tip or one >= other


@kernel(inline="always")
def _turn(
    rows: Array, columns: Array, before: int, vertex: int, after: int
) -> tuple[float, float, float, float]:
    """Return the cross and the dot product of a vertex's two edges, and their squared lengths."""
    r1, c1 = rows[vertex] - rows[before], columns[vertex] - columns[before]
    r2, c2 = rows[after] - rows[vertex], columns[after] - columns[vertex]
    return r1 * c2 - c1 * r2, r1 * r2 + c1 * c2, r1 * r1 + c1 * c1, r2 * r2 + c2 * c2


@kernel()
def _relevance(rows: Array, columns: Array, before: int, vertex: int, after: int) -> float:
    cross, dot, first, second = _turn(rows, columns, before, vertex, after)
    if cross == 0 and dot >= 0:
        return 0.0
    l1, l2 = math.sqrt(first), math.sqrt(second)
    return math.atan2(abs(cross), dot) * l1 * l2 / (l1 + l2)


@kernel()
def _list_corners(contour: Array, places: Array, rows: Array, columns: Array) -> int:
    """Most points of a digital contour lie on a straight line, and would go first anyway."""
    count = 0
    for vertex in range(len(contour)):
        following = vertex + 1 - len(contour)
        cross, dot = _turn(contour[:, 0], contour[:, 1], vertex - 1, vertex, following)[:2]
        places[count], rows[count], columns[count] = vertex, contour[vertex, 0], contour[vertex, 1]
        count += (len(contour) <= 2) | (cross != 0) | (dot < 0)
    return count


@kernel()
def _evolve(
    rows: Array,
    columns: Array,
    vertices: int,
    least_relevance: float,
    relevance: Array,
    links: Array,
    tree: Array,
) -> int:
    """Move the places of the corners that stay to the front of ``links[2]``, and count them.

    ``tree`` is a tournament: each node names the least relevant corner below it.
    """
    before, after, places = links[0], links[1], links[2]
    corners, leaves, one = len(rows), 1, np.uint64(1)
    while leaves < corners:
        leaves *= 2
    relevance[corners] = np.inf
    for vertex in range(leaves):
        tree[leaves + vertex] = min(vertex, corners)
    for vertex in range(corners):
        before[vertex], after[vertex] = (vertex - 1) % corners, (vertex + 1) % corners
        relevance[vertex] = _relevance(rows, columns, before[vertex], vertex, after[vertex])
    for node in range(leaves - 1, 0, -1):
        left, right = tree[2 * node], tree[2 * node + 1]
        tree[node] = right if relevance[right] < relevance[left] else left

    count = corners
    while count > 2 and (count > vertices or relevance[tree[1]] <= least_relevance):
        gone = tree[1] + 0
        previous, following = before[gone], after[gone]
        after[previous], before[following] = following, previous
        count -= 1
        for vertex in (previous, following, gone):
            value = np.inf
            if vertex != gone:
                value = _relevance(rows, columns, before[vertex], vertex, after[vertex])
            relevance[vertex] = value
            at = np.uint64(leaves + vertex) >> one
            while at:
                left, right = tree[at + at], tree[at + at + one]
                winner = right if relevance[right] < relevance[left] else left
                if winner == tree[at] and winner != vertex:
                    break
                tree[at] = winner
                at >>= one

    count = 0
    for vertex in range(corners):
        places[count] = places[vertex]
        count += relevance[vertex] < np.inf
    return count
