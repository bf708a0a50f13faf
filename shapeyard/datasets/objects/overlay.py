"""The outlines of an image's shapes, drawn on that image."""

import io
import math

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from shapeyard.datasets.objects.cutting import CutShape
from shapeyard.datasets.pixels.grid import bounding_box
from shapeyard.datasets.pixels.raster import Raster
from shapeyard.datasets.pixels.tones import in_eight_bits
from shapeyard.errors import UnusableShapeError
from shapeyard.geometry.contour import trace
from shapeyard.ragged import Array

#: Specimens are seldom magenta. Those that the frame cuts are drawn in orange.
_WHOLE, _AT_FRAME = (255, 0, 200), (255, 140, 0)
_CLOSE_UP_SIDE, _CLOSE_UP_MARGIN = 220, 0.2


def overlay(raster: Raster, shapes: list[CutShape]) -> Image.Image:
    """Return an image at its own size, with each shape's outlines and number on it."""
    picture = _in_colour(raster.planes)
    pen, fonts = ImageDraw.Draw(picture), {}
    sizes = [math.sqrt(np.count_nonzero(shape.silhouette.mask)) for shape in shapes]
    width = max(1, round(min(max(picture.size) / 900, float(np.median(sizes)) / 30)))
    for shape in shapes:
        _outline(pen, shape, (0, 0), 1.0, width)
    for shape, size in zip(shapes, sizes, strict=True):
        if shape.item:
            height = max(9, round(min(size / 2.5, max(picture.size) / 40)))
            if height not in fonts:
                fonts[height] = ImageFont.load_default(height)
            mask, (top, left) = shape.silhouette.mask, shape.silhouette.origin
            # A number would hide a small object, and so it stands beside it.
            is_small = size < 2 * height
            place = left + mask.shape[1] / (1 if is_small else 2), top + len(mask) / 2
            anchor, edge = "lm" if is_small else "mm", max(1, height // 10)
            pen.text(
                place, shape.item, "white", fonts[height], anchor, stroke_width=edge, stroke_fill=0
            )
    return picture


def close_up(raster: Raster, shape: CutShape) -> bytes:
    """Return a small JPEG of one shape and its surroundings, with its outlines."""
    box, (top, left) = bounding_box(shape.silhouette.mask), shape.silhouette.origin
    margin = math.ceil(_CLOSE_UP_MARGIN * max(side.stop - side.start for side in box)) + 4
    rows = slice(max(top + box[0].start - margin, 0), top + box[0].stop + margin)
    columns = slice(max(left + box[1].start - margin, 0), left + box[1].stop + margin)
    picture = _in_colour([plane[rows, columns] for plane in raster.planes])
    scale = _CLOSE_UP_SIDE / max(picture.size)
    width, height = (max(1, round(side * scale)) for side in picture.size)
    picture = picture.resize((width, height), Image.Resampling.BILINEAR)
    _outline(ImageDraw.Draw(picture), shape, (rows.start, columns.start), scale, 1)
    jpeg = io.BytesIO()
    picture.save(jpeg, "JPEG", quality=80, subsampling=0)
    return jpeg.getvalue()


def _in_colour(planes: list[Array]) -> Image.Image:
    if planes[0].dtype != np.uint8 or (len(planes) == 1 and planes[0].max() < 64):
        try:
            planes = in_eight_bits(planes)
        except UnusableShapeError:  # It has one value, and its shape is its opacity.
            planes = [np.zeros(planes[0].shape, np.uint8)]
    bands = [Image.fromarray(np.ascontiguousarray(plane)) for plane in planes]
    return Image.merge("RGB", (bands * 3)[:3])


def _outline(
    pen: ImageDraw.ImageDraw, shape: CutShape, corner: tuple[int, int], scale: float, width: int
) -> None:
    silhouette = shape.silhouette
    outlines = trace(silhouette.mask, silhouette.origin, silhouette.image_size)
    colour = _AT_FRAME if outlines.touches_frame or silhouette.touches_frame else _WHOLE
    for outline in range(len(outlines)):
        points = ((outlines.points(outline) - corner + 0.5) * scale)[:, ::-1]
        pen.line(np.vstack([points, points[:1]]).ravel().tolist(), colour, width)
