"""Outlines as CSV, TPS and GeoJSON, each with what it takes to read them back."""

import io
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from shapeyard.datasets.outlines.polygons import DEGREES
from shapeyard.ragged import Array
from shapeyard.storage.atomic import replacing
from shapeyard.storage.export.outlines import PlacedOutline, signed_area
from shapeyard.storage.tables import write_rows

#: What stands before the first shape, between two, and after the last.
_FRAMES = {"geojson": ('{"type": "FeatureCollection", "features": [\n', ",\n", "\n]}\n")}


def write_coordinates(
    outlines: Iterable[PlacedOutline], paths: Mapping[str, Path]
) -> Iterator[int]:
    """Write the formats that ``paths`` names, in one pass. Yield the count of shapes done."""
    writers = {"csv": _csv, "tps": _tps, "geojson": _geojson}
    frames = {name: _FRAMES.get(name, ("", "", "")) for name in paths}
    with ExitStack() as stack:
        streams = {}
        for name, path in paths.items():
            temporary = stack.enter_context(replacing(path))
            streams[name] = stack.enter_context(temporary.open("w", encoding="utf-8", newline=""))
            streams[name].write(frames[name][0])
        for number, outline in enumerate(outlines, 1):
            for name, stream in streams.items():
                stream.write(frames[name][1] * (number > 1) + writers[name](number, outline))
            yield number
        for name, stream in streams.items():
            stream.write(frames[name][2])


def _properties(number: int, outline: PlacedOutline) -> dict[str, object]:
    axes = {"y_axis": "down" if outline.y_down else "up", "unit": outline.placement.unit}
    return {"id": number, **outline.properties, **axes, "scale": outline.scale}


def _wrapped(outline: PlacedOutline, ring: Array) -> Array:
    """Bring longitudes beyond the 180th meridian back into their range."""
    if outline.placement.unit != DEGREES.unit:
        return ring
    return np.where(ring > (180, np.inf), ring - 360, ring)


def _csv(number: int, outline: PlacedOutline) -> str:
    """Give a row for each point. Ring 0 of a part is its outside, and the others are its holes."""
    properties = _properties(number, outline)
    header, cells = _line([*properties, "part", "ring", "x", "y"]), _line(properties.values())
    return f"{header}\n" * (number == 1) + "".join(
        f"{cells},{part},{index},{x},{y}\n"
        for part, polygon in enumerate(outline.polygons, 1)
        for index, ring in enumerate(polygon)
        for x, y in outline.rounded(_wrapped(outline, ring))
    )


def _line(cells: Iterable[object]) -> str:
    text = io.StringIO()
    write_rows(text, [], [cells])
    return text.getvalue()[1:-1]


def _tps(number: int, outline: PlacedOutline) -> str:
    """Give a specimen of outlines. TPS is planar with y up, so other shapes are turned to that."""
    rings = [ring for polygon in outline.polygons for ring in polygon]
    heights = np.concatenate(rings)[:, 1]
    stretch = abs(outline.placement.y_step / outline.placement.x_step), -1 if outline.y_down else 1
    shift = 0, (heights.min() + heights.max()) * outline.y_down
    lines = ["LM=0", f"OUTLINES={len(rings)}"]
    for ring in rings:
        lines.append(f"POINTS={len(ring)}")
        lines += (f"{x} {y}" for x, y in outline.rounded(ring * stretch + shift))
    lines.append(f"ID={number}")
    if outline.scale != 1 or outline.placement.unit != "px":
        lines.append(f"SCALE={outline.scale}")
    comment = json.dumps(outline.properties | {"unit": outline.placement.unit})
    return "\n".join([*lines, f"COMMENT={comment}", ""])


def _geojson(number: int, outline: PlacedOutline) -> str:
    def closed(ring: Array, is_hole: bool) -> list[list[float]]:
        # RFC 7946 has outer rings run counter-clockwise, and holes clockwise.
        ring = ring[::-1] if (signed_area(ring) > 0) == is_hole else ring
        return outline.rounded(_wrapped(outline, np.vstack([ring, ring[:1]])))

    polygons = [[closed(r, n > 0) for n, r in enumerate(polygon)] for polygon in outline.polygons]
    geometry: dict[str, object] = {"type": "MultiPolygon", "coordinates": polygons}
    if len(polygons) == 1:
        geometry = {"type": "Polygon", "coordinates": polygons[0]}
    feature = {"type": "Feature", "properties": _properties(number, outline), "geometry": geometry}
    return json.dumps(feature, separators=(",", ":"))
