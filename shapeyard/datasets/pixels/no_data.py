"""Pixels that a raster marks as holding no data."""

import numpy as np

from shapeyard.datasets.pixels.grid import border, bounding_box, is_rectangle, rim_of
from shapeyard.datasets.pixels.threshold import LEAST_PIXELS
from shapeyard.datasets.pixels.tones import Extremes
from shapeyard.ragged import Array

#: Below or above a mask's own values, numbers as far out as these mark missing data.
_FAR_BELOW, _FAR_ABOVE = -99, 9999
#: These do so below any measurements, as does anything lower than the last.
_CUSTOMARY = (-1, -9, -99, -999, -9999, -32767)
#: In standard deviations within the tones. The halves of an even spread lie 3.5 apart.
_SEPARATION = 4.5
#: A tone that lines this share of the measured area's rim is a ground.
_GROUND_SHARE = 0.75
_AMBIGUOUS = (
    "two values lie within missing data; pass --foreground light or dark if one of them is the "
    "shape, or give both the same value if the whole measured area is"
)


def find_missing(plane: Array, masked: Array | None) -> Array | None:
    """Return where a plane is masked, is NaN or has a no-data value, and None if nowhere."""
    if plane.dtype.kind == "f" and (nan := np.isnan(plane)).any():
        masked = nan if masked is None else masked | nan
    if masked is not None:
        return masked
    low, high = plane.min().item(), plane.max().item()
    if low < 0 and (missing := _below_all(plane, low)) is not None:
        return missing
    if high == 255 and low == 0:
        return _void_of_255(plane)
    if high < _FAR_ABOVE:
        return None
    missing = plane == high
    return missing if _is_mask(plane[~missing]) else None


def _below_all(plane: Array, low: float) -> Array | None:
    missing: Array = plane == low
    rest = plane[~missing]
    if not rest.size or (least := float(rest.min())) == (most := float(rest.max())):
        return None
    if low in _CUSTOMARY or low < _CUSTOMARY[-1]:
        return missing if least >= 0 or least - low > 2 * (most - least) else None
    return missing if low <= _FAR_BELOW and _is_mask(rest) else None


def _is_mask(values: Array) -> bool:
    """Tell whether values are those of a mask, from 0 to 1 or to 255, that shows something."""
    # A plain mask of 0 and 65535 leaves here, since its rest has one value.
    if not values.size or (low := values.min()) == (high := values.max()):
        return False
    return bool(low >= 0 and (high <= 1 or high == 255)) and _shows_a_shape(values)


def _void_of_255(plane: Array) -> Array | None:
    """255 is mostly just white. It is void only beside regions with low numbers."""
    void: Array = plane == 255
    voids = np.count_nonzero(void)
    numbered = np.count_nonzero(plane) - voids
    if not numbered or (rest := plane * ~void).max() >= 64:
        return None
    edges = (rest[:, 1:] == 0) != (rest[:, :-1] == 0)
    outline = np.count_nonzero(edges)
    wrapped = np.count_nonzero(edges & (void[:, 1:] | void[:, :-1]))
    rim = border(plane)
    # Segmentation sets wrap each region in a band, and rasters have missing data at their edge.
    is_band = voids < numbered and wrapped > 0.9 * outline and np.mean(rim == 0) > 0.5
    is_margin = (
        np.mean(rim == 255) > 0.1
        and wrapped < outline / 2
        and numbered > 2 * outline  # Solid, unlike a decoder's noise.
        and rest.max() == len(np.unique(rest[rest > 0]))
    )
    return void if is_band or is_margin else None


def without_missing(plane: Array, missing: Array) -> tuple[Array, str | None]:
    """Return a plane with ground in place of missing data, and any doubt about that reading.

    Where a raster is clipped to a lake, say, and shows nothing in it, the lake is the shape.
    """
    measured = ~missing
    values = plane[measured]
    if not values.size or (low := values.min()) == (high := values.max()):
        return measured.astype(np.uint8), None
    rim = plane[rim_of(measured)]
    ground, doubt = np.quantile(rim, 0.5, method="lower"), None
    is_clipped = np.mean(border(missing)) > 0.5 and not is_rectangle(
        measured[bounding_box(measured)]
    )
    if is_clipped and not _shows_a_shape(values):
        return measured.astype(np.uint8), None
    if is_clipped:
        light = np.mean(rim > np.quantile(values, [0.001, 0.999], method="lower").mean())
        is_mixed = max(light, 1 - light) < _GROUND_SHARE
        if is_mixed and low != 0:
            return measured.astype(np.uint8), None
        if low == 0 and (high == 1 or light < 0.5) and not is_mixed:
            ground = low
        elif Extremes(values).are_all:
            doubt = _AMBIGUOUS
    return np.where(missing, ground, plane), doubt


def _shows_a_shape(values: Array) -> bool:
    """Tell whether values have a flat ground, or two tones that lie well apart."""
    values = np.nan_to_num(values.astype(np.float32), posinf=1e18, neginf=-1e18).astype(float)
    low, ground, high = np.quantile(values, [0.001, 0.3, 0.999])
    if low == ground:
        return bool(np.count_nonzero(values != ground) >= LEAST_PIXELS)
    values = values.clip(low, high)
    light = values > (low + high) / 2
    dark_mean, light_mean = values[~light].mean(), values[light].mean()
    spread = np.std(values - np.where(light, light_mean, dark_mean))
    return bool(light_mean - dark_mean > _SEPARATION * spread)
