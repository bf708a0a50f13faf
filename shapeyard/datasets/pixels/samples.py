"""An image's values as its file stores them."""

from dataclasses import dataclass

import numpy as np

from shapeyard.ragged import Array

ORIENTATION_TAG = 0x0112


@dataclass(frozen=True)
class Samples:
    """What every decoder gives."""

    #: (height, width), or with grey and alpha, RGB or RGBA last. A masked array lacks data.
    values: Array
    #: (n, 3) colours, or (n, 4) with alpha, where the values are indices.
    palette: Array | None = None
    #: Whether the lowest value is shown as white.
    inverted: bool = False
    lossy: bool = False


def upright(values: Array, orientation: int) -> Array:
    """Turn an image as the orientation tag of TIFF and EXIF asks."""
    if orientation in (5, 6, 7, 8):
        values = np.swapaxes(values, 0, 1)
    down = -1 if orientation in (3, 4, 7, 8) else 1
    across = -1 if orientation in (2, 3, 6, 7) else 1
    return values[::down, ::across]
