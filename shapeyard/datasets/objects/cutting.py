"""From the foreground of an image to its shapes."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from shapeyard.datasets.objects.counting import Count
from shapeyard.datasets.objects.inventory import CARD, SPECK, Inventory, singly
from shapeyard.datasets.objects.options import Objects
from shapeyard.datasets.objects.order import reading_order
from shapeyard.datasets.objects.separating import separated
from shapeyard.datasets.options import Decoding
from shapeyard.datasets.pixels.foreground_mask import ForegroundMask
from shapeyard.datasets.pixels.raster import Raster
from shapeyard.errors import UnusableShapeError
from shapeyard.geometry.silhouette import Silhouette
from shapeyard.ragged import Array

MAX_OBJECTS = 200_000


class CutShape(NamedTuple):
    """One of the shapes that an input gave."""

    #: Its number in reading order, from 1, and "" where the input is one shape.
    item: str
    silhouette: Silhouette
    #: Whether it was parted from an object that it touched.
    parted: bool = False

    def item_within(self, item: str) -> str:
        """Return its full item, given that of the page or the slice that it was cut from."""
        return "_".join(filter(None, (item, self.item)))


@dataclass(frozen=True)
class Cut:
    """The shapes of one input, and what else was in it."""

    shapes: list[CutShape]
    #: How many specks, strips, scale bars and cards were left out.
    left_out: Counter[str] = field(default_factory=Counter)
    #: What stood out from the ground, and the image. Both are None for an input without pixels.
    shown: ForegroundMask | None = None
    raster: Raster | None = None


def cut(shown: ForegroundMask, decoding: Decoding) -> Cut:
    """Return the shapes in a foreground mask, as ``decoding.cutting`` asks.

    Raises `UnusableShapeError` where it is unclear whether that is one shape or several.
    """
    inventory, cutting = Inventory(shown, decoding), decoding.cutting
    if cutting.objects is Objects.ONE:
        return _whole(inventory)
    if cutting.objects is Objects.LARGEST:
        return _largest(inventory, bool(cutting.separate))
    if cutting.objects is Objects.EACH or cutting.separate:
        return _each(inventory, singly(inventory.objects), bool(cutting.separate))
    if inventory.count is Count.SEVERAL or (decoding.sheets and inventory.count is not Count.ONE):
        return _each(inventory, inventory.specimens + singly(inventory.cards), separate=False)
    if inventory.count is Count.UNCLEAR and not decoding.in_pieces:
        raise UnusableShapeError(
            f"it could hold {len(inventory.specimens):,} objects (pass --objects each) "
            "or one shape in pieces (pass --objects one)"
        )
    return _whole(inventory, item="1" if decoding.sheets else "")


def _whole(inventory: Inventory, item: str = "") -> Cut:
    shown, mask, left_out = inventory.shown, inventory.shown.mask, +inventory.left_out
    if len(inventory.components) > 1:
        pieces = inventory.pieces
        specks = int(np.count_nonzero(inventory.kept & ~inventory.cards & ~pieces))
        left_out += Counter({SPECK: specks, CARD: int(inventory.cards.sum())})
        mask = mask if pieces.all() else inventory.components.mask_of(pieces)
    silhouette = Silhouette(
        mask,
        shown.origin,
        touches_frame=len(shown.beside_strips) > 0 and bool(mask[*shown.beside_strips.T].any()),
        specks_dropped=left_out[SPECK],
    )
    return Cut([CutShape(item, silhouette)], left_out, shown)


def _largest(inventory: Inventory, separate: bool) -> Cut:
    shapes = _shapes(inventory, inventory.specimens, separate)
    largest = max(shapes, key=lambda shape: np.count_nonzero(shape.silhouette.mask))
    cards = Counter({CARD: int(inventory.cards.sum())})
    return Cut([largest], _with_dust(inventory) + cards, inventory.shown)


def _each(inventory: Inventory, groups: list[list[int]], separate: bool) -> Cut:
    shapes = _shapes(inventory, groups, separate)
    starts = np.array([shape.silhouette.origin for shape in shapes]).clip(0)
    boxes = np.hstack([starts, starts + [shape.silhouette.mask.shape for shape in shapes]])
    numbered = [
        shapes[place]._replace(item=str(number))
        for number, place in enumerate(reading_order(boxes), 1)
    ]
    return Cut(numbered, _with_dust(inventory), inventory.shown)


def _with_dust(inventory: Inventory) -> Counter[str]:
    specks = int(np.count_nonzero(inventory.kept & ~inventory.objects))
    return inventory.left_out + Counter({SPECK: specks})


def _shapes(inventory: Inventory, groups: list[list[int]], separate: bool) -> list[CutShape]:
    """Cut out each group of components, or with ``separate`` each rounded part of it."""
    if len(groups) > MAX_OBJECTS:
        raise UnusableShapeError(
            f"{len(groups):,} objects are over the limit of {MAX_OBJECTS:,} an image; "
            "pass a larger --min-area"
        )
    shown, components = inventory.shown, inventory.components
    (down, across), (height, width) = shown.origin, shown.mask.shape
    beside_strips = set(components.at(shown.beside_strips @ (width, 1)).tolist())
    shapes = []
    for group in groups:
        parts = _parts(inventory, group) if separate else [components.cut_out(*group)]
        for mask, (top, left) in parts:
            silhouette = Silhouette(
                mask,
                (top + down, left + across),
                image_size=(height + down, width + across),
                touches_frame=not beside_strips.isdisjoint(group),
            )
            shapes.append(CutShape("", silhouette, parted=len(parts) > 1))
    return shapes


def _parts(inventory: Inventory, group: list[int]) -> list[tuple[Array, tuple[int, int]]]:
    whole, (top, left) = inventory.components.cut_out(*group)
    # The pale centres that were filled are no seams.
    contrast = None if inventory.is_filled else inventory.shown.contrast
    if contrast is not None:
        contrast = contrast[top : top + len(whole), left : left + whole.shape[1]]
    parts = separated(whole, contrast, inventory.least_area)
    return [(mask, (top + row, left + column)) for mask, (row, column) in parts]
