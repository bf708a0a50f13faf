"""The distance of the aligned merge, between resampled contours read as cyclic strings.

A query is first *posed* on a prototype: its start point, and if allowed its mirroring and turn,
come from the low harmonics of both. It is then *warped*: its points may slide along the contour.
The distance is the mean squared difference of the features that meet.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from shapeyard.learning.prototypes.alignment_kernels import (
    BLOCK,
    CHANNELS,
    HARMONICS,
    POINTS,
    VECTORS,
    add_rows,
    best_poses,
    warp,
)
from shapeyard.parameters import Orientation
from shapeyard.ragged import Array

SHORTLIST = 24

_HARMONICS = np.arange(HARMONICS) - HARMONICS // 2
_STARTS = np.arange(0, POINTS, 3)
_ANGLES = 2 * np.pi * np.outer(_STARTS, _HARMONICS) / POINTS
_WAVES = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=-1).astype(np.float32)


@dataclass(frozen=True)
class Poses:
    """How queries lie on prototypes. Fields have one shape, with an item for each pair."""

    query: Array
    prototype: Array
    start: Array
    mirrored: Array
    #: A complex number of length 1, applied after mirroring.
    turn: Array
    #: The squared distance between the low harmonics.
    coarse: Array

    def __getitem__(self, index: Any) -> Self:
        return type(self)(*(field[index] for field in vars(self).values()))

    def of_columns(self, columns: Array) -> Self:
        """From a matrix of pairs, the given columns of each row."""
        return self[np.arange(len(columns))[:, None], columns]


@dataclass(frozen=True)
class Warps:
    distances: Array
    #: ``(pairs, POINTS)``: the query's point that meets each of the prototype's.
    partners: Array
    #: ``(pairs, CHANNELS, POINTS)``: the posed query's features at those points.
    features: Array


class Aligner:
    """The features of some prototypes, ready to meet any number of queries."""

    def __init__(self, prototypes: Array, orientation: Orientation) -> None:
        self._prototypes = prototypes
        self._may_turn = orientation is not Orientation.UPRIGHT
        self._may_mirror = self._may_turn and orientation is not Orientation.HANDED
        spectra = _spectra(prototypes)
        self._energies = np.square(spectra).sum(axis=(1, 2, 3))
        blocks = np.zeros((-(-len(spectra) // BLOCK) * BLOCK, *spectra.shape[1:]), np.float32)
        blocks[: len(spectra)] = spectra
        self._blocks = np.moveaxis(blocks.reshape(-1, BLOCK, *spectra.shape[1:]), 1, -1).copy()

    def poses(self, queries: Array) -> Poses:
        """The best pose of each query (rows) on each prototype (columns)."""
        spectra, shape = _spectra(queries), (len(queries), len(self._blocks), BLOCK)
        found = np.full(shape, -1e30, np.float32), np.zeros(shape, np.int32)
        turns = np.zeros((*shape[:2], 2, BLOCK), np.float32)
        best_poses(spectra, self._blocks, _WAVES, self._may_turn, self._may_mirror, *found, turns)
        padded: list[Array] = [*found, turns[:, :, 0], turns[:, :, 1]]
        scores, poses, x, y = (
            each.reshape(len(queries), -1)[:, : len(self._prototypes)] for each in padded
        )
        length = np.sqrt(x * x + y * y)
        turn = np.ones(scores.shape, np.complex64)
        np.divide(x - 1j * y, length, out=turn, where=self._may_turn & (length > 0))
        coarse = np.square(spectra).sum(axis=(1, 2, 3))[:, None] + self._energies - 2 * scores
        query, prototype = np.broadcast_arrays(*np.indices(scores.shape, sparse=True))
        return Poses(query, prototype, _STARTS[poses >> 1], poses & 1, turn, coarse.clip(0))

    def distances(
        self, queries: Array, shortlist: int = SHORTLIST, barred: Array | None = None
    ) -> Array:
        """A ``(queries, prototypes)`` matrix, infinite where ``barred``.

        Only the ``shortlist`` that are nearest when posed are warped. The others rank behind them.
        """
        poses = self.poses(queries)
        coarse = poses.coarse if barred is None else np.where(barred, np.inf, poses.coarse)
        near = poses.of_columns(least(coarse, shortlist))
        warped = warp_distances(queries, self._prototypes, near)
        distances = coarse + warped.max(axis=1, keepdims=True) + 1e-3
        distances[near.query, near.prototype] = warped
        return distances if barred is None else np.where(barred, np.inf, distances)


def least(values: Array, count: int) -> Array:
    """The columns of up to ``count`` least values in each row, in any order."""
    return np.argpartition(values, min(count, values.shape[1]) - 1, axis=1)[:, :count]


def warp_distances(queries: Array, prototypes: Array, poses: Poses) -> Array:
    return _warp(queries, prototypes, poses, 0).distances


def warps(queries: Array, prototypes: Array, poses: Poses) -> Warps:
    return _warp(queries, prototypes, poses, poses.query.size)


def sum_by_owner(features: Array, weights: Array, owners: Array, count: int) -> Array:
    """For each of ``count`` owners, the weighted sum of its rows of ``features``."""
    sums = np.zeros((count, CHANNELS * POINTS), np.float32)
    rows = features.reshape(-1, sums.shape[1])
    add_rows(rows, weights.astype(np.float32).ravel(), owners.astype(np.int64).ravel(), sums)
    return sums.reshape(count, CHANNELS, POINTS)


def _warp(queries: Array, prototypes: Array, poses: Poses, kept: int) -> Warps:
    pairs = np.stack([poses.query, poses.prototype, poses.start, poses.mirrored], axis=-1)
    pairs = np.ascontiguousarray(pairs.reshape(-1, 4))
    distances = np.empty(len(pairs), np.float32)
    partners = np.empty((kept, POINTS), np.int32)
    features = np.empty((kept, CHANNELS, POINTS), np.float32)
    warp(queries, prototypes, pairs, poses.turn.ravel(), distances, partners, features)
    return Warps(distances.reshape(poses.query.shape), partners, features)


def _spectra(features: Array) -> Array:
    """``(n, harmonics, channels, 2)``, with each vector as one complex channel."""
    vectors = features[:, 0 : 2 * VECTORS : 2] + 1j * features[:, 1 : 2 * VECTORS : 2]
    signals = np.concatenate([vectors, features[:, 2 * VECTORS :]], axis=1)
    low = np.fft.fft(signals, norm="forward")[..., _HARMONICS].swapaxes(1, 2)
    return np.ascontiguousarray(np.stack([low.real, low.imag], axis=-1), np.float32)
