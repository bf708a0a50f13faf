"""The outlines of a mask: one chain code round each component and each hole."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from shapeyard.compiled import kernel
from shapeyard.errors import UnusableShapeError
from shapeyard.geometry.chain_code import flat_steps, walk
from shapeyard.ragged import Array, Ragged

#: A component or hole below this share of the largest outline's area is a speck or a pinhole.
SPECK_SHARE = 0.003
MAX_OUTLINES = 256
MAX_RUNS = 30_000_000
MAX_CONTOUR_STEPS = 2_000_000


@dataclass(frozen=True, eq=False)
class Outlines:
    """Closed chains of foreground pixels, largest area first, so that parents precede children.

    Components are 8-connected and run clockwise on screen; holes run the other way.
    """

    #: (k, 2) first pixel of each chain.
    starts: Array
    codes: Ragged
    #: (k,) pixels enclosed, negative for a hole.
    areas: Array
    specks_dropped: int = 0
    pinholes_filled: int = 0

    def __len__(self) -> int:
        return len(self.areas)

    def points(self, outline: int) -> Array:
        """(n, 2) pixels of one outline, without the first one repeated at the end."""
        code = self.codes[outline]
        return walk(code, self.starts[outline])[: max(len(code), 1)]

    def take(self, rows: ArrayLike) -> Self:
        rows = np.asarray(rows, np.int64)
        return replace(
            self, starts=self.starts[rows], codes=self.codes.take(rows), areas=self.areas[rows]
        )


def trace(mask: ArrayLike) -> Outlines:
    """Trace a 2-D mask, whose nonzero pixels are the shape, leaving out specks and pinholes.

    >>> trace([[0, 1, 1],
    ...        [0, 1, 1]]).codes[0].tolist()
    [0, 6, 4, 2]
    """
    padded = _padded(mask)
    image, width = padded.ravel(), padded.shape[1]
    rises = image[1:] > image[:-1]
    if (runs := np.count_nonzero(rises)) == 0:
        raise UnusableShapeError("the mask is blank")
    if runs > MAX_RUNS:
        raise UnusableShapeError(f"too complex: {runs:,} runs of pixels; the limit is {MAX_RUNS:,}")
    firsts = np.flatnonzero(rises) + 1
    moves = flat_steps(width)
    areas, lengths = np.zeros((2, runs), np.int32)
    _measure(image, moves, firsts, areas, lengths, np.empty(0, np.uint8))

    sizes = np.abs(areas)
    kept = np.flatnonzero(sizes >= SPECK_SHARE * sizes.max())
    kept = kept[np.argsort(-sizes[kept], kind="stable")[:MAX_OUTLINES]]
    if (steps := int(lengths[kept].sum())) > MAX_CONTOUR_STEPS:
        raise UnusableShapeError(
            f"too complex: {steps:,} contour steps; the limit is {MAX_CONTOUR_STEPS:,}"
        )
    codes = Ragged.from_lengths(np.empty(steps, np.uint8), lengths[kept])
    for code, first in zip(codes, firsts[kept], strict=True):
        _follow(image, moves, first, code)
    return Outlines(
        starts=(np.column_stack(np.divmod(firsts[kept], width)) - 1).astype(np.int32),
        codes=codes,
        areas=areas[kept],
        specks_dropped=int(np.count_nonzero(areas > 0) - np.count_nonzero(areas[kept] > 0)),
        pinholes_filled=int(np.count_nonzero(areas < 0) - np.count_nonzero(areas[kept] < 0)),
    )


def _padded(mask: ArrayLike) -> Array:
    """A uint8 copy with a margin of background, so that shapes may touch the frame."""
    mask = np.asarray(mask)
    if mask.ndim != 2 or mask.dtype.kind not in "biuf":
        raise UnusableShapeError(
            f"a mask is a 2-D array of numbers or booleans, not {mask.ndim}-D of {mask.dtype}"
        )
    if mask.dtype.kind == "f" and np.isnan(mask).any():
        raise UnusableShapeError("the mask holds NaN")
    if mask.size >= 2**31:
        raise UnusableShapeError("the mask has more than 2,147,483,647 pixels")
    padded = np.zeros((mask.shape[0] + 2, mask.shape[1] + 2), np.uint8)
    # Pillow's boolean arrays hold 255 for true, so the bytes cannot simply be copied.
    raw = mask.view(np.uint8) if mask.dtype.kind == "b" else mask
    np.not_equal(raw, 0, out=padded.view(bool)[1:-1, 1:-1])
    if padded[1, 1] and padded[1:-1, 1:-1].all() and raw.min() < raw.max():
        raise UnusableShapeError("the mask has several values but no zero; threshold it first")
    return padded


_WEST, _EAST = 4, 0
_FOLLOWED = 2


@kernel()
def _follow(image: Array, moves: Array, first: int, code: Array) -> tuple[int, int]:
    """Walk the pixel edges of one outline, from the west edge of ``first``.

    Marks the west edges that it passes, writes as much of the chain as ``code`` has room for,
    and returns the signed area and the chain's length.
    """
    pixel, side, area, length = first, _WEST, 0, 0
    while True:
        if side == _WEST:
            image[pixel] = _FOLLOWED
            area -= pixel
        elif side == _EAST:
            area += pixel + 1
        diagonal, ahead = (side - 1) & 7, (side - 2) & 7
        step = -1
        if image[pixel + moves[diagonal]]:
            step, side = diagonal, (side + 2) & 7
        elif image[pixel + moves[ahead]]:
            step = ahead
        else:
            side = ahead
        if step >= 0:
            pixel += moves[step]
            if length < len(code):
                code[length] = step
            length += 1
        if pixel == first and side == _WEST:
            return area, length


@kernel()
def _measure(
    image: Array, moves: Array, firsts: Array, areas: Array, lengths: Array, no_code: Array
) -> None:
    for run in range(len(firsts)):
        if image[firsts[run]] != _FOLLOWED:
            areas[run], lengths[run] = _follow(image, moves, firsts[run], no_code)
