"""A raster read as whole numbers, each of which marks one region."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shapeyard.datasets.limits import MAX_PIXELS
from shapeyard.datasets.pixels.grid import border
from shapeyard.datasets.pixels.raster import Raster
from shapeyard.errors import UnusableShapeError
from shapeyard.ragged import Array

#: Stands for the pixels that are transparent or hold no data.
NOTHING = -(2**31)
_WHITES = (255, 2**16 - 1, 2**24 - 1)
#: Each region is cut out with its bounding box, so scattered regions multiply an image's size.
_MAX_BOX_PIXELS = 4 * MAX_PIXELS


@dataclass(frozen=True)
class Regions:
    values: Array
    #: Whether the values are numbers that a program chose, and not colours or their indices.
    are_numbers: bool

    @cached_property
    def runs(self) -> tuple[Array, Array, Array]:
        """The value, first and last flat position of every run within a row, in raster order."""
        starts = np.ones(self.values.shape, bool)
        np.not_equal(self.values[:, 1:], self.values[:, :-1], out=starts[:, 1:])
        first = np.flatnonzero(starts)
        return self.values.ravel()[first], first, np.append(first[1:], self.values.size) - 1

    @cached_property
    def distinct(self) -> Array:
        return np.unique(self.runs[0])

    @cached_property
    def areas(self) -> Array:
        """The number of pixels of every distinct value."""
        values, first, last = self.runs
        return np.bincount(np.searchsorted(self.distinct, values), last - first + 1)

    @cached_property
    def ground(self) -> int | None:
        """The value that marks no shape. A sheet of cells that fills its image has none."""
        distinct = self.distinct.tolist()
        if distinct[0] == NOTHING:
            return 0 if 0 in distinct and not self._counts_from_zero() else NOTHING
        values, counts = np.unique(border(self.values), return_counts=True)
        outer, share = int(values[counts.argmax()]), counts.max() / counts.sum()
        if 0 in distinct:
            has_ids = self.are_numbers and distinct[-1] not in _WHITES
            return 0 if has_ids or share <= 0.5 else outer
        spans = self.box(outer) == (0, 0, *self.values.shape)
        is_extreme = not self.are_numbers or outer in (distinct[0], distinct[-1])
        return outer if len(distinct) < 3 or (is_extreme and (share > 0.5 or spans)) else None

    def _counts_from_zero(self) -> bool:
        """Tell whether 0 is one more region on a ground of -1, and no ground itself."""
        others = self.areas[self.distinct > 0]
        return len(others) > 1 and bool(self.areas[self.distinct == 0][0] <= 2 * others.max())

    @cached_property
    def labels(self) -> list[int]:
        return [value for value in self.distinct.tolist() if value not in (self.ground, NOTHING)]

    @property
    def foreground(self) -> Array:
        """Where any region lies."""
        mask: Array = ~np.isin(
            self.values, [NOTHING, NOTHING if self.ground is None else self.ground]
        )
        return mask

    @cached_property
    def boxes(self) -> Array:
        """Top, left, bottom and right of every distinct value, in one pass however many."""
        values, first, last = self.runs
        order = np.argsort(values, kind="stable")
        starts = np.searchsorted(values[order], self.distinct)
        width = self.values.shape[1]
        low = np.minimum.reduceat(np.column_stack(np.divmod(first[order], width)), starts)
        high = np.maximum.reduceat(np.column_stack(np.divmod(last[order], width)), starts)
        return np.hstack([low, high + 1])

    def box(self, value: int) -> tuple[int, ...]:
        return tuple(self.boxes[np.searchsorted(self.distinct, value)].tolist())

    def cut_out(self, value: int) -> tuple[Array, tuple[int, int]]:
        """Return one region's mask, and its origin."""
        top, left, bottom, right = self.box(value)
        return self.values[top:bottom, left:right] == value, (top, left)

    def check_size(self) -> None:
        if (self.boxes[:, 2:] - self.boxes[:, :2]).prod(axis=1).sum() > _MAX_BOX_PIXELS:
            raise UnusableShapeError(
                f"its {len(self.distinct):,} values are scattered: their bounding boxes are over "
                f"the limit of {_MAX_BOX_PIXELS:,} pixels"
            )

    def pieces(self, inside: Array) -> Regions:
        """Return the connected pieces of each value within a mask, from 1 in reading order."""
        from skimage.measure import label

        ranks = (np.searchsorted(self.distinct, self.values) + 1).astype(np.int32)
        return Regions(label(ranks * inside, connectivity=2).astype(np.int32), are_numbers=True)


def regions_of(raster: Raster) -> Regions | None:
    """Return None where the pixels are not exact."""
    if raster.lossy:
        return None
    hidden = raster.missing
    if raster.alpha is not None and (clear := raster.alpha < raster.alpha.max() / 2).any():
        hidden = clear
    values, are_numbers = raster.numbers, True
    if values is None:
        if raster.planes[0].dtype.kind != "u" or raster.planes[0].itemsize > 2:
            return None
        values, are_numbers = packed_colours(raster.planes), False
    elif raster.palette is not None:
        are_numbers = _is_lookup_table(raster.palette, values)
    elif values.dtype.kind == "f":
        measured = values if hidden is None else np.where(hidden, 0, values)
        values = measured.astype(np.int64)
        if not np.array_equal(values, measured):
            # Labels that were scaled to lie between 0 and 1 are numbered in their order.
            values, are_numbers = np.searchsorted(np.unique(measured), measured), False
    if hidden is not None:
        values = np.where(hidden, np.int64(NOTHING), values.astype(np.int64))
    return Regions(values, are_numbers)


def packed_colours(planes: list[Array]) -> Array:
    """Return red + 256 green + 65536 blue, as COCO's panoptic images number their regions."""
    bits = 8 * planes[0].itemsize
    packed: Array = planes[0].astype(np.int32 if bits == 8 else np.int64)
    for shift, plane in zip((bits, 2 * bits), planes[1:], strict=True):
        packed |= np.left_shift(plane, shift, dtype=packed.dtype)
    return packed


def packed_colour(channels: Iterable[int]) -> int:
    """Return the number that `packed_colours` gives one 8-bit colour."""
    red, green, blue = channels
    return red + (green << 8) + (blue << 16)


def _is_lookup_table(palette: Array, indices: Array) -> bool:
    """Tell whether a palette only displays numbers, where a drawing's holds just its colours."""
    used = int(indices.max()) + 1
    colours = packed_colours(list(palette.T))
    if len(np.unique(colours[:used])) < used:
        return used == len(np.unique(indices))
    if np.array_equal(palette[:used].T, np.tile(np.arange(used), (3, 1))):
        return True
    return len(np.unique(colours)) > 2 * used and used < 2 * len(np.unique(indices))
