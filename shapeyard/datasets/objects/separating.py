"""Parting rounded objects that touch, at the necks between them."""

import numpy as np

from shapeyard.compiled import kernel
from shapeyard.datasets.pixels.grid import row_ends
from shapeyard.geometry.chain_code import flat_steps
from shapeyard.geometry.components import holes_of
from shapeyard.geometry.hull import hull_of
from shapeyard.ragged import Array

#: A neck parts two objects if it is narrower than the smaller by this share, and by that much.
_NECK_SHARE, _NECK_PIXELS = 0.015, 0.1
#: No part is narrower than this share of its neighbour.
_LEAST_WIDTH = 0.3
#: What fills this share of its convex hull is one object.
_CONVEX = 0.965
#: A hole below this share of the widest disc in a clump is a glint, and no gap between objects.
_GLINT = 0.02
#: How much a darker seam counts beside the narrowing of the outline.
_SEAM = 0.5
_TONE_BLUR, _BRIGHTEST = 1.5, 1.5


def separated(
    mask: Array, contrast: Array | None, least_area: float
) -> list[tuple[Array, tuple[int, int]]]:
    """Return the mask and the origin of each object in a clump, by a watershed of its depth.

    ``contrast`` has the size of ``mask``, and is None for an image of two values. No object is
    parted off that has fewer pixels than ``least_area``.
    """
    from scipy import ndimage

    solid = np.pad(mask, 1)
    if _is_convex(solid):
        return [(mask, (0, 0))]
    depth = ndimage.distance_transform_edt(solid)
    if (glints := holes_of(solid, _GLINT * np.pi * depth.max() ** 2)).any():
        solid |= glints
        depth = ndimage.distance_transform_edt(solid)
    depth = ndimage.gaussian_filter(depth, 1)
    if contrast is not None:
        tone = ndimage.gaussian_filter(np.where(mask, contrast, 0).astype(np.float32), _TONE_BLUR)
        tone /= ndimage.gaussian_filter(mask.astype(np.float32), _TONE_BLUR) + 1e-6
        depth[1:-1, 1:-1] *= (tone / max(np.median(tone[mask]), 1)).clip(0.1, _BRIGHTEST) ** _SEAM
    inside, heights = np.flatnonzero(solid), depth.ravel()
    order = inside[np.argsort(-heights[inside], kind="stable")]
    basins = np.full(solid.size, -1)
    # A part's disc must hold the least area, and the depth at its peak is that disc's radius.
    _flood(heights, order, flat_steps(solid.shape[1]), np.sqrt(least_area / np.pi), basins)
    peaks, numbers = np.unique(basins[inside], return_inverse=True)
    if len(peaks) == 1:
        return [(mask, (0, 0))]
    labels = np.zeros(solid.shape, np.int32)
    labels.flat[inside] = numbers + 1
    _rejoin(labels, ndimage.find_objects(labels))
    labels = labels[1:-1, 1:-1] * mask
    return [
        (labels[box] == number, (box[0].start, box[1].start))
        for number, box in enumerate(ndimage.find_objects(labels), 1)
        if box
    ]


def _is_convex(mask: Array) -> bool:
    return bool(np.count_nonzero(mask) >= _CONVEX * hull_of(row_ends(mask)).area)


def _rejoin(labels: Array, boxes: list[tuple[slice, slice]]) -> None:
    """Join neighbours that are convex together: a marking parted them, and no neck."""
    pairs: set[tuple[int, int]] = set()
    for lines in (labels, labels.T):
        meet = (lines[1:] != lines[:-1]) & (lines[1:] > 0) & (lines[:-1] > 0)
        pairs.update(map(tuple, np.sort([lines[1:][meet], lines[:-1][meet]], axis=0).T.tolist()))
    owners = np.arange(len(boxes) + 1)
    for pair in sorted(pairs):
        first, second = owners[list(pair)]
        box = tuple(
            slice(min(one.start, other.start), max(one.stop, other.stop))
            for one, other in zip(boxes[first - 1], boxes[second - 1], strict=True)
        )
        both = (labels[box] == first) | (labels[box] == second)
        if first != second and _is_convex(both):
            labels[box][both] = owners[owners == second] = first
            boxes[first - 1] = box[0], box[1]


@kernel()
def _flood(heights: Array, order: Array, moves: Array, least: float, basins: Array) -> None:
    """Give each pixel the peak that it lies under, visiting them from the highest down.

    Where two basins meet, the lower one is merged away unless it rises well above that pass.
    """
    for pixel in order:
        uphill = pixel
        for move in moves:
            other = pixel + move
            if basins[other] >= 0 and (uphill == pixel or heights[other] > heights[uphill]):
                uphill = other
        basins[pixel] = pixel if uphill == pixel else _peak(basins, uphill)
        for move in moves:
            if basins[pixel + move] >= 0:
                low, high = _peak(basins, pixel), _peak(basins, pixel + move)
                if heights[low] > heights[high]:
                    low, high = high, low
                rise = heights[low] - heights[pixel]
                is_slight = rise < max(_NECK_SHARE * heights[low], _NECK_PIXELS)
                if is_slight or heights[low] < max(_LEAST_WIDTH * heights[high], least):
                    basins[low] = high
    for pixel in order:
        basins[pixel] = _peak(basins, pixel)


@kernel()
def _peak(basins: Array, pixel: int) -> int:
    while basins[pixel] != pixel:
        basins[pixel] = basins[basins[pixel]]
        pixel = basins[pixel]
    return pixel
