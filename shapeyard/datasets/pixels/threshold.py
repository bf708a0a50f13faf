"""Splitting pixels into a lighter and a darker side, with no view on which is the shape."""

import numpy as np
from PIL import Image

from shapeyard.datasets.pixels.grid import border, outline_length, solid
from shapeyard.datasets.pixels.tones import (
    BLANK,
    Extremes,
    finite_range,
    in_eight_bits,
    stretched,
    without_outliers,
)
from shapeyard.errors import UnusableShapeError
from shapeyard.ragged import Array

ONLY_NOISE = "blank: nothing stands out from the noise of the ground"
_LEVELS = np.arange(256.0)
_RARE_SHARE = 0.01
#: Fewer pixels that stand out from a ground are a speck.
LEAST_PIXELS = 9
#: In standard deviations within the sides. The two halves of plain Gaussian noise lie 2.65 apart.
_LEAST_SEPARATION = 3.0
#: In a mask, at most this share of the pixels lie between the tones. Those that lie farther from
#: both than that share of the range form a band of that many pixels along the edges.
_MOST_BLENDED, _ROUNDING, _BLEND_PIXELS = 0.1, 0.1, 1.5
#: A flat tone is part of the shape from this distance to the ground, and this share of its area.
TONE_CONTRAST, _TONE_SHARE = 40, 0.1


def lighter_side(planes: list[Array]) -> Array:
    """Return a mask of the lighter of the two things that grey or RGB planes show."""
    if len(planes) == 1:
        return _split_grey(planes[0])
    # Brightness alone would lose red on green, and yellow on white.
    planes = in_eight_bits(planes)
    distance = np.zeros_like(planes[0])
    for plane in planes:
        np.maximum(distance, _distance(plane, _border_level(plane)), out=distance)
    far = _split_grey(distance)
    sides = [far, ~far]
    lightness = [
        sum(
            weight * plane.mean(where=side) for weight, plane in zip((3, 6, 1), planes, strict=True)
        )
        for side in sides
    ]
    return sides[int(lightness[1] > lightness[0])]


def is_mask(plane: Array) -> bool:
    """Return whether a plane has two tones, and others only where an edge blends them."""
    low, high = finite_range(plane)
    if not low < high:
        return True
    between = np.count_nonzero((plane > low) & (plane < high))
    if not 0 < between <= _MOST_BLENDED * plane.size:
        return not between
    light, margin = plane > low / 2 + high / 2, _ROUNDING * high - _ROUNDING * low
    blended = np.count_nonzero((plane > low + margin) & (plane < high - margin))
    return bool(blended <= _BLEND_PIXELS * outline_length(light))


def separation(plane: Array, side: Array) -> float:
    """Return how many standard deviations lie between the tones of a mask and of the rest."""
    (levels,) = in_eight_bits([plane]) if plane.dtype != np.uint8 else [plane]
    inside, outside = levels[side], levels[~side]
    spread = np.sqrt((inside.var() * inside.size + outside.var() * outside.size) / levels.size)
    return float(abs(inside.mean() - outside.mean()) / max(spread, 1e-9))


def otsu_level(levels: Array) -> int:
    """Return the last dark level of an 8-bit plane, or raise if it holds nothing but noise."""
    counts = _histogram(levels)
    used = np.flatnonzero(counts)
    if len(used) < 2:
        raise UnusableShapeError(BLANK)
    return int(used[0]) + _threshold(counts[used[0] : used[-1] + 1])


def _split_grey(plane: Array) -> Array:
    extremes = Extremes(plane)
    low, high = extremes.low, extremes.high
    if not low < high:
        raise UnusableShapeError(BLANK)
    if extremes.are_all:
        return extremes.at_high
    if min(extremes.counts) < _RARE_SHARE * plane.size:
        floor, ceiling = without_outliers(plane, low, high)
        if (floor, ceiling) != (low, high):
            return _split_grey(plane.clip(floor, ceiling))
    levels = stretched(plane, low, high)
    # Pillow counts long runs of one level slowly, and a mask is little else.
    if sum(extremes.counts) > 0.9 * plane.size:
        between = levels[extremes.at_low == extremes.at_high]
        counts = np.bincount(between, minlength=256).astype(float)
        counts[[0, 255]] += extremes.counts
    else:
        counts = _histogram(levels)
    return _with_pale_parts(levels, counts, _threshold(counts))


def _histogram(levels: Array) -> Array:
    return np.array(Image.fromarray(np.ascontiguousarray(levels)).histogram(), float)


def _threshold(counts: Array) -> int:
    """Return the last dark level: half way between the means of the two sides, as Otsu's is."""
    total, levels = counts.sum(), _LEVELS[: len(counts)]
    below = np.cumsum(counts)[:-1]
    mass = np.cumsum(counts * levels)
    dark, light = mass[:-1] / below, (mass[-1] - mass[:-1]) / (total - below)
    between = below * (total - below) * (light - dark) ** 2 / total**2
    variance = counts @ levels**2 / total - (mass[-1] / total) ** 2
    separation = (light - dark) / np.sqrt(np.maximum(variance - between, 1e-9))
    halfway = ((dark + light) / 2).astype(int)
    otsu = int(between.argmax())
    if separation[otsu] >= _LEAST_SEPARATION:
        return int(halfway[otsu])
    # Otsu splits the noise of a wide ground rather than set a small shape apart from it.
    large = np.minimum(below, total - below) >= LEAST_PIXELS
    settled = np.flatnonzero((halfway == levels[:-1]) & large)
    best = max(settled, key=separation.__getitem__, default=otsu)
    if separation[best] < _LEAST_SEPARATION:
        raise UnusableShapeError(ONLY_NOISE)
    return int(halfway[best])


def _with_pale_parts(levels: Array, counts: Array, threshold: int) -> Array:
    """Keep whole a shape of several flat tones, some of them on the ground's side of the split."""
    light: Array = levels > threshold
    ground = _border_level(levels)
    like_ground = (threshold < _LEVELS) == (threshold < ground)
    contrast = np.abs(_LEVELS - ground)
    large = counts >= _TONE_SHARE * counts[~like_ground].sum()
    tones = np.flatnonzero(like_ground & large & (contrast >= TONE_CONTRAST))
    if tones.size == 0 or np.mean(border(levels) == ground) < 0.9:
        return light
    cores = levels[1:-1, 1:-1][solid(levels)]
    flat = [tone for tone in tones if np.count_nonzero(cores == tone) > counts[tone] / 2]
    if not flat:
        return light
    shape: Array = _distance(levels, ground) > contrast[flat].min() // 2
    return ~shape if ground > threshold else shape


def _border_level(levels: Array) -> int:
    """Return the frame's median, of an odd count so that it is one colour's in every plane."""
    edge = border(levels)
    edge = edge[1 - len(edge) % 2 :]
    return int(np.partition(edge, len(edge) // 2)[len(edge) // 2])


def _distance(levels: Array, level: int) -> Array:
    result: Array = np.maximum(levels, level) - np.minimum(levels, level)
    return result
