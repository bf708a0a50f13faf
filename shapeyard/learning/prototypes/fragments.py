"""Which part of a whole outline a fragment is.

Points are (row, column). Within this module they are complex numbers, so that a similarity is one
multiplication and one addition.
"""

from dataclasses import dataclass

import numpy as np

from shapeyard.learning.features.curves import Curves
from shapeyard.ragged import Array

_POINTS, _ARC_POINTS = 192, 24
#: The shares of the fragment's outline, and of the whole one, that are tried as their common part.
_FRAGMENT_SHARES, _WHOLE_SHARES = (0.45, 0.6, 0.75), (0.2, 0.27, 0.35, 0.44, 0.54, 0.65)
_CANDIDATES, _REFINEMENTS = 60, 6
#: Outlines meet within this share of the whole one's radius.
_NEAR = 0.06


@dataclass(frozen=True, eq=False)
class PlacedFragment:
    #: (n, 2) the fragment's outline, turned, scaled and moved onto the whole one.
    points: Array
    #: (n, 2) the whole outline, and for each of its points whether the fragment has it.
    whole: Array
    present: Array
    #: From 0 to 1: how much of both outlines they share.
    fit: float

    @property
    def share_of_area(self) -> float:
        return _area(_complex(self.points)) / max(_area(_complex(self.whole)), 1e-12)


def place(fragment: Array, whole: Array, *, may_mirror: bool = True) -> PlacedFragment:
    """Lay stretches of the fragment on stretches of the whole, and refine the best of those."""
    target, source = _resampled(whole), _resampled(fragment)
    near = _NEAR * np.sqrt(np.mean(np.abs(target - target.mean()) ** 2)) + 1e-12
    hands = [source, source.conj()[::-1]][: 1 + may_mirror]
    placed = np.concatenate([_candidates(hand, target) for hand in hands])
    for _ in range(_REFINEMENTS):
        apart = np.abs(placed[:, :, None] - target)
        weights = np.exp(-np.square(apart.min(axis=2) / near) / 2) + 1e-9
        placed = _fitted(placed, target[apart.argmin(axis=2)], weights)
    closeness = np.exp(-np.square(np.abs(placed[:, :, None] - target) / near) / 2)
    fits = np.sqrt(closeness.max(axis=2).mean(axis=1) * closeness.max(axis=1).mean(axis=1))
    best = int(fits.argmax())
    present = closeness[best].max(axis=0) > np.exp(-2)
    return PlacedFragment(_points(placed[best]), _points(target), present, float(fits[best]))


def _candidates(source: Array, target: Array) -> Array:
    """Return the source in each of the poses in which one of its stretches fits best."""
    own, other = _arcs(source, _FRAGMENT_SHARES, 8), _arcs(target, _WHOLE_SHARES, 3)
    own_middles, other_middles = own.mean(axis=1), other.mean(axis=1)
    own, other = own - own_middles[:, None], other - other_middles[:, None]
    own_energy, other_energy = (
        np.square(np.abs(each)).sum(axis=1) + 1e-12 for each in (own, other)
    )
    products = own.conj() @ other.T
    likeness = np.square(np.abs(products)) / np.outer(own_energy, other_energy)
    i, j = np.unravel_index(np.argsort(-likeness, axis=None)[:_CANDIDATES], likeness.shape)
    turns = products[i, j] / own_energy[i]
    return np.asarray((source - own_middles[i, None]) * turns[:, None] + other_middles[j, None])


def _arcs(points: Array, shares: tuple[float, ...], stride: int) -> Array:
    starts = np.arange(0, _POINTS, stride)[:, None, None]
    along = np.outer(shares, np.linspace(0, _POINTS, _ARC_POINTS)).round().astype(int)
    return np.asarray(points[(starts + along) % _POINTS].reshape(-1, _ARC_POINTS))


def _fitted(sources: Array, targets: Array, weights: Array) -> Array:
    """Return each row of ``sources`` under the similarity that best lays it on its targets."""
    weights = weights / weights.sum(axis=1, keepdims=True)
    middle = (weights * targets).sum(axis=1, keepdims=True)
    sources = sources - (weights * sources).sum(axis=1, keepdims=True)
    products = (weights * sources.conj() * (targets - middle)).sum(axis=1, keepdims=True)
    energy = (weights * np.square(np.abs(sources))).sum(axis=1, keepdims=True) + 1e-12
    return np.asarray(sources * products / energy + middle)


def _resampled(points: Array) -> Array:
    closed = _complex(points)
    return np.asarray(Curves.through(closed[None]).outer(_POINTS)[0])


def _area(points: Array) -> float:
    return float(abs(np.vdot(points, np.roll(points, -1)).imag) / 2)


def _complex(points: Array) -> Array:
    return np.asarray(points[:, 1] + 1j * points[:, 0])


def _points(numbers: Array) -> Array:
    return np.column_stack([numbers.imag, numbers.real])
