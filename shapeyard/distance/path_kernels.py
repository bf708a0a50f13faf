"""The loops of the path distance, on blocks of `LANES` paths side by side, one path to a lane."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import ArrayLike

from shapeyard.compiled import kernel
from shapeyard.ragged import Array

LANES = 32
#: Likelihoods below e**-CUTOFF of a query's largest are left out of its sums.
CUTOFF = 18.0
#: Stands in for 0, so that 0/0 comes out as 0 without a branch.
TINY = np.float32(1e-12)
#: So many blocks at a time are laid out for a matrix, so that they stay in the cache.
TILE = 8
# Wider vectors spill from AVX2's sixteen registers.
_VECTOR = 16


def as_floats(paths: ArrayLike) -> Array:
    paths = np.asarray(paths)
    return np.ascontiguousarray(paths, np.float32 if paths.dtype == np.float32 else np.float64)


def as_rows(paths: Array, scale: float = 1.0) -> Array:
    return as_blocks(paths, scale, lanes=1)[:, :, 0]


def as_blocks(paths: Array, scale: float = 1.0, lanes: int = LANES) -> Array:
    """(blocks, M, lanes) positive float32 radii, with M made even."""
    count, samples = paths.shape
    blocks = np.empty((-(-count // lanes), samples + samples % 2, lanes), np.float32)
    blocks[:, samples:] = blocks[-1:] = TINY
    _interleave(as_floats(paths), 1 / scale, blocks)
    return blocks


@intrinsic  # type: ignore[untyped-decorator]
def _block_distances(_: Any, rows: Any, row: Any, blocks: Any, block: Any, out: Any) -> Any:
    """``out[:LANES]`` = eq. 3 between ``rows[row]`` and each path of ``blocks[block]``.

    Written as vector IR, since Numba's own loops keep the sums in memory, not in registers.
    Two terms share one division, which is the slow step.
    """

    def generate(context: Any, code: Any, signature: Any, values: Any) -> None:
        queries, references, result = (
            context.make_array(signature.args[i])(context, code, values[i]) for i in (0, 2, 4)
        )
        vector = ir.VectorType(ir.FloatType(), _VECTOR)
        samples = code.extract_value(queries.shape, 1)
        whole = samples.type
        query = code.gep(queries.data, [code.mul(values[1], samples)])
        first = code.mul(values[3], samples)
        every_lane = ir.VectorType(ir.IntType(32), _VECTOR)(None)
        fused = ("contract",)

        def lanes(array: Any, offset: Any, lane: int) -> Any:
            start = code.add(code.mul(offset, whole(LANES)), whole(lane))
            return code.bitcast(code.gep(array.data, [start]), vector.as_pointer())

        def term(sample: Any, lane: int) -> tuple[Any, Any]:
            radius = code.load(code.gep(query, [sample]))
            a = code.insert_element(vector(None), radius, ir.IntType(32)(0))
            a = code.shuffle_vector(a, a, every_lane)
            b = code.load(lanes(references, code.add(first, sample), lane), align=4)
            difference = code.fsub(a, b)
            return code.fmul(difference, difference), code.fadd(a, b)

        for lane in range(0, LANES, _VECTOR):
            total = cgutils.alloca_once_value(code, vector(None))
            with cgutils.for_range_slice(code, whole(0), samples, whole(2)) as (sample, _):
                (n1, d1), (n2, d2) = term(sample, lane), term(code.add(sample, whole(1)), lane)
                top = code.fadd(code.fmul(n1, d2, flags=fused), code.fmul(n2, d1), flags=fused)
                code.store(code.fadd(code.load(total), code.fdiv(top, code.fmul(d1, d2))), total)
            code.store(code.load(total), lanes(result, whole(0), lane), align=4)

    return types.void(rows, types.intp, blocks, types.intp, out), generate


@kernel()
def _interleave(paths: Array, factor: float, blocks: Array) -> None:
    lanes, factor = np.uint64(blocks.shape[2]), paths.dtype.type(factor)
    for row in range(np.uint64(len(paths))):
        block, lane = row // lanes, row % lanes
        for sample in range(paths.shape[1]):
            blocks[block, sample, lane] = max(np.float32(paths[row, sample] * factor), TINY)


@kernel()
def fill_matrix(
    rows: Array, references: Array, scale: float, blocks: Array, lanes: Array, distances: Array
) -> None:
    """``blocks`` holds the first tile of the references, and then each other tile in turn."""
    for start in range(0, len(references), TILE * LANES):
        tile = references[start : start + TILE * LANES]
        if start:
            _interleave(tile, 1 / scale, blocks)
        for row in range(len(rows)):
            for first in range(0, len(tile), LANES):
                _block_distances(rows, row, blocks, first // LANES, lanes)
                for lane in range(min(LANES, len(tile) - first)):
                    column = np.uint64(start + first + lane)
                    distances[row, column] = lanes[lane] * np.float32(scale)


@kernel()
def lower_bounds(groups: Array, lows: Array, highs: Array, bounds: Array) -> None:
    """Add up eq. 3 from each query's group sums to the nearest point of each block's box."""
    for block in range(len(bounds)):
        bound = bounds[block]
        for group in range(len(groups)):
            values, low, high = groups[group], lows[block, group], highs[block, group]
            for query in range(len(bound)):
                value = values[query]
                nearest = min(max(value, low), high)
                bound[query] += (value - nearest) * (value - nearest) / (value + nearest)


@kernel(forceinline=True)
def _any_within(lanes: Array, limit: np.float32) -> bool:
    near = 0
    for lane in range(LANES):
        near += lanes[lane] <= limit
    return near > 0


@kernel()
def accumulate(
    rows: Array,
    row_summaries: Array,
    without: Array,
    blocks: Array,
    summaries: Array,
    labels: Array,
    owners: Array,
    bounds: Array,
    promising: Array,
    spread: float,
    least: Array,
    lanes: Array,
    sums: Array,
) -> None:
    """``least`` is each query's least squared distance so far, to which its sums are scaled."""
    limits = np.full(len(rows), np.inf, np.float32)
    due = np.empty(len(rows), np.uint64)
    # Each query's promising blocks go first, so that its cut-off is tight for the others.
    for is_first in (True, False):
        for block in range(len(blocks)):
            # Lists, since a branch on each query would be mispredicted.
            count = 0
            for query in range(len(rows)):
                bound, due[count] = bounds[block, query], query
                count += (bound <= limits[query]) & ((bound <= promising[query]) == is_first)
            kept = 0
            for place in range(count):
                due[kept] = query = due[place]
                _block_distances(row_summaries, query, summaries, block, lanes)
                kept += _any_within(lanes, limits[query])
            for place in range(kept):
                query = due[place]
                _block_distances(rows, query, blocks, block, lanes)
                if not _any_within(lanes, limits[query]):
                    continue
                for lane in range(min(LANES, len(labels) - block * LANES)):
                    reference = block * LANES + lane
                    if lanes[lane] > limits[query] or owners[reference] == without[query]:
                        continue
                    square = np.float64(lanes[lane]) ** 2
                    if square < least[query]:
                        shrink = math.exp((square - least[query]) / spread)
                        for label in range(sums.shape[1]):
                            sums[query, label] *= shrink
                        least[query], limits[query] = square, math.sqrt(square + CUTOFF * spread)
                    sums[query, labels[reference]] += math.exp(
                        np.float32((least[query] - square) / spread)
                    )
