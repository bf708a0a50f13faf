"""The edit distance on vectors of 32 bytes.

A direction is one byte, so that 256 is a full turn and subtraction wraps as directions do. A gap
costs 64. Substituting instead of deleting and inserting then *gains* ``128 - |a - b|``, and the
distance is ``64 * (m + n)`` less the best total gain, ``H[m, n]``, where::

    H[i, j] = max(H[i - 1, j - 1] + gain, H[i - 1, j], H[i, j - 1])

Only the differences ``down = H[i, j] - H[i - 1, j]`` and ``across = H[i, j] - H[i, j - 1]`` are
kept. They lie in 0..128 whatever the lengths, so bytes never overflow.

The vector operations are generic LLVM IR, which compiles for any processor. They share this file
with the kernels because Numba's cache would not notice a change in another.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from shapeyard.compiled import kernel
from shapeyard.ragged import Array

LANES = 32
GAP = 64
UNKNOWN = -1  # The symbol "?": all of its bits are set, so its high byte is a mask.
FAR = 2**60

_VECTOR = ir.VectorType(ir.IntType(8), LANES)


class _Bytes(types.Type):  # type: ignore[misc]
    """Numba's name for `_VECTOR`."""


_BYTES = _Bytes("Bytes")
register_model(_Bytes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), _VECTOR.as_pointer())


def _emit_load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.load(_address(context, builder, signature, arguments), align=1)


