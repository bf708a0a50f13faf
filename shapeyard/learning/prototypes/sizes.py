"""How many prototypes each class keeps."""

import numpy as np

from shapeyard.ragged import Array

MERGE_PART = 256  # The most contours that are all compared with each other.

# With no compression asked for, the aligned merge keeps a tenth of a class, within these bounds.
DEFAULT_COMPRESSION = 0.9
FEWEST_IN_A_CLASS = 3
MOST_IN_A_CLASS = 64
MOST_IN_ALL = 3_000


def part_size(shapes: int, compression: float | None) -> int:
    """What one part of a class keeps: never fewer than its share of `class_sizes`."""
    if compression is None:
        return min(shapes, max(FEWEST_IN_A_CLASS, part_size(shapes, DEFAULT_COMPRESSION)))
    return max(1, int(np.ceil(_quota(np.array(shapes), compression))))


def class_sizes(shapes: Array, compression: float | None) -> Array:
    """Prototypes for classes of so many shapes, each at least one.

    Their sum is as near to the compression as whole prototypes allow: classes round down, and
    those with the largest remainders round up.
    """
    if compression is None:
        most = np.clip(MOST_IN_ALL // len(shapes), 1, MOST_IN_A_CLASS)
        return np.array([min(most, part_size(count, None)) for count in shapes])
    quotas = _quota(shapes, compression)
    sizes = np.maximum(1, quotas.astype(np.int64))
    spare = round(quotas.sum()) - sizes.sum()
    sizes[np.argsort(sizes - quotas, kind="stable")[: max(0, spare)]] += 1
    # Where tiny classes keep more than their share, the others make up for it.
    for _ in range(min(-spare, (sizes - 1).sum())):
        sizes[np.where(sizes > 1, (sizes - 1) / quotas, 0).argmax()] -= 1
    return sizes


def _quota(shapes: Array, compression: float) -> Array:
    # Rounded, since 60 * (1 - 0.7) is a little more than 18 in floating point.
    return np.asarray(np.round(shapes * (1 - compression), 9))
