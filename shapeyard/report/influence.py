"""Which stretches of a contour speak for a label, found by taking each away.

It asks the classifier for nothing but probabilities, so it suits every method alike.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from shapeyard.geometry.contour import Outlines
from shapeyard.geometry.drawing import draw, draw_chain_code
from shapeyard.ragged import Array

#: The contour is cut into this many pieces, and a stretch of `SPAN` pieces starts at each.
PIECES = 32
SPAN = 4


@dataclass(frozen=True)
class Influence:
    #: The indices into the contour at which the pieces start, and then the contour's length.
    cuts: Array
    #: For each stretch, how far the log-odds fall without it. Above 0, it speaks for the label.
    stretches: Array

    @property
    def pieces(self) -> Array:
        """For each piece, the mean over the stretches that hold it."""
        return np.asarray(np.mean([np.roll(self.stretches, by) for by in range(SPAN)], axis=0))

    def points(self, first: int, pieces: int = SPAN) -> Array:
        """The contour's indices from the start of piece ``first``, with both ends."""
        return _indices(self.cuts, first, pieces)


def influence(outlines: Outlines, log_odds: Callable[[Array], float]) -> Influence:
    """Replace each stretch by its chord, which cuts off a limb or fills a bay, and ask again."""
    cuts = np.linspace(0, len(outlines.points(0)), PIECES + 1).round().astype(int)
    whole = log_odds(draw(outlines).mask)
    return Influence(cuts, whole - np.array([log_odds(m) for m in straightened(outlines, cuts)]))


def straightened(outlines: Outlines, cuts: Array) -> Iterator[Array]:
    """The mask with each stretch in turn made straight. Holes and other components stay."""
    canvas, contour, code = draw(outlines), outlines.points(0), outlines.codes[0]

    def inside(indices: Array) -> Array:
        part, mask = draw_chain_code(code[indices[:-1]])[1:-1, 1:-1], np.zeros_like(canvas.mask)
        top, left = contour[indices].min(axis=0) - canvas.origin
        mask[top : top + part.shape[0], left : left + part.shape[1]] = part
        return mask

    if len(code) < PIECES // SPAN:  # No stretch is as long as a step.
        yield from [canvas.mask] * PIECES
        return
    body = inside(_indices(cuts, 0, PIECES))
    for first in range(PIECES):
        rest = inside(_indices(cuts, (first + SPAN) % PIECES, PIECES - SPAN))
        yield np.where(body, rest & canvas.mask, rest | canvas.mask)


def _indices(cuts: Array, first: int, pieces: int) -> Array:
    laps, last = divmod(first + pieces, PIECES)
    return np.asarray(np.arange(cuts[first], laps * cuts[-1] + cuts[last] + 1) % cuts[-1])
