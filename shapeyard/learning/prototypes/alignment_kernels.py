"""The loops behind `alignment`. Their sizes are constants, so that the inner ones unroll."""

from typing import Any

import numpy as np

from shapeyard.compiled import kernel
from shapeyard.ragged import Array

POINTS = 96
CHANNELS = 9
VECTORS = 2  # The first channels are the x and y of so many vectors.
HARMONICS = 13
REACH = 8  # How many points a partner may lie from its place.
PENALTY = 0.5  # For each step out of pace.
BLOCK = 32  # Prototypes that are compared side by side.
_BAND = 2 * REACH + 1
_FUSED = {"contract", "nnan", "nsz"}  # Fused multiply-add and plain minima; sums keep their order.


@kernel(fastmath=_FUSED)
def best_poses(
    queries: Array,
    blocks: Array,
    waves: Array,
    may_turn: bool,
    may_mirror: bool,
    scores: Array,
    poses: Array,
    turns: Array,
) -> None:
    """For each query and prototype, the start point, mirroring and turn that correlate best.

    Args:
        queries: Fourier coefficients, ``(n, harmonics, channels, 2)``. A vector is one channel.
        blocks: the prototypes' coefficients, ``(blocks, harmonics, channels, 2, BLOCK)``.
        waves: cosine and sine of each harmonic at each start point, ``(starts, harmonics, 2)``.
        scores: ``(n, blocks, BLOCK)``, to be raised to the best correlation.
        poses: likewise, for twice its start point, plus 1 if mirrored.
        turns: ``(n, blocks, 2, BLOCK)``, for the correlation of its vector channels.
    """
    cross = np.empty((HARMONICS, 4, BLOCK), np.float32)
    total = np.empty((3, BLOCK), np.float32)
    for row in range(len(queries)):
        for block in range(len(blocks)):
            for mirrored in range(1 + may_mirror):
                sign = np.float32(1 - 2 * mirrored)
                for h in range(HARMONICS):
                    query, others = queries[row, h], blocks[block, h]
                    for j in range(BLOCK):
                        cross[h, 0, j], cross[h, 1, j] = _product(
                            query, sign, others, j, 0, VECTORS
                        )
                    for j in range(BLOCK):
                        cross[h, 2, j], cross[h, 3, j] = _product(
                            query, sign, others, j, VECTORS, CHANNELS - VECTORS
                        )
                for start in range(len(waves)):
                    for j in range(BLOCK):
                        u = v = scalars = np.float32(0)
                        for h in range(HARMONICS):
                            x, y = waves[start, h, 0], waves[start, h, 1]
                            u = u + x * cross[h, 0, j] - y * cross[h, 1, j]
                            v = v + x * cross[h, 1, j] + y * cross[h, 0, j]
                            scalars = scalars + x * cross[h, 2, j] - y * cross[h, 3, j]
                        total[0, j], total[1, j] = u, v
                        total[2, j] = scalars + (np.sqrt(u * u + v * v) if may_turn else u)
                    for j in range(BLOCK):
                        if total[2, j] > scores[row, block, j]:
                            scores[row, block, j] = total[2, j]
                            poses[row, block, j] = 2 * start + mirrored
                            turns[row, block, 0, j] = total[0, j]
                            turns[row, block, 1, j] = total[1, j]


@kernel(fastmath=_FUSED, forceinline=True)
def _product(query: Array, sign: Any, others: Array, j: int, first: int, stop: int) -> Any:
    """Over some channels, the query (conjugated if ``sign`` is -1) times conjugate prototype j."""
    real = imaginary = np.float32(0)
    for k in range(first, stop):
        x, y = query[k, 0], sign * query[k, 1]
        real = real + x * others[k, 0, j] + y * others[k, 1, j]
        imaginary = imaginary + y * others[k, 0, j] - x * others[k, 1, j]
    return real, imaginary


@kernel(fastmath=_FUSED)
def warp(
    queries: Array,
    prototypes: Array,
    pairs: Array,
    turns: Array,
    distances: Array,
    partners: Array,
    warped: Array,
) -> None:
    """Give each point of a prototype the point of a posed query that suits it, in order.

    A row of ``pairs`` is a query, a prototype, a start point and whether to mirror. Unless they are
    empty, ``partners`` gets the query's point numbers and ``warped`` its features there.
    """
    source = np.empty(POINTS + _BAND, np.uintp)
    posed = np.empty((CHANNELS, POINTS + _BAND), np.float32)
    costs = np.empty((_BAND, POINTS), np.float32)
    best = np.empty((POINTS + 1, _BAND + 2), np.float32)
    for i in range(POINTS + 1):
        for lag in range(_BAND + 2):
            best[i, lag] = 0 if 0 < lag <= _BAND else 1e30
    slip = np.float32(PENALTY)
    for pair in range(len(pairs)):
        query, prototype = queries[pairs[pair, 0]], prototypes[pairs[pair, 1]]
        sign = -1 if pairs[pair, 3] else 1
        at = sign * (pairs[pair, 2] - REACH) % POINTS
        for j in range(POINTS + _BAND):
            source[j] = at
            at += sign
            at = 0 if at == POINTS else POINTS - 1 if at < 0 else at
        for k in range(CHANNELS):
            for j in range(POINTS + _BAND):
                posed[k, j] = query[k, source[j]]
        cosine, sine = turns[pair].real, turns[pair].imag
        for k in range(0, 2 * VECTORS, 2):
            for j in range(POINTS + _BAND):
                x, y = posed[k, j], np.float32(sign) * posed[k + 1, j]
                posed[k, j], posed[k + 1, j] = cosine * x - sine * y, sine * x + cosine * y

        for lag in range(_BAND):
            for i in range(POINTS):
                cost = np.float32(0)
                for k in range(CHANNELS):
                    difference = posed[k, np.uintp(i + lag)] - prototype[k, i]
                    cost += difference * difference
                costs[lag, i] = cost
        for i in range(POINTS):
            for lag in range(_BAND):
                slipped = min(best[i, lag], best[i, lag + 2]) + slip
                best[i + 1, lag + 1] = costs[lag, i] + min(best[i, lag + 1], slipped)

        lag = REACH
        for other in range(_BAND):
            if best[POINTS, other + 1] < best[POINTS, lag + 1]:
                lag = other
        distances[pair] = best[POINTS, lag + 1] / POINTS
        for i in range(POINTS - 1 if len(warped) else -1, -1, -1):
            partners[pair, i] = source[i + lag]
            for k in range(CHANNELS):
                warped[pair, k, i] = posed[k, i + lag]
            if min(best[i, lag], best[i, lag + 2]) + slip < best[i, lag + 1]:
                lag += -1 if best[i, lag] < best[i, lag + 2] else 1


@kernel(fastmath=_FUSED)
def add_rows(rows: Array, weights: Array, owners: Array, sums: Array) -> None:
    """``sums[owners] += weights * rows``, where an owner may repeat."""
    for row in range(len(rows)):
        owner, weight = owners[row], weights[row]
        for j in range(rows.shape[1]):
            sums[owner, j] += weight * rows[row, j]
