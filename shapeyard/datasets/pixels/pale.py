"""Thresholding that keeps pale and translucent parts, and leaves out shadows and glow.

A pale part ends at a sharp edge, while a shadow fades into the ground.
"""

import numpy as np

from shapeyard.compiled import kernel
from shapeyard.datasets.pixels.grid import dilated
from shapeyard.geometry.components import components_of
from shapeyard.ragged import Array

#: An edge is sharp where it makes this share of its rise within the width of the blur.
_SHARP_RISE = 0.6
#: A pale part has this share of its outer edge sharp.
_SHARP_SHARE = 0.5
_LEAST_PALE_PIXELS = 12
#: Below this share of the object beside it, a thing is a scrap of that object's rim.
_SCRAP = 0.02
_MAX_BLUR = 8


def with_pale_parts(contrast: Array, visible: Array, strong: int, keep_necks: bool) -> Array:
    """Return a mask of what has a ``strong`` contrast, or is only ``visible`` but has a sharp edge.

    Each edge lies at half the contrast just inside it, so that blur makes no object larger.
    With ``keep_necks``, narrow pockets stay open, since touching objects are parted there.
    """
    core = contrast > strong
    reach = _blur(contrast, core)
    mask = dilated(core, reach)
    pale = _sharply_bounded(mask, visible, contrast, reach)
    mask &= contrast > dilated(contrast, reach) // 2
    mask &= visible
    mask |= core
    del core
    if pale is not None:
        level = dilated(contrast * pale, reach + 1)
        mask |= (level > 0) & (contrast > level // 2) & visible
        del level, pale
        if not keep_necks:
            mask = _with_pockets(mask, visible, 2 * reach)
    return _with_enclosed(mask, visible)


def _blur(contrast: Array, core: Array) -> int:
    """Return about how many pixels an edge takes to rise from half to full contrast."""
    rows = np.s_[:: contrast.size // 2**21 + 1]
    lines, inside = contrast[rows].astype(np.int16), core[rows]
    rises = np.abs(lines[:, 1:] - lines[:, :-1])[inside[:, 1:] != inside[:, :-1]]
    if not len(rises):
        return 2
    width = np.median(lines[inside]) / np.quantile(rises, 0.9)
    return int(np.clip(round(0.75 * width), 2, _MAX_BLUR))


def _sharply_bounded(near_core: Array, visible: Array, contrast: Array, reach: int) -> Array | None:
    """Return the pale patches that do not fade into the ground, and None if there are none."""
    pale = visible & ~near_core
    patches = components_of(pale)
    large = patches.areas >= _LEAST_PALE_PIXELS
    if not large.any():
        return None
    pale &= dilated(~visible, 1)
    # A fringe that only lines an object is blur or shadow, and has no say.
    pale &= ~dilated(near_core, reach)
    rim = np.flatnonzero(pale)
    is_sharp = np.empty(len(rim), bool)
    _judge_edges(contrast, rim, reach, is_sharp)
    votes = np.bincount(patches.at(rim), is_sharp - _SHARP_SHARE, len(patches))
    kept = large & (votes > 0)
    return patches.mask_of(kept) if kept.any() else None


@kernel()
def _judge_edges(contrast: Array, rim: Array, reach: int, is_sharp: Array) -> None:
    """Compare the steepest rise near each pixel of ``rim`` with the highest contrast there."""
    height, width = contrast.shape
    span = (reach + 1) // 2
    for place, pixel in enumerate(rim):
        row, column = pixel // width, pixel % width
        steepest = highest = 0
        for down in range(-1, 2):
            for across in range(-1, 2):
                before = earlier = 255
                for step in range(-2 * span, 2 * span + 1, span):
                    at_row = min(max(row + step * down, 0), height - 1)
                    at_column = min(max(column + step * across, 0), width - 1)
                    level = contrast[at_row, at_column] + 0
                    steepest, highest = max(steepest, level - earlier), max(highest, level)
                    before, earlier = level, before
        is_sharp[place] = steepest >= _SHARP_RISE * highest


def _with_pockets(mask: Array, visible: Array, reach: int) -> Array:
    """Fill the narrow pockets of an object that show no ground, but never join two objects.

    Such pockets lie between the bright edge of a translucent rim and the body.
    """
    added = ~dilated(~dilated(mask, reach), reach) & ~mask & ~dilated(~visible, 1)
    added[[0, -1]] = added[:, [0, -1]] = False
    pockets, things, pixels = components_of(added), components_of(mask), np.flatnonzero(added)
    moves = np.array([-mask.shape[1], -1, 1, mask.shape[1]])
    places, sides = np.nonzero(mask.ravel()[pixels[:, None] + moves])
    owners, walls = pockets.at(pixels[places]), things.at(pixels[places] + moves[sides])
    largest = np.zeros(len(pockets), np.int64)
    np.maximum.at(largest, owners, things.areas[walls])
    is_object = things.areas[walls] >= _SCRAP * largest[owners]
    pairs = np.unique((owners * np.int64(len(things)) + walls)[is_object])
    mask |= pockets.mask_of(np.bincount(pairs // len(things), minlength=len(pockets)) == 1)
    return mask


def _with_enclosed(mask: Array, visible: Array) -> Array:
    """Fill the holes in which no ground shows, such as the glare on a leaf."""
    gaps = components_of(~mask, diagonal=False)
    if len(gaps) < 2:
        return mask
    firsts = gaps.runs[:, 0] * np.int64(mask.shape[1]) + gaps.runs[:, 1]
    # The mask is all visible, so the pixels from one run of a gap to the next add nothing.
    shows_ground = ~np.logical_and.reduceat(visible.ravel(), firsts)
    mask |= gaps.mask_of(np.bincount(gaps.owners, shows_ground, len(gaps)) == 0)
    return mask
