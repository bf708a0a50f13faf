"""Thinning that keeps a shape's topology, follows a given axis and ends at given pixels."""

import numpy as np

from shapeyard.compiled import kernel
from shapeyard.geometry.chain_code import flat_steps
from shapeyard.ragged import Array

_SHELLS_PER_PIXEL = 2
# A pixel's state. The lowest bit says that it is present.
_PLAIN, _TIP = 1, 3


def _removable() -> Array:
    """Return, for each pattern of 8 neighbours, whether removing the centre keeps the topology.

    It does where Yokoi's connectivity number is 1.
    """
    absent = 1 - (np.arange(256)[:, None] >> np.arange(10) % 8 & 1)
    sides, corners, next_sides = absent[:, 0:8:2], absent[:, 1:9:2], absent[:, 2:10:2]
    return np.asarray((sides - sides * corners * next_sides).sum(axis=1) == 1)


_REMOVABLE = _removable()


def thin(radii: Array, zones: Array, tips: Array) -> Array:
    """Return the sorted flat indices of the skeleton.

    The axis is where ``zones`` changes. Pixels go from the outside in, those off the axis first,
    and only where that keeps the topology. So the result lies on the axis, bridges its gaps and
    drops its false loops. No branch survives but those that end at ``tips``.
    """
    width = radii.shape[1]
    radii, zones = radii.ravel(), zones.ravel()
    state = (radii > 0).view(np.uint8)
    inside = np.flatnonzero(state.view(bool))
    state[tips] = _TIP
    shells = int(radii.max() * _SHELLS_PER_PIXEL) + 1
    order = np.empty(len(inside), np.int32)
    counts = np.zeros(2 * shells + 1, np.int64)
    _sort(inside, radii, zones, width, counts, np.empty_like(order), order)
    moves = flat_steps(width)
    left = _peel(state, order, moves, _REMOVABLE)
    return np.sort(order[:left]).astype(np.int64)


@kernel()
def _sort(
    inside: Array, radii: Array, zones: Array, width: int, counts: Array, keys: Array, order: Array
) -> None:
    """Order the pixels by counting: those off the axis first, and then by radius."""
    shells = len(counts) // 2
    for i in range(len(inside)):
        pixel = np.uint64(inside[i])
        radius, zone = radii[pixel], zones[pixel]
        on_axis = False
        for move in (-width, -1, 1, width):
            other = np.uint64(inside[i] + move)
            on_axis |= (zones[other] != zone) & (zones[other] != 0) & (radii[other] <= radius)
        key = int(radius * _SHELLS_PER_PIXEL) + shells * on_axis
        keys[i] = key
        counts[np.uint64(key + 1)] += 1
    for key in range(1, len(counts)):
        counts[key] += counts[key - 1]
    for i in range(len(inside)):
        slot = np.uint64(keys[i])
        order[np.uint64(counts[slot])] = inside[i]
        counts[slot] += 1


@kernel()
def _neighbours(state: Array, pixel: int, moves: Array) -> int:
    pattern = 0
    for direction in range(8):
        pattern |= (state[np.uint64(pixel + moves[direction])] & 1) << direction
    return pattern


@kernel()
def _peel(state: Array, order: Array, moves: Array, removable: Array) -> int:
    """Remove pixels in ``order`` until none can go. The survivors end up at its front."""
    count, tips_held = len(order), True
    while True:
        left = 0
        for i in range(count):
            pixel = order[i] + 0
            while state[np.uint64(pixel)]:
                pattern = _neighbours(state, pixel, moves)
                is_end = pattern & (pattern - 1) == 0
                if not removable[pattern] or (state[pixel] == _TIP and (tips_held or is_end)):
                    break
                state[np.uint64(pixel)] = 0
                if not is_end:
                    break
                # A loose end: follow the spur now, rather than one pixel a round.
                for direction in range(8):
                    if pattern >> direction == 1:
                        pixel += moves[direction]
            if state[np.uint64(order[i])]:
                order[left] = order[i]
                left += 1
        if left == count:
            if not tips_held:
                return left
            # A tip beside the skeleton, rather than at the end of a branch, would thicken it.
            tips_held = False
        count = left
