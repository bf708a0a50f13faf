"""The dark strip that a flatbed scanner or a backing sheet leaves along the sides of a scan."""

import numpy as np

from shapeyard.datasets.pixels.grid import from_each_side
from shapeyard.ragged import Array

#: A strip is thinner than this share of the image, and runs along that share of its side.
STRIP_DEPTH, STRIP_LENGTH = 0.05, 0.25
#: It may start this share of its greatest depth away from the side.
_INSET = 0.2


def clear_strips(mask: Array) -> tuple[int, Array]:
    """Clear the strips in place, even where objects touch them.

    Returns how many there were, and the (n, 2) pixels of objects that touched them.
    """
    rows, columns = np.broadcast_arrays(np.arange(len(mask))[:, None], np.arange(mask.shape[1]))
    sides = list(zip(*map(from_each_side, (mask, rows, columns)), strict=True))
    found = [(side, depths) for side in sides if (depths := _strip_depths(side[0])) is not None]
    edge = [np.empty((0, 2), int)]
    for (lines, *places), depths in found:
        band = lines[: depths.max()]
        band &= np.arange(len(band))[:, None] >= depths
        along = np.flatnonzero(depths)
        edge.append(np.column_stack([each[depths[along], along] for each in places]))
    pixels = np.concatenate(edge)
    return len(found), pixels[mask[*pixels.T]]


def _strip_depths(lines: Array) -> Array | None:
    """Return the depth of the first side's strip all along it, and None if it has no strip."""
    band = lines[: int(STRIP_DEPTH * len(lines)) + 1]
    starts = band.argmax(axis=0)
    ends = (~band & (np.arange(len(band))[:, None] > starts)).argmax(axis=0)
    reaches_side = band.any(axis=0) & (starts <= _INSET * len(band))
    is_shallow = reaches_side & (ends > 0)
    # Objects that the frame cuts are shallow here and there, but a strip is so without a break.
    breaks = np.flatnonzero(np.concatenate([[True], ~reaches_side, [True]]))
    shallow_so_far = np.append(0, is_shallow.cumsum())
    counts = shallow_so_far[breaks[1:] - 1] - shallow_so_far[breaks[:-1]]
    is_strip = (counts >= STRIP_LENGTH * len(ends)) & (counts >= np.diff(breaks) / 2)
    if not is_strip.any():
        return None
    places = np.flatnonzero(is_shallow)
    limit = 2 * np.quantile(ends[places], 0.75)
    places = places[ends[places] <= limit]
    depths = np.interp(np.arange(len(ends)), places, ends[places])
    return np.asarray(np.ceil(depths).astype(int) * reaches_side)
