"""Converting tables between float16 and float32, which NumPy is slow to do."""

import numpy as np

from shapeyard.compiled import kernel
from shapeyard.ragged import Array

_HALVES = np.arange(2**16, dtype=np.uint16).view(np.float16).astype(np.float32)


def as_float32(features: Array, rows: Array | None = None) -> Array:
    """Return all columns of these rows, or of all."""
    zeros = np.zeros(features.shape[1], np.float32)
    return widened(features, np.arange(len(zeros)), zeros, zeros + 1, rows)


def widened(
    features: Array, columns: Array, mean: Array, factors: Array, rows: Array | None = None
) -> Array:
    """Return ``(features[rows][:, columns] - mean) * factors``."""
    bits = np.require(features, np.float16, ["C", "W"]).view(np.uint16)
    rows = np.arange(len(bits)) if rows is None else rows
    points = np.empty((len(rows), len(columns)), np.float32)
    _widen(bits, _HALVES, rows, columns.astype(np.uint32), mean, factors, points)
    return points


def round_into(values: Array, out: Array) -> None:
    """Round values into the contiguous float16 array ``out``, as `astype` would."""
    _round(np.ascontiguousarray(values, np.float32).ravel(), out.view(np.uint16).ravel())


@kernel()
def _round(values: Array, halves: Array) -> None:
    for n in range(len(values)):
        size = np.float32(min(np.float32(2**16), abs(values[n])))
        # Adding this power of two rounds the sum to the digits that a half has at that size.
        exponent = max(int(size.view(np.int32)) >> 23, 127 - 14)
        power = np.int32((exponent + 13) << 23)
        digits = np.float32(size + power.view(np.float32)).view(np.int32) - power
        sign = np.float32(values[n]).view(np.int32) >> 16 & 0x8000
        not_a_number = 0x7E00 * (values[n] != values[n])
        halves[n] = sign | not_a_number | (digits + ((power - (126 << 23)) >> 13))


@kernel()
def _widen(
    bits: Array,
    halves: Array,
    rows: Array,
    columns: Array,
    mean: Array,
    factors: Array,
    points: Array,
) -> None:
    for place in range(len(rows)):
        row = bits[rows[place]]
        for n in range(len(columns)):
            points[place, n] = (halves[row[columns[n]]] - mean[n]) * factors[n]
