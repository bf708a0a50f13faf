"""Pixels that a mask marks as belonging to nothing. They count as ground."""

import numpy as np

from shapeyard.datasets.images.grid import border, bounding_box, is_rectangle
from shapeyard.datasets.images.threshold import LEAST_PIXELS
from shapeyard.ragged import Array

#: Raster tools mark missing data with a value such as -9999, 65535 or 1e20.
_NO_DATA_BELOW, _NO_DATA_ABOVE = -99, 9999
#: In standard deviations within the tones. The halves of an even spread lie 3.5 apart.
_SEPARATION = 4.5


def without_void(plane: Array) -> Array:
    if plane.dtype == np.uint8:
        return _without_255(plane)
    if plane.dtype.kind == "f" and np.mean(np.isnan(border(plane))) > 0.5:
        measured = np.isfinite(plane)
        if _is_clipped(plane, measured):
            return np.asarray(measured)
    low, high = (float(extreme.reduce(plane, axis=None)) for extreme in (np.fmin, np.fmax))
    if low > _NO_DATA_BELOW and high < _NO_DATA_ABOVE:
        return plane
    void = plane == (low if low <= _NO_DATA_BELOW else high)
    rest = plane[~void]
    # A plain mask of 0 and 65535 leaves here, since its rest has one value.
    if not rest.size or (low := rest.min()) == (high := rest.max()):
        return plane
    in_range = low >= 0 and (high <= 1 or high == 255)
    return np.where(void, 0, plane) if in_range and _shows_a_shape(rest) else plane


def _is_clipped(plane: Array, measured: Array) -> bool:
    """Whether the measured area is itself the shape, as in a raster clipped to a lake."""
    if not measured.any() or is_rectangle(measured[bounding_box(measured)]):
        return False
    return not _shows_a_shape(plane[measured])


def _shows_a_shape(values: Array) -> bool:
    """Whether values have a flat ground, or two tones that lie well apart."""
    values = values.astype(float)
    low, ground, high = np.quantile(values, [0.001, 0.3, 0.999])
    if low == ground:
        return bool(np.count_nonzero(values > ground) >= LEAST_PIXELS)
    values = values.clip(low, high)
    light = values > (low + high) / 2
    dark_mean, light_mean = values[~light].mean(), values[light].mean()
    spread = np.std(values - np.where(light, light_mean, dark_mean))
    return bool(light_mean - dark_mean > _SEPARATION * spread)


def _without_255(plane: Array) -> Array:
    """In 8 bits, 255 is mostly just white. It is void only beside regions with low numbers."""
    void = plane == 255
    voids = np.count_nonzero(void)
    numbered = np.count_nonzero(plane) - voids
    if not voids or not numbered or (rest := plane * ~void).max() >= 64:
        return plane
    edges = (rest[:, 1:] == 0) != (rest[:, :-1] == 0)
    outline = np.count_nonzero(edges)
    wrapped = np.count_nonzero(edges & (void[:, 1:] | void[:, :-1]))
    rim = border(plane)
    # Segmentation sets wrap each region in a band, and rasters have missing data at their edge.
    is_band = voids < numbered and wrapped > 0.9 * outline and np.mean(rim == 0) > 0.5
    is_margin = (
        rest.max() == 1
        and min(np.mean(rim == 0), np.mean(rim == 255)) > 0.1
        and np.mean(rim == 1) < 0.1
        and wrapped < outline / 2
        and numbered > 2 * outline  # Solid, unlike a decoder's noise.
    )
    return np.asarray(rest if is_band or is_margin else plane)
