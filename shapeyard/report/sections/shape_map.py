"""The map of a set: a dot for each shape, and as many of the shapes themselves as fit."""

from dataclasses import dataclass

import numpy as np

from shapeyard.learning.descriptors import UNLABELLED
from shapeyard.learning.sampling import balanced_sample, plain_sample
from shapeyard.ragged import Array
from shapeyard.report.choosing import in_turns
from shapeyard.report.results import Results

#: The map's longer side, in the units of its SVG.
_SIDE = 1000
MAX_DOTS = 6000
_MAX_SHAPES = 400
_MAX_IN_LEGEND = 24
_GREY = "#8a94a1"


@dataclass(frozen=True)
class PlacedShape:
    row: int
    x: int
    y: int
    colour: str
    group: str


@dataclass(frozen=True)
class ShapeMap:
    width: int
    height: int
    #: The side of each shape's square.
    shape_side: int
    #: What the colours stand for, in words.
    coloured_by: str
    #: An SVG path of dots for each colour.
    dots: dict[str, str]
    shapes: list[PlacedShape]
    #: Names and colours. It is empty where there are too many to tell apart.
    legend: list[tuple[str, str]]


def shape_map(results: Results) -> ShapeMap | None:
    findings, seed = results.findings, results.summary.learning.seed
    if findings.overview is None or len(findings.given) < 3:
        return None
    places = (findings.overview.coordinates * _SIDE).round().astype(int)
    groups, names, coloured_by = _groups(results)
    rows = plain_sample(np.arange(len(places)), MAX_DOTS, seed)
    dots: dict[str, str] = {}
    for (x, y), group in zip(places[rows].tolist(), groups[rows].tolist(), strict=True):
        dots[_colour(group)] = dots.get(_colour(group), "") + f"M{x} {y}h0"
    side = 48 if len(places) <= 150 else 36
    # The groups take turns, so that a small one gets a shape before a large one has filled the map.
    rows = np.random.default_rng(seed).permutation(balanced_sample(groups, MAX_DOTS, seed))
    rows = rows[in_turns(groups[rows])]
    present = np.unique(groups).tolist()
    return ShapeMap(
        places[:, 0].max(),
        places[:, 1].max(),
        side,
        coloured_by,
        dots,
        [
            PlacedShape(
                row, places[row, 0], places[row, 1], _colour(groups[row]), names[groups[row]]
            )
            for row in _apart(rows, places, side)
        ],
        [(names[group], _colour(group)) for group in present if len(present) <= _MAX_IN_LEGEND],
    )


def _groups(results: Results) -> tuple[Array, list[str], str]:
    """Return each row's group, the groups' names with that of `UNLABELLED` last, and their kind."""
    findings = results.findings
    if results.structure:
        names = [f"morphotype {number + 1}" for number in range(results.summary.morphotypes)]
        return results.structure.morphotypes, names, "morphotype"
    groups = np.where(findings.given == UNLABELLED, findings.predicted, findings.given)
    words = "class" + ", the model’s where none was given" * bool(findings.labelled_by_model.any())
    return groups, [*results.classes, "no label"], words


def _colour(group: int) -> str:
    """Hues step round by the golden angle, so that any first few lie far apart."""
    lightness = (42, 52, 32)[group // 5 % 3]
    return (
        _GREY if group == UNLABELLED else f"hsl({(215 + 137.5 * group) % 360:.0f} 65% {lightness}%)"
    )


def _apart(rows: Array, places: Array, side: int) -> list[int]:
    """Take the rows in turn, passing over each whose square would overlap an earlier one."""
    taken: list[int] = []
    while len(rows) and len(taken) < _MAX_SHAPES:
        taken.append(rows[0])
        rows = rows[np.abs(places[rows] - places[rows[0]]).max(axis=1) >= side]
    return taken
