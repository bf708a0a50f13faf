"""Splitting pixels into a lighter and a darker side, with no view on which is the shape."""

import numpy as np
from PIL import Image

from shapeyard.datasets.pixels.grid import border, solid
from shapeyard.errors import UnusableShapeError
from shapeyard.ragged import Array

_BLANK = "blank: every pixel has the same value"
_LEVELS = np.arange(256.0)
_BLOCK_PIXELS = 2**20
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
    planes = planes if planes[0].dtype == np.uint8 else in_eight_bits(planes)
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


def lighter_of_two(plane: Array) -> Array | None:
    """Return the lighter side of a plane of exactly two whole numbers, and None for any other."""
    if plane.dtype.kind == "f":
        return None
    light: Array = plane == plane.max()
    lit = np.count_nonzero(light)
    return light if lit + np.count_nonzero(plane == plane.min()) == plane.size else None


def in_eight_bits(planes: list[Array]) -> list[Array]:
    """Stretch planes together over 8 bits, so that every depth of one picture is cut alike."""
    if len(planes) > 1 and planes[0].dtype == np.uint8:
        return planes
    lows, highs = zip(*map(_finite_range, planes), strict=True)
    low, high = min(lows), max(highs)
    if len(planes) == 1 and planes[0].dtype != np.uint8:
        low, high = _without_outliers(planes[0], low, high)
    if not low < high:
        raise UnusableShapeError(_BLANK)
    return [_stretched(plane, low, high) for plane in planes]


def brightness(planes: list[Array]) -> Array:
    """Return the grey of one or three planes in their own range, by ITU-R BT.601's weights."""
    if len(planes) == 1:
        return planes[0]
    grey = np.zeros(planes[0].shape, np.float32)
    for weight, plane in zip((0.299, 0.587, 0.114), planes, strict=True):
        grey += np.multiply(plane, weight, dtype=np.float32)
    return grey if planes[0].dtype.kind == "f" else grey.round(out=grey)


def is_mask(plane: Array) -> bool:
    """Return whether a plane has two tones, and others only where an edge blends them."""
    low, high = _finite_range(plane)
    if not low < high:
        return True
    between = np.count_nonzero((plane > low) & (plane < high))
    if not 0 < between <= _MOST_BLENDED * plane.size:
        return not between
    light, margin = plane > low / 2 + high / 2, _ROUNDING * high - _ROUNDING * low
    blended = np.count_nonzero((plane > low + margin) & (plane < high - margin))
    edges = np.count_nonzero(light[1:] != light[:-1]) + np.count_nonzero(
        light.T[1:] != light.T[:-1]
    )
    return bool(blended <= _BLEND_PIXELS * edges)


def separation(plane: Array, side: Array) -> float:
    """Return how many standard deviations lie between the tones of a mask and of the rest."""
    (levels,) = in_eight_bits([plane]) if plane.dtype != np.uint8 else [plane]
    inside, outside = levels[side], levels[~side]
    spread = np.sqrt((inside.var() * inside.size + outside.var() * outside.size) / levels.size)
    return float(abs(inside.mean() - outside.mean()) / max(spread, 1e-9))


def otsu_level(levels: Array) -> int:
    """Return the last dark level of an 8-bit plane, or raise if it holds nothing but noise."""
    counts = np.array(Image.fromarray(np.ascontiguousarray(levels)).histogram(), float)
    used = np.flatnonzero(counts)
    if len(used) < 2:
        raise UnusableShapeError(_BLANK)
    return int(used[0]) + _threshold(counts[used[0] : used[-1] + 1])


def _without_outliers(plane: Array, low: float, high: float) -> tuple[float, float]:
    """Narrow a range if a hot or a dead pixel would squeeze the picture into a few levels."""
    floor, ceiling = _range_of_neighbours(plane)
    return (floor, ceiling) if 0 < 2 * (ceiling - floor) < high - low else (low, high)


def _split_grey(plane: Array) -> Array:
    low, high = _finite_range(plane)
    if not low < high:
        raise UnusableShapeError(_BLANK)
    light: Array = plane == high
    dark = plane == low
    darkest, lightest = np.count_nonzero(dark), np.count_nonzero(light)
    if darkest + lightest == plane.size:
        return light
    if min(darkest, lightest) < _RARE_SHARE * plane.size:
        floor, ceiling = _without_outliers(plane, low, high)
        if (floor, ceiling) != (low, high):
            return _split_grey(plane.clip(floor, ceiling))
    levels = _stretched(plane, low, high)
    # Pillow counts long runs of one level slowly, and a mask is little else.
    if darkest + lightest > 0.9 * plane.size:
        counts = np.bincount(levels[dark == light], minlength=256).astype(float)
        counts[[0, 255]] += darkest, lightest
    else:
        counts = np.array(Image.fromarray(levels).histogram(), float)
    return _with_pale_parts(levels, counts, _threshold(counts))


def _finite_range(plane: Array) -> tuple[float, float]:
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


def _range_of_neighbours(plane: Array) -> tuple[float, float]:
    """Return the lowest and the highest value that two adjacent pixels both reach."""
    pairs = [(each[1:], each[:-1]) for each in (plane, plane.T)]
    pairs += [(each[1:, 1:], each[:-1, :-1]) for each in (plane, plane[::-1])]
    floor = min(_finite_range(np.maximum(a, b))[0] for a, b in pairs if a.size)
    return floor, max(_finite_range(np.minimum(a, b))[1] for a, b in pairs if a.size)


def _stretched(plane: Array, low: float, high: float) -> Array:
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
        raise UnusableShapeError("blank: nothing stands out from the noise of the ground")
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
