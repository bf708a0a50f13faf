"""Which side of a two-tone image is the shape.

A shape lies in the middle and a ground at the edge. That settles an image with a margin, and most
that are cropped to the ink. A thick cropped stroke, though, looks like a ground with a small shape
in its corner, and only its set can tell.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shapeyard.datasets.options import Decoding, Foreground
from shapeyard.datasets.pixels.edge import Drawing, drawing_within_edge
from shapeyard.datasets.pixels.grid import border
from shapeyard.datasets.pixels.threshold import lighter_side
from shapeyard.errors import UnusableShapeError
from shapeyard.ragged import Array

#: A set with fewer of one polarity than this counts as mixed.
_USUAL_SHARE = 0.9


class _Side(NamedTuple):
    """Where one of the two tones lies."""

    area: float
    border: float
    corners: int
    spans: bool  # it touches all four edges

    def is_clearly_shape(self) -> bool:
        if self.border <= 0.1 and self.border < self.area / 2:
            return True
        return self.spans and self.corners <= 1 and self.border < min(self.area, 0.4)


def _sides(light: Array) -> tuple[_Side, _Side]:
    edges = (light[0], light[-1], light[:, 0], light[:, -1])
    counts = [(np.count_nonzero(edge), len(edge)) for edge in edges]
    outer = border(light)
    area, rim = np.count_nonzero(light) / light.size, np.count_nonzero(outer) / outer.size
    corners = sum(bool(light[row, column]) for row in (0, -1) for column in (0, -1))
    return (
        _Side(area, rim, corners, all(count > 0 for count, _ in counts)),
        _Side(1 - area, 1 - rim, 4 - corners, all(count < size for count, size in counts)),
    )


def clear_foreground(light: Array) -> Foreground:
    """Return what the image says alone, and AUTO where it is ambiguous."""
    lighter, darker = _sides(light)
    if lighter.is_clearly_shape():
        return Foreground.LIGHT
    return Foreground.DARK if darker.is_clearly_shape() else Foreground.AUTO


def foreground(light: Array, decoding: Decoding) -> Foreground:
    """Return the side that is forced, else clear, else usual in the set, else the likelier."""
    if decoding.foreground is not Foreground.AUTO:
        return decoding.foreground
    if (clear := clear_foreground(light)) is not Foreground.AUTO:
        return clear
    if decoding.usual_foreground is not Foreground.AUTO:
        return decoding.usual_foreground
    return Foreground.LIGHT if _light_is_likelier(light, decoding.cropped) else Foreground.DARK


def shape_side(light: Array, decoding: Decoding) -> Array:
    """Return the mask of the side that `foreground` names."""
    return light if foreground(light, decoding) is Foreground.LIGHT else ~light


def fits_the_set(drawing: Drawing, decoding: Decoding) -> bool:
    """Return whether a drawing within an edge is the shape, and not cropped ink's inside."""
    if decoding.cropped:
        return False
    for side in (decoding.foreground, decoding.usual_foreground):
        if side is not Foreground.AUTO:
            return side is drawing.foreground
    if drawing.doubtful:
        other = Foreground.LIGHT if drawing.foreground is Foreground.DARK else Foreground.DARK
        raise UnusableShapeError(
            f"it could be a drawing in a box (pass --foreground {drawing.foreground}) "
            f"or a plate with holes (pass --foreground {other})"
        )
    return True


def _light_is_likelier(light: Array, cropped: bool) -> bool:
    lighter, darker = _sides(light)
    if lighter.spans != darker.spans:
        # Cropped ink touches all four edges. So does the ground around a shape at the frame.
        return lighter.spans == (cropped or (lighter if lighter.spans else darker).area < 1 / 3)
    # The lesser side is the ink, unless it is the scraps that thick ink leaves along the edges.
    lesser, mask = (lighter, light) if lighter.area <= darker.area else (darker, ~light)
    at_the_edges = lesser.border > max(lesser.area, min(2 * lesser.area, 0.3))
    at_the_edges &= lesser.spans or not _has_an_inside(mask)
    return (lesser is lighter) != (at_the_edges and _in_more_pieces(mask))


def _has_an_inside(mask: Array) -> bool:
    """Return whether a tenth of a mask lies well within the image, away from every edge."""
    rows, columns = (slice(size // 4, size - size // 4) for size in mask.shape)
    return bool(10 * np.count_nonzero(mask[rows, columns]) > np.count_nonzero(mask))


def _in_more_pieces(mask: Array) -> bool:
    """Return whether a mask has more pieces, less holes, than the rest of the image has.

    Diagonal neighbours join in the mask, as in a thin stroke, and so they part the rest.
    """
    count, padded, rest = np.count_nonzero, np.pad(mask, 1), ~mask
    across, down = padded[:, 1:] | padded[:, :-1], padded[1:] | padded[:-1]
    own = count(across[1:] | across[:-1]) - count(across) - count(down) + count(mask)
    across, down = rest[:, 1:] & rest[:, :-1], rest[1:] & rest[:-1]
    return bool(own > count(rest) - count(across) - count(down) + count(across[1:] & across[:-1]))


class Vote(NamedTuple):
    """What one image of a sample says of its set."""

    foreground: Foreground
    clear: bool
    cropped: bool
    #: Whether it is a drawing within an edge.
    edged: bool = False


def vote(planes: list[Array]) -> Vote:
    light = lighter_side(planes)
    if drawing := drawing_within_edge(planes, light):
        side = Foreground.AUTO if drawing.doubtful else drawing.foreground
        return Vote(side, clear=False, cropped=False, edged=True)
    side = foreground(light, Decoding())
    shape = _sides(light)[side is Foreground.DARK]
    return Vote(side, clear_foreground(light) is side, shape.spans)


def usual_foreground(votes: Sequence[Vote]) -> Foreground:
    """Return the polarity of nearly all of a set, and AUTO where it is mixed."""
    votes = [each for each in votes if each.foreground is not Foreground.AUTO]
    clear = [each for each in votes if each.clear]
    # Guesses count only where little is clear, and then a majority has to do.
    voters, needed = (clear, _USUAL_SHARE) if 4 * len(clear) >= len(votes) else (votes, 0.6)
    for side in (Foreground.LIGHT, Foreground.DARK):
        if voters and sum(each.foreground is side for each in voters) >= needed * len(voters):
            return side
    return Foreground.AUTO
