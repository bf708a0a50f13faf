"""Instance label images: one shape for each pixel value."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shapeyard.datasets.images.grid import border, solid
from shapeyard.datasets.images.picture import Picture
from shapeyard.datasets.images.threshold import TONE_CONTRAST
from shapeyard.ragged import Array

#: Of a label image's values, this share have an inside. Anti-aliasing and noise have none.
_SOLID_SHARE = 0.75
#: Regions in arbitrary tones have this share of their outlines on the ground, unlike the parts
#: of one object. From `_MANY` colours on, two thirds will do.
_APART_SHARE, _MANY = 0.9, 6


@dataclass(frozen=True)
class Regions:
    """A picture read as whole numbers."""

    values: Array
    #: Whether the values are plain numbers, and not colours or palette indices.
    grey: bool

    @cached_property
    def _runs(self) -> tuple[Array, Array, Array]:
        """The value, first and last flat position of every run within a row, in raster order."""
        starts = np.ones(self.values.shape, bool)
        np.not_equal(self.values[:, 1:], self.values[:, :-1], out=starts[:, 1:])
        first = np.flatnonzero(starts)
        return self.values.ravel()[first], first, np.append(first[1:], self.values.size) - 1

    @cached_property
    def _distinct(self) -> Array:
        return np.unique(self._runs[0])

    @cached_property
    def numbered(self) -> bool:
        """Whether the values count up from a ground of 0, and stay short of any white."""
        low, high = int(self._distinct[0]), int(self._distinct[-1])
        if not self.grey or low != 0:
            return False
        return high < 64 or high < min(2 * len(self._distinct), 250) or 255 < high < 2**15

    @cached_property
    def ground(self) -> int:
        if self.numbered:
            return 0
        values, counts = np.unique(border(self.values), return_counts=True)
        return int(values[counts.argmax()])

    @cached_property
    def labels(self) -> list[int]:
        return [value for value in self._distinct.tolist() if value != self.ground]

    def look_like_instances(self) -> bool:
        """Whether there are several flat regions that are numbered, or that lie apart."""
        changes = np.count_nonzero(self.values[:, 1:] != self.values[:, :-1])
        if changes > self.values.size / 3 or len(self.labels) < 2:
            return False
        inner = self.values[1:-1, 1:-1]
        cores = np.unique(inner[solid(self.values) & (inner != self.ground)])
        if len(cores) < max(2, _SOLID_SHARE * len(self.labels)):
            return False
        return self.numbered or (self._lie_apart() and not self._nearly_two_tones())

    def _nearly_two_tones(self) -> bool:
        """A black and white mask in which an editor left a patch of a slightly different tone."""
        tones = self._distinct
        if not self.grey or len(tones) > 3 or not 240 <= tones[-1] <= 255:
            return False
        return bool(np.diff(tones).min() < TONE_CONTRAST)

    def _lie_apart(self) -> bool:
        outlines = on_ground = 0
        for plane in (self.values, self.values.T):
            empty = plane == self.ground
            outlines += int(np.count_nonzero(plane[1:] != plane[:-1]))
            on_ground += int(np.count_nonzero(empty[1:] != empty[:-1]))
        crowd = not self.grey and len(self.labels) >= _MANY
        return on_ground >= (2 / 3 if crowd else _APART_SHARE) * outlines

    @cached_property
    def _boxes(self) -> Array:
        """Top, left, bottom and right of every distinct value, in one pass however many."""
        values, first, last = self._runs
        order = np.argsort(values, kind="stable")
        starts = np.searchsorted(values[order], self._distinct)
        width = self.values.shape[1]
        low = np.minimum.reduceat(np.column_stack(np.divmod(first[order], width)), starts)
        high = np.maximum.reduceat(np.column_stack(np.divmod(last[order], width)), starts)
        return np.hstack([low, high + 1])

    def cut_out(self, label: int) -> tuple[Array, tuple[int, int]]:
        """One region's mask, and its origin."""
        top, left, bottom, right = self._boxes[np.searchsorted(self._distinct, label)].tolist()
        return self.values[top:bottom, left:right] == label, (top, left)


def regions_of(picture: Picture) -> Regions | None:
    """None where the pixels are not exact whole numbers."""
    if picture.lossy:
        return None
    if picture.indices is not None:
        return Regions(picture.indices, grey=False)
    plane = picture.planes[0]
    if len(picture.planes) == 3:
        if plane.dtype != np.uint8:
            return None
        # The numbering of COCO's panoptic images.
        packed = plane.astype(np.uint32)
        for shift, other in zip((8, 16), picture.planes[1:], strict=True):
            packed |= np.left_shift(other, shift, dtype=np.uint32)
        return Regions(packed, grey=False)
    if plane.dtype.kind in "iu":
        return Regions(plane, grey=True)
    whole = plane.astype(np.int32)
    return Regions(whole, grey=True) if np.array_equal(whole, plane) else None


def instances_in(picture: Picture) -> Regions | None:
    """The regions of what looks like an instance label image, and None for any other."""
    plane = picture.planes[0]
    if len(picture.planes) == 1 and not picture.lossy:
        # Most masks have two values, and leave here at little cost.
        extremes = (np.count_nonzero(plane == value) for value in (plane.min(), plane.max()))
        if sum(extremes) >= plane.size:
            return None
    regions = regions_of(picture)
    return regions if regions and regions.look_like_instances() else None


def numbered_instances_in(picture: Picture) -> Regions | None:
    """Only the kind that a threshold would cut through. Quick to refuse any ordinary picture."""
    if len(picture.planes) > 1 or picture.planes[0].max() in (255, 65535):
        return None
    regions = instances_in(picture)
    return regions if regions and regions.numbered else None
