"""A generated scan of the demo's figures, with the faults that real scans have."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from shapeyard.datasets.synthetic import FIGURES, figure_mask

_ROWS, _COLUMNS, _PITCH, _MARGIN = 2, 6, 170, 50
_PAPER = (226, 224, 212)
_INKS = ((70, 105, 60), (150, 95, 50), (60, 70, 110), (196, 172, 96))
#: The sample that the demo trains on has lower seeds.
_FIRST_SEED = 1000


def write_scan(path: Path) -> Path:
    """Write a JPEG of twelve new figures on unevenly lit paper, with dust and a scale bar."""
    random = np.random.default_rng(0)
    width, height = _COLUMNS * _PITCH + 2 * _MARGIN, _ROWS * _PITCH + 3 * _MARGIN
    scan = Image.new("RGB", (width, height), _PAPER)
    kinds = random.permutation(list(FIGURES) * 2).tolist()
    for number, (row, column) in enumerate(np.ndindex(_ROWS, _COLUMNS)):
        figure = Image.fromarray(figure_mask(kinds[number], _FIRST_SEED + number))
        inset = _MARGIN + (_PITCH - figure.width) // 2
        corner = inset + column * _PITCH, inset + row * _PITCH
        scan.paste(_INKS[random.integers(len(_INKS))], corner, figure)
    pen = ImageDraw.Draw(scan)
    for speck in random.uniform((0, 0), (width, height), (40, 2)).tolist():
        pen.circle(speck, random.uniform(0.5, 1.8), (120, 110, 100))
    pen.rectangle((_MARGIN, height - _MARGIN, _MARGIN + 199, height - _MARGIN + 5), "black")
    down, across = np.linspace(-1, 1, height)[:, None], np.linspace(-0.8, 1.2, width)
    light = 1 - 0.08 * down**2 - 0.16 * across**2
    pixels = random.normal(
        np.asarray(scan.filter(ImageFilter.GaussianBlur(0.7))) * light[..., None], 2
    )
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(path, quality=92)
    return path
