"""Filling the inside of hatched drawings and pale-centred cells."""

import numpy as np

from shapeyard.datasets.pixels.grid import dilated
from shapeyard.geometry.components import holes_of
from shapeyard.ragged import Array

#: A line may have gaps of twice this share of the image's shorter side, and of two pixels.
_GAP_SHARE = 1 / 600


def without_holes(mask: Array) -> Array:
    """Return a mask with its holes filled."""
    return np.asarray(mask | holes_of(mask))


def filled(mask: Array) -> Array:
    """Return a mask with all that its lines enclose, even where those have small gaps."""
    reach = max(1, round(_GAP_SHARE * min(mask.shape)))
    inside = dilated(holes_of(dilated(mask, reach)), reach + 1)
    return without_holes(mask | inside)
