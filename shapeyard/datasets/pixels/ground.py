"""The ground of a photograph: its colour at each place, however unevenly it is lit."""

from typing import NamedTuple

import numpy as np

from shapeyard.datasets.pixels.grid import thinning_step
from shapeyard.geometry.components import components_of
from shapeyard.ragged import Array

#: The ground is fitted to about this many pixels, on a regular grid.
_SAMPLES = 80**2
#: A sample is ground within this many times the typical error, and always within that many levels.
_TOLERANCE, _LEAST_TOLERANCE = 4.0, 3.0
#: The surface is given freedom step by step, so that it follows the light and not the objects.
_DEGREES = (2, 2, 2, 4, 4, 4, 6, 6)
_STIFFNESS = 1e-4
_TRIMMING_STEPS = 10


class Ground(NamedTuple):
    """A smooth surface through the samples of the ground."""

    #: (planes, rows, columns) float32 levels, on a grid whose corner is the image's.
    levels: Array
    #: Image pixels from one point of the grid to the next.
    step: int
    #: Which points of the grid show the ground.
    seen: Array


def fit_ground(planes: list[Array], guess: Array | None) -> Ground:
    """Fit the ground of 8-bit planes, starting from a mask of where it probably lies.

    ``guess`` may have any size, and is stretched over the image. Without one, the ground is the
    half of the image that a smooth surface fits best.
    """
    step = thinning_step(planes[0], _SAMPLES)
    samples = np.stack([plane[::step, ::step] for plane in planes], axis=-1)
    height, width = samples.shape[:2]
    values = samples.reshape(-1, len(planes)).astype(np.float64)
    if guess is None:
        seen = _smoothest_half(_terms(height, width, 2), values)
    else:
        rows = np.arange(height) * step * guess.shape[0] // planes[0].shape[0]
        columns = np.arange(width) * step * guess.shape[1] // planes[0].shape[1]
        seen = _outermost(guess[np.ix_(rows, columns)]).ravel()

    fitted = np.broadcast_to(np.median(values[seen], axis=0), values.shape)
    is_even = np.quantile(np.abs(values - fitted)[seen], 0.95) < _LEAST_TOLERANCE
    for degree in (0,) if is_even else _DEGREES:
        if degree:
            fitted = _surface(_terms(height, width, degree), values, seen)
        errors = np.abs(values - fitted).max(axis=1)
        seen = errors <= max(_TOLERANCE * np.median(errors[seen]), _LEAST_TOLERANCE)
    levels = fitted.T.reshape(-1, height, width).clip(0, 255).astype(np.float32, order="C")
    return Ground(levels, step, seen.reshape(height, width))


def _smoothest_half(terms: Array, values: Array) -> Array:
    """Return the samples that least trimmed squares keeps."""
    seen = np.ones(len(values), bool)
    for _ in range(_TRIMMING_STEPS):
        errors = np.abs(values - _surface(terms, values, seen)).max(axis=1)
        seen = errors <= np.median(errors)
    return seen


def _outermost(guess: Array) -> Array:
    """Keep the parts that lie towards the frame. A dark object is not a dark corner's ground."""
    parts = components_of(guess)
    margin = np.array(guess.shape) // 12
    outer = (parts.boxes[:, :2] <= margin) | (parts.boxes[:, 2:] >= guess.shape - margin)
    return parts.mask_of(outer.any(axis=1)) if outer.any() else np.ones_like(guess)


def _terms(height: int, width: int, degree: int) -> Array:
    """Return each polynomial of up to that degree at each point of the grid, one to a column."""
    down = np.polynomial.legendre.legvander(np.linspace(-1, 1, height), degree)
    across = np.polynomial.legendre.legvander(np.linspace(-1, 1, width), degree)
    first, second = np.nonzero(np.add.outer(range(degree + 1), range(degree + 1)) <= degree)
    return np.asarray(down[:, None, first] * across[None, :, second]).reshape(-1, len(first))


def _surface(terms: Array, values: Array, seen: Array) -> Array:
    """Fit by least squares. A slight stiffness keeps the surface calm beneath large objects."""
    known, mean = terms[seen], values[seen].mean(axis=0)
    normal = known.T @ known + _STIFFNESS * len(known) * np.eye(terms.shape[1])
    return np.asarray(terms @ np.linalg.solve(normal, known.T @ (values[seen] - mean)) + mean)
