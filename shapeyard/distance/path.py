"""The distance between skeleton paths (Yang et al., eq. 3), and sums of eq. 4 over many.

References are stored in blocks of `LANES` paths side by side, one path to a vector lane.
"""

import math
from dataclasses import dataclass
from typing import Any, Self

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
# Stands in for 0, so that 0/0 comes out as 0 without a branch.
_TINY = np.float32(1e-12)
# Its reciprocal still fits a float32.
_LEAST_SCALE = 1e-37
#: The numbers of sums of consecutive radii in a block's box, and in each path's summary.
_BOX_GROUPS, _SUMMARY_GROUPS = 10, 20
#: Blocks whose bound is within this share of the cut-off of a query's least bound go first.
_PROMISING = 0.05
# Wider vectors spill from AVX2's sixteen registers.
_VECTOR = 16
_QUERY_TILE = 64
#: So many blocks at a time are laid out for a matrix, so that they stay in the cache.
_TILE = 8


def path_distances(a: ArrayLike, b: ArrayLike) -> Array:
    """Return Σ (r − r′)² / (r + r′) between each path of ``a`` and each of ``b``.

    Parameters
    ----------
    a : array-like of shape (n, M)
        The radii along each path, which are finite and not negative.
    b : array-like of shape (m, M)
        The same for the other paths.

    Returns
    -------
    ndarray of shape (n, m) and type float32
        A term of 0/0 counts as 0.

    >>> path_distances([[1, 0]], [[3, 0], [1, 2]]).tolist()
    [[1.0, 2.0]]
    """
    a, b = _floats(a), _floats(b)
    if a.ndim != 2 or b.ndim != 2 or a.shape[1] != b.shape[1]:
        raise ValueError(f"expected arrays of shapes (n, M) and (m, M), not {a.shape}, {b.shape}")
    bounds = [float(bound(initial=0)) for each in (a, b) for bound in (each.min, each.max)]
    if not all(0 <= bound < math.inf for bound in bounds):
        raise ValueError("radii must be finite and not negative")
    # The kernel multiplies three radii, so bring them near 1. A power of two changes no digit.
    scale = 2.0 ** math.frexp(max(*bounds, _LEAST_SCALE))[1]
    distances = np.empty((len(a), len(b)), np.float32)
    lanes, blocks = np.empty(LANES, np.float32), _blocks(b[: _TILE * LANES], scale)
    _matrix(_rows(a, scale), b, scale, blocks, lanes, distances)
    return distances


def neighbourly_order(paths: Array) -> Array:
    """An order in which each block holds similar paths: the leaves of a k-d tree."""
    points = np.sqrt(_group_sums(paths, _BOX_GROUPS))
    order, pending = np.arange(len(paths)), [(0, len(paths))]
    while pending:
        start, stop = pending.pop()
        if stop - start > LANES:
            part = np.ascontiguousarray(points[order[start:stop]].T)
            widest = part[part.var(axis=1).argmax()]
            order[start:stop] = order[start:stop][np.argsort(widest, kind="stable")]
            middle = start + LANES * math.ceil((stop - start) / (2 * LANES))
            pending += [(start, middle), (middle, stop)]
    return order


@dataclass(frozen=True, eq=False)
class PathIndex:
    """Reference paths, with two ever finer bounds that let a query pass over a block.

    By Cauchy-Schwarz, eq. 3 on sums of consecutive radii is at most eq. 3 on the radii. The first
    bound is a box round a block's sums, and the second is each path's own sums.
    """

    blocks: Array
    summaries: Array
    lows: Array
    highs: Array
    labels: Array
    owners: Array

    @classmethod
    def of(cls, paths: Array, labels: Array, owners: Array) -> Self:
        """Quickest with paths in `neighbourly_order`. ``owners`` names the shape of each."""
        sums, starts = _group_sums(paths, _BOX_GROUPS), np.arange(0, len(paths), LANES)
        lows, highs = np.minimum.reduceat(sums, starts), np.maximum.reduceat(sums, starts)
        labels, owners = labels.astype(np.int64), owners.astype(np.int64)
        summaries = _blocks(_group_sums(paths, _SUMMARY_GROUPS))
        return cls(_blocks(paths), summaries, lows, highs, labels, owners)

    def likelihoods(
        self, paths: Array, classes: int, alpha: float, without: Array
    ) -> tuple[Array, Array]:
        """Return (n, classes) sums of eq. 4, and each path's distance to the nearest reference.

        Each row is divided by its largest term, so as not to underflow.
        Row i leaves out the references that shape ``without[i]`` owns.
        """
        sums, least = np.zeros((len(paths), classes)), np.full(len(paths), np.inf)
        rows, summaries = _rows(paths), _rows(_group_sums(paths, _SUMMARY_GROUPS))
        groups, without, spread = (
            _group_sums(paths, _BOX_GROUPS),
            without.astype(np.int64),
            2 * alpha,
        )
        for start in range(0, len(paths), _QUERY_TILE):
            tile = slice(start, start + _QUERY_TILE)
            bounds = np.zeros((len(self.blocks), len(rows[tile])), np.float32)
            _lower_bounds(groups[tile].T.copy(), self.lows, self.highs, bounds)
            _accumulate(
                rows[tile],
                summaries[tile],
                without[tile],
                self.blocks,
                self.summaries,
                self.labels,
                self.owners,
                bounds,
                bounds.min(axis=0) + np.float32(_PROMISING * math.sqrt(CUTOFF * spread)),
                float(spread),
                least[tile],
                np.empty(LANES, np.float32),
                sums[tile],
            )
        return sums, np.sqrt(least)


def _floats(paths: ArrayLike) -> Array:
    paths = np.asarray(paths)
    return np.ascontiguousarray(paths, np.float32 if paths.dtype == np.float32 else np.float64)


def _rows(paths: Array, scale: float = 1.0) -> Array:
    return _blocks(paths, scale, lanes=1)[:, :, 0]


def _blocks(paths: Array, scale: float = 1.0, lanes: int = LANES) -> Array:
    """(blocks, M, lanes) positive float32 radii, with M made even."""
    count, samples = paths.shape
    blocks = np.empty((-(-count // lanes), samples + samples % 2, lanes), np.float32)
    blocks[:, samples:] = blocks[-1:] = _TINY
    _interleave(_floats(paths), 1 / scale, blocks)
    return blocks


def _group_sums(paths: Array, count: int) -> Array:
    starts = np.unique(np.arange(count) * paths.shape[1] // count)
    return np.asarray(np.add.reduceat(paths, starts, axis=1) + _TINY, np.float32)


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
            blocks[block, sample, lane] = max(np.float32(paths[row, sample] * factor), _TINY)


@kernel()
def _matrix(
    rows: Array, references: Array, scale: float, blocks: Array, lanes: Array, distances: Array
) -> None:
    """``blocks`` holds the first tile of the references, and then each other tile in turn."""
    for start in range(0, len(references), _TILE * LANES):
        tile = references[start : start + _TILE * LANES]
        if start:
            _interleave(tile, 1 / scale, blocks)
        for row in range(len(rows)):
            for first in range(0, len(tile), LANES):
                _block_distances(rows, row, blocks, first // LANES, lanes)
                for lane in range(min(LANES, len(tile) - first)):
                    column = np.uint64(start + first + lane)
                    distances[row, column] = lanes[lane] * np.float32(scale)


@kernel()
def _lower_bounds(groups: Array, lows: Array, highs: Array, bounds: Array) -> None:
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
def _accumulate(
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
