"""A shape as coordinates, and what those coordinates mean."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from shapeyard.errors import UnusableShapeError
from shapeyard.ragged import Array, Ragged

MAX_POINTS = 1_000_000
_MAX_NESTED_RINGS = 2000
#: The unit of coordinates whose file does not name one.
OWN_UNITS = "units"


class Axes(NamedTuple):
    """What a format, or a file, says of its coordinates."""

    y_down: bool = False
    #: The unit of measures, and how many of it one step of the coordinates makes.
    unit: str = OWN_UNITS
    scale: float = 1.0
    #: Whether x and y are longitude and latitude.
    degrees: bool = False
    #: The height and width of the image that the shape was traced on, where that is known.
    image_size: tuple[int, int] | None = None


IMAGE_AXES = Axes(y_down=True, unit="px")
DEGREES = Axes(unit="deg", degrees=True)


@dataclass(frozen=True, eq=False)
class Polygons:
    """The union of some polygons. Within one polygon, a ring inside another ring is a hole."""

    #: Rows of (x, y) points. A ring may run either way, and need not repeat its first point.
    rings: Ragged
    #: The number of each ring's polygon.
    owners: Array
    #: Whether lines of no width only join its parts into one ring, and are no part of the shape.
    bridged: bool = False

    @classmethod
    def of(cls, polygons: Sequence[Sequence[ArrayLike]], *, bridged: bool = False) -> Self:
        """Take a list of rings for each polygon. A third coordinate is left out."""
        rings = [_points(ring) for polygon in polygons for ring in polygon]
        check_points(sum(map(len, rings)))
        owners = np.repeat(np.arange(len(polygons)), [len(polygon) for polygon in polygons])
        return cls(Ragged.from_rows(rings, np.float64, (2,)), owners, bridged)

    @classmethod
    def union(cls, parts: Sequence[Polygons]) -> Self:
        """Take all polygons of all parts."""
        rings = Ragged.concatenate([part.rings for part in parts])
        check_points(len(rings.values))
        counts = np.concatenate([np.bincount(part.owners) for part in parts])
        return cls(rings, np.repeat(np.arange(len(counts)), counts))

    @classmethod
    def nested(cls, rings: Sequence[Array]) -> Self:
        """Take loose rings, of which those inside another are its holes."""
        return cls.of([[rings[ring] for ring in polygon] for polygon in nesting(rings)])

    @classmethod
    def of_points(cls, points: Array) -> Self:
        """Take (n, 2) points. Rows of NaN part closed rings, and are otherwise left out."""
        check_points(len(points))
        points = _without_padding(points)
        known = ~np.isnan(points).any(axis=1)
        if known.all():
            return cls.of([[points]])
        starts = np.flatnonzero(np.diff(np.flatnonzero(known)) > 1) + 1
        pieces = np.split(points[known], starts) if len(starts) < _MAX_NESTED_RINGS else []
        if len(pieces) > 1 and all(map(is_closed, pieces)):
            return cls.nested(pieces)
        return cls.of([[points[known]]])


def _without_padding(points: Array) -> Array:
    """Drop the rows of 0 or -1 that bring the outlines of a stack to one length."""
    if len(points) < 5 or points[-1].tolist() not in ([0, 0], [-1, -1]):
        return points
    own = points[: len(points) - int((points[::-1] == points[-1]).all(axis=1).argmin())]
    # An outline may truly end at the origin. It then gets there, and on, by its usual steps.
    is_far = len(own) > 7 and np.hypot(*(own[[0, -1]] - points[-1]).T).min() > 2 * reach_of(own)
    return own if is_far and is_closed(own) else points


def check_points(count: int) -> None:
    if count > MAX_POINTS:
        raise UnusableShapeError(f"the outline is over the limit of {MAX_POINTS:,} points")


def is_closed(points: Array) -> bool:
    """Tell whether a curve ends about one of its own steps from where it began."""
    return len(points) > 2 and bool(np.hypot(*(points[-1] - points[0])) <= reach_of(points))


def reach_of(points: Array) -> float:
    """Return the widest gap that is still like a step along this curve."""
    steps = np.hypot(*np.diff(points, axis=0).T)
    return float(max(1.5 * steps.max(initial=0), 0.05 * steps.sum()))


def nesting(rings: Sequence[Array]) -> list[list[int]]:
    """Sort rings into polygons: each is an outer ring, and then the holes directly inside it."""
    if len(rings) == 1:
        return [[0]]
    if len(rings) > _MAX_NESTED_RINGS:
        raise UnusableShapeError(f"the outline is over the limit of {_MAX_NESTED_RINGS:,} rings")
    import shapely

    usable = [n for n, ring in enumerate(rings) if len(ring) > 2 and np.isfinite(ring).all()]
    areas = {number: shapely.Polygon(rings[number]) for number in usable}
    shapely.prepare(list(areas.values()))
    polygons = {number: [number] for number in range(len(rings))}
    placed: list[int] = []
    boxes = np.zeros((len(rings), 4))
    for number in sorted(usable, key=lambda each: -areas[each].area):
        boxes[number] = np.multiply(areas[number].bounds, (-1, -1, 1, 1))
        probes = rings[number][:: len(rings[number]) // 16 + 1].T
        larger = np.compress((boxes[placed] >= boxes[number]).all(axis=1), placed)[::-1].tolist()
        # The smallest ring round it is its parent. Inside a hole, it is an island.
        around = (each for each in larger if shapely.intersects_xy(areas[each], *probes).all())
        if (parent := next(around, -1)) in polygons:
            # A ring that is given twice is no hole in itself.
            if areas[number].area > (1 - 1e-9) * areas[parent].area:
                del polygons[number]
                continue
            polygons[parent] += polygons.pop(number)
        placed.append(number)
    return list(polygons.values())


def is_point_array(array: Array) -> bool:
    """Tell (points, 2), or OpenCV's (points, 1, 2), from a mask that is two pixels wide."""
    if array.shape[1:] not in ((2,), (1, 2)) or len(array) < 3 or array.dtype.kind not in "iuf":
        return False
    points = np.ma.getdata(array).reshape(-1, 2)
    if np.count_nonzero(points) != np.count_nonzero(points == points.max()):
        return True
    return len(points) <= 5 and len(np.unique(points, axis=0)) >= max(3, len(points) - 1)


def _points(ring: ArrayLike) -> Array:
    points = np.asarray(ring, np.float64)
    if points.size and (points.ndim != 2 or points.shape[1] < 2):
        raise UnusableShapeError("an outline is not a list of points with x and y")
    return points[:, :2] if points.size else np.empty((0, 2))
