"""Telling dust from objects by their size."""

import numpy as np

from shapeyard.datasets.objects.proportions import slimness
from shapeyard.geometry.components import Components
from shapeyard.ragged import Array

#: Dust is below this share of the typical object's area.
_SPECK = 0.01
#: So is what lies below this share and below that many pixels, and all below the last.
_CRUMB, _CRUMB_PIXELS, _LEAST_PIXELS = 1 / 15, 300, 9
#: Small things of this many pixels are objects if they make up that share of the area, and that
#: share of them is alike.
_CROWD_PIXELS, _CROWD_SHARE, _CROWD_ALIKE = 40, 0.04, 0.8
#: Beside one solid specimen, what is below this share of its area is no part of it.
_STRAY = 0.05
#: The slimness of a solid specimen is below this.
_SOLID = 100


def typical_area(areas: Array) -> float:
    """Return the area of the component that the median pixel belongs to, which dust cannot sway."""
    ordered = np.sort(areas)
    return float(ordered[np.searchsorted(ordered.cumsum(), ordered.sum() / 2)])


def least_object_area(areas: Array) -> float:
    """Return the area below which components of these areas are dust."""
    least = _least_beside(typical_area(areas))
    small = areas[(areas < least) & (areas >= _CROWD_PIXELS)]
    if small.sum() >= _CROWD_SHARE * areas.sum():
        # Many like things beside a large one, such as seeds beside their leaf, are no dust.
        usual = typical_area(small)
        if np.mean((small > usual / 2) & (small < 2 * usual)) >= _CROWD_ALIKE:
            return _least_beside(usual)
    return least


def _least_beside(typical: float) -> float:
    least = max(_SPECK * typical, min(_CRUMB * typical, _CRUMB_PIXELS), _LEAST_PIXELS)
    return min(least, typical)


def least_piece_area(components: Components, largest: int) -> float:
    """Return the area below which a component is no piece of a photographed shape.

    A drawing or a translucent animal may be all small pieces, and keeps them.
    """
    is_solid = slimness(components)[largest] < _SOLID
    return float(_STRAY * components.areas[largest]) if is_solid else 0.0
