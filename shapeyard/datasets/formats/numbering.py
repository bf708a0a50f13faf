"""How a chain-code file numbers its directions: a name such as ``nw-cw``, and telling it."""

from collections.abc import Sequence

import numpy as np

from shapeyard.datasets.options import COMPASS
from shapeyard.geometry.chain_code import walk
from shapeyard.ragged import Array

FREEMAN = "e-ccw"
#: Commonest first, since the earlier one wins a tie.
_NUMBERINGS = (FREEMAN, "nw-cw", *(f"{zero}-{turn}" for turn in ("cw", "ccw") for zero in COMPASS))
#: Fewer chains than this may start at a corner of their own by chance.
_ENOUGH_CHAINS = 5


def renumbered(digits: bytes, numbering: str) -> Array:
    """Return ASCII digits from 0 to 7 as directions in Shapeyard's numbering."""
    zero, turn = numbering.split("-")
    ours = (COMPASS.index(zero) + (1 if turn == "ccw" else -1) * np.arange(8)) % 8
    code: Array = ours.astype(np.uint8)[np.frombuffer(digits, np.uint8) - ord("0")]
    return code


def tell_numbering(chains: Sequence[bytes], expected: str | None = None) -> str | None:
    """Return the numbering that closes the chains, or `expected` where none does.

    Closing tells only whether the even digits are the diagonals: a closed chain stays closed when
    it is turned or mirrored. Of the eight numberings left, the one wins under which chains start
    at their first pixel in raster order, as contour tracers do.
    """
    names = list(dict.fromkeys([expected or FREEMAN, *_NUMBERINGS]))
    walks = {name: [walk(renumbered(chain, name)) for chain in chains] for name in names}
    gaps = {name: np.array([np.abs(each[-1]).max() for each in walks[name]]) for name in names}
    # A tracer may leave out the last step, and a few break off early.
    closed = {name: np.mean(gaps[name] <= 1) for name in names}
    best = max(closed.values())
    if best < 0.7:
        return expected
    closing = [name for name in names if closed[name] == best]
    if len(chains) < _ENOUGH_CHAINS and expected in closing:
        return expected
    starts = {name: float(np.mean([*map(_starts_first, walks[name])])) for name in closing}
    return max(starts, key=starts.__getitem__) if max(starts.values()) >= 0.8 else closing[0]


def _starts_first(pixels: Array) -> bool:
    rows, columns = pixels.T
    return bool(rows.min() == 0 and columns[rows == 0].min() == 0)
