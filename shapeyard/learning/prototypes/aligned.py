"""The aligned merge: pairs join by Ward's rule, and a prototype is its aligned members' mean."""

import numpy as np

from shapeyard.learning.prototypes.alignment import Aligner, sum_by_owner, warp_distances, warps
from shapeyard.learning.prototypes.alignment_kernels import POINTS
from shapeyard.learning.prototypes.contours import features_of, tangents
from shapeyard.learning.prototypes.fusion import directions_of
from shapeyard.learning.prototypes.records import Prototypes
from shapeyard.parameters import Orientation
from shapeyard.ragged import Array, Ragged


def singles(codes: Ragged, rows: Array) -> Prototypes:
    """Each code as a prototype of its own."""
    return _record(features_of(codes), Ragged.from_lengths(rows, np.ones(len(rows))))


def merge(prototypes: Prototypes, size: int, orientation: Orientation) -> Prototypes:
    """Merge until ``size`` are left. Each prototype weighs as much as it has members."""
    features, weights = prototypes.features, prototypes.members.lengths
    poses = Aligner(features, orientation).poses(features)
    distances = warp_distances(features, features, poses)
    distances = np.sqrt(distances + distances.T)
    owners = ward_groups(distances, weights, size)

    # A group's most central member sets its start point and its way up.
    remoteness = (np.where(owners[:, None] == owners, distances, 0) * weights).sum(axis=1)
    order = np.lexsort((remoteness, owners))
    centres = order[np.searchsorted(owners[order], np.arange(size))]
    met = warps(features, features, poses[np.arange(len(features)), centres[owners]]).features
    met[centres] = features[centres]
    counts = np.bincount(owners, weights)
    means = sum_by_owner(met, weights / counts[owners], owners, size)

    rows = prototypes.members.values
    rows = rows[np.lexsort((rows, np.repeat(owners, weights)))]
    return _record(means, Ragged.from_lengths(rows, counts))


def ward_groups(distances: Array, weights: Array, size: int) -> Array:
    """Each item's group, after joining the cheapest pair until ``size`` are left."""
    weights = weights.astype(np.float64)
    costs = distances * np.outer(weights, weights) / np.add.outer(weights, weights)
    np.fill_diagonal(costs, np.inf)
    owners = np.arange(len(weights))
    for _ in range(len(weights) - size):
        a, b = divmod(int(costs.argmin()), len(weights))
        # Lance and Williams's update.
        joined = (weights + weights[a]) * costs[a] + (weights + weights[b]) * costs[b]
        joined = (joined - weights * costs[a, b]) / (weights + weights[a] + weights[b])
        costs[a] = costs[:, a] = joined
        costs[b] = costs[:, b] = np.inf
        weights[a] += weights[b]
        owners[owners == b] = a
    return np.unique(owners, return_inverse=True)[1]


def directions(features: Array) -> Ragged:
    return _ragged(directions_of(tangents(features).astype(np.complex128)))


def _record(features: Array, members: Ragged) -> Prototypes:
    # The mean of unit vectors has length R, and their angular deviation is sqrt(2 (1 - R)).
    deviation = np.sqrt(2 * (1 - np.abs(tangents(features))).clip(0)) * (4 / np.pi)
    deviation[members.lengths == 1] = 0
    return Prototypes(directions(features), members, _ragged(deviation), features)


def _ragged(rows: Array) -> Ragged:
    return Ragged.from_lengths(rows.astype(np.float32).ravel(), np.full(len(rows), POINTS))
