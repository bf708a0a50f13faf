"""What stands out from an image's ground, before it is told into shapes."""

from typing import NamedTuple

import numpy as np

from shapeyard.datasets.options import Foreground
from shapeyard.ragged import Array


class ForegroundMask(NamedTuple):
    """All that stands out from the ground: objects, dust and scale bars alike."""

    mask: Array
    #: The row and column of ``mask[0, 0]`` in the image.
    origin: tuple[int, int] = (0, 0)
    #: For a photograph, the 8-bit distance of each pixel from the ground. None for a mask.
    contrast: Array | None = None
    #: For a photograph, whether its objects are mostly lighter or darker than the ground.
    side: Foreground = Foreground.AUTO
    #: How many scanner's strips were cleared, and the (n, 2) pixels of the mask that touched them.
    strips: int = 0
    beside_strips: Array = np.empty((0, 2), int)
