"""The range of a plane's tones, and planes brought to one range or to grey."""

import numpy as np

from shapeyard.errors import UnusableShapeError
from shapeyard.ragged import Array

BLANK = "blank: every pixel has the same value"
_BLOCK_PIXELS = 2**20


class Extremes:
    """Where a plane has its lowest and its highest finite value."""

    def __init__(self, plane: Array) -> None:
        self.low, self.high = finite_range(plane)
        self.at_low: Array = plane == self.low
        self.at_high: Array = plane == self.high
        self.counts = np.count_nonzero(self.at_low), np.count_nonzero(self.at_high)
        #: Whether the plane has no other value.
        self.are_all = bool(sum(self.counts) >= plane.size)


def in_eight_bits(planes: list[Array]) -> list[Array]:
    """Stretch planes together over 8 bits, so that every depth of one picture is cut alike."""
    if len(planes) > 1 and planes[0].dtype == np.uint8:
        return planes
    lows, highs = zip(*map(finite_range, planes), strict=True)
    low, high = min(lows), max(highs)
    if len(planes) == 1 and planes[0].dtype != np.uint8:
        low, high = without_outliers(planes[0], low, high)
    if not low < high:
        raise UnusableShapeError(BLANK)
    return [stretched(plane, low, high) for plane in planes]


def brightness(planes: list[Array]) -> Array:
    """Return the grey of one or three planes in their own range, by ITU-R BT.601's weights."""
    if len(planes) == 1:
        return planes[0]
    grey = np.zeros(planes[0].shape, np.float32)
    for weight, plane in zip((0.299, 0.587, 0.114), planes, strict=True):
        grey += np.multiply(plane, weight, dtype=np.float32)
    return grey if planes[0].dtype.kind == "f" else grey.round(out=grey)


def stretched(plane: Array, low: float, high: float) -> Array:
    """Return a plane whose ``low`` and ``high`` have become 0 and 255."""
    if plane.dtype == np.uint8 and (low, high) == (0, 255):
        return plane
    levels = np.empty(plane.shape, np.uint8)
    step = max(1, _BLOCK_PIXELS // plane.shape[1])
    for top in range(0, len(plane), step):
        block = (plane[top : top + step].astype(float) - low) * (255 / (high - low))
        # A little over a half, so that a float's last digit does not decide a tie.
        levels[top : top + step] = np.fmin(np.fmax(block + 0.501, 0), 255)
    return levels


def finite_range(plane: Array) -> tuple[float, float]:
    if plane.dtype.kind != "f":
        return plane.min().item(), plane.max().item()
    finite = np.isfinite(plane)
    low = plane.min(where=finite, initial=np.inf).item()
    high = plane.max(where=finite, initial=-np.inf).item()
    if low != high or finite.all():
        return low, high
    # One value beside NaN or infinity is a mask too. NaN counts as the darkest.
    step = max(1, abs(low))
    return (low, high + step) if np.isposinf(plane).any() else (low - step, high)


def without_outliers(plane: Array, low: float, high: float) -> tuple[float, float]:
    """Narrow a range if a hot or a dead pixel would squeeze the picture into a few levels."""
    floor, ceiling = _range_of_neighbours(plane)
    return (floor, ceiling) if 0 < 2 * (ceiling - floor) < high - low else (low, high)


def _range_of_neighbours(plane: Array) -> tuple[float, float]:
    """Return the lowest and the highest value that two adjacent pixels both reach."""
    pairs = [(each[1:], each[:-1]) for each in (plane, plane.T)]
    pairs += [(each[1:, 1:], each[:-1, :-1]) for each in (plane, plane[::-1])]
    floor = min(finite_range(np.maximum(a, b))[0] for a, b in pairs if a.size)
    return floor, max(finite_range(np.minimum(a, b))[1] for a, b in pairs if a.size)
