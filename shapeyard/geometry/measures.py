"""The numbers that describe a shape in a table. docs/scans.md defines each of them."""

import math
from typing import NamedTuple

import numpy as np

from shapeyard.geometry.contour import Outlines
from shapeyard.geometry.hull import hull_of
from shapeyard.geometry.perimeter import first_moments, outline_length, pixel_edges
from shapeyard.geometry.significant import SignificantSkeleton, significant_skeleton
from shapeyard.geometry.silhouette import PIXELS, Placement


class Measures(NamedTuple):
    """The measures of one shape. Lengths and areas are in the unit of its `Placement`.

    Those of the skeleton describe the largest component. All others describe the whole shape.

    Attributes
    ----------
    area : float
        The area of the shape's pixels, without its holes.
    perimeter : float
        The length of the components' outer outlines.
    ends, junctions : int
        How many the significant skeleton has.
    skeleton_length : float
        The summed length of that skeleton's branches.
    mean_width, max_width : float
        The diameter of the inscribed discs along it. The mean weighs each disc by its diameter.
    holes, components : int
        How many were kept.
    specks_dropped, pinholes_filled : int
        How many components and holes were taken for noise.
    length, width : float
        The largest and the smallest caliper (Feret) diameter.
    solidity : float
        The area as a share of the convex hull's.
    circularity : float
        4π · area / perimeter², at most 1.
    row, column : float
        The centroid, in the image's pixels. For a shape read from an outline, its own y and x.
    touches_frame : bool
        Whether the shape reaches the edge of its image, so that part of it may be missing.
    """

    area: float
    perimeter: float
    ends: int
    junctions: int
    skeleton_length: float
    mean_width: float
    max_width: float
    holes: int
    components: int
    specks_dropped: int
    pinholes_filled: int
    length: float
    width: float
    solidity: float
    circularity: float
    row: float
    column: float
    touches_frame: bool


def measure(
    outlines: Outlines, placement: Placement = PIXELS, skeleton: SignificantSkeleton | None = None
) -> Measures:
    """Measure a traced shape. Pass its ``skeleton`` if that is at hand, to save finding it."""
    skeleton = skeleton or significant_skeleton(outlines)
    areas, size = outlines.areas.tolist(), placement.pixel_size
    perimeter = row_sum = column_sum = 0.0
    outer = []
    for outline, code in enumerate(outlines.codes):
        edges = pixel_edges(outlines.starts[outline], code)
        rows, columns = first_moments(*edges)
        row_sum, column_sum = row_sum + rows, column_sum + columns
        if areas[outline] > 0:
            perimeter += outline_length(*edges)
            outer.append(outlines.points(outline))
    area, hull, widths = sum(areas), hull_of(np.concatenate(outer)), skeleton.widths
    return Measures(
        area=area * size**2,
        perimeter=perimeter * size,
        ends=skeleton.branches.ends,
        junctions=skeleton.branches.junctions,
        skeleton_length=float(skeleton.lengths.sum()) * size,
        # The weights keep the tapering ends, which hold little of the shape, from counting much.
        mean_width=float(widths @ widths / widths.sum()) * size,
        max_width=float(widths.max()) * size,
        holes=len(areas) - len(outer),
        components=len(outer),
        specks_dropped=outlines.specks_dropped,
        pinholes_filled=outlines.pinholes_filled,
        length=hull.length * size,
        width=hull.width * size,
        solidity=area / hull.area,
        circularity=min(4 * math.pi * area / perimeter**2, 1.0),
        row=placement.y + row_sum / area * placement.y_step,
        column=placement.x + column_sum / area * placement.x_step,
        touches_frame=outlines.touches_frame,
    )
