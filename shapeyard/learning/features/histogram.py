"""Soft histograms, in which a small change of a sample changes the counts only a little."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from shapeyard.compiled import kernel
from shapeyard.ragged import Array

#: The number of bins on each axis, negated where the axis is a circle.
Bins = tuple[int, int, int]
_STRIDE = 16


def histograms(bins: Bins, x: Array, y: Array, z: Array) -> Array:
    """Count (..., n) samples into (..., *bins), each spread over the eight bins round it.

    Coordinates run from 0 to 1: on a circular axis they wrap, and on another they are clipped.
    """
    *rows, count = x.shape
    offsets = np.arange(0, x.size + 1, count)
    counts = ragged_histograms(bins, x, y, z, np.ones(x.size, np.float32), offsets)
    return counts.reshape(*rows, *counts.shape[1:])


def ragged_histograms(
    bins: Bins, x: Array, y: Array, z: Array, weights: Array, offsets: Array
) -> Array:
    """Return one of the `histograms` for the weighted samples between each two offsets."""
    x, y, z = (np.ascontiguousarray(each, np.float32).ravel() for each in (x, y, z))
    counts = np.zeros((len(offsets) - 1, *map(abs, bins)), np.float32)
    cells, most = np.empty((counts[0].size, 8), np.float32), np.diff(offsets).max()
    places, parts = np.empty(most, np.uint32), np.empty((3, most), np.float32)
    _spread(x, y, z, weights, offsets, bins, places, parts, cells, counts)
    return counts


def flattened(counts: Array) -> Array:
    """Return each shape's counts as a unit vector, to the power 3/8 so that rare bins count too."""
    counts = np.ascontiguousarray(counts).reshape(len(counts), -1)
    roots = np.empty(counts.shape, np.float32)
    _flatten(counts, roots)
    return roots


def folded(counts: Array) -> Array:
    """Return each shape's counts, whose last two axes cannot be told apart, with each pair once."""
    side = counts.shape[-1]
    pairs = np.empty(counts.size // side * (side + 1) // 2, np.float32)
    _fold(np.ascontiguousarray(counts).reshape(-1, side, side), pairs)
    return pairs.reshape(len(counts), -1)


@intrinsic  # type: ignore[untyped-decorator]
def _add_to_cell(_: Any, cells: Any, cell: Any, weight: Any, u: Any, v: Any, w: Any) -> Any:
    """Share a weight among the corners ``cells[cell, :8]``, by its place (u, v, w) in the cell.

    It is written as vector IR, since Numba leaves so short a loop scalar.
    """

    def generate(context: Any, code: Any, signature: Any, values: Any) -> None:
        vector, lane = ir.VectorType(ir.FloatType(), 8), ir.IntType(32)

        def repeated(value: Any) -> Any:
            first = code.insert_element(vector(None), value, lane(0))
            return code.shuffle_vector(first, first, ir.VectorType(lane, 8)(None))

        # A near corner gets part − 1 for each axis, so the sign has to be put right.
        signs = vector([(-1.0) ** (3 - corner.bit_count()) for corner in range(8)])
        shares = code.fmul(repeated(values[2]), signs)
        for axis, part in zip((4, 2, 1), values[3:], strict=True):
            near = vector([float(not corner & axis) for corner in range(8)])
            shares = code.fmul(shares, code.fsub(repeated(part), near))
        start = context.make_array(signature.args[0])(context, code, values[0]).data
        corners = code.gep(code.bitcast(start, vector.as_pointer()), [values[1]])
        code.store(code.fadd(code.load(corners, align=4), shares), corners, align=4)

    return types.void(cells, types.intp, weight, u, v, w), generate


@kernel()
def _spread(
    x: Array,
    y: Array,
    z: Array,
    weights: Array,
    offsets: Array,
    bins: Bins,
    all_places: Array,
    parts: Array,
    cells: Array,
    histograms: Array,
) -> None:
    """A sample adds to the eight corners of its cell, which lie together in memory."""
    for row in range(len(histograms)):
        first, stop = offsets[row], offsets[row + 1]
        places, own_weights = all_places[: stop - first], weights[first:stop]
        for n in range(len(places)):
            places[n] = 0
        _locate(x[first:stop], bins[0], places, parts[0])
        _locate(y[first:stop], bins[1], places, parts[1])
        _locate(z[first:stop], bins[2], places, parts[2])
        cells.fill(0)
        # Neighbours often share a cell and would wait for each other, so they go in far turns.
        for start in range(_STRIDE):
            for n in range(np.uint64(start), np.uint64(len(places)), np.uint64(_STRIDE)):
                _add_to_cell(
                    cells, places[n], own_weights[n], parts[0, n], parts[1, n], parts[2, n]
                )
        _add_corners(cells, histograms[row])


@kernel()
def _locate(coordinates: Array, bins: int, places: Array, parts: Array) -> None:
    """Add one axis to each sample's cell number, and note how far across the cell it lies."""
    zero, one, size = np.float32(0), np.float32(1), np.uint32(abs(bins))
    span, last = np.float32(size if bins < 0 else size - 1), np.float32(size - 1)
    for n in range(len(places)):
        value = coordinates[n] - np.floor(coordinates[n]) if bins < 0 else coordinates[n]
        place = (min(value, one) if value > zero else zero) * span  # NaN counts as 0.
        low = min(np.floor(place), last)
        places[n], parts[n] = places[n] * size + np.uint32(np.int32(low)), place - low


@kernel()
def _add_corners(cells: Array, counts: Array) -> None:
    """Every axis wraps here: past the end of one that is no circle, the corners are empty."""
    size_x, size_y, size_z = counts.shape
    for x in range(size_x):
        for y in range(size_y):
            first = (x * size_y + y) * size_z
            for i, bin_x in ((0, x), (4, x + 1 if x + 1 < size_x else 0)):
                for j, bin_y in ((0, y), (2, y + 1 if y + 1 < size_y else 0)):
                    carried = cells[first + size_z - 1, i + j + 1]
                    for z in range(size_z):
                        own = cells[np.uint64(first + z), i + j]
                        counts[np.uint64(bin_x), np.uint64(bin_y), z] += carried + own
                        carried = cells[np.uint64(first + z), i + j + 1]


@kernel(fastmath={"reassoc"})
def _flatten(counts: Array, roots: Array) -> None:
    for row in range(len(counts)):
        squares = np.float32(0)
        for i in range(counts.shape[1]):
            root = np.sqrt(np.sqrt(counts[row, i]))
            roots[row, i] = root = root * np.sqrt(root)
            squares += root * root
        factor = np.float32(1 / max(np.sqrt(squares), 1e-15))
        for i in range(counts.shape[1]):
            roots[row, i] *= factor


@kernel()
def _fold(squares: Array, pairs: Array) -> None:
    at = np.uint64(0)
    for square in range(len(squares)):
        for i in range(np.uint64(squares.shape[1])):
            for j in range(i, np.uint64(squares.shape[1])):
                pairs[at] = squares[square, i, j] + squares[square, j, i]
                at += np.uint64(1)
