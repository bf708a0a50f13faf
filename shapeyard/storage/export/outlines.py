"""Stored shapes and prototypes as polygons, in the coordinates of the files that they came from."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from skimage.measure import find_contours

from shapeyard import texts
from shapeyard.datasets.outlines.polygons import OWN_UNITS, nesting
from shapeyard.geometry.contour import Outlines
from shapeyard.geometry.drawing import draw
from shapeyard.geometry.silhouette import Placement
from shapeyard.learning.prototypes import pictures
from shapeyard.learning.prototypes.classifier import PrototypeModel
from shapeyard.ragged import Array
from shapeyard.storage.export.sources import batches
from shapeyard.storage.shapes import ShapeFile

#: A prototype's points are about 1 from its centre. This sets their decimals.
_PROTOTYPE_STEP = 0.001


@dataclass(frozen=True, eq=False)
class PlacedOutline:
    """One shape as the coordinate formats write it."""

    #: What is known of it, such as its source and its label.
    properties: dict[str, str]
    #: For each part, its outer ring and then its holes: (n, 2) x and y, not closed by a repeat.
    polygons: list[list[Array]]
    placement: Placement

    @property
    def y_down(self) -> bool:
        return self.placement.y_step > 0

    @property
    def scale(self) -> float:
        """The length of one step of y, in the placement's unit."""
        return float(f"{self.placement.pixel_size / abs(self.placement.y_step):.12g}")

    def rounded(self, ring: Array) -> list[list[float]]:
        """Round points to a hundredth of the pixels that the shape was described in."""
        decimals = 2 - math.floor(math.log10(abs(self.placement.y_step)))
        points: list[list[float]] = (np.round(ring, decimals) + 0.0).tolist()  # -0.0 becomes 0.0.
        return points


def shape_outlines(shapes: ShapeFile) -> Iterator[PlacedOutline]:
    names, described = shapes.names, shapes.descriptors
    for batch in batches(shapes):
        rows = range(len(shapes))[batch]
        drawings = described.drawings.take(rows)
        headings = ("source", "item", "label", "group")
        columns = [texts.decode(getattr(names, heading)[batch]) for heading in headings]
        numbers, units = described.placements[batch].tolist(), texts.decode(described.units[batch])
        for row, cells in enumerate(zip(*columns, strict=True)):
            x, y, x_step, y_step, pixel_size = numbers[row]
            rings = _edges(drawings.outlines(row))
            polygons = [
                [rings[ring] * (x_step, y_step) + (x, y) for ring in polygon]
                for polygon in nesting(rings)
            ]
            placement = Placement(x, y, x_step, y_step, pixel_size, units[row])
            yield PlacedOutline(dict(zip(headings, cells, strict=True)), polygons, placement)


def prototype_outlines(model: PrototypeModel, classes: Array) -> Iterator[PlacedOutline]:
    """Yield prototypes centred on the origin, at a root-mean-square radius of 1, with y up."""
    names, step = texts.decode(classes), _PROTOTYPE_STEP
    placement = Placement(0, 0, step, -step, step, OWN_UNITS)
    for row, members in enumerate(model.prototypes.members.lengths.tolist()):
        points = pictures.outline(model, row).points[:-1, ::-1] * (1, -1)
        properties = {"label": names[model.labels[row]], "members": str(members)}
        yield PlacedOutline(properties, [[points]], placement)


def _edges(outlines: Outlines) -> list[Array]:
    """Return (column, row) rings between the shape's pixels and the ground, largest first.

    A ring through the pixels' centres would lose half a pixel all round, and thin strokes whole.
    """
    canvas, rings = draw(outlines), []
    for closed in find_contours(canvas.mask, 0.5, fully_connected="high"):
        steps = np.diff(closed, axis=0)
        corners = closed[:-1][(steps != np.roll(steps, 1, axis=0)).any(axis=1)]
        rings.append((corners + canvas.origin)[:, ::-1])
    return sorted(rings, key=lambda ring: -abs(signed_area(ring)))


def signed_area(ring: Array) -> float:
    """Return a ring's area, which is positive if it runs from the x axis towards the y axis."""
    x, y = (ring - ring[0]).T
    return float(x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2
