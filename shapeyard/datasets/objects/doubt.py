"""Which of an image's shapes are likeliest to have been cut wrongly."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from shapeyard.datasets.objects.cutting import Cut, CutShape
from shapeyard.datasets.pixels.foreground_mask import ForegroundMask
from shapeyard.datasets.pixels.grid import dilated
from shapeyard.ragged import Array

#: An edge is faint where the ground this many pixels outside has that share of the contrast within.
_OUTSIDE, _FAINT = 3, 0.35
#: Among this many objects, one with that many times their median area may be several.
_PEERS, _LARGE = 5, 1.7
#: The doubt about a shape that was parted from another, and about one that the frame cuts.
_PARTED, _AT_FRAME = 0.3, 0.2


class Doubt(NamedTuple):
    """The gravest doubt about one shape."""

    #: From 0 to 1. It ranks the shapes, and is no probability.
    degree: float
    reason: str


def doubts_about(found: Cut) -> Iterator[Doubt]:
    """Yield a doubt for each shape. Its degree is 0 for a mask that was taken as it is."""
    if (shown := found.shown) is None or (shown.contrast is None and not found.shapes[0].item):
        yield from (Doubt(0.0, "") for _ in found.shapes)
        return
    areas = np.array([np.count_nonzero(shape.silhouette.mask) for shape in found.shapes])
    sizes = areas / np.median(areas) if len(areas) >= _PEERS else np.ones(len(areas))
    for shape, size in zip(found.shapes, sizes.tolist(), strict=True):
        doubts = [
            Doubt(_faint_share(shape, shown), "its edge is faint"),
            Doubt(_PARTED * shape.parted, "it was parted from a neighbour"),
            Doubt(_AT_FRAME * _touches_frame(shape, shown), "it touches the frame"),
        ]
        if size >= _LARGE:
            doubts.append(Doubt(0.6 - 0.5 / size, "it is large enough to be several"))
        elif size <= 1 / _LARGE**2:
            doubts.append(Doubt(0.4 - size / 2, "it is small enough to be a scrap"))
        yield max(doubts)


def _window(shape: CutShape, shown: ForegroundMask, margin: int) -> tuple[Array, tuple[slice, ...]]:
    """Return a shape's mask with a margin, and where that lies. The image's frame ends both."""
    mask = shape.silhouette.mask
    starts = np.subtract(shape.silhouette.origin, shown.origin)
    before = np.minimum(starts, margin)
    after = np.minimum(np.subtract(shown.mask.shape, starts + mask.shape), margin)
    widened = np.zeros(mask.shape + before + after, bool)
    widened[before[0] : before[0] + len(mask), before[1] : before[1] + mask.shape[1]] = mask
    return widened, tuple(map(slice, starts - before, starts + mask.shape + after, strict=False))


def _touches_frame(shape: CutShape, shown: ForegroundMask) -> bool:
    mask, _ = _window(shape, shown, 1)
    return shape.silhouette.touches_frame or bool(mask[[0, -1]].any() or mask[:, [0, -1]].any())


def _faint_share(shape: CutShape, shown: ForegroundMask) -> float:
    """Return the share of the outline beyond which the contrast goes on."""
    if shown.contrast is None:
        return 0.0
    mask, window = _window(shape, shown, _OUTSIDE)
    contrast, nearer = shown.contrast[window], dilated(mask, _OUTSIDE - 1)
    ring = dilated(nearer, 1) & ~dilated(shown.mask[window], _OUTSIDE - 1)
    within = dilated(contrast * mask, 2 * _OUTSIDE)[ring]
    return float(np.mean(contrast[ring] > _FAINT * within)) if len(within) else 0.0
