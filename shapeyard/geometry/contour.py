"""The outlines of a mask: one chain code round each component and each hole."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from shapeyard.compiled import kernel
from shapeyard.errors import UnusableShapeError
from shapeyard.geometry.chain_code import STEPS, flat_steps
from shapeyard.ragged import Array, Ragged

#: A component below this share of the largest outline's area is a speck. A hole below it is a
#: pinhole, unless it is clean.
SPECK_SHARE = 0.003
#: A clean hole has this many pixels for each step of its outline, which cracks and ragged
#: clusters of noise have not. A round hole has them from a width of 6 pixels.
_CLEAN_PIXELS_PER_STEP = 1.35
#: A clean hole is also this many times as large as nine in ten of the holes that are not.
_CLEAN_ABOVE_NOISE = 4
MAX_OUTLINES = 4096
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
    #: Whether the shape reaches the edge of its image, so that part of it may be missing.
    touches_frame: bool = False

    def __len__(self) -> int:
        return len(self.areas)

    def points(self, outline: int) -> Array:
        """Return the (n, 2) pixels of one outline, without the first one repeated at the end."""
        code = self.codes[outline]
        points = np.empty((max(len(code), 1), 2), np.int32)
        points[0] = self.starts[outline]
        _walk(code, points)
        return points

    def take(self, rows: ArrayLike) -> Self:
        """Return only the given outlines, in that order."""
        rows = np.asarray(rows, np.int64)
        return replace(
            self, starts=self.starts[rows], codes=self.codes.take(rows), areas=self.areas[rows]
        )


def trace(
    mask: ArrayLike, origin: tuple[int, int] = (0, 0), image_size: tuple[int, int] | None = None
) -> Outlines:
    """Trace the outlines of a mask, leaving out specks and pinholes.

    Parameters
    ----------
    mask : array-like of shape (height, width)
        Its nonzero pixels are the shape.
    origin : (int, int), default=(0, 0)
        The row and column of ``mask[0, 0]`` in the image, whose coordinates the result has.
    image_size : (int, int), optional
        The height and width of that image. By default the mask's own edge is the frame.

    >>> trace([[0, 1, 1],
    ...        [0, 1, 1]]).codes[0].tolist()
    [0, 6, 4, 2]
    """
    padded = _padded(mask)
    image, width = padded.ravel(), padded.shape[1]
    rises = image[1:] > image[:-1]
    if (runs := int(np.count_nonzero(rises))) == 0:
        raise UnusableShapeError("the mask is blank")
    if runs > MAX_RUNS:
        raise UnusableShapeError(f"too complex: {runs:,} runs of pixels; the limit is {MAX_RUNS:,}")
    firsts, moves = rises.nonzero()[0] + 1, flat_steps(width)
    areas, lengths = np.empty(runs, np.int32), np.empty(runs, np.int64)
    count, pieces = _follow_all(image, moves, firsts, areas, lengths, np.empty(0, np.uint8))

    kept = _worth_keeping(padded, firsts[:count], areas[:count], lengths[:count])
    offsets = np.zeros(len(kept) + 1, np.int64)
    np.add.accumulate(lengths[kept], out=offsets[1:])
    if (steps := int(offsets[-1])) > MAX_CONTOUR_STEPS:
        raise UnusableShapeError(
            f"too complex: {steps:,} contour steps; the limit is {MAX_CONTOUR_STEPS:,}"
        )
    codes, starts = np.empty(steps, np.uint8), np.empty((len(kept), 2), np.int32)
    _write_chains(
        image, moves, firsts[kept], int(origin[0]), int(origin[1]), starts, codes, offsets
    )
    top, left = (0, 0) if image_size else origin
    height, width = image_size or (padded.shape[0] - 2, padded.shape[1] - 2)
    frame = int(top), int(left), int(top + height - 1), int(left + width - 1)
    areas = areas[kept]
    kept_pieces = sum(area > 0 for area in areas.tolist())
    return Outlines(
        starts=starts,
        codes=Ragged(codes, offsets),
        areas=areas,
        specks_dropped=pieces - kept_pieces,
        pinholes_filled=(count - pieces) - (len(kept) - kept_pieces),
        touches_frame=_reaches(*frame, starts, codes, offsets),
    )


def _worth_keeping(padded: Array, firsts: Array, areas: Array, lengths: Array) -> Array:
    """Return the numbers of the outlines to keep, the largest first."""
    if len(areas) == 1:
        return np.zeros(1, np.int64)
    sizes = np.abs(areas)
    order = (-sizes).argsort(kind="stable")
    keep = sizes >= SPECK_SHARE * int(sizes[order[0]])
    small_holes = ((areas < 0) & ~keep).nonzero()[0]
    if len(small_holes):
        clean = small_holes[_are_clean(sizes[small_holes], lengths[small_holes])]
        if len(clean) and areas.max(where=~keep, initial=0) > sizes[clean].min():
            # A hole within a speck goes with that speck.
            from scipy import ndimage

            components = ndimage.label(padded, np.ones((3, 3)))[0].ravel()[firsts]
            clean = clean[np.isin(components[clean], components[keep & (areas > 0)])]
        keep[clean] = True
    return np.asarray(order[keep[order]][:MAX_OUTLINES])


def _are_clean(sizes: Array, steps: Array) -> Array:
    """Tell holes that were drilled or eaten from the pinholes and cracks that noise leaves."""
    clean: Array = sizes >= _CLEAN_PIXELS_PER_STEP * steps
    if clean.any() and np.count_nonzero(~clean) > np.count_nonzero(clean):
        clean &= sizes >= _CLEAN_ABOVE_NOISE * np.quantile(sizes[~clean], 0.9)
    return clean


def _padded(mask: ArrayLike) -> Array:
    """Return a uint8 copy with a margin of background, so that shapes may touch the frame."""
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


_WEST, _EAST, _SOUTH = 4, 0, 6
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
def _follow_all(
    image: Array, moves: Array, firsts: Array, areas: Array, lengths: Array, no_code: Array
) -> tuple[int, int]:
    """List each outline's first pixel, area and length, given the first pixels of all runs.

    Return the number of outlines, and how many of them are no holes.
    """
    count = pieces = 0
    for run in range(len(firsts)):
        if image[firsts[run]] != _FOLLOWED:
            firsts[count] = firsts[run]
            areas[count], lengths[count] = _follow(image, moves, firsts[run], no_code)
            count, pieces = count + 1, pieces + (areas[count] > 0)
    return count, pieces


@kernel()
def _write_chains(
    image: Array,
    moves: Array,
    firsts: Array,
    top: int,
    left: int,
    starts: Array,
    codes: Array,
    offsets: Array,
) -> None:
    """``top`` and ``left`` say where the mask within the padded ``image`` lies."""
    width = moves[_SOUTH]
    for outline in range(len(firsts)):
        _follow(image, moves, firsts[outline], codes[offsets[outline] : offsets[outline + 1]])
        starts[outline, 0] = top - 1 + firsts[outline] // width
        starts[outline, 1] = left - 1 + firsts[outline] % width


@kernel()
def _walk(code: Array, points: Array) -> None:
    row, column = points[0, 0], points[0, 1]
    for step in range(len(points) - 1):
        row, column = row + STEPS[code[step], 0], column + STEPS[code[step], 1]
        points[step + 1, 0], points[step + 1, 1] = row, column


@kernel()
def _reaches(
    top: int, left: int, bottom: int, right: int, starts: Array, codes: Array, offsets: Array
) -> bool:
    """Return whether any chain reaches one of the frame's four lines."""
    for outline in range(len(starts)):
        row, column = starts[outline, 0] + 0, starts[outline, 1] + 0
        for step in range(offsets[outline], offsets[outline + 1] + 1):
            if row <= top or column <= left or row >= bottom or column >= right:
                return True
            if step < offsets[outline + 1]:
                row, column = row + STEPS[codes[step], 0], column + STEPS[codes[step], 1]
    return False
