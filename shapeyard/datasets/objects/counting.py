"""Whether an image holds one shape, maybe in pieces, or several like objects."""

from enum import Enum, auto

import numpy as np

from shapeyard.datasets.objects.dust import typical_area
from shapeyard.datasets.objects.proportions import sides_of, slimness
from shapeyard.geometry.components import Components
from shapeyard.geometry.hull import hull_of
from shapeyard.ragged import Array

#: Objects are alike down to this share of the typical one's area, and have that many pixels.
_ALIKE, _LEAST_PIXELS = 0.05, 20
#: The slimness of a stroke is over this.
_STROKE = 28
#: What is thinner than this is a pen's mark, and what is thicker than that is none.
_THIN, _THICK = 4.5, 18
#: The strokes of a character lie within this many lengths of the longest, and are fewer than that.
_CHARACTER_SPAN, _MOST_STROKES = 1.8, 16
#: From this many on, things of any form are a crowd.
_MANY = 6
#: Among thin things, one with this share of the area is a trunk and the others its limbs.
_TRUNK = 0.3
#: In a clear case, like objects are this share of all in the image, and have that many pixels.
_MOST, _CLEAR_PIXELS = 0.8, 600


class Count(Enum):
    """How many shapes an image holds."""

    ONE = auto()
    #: One shape in several pieces, such as a character or a translucent animal.
    PIECES = auto()
    #: Several objects, or one shape in pieces. Only the user or the rest of the set can tell.
    UNCLEAR = auto()
    SEVERAL = auto()


def count_of(components: Components, specimens: list[list[int]], everything: float) -> Count:
    """Judge an image by its ``specimens``, which are groups of components.

    ``everything`` is the area of all in the image that may belong to a shape, dust included.
    """
    if len(specimens) < 2:
        return Count.ONE
    areas = np.array([components.areas[group].sum() for group in specimens])
    leads = np.array([max(group, key=components.areas.__getitem__) for group in specimens])
    apart = ~_nested(components, leads) & (areas >= _LEAST_PIXELS)
    # A single large object, such as a coin for scale, must not hide many small ones.
    others = apart & (areas < areas.max())
    usual = typical_area(areas[others] if np.count_nonzero(others) >= _MANY else areas)
    alike = apart & (areas >= _ALIKE * usual)
    if np.count_nonzero(alike) < 2:
        return Count.PIECES
    share, leads = areas[alike].sum() / everything, leads[alike]
    boxes = components.boxes[leads]
    lengths = sides_of(boxes).max(axis=1)
    span = (boxes[:, 2:].max(axis=0) - boxes[:, :2].min(axis=0)).max()
    longest, is_close = leads[lengths.argmax()], span <= _CHARACTER_SPAN * lengths.max()
    if is_close and len(leads) < _MOST_STROKES and not _is_body(components, longest):
        return Count.PIECES
    if len(leads) >= _MANY:
        is_compact = slimness(components)[leads] < _STROKE
        is_grain = is_compact | (components.thicknesses[leads] >= _THIN)
        is_clear = np.mean(is_grain) >= _MOST and not (is_close and np.mean(is_grain) < 1)
        if np.mean(is_grain) < 0.5 and (is_close or areas.max() > _TRUNK * everything):
            return Count.PIECES
    else:
        bodies = sum(_is_body(components, lead) for lead in leads)
        if bodies < 2 and (is_close or np.sort(components.thicknesses[leads])[-2] < _THIN):
            return Count.PIECES
        is_clear = bodies == len(leads) > 2 and areas[alike].min() > 3 * _ALIKE * usual
    is_clear &= share >= _MOST and areas[alike].sum() >= _CLEAR_PIXELS
    return Count.SEVERAL if is_clear else Count.UNCLEAR


def _is_body(components: Components, number: int) -> bool:
    """Return whether a component is unlike the mark of a pen: compact, tapering or very thick."""
    thickness, area = components.thicknesses[number], components.areas[number]
    if thickness < _THIN:
        return False
    hull = hull_of(_run_ends(components, number))
    is_convex, is_bar = area > 0.88 * hull.area, area > 0.86 * hull.length * hull.width
    if is_convex:
        return hull.length < 4 * hull.width or (not is_bar and thickness > 1.5 * _THIN)
    return bool(thickness >= _THICK or (area > 0.5 * hull.area and hull.length < 6 * thickness))


def _run_ends(components: Components, number: int) -> Array:
    runs = components.runs[components.owners == number]
    return np.concatenate([runs[:, :2], runs[:, ::2] - (0, 1)]).astype(np.int32)


def _nested(components: Components, numbers: Array) -> Array:
    """Return which components lie in the largest one's embrace: it is on three sides of them."""
    largest = numbers[components.areas[numbers].argmax()]
    mask, origin = components.cut_out(largest)
    boxes = components.boxes[numbers]
    middles = (boxes[:, :2] + boxes[:, 2:]) // 2 - origin
    nested = ((middles >= 0) & (middles < mask.shape)).all(axis=1) & (numbers != largest)
    for place in np.flatnonzero(nested):
        row, column = middles[place]
        views = mask[row, :column], mask[row, column:], mask[:row, column], mask[row:, column]
        nested[place] = sum(view.any() for view in views) >= 3
    return np.asarray(nested)
