"""The round field of a microscope, which is the objects' ground and no object itself."""

import numpy as np

from shapeyard.datasets.pixels.grid import dilated, rim_of, thinned_out
from shapeyard.datasets.pixels.tones import brightness
from shapeyard.geometry.components import holes_of
from shapeyard.ragged import Array

#: A field is a disc within this share of its area.
_ROUNDNESS = 0.03
#: It starts at this share of its brightness, and has that share just within its rim.
_DARK, _SHARP = 0.25, 0.6
#: Its diameter is at least this many times the image's shorter side, which has that many pixels.
_DIAMETER, _LEAST_SIDE = 1.02, 128
#: Its rim is blurred over this share of that side.
_RIM = 0.03
_SAMPLE_PIXELS = 2**16


def field_of_view(planes: list[Array]) -> Array | None:
    """Return a mask of the field: a light disc with a sharp rim, which overflows the frame."""
    height, width = planes[0].shape
    corners = [plane[:: height - 1, :: width - 1] for plane in planes]
    middle = [plane[height // 2] for plane in planes]
    if min(height, width) < _LEAST_SIDE or np.max(corners) >= np.quantile(middle, 0.75) / 2:
        return None
    sample = brightness([thinned_out(plane, _SAMPLE_PIXELS) for plane in planes])
    darkest = np.max(corners) + _DARK * (np.quantile(sample, 0.9) - np.max(corners))
    lit = sample > darkest
    lit |= holes_of(lit)
    if not _is_overflowing_disc(lit):
        return None
    # Vignetting fades out, and is fitted like any uneven light.
    rim = lit & ~dilated(~lit, 2) & dilated(~lit, 3)
    if not rim.any() or np.median(sample[rim]) < _SHARP * np.quantile(sample, 0.9):
        return None
    field = brightness(planes) > darkest
    return ~dilated(~(field | holes_of(field)), round(_RIM * min(height, width)))


def extended(plane: Array, sheet: Array) -> Array:
    """Return a plane with the tone of a sheet's rim carried on to the frame."""
    return np.where(sheet, plane, np.quantile(plane[rim_of(sheet)], 0.5, method="lower"))


def _is_overflowing_disc(mask: Array) -> bool:
    rim = np.argwhere(mask & dilated(~mask, 1))
    if len(rim) < len(mask) / 2:
        return False
    # The circle that fits the rim best, by linear least squares.
    terms = np.column_stack([2 * rim, np.ones(len(rim))])
    row, column, rest = np.linalg.lstsq(terms, (rim**2).sum(axis=1), rcond=None)[0]
    squared_radius = rest + row**2 + column**2
    rows, columns = np.indices(mask.shape)
    disc = (rows - row) ** 2 + (columns - column) ** 2 <= squared_radius
    overflows = 4 * squared_radius >= (_DIAMETER * min(mask.shape)) ** 2
    return bool(overflows and np.count_nonzero(disc != mask) <= _ROUNDNESS * np.count_nonzero(disc))
