"""Polygons as a silhouette, drawn at one size whatever their unit."""

import math
from collections.abc import Iterable

import numpy as np

from shapeyard.datasets.options import Coordinates, Decoding, YAxis
from shapeyard.datasets.outlines.filling import MAX_CROSSINGS, edges_of, fill
from shapeyard.datasets.outlines.polygons import DEGREES, OWN_UNITS, Axes, Polygons
from shapeyard.datasets.pixels.grid import bounding_box, outline_length
from shapeyard.errors import UnusableShapeError
from shapeyard.geometry.silhouette import Placement, Silhouette
from shapeyard.ragged import Array, Ragged

#: The longer side of a drawing in pixels.
_SIDE = 400
#: A thin shape is drawn larger until it is this thick, within this zoom and this many pixels.
_THICKNESS, _MAX_ZOOM, _MAX_DRAWN_PIXELS = 24, 16, 2**22
_MARGIN = 2
_POINTS_TO_TELL = 200
#: Points are rounded to this share of a pixel, so that a change of unit changes no pixel.
_GRID = 2.0**-12


def draw_polygons(polygons: Polygons, axes: Axes, decoding: Decoding) -> Silhouette:
    """Draw a shape upright. Its placement leads back to the coordinates as they were given."""
    axes, points = _as_asked(axes, decoding), polygons.rings.values
    if len(points) < 3:
        raise UnusableShapeError(f"an outline needs three points, and this has {len(points)}")
    if not (np.abs(points) < 1e100).all():
        raise UnusableShapeError("the outline has a coordinate that is not a number")
    stretch = np.array([1.0, 1.0 if axes.y_down else -1.0])
    if axes.degrees:
        points = _unwrapped(points)
        # Away from the equator, a degree of longitude is shorter than one of latitude.
        stretch[0] = math.cos(math.radians((points[:, 1].min() + points[:, 1].max()) / 2))
    corner = (points * stretch).min(axis=0)
    points = points * stretch - corner
    if (extent := points.max()) < 1e-100:
        raise UnusableShapeError("blank: the outline encloses no area")
    if _is_tangled(points[: polygons.rings.lengths[0]] / extent):
        raise UnusableShapeError("its points do not follow an outline: their path keeps crossing")
    side = _SIDE
    rings, mask = _filled(polygons, points * (side / extent))
    if (zoom := _zoom_for(mask)) > 1:
        side *= zoom
        rings, mask = _filled(polygons, points * (side / extent))
    if not mask.any():
        raise UnusableShapeError("blank: the outline encloses no area")
    if not polygons.bridged:
        _add_thin_parts(mask, rings)
    step = float(extent / side)
    x, y = ((corner + (0.5 - _MARGIN) * step) / stretch).tolist()
    x_step, y_step = (step / stretch).tolist()
    placement = Placement(x, y, x_step, y_step, step * axes.scale, axes.unit)
    return _in_its_image(Silhouette(mask, placement=placement), polygons.rings.values, axes)


def axes_note(found: Iterable[Axes], decoding: Decoding) -> str | None:
    """Say in a sentence how outlines with these axes are read."""
    ways = set()
    for axes in (_as_asked(each, decoding) for each in found):
        way = f"y points {'down' if axes.y_down else 'up'}, and measures are in "
        unit = "the file's own units" if axes.unit == OWN_UNITS else axes.unit
        ways.add(
            way + ("degrees of latitude (--coordinates planar overrides)" if axes.degrees else unit)
        )
    return f"Outlines: {'; '.join(sorted(ways))}." if ways else None


def _as_asked(axes: Axes, decoding: Decoding) -> Axes:
    if decoding.coordinates is Coordinates.DEGREES:
        axes = DEGREES
    elif decoding.coordinates is Coordinates.PLANAR and axes.degrees:
        axes = Axes(unit=OWN_UNITS)
    if decoding.y_axis is not YAxis.AUTO:
        axes = axes._replace(y_down=decoding.y_axis is YAxis.DOWN)
    return axes


