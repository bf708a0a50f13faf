"""The proportions of a mask's components, and the gaps between their boxes."""

import numpy as np

from shapeyard.geometry.components import Components
from shapeyard.ragged import Array


def slimness(components: Components) -> Array:
    """Return each component's squared outline over its area. A square's is 16."""
    return np.asarray(components.edges**2 / components.areas)


def sides_of(boxes: Array) -> Array:
    """Return the height and the width of a box, or of each of (n, 4) boxes."""
    return np.asarray(boxes[..., 2:] - boxes[..., :2])


def gaps_between(box: Array, boxes: Array) -> Array:
    """Return how far each of (n, 4) boxes lies from one box. Below 0, they overlap."""
    return np.asarray(np.maximum(boxes[:, :2] - box[2:], box[:2] - boxes[:, 2:]).max(axis=1))
