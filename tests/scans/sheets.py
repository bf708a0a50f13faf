"""Scans whose true objects are known."""

import numpy as np
from PIL import Image
from scipy import ndimage

from shapeyard import find_objects
from tests.geometry import known

PAPER, INK = 235, 60


def laid(shape, *placed):
    """A mask of figures, each given as its corners, its middle's row and column, and its angle."""
    mask = np.zeros(np.add(shape, 600), bool)
    for corners, row, column, degrees in placed:
        figure = known.rasterised(corners, degrees)
        top, left = 300 + row - len(figure) // 2, 300 + column - len(figure.T) // 2
        mask[top : top + len(figure), left : left + len(figure.T)] |= figure
    return mask[300:-300, 300:-300]


def grid(figure, rows=3, columns=4, pitch=70):
    """Copies of a figure at all angles, in rows that slope a little."""
    places = [(row, column) for row in range(rows) for column in range(columns)]
    return laid(
        ((rows + 1) * pitch, (columns + 1) * pitch),
        *(
            (figure, (row + 1) * pitch + 3 * column, (column + 1) * pitch, 37 * number)
            for number, (row, column) in enumerate(places)
        ),
    )


def photographed(cover, ink=INK, paper=PAPER, light=1.0, noise=2.0):
    """A blurred, noisy picture. ``cover`` is from 0 to 1, and the tones are grey or colours."""
    cover = ndimage.gaussian_filter(np.asarray(cover, float), 0.7)
    if np.ndim(paper):
        cover, light = cover[..., None], np.asarray(light)[..., None]
    pixels = (cover * ink + (1 - cover) * np.asarray(paper)) * light
    return np.random.default_rng(0).normal(pixels, noise).clip(0, 255).round().astype(np.uint8)


def found_mask(image, **options):
    """All that `find_objects` finds, in the image's own frame."""
    mask = np.zeros(image.shape[:2], bool)
    for each in find_objects(image, **options):
        top, left = each.origin
        mask[top : top + len(each.mask), left : left + len(each.mask.T)] |= each.mask
    return mask


def overlap(first, second):
    return np.count_nonzero(first & second) / np.count_nonzero(first | second)


def save(folder, images):
    for name, pixels in images.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(folder / name)
    return folder


SEED = known.ellipse(44, 24)
SEEDS = grid(SEED)
