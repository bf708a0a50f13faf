"""A shape's blurred area as angular harmonics on rings round its centre.

Moving or rescaling the shape changes nothing. Turning it shifts the phases, and mirroring it
negates them. Blurring averages out the pixel noise of a copy, while the differences between two
specimens, which are broad, remain.
"""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from shapeyard.compiled import kernel
from shapeyard.geometry.chain_code import COMPLEX_STEPS
from shapeyard.geometry.contour import Outlines
from shapeyard.ragged import Array

RINGS, HARMONICS = 8, 14
#: The real and imaginary part of each harmonic on each ring, and last the shape's `pixel_noise`.
LENGTH = 2 * RINGS * HARMONICS + 1

# Radii are in units of the shape's radius of gyration.
_RING_SPACING = 0.26
_RADIAL_BINS, _ANGULAR_BINS, _FARTHEST = 48, 128, 3.0
#: The turns that are tried, and what each harmonic's real and imaginary part adds at each.
_ANGLES = np.linspace(0, math.tau, 256, endpoint=False)
_WAVES = np.exp(-1j * np.outer(_ANGLES, range(HARMONICS))).astype(np.complex64).view(np.float32).T


def signatures(shapes: Sequence[Outlines]) -> Array:
    """Return, for each shape, the `LENGTH` numbers by which its copies are recognised."""
    rings, blur = _tables()
    sums = np.empty((2, _RADIAL_BINS, _ANGULAR_BINS), np.float32)
    on_rings = np.empty((len(shapes), RINGS, _ANGULAR_BINS), np.float32)
    found = np.empty((len(shapes), LENGTH), np.float32)
    for row, outlines in enumerate(shapes):
        codes = outlines.codes
        sums.fill(0)
        radius = _integrate(outlines.starts.copy(), codes.values, codes.offsets, sums)
        np.dot(rings, sums.reshape(-1, _ANGULAR_BINS), out=on_rings[row])
        found[row, -1] = math.sqrt(max(len(codes.values), 4) / radius) / radius
    harmonics = np.fft.rfft(on_rings)[..., :HARMONICS] * blur
    found[:, :-1] = harmonics.view(np.float64).reshape(len(shapes), LENGTH - 1)
    return found


def pixel_noise(signatures: Array) -> Array:
    """Return about how far each signature moves when the whole outline moves by a pixel."""
    return signatures[:, -1].astype(np.float32)


def magnitudes(signatures: Array) -> Array:
    """Return vectors that no turn or mirroring changes. Their distance is a lower bound."""
    return np.hypot(signatures[:, 0:-1:2], signatures[:, 1:-1:2], dtype=np.float32)


def aligned_distances(a: Array, b: Array) -> Array:
    """Return how far each row of ``a`` lies from that of ``b``, turned and mirrored to fit."""
    a, b = (np.ascontiguousarray(each, np.float32) for each in (a, b))
    both_hands, energy = np.empty((len(a), 2, HARMONICS), np.complex128), np.empty(len(a))
    _multiply(a, b, both_hands, energy)
    products = both_hands.reshape(-1, HARMONICS)
    on_the_grid = products.view(np.float64).astype(np.float32) @ _WAVES
    angles = _ANGLES[on_the_grid.argmax(axis=1)]
    overlaps = np.empty(len(products))
    _refine(products, angles, _ANGLES[1], overlaps)
    return np.asarray(np.sqrt(np.maximum(energy - 2 * overlaps.reshape(-1, 2).max(axis=1), 0)))


@kernel()
def _multiply(a: Array, b: Array, products: Array, energy: Array) -> None:
    """Add up each harmonic's products over the rings, with ``b`` mirrored and as it is."""
    for pair in range(len(a)):
        squares = 0.0
        for order in range(HARMONICS):
            mirrored = plain = 0j
            for ring in range(RINGS):
                at = 2 * (ring * HARMONICS + order)
                x = complex(np.float64(a[pair, at]), np.float64(a[pair, at + 1]))
                y = complex(np.float64(b[pair, at]), np.float64(b[pair, at + 1]))
                mirrored, plain = mirrored + x * y, plain + x * y.conjugate()
                squares += x.real**2 + x.imag**2 + y.real**2 + y.imag**2
            products[pair, 0, order], products[pair, 1, order] = mirrored, plain
        energy[pair] = squares


