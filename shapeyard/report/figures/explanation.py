"""An explanation as one picture."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import CenteredNorm, LinearSegmentedColormap
from matplotlib.figure import SubFigure

from shapeyard.geometry.contour import Outlines
from shapeyard.learning.prototypes.fragments import PlacedFragment
from shapeyard.learning.prototypes.pictures import Alignment
from shapeyard.report.explanation import (
    NEAREST,
    NEAREST_RIVALS,
    Explanation,
    NearestPrototype,
    Neighbour,
)
from shapeyard.report.figures.picture import (
    BLUE,
    INK,
    ORANGE,
    RED,
    RULE,
    SOFT,
    Picture,
    as_canvas,
    caption,
    draw_shape,
    title,
)
from shapeyard.report.influence import PIECES, Influence
from shapeyard.report.stretches import Stretches
from shapeyard.report.text import counted, last_part, percent, shown

_AGAINST_TO_FOR = LinearSegmentedColormap.from_list("influence", [RED, "#b9bec6", BLUE])
_PALE = "#eceff3"
_CHOSEN_AND_RIVAL = ("#6b98ca", "#dd837b")
# Smaller changes in the log-odds are not worth a full colour.
_LEAST_SCALE = 0.1
_LINKS = 48


def explanation_picture(explanation: Explanation) -> Picture:
    picture = Picture(11, 7.4)
    picture.headline(_verdict(explanation))
    grid = picture.add_gridspec(2, 2, height_ratios=(7, 3), width_ratios=(NEAREST, NEAREST_RIVALS))
    upper, near, rivals = map(picture.add_subfigure, (grid[0, :], grid[1, 0], grid[1, 1]))
    panels = upper.subplot_mosaic("afp;agp", width_ratios=(2, 1, 2))
    if explanation.influence is None:
        draw_shape(panels["a"], explanation.outlines)
        caption(panels["a"], "The model knows one class, so nothing speaks for or against it.")
        panels["f"].remove()
        panels["g"].remove()
    else:
        _influence(panels["a"], explanation, explanation.influence)
        _strongest(panels["f"], explanation.outlines, explanation.influence, sign=1)
        _strongest(panels["g"], explanation.outlines, explanation.influence, sign=-1)
    _prototype(panels["p"], explanation.prototype)

    colours = dict(zip(explanation.labels, _CHOSEN_AND_RIVAL, strict=False))
    _neighbours(near, "Nearest training shapes", explanation.nearest, NEAREST, colours)
    if explanation.rivals:
        _neighbours(rivals, "Nearest of the runner-up", explanation.rivals, NEAREST_RIVALS, colours)
    return picture


def _verdict(explanation: Explanation) -> str:
    shares = map(percent, explanation.answers.confidence[0])
    ranked = [f"{label} ({share})" for label, share in zip(explanation.labels, shares, strict=True)]
    verdict = f"{shown(last_part(explanation.name), 30)}: {', ahead of '.join(ranked)}"
    if explanation.answers.unfamiliar[0]:
        verdict += "\nUnfamiliar: it is unlike every class that the model knows"
    return verdict


def _influence(axes: Axes, explanation: Explanation, influence: Influence) -> None:
    draw_shape(axes, explanation.outlines, _PALE)
    contour = explanation.outlines.points(0)[:, ::-1]
    pieces = LineCollection(
        [contour[influence.points(piece, 1)] for piece in range(PIECES)],
        array=influence.pieces,
        cmap=_AGAINST_TO_FOR,
        norm=CenteredNorm(halfrange=max(np.abs(influence.pieces).max(), _LEAST_SCALE)),
        linewidth=4,
        capstyle="round",
        joinstyle="round",
    )
    axes.add_collection(pieces)
    title(axes, f"What spoke for and against ({explanation.method})")
    below = axes.inset_axes((0.05, -0.06, 0.9, 0.025))
    scale = axes.figure.colorbar(pieces, below, location="bottom")
    scale.ax.spines[:].set_visible(False)
    scale.ax.tick_params(colors=SOFT, labelsize=8)
    chosen, runner_up = (shown(label, 22) for label in explanation.labels)
    caption(
        scale.ax,
        f"← for {runner_up}    |    for {chosen} →\nlog-odds lost when a stretch is made straight",
    )


def _strongest(axes: Axes, outlines: Outlines, influence: Influence, sign: int) -> None:
    """The stretch that spoke most for the label, or with a ``sign`` of -1 most against it."""
    side, colour = ("for", BLUE) if sign > 0 else ("against", RED)
    first = int((sign * influence.stretches).argmax())
    change = influence.stretches[first]
    draw_shape(axes, outlines)
    if sign * change < 0.005:
        title(axes, f"No stretch {side}", 9)
        return
    stretch = outlines.points(0)[influence.points(first), ::-1]
    axes.fill(*stretch.T, color=colour, alpha=0.3, linewidth=0)
    axes.plot(*stretch.T, color=colour, linewidth=1.8)
    axes.plot(*stretch[[0, -1]].T, ":", color=INK, linewidth=1.2)
    title(axes, f"Strongest {side}: {change:+.2f}".replace("-", "\N{MINUS SIGN}"), 9)


def _prototype(axes: Axes, prototype: NearestPrototype | None) -> None:
    if prototype is None:
        axes.set_axis_off()
        axes.text(0.5, 0.5, "This model holds no prototypes.", color=SOFT, ha="center")
        return
    laid, members = prototype.alignment, counted(prototype.members, "member")
    if isinstance(laid, PlacedFragment):
        _fragment(axes, laid)
        title(axes, f"About {percent(laid.share_of_area, 0)} of {prototype.label} ({members})")
    else:
        _alignment(axes, laid)
        title(axes, f"Nearest prototype: {prototype.label} ({members})")
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, 0), fontsize=8.5, frameon=False)


def _alignment(axes: Axes, laid: Alignment) -> None:
    stretches = Stretches.of(laid.outline)
    as_canvas(axes, np.concatenate([laid.points, stretches.whole]))
    axes.fill(*laid.points.T[::-1], fc=_PALE, ec=SOFT, label="this shape, in the prototype's pose")
    own, other = laid.pairs[:: len(laid.pairs) // _LINKS + 1].T
    links = np.stack([laid.points[own], laid.outline.points[other]], axis=1)[..., ::-1]
    axes.add_collection(LineCollection(list(links), color=RULE, linewidth=0.9))
    for name, lines, colour, dashes in (
        ("prototype, where its members agree", stretches.regular, BLUE, "-"),
        ("prototype, where they differ", stretches.irregular, ORANGE, ":"),
    ):
        flipped = [line[:, ::-1] for line in lines]
        axes.add_collection(
            LineCollection(flipped, color=colour, linestyle=dashes, linewidth=2.2, label=name)
        )


def _fragment(axes: Axes, placed: PlacedFragment) -> None:
    as_canvas(axes, np.concatenate([placed.points, placed.whole]))
    axes.fill(*placed.points.T[::-1], fc=_PALE, ec=SOFT, label="this fragment, in its place")
    steps = np.stack([placed.whole, np.roll(placed.whole, -1, axis=0)], axis=1)[..., ::-1]
    for name, among, colour, width in (
        ("prototype, where the fragment has it", placed.present, BLUE, 2.2),
        ("prototype, where it is missing", ~placed.present, ORANGE, 1.2),
    ):
        axes.add_collection(
            LineCollection(list(steps[among]), color=colour, linewidth=width, label=name)
        )


def _neighbours(
    row: SubFigure, heading: str, neighbours: list[Neighbour], places: int, colours: dict[str, str]
) -> None:
    row.suptitle(heading, color=INK, fontsize=10.5)
    grid = row.add_gridspec(1, places)
    for place, neighbour in enumerate(neighbours):
        axes = row.add_subplot(grid[place])
        draw_shape(axes, neighbour.outlines, colours.get(neighbour.label, "#9aa6b5"))
        caption(axes, f"{shown(neighbour.label, 22)}\n{shown(last_part(neighbour.name), 22)}")
