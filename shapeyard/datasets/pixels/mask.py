"""A picture's one shape."""

import numpy as np

from shapeyard.datasets.options import Decoding, Foreground
from shapeyard.datasets.pixels.edge import drawing_within_edge
from shapeyard.datasets.pixels.grid import bounding_box, is_rectangle, solid, varies
from shapeyard.datasets.pixels.label_images import Likeness, as_label_image
from shapeyard.datasets.pixels.polarity import clear_foreground, fits_the_set, foreground
from shapeyard.datasets.pixels.raster import Raster
from shapeyard.datasets.pixels.threshold import lighter_side
from shapeyard.errors import UnusableShapeError
from shapeyard.ragged import Array


def mask_of(raster: Raster, decoding: Decoding) -> tuple[Array, tuple[int, int]]:
    """The mask, and its origin in the raster."""
    if found := as_label_image(raster):
        if decoding.merge_instances:
            return found.regions.foreground, (0, 0)
        if found.likeness is not Likeness.APART:
            raise UnusableShapeError(
                f"it looks like a label image of {len(found.regions.labels)} shapes; "
                "pass --instances yes, or --instances no to read it as one"
            )
    if raster.doubt and decoding.foreground is Foreground.AUTO:
        raise UnusableShapeError(raster.doubt)
    planes, origin = raster.planes, (0, 0)
    if raster.alpha is not None and is_cut_out(raster):
        opaque = lighter_side([raster.alpha])
        rows, columns = bounding_box(opaque)
        inside = opaque[rows, columns]
        # An opaque sheet with a drawing on it, in a transparent margin, is not itself the shape.
        is_sheet = min(inside.shape) > 2 and is_rectangle(inside)
        if not is_sheet or not any(varies(plane[opaque]) for plane in planes):
            # Editors also make a mask's white transparent, whichever side that is.
            stencil = clear_foreground(opaque) is Foreground.DARK
            return (~opaque if stencil else opaque), origin
        planes = [_extended(plane[rows, columns], inside) for plane in planes]
        origin = rows.start, columns.start
    light = lighter_side(planes)
    drawing = drawing_within_edge(planes, light)
    if drawing and fits_the_set(drawing, decoding):
        return drawing.mask, (origin[0] + drawing.origin[0], origin[1] + drawing.origin[1])
    return (light if foreground(light, decoding) is Foreground.LIGHT else ~light), origin


def is_cut_out(raster: Raster) -> bool:
    """Whether part of the picture is transparent, and part is not."""
    return raster.alpha is not None and bool(raster.alpha.min() < raster.alpha.max() / 2)


def _extended(plane: Array, sheet: Array) -> Array:
    """The tone of the sheet's rim, carried on to the corners of the box."""
    rim = sheet & ~np.pad(solid(sheet), 1)
    return np.where(sheet, plane, np.quantile(plane[rim], 0.5, method="lower"))
