"""The steps from a mask to its skeleton paths."""

from typing import Protocol

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PatchCollection
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from shapeyard.geometry.branches import Branches
from shapeyard.geometry.contour import Outlines
from shapeyard.geometry.paths import Paths
from shapeyard.geometry.significant import SignificantSkeleton
from shapeyard.geometry.skeleton import PaperSkeleton
from shapeyard.ragged import Array
from shapeyard.report.figures.picture import (
    BLUE,
    INK,
    RED,
    RULE,
    SOFT,
    Picture,
    caption,
    draw_shape,
    ring,
    title,
)
from shapeyard.report.text import counted

_MAX_DISCS, _MAX_BADGES = 200, 100
# The width of an end's number, as a share of the shape's.
_BADGE = 0.06


class Described(Protocol):
    """The parts of a `Description` that are drawn."""

    @property
    def outlines(self) -> Outlines: ...
    @property
    def axis(self) -> PaperSkeleton: ...
    @property
    def routes(self) -> Paths: ...
    @property
    def significant(self) -> SignificantSkeleton: ...


def plot(shape: Described, axes: Axes | None, paper_skeleton: bool) -> Figure:
    """Draw the whole picture, or only the skeleton into the given axes."""
    if axes is None:
        return description_picture(shape, paper_skeleton)
    branches = _branches(shape, paper_skeleton)
    _skeleton(axes, shape.outlines, branches)
    _number(axes, shape.outlines, branches.points[branches.nodes[: branches.ends][:_MAX_BADGES]])
    return axes.figure.figure


def description_picture(shape: Described, paper_skeleton: bool = False) -> Picture:
    """Draw the contour, the polygon, one of the two skeletons and the radii along the paths."""
    picture = Picture(10, 7.2)
    grid = picture.add_gridspec(2, height_ratios=(4, 3))
    contour, polygon, skeleton = picture.add_subfigure(grid[0]).subplots(1, 3)
    _contour(contour, shape.outlines)
    _polygon(polygon, shape.outlines, shape.axis)
    branches = _branches(shape, paper_skeleton)
    _skeleton(skeleton, shape.outlines, branches)
    title(skeleton, "The paper's skeleton" if paper_skeleton else "Significant skeleton")
    caption(skeleton, f"{counted(branches.ends, 'end')}, {counted(branches.junctions, 'junction')}")
    _profiles(picture.add_subfigure(grid[1]).add_subplot(), shape)
    return picture


def _branches(shape: Described, paper_skeleton: bool) -> Branches:
    return shape.axis.branches() if paper_skeleton else shape.significant.branches


def _skeleton(axes: Axes, outlines: Outlines, branches: Branches) -> None:
    """Draw the shape under its skeleton, with a dot on each end and junction."""
    points = branches.points
    draw_shape(axes, outlines)
    discs = [Circle(tuple(points[at, ::-1]), branches.radii[at]) for at in _discs(branches)]
    axes.add_collection(
        PatchCollection(discs, facecolor="none", edgecolor=BLUE, linewidth=0.6, alpha=0.6),
        autolim=False,
    )
    lines = [points[trail, ::-1] for trail in branches.trails]
    axes.add_collection(LineCollection(lines, color=RED, linewidth=1.5, zorder=3))
    axes.plot(*points[branches.nodes, ::-1].T, "o", color=RED, markersize=3.5, zorder=3)


def _number(axes: Axes, outlines: Outlines, ends: Array) -> None:
    gap = _BADGE * np.ptp(outlines.points(0), axis=0).max()
    for number, (row, column) in enumerate(_apart(ends, gap)):
        badge = {"boxstyle": "circle,pad=0.2", "facecolor": _colour(number), "edgecolor": "none"}
        text = axes.text(column, row, str(number), color="white", fontsize=7, bbox=badge, zorder=4)
        text.set(ha="center", va="center", fontweight="bold", in_layout=False)


def _contour(axes: Axes, outlines: Outlines) -> None:
    draw_shape(axes, outlines)
    line = ring(outlines.points(0))
    axes.plot(*line.T, color=INK, linewidth=1.2)
    axes.plot(*line[0], "o", color=INK, markersize=5)
    title(axes, "Contour")
    caption(axes, f"{counted(len(outlines.codes[0]), 'step')}, clockwise from the dot")


def _polygon(axes: Axes, outlines: Outlines, axis: PaperSkeleton) -> None:
    draw_shape(axes, outlines)
    axes.plot(*ring(axis.polygon).T, "o-", color=BLUE, markerfacecolor="white", markersize=5)
    _number(axes, outlines, axis.points[axis.ends])
    title(axes, "Discrete curve evolution")
    caption(axes, f"vertices kept: {len(axis.polygon)}; the paths end at the numbered ones")


def _profiles(axes: Axes, shape: Described) -> None:
    radii, ends = shape.routes.radii, len(shape.axis.ends)
    along = np.linspace(0, 1, radii.shape[1])
    from_first = max(ends - 1, 1)
    for end, profile in enumerate(radii[:from_first], start=1):
        name = f"0 to {end}" if ends > 1 else "the only path"
        axes.plot(along, profile, color=_colour(end), linewidth=1.6, label=name)
    if len(radii) > from_first:
        others = axes.plot(along, radii[from_first:].T, color=RULE, linewidth=0.6, zorder=1)
        others[0].set_label("others")
    axes.legend(
        loc="upper left", bbox_to_anchor=(1, 1), fontsize=8, frameon=False, ncols=ends // 11 + 1
    )
    axes.set(xlim=(0, 1), ylim=(0, None))
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[:].set_color(RULE)
    axes.tick_params(colors=SOFT, labelsize=8)
    axes.set_ylabel("normalised radius", color=SOFT, fontsize=8.5)
    title(axes, "Radii along the paths between the ends")
    caption(axes, "share of the path's length")


def _discs(axis: Branches) -> list[int]:
    """Return skeleton pixels whose discs overlap little, the largest first."""
    free = axis.radii.astype(np.float64)
    chosen: list[int] = []
    least_gap = np.ptp(axis.points, axis=0).max() / 40
    while free.max() > 0 and len(chosen) < _MAX_DISCS:
        chosen.append(pixel := int(free.argmax()))
        distances = np.hypot(*(axis.points - axis.points[pixel]).T)
        free[distances < max(0.7 * axis.radii[pixel], least_gap)] = 0
    return chosen


def _apart(points: Array, gap: float) -> Array:
    """Return the points, with those nearer than ``gap`` pushed away from each other."""
    for _ in range(10):
        offsets = points[:, None] - points
        distances = np.linalg.norm(offsets, axis=2, keepdims=True).clip(1e-9)
        points = points + (offsets / distances * (gap - distances).clip(0)).sum(axis=1) / 3
    return points


def _colour(end: int) -> str | tuple[float, float, float, float]:
    lap, place = divmod(end - 1, 10)
    return colormaps["tab20b" if lap % 2 else "tab10"](place / 10) if end else INK
