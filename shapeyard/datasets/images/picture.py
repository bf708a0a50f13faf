"""The former place of `PICTURE_MARK`."""

from shapeyard.datasets.pixels.raster import PICTURE_MARK

__all__ = ["PICTURE_MARK"]
