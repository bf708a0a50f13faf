"""Things in a picture that are no specimens: scanner's strips, scale bars and cards."""

import numpy as np

from shapeyard.datasets.objects.filling import without_holes
from shapeyard.datasets.objects.proportions import gaps_between, sides_of, slimness
from shapeyard.datasets.pixels.grid import dilated, row_ends
from shapeyard.datasets.pixels.strips import STRIP_DEPTH
from shapeyard.geometry.components import Components
from shapeyard.ragged import Array

#: A bar or a scrap of a strip is this many times as long as it is thick, and that many pixels.
_ELONGATION, _LEAST_LENGTH = 10, 20
#: A shorter hairline is a bristle.
_BAR_PIXELS = 60
#: A picture has at most this many bars, and as many cards. More are its specimens.
_MOST_MARKS = 2
#: Only this many of the largest components are tried as cards.
_TRIED = 12
#: A specimen has at least this share of the area of the mark beside it, and that many pixels.
_SPECIMEN_SHARE, _SPECIMEN_PIXELS = 0.02, 16
#: Strokes of one pen differ in thickness by less than this factor.
_SAME_PEN = 1.7
#: A stroke is at most this many times as large as the rest of its character, but for a dot.
_LONGEST_STROKE = 3
#: The slimness of a dot is below this, and a slim specimen's above that.
_SQUAT, _SLIM = 24, 40
#: The outline of a straight thing is within this many heights plus widths of its box.
_STRAIGHT = 2.2
#: A character that is drawn with a mouse has fewer strokes.
_MOST_STROKES = 8
#: A card fills this share of its rectangle, comes within that share of its shorter side of each
#: corner, and has sides of that many pixels.
_CARD_FILL, _CARD_CORNER, _CARD_SIDE = 0.88, 0.17, 10
#: The angles at which that rectangle is tried, as complex factors.
_TURNS = np.exp(1j * np.radians(np.arange(0, 90, 0.5)))


def find_strips(components: Components) -> Array:
    """Return which components are long, and lie along the frame with nothing farther in."""
    size = np.array(components.shape)
    band, runs = np.ceil(STRIP_DEPTH * size), components.runs
    is_inner = (runs[:, 0] >= band[0]) & (runs[:, 0] < size[0] - band[0])
    is_inner &= (runs[:, 2] > band[1]) & (runs[:, 1] < size[1] - band[1])
    is_outer = np.bincount(components.owners, is_inner, len(components)) == 0
    starts, stops = components.boxes[:, :2], components.boxes[:, 2:]
    touches = (np.minimum(starts, size - stops) <= band / 4).any(axis=1)
    length = (stops - starts).max(axis=1)
    is_long = length >= np.maximum(_ELONGATION * components.thicknesses, STRIP_DEPTH * size.min())
    return np.asarray(is_outer & touches & is_long & (length >= _LEAST_LENGTH) & ~is_outer.all())


def find_scale_bars(components: Components, among: Array, exact: bool) -> tuple[Array, Array]:
    """Return which components are scale bars, and which are the captions of those.

    ``among`` marks the components that count. ``exact`` says that the image has two values, as
    drawings made with a mouse have, whose strokes can be as straight as a bar.
    """
    bars, captions = np.zeros((2, len(components)), bool)
    sides = sides_of(components.boxes)
    length = sides.max(axis=1)
    is_long = among & (length >= _LEAST_LENGTH) & (length >= 4 * sides.min(axis=1))
    is_long &= length >= 0.6 * _ELONGATION * components.thicknesses
    for number in np.flatnonzero(is_long).tolist():
        bars[number] = _is_bar(components.cut_out(number)[0])
        if np.count_nonzero(bars) > _MOST_MARKS:
            return np.zeros_like(bars), captions
    for bar in np.flatnonzero(bars).tolist():
        others = _specimens_beside(components, bar, among & ~bars)
        caption = _caption_of(components, bar) & among & ~bars
        if (others & ~caption).any():
            others &= ~caption
        else:
            caption[:] = False
        # Among straight, slim specimens, one may happen to lie level.
        is_straight = components.edges <= _STRAIGHT * sides.sum(axis=1)
        is_slim = slimness(components) > _SLIM
        is_usual = np.count_nonzero(others & is_straight & is_slim) > _MOST_MARKS
        anywhere = bool(is_usual or (exact and np.count_nonzero(others) < _MOST_STROKES))
        if not others.any() or _is_stroke(components, bar, others, anywhere):
            return np.zeros_like(bars), np.zeros_like(bars)
        captions |= caption
    return bars, captions


