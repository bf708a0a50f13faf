"""Calling each kernel of the cutting once, which compiles it or loads it from Numba's cache."""

import numpy as np

from shapeyard.datasets.decode import cut_raster
from shapeyard.datasets.objects.options import Cutting, Objects
from shapeyard.datasets.options import Decoding
from shapeyard.datasets.pixels.raster import Raster


def warm_up(separate: bool) -> None:
    """Cut a tiny photograph. Without ``separate``, SciPy need not be loaded."""
    pixels = (np.arange(48 * 48).reshape(48, 48) % 3).astype(np.uint8)
    pixels[8:20, 8:20], pixels[18:30, 18:30], pixels[34:44, 8:20] = 200, 200, 60
    cutting = Cutting(objects=Objects.EACH, separate=separate)
    cut_raster(Raster([pixels], lossy=True), Decoding(cutting=cutting))
