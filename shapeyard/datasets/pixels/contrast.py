"""How far each pixel of a photograph lies from its ground."""

import math

import numpy as np

from shapeyard.compiled import kernel
from shapeyard.datasets.pixels.ground import Ground
from shapeyard.ragged import Array

#: Keeps the hue of a nearly black ground from being its noise.
_BLACK = 24.0


def contrast_with(ground: Ground, planes: list[Array], darker: float, lighter: float) -> Array:
    """Return the 8-bit distance of 8-bit planes from their ground.

    A change of hue counts in full. Being ``darker`` or ``lighter`` in the ground's own hue, as a
    shadow or a glare is, counts by those weights.
    """
    contrast = np.empty(planes[0].shape, np.uint8)
    lines = np.empty((2, len(planes), len(contrast.T)), np.float32)
    weights = np.float32(darker), np.float32(lighter)
    red, green, blue = (_plain(plane) for plane in (planes * 3)[:3])
    _fill(red, green, blue, ground.levels, ground.step, *weights, lines, contrast)
    return contrast


def _plain(plane: Array) -> Array:
    """Return a read-only, contiguous array, so that the kernel is compiled for one type."""
    view = np.ascontiguousarray(plane).view()
    view.flags.writeable = False
    return view


@kernel()
def _fill(
    red: Array,
    green: Array,
    blue: Array,
    levels: Array,
    step: int,
    darker: np.float32,
    lighter: np.float32,
    lines: Array,
    contrast: Array,
) -> None:
    """``lines`` holds the ground along the current row, and its change from row to row."""
    here, slope = lines[0], lines[1]
    for row in range(len(contrast)):
        if row % step == 0:
            _start_band(levels, row // step, step, here, slope)
        if len(levels) == 1:
            _grey_row(red[row], here[0], darker, lighter, contrast[row])
        else:
            _colour_row(red[row], green[row], blue[row], here, darker, lighter, contrast[row])
        for plane in range(len(levels)):
            for column in range(here.shape[1]):
                here[plane, column] += slope[plane, column]


@kernel()
def _start_band(levels: Array, band: int, step: int, here: Array, slope: Array) -> None:
    """Interpolate the ground between the grid's points, and carry it on past the last ones."""
    planes, rows, columns = levels.shape
    upper = max(min(band, rows - 2), 0)
    lower = min(upper + 1, rows - 1)
    for plane in range(planes):
        above, below = levels[plane, upper], levels[plane, lower]
        for column in range(here.shape[1]):
            left = max(min(column // step, columns - 2), 0)
            right, share = min(left + 1, columns - 1), column / step - left
            top = above[left] + share * (above[right] - above[left])
            bottom = below[left] + share * (below[right] - below[left])
            here[plane, column] = bottom if band > upper else top
            slope[plane, column] = (bottom - top) / step


@kernel()
def _grey_row(
    grey: Array, ground: Array, darker: np.float32, lighter: np.float32, contrast: Array
) -> None:
    for column in range(len(grey)):
        change = np.float32(grey[column]) - ground[column]
        distance = max(change * lighter, -change * darker)
        contrast[column] = np.int32(min(distance + np.float32(0.5), np.float32(255)))


@kernel()
def _colour_row(
    red: Array,
    green: Array,
    blue: Array,
    ground: Array,
    darker: np.float32,
    lighter: np.float32,
    contrast: Array,
) -> None:
    black = np.float32(_BLACK)
    for column in range(len(red)):
        r0, g0, b0 = ground[0, column], ground[1, column], ground[2, column]
        r, g = np.float32(red[column]) - r0, np.float32(green[column]) - g0
        b = np.float32(blue[column]) - b0
        r0, g0, b0 = r0 + black, g0 + black, b0 + black
        along = r * r0 + g * g0 + b * b0
        brightness = along * along / (r0 * r0 + g0 * g0 + b0 * b0)
        weight = lighter if along > 0 else darker
        hue = max(r * r + g * g + b * b - brightness, np.float32(0))
        distance = np.float32(math.sqrt(hue + weight * weight * brightness / np.float32(3)))
        contrast[column] = np.int32(min(distance + np.float32(0.5), np.float32(255)))