def find_cards(components: Components, among: Array) -> Array:
    """Return which components are rectangles that lie beside specimens of another shape."""
    cards = np.zeros(len(components), bool)
    candidates = np.flatnonzero(among & (components.areas >= _CARD_SIDE**2))
    for number in candidates[np.argsort(-components.areas[candidates])[:_TRIED]]:
        cards[number] = _is_rectangle(components, number)
    if np.count_nonzero(cards) > _MOST_MARKS:
        return np.zeros_like(cards)
    rest = among & ~cards
    for card in np.flatnonzero(cards).tolist():
        others = _specimens_beside(components, card, rest & (gaps_from(components, card) >= 0))
        cards[card] = others.any() and not _is_stroke(components, card, others, anywhere=False)
    return cards


def _specimens_beside(components: Components, mark: int, among: Array) -> Array:
    least = max(_SPECIMEN_SHARE * components.areas[mark], _SPECIMEN_PIXELS)
    return np.asarray(among & (components.areas >= least))


def gaps_from(components: Components, number: int) -> Array:
    """Return the distance from one box to each box, and -1 for those within it."""
    boxes, box = components.boxes, components.boxes[number]
    gaps = gaps_between(box, boxes).clip(0)
    within = ((boxes[:, :2] >= box[:2]) & (boxes[:, 2:] <= box[2:])).all(axis=1)
    return np.where(within, -1, gaps)


def _is_stroke(components: Components, mark: int, others: Array, anywhere: bool) -> bool:
    """Return whether a rectangle is part of a character: drawn with the same pen, and near."""
    area, pen = components.areas[mark], components.thicknesses[mark]
    sides, slim = sides_of(components.boxes[mark]), slimness(components)
    # Turning a square can double its squared count of edges.
    if slim[mark] < 1.5 * _SQUAT and sides.max() < 2.5 * sides.min():
        # A dot is as wide as the pen, and smaller than the stroke that it belongs to.
        others, pen = others & (slim >= _SQUAT) & (components.areas > 2 * area), np.sqrt(area)
    elif area > _LONGEST_STROKE * components.areas[others].sum():
        others = others & (slim < 1.5 * _SQUAT)  # Only a dot.
    ratios = (components.thicknesses + 1) / (pen + 1)
    is_near = gaps_from(components, mark) <= 3 * pen
    alike = others & (ratios > 1 / _SAME_PEN) & (ratios < _SAME_PEN) & (is_near | anywhere)
    # A body with thin limbs is as thick as a pen on average, but holds a much larger square.
    reach = round(0.75 * pen) + 1
    masks = (components.cut_out(number, margin=1)[0] for number in np.flatnonzero(alike).tolist())
    return any(dilated(~mask, reach).all() for mask in masks)


def _is_bar(mask: Array) -> bool:
    """Return whether a mask is a level or upright bar with square ends, and maybe ticks."""
    lines = mask if mask.shape[1] >= mask.shape[0] else mask.T
    length, filled = lines.shape[1], lines.sum(axis=1)
    thickness = np.count_nonzero(filled >= length - 2)
    ragged = np.count_nonzero((filled > length / 2) & (filled < length - 2))
    is_plain = 2 * ragged <= min(int(thickness), 2) and filled.sum() <= 1.6 * length * thickness
    return bool(
        is_plain and _ELONGATION * thickness <= length and thickness * length >= _BAR_PIXELS
    )


def _caption_of(components: Components, bar: int) -> Array:
    """Return which components are small strokes near a bar, as the letters of "1 mm" are."""
    sides = sides_of(components.boxes)
    size, height = sides.max(axis=1), 0.4 * sides[bar].max()
    is_letter = (size <= height) & (components.thicknesses <= np.maximum(0.3 * size, 4))
    is_near = gaps_from(components, bar) <= np.minimum(
        height, 5 * size + components.thicknesses[bar]
    )
    return np.asarray(is_letter & is_near)


def _is_rectangle(components: Components, number: int) -> bool:
    """Return whether a component, with its holes filled, fills a rectangle out to the corners."""
    mask, _ = components.cut_out(number, margin=1)
    if max(mask.shape) > _LEAST_LENGTH and np.count_nonzero(~mask[1:-1, 1:-1]) <= 4:
        return bool(min(mask.shape) > 4)  # It lacks only its corners, as a short bar does.
    points = row_ends(mask) @ (1j, 1)
    turned = points * _TURNS[:, None]
    widths, heights = np.ptp(turned.real, axis=1), np.ptp(turned.imag, axis=1)
    best = (widths * heights).argmin()
    width, height, points = widths[best], heights[best], turned[best]
    corner = complex(points.real.min(), points.imag.min())
    corners = corner + np.array([0, width, 1j * height, width + 1j * height])
    bluntest = np.abs(points - corners[:, None]).min(axis=1).max()
    if min(width, height) < _CARD_SIDE or bluntest > _CARD_CORNER * min(width, height):
        return False
    # A card is mostly solid, though it may be printed on. A drawn box is not.
    area = np.count_nonzero(without_holes(mask))
    return bool(area >= _CARD_FILL * width * height and components.areas[number] >= area / 3)
