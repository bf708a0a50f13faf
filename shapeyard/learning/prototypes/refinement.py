"""Aligned prototypes moved towards their own class's doubtful shapes, and away from other ones.

This is soft learning vector quantisation. A shape that is surely right moves nothing, so classes
that no other resembles keep their plain means.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shapeyard.learning.confidence import Evidence, softmax
from shapeyard.learning.prototypes import aligned
from shapeyard.learning.prototypes.alignment import Aligner, Poses, least, sum_by_owner, warps
from shapeyard.learning.prototypes.records import Prototypes
from shapeyard.parameters import Orientation
from shapeyard.ragged import Array

RATES = (1.0, 0.7, 0.5, 0.3)  # Of each pass. They fall, or prototypes swing between rivals.
OWN, RIVALS = 3, 7  # Prototypes that each shape acts on.
SOFTNESS = 3.5
ANCHOR = 0.5  # How strongly the members' mean holds a prototype back. A wrong shape pulls with 1.


def refine(
    prototypes: Prototypes,
    labels: Array,
    orientation: Orientation,
    batches: Sequence[tuple[Array, Array]],
) -> Prototypes:
    """``labels`` are the prototypes' classes; ``batches`` hold shapes' features and classes."""
    means = prototypes.features
    aligner = Aligner(means, orientation)
    contests = [_contest(aligner.poses(shapes), given, labels) for shapes, given in batches]
    # In a sample, each shape is noisy evidence against a mean of many.
    anchor = ANCHOR * len(prototypes.members.values) / sum(len(given) for _, given in batches)
    current = means
    for rate in RATES:
        step, inertia = anchor * (means - current), np.full(len(means), 2 * anchor, np.float32)
        for (shapes, given), poses in zip(batches, contests, strict=True):
            met = warps(shapes, current, poses)
            pulls = _pulls(met.distances, labels[poses.prototype] == given[:, None]).ravel()
            owners = poses.prototype.ravel()
            step += sum_by_owner(met.features, pulls, owners, len(means))
            step -= (
                np.bincount(owners, pulls, len(means)).astype(np.float32)[:, None, None] * current
            )
            inertia += np.bincount(owners, np.abs(pulls), len(means))
        current = current + rate * step / inertia[:, None, None]
    return replace(prototypes, features=current, directions=aligned.directions(current))


def _contest(poses: Poses, given: Array, labels: Array) -> Poses:
    """Pick each shape's nearest prototypes: some of its own class, and some of others."""
    own = given[:, None] == labels
    priority = np.where(own, np.inf, poses.coarse)
    nearest_own = least(np.where(own, poses.coarse, np.inf), OWN)
    rows = np.arange(len(given))[:, None]
    priority[rows, nearest_own] = np.where(own[rows, nearest_own], -1, priority[rows, nearest_own])
    return poses.of_columns(least(priority, OWN + RIVALS))


def _pulls(distances: Array, own: Array) -> Array:
    """Return each prototype's share among those of the right class, less its share among all."""
    distances = distances + 0.1 * distances.mean()
    logits = SOFTNESS * Evidence.of_distances(distances).scores
    return np.asarray(softmax(np.where(own, logits, -np.inf)) - softmax(logits))
