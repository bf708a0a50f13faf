"""A generated sample: jointed figures whose limbs bend differently in every shape."""

import cmath
import math
import random
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from shapeyard.ragged import Array


class Limb(NamedTuple):
    #: Where it is attached along the trunk, from -1 to 1.
    place: float
    #: In degrees from the trunk's direction.
    angle: float
    length: float
    #: The radii at its root and at its tip.
    root: float
    tip: float


class Figure(NamedTuple):
    half_length: float
    radius: float
    limbs: tuple[Limb, ...]


def _pair(limb: Limb) -> tuple[Limb, Limb]:
    return limb, limb._replace(angle=-limb.angle)


# fmt: off
FIGURES = {
    "person": Figure(14, 10, (
        Limb(1, 0, 21, 3, 8), *_pair(Limb(1, 95, 42, 4.5, 3)), *_pair(Limb(-1, 155, 54, 6, 3.5)),
    )),
    "starfish": Figure(0, 14, tuple(Limb(0, angle, 52, 13, 2) for angle in range(0, 360, 72))),
    "lizard": Figure(18, 8, (
        Limb(1, 0, 20, 5, 6), Limb(-1, 180, 62, 6, 1.5),
        *_pair(Limb(0.8, 75, 26, 3.5, 2.5)), *_pair(Limb(-0.8, 110, 28, 4, 2.5)),
    )),
    "horse": Figure(20, 14, (
        Limb(1, 50, 38, 9, 6), Limb(-1, 190, 38, 3, 3.5),
        *(Limb(place, angle, 48, 5.5, 2.5)
          for place, angle in ((1.1, -65), (0.6, -95), (-0.7, -85), (-1.1, -112))),
    )),
    "hand": Figure(7, 19, (
        Limb(-1, 180, 30, 15, 13), Limb(-0.5, 85, 42, 7, 4.5),
        *(Limb(1, angle, length, 5, 4)
          for angle, length in ((36, 54), (11, 58), (-14, 55), (-42, 46))),
    )),
    "bird": Figure(12, 10, (
        Limb(1, 0, 26, 7, 2), Limb(-1, 180, 26, 5, 8), *_pair(Limb(0.4, 95, 62, 12, 2.5)),
    )),
}
# fmt: on
_CANVAS = 256


def figure_mask(kind: str, seed: int) -> Array:
    """Draw one figure, in a random pose, size and direction."""
    chance = random.Random(f"{kind} {seed}")
    figure = FIGURES[kind]
    turn = cmath.rect(chance.uniform(0.8, 1.2), chance.uniform(0, math.tau))
    half = figure.half_length
    discs = [(complex(x), figure.radius) for x in np.linspace(-half, half, 20)]
    for limb in figure.limbs:
        point = complex(limb.place * half)
        heading = math.radians(limb.angle + chance.gauss(0, 7))
        steps, curl = round(limb.length * chance.uniform(0.88, 1.12)), chance.gauss(0, 0.4)
        for step, radius in enumerate(np.linspace(limb.root, limb.tip, steps).tolist()):
            point += cmath.rect(1, heading + curl * step / steps)
            discs.append((point, radius))

    image = Image.new("1", (_CANVAS, _CANVAS))
    pen = ImageDraw.Draw(image)
    for centre, radius in discs:
        at = centre * turn + (1 + 1j) * _CANVAS / 2
        pen.circle((at.real, at.imag), radius * abs(turn), fill=1)
    return np.asarray(image.convert("L")) > 0


def write_sample(folder: Path, per_class: int = 20, classes: int = len(FIGURES)) -> Path:
    """Write ``folder/CLASS/CLASS-N.png``, white on black. The same call gives the same files."""
    for kind in list(FIGURES)[:classes]:
        (folder / kind).mkdir(parents=True, exist_ok=True)
        for number in range(1, per_class + 1):
            Image.fromarray(figure_mask(kind, number)).save(folder / kind / f"{kind}-{number}.png")
    return folder
