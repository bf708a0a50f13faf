"""Everything that is extracted from one mask."""

# `inspect.signature` would otherwise evaluate the names that only the type checker imports.
from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from shapeyard.geometry.contour import Outlines, trace
from shapeyard.geometry.measures import Measures, measure
from shapeyard.geometry.paths import Paths, both_directions, skeleton_paths
from shapeyard.geometry.significant import SignificantSkeleton, significant_skeleton
from shapeyard.geometry.silhouette import PIXELS, Placement, Silhouette
from shapeyard.geometry.skeleton import PaperSkeleton, pruned_skeleton
from shapeyard.parameters import Extraction
from shapeyard.ragged import Array

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Description:
    """One shape, as `describe` returns it. Coordinates are (row, column) in its image's pixels.

    A shape has two skeletons. `skeleton` keeps the significant branches, and is the one that is
    measured. `paper_skeleton` has a branch to each convex vertex of `polygon`, as in the
    skeleton-paths paper, and `paths` run along it. Each is found when it is first needed.

    Attributes
    ----------
    outlines : Outlines
        The chain code round each component and each hole.
    extraction : Extraction
        The numbers of vertices and of samples that it is described with.
    placement : Placement
        How its pixels map to its file's coordinates and unit.
    """

    outlines: Outlines
    extraction: Extraction
    placement: Placement = PIXELS

    @cached_property
    def axis(self) -> PaperSkeleton:
        """The paper's skeleton, pixel by pixel."""
        return pruned_skeleton(self.outlines, self.extraction.vertices)

    @cached_property
    def routes(self) -> Paths:
        """Each path in one direction, with its pixels and its length."""
        return skeleton_paths(self.axis, self.extraction.samples)

    @property
    def contour(self) -> Array:
        """The (n, 2) pixels round the largest component, clockwise."""
        return self.outlines.points(0)

    @property
    def chain_code(self) -> Array:
        """The (n,) Freeman directions along `contour`."""
        return self.outlines.codes[0]

    @property
    def polygon(self) -> Array:
        """The (k, 2) vertices that discrete curve evolution kept."""
        return self.axis.polygon

    @cached_property
    def significant(self) -> SignificantSkeleton:
        """The significant skeleton, as arrays."""
        return significant_skeleton(self.outlines)

    @cached_property
    def skeleton(self) -> nx.MultiGraph:
        """The significant skeleton, as a graph of end and junction nodes."""
        from shapeyard.geometry.graph import skeleton_graph

        return skeleton_graph(self.significant.branches, self.significant.lengths)

    @cached_property
    def paper_skeleton(self) -> nx.MultiGraph:
        """The paper's skeleton, as a graph whose ends are those of `paths`."""
        from shapeyard.geometry.graph import skeleton_graph

        branches = self.axis.branches()
        return skeleton_graph(branches, branches.lengths())

    @property
    def paths(self) -> Array:
        """The (n·(n − 1), M) normalised radii between each ordered pair of the paper's n ends."""
        return both_directions(self.routes.radii)

    @cached_property
    def measures(self) -> Measures:
        """The area, the perimeter and the other numbers of `measures.csv`."""
        return measure(self.outlines, self.placement, self.significant)

    def plot(self, ax: Axes | None = None, *, paper_skeleton: bool = False) -> Figure:
        """Draw the contour, the polygon, the skeleton and the paths, as `shapeyard show` does.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Draw only the shape and its skeleton, into these axes.
        paper_skeleton : bool, default=False
            Draw the paper's skeleton instead of the significant one.
        """
        from shapeyard.report.figures.description import plot

        return plot(self, ax, paper_skeleton)

    def _repr_png_(self) -> bytes:
        from shapeyard.report.figures.description import description_picture

        return description_picture(self)._repr_png_()

    def __repr__(self) -> str:
        return f"<Description: {len(self.chain_code)} contour steps, {len(self.paths)} paths>"


_DEFAULT = Extraction()


def describe(
    mask: ArrayLike, *, vertices: int = _DEFAULT.vertices, samples: int = _DEFAULT.samples
) -> Description:
    """Find the contour, the chain code, the skeletons, the paths and the measures of one shape.

    Parameters
    ----------
    mask : array-like of shape (height, width)
        Its nonzero pixels are the shape, even if they lie in several pieces.
    vertices : int, default=14
        The number of vertices that discrete curve evolution keeps for the paper's skeleton.
    samples : int, default=50
        The number of radii along each skeleton path.

    Raises
    ------
    UnusableShapeError
        If the mask is blank, or is no 2-D array of numbers.

    Examples
    --------
    >>> describe([[0, 0, 1, 0, 0],
    ...           [0, 0, 1, 0, 0],
    ...           [1, 1, 1, 1, 1]])
    <Description: 10 contour steps, 6 paths>
    """
    description = Description(trace(mask), Extraction(vertices=vertices, samples=samples))
    _ = description.routes
    return description


def trace_silhouette(silhouette: Silhouette) -> Outlines:
    """Trace a shape that was read from a file, in the coordinates of its whole image."""
    outlines = trace(silhouette.mask, silhouette.origin, silhouette.image_size)
    if not (silhouette.touches_frame or silhouette.specks_dropped):
        return outlines
    return replace(
        outlines,
        touches_frame=outlines.touches_frame or silhouette.touches_frame,
        specks_dropped=outlines.specks_dropped + silhouette.specks_dropped,
    )


def describe_silhouette(silhouette: Silhouette, extraction: Extraction) -> Description:
    """Describe a shape that was read from a file."""
    return Description(trace_silhouette(silhouette), extraction, silhouette.placement)