@kernel()
def _refine(products: Array, angles: Array, reach: float, overlaps: Array) -> None:
    """Find the largest Re Σ products[k]·exp(ikθ) near each angle, by a step of Newton's method."""
    for row in range(len(products)):
        angle = angles[row]
        for _ in range(2):
            turn, wave = complex(math.cos(angle), math.sin(angle)), 1 + 0j
            overlap = slope = bend = 0.0
            for order in range(HARMONICS):
                term, wave = products[row, order] * wave, wave * turn
                overlap += term.real
                slope, bend = slope + order * term.imag, bend + order * order * term.real
            overlaps[row] = overlap
            angle -= min(max(slope / max(bend, 1e-12), -reach), reach)


@cache
def _tables() -> tuple[Array, Array]:
    """Return the weights that turn `_integrate`'s sums into rings, and each harmonic's weight."""
    radii = np.linspace(1e-3, _FARTHEST, _RADIAL_BINS)
    centres = (np.arange(RINGS)[:, None] + 1) * _RING_SPACING

    def ring(radius: Array) -> Array:
        offsets = (radius - centres) / (0.6 * _RING_SPACING)
        offsets[-1] = np.minimum(offsets[-1], 0)  # The last ring takes all that lies beyond.
        return np.asarray(np.exp(-0.5 * offsets**2) / np.sqrt(centres))

    # The mean of the ring's weight over a thin triangle from the centre out to each radius.
    parts = (np.arange(64) + 0.5) / 64
    triangles = np.mean([2 * part * ring(part * radii) for part in parts], axis=0)
    orders = np.arange(HARMONICS)
    blur = np.exp(-0.5 * (0.08 * orders / centres) ** 2) * np.where(orders, 1, 0.5**0.5)
    return np.hstack([triangles, ring(radii)]).astype(np.float32), blur


@kernel()
def _integrate(starts: Array, codes: Array, offsets: Array, sums: Array) -> float:
    """Add up the shape's area by radius and angle, and return its radius of gyration in pixels.

    By Pick's theorem, the area is that of the triangles from the centre to each step (``sums[0]``)
    and half a pixel more for each step (``sums[1]``). So a shape is as thick at any resolution.
    """
    area, moment, spread = 0.0, 0j, 0.0
    for outline in range(len(starts)):
        here = _start(starts, outline)
        for code in codes[offsets[outline] : offsets[outline + 1]]:
            step = COMPLEX_STEPS[code]
            there = here + step
            middle, triangle = (here + there) * 0.5, (here.conjugate() * there).imag / 2
            square = middle.real**2 + middle.imag**2
            area += triangle + 0.5
            moment += (triangle * 2 / 3 + 0.5) * middle
            spread += triangle * (square + (step.real**2 + step.imag**2) / 12) / 2
            spread += square / 2
            here = there
    if area <= 0:
        return 1.0
    centre = moment / area
    radius = math.sqrt(max(spread / area - centre.real**2 - centre.imag**2, 0.25))

    rows, columns, scale = _RADIAL_BINS, _ANGULAR_BINS, 1 / radius
    before, angle = 0j, 0.0
    for outline in range(len(starts)):
        here = (_start(starts, outline) - centre) * scale
        for code in codes[offsets[outline] : offsets[outline + 1]]:
            there = here + COMPLEX_STEPS[code] * scale
            middle, triangle = (here + there) * 0.5, (here.conjugate() * there).imag / 2
            angle = _angle_of(middle, before, angle)
            distance = math.sqrt(middle.real**2 + middle.imag**2)
            out = min(distance * (1 / _FARTHEST), 0.9999) * (rows - 1)
            around = angle * (columns / math.tau)
            row, column = int(out), math.floor(around)
            for i, radial in ((row, row + 1 - out), (row + 1, out - row)):
                for j, angular in ((column, column + 1 - around), (column + 1, around - column)):
                    ring, ray = np.uint64(i), np.uint64(j) % np.uint64(columns)
                    sums[0, ring, ray] += np.float32(radial * angular * triangle)
                    sums[1, ring, ray] += np.float32(radial * angular * (0.5 * scale * scale))
            here, before = there, middle
    return radius


@kernel(inline="always")
def _angle_of(point: complex, before: complex, angle_before: float) -> float:
    """For the small turn from the point before, a series is quicker than the arctangent."""
    turn = point * before.conjugate()
    if abs(turn.imag) >= 0.15 * turn.real:
        return math.atan2(point.imag, point.real)
    slope = turn.imag / turn.real
    square = slope * slope
    return angle_before + slope * (1 - square * (1 / 3 - square * (1 / 5 - square * (1 / 7))))


@kernel()
def _start(starts: Array, outline: int) -> complex:
    return complex(starts[outline, 1] - starts[0, 1], starts[outline, 0] - starts[0, 0])
