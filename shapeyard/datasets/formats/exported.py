"""The properties that `shapeyard export` writes beside outlines, so that they read back."""

from collections.abc import Mapping

from shapeyard.datasets.outlines.polygons import DEGREES, OWN_UNITS, Axes


def exported_axes(properties: Mapping[str, str]) -> Axes | None:
    """Return the axes that the properties ``y_axis``, ``unit`` and ``scale`` state, if any."""
    if properties.get("y_axis") not in ("up", "down"):
        return None
    unit = properties.get("unit") or OWN_UNITS
    scale = float((properties.get("scale") or "1").replace(",", "."))
    return Axes(properties["y_axis"] == "down", unit, scale, degrees=unit == DEGREES.unit)
