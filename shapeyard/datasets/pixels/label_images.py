"""Telling a label image, which holds a shape for each pixel value, from a picture of one shape."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from shapeyard.datasets.pixels.grid import bounding_box, outline_length, solid
from shapeyard.datasets.pixels.raster import Raster
from shapeyard.datasets.pixels.regions import NOTHING, Regions, regions_of
from shapeyard.datasets.pixels.threshold import LEAST_PIXELS, TONE_CONTRAST
from shapeyard.ragged import Array

#: Of a label image's values, this share have an inside. Anti-aliasing and noise have none.
_SOLID_SHARE = 0.75
#: Regions that lie apart have this share of their outlines on the ground. From `_MANY` colours
#: on, the looser share will do.
_APART_SHARE, _LOOSE_SHARE, _MANY = 0.9, 2 / 3, 6
#: From this many on, regions that look like cells are no parts of one drawn object.
_CROWD = 4
#: A cell covers this share of the square on its longer side. Stripes and arcs cover less.
_COMPACT_SHARE = 0.15
_MAX_PIECES, _MAX_HULLS, _HULL_SIDE = 200_000, 40, 400


class Likeness(Enum):
    """How much a picture of several flat regions is like a label image."""

    #: Its regions have a program's numbers, or are a crowd of cells in any colours.
    SURE = auto()
    #: A few regions in arbitrary tones lie apart. They count if many pictures are so.
    APART = auto()
    #: A few cells in arbitrary tones touch, and may be one object.
    DOUBTFUL = auto()
    #: It is read as a label image only if the user or a tool says that it is one.
    UNLIKE = auto()


class LabelImage(NamedTuple):
    regions: Regions
    likeness: Likeness


def as_label_image(raster: Raster) -> LabelImage | None:
    """Return None for a picture of one shape. That is quick for masks and for photographs."""
    plane = raster.planes[0] if raster.numbers is None else raster.numbers
    if raster.lossy or raster.higher_of_two is not None or _is_noisy(plane):
        return None
    regions = regions_of(raster)
    if not regions or not _is_flat(regions):
        return None
    if is_numbered(regions):
        return LabelImage(regions, Likeness.SURE)
    if _is_retouched_mask(regions):
        return None
    pieces, tones = regions.pieces(regions.foreground), len(regions.labels)
    cells, large = _count_pieces(pieces, tones)
    on_ground, is_ramp = _contacts(regions)
    cells = 0 if is_ramp else cells
    # The classes of a raster that is clipped to one area touch, however little.
    lie_apart = on_ground >= (1 if regions.ground == NOTHING else _APART_SHARE)
    is_cut_out = raster.missing is None and regions.ground == NOTHING
    if cells >= _CROWD and not (is_cut_out and lie_apart):
        # Displays cycle through a few colours, so one colour may mark several cells.
        is_cycled = cells > max(tones, 2 * _CROWD)
        return LabelImage(pieces if is_cycled else regions, Likeness.SURE)
    if lie_apart or (tones >= _MANY and not regions.are_numbers and on_ground >= _LOOSE_SHARE):
        return None if is_cut_out and tones < _CROWD else LabelImage(regions, Likeness.APART)
    is_loose = tones >= _CROWD and on_ground >= _LOOSE_SHARE and not is_ramp
    if large == tones and (is_loose or cells == tones > 2 or _meet_at_a_neck(regions)):
        return LabelImage(regions, Likeness.DOUBTFUL)
    return None


def is_numbered(regions: Regions) -> bool:
    """Tell whether the values are ids, as programs give them, and no tones that people choose."""
    if not regions.are_numbers or not regions.labels or regions.labels[0] < 0:
        return False
    count, low, high = len(regions.labels), regions.labels[0], regions.labels[-1]
    is_dense = high - low < 2 * count
    if regions.ground == 0:
        is_small = (
            high < 64 or high < min(2 * count, 250) or (is_dense and 1 < count < 4 and high < 240)
        )
        return is_small or 255 < high < 2**15 or high >= 2**16 or (is_dense and 255 < high < 65535)
    if regions.ground == NOTHING and count < 3:
        return False  # A clipped raster of two classes, maybe.
    return is_dense and (low <= 2 or high > 255)


def _is_noisy(plane: Array) -> bool:
    rows = plane[:: len(plane) // 64 + 1]
    changes = (rows[:, 1:] != rows[:, :-1]) & (rows[:, 1:] == rows[:, 1:])  # NaN is no change.
    return bool(np.count_nonzero(changes) > rows.size / 3)


def _is_flat(regions: Regions) -> bool:
    values, first, last = regions.runs
    if len(np.unique(values[last - first > 1])) < _SOLID_SHARE * len(regions.distinct):
        return False
    cores = np.unique(regions.values[1:-1, 1:-1][solid(regions.values)])
    return bool(np.isin(cores, regions.labels).sum() >= max(2, _SOLID_SHARE * len(regions.labels)))


def _is_retouched_mask(regions: Regions) -> bool:
    """Tell a black and white mask in which an editor left a patch of a slightly different tone."""
    tones = regions.distinct
    if not regions.are_numbers or len(tones) > 3 or not 240 <= tones[-1] <= 255:
        return False
    return bool(np.diff(tones).min() < TONE_CONTRAST)


def _contacts(regions: Regions) -> tuple[float, bool]:
    """Return the share of outlines that lies on the ground, and whether the tones are a ramp.

    In a ramp, as in a gradient or a picture reduced to a few greys, only neighbouring tones touch.
    """
    inside, steps = regions.foreground, []
    for values, mask in ((regions.values, inside), (regions.values.T, inside.T)):
        touch = (values[1:] != values[:-1]) & mask[1:] & mask[:-1]
        ranks = np.searchsorted(regions.distinct, [values[1:][touch], values[:-1][touch]])
        steps.append(np.abs(ranks[0] - ranks[1]))
    contacts, on_ground = np.concatenate(steps), outline_length(inside)
    is_ramp = len(contacts) > 0 and np.mean(contacts == 1) > 0.98
    return on_ground / (on_ground + len(contacts)), bool(is_ramp)


def _count_pieces(pieces: Regions, tones: int) -> tuple[int, int]:
    """Count the cells, and all pieces that are no specks.

    Cells are compact pieces. They count only if they make up the picture, and none dwarfs the rest.
    """
    if len(pieces.distinct) > _MAX_PIECES:
        return 0, 0
    large = (pieces.distinct > 0) & (pieces.areas >= LEAST_PIXELS)
    numbers, areas, boxes = pieces.distinct[large], pieces.areas[large], pieces.boxes[large]
    if len(numbers) < 2:
        return 0, 0
    sides, middles = boxes[:, 2:] - boxes[:, :2], (boxes[:, 2:] + boxes[:, :2] - 1) // 2
    # The enlarged pixels of a small picture are rectangles, whose tones come again.
    if np.mean(areas == sides.prod(axis=1)) > 0.5 and len(numbers) > tones:
        return 0, 0
    is_cell = areas >= _COMPACT_SHARE * sides.max(axis=1) ** 2
    is_cell &= pieces.values[middles[:, 0], middles[:, 1]] == numbers
    is_cell &= areas > 0.05 * np.median(areas)
    is_even = areas.max() < (0.5 if len(numbers) >= _CROWD else 0.8) * areas.sum()
    are_cells = is_even and areas[is_cell].sum() > 0.6 * areas.sum()
    return int(is_cell.sum()) if are_cells else 0, len(numbers)


def _meet_at_a_neck(regions: Regions) -> bool:
    """Tell whether each region is nearly convex, and all together are less so."""
    from skimage.morphology import convex_hull_image

    def solidity(mask: Array) -> float:
        step = max(mask.shape) // _HULL_SIDE + 1
        mask = mask[::step, ::step]
        return int(mask.sum()) / max(1, int(convex_hull_image(mask).sum()))

    if len(regions.labels) > _MAX_HULLS:
        return False
    parts = [solidity(regions.cut_out(value)[0]) for value in regions.labels]
    whole = regions.foreground[bounding_box(regions.foreground)]
    return min(parts) > 0.8 and solidity(whole) < min(parts) - 0.02
