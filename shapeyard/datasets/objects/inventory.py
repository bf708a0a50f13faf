"""Sorting what stands out in an image into objects, dust and marks."""

from collections import Counter
from functools import cached_property

import numpy as np

from shapeyard.datasets.objects import marks
from shapeyard.datasets.objects.counting import Count, count_of
from shapeyard.datasets.objects.cracks import whole_specimens
from shapeyard.datasets.objects.dust import least_object_area, least_piece_area
from shapeyard.datasets.objects.filling import filled
from shapeyard.datasets.options import Decoding
from shapeyard.datasets.pixels.foreground_mask import ForegroundMask
from shapeyard.errors import UnusableShapeError
from shapeyard.geometry.components import components_of
from shapeyard.ragged import Array

SPECK, STRIP, SCALE_BAR, CARD = "speck", "scanner's strip", "scale bar", "card"
#: Cracks are looked for among at most this many objects. More are a crowd, which lies close anyway.
_MOST_CRACKED = 200


class Inventory:
    """The components of a foreground mask. Each boolean array here has an entry for each one."""

    def __init__(self, shown: ForegroundMask, decoding: Decoding) -> None:
        self._min_area = decoding.cutting.min_area
        # In masks of characters, a rectangle is a stroke.
        self._has_cards = not (decoding.in_pieces and shown.contrast is None)
        self.is_filled = bool(decoding.cutting.fill_holes)
        self.shown = shown._replace(mask=filled(shown.mask)) if self.is_filled else shown
        self.components = components = components_of(self.shown.mask)
        if not len(components):
            raise UnusableShapeError("blank: it shows nothing but a strip along its side")
        #: What was left out, by kind.
        self.left_out = Counter({STRIP: shown.strips})
        #: All but strips, scale bars and what is below the area that the user gave.
        self.kept = np.ones(len(components), bool)
        # Ink that is cropped tightly lies along the frame itself.
        if len(components) > 1 and not decoding.cropped:
            self._leave_out(STRIP, marks.find_strips(components))
            bars, captions = marks.find_scale_bars(components, self.kept, shown.contrast is None)
            self._leave_out(SCALE_BAR, bars)
            self.kept &= ~captions
        if self._min_area is not None:
            largest = components.areas[self.kept].max()
            self._leave_out(SPECK, self.kept & (components.areas < self._min_area))
            if not self.kept.any():
                raise UnusableShapeError(
                    f"nothing reaches --min-area {self._min_area:g}; "
                    f"the largest object has {largest:,} pixels"
                )

    def _leave_out(self, kind: str, which: Array) -> None:
        self.left_out[kind] += int(np.count_nonzero(which))
        self.kept &= ~which

    @cached_property
    def cards(self) -> Array:
        """The cards, which are objects under ``each`` and otherwise left out."""
        if np.count_nonzero(self.kept) < 2 or not self._has_cards:
            return np.zeros_like(self.kept)
        cards = marks.find_cards(self.components, self.kept)
        if cards.any():
            # Half of a cracked rectangle is no card.
            least = least_object_area(self.components.areas[cards])
            for group in self._groups(self.kept & (self.components.areas >= least)):
                cards[group] &= len(group) == 1
        return cards

    @cached_property
    def least_area(self) -> float:
        """The area of the smallest object."""
        if self._min_area is not None:
            return self._min_area
        return least_object_area(self.components.areas[self.kept & ~self.cards])

    @cached_property
    def objects(self) -> Array:
        """The components that are no dust."""
        return np.asarray(self.kept & (self.components.areas >= self.least_area))

    @cached_property
    def specimens(self) -> list[list[int]]:
        """The objects but the cards, with the pieces of a cracked one together."""
        return self._groups(self.objects & ~self.cards)

    @cached_property
    def pieces(self) -> Array:
        """The components that make up the shape, if the image holds one."""
        pieces, areas = self.kept & ~self.cards, self.components.areas
        for card in np.flatnonzero(self.cards).tolist():
            pieces &= marks.gaps_from(self.components, card) >= 0  # What is printed on it.
        if self.shown.contrast is None or self._min_area is not None:
            return np.asarray(pieces)
        largest = int(np.where(pieces, areas, 0).argmax())
        large = areas >= least_piece_area(self.components, largest)
        for group in self.specimens:
            large[group] = large[group].any()
        return np.asarray(pieces & large)

    @cached_property
    def count(self) -> Count:
        """Whether the image holds one shape or several."""
        if np.count_nonzero(self.kept) == 1:
            return Count.ONE
        everything = self.components.areas[self.kept & ~self.cards].sum()
        return count_of(self.components, self.specimens, everything)

    def _groups(self, which: Array) -> list[list[int]]:
        if not 1 < np.count_nonzero(which) <= _MOST_CRACKED:
            return singly(which)
        return whole_specimens(self.components, np.flatnonzero(which))


def singly(which: Array) -> list[list[int]]:
    """Return each of the marked components as a group of its own."""
    return [[number] for number in np.flatnonzero(which).tolist()]
