"""The steps from a mask to its skeleton paths."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PatchCollection
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from shapeyard.geometry.description import Description
from shapeyard.geometry.evolution import convex
from shapeyard.geometry.skeleton import Skeleton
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

_MAX_DISCS = 200
# The width of an end's number, as a share of the shape's.
_BADGE = 0.06


def plot(description: Description, axes: Axes | None) -> Figure:
    if axes is None:
        return description_picture(description)
    _skeleton(axes, description)
    return axes.figure.figure


def description_picture(description: Description) -> Picture:
    picture = Picture(10, 7.2)
    grid = picture.add_gridspec(2, height_ratios=(4, 3))
    contour, polygon, skeleton = picture.add_subfigure(grid[0]).subplots(1, 3)
    _contour(contour, description)
    _polygon(polygon, description)
    _skeleton(skeleton, description)
    title(skeleton, "Pruned skeleton and its discs")
    measures = description.measures
    caption(skeleton, f"{counted(measures.ends, 'end')}, {counted(measures.junctions, 'junction')}")
    _profiles(picture.add_subfigure(grid[1]).add_subplot(), description)
    return picture


def _skeleton(axes: Axes, description: Description) -> None:
    """The shape under its skeleton, with the ends numbered as in the graph."""
    axis = description.axis
    draw_shape(axes, description.outlines)
    discs = [Circle(tuple(axis.points[pixel, ::-1]), axis.radii[pixel]) for pixel in _discs(axis)]
    axes.add_collection(
        PatchCollection(discs, facecolor="none", edgecolor=BLUE, linewidth=0.6, alpha=0.6),
        autolim=False,
    )
    branches = [points[:, ::-1] for *_, points in description.skeleton.edges(data="points")]
    axes.add_collection(LineCollection(branches, color=RED, linewidth=1.5, zorder=3))
    gap = _BADGE * np.ptp(description.contour, axis=0).max()
    for number, (row, column) in enumerate(_apart(axis.points[axis.ends], gap)):
        badge = {"boxstyle": "circle,pad=0.2", "facecolor": _colour(number), "edgecolor": "none"}
        text = axes.text(column, row, str(number), color="white", fontsize=7, bbox=badge, zorder=4)
        text.set(ha="center", va="center", fontweight="bold", in_layout=False)


def _contour(axes: Axes, description: Description) -> None:
    draw_shape(axes, description.outlines)
    line = ring(description.contour)
    axes.plot(*line.T, color=INK, linewidth=1.2)
    axes.plot(*line[0], "o", color=INK, markersize=5)
    title(axes, "Contour")
    caption(axes, f"{counted(len(description.chain_code), 'step')}, clockwise from the dot")


def _polygon(axes: Axes, description: Description) -> None:
    draw_shape(axes, description.outlines)
    polygon = description.polygon
    axes.plot(*ring(polygon).T, "o-", color=BLUE, markerfacecolor="white", markersize=5)
    axes.plot(*polygon[convex(polygon), ::-1].T, "o", color=BLUE, markersize=5)
    title(axes, "Discrete curve evolution")
    caption(axes, f"vertices kept: {len(polygon)}; the filled ones are convex")


def _profiles(axes: Axes, description: Description) -> None:
    radii, ends = description.routes.radii, len(description.axis.ends)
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


def _discs(axis: Skeleton) -> list[int]:
    """Skeleton pixels whose discs overlap little, the largest first."""
    free = axis.radii.astype(np.float64)
    chosen: list[int] = []
    least_gap = np.ptp(axis.points, axis=0).max() / 40
    while free.max() > 0 and len(chosen) < _MAX_DISCS:
        chosen.append(pixel := int(free.argmax()))
        distances = np.hypot(*(axis.points - axis.points[pixel]).T)
        free[distances < max(0.7 * axis.radii[pixel], least_gap)] = 0
    return chosen


def _apart(points: Array, gap: float) -> Array:
    """The points, with those nearer than ``gap`` pushed away from each other."""
    for _ in range(10):
        offsets = points[:, None] - points
        distances = np.linalg.norm(offsets, axis=2, keepdims=True).clip(1e-9)
        points = points + (offsets / distances * (gap - distances).clip(0)).sum(axis=1) / 3
    return points


def _colour(end: int) -> str | tuple[float, float, float, float]:
    lap, place = divmod(end - 1, 10)
    return colormaps["tab20b" if lap % 2 else "tab10"](place / 10) if end else INK
