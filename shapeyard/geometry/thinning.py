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
    width, shells = radii.shape[1], int(min(radii.shape) / 2 * _SHELLS_PER_PIXEL) + 2
    radii, zones = radii.ravel(), zones.ravel()
    state = (radii > 0).view(np.uint8)
    keys, order = np.zeros(len(state), np.uint16), np.empty(np.count_nonzero(state), np.int32)
    _find_keys(radii, zones, width, shells, keys[width:-width])
    _sort(keys, np.zeros(2 * shells + 1, np.int64), order)
    state[tips] = _TIP
    skeleton = order[: _peel(state, order, flat_steps(width), _REMOVABLE)].astype(np.int64)
    skeleton.sort()
    return skeleton


@kernel()
def _find_keys(radii: Array, zones: Array, width: int, shells: int, keys: Array) -> None:
    """Rank the pixels from the second row on: those off the axis first, and then by radius.

    The background gets 0. The loop has no branch, so that it vectorises.
    """
    down, one = np.uint64(width), np.uint64(1)
    for above in range(np.uint64(len(keys))):
        pixel = above + down
        radius, zone, on_axis = radii[pixel], zones[pixel], False
        for other in (above, pixel - one, pixel + one, pixel + down):
            on_axis |= (zones[other] != zone) & (zones[other] != 0) & (radii[other] <= radius)
        shell = np.int32(radius * np.float32(_SHELLS_PER_PIXEL))
        keys[above] = shell + np.int32(shells if on_axis & (shell > 0) else 0)


@kernel()
def _sort(keys: Array, counts: Array, order: Array) -> None:
    """List the pixels whose key is not 0 in the order of their keys, by counting."""
    for pixel in range(len(keys)):
        if keys[pixel]:
            counts[np.uint64(keys[pixel] + 1)] += 1
    for key in range(1, len(counts)):
        counts[key] += counts[key - 1]
    for pixel in range(len(keys)):
        if keys[pixel]:
            order[np.uint64(counts[keys[pixel]])] = pixel
            counts[keys[pixel]] += 1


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
