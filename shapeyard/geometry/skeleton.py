"""The skeleton of the skeleton-paths paper, with a branch to each of a fixed number of vertices."""

from dataclasses import dataclass

import numpy as np

from shapeyard.geometry.branches import Branches, split_into_branches
from shapeyard.geometry.contour import Outlines
from shapeyard.geometry.evolution import convex, evolve
from shapeyard.geometry.medial_axis import grid_of, medial_axis
from shapeyard.ragged import Array


@dataclass(frozen=True, eq=False)
class PaperSkeleton:
    """A connected set of pixels, one pixel thin, with one loop for each hole."""

    #: (n, 2) pixels in reading order.
    points: Array
    #: (n,) radius of the maximal disc: the distance to the nearest background pixel.
    radii: Array
    #: (n, 8) the linked pixel in each Freeman direction, or -1.
    links: Array
    #: The pixels with one link, clockwise along the contour.
    ends: Array
    #: (k, 2) the vertices that curve evolution kept.
    polygon: Array
    #: The mean distance to the background over the whole component: eq. 2's denominator.
    mean_distance: float
    #: Image pixels from one skeleton pixel to the next.
    spacing: int = 1

    def branches(self) -> Branches:
        """Return the stretches between the ends and the junctions."""
        return split_into_branches(self.points, self.radii, self.links, self.ends)


def pruned_skeleton(outlines: Outlines, vertices: int) -> PaperSkeleton:
    """Return the largest component's skeleton, with a branch to each convex vertex that is kept.

    Discrete curve evolution keeps ``vertices`` vertices of the outer contour.
    """
    grid = grid_of(outlines)
    contour = grid.chains[0]
    kept = evolve(contour, vertices)
    axis = medial_axis(grid, kept[convex(contour, kept)])
    has_one_link = (axis.degrees == 1).nonzero()[0]
    ends = dict(zip(axis.pixels[has_one_link].tolist(), has_one_link.tolist(), strict=True))
    clockwise = [ends.pop(tip) for tip in axis.tips.tolist() if tip in ends]
    area = int(np.count_nonzero(grid.canvas.mask))
    return PaperSkeleton(
        points=grid.in_image(grid.canvas.points(axis.pixels)),
        radii=axis.distances.ravel()[axis.pixels] * grid.spacing,
        links=axis.links,
        ends=np.array([*clockwise, *ends.values()], np.int64),
        polygon=grid.in_image(contour.take(kept, axis=0)),
        mean_distance=float(axis.distances.sum()) / area * grid.spacing,
        spacing=grid.spacing,
    )
