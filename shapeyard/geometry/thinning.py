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


def thin(mask: Array, runs: Array, radii: Array, zones: Array, tips: Array) -> Array:
    """Return the sorted flat indices of the skeleton.

    The axis is where ``zones`` changes. Pixels go from the outside in, those off the axis first,
    and only where that keeps the topology. So the result lies on the axis, bridges its gaps and
    drops its false loops. No branch survives but those that end at ``tips``.
    """
    width, shells = mask.shape[1], int(min(mask.shape) / 2 * _SHELLS_PER_PIXEL) + 2
    state, area = mask.view(np.uint8).flatten(), np.count_nonzero(mask)
    keys, order = np.empty(area, np.uint16), np.empty(area, np.uint32)
    _find_keys(runs, radii.ravel(), zones.ravel(), width, shells, keys)
    _sort(runs, keys, np.zeros(2 * shells + 1, np.uint32), order)
    state[tips] = _TIP
    skeleton = order[: _peel(state, order, flat_steps(width), _REMOVABLE)].astype(np.int64)
    skeleton.sort()
    return skeleton


@kernel()
def _find_keys(
    runs: Array, radii: Array, zones: Array, width: int, shells: int, keys: Array
) -> None:
    """Rank the runs' pixels: those off the axis first, and then by radius.

    The inner loop has no branch, so that it vectorises.
    """
    down, one, done = np.uint64(width), np.uint64(1), np.uint64(0)
    for run in range(len(runs)):
        first, length = np.uint64(runs[run, 0]), np.uint64(runs[run, 1] - runs[run, 0])
        for x in range(length):
            pixel = first + x
            radius, zone, on_axis = radii[pixel], zones[pixel], False
            for other in (pixel - down, pixel - one, pixel + one, pixel + down):
                on_axis |= (zones[other] != zone) & (zones[other] != 0) & (radii[other] <= radius)
            keys[done + x] = np.int32(radius * np.float32(_SHELLS_PER_PIXEL)) + shells * on_axis
        done += length


@kernel()
def _sort(runs: Array, keys: Array, counts: Array, order: Array) -> None:
    """List the runs' pixels in the order of their keys, by counting."""
    for at in range(len(keys)):
        counts[np.uint64(keys[at] + 1)] += 1
    for key in range(1, len(counts)):
        counts[key] += counts[key - 1]
    done = np.uint64(0)
    for run in range(len(runs)):
        for pixel in range(runs[run, 0], runs[run, 1]):
            key, done = keys[done], done + np.uint64(1)
            place = counts[key]
            order[place], counts[key] = pixel, place + 1


@kernel(inline="always")
def _neighbours(state: Array, pixel: int, width: int) -> int:
    """Return a bit for each Freeman direction in which a pixel is present."""
    pattern = 0
    for move in (width + 1, width, width - 1, -1, -width - 1, -width, 1 - width, 1):
        pattern = 2 * pattern + (state[np.uint64(pixel + move)] & 1)
    return pattern


@kernel()
def _peel(state: Array, order: Array, moves: Array, removable: Array) -> int:
    """Remove pixels in ``order`` until none can go. The survivors end up at its front."""
    count, width, tips_held = len(order), moves[6], True
    while True:
        left = 0
        for i in range(count):
            pixel = order[i] + 0
            while state[np.uint64(pixel)]:
                pattern = _neighbours(state, pixel, width)
                is_end = pattern & (pattern - 1) == 0
                if not removable[np.uint64(pattern)] or (
                    state[np.uint64(pixel)] == _TIP and (tips_held or is_end)
                ):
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
