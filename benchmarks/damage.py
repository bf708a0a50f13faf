"""Damage to test shapes. It shares no code with the damage that the classifier trains on."""

from collections.abc import Callable

import numpy as np
from PIL import Image
from scipy import ndimage

from shapeyard.ragged import Array

Damage = Callable[[Array, np.random.Generator], Array]


def cut(mask: Array, random: np.random.Generator, share: float = 0.25) -> Array:
    """Remove a share of the area beyond a straight line at a random angle."""
    along = _along_a_random_direction(mask, random)
    return mask & (along <= np.quantile(along[mask], 1 - share))


def crack(mask: Array, random: np.random.Generator) -> Array:
    """Clear a band of 1% of the image's longer side, between 30% and 70% of the area."""
    along, width = _along_a_random_direction(mask, random), max(2, 0.01 * max(mask.shape))
    return mask & (np.abs(along - np.quantile(along[mask], random.uniform(0.3, 0.7))) > width / 2)


def coarse(mask: Array, random: np.random.Generator, side: int = 64) -> Array:
    """Shrink the image to ``side`` pixels by area averaging, and cut it at half."""
    size = [max(1, round(each * side / max(mask.shape))) for each in mask.shape[::-1]]
    return np.asarray(Image.fromarray(mask).convert("L").resize(size, Image.Resampling.BOX)) > 127


def bite(mask: Array, random: np.random.Generator) -> Array:
    """Remove 15% of the area with a disc that is centred on the outline."""
    distances = _from_a_random_pixel(mask & ~ndimage.binary_erosion(mask), random)
    return mask & (distances > np.quantile(distances[mask], 0.15))


def blob(mask: Array, random: np.random.Generator) -> Array:
    """Add 15% to the area with a disc that is centred on the outline."""
    mask = np.pad(mask, int(0.4 * np.sqrt(mask.sum())))
    distances = _from_a_random_pixel(mask & ~ndimage.binary_erosion(mask), random)
    added = int(0.15 * mask.sum())
    return mask | (distances <= np.partition(distances[~mask], added)[added])


def holes(mask: Array, random: np.random.Generator) -> Array:
    """Punch three discs, each of 2% of the area, at random places in the shape."""
    radius, punched = np.sqrt(0.02 * mask.sum() / np.pi), mask.copy()
    for _ in range(3):
        punched &= _from_a_random_pixel(mask, random) > radius
    return punched


def rough(mask: Array, random: np.random.Generator) -> Array:
    """Blur the mask over 0.5% of its longer side, add noise as smooth, and cut it at half."""
    sigma = max(1, 0.005 * max(mask.shape))
    mask = np.pad(mask, int(4 * sigma)).astype(np.float32)
    noise = ndimage.gaussian_filter(random.standard_normal(mask.shape, np.float32), sigma)
    return np.asarray(ndimage.gaussian_filter(mask, sigma) + 0.13 * noise / noise.std() > 0.5)


def tear(mask: Array, random: np.random.Generator) -> Array:
    """Remove a quarter of the area beyond a jagged line."""
    along = _along_a_random_direction(mask, random)
    bumps = Image.fromarray(random.standard_normal((14, 14), np.float32)).resize(mask.shape[::-1])
    along = along + 0.04 * np.sqrt(mask.sum()) * np.asarray(bumps)
    return mask & (along <= np.quantile(along[mask], 0.75))


DAMAGE: dict[str, Damage] = {
    "a quarter cut off": cut,
    "a crack right through": crack,
    "64 pixels across": coarse,
    "a bite": bite,
    "three holes": holes,
    "a rough edge": rough,
    "a blob stuck on": blob,
    "a quarter torn off": tear,
    "40% cut off": lambda mask, random: cut(mask, random, 0.4),
}


def _along_a_random_direction(mask: Array, random: np.random.Generator) -> Array:
    rows, columns = np.ogrid[: mask.shape[0], : mask.shape[1]]
    angle = random.uniform(0, 2 * np.pi)
    return np.asarray(np.float32(rows * np.sin(angle)) + np.float32(columns * np.cos(angle)))


def _from_a_random_pixel(among: Array, random: np.random.Generator) -> Array:
    row, column = np.unravel_index(random.choice(np.flatnonzero(among)), among.shape)
    rows, columns = np.ogrid[: among.shape[0], : among.shape[1]]
    return np.sqrt(np.float32((rows - row) ** 2) + np.float32((columns - column) ** 2))