def _emit_store(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    builder.store(arguments[2], _address(context, builder, signature, arguments), align=1)


def _emit_repeat(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), arguments[0], ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def _emit_where(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    mask, chosen, otherwise = arguments
    return builder.select(builder.icmp_signed("<", mask, _VECTOR(None)), chosen, otherwise)


def _emit_gain(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    turn = builder.sub(*arguments)
    return _emit_where(context, builder, signature, (turn, builder.neg(turn), turn))


def _emit_cell(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    best, down, across = arguments
    for other in (down, across):
        best = builder.select(builder.icmp_unsigned(">", best, other), best, other)
    differences = builder.sub(best, across), builder.sub(best, down)
    return context.make_tuple(builder, signature.return_type, differences)


_load = intrinsic(lambda _, array, at: (_BYTES(array, types.intp), _emit_load))
_store = intrinsic(lambda _, array, at, x: (types.void(array, types.intp, x), _emit_store))
_repeat = intrinsic(lambda _, byte: (_BYTES(types.uint8), _emit_repeat))
_where = intrinsic(lambda _, mask, x, y: (_BYTES(mask, x, y), _emit_where))
# The angle between a and the opposite of b is 128 - |a - b|.
_gain = intrinsic(lambda _, a, opposite: (_BYTES(a, opposite), _emit_gain))
_cell = intrinsic(lambda _, gain, u, v: (types.UniTuple(_BYTES, 2)(gain, u, v), _emit_cell))


@kernel()
def pack(
    symbols: Array, starts: Array, lengths: Array, first: Array, places: Array, packed: Array
) -> None:
    """Lay out targets for `fill_distances`: their opposite directions, and a mask of their "?".

    Group ``g`` holds targets ``first[g]:first[g + 1]`` and begins at ``places[g]``. Several are
    interleaved, one to a lane. A target alone is reversed.
    """
    for group in range(len(first) - 1):
        alone = first[group + 1] - first[group] == 1
        for target in range(first[group], first[group + 1]):
            at = places[group] + (lengths[target] - 1 if alone else target - first[group])
            for j in range(lengths[target]):
                symbol = symbols[starts[target] + j]
                packed[0, at] = symbol + 128
                packed[1, at] = symbol >> 8
                at += -1 if alone else LANES


@kernel(forceinline=True)
def _row(symbols: Array, queries: Array, owned: Array, i: int) -> tuple[Any, Any, Any]:
    """Return symbol ``i`` of each lane's query, a mask of the "?", and one of those not ended."""
    direction = unknown = present = _repeat(0)
    for place in range(len(queries)):
        at = queries[place, 0] + i
        if at < queries[place, 1]:
            lanes, symbol = _load(owned, place * LANES), symbols[np.uint64(at)]
            direction = _where(lanes, _repeat(symbol), direction)
            unknown = _where(lanes, _repeat(symbol >> 8), unknown)
            present = _where(lanes, lanes, present)
    return direction, unknown, present


@kernel()
def fill_distances(
    symbols: Array,
    spans: Array,
    owned: Array,
    lengths: Array,
    first: Array,
    places: Array,
    packed: Array,
    any_unknown: bool,
    unknown_gain: int,
    nearest_only: bool,
    work: Array,
    columns: Array,
    unit: float,
    out: Array,
) -> None:
    """Write each query's distance to target ``t``, times ``unit``, to ``out[row, columns[t]]``.

    ``spans`` has each query's start, stop and row. Queries and targets come longest first.
    ``owned`` has a mask of lanes for each of the queries that go side by side, where a few targets
    are repeated to fill the lanes. With ``nearest_only``, a distance above the least of its row
    may be overstated or left unwritten. ``work`` is four rows of scratch bytes.
    """
    query, query_mask, down, across = work[0], work[1], work[2], work[3]
    targets, target_mask = packed[0], packed[1]
    totals = np.empty(LANES, np.uint32)
    tail = np.zeros(2 * LANES, np.uint8)
    for lane in range(LANES):
        tail[lane] = 255
    unknown = _repeat(unknown_gain)
    groups, abreast = len(first) - 1, len(owned) // LANES
    for row in range(0, len(spans), abreast):
        queries, masked = spans[row : row + abreast], any_unknown
        m, least_m = queries[0, 1] - queries[0, 0], queries[-1, 1] - queries[-1, 0]
        for place in range(len(queries) - 1, -1, -1):
            for i in range(queries[place, 1] - queries[place, 0]):
                symbol = symbols[queries[place, 0] + i]
                query[i], query_mask[i] = symbol, symbol >> 8
                masked |= symbol == UNKNOWN
        middle = 0
        while middle < groups - 1 and lengths[first[middle + 1] - 1] > m:
            middle += 1
        ceiling = FAR
        # Outwards from the query's own length, where the nearest target is likeliest.
        for turn in range(2 * groups):
            group = middle + (turn // 2 if turn % 2 == 0 else -(turn + 1) // 2)
            if not 0 <= group < groups:
                continue
            begin, count, at = first[group], first[group + 1] - first[group], places[group]
            n, shortest = lengths[begin], lengths[begin + count - 1]
            gaps = ceiling // GAP
            if max(shortest - m, m - n) > gaps:
                continue
            for j in range(n if count == 1 else n * LANES):
                across[j] = 0
            for lane in range(LANES):
                totals[lane] = 0

            if count == 1:
                # The cells of one anti-diagonal do not depend on each other.
                for i in range(m):
                    down[i] = 0
                for diagonal in range(m + n - 1):
                    stop = min(m, diagonal + 1)
                    for i in range(max(0, diagonal + 1 - n), stop, LANES):
                        j = n - 1 - diagonal + i
                        gain = _gain(_load(query, i), _load(targets, at + j))
                        if masked:
                            gain = _where(_load(query_mask, i), unknown, gain)
                            gain = _where(_load(target_mask, at + j), unknown, gain)
                        u, v = _load(down, i), _load(across, j)
                        new_u, new_v = _cell(gain, u, v)
                        if stop - i < LANES:
                            inside = _load(tail, LANES - (stop - i))
                            new_u, new_v = _where(inside, new_u, u), _where(inside, new_v, v)
                        _store(down, i, new_u)
                        _store(across, j, new_v)
                for j in range(n):
                    totals[0] += across[j]
            else:
                i = 0
                while i < m:
                    # A path that leaves this band has more gaps than the ceiling pays for.
                    left = max(0, i + (shortest - m - gaps) // 2 - 1) * LANES
                    right = min(n, i + (n - m + gaps) // 2 + 5) * LANES
                    u0 = u1 = u2 = u3 = _repeat(0)
                    a0, mask0, present0 = _row(symbols, queries, owned, i)
                    a1, mask1, present1 = _row(symbols, queries, owned, i + 1)
                    if masked or least_m - i < 4:
                        # Two rows at once. A row past the end gains nothing, so changes nothing.
                        for j in range(left, right, LANES):
                            b, mask = _load(targets, at + j), _load(target_mask, at + j)
                            gain = _where(mask, unknown, _where(mask0, unknown, _gain(a0, b)))
                            u0, v = _cell(_where(present0, gain, u2), u0, _load(across, j))
                            gain = _where(mask, unknown, _where(mask1, unknown, _gain(a1, b)))
                            u1, v = _cell(_where(present1, gain, u2), u1, v)
                            _store(across, j, v)
                        i += 2
                    else:
                        # Four rows at once stay in registers and hide each other's latency.
                        a2 = _row(symbols, queries, owned, i + 2)[0]
                        a3 = _row(symbols, queries, owned, i + 3)[0]
                        for j in range(left, right, LANES):
                            b = _load(targets, at + j)
                            u0, v = _cell(_gain(a0, b), u0, _load(across, j))
                            u1, v = _cell(_gain(a1, b), u1, v)
                            u2, v = _cell(_gain(a2, b), u2, v)
                            u3, v = _cell(_gain(a3, b), u3, v)
                            _store(across, j, v)
                        i += 4
                for j in range(shortest):
                    for lane in range(LANES):
                        totals[lane] += across[np.uintp(j * LANES + lane)]
                for lane in range(count):
                    for j in range(shortest, lengths[begin + lane]):
                        totals[lane] += across[j * LANES + lane]

            for place in range(len(queries)):
                start, stop, out_row = queries[place, 0], queries[place, 1], queries[place, 2]
                for lane in range(place, count, abreast):
                    distance = GAP * (stop - start + lengths[begin + lane]) - np.int64(totals[lane])
                    out[out_row, columns[begin + lane]] = distance * unit
                    if nearest_only:
                        ceiling = min(ceiling, distance)
