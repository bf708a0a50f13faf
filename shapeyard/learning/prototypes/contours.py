"""Chain codes resampled to a common length, as the aligned merge compares them.

A contour becomes `CHANNELS` rows of `POINTS` numbers that do not depend on its size, its place or
its first pixel. The first rows are two vectors as (x, y), with y up: the position and the outward
normal. These turn with the shape. The others stay as they are when it is turned or mirrored.
"""

import numpy as np

from shapeyard.compiled import kernel
from shapeyard.geometry.chain_code import STEPS
from shapeyard.learning.prototypes.alignment_kernels import POINTS
from shapeyard.ragged import Array, Ragged

_FINE = 4 * POINTS  # Points are measured on an outline of this many, and spans are counted in them.
_AT = np.arange(0, _FINE, _FINE // POINTS)


def features_of(codes: Ragged) -> Array:
    """A float32 array of ``(len(codes), CHANNELS, POINTS)``, each channel weighted for use."""
    outline = np.zeros((len(codes), _FINE), np.complex128)
    work = np.empty((2, int(codes.lengths.max(initial=0)) + 1), np.complex128)
    steps = STEPS[:, 1] - 1j * STEPS[:, 0]
    _resample(np.array(codes.values, np.uint8), codes.offsets, steps, work, outline)
    outline -= outline.mean(axis=1, keepdims=True)
    outline /= np.sqrt(np.mean(np.abs(outline) ** 2, axis=1, keepdims=True)) + 1e-12
    edges = np.roll(outline, -3, axis=1) - outline
    edge_length = np.abs(edges).mean(axis=1, keepdims=True) / 3 + 1e-12
    kinks = np.abs(np.angle(edges * np.roll(edges, 3, axis=1).conj()))
    position = outline[:, _AT]

    def away(span: int) -> Array:
        return np.take(outline, _AT + span, axis=1, mode="wrap")

    def bend(span: int) -> Array:
        return _unit((away(span) - position) * (position - away(-span)).conj()).imag

    normal = 1j * _unit(away(6) - away(-6))
    straightness = np.abs(away(38) - away(-38)) / (2 * 38 * edge_length)
    running = np.pad(kinks, ((0, 0), (11, 10)), "wrap").cumsum(axis=1)
    roughness = (running[:, _AT + 21] - running[:, _AT]) / 21
    vectors = [position.real, position.imag, normal.real, normal.imag]
    scalars = [2 * np.abs(position), bend(16), bend(38), 2 * straightness, 2.8 * roughness]
    return np.ascontiguousarray(np.stack(vectors + scalars, axis=1), np.float32)


def positions(features: Array) -> Array:
    """Complex points around the origin, at a root-mean-square distance of about 1."""
    return features[..., 0, :] + 1j * features[..., 1, :]


def tangents(features: Array) -> Array:
    """Complex directions of travel. In a mean of contours, they shorten where those disagree."""
    return features[..., 3, :] - 1j * features[..., 2, :]


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / (np.abs(vectors) + 1e-9))


@kernel()
def _resample(codes: Array, offsets: Array, steps: Array, work: Array, out: Array) -> None:
    """Evenly spaced points, clockwise from the one farthest out. A straight line closes any gap."""
    points, sums = work[0], work[1]
    for row in range(len(out)):
        count, area = offsets[row + 1] - offsets[row], 0.0
        points[0] = 0
        for i in range(count):
            points[i + 1] = points[i] + steps[codes[offsets[row] + i]]
            area += (points[i].conjugate() * points[i + 1]).imag
        count += points[count] != 0
        if count < 2:
            continue

        # Two moving sums take off the pixel staircase, whose length depends on its direction.
        # They are whole numbers, so the result is exactly the same from any first pixel.
        reach = min(max(1, count // 600), count // 8)
        for _ in range(2):
            total = 0j
            for i in range(-reach, reach):
                total += points[i % count]
            for i in range(count):
                total += points[i + reach if i + reach < count else i + reach - count]
                sums[i] = total
                total -= points[i - reach if i >= reach else i - reach + count]
            points, sums = sums, points

        centre, perimeter = 0j, 0.0
        for i in range(count):
            centre += points[i]
            perimeter += _length(points[i] - points[i - 1 if i else count - 1])
        at, farthest = 0, 0.0
        for i in range(count):
            distance = _length(count * points[i] - centre)
            if distance > farthest:
                at, farthest = i, distance

        direction = -1 if area > 0 else 1
        edge, length, ahead = 0j, 0.0, 0.0
        for k in range(out.shape[1]):
            while ahead < 0:
                before, at = at, at + direction
                at = 0 if at == count else count - 1 if at < 0 else at
                edge = points[at] - points[before]
                length = _length(edge)
                ahead += length
            out[row, k] = points[at] - edge * (ahead / length if length else 0.0)
            ahead -= perimeter / out.shape[1]


@kernel()
def _length(vector: complex) -> float:
    return float(np.sqrt(vector.real**2 + vector.imag**2))  # abs() takes many times as long.