def _unwrapped(points: Array) -> Array:
    """Join the two sides of a shape that lies across the 180th meridian."""
    if np.abs(points[:, 1]).max() > 90:
        raise UnusableShapeError("a latitude lies beyond 90 degrees; pass --coordinates planar")
    longitudes = points[:, 0]
    if longitudes.min() < -170 and longitudes.max() > 170 and np.ptp(longitudes % 360) < 180:
        return np.column_stack([longitudes % 360, points[:, 1]])
    return points


def _is_tangled(ring: Array) -> bool:
    """Tell whether long steps cross each other all over, as those between unordered points do."""
    ring = ring[:_POINTS_TO_TELL] @ (1, 1j)
    steps = np.diff(ring)
    if len(steps) < 10 or np.median(np.abs(steps)) < 0.1:
        return False
    # The side of each step on which each point lies.
    sides = np.sign(np.round((steps.conj()[:, None] * (ring - ring[:-1, None])).imag, 9))
    straddles = sides[:, 1:] * sides[:, :-1] < 0
    return bool(np.count_nonzero(straddles & straddles.T) > len(steps))


def _filled(polygons: Polygons, pixels: Array) -> tuple[Ragged, Array]:
    pixels = np.round(pixels / _GRID) * _GRID + _MARGIN
    width, height = (np.ceil(pixels.max(axis=0)).astype(int) + _MARGIN).tolist()
    rings = Ragged(pixels, polygons.rings.offsets)
    return rings, np.ascontiguousarray(fill(rings, polygons.owners, (height, width)))


def _zoom_for(mask: Array) -> int:
    edges = outline_length(mask)
    wanted = _THICKNESS * edges / (2 * np.count_nonzero(mask)) if edges else _MAX_ZOOM
    return min(math.ceil(wanted), _MAX_ZOOM, math.isqrt(_MAX_DRAWN_PIXELS // mask.size))


def _add_thin_parts(mask: Array, rings: Ragged) -> None:
    """Draw the outline where it has ground on both sides, so that no neck or spine is lost."""
    start, end, _ = edges_of(rings)
    lengths = np.hypot(*(end - start).T)
    start, end, lengths = start[lengths > 0], end[lengths > 0], lengths[lengths > 0]
    counts = np.ceil(lengths).astype(np.int64) + 1
    if counts.sum() > MAX_CROSSINGS:
        raise UnusableShapeError(f"the outline is over the limit of {MAX_CROSSINGS:,} pixels")
    edge = np.repeat(np.arange(len(counts)), counts)
    shares = (np.arange(len(edge)) - (np.cumsum(counts) - counts)[edge]) / (counts - 1)[edge]
    points = start[edge] + shares[:, None] * (end - start)[edge]
    normals = ((end - start) / lengths[:, None])[edge, ::-1] * (1, -1)

    def pixels(positions: Array) -> tuple[Array, Array]:
        return positions[:, 1].astype(np.int64), positions[:, 0].astype(np.int64)

    is_thin = ~mask[pixels(points + normals)] & ~mask[pixels(points - normals)]
    # Where a thin part meets the body, its last steps have the body on one side.
    for _ in range(2):
        is_joint = (is_thin[1:] | is_thin[:-1]) & (edge[1:] == edge[:-1])
        is_thin = np.r_[is_joint, False] | np.r_[False, is_joint]
    mask[pixels(points[is_thin])] = True


def _in_its_image(drawn: Silhouette, points: Array, axes: Axes) -> Silhouette:
    """Cut the margin off where the outline meets its image's frame, so that it touches that."""
    if not axes.image_size or not axes.y_down:
        return drawn
    rows, columns = bounding_box(drawn.mask)
    (left, top), (right, bottom) = points.min(axis=0), points.max(axis=0)
    height, width = axes.image_size
    # Annotation tools stop the pointer at the last pixel.
    rows = slice(rows.start if top < 1 else 0, rows.stop if bottom >= height - 1 else None)
    columns = slice(columns.start if left < 1 else 0, columns.stop if right >= width - 1 else None)
    at = drawn.placement
    moved = at._replace(x=at.x + columns.start * at.x_step, y=at.y + rows.start * at.y_step)
    return Silhouette(drawn.mask[rows, columns], placement=moved)
