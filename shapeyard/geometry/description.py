"""Everything that the papers extract from one mask."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from shapeyard.geometry.contour import Outlines, trace
from shapeyard.geometry.paths import Paths, both_directions, skeleton_paths
from shapeyard.geometry.silhouette import PIXELS, Placement, Silhouette
from shapeyard.geometry.skeleton import STEP_LENGTHS, Skeleton, pruned_skeleton
from shapeyard.parameters import Extraction
from shapeyard.ragged import Array

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Measures(NamedTuple):
    """In the placement's unit. Area and the counts cover the mask; the rest, its largest piece."""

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


@dataclass(frozen=True, eq=False, repr=False)
class Description:
    """One shape. Coordinates are (row, column) in the mask's own pixels."""

    outlines: Outlines
    #: The pruned skeleton, pixel by pixel.
    axis: Skeleton
    #: Each path in one direction, with its pixels and its length.
    routes: Paths
    placement: Placement = PIXELS

    @property
    def contour(self) -> Array:
        """(n, 2) pixels round the largest component, clockwise."""
        return self.outlines.points(0)

    @property
    def chain_code(self) -> Array:
        """(n,) Freeman directions along `contour`."""
        return self.outlines.codes[0]

    @property
    def polygon(self) -> Array:
        """(k, 2) vertices that discrete curve evolution kept."""
        return self.axis.polygon

    @cached_property
    def skeleton(self) -> "nx.MultiGraph":
        """The graph of end and junction nodes."""
        from shapeyard.geometry.graph import skeleton_graph

        return skeleton_graph(self.axis)

    @property
    def paths(self) -> Array:
        """(n·(n − 1), M) normalised radii between every ordered pair of the n ends."""
        return both_directions(self.routes.radii)

    @property
    def measures(self) -> Measures:
        areas, pixel = self.outlines.areas, self.placement.pixel_size
        # A radius reaches the centre of a background pixel, half a pixel past the edge.
        widths = (2 * self.axis.radii - self.axis.spacing) * pixel
        return Measures(
            area=int(areas.sum()) * pixel**2,
            perimeter=float(STEP_LENGTHS[self.chain_code].sum()) * pixel,
            ends=len(self.axis.ends),
            junctions=int(np.count_nonzero(self.axis.degrees > 2)),
            skeleton_length=self.axis.length * pixel,
            mean_width=float(widths.mean()),
            max_width=float(widths.max()),
            holes=int(np.count_nonzero(areas < 0)),
            components=int(np.count_nonzero(areas > 0)),
            specks_dropped=self.outlines.specks_dropped,
            pinholes_filled=self.outlines.pinholes_filled,
        )

    def plot(self, ax: "Axes | None" = None) -> "Figure":
        """Draw the contour, the polygon, the skeleton and the paths, as `shapeyard show` does.

        With ``ax``, only the shape and its skeleton are drawn, into those axes.
        """
        from shapeyard.report.figures.description import plot

        return plot(self, ax)

    def _repr_png_(self) -> bytes:
        from shapeyard.report.figures.description import description_picture

        return description_picture(self)._repr_png_()

    def __repr__(self) -> str:
        steps, ends = len(self.chain_code), len(self.axis.ends)
        return f"<Description: {steps} contour steps, {ends} ends, {len(self.paths)} paths>"


_DEFAULT = Extraction()


def describe(
    mask: ArrayLike, *, vertices: int = _DEFAULT.vertices, samples: int = _DEFAULT.samples
) -> Description:
    """The contour, chain code, pruned skeleton and skeleton paths of a mask.

    ``mask`` is 2-D, and its nonzero pixels are the shape. Curve evolution keeps ``vertices``
    vertices, and each path has ``samples`` radii. Raises `UnusableShapeError` for a blank mask.

    >>> describe([[0, 0, 1, 0, 0],
    ...           [0, 0, 1, 0, 0],
    ...           [1, 1, 1, 1, 1]])
    <Description: 10 contour steps, 3 ends, 6 paths>
    """
    return describe_outlines(trace(mask), Extraction(vertices=vertices, samples=samples))


def describe_silhouette(silhouette: Silhouette, extraction: Extraction) -> Description:
    """Describe a shape that was read from a file, in the coordinates of its whole image."""
    outlines = trace(silhouette.mask)
    outlines = replace(outlines, starts=outlines.starts + np.array(silhouette.origin, np.int32))
    return describe_outlines(outlines, extraction, silhouette.placement)


def describe_outlines(
    outlines: Outlines, extraction: Extraction, placement: Placement = PIXELS
) -> Description:
    skeleton = pruned_skeleton(outlines, extraction.vertices)
    return Description(outlines, skeleton, skeleton_paths(skeleton, extraction.samples), placement)
