"""The loops behind `alignment`."""

import numpy as np

from shapeyard.compiled import kernel
from shapeyard.ragged import Array

BLOCK = 64  # Prototypes that are compared side by side.
_FUSED = {"contract", "nnan", "nsz"}  # Fused multiply-add and plain minima; sums keep their order.


@kernel(fastmath=_FUSED)
def best_poses(
    queries: Array,
    blocks: Array,
    vectors: int,
    waves: Array,
    invariant: bool,
    scores: Array,
    poses: Array,
    turns: Array,
) -> None:
    """For each query and prototype, the start point, mirroring and turn that correlate best.

    Args:
        queries: Fourier coefficients, ``(n, harmonics, channels, 2)``. The first ``vectors``
            channels turn with the shape.
        blocks: the prototypes' coefficients, ``(blocks, harmonics, channels, 2, BLOCK)``.
        waves: cosine and sine of each harmonic at each start point, ``(starts, harmonics, 2)``.
        scores: ``(n, blocks, BLOCK)``, to be raised to the best correlation.
        poses: likewise, for twice its start point, plus 1 if mirrored.
        turns: ``(n, blocks, 2, BLOCK)``, for the correlation of its vector channels.
    """
    harmonics, channels = queries.shape[1:3]
    width = blocks.shape[-1]
    cross = np.empty((harmonics, 4, width), np.float32)
    total = np.empty((3, width), np.float32)
    for row in range(len(queries)):
        for block in range(len(blocks)):
            for mirrored in range(1 + invariant):
                for h in range(harmonics):
                    for part in range(4):
                        for j in range(width):
                            cross[h, part, j] = 0
                    for k in range(channels):
                        x, y = queries[row, h, k, 0], queries[row, h, k, 1]
                        y = -y if mirrored else y
                        part = 0 if k < vectors else 2
                        for j in range(width):
                            u, v = blocks[block, h, k, 0, j], blocks[block, h, k, 1, j]
                            cross[h, part, j] += x * u + y * v
                            cross[h, part + 1, j] += y * u - x * v
                for start in range(len(waves)):
                    for j in range(width):
                        total[0, j] = total[1, j] = total[2, j] = 0
                    for h in range(harmonics):
                        x, y = waves[start, h, 0], waves[start, h, 1]
                        for j in range(width):
                            u, v = cross[h, 0, j], cross[h, 1, j]
                            total[0, j] += x * u - y * v
                            total[1, j] += x * v + y * u
                            total[2, j] += x * cross[h, 2, j] - y * cross[h, 3, j]
                    for j in range(width):
                        u, v = total[0, j], total[1, j]
                        score = total[2, j] + (np.sqrt(u * u + v * v) if invariant else u)
                        if score > scores[row, block, j]:
                            scores[row, block, j] = score
                            poses[row, block, j] = 2 * start + mirrored
                            turns[row, block, 0, j], turns[row, block, 1, j] = u, v


@kernel(fastmath=_FUSED)
def warp(
    queries: Array,
    prototypes: Array,
    pairs: Array,
    turns: Array,
    vector_channels: int,
    reach: int,
    penalty: float,
    distances: Array,
    partners: Array,
    warped: Array,
) -> None:
    """Give each point of a prototype the point of a posed query that suits it, in order.

    A row of ``pairs`` is a query, a prototype, a start point and whether to mirror. A partner lies
    within ``reach`` of its place, and each step out of pace costs ``penalty``. Unless they are
    empty, ``partners`` gets the query's point numbers and ``warped`` its features there.
    """
    channels, points = prototypes.shape[1:]
    band = 2 * reach + 1
    source = np.empty(points + band, np.uintp)
    posed = np.empty((channels, points + band), np.float32)
    costs = np.empty((band, points), np.float32)
    best = np.empty((points + 1, band + 2), np.float32)
    for i in range(points + 1):
        for lag in range(band + 2):
            best[i, lag] = 0 if 0 < lag <= band else 1e30
    slip = np.float32(penalty)
    for pair in range(len(pairs)):
        query, prototype = queries[pairs[pair, 0]], prototypes[pairs[pair, 1]]
        sign = -1 if pairs[pair, 3] else 1
        at = sign * (pairs[pair, 2] - reach) % points
        for j in range(points + band):
            source[j] = at
            at += sign
            at = 0 if at == points else points - 1 if at < 0 else at
        for k in range(channels):
            for j in range(points + band):
                posed[k, j] = query[k, source[j]]
        cosine, sine = turns[pair].real, turns[pair].imag
        for k in range(0, vector_channels, 2):
            for j in range(points + band):
                x, y = posed[k, j], np.float32(sign) * posed[k + 1, j]
                posed[k, j], posed[k + 1, j] = cosine * x - sine * y, sine * x + cosine * y

        for lag in range(band):
            for i in range(points):
                costs[lag, i] = 0
            for k in range(channels):
                for i in range(points):
                    difference = posed[k, np.uintp(i + lag)] - prototype[k, i]
                    costs[lag, i] += difference * difference
        for i in range(points):
            for lag in range(band):
                slipped = min(best[i, lag], best[i, lag + 2]) + slip
                best[i + 1, lag + 1] = costs[lag, i] + min(best[i, lag + 1], slipped)

        lag = reach
        for other in range(band):
            if best[points, other + 1] < best[points, lag + 1]:
                lag = other
        distances[pair] = best[points, lag + 1] / points
        for i in range(points - 1 if len(warped) else -1, -1, -1):
            partners[pair, i] = source[i + lag]
            for k in range(channels):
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
