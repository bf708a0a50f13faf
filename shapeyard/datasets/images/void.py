"""Pixels that a mask marks as belonging to nothing. They count as ground."""

import numpy as np

from shapeyard.datasets.images.grid import border
from shapeyard.ragged import Array

#: Raster tools mark missing data with a value such as -9999, 65535 or 1e20.
_NO_DATA_BELOW, _NO_DATA_ABOVE = -99, 9999


def without_void(plane: Array) -> Array:
    if plane.dtype == np.uint8:
        return _without_255(plane)
    if plane.dtype.kind == "f" and np.mean(np.isnan(border(plane))) > 0.5:
        # Measurements within missing data, as in a raster clipped to a lake, are the shape.
        measured = np.isfinite(plane)
        if not _has_two_tones(plane[measured]):
            return np.asarray(measured)
    low, high = (float(extreme.reduce(plane, axis=None)) for extreme in (np.fmin, np.fmax))
    if low > _NO_DATA_BELOW and high < _NO_DATA_ABOVE:
        return plane
    void = plane == (low if low <= _NO_DATA_BELOW else high)
    rest = plane[~void]
    is_mask = _has_two_tones(rest) and rest.min() >= 0 and rest.max() <= 1
    return np.where(void, 0, plane) if is_mask else plane


def _has_two_tones(values: Array) -> bool:
    """Whether each outer quarter of their range holds more values than its middle half."""
    if not values.size:
        return False
    low, high = float(values.min()), float(values.max())
    dark = np.count_nonzero(values < 0.75 * low + 0.25 * high)
    light = np.count_nonzero(values > 0.25 * low + 0.75 * high)
    return bool(min(dark, light) > values.size - dark - light)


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
