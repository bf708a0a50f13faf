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
    rows, columns = contour.T.astype(np.float64, order="C")
    count = len(contour)
    relevance, links = np.empty(count + 1), np.empty((2, count), np.int64)
    tree = np.empty(2 << count.bit_length(), np.int64)
    relevance.fill(np.inf)
    tree.fill(count)
    _evolve(rows, columns, vertices, least_relevance, relevance, links[0], links[1], tree)
    return (relevance < np.inf).nonzero()[0]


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
def _evolve(
    rows: Array,
    columns: Array,
    vertices: int,
    least_relevance: float,
    relevance: Array,
    before: Array,
    after: Array,
    tree: Array,
) -> None:
    """Leave a finite ``relevance`` at the vertices that stay.

    ``tree`` is a tournament: each node names the least relevant vertex below it.
    """
    count, leaves = 0, len(tree) // 2
    first = last = -1
    # Most points of a digital contour lie on a straight line, and would go first anyway.
    for vertex in range(len(rows)):
        following = vertex + 1 if vertex + 1 < len(rows) else 0
        cross, dot = _turn(rows, columns, vertex - 1, vertex, following)[:2]
        if len(rows) <= 2 or cross != 0 or dot < 0:
            if count == 0:
                first = last = vertex
            before[vertex], after[last], after[vertex], before[first] = last, vertex, first, vertex
            tree[leaves + vertex], last = vertex, vertex
            count += 1
    for vertex in range(len(rows)):
        if tree[leaves + vertex] == vertex:
            relevance[vertex] = _relevance(rows, columns, before[vertex], vertex, after[vertex])
    for node in range(leaves - 1, 0, -1):
        left, right = tree[2 * node], tree[2 * node + 1]
        tree[node] = right if relevance[right] < relevance[left] else left

    while count > 2 and (count > vertices or relevance[tree[1]] <= least_relevance):
        gone = tree[1]
        previous, following = before[gone], after[gone]
        after[previous], before[following] = following, previous
        count -= 1
        for vertex in (previous, following, gone):
            value = np.inf
            if vertex != gone:
                value = _relevance(rows, columns, before[vertex], vertex, after[vertex])
            if value == relevance[vertex]:
                continue
            relevance[vertex] = value
            node = (leaves + vertex) >> 1
            while node:
                left, right = tree[2 * node], tree[2 * node + 1]
                winner = right if relevance[right] < relevance[left] else left
                if winner == tree[node] and winner != vertex:
                    break
                tree[node] = winner
                node >>= 1
